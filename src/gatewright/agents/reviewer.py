"""Check one task's code against that task and the specification."""

from gatewright.agents.asking import Brief, ask_json
from gatewright.agents.plan_checker import Objections
from gatewright.agents.task_coder import Assignment
from gatewright.models.model import Model


def review(model: Model, brief: Brief, assignment: Assignment, design: str) -> tuple[str, ...]:
    found = ask_json(model, "reviewer", Objections, brief=brief, assignment=assignment, design=design)
    return found.faults if found else ()
