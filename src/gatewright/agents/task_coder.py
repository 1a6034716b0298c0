"""Carry a design forward by one task of a plan, or by all of them."""

from collections.abc import Sequence

from gatewright.agents.asking import Brief, ask
from gatewright.agents.graph import Fact
from gatewright.agents.planner import Task
from gatewright.core.record import Record
from gatewright.models.model import Model


class Assignment(Record, frozen=True):
    tasks: Sequence[Task]
    number: int | None  # from 1; None for the whole plan at once
    facts: Sequence[Fact]


def write_task(
    model: Model, brief: Brief, assignment: Assignment, design: str | None, faults: Sequence[str] = ()
) -> str | None:
    return ask(model, "task_coder", brief.design_in, brief=brief, assignment=assignment, design=design, faults=faults)
