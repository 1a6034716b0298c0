"""Split a specification into small ordered tasks."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from gatewright.agents.asking import Brief, ask_json
from gatewright.core.record import Record
from gatewright.models.model import Model

MOST_TASKS = 4  # each costs about three requests


class Task(Record, frozen=True):
    goal: str
    signals: tuple[str, ...] = ()  # those that it implements


class _Plan(Record, frozen=True):
    tasks: Annotated[tuple[Task, ...], Meta(min_length=1)]


def write_plan(model: Model, brief: Brief, earlier: Sequence[Task] = (), faults: Sequence[str] = ()) -> list[Task]:
    """Empty if no reply held a plan. Tasks past the limit become part of the last."""
    plan = ask_json(model, "planner", _Plan, brief=brief, tasks=earlier, faults=faults, most=MOST_TASKS)
    if plan is None:
        return []
    *first, last = plan.tasks[:MOST_TASKS]
    for extra in plan.tasks[MOST_TASKS:]:
        last = Task(f"{last.goal} Then: {extra.goal}", last.signals + extra.signals)
    return [*first, last]
