"""Widen a task's neighbourhood in the graph until it holds enough, and keep what matters."""

from gatewright.agents.asking import ask_json
from gatewright.agents.graph import Fact, TaskGraph
from gatewright.agents.planner import Task
from gatewright.core.record import Record
from gatewright.models.model import Model

_HOPS = (2, 4, 6)  # an odd hop adds only the names of signals


class _Choice(Record, frozen=True):
    keep: tuple[str, ...]
    more: bool = False


def retrieve(model: Model, graph: TaskGraph, task: Task) -> list[Fact]:
    near: list[Fact] = []
    for hops in _HOPS:
        if not (near := graph.neighbourhood(task, hops)):
            break
        can_grow = hops != _HOPS[-1] and graph.neighbourhood(task, hops + 2) != near
        choice = ask_json(model.at(f"k{hops}"), "retriever", _Choice, task=task, facts=near, can_grow=can_grow)
        if choice is None or not (choice.more and can_grow):
            return [fact for fact in near if choice and fact.label in choice.keep] or near
    return near
