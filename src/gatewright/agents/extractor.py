"""List a specification's signals, transitions and worked examples."""

from collections.abc import Sequence

from gatewright.agents.asking import Brief, ask_json
from gatewright.agents.planner import Task
from gatewright.core.record import Record
from gatewright.models.model import Model


class Signal(Record, frozen=True):
    name: str
    description: str = ""


class Behaviour(Record, frozen=True):
    description: str
    signals: tuple[str, ...] = ()


class Facts(Record, frozen=True):
    signals: tuple[Signal, ...]
    transitions: tuple[Behaviour, ...] = ()
    examples: tuple[Behaviour, ...] = ()


def extract_facts(model: Model, brief: Brief, tasks: Sequence[Task]) -> Facts | None:
    """It sees the plan, so that both give an internal signal one name."""
    return ask_json(model, "extractor", Facts, brief=brief, tasks=tasks)
