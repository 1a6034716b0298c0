"""What became of each mutant in a grade, and the figures that follow from that."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import TypeVar

from gatewright.checks.grade.sample import Mutant
from gatewright.checks.grade.screen import Trace
from gatewright.checks.variants import GROUP
from gatewright.core.errors import InfrastructureError
from gatewright.core.evidence import Evidence, Status
from gatewright.core.record import Record
from gatewright.hdl.rewrite import Edit

T = TypeVar("T")

NEVER_EXERCISED, UNNOTICED = "never exercised", "exercised, but no check noticed"


class Fate(StrEnum):
    KILLED = "killed"
    SURVIVED = "survived"  # and there is a legal trace that exposes it
    EQUIVALENT = "equivalent"
    UNREACHABLE = "unreachable"  # only inputs that the contract forbids expose it
    INVALID = "invalid"
    UNRESOLVED = "unresolved"


class Judgement(Record, frozen=True):
    mutant: Mutant
    fate: Fate
    detail: str
    tick: int | None = None  # when it was killed
    why: str | None = None  # it survived, if that is known
    trace: Trace | None = None


class Counts(Record, frozen=True):
    total: int = 0
    killed: int = 0
    survived: int = 0
    equivalent: int = 0
    unreachable: int = 0
    invalid: int = 0
    unresolved: int = 0

    @property
    def faults(self) -> int:
        return self.killed + self.survived

    @property
    def score(self) -> float | None:
        return self.killed / self.faults if self.faults else None


def count(judgements: Iterable[Judgement]) -> Counts:
    fates = Counter(each.fate.value for each in judgements)
    return Counts(fates.total(), **fates)


def false_alarm_bound(runs: int) -> float:
    """The one-sided 95% bound on a rate, after this many runs with no alarm."""
    return float(1 - 0.05 ** (1 / runs))


def edits_of(mutants: Iterable[Mutant]) -> tuple[Edit, ...]:
    return tuple(each.edit.edit for each in mutants)


def in_groups(items: Sequence[T], size: int = GROUP) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def sound(evidence: Evidence) -> Evidence:
    """A fault of the machine must not be taken for a mutant's fate."""
    if evidence.status is Status.INFRASTRUCTURE_ERROR:
        raise InfrastructureError(evidence.summary)
    return evidence
