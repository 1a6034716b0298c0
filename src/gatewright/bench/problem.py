"""A suite and its problems, whatever layout they came in."""

from difflib import get_close_matches

from gatewright.checks.python_tests.with_runner import Harness
from gatewright.checks.sample import Judge
from gatewright.core.errors import InputError
from gatewright.core.record import Record
from gatewright.core.source import Source


class Problem(Record, frozen=True):
    task_id: str
    spec: str
    judge: Judge | Harness | str  # a string says why it cannot be scored here
    visible: Source | None = None  # the testbench that a search may use, if the judge's is held out


class Suite(Record, frozen=True):
    kind: str
    problems: dict[str, Problem]

    def problem(self, task_id: str, place: str) -> Problem:
        """`place` is where the name was met."""
        if task_id not in self.problems:
            close = "".join(f"; did you mean {name!r}?" for name in get_close_matches(task_id[:200], self.problems, 1))
            raise InputError(f"{place}: this {self.kind} suite has no task {task_id[:200]!r}{close}")
        return self.problems[task_id]
