"""The graph of a plan and its facts: a task implements signals, and a signal has transitions and examples."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gatewright.agents.extractor import Facts
from gatewright.agents.planner import Task
from gatewright.hdl.lex import words


class Fact(NamedTuple):
    label: str  # S1 is the first signal, T1 a transition and E1 an example
    text: str


class TaskGraph:
    def __init__(self, tasks: Sequence[Task], facts: Facts) -> None:
        self.facts = [Fact(f"S{n}", f"{each.name}: {each.description}") for n, each in enumerate(facts.signals, 1)]
        self._signals = {fact: words(each.name) for fact, each in zip(self.facts, facts.signals, strict=True)}
        self._edges: dict[Task | Fact, set[Fact]] = defaultdict(set)
        for task in tasks:
            self._edges[task] = self._named(task.signals) or self._named(task.goal.split())
        for letter, behaviours in (("T", facts.transitions), ("E", facts.examples)):
            for number, behaviour in enumerate(behaviours, 1):
                self.facts.append(fact := Fact(f"{letter}{number}", behaviour.description))
                self._edges[fact] = self._named(behaviour.signals) or self._named(behaviour.description.split())
                for signal in self._edges[fact]:
                    self._edges[signal].add(fact)

    def neighbourhood(self, task: Task, hops: int) -> list[Fact]:
        """One hop reaches the task's signals, two their transitions and examples, three the other signals in those."""
        reached = set(self._edges[task])
        for _ in range(hops - 1):
            reached = reached.union(*(self._edges[fact] for fact in reached))
        return [fact for fact in self.facts if fact in reached]

    def _named(self, mentions: Iterable[str]) -> set[Fact]:
        """`count[3:0]` names the signal `count`."""
        names = {word for mention in mentions for word in words(mention) if word.isidentifier()}
        return {fact for fact, own in self._signals.items() if own & names}
