"""Hold a plan against its specification."""

from collections.abc import Sequence

from gatewright.agents.asking import Brief, ask_json
from gatewright.agents.planner import Task
from gatewright.core.record import Record
from gatewright.models.model import Model


class Objections(Record, frozen=True):
    faults: tuple[str, ...]


def check_plan(model: Model, brief: Brief, tasks: Sequence[Task]) -> tuple[str, ...]:
    """What the plan omits or contradicts."""
    found = ask_json(model, "plan_checker", Objections, brief=brief, tasks=tasks)
    return found.faults if found else ()
