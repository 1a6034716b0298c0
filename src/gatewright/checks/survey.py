"""Run many designs for one interface side by side, and tell how each behaves and how far they agree."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec import json

from gatewright.checks.base import Check
from gatewright.checks.compare.bench import Response, Subject, respond
from gatewright.checks.compare.drive import Drive, pins
from gatewright.checks.compare.stimulus import marathon, stimulus
from gatewright.checks.netlist import elaborate
from gatewright.core.evidence import Cause, Evidence, Limits, Status
from gatewright.core.record import Record
from gatewright.core.source import Code
from gatewright.hdl.scrutiny.hazards import can_float, hazards
from gatewright.hdl.scrutiny.lint import source_warnings
from gatewright.tools import icarus, yosys
from gatewright.tools.install import Package

_STEPS, _FEWEST_STEPS, _BITS = 1000, 120, 40_000  # wide ports get fewer steps: _BITS bounds steps times port bits
_COUNT, _LONG_COUNT, _COUNTING_INPUTS = 300, 10_000, 12
_VALUES, _KNOWN = str.maketrans("xz", "00"), str.maketrans("01xz", "1100")
_FACTS = "facts.json"


class Conduct(Record, frozen=True):
    """How one design behaved. `satisfies` has an entry for each design of the survey."""

    signature: str | None  # None if it is legal, but nothing here can run it
    problem: str | None  # why it is unusable
    rewritten: str  # the text that ran in its place, if Icarus cannot run it as written
    warnings: tuple[str, ...]  # lint rules
    unknown: float  # the share of its output bits that are x or z
    idle: float  # the share of its output pins that never change, although another design's do
    satisfies: tuple[bool, ...]  # it has the other's value wherever the other has one
    outvoted: bool  # somewhere it lacks a value that most of the votes agree on

    @property
    def portable(self) -> bool:
        return self.signature is not None and not self.rewritten


class _Trace(NamedTuple):
    """All the steps' outputs as one number."""

    values: int
    known: int
    moving: frozenset[int]  # the pins that were both 0 and 1

    def lacks(self, other: "_Trace") -> int:
        return (self.values ^ other.values | ~self.known) & other.known


class _SideBySide(Check, frozen=True):
    designs: tuple[Code, ...]
    top: str
    drive: Drive

    def packages(self) -> tuple[Package, ...]:
        return (icarus.PACKAGE, yosys.PACKAGE)

    def respond(self, rows: Sequence[int], limits: Limits) -> list[Response]:
        return respond([Subject(code, self.top) for code in self.designs], self.drive, rows, limits)

    def found(self, facts: object, responses: Sequence[Response]) -> Evidence:
        """A limit may not be met again on a quieter machine, so such evidence is not final."""
        artifacts = {_FACTS: json.encode(facts).decode()}
        if any(each.cause is Cause.LIMIT for each in responses):
            return self.evidence(Status.UNKNOWN, "a design met a limit", cause=Cause.LIMIT, artifacts=artifacts)
        return self.evidence(Status.PASS, f"ran {len(self.designs)} designs", artifacts=artifacts)


class Survey(_SideBySide, frozen=True):
    """On seeded stimulus. For designs that `Compile` has passed."""

    stage = "survey"

    votes: tuple[int, ...]  # how many candidates each design stands for
    seed: int = 0
    opening: tuple[str, ...] = ()  # rows in binary to run first, such as those on which a solver saw two differ

    def run(self, limits: Limits) -> Evidence:
        runnable = bool(self.drive.outputs) and all(port.width for port in self.drive.ports)
        rows = [*(int(row or "0", 2) for row in self.opening), *survey_rows(self.drive, self.seed)] if runnable else []
        responses = self.respond(rows, limits) if runnable else [Response(cause=Cause.UNSUPPORTED)] * len(self.designs)
        if _is_countable(self.drive) and 2 * sum(_is_counting(each.rows) for each in responses) >= len(responses):
            rows += _steady(self.drive, self.seed, _LONG_COUNT)
            responses = self.respond(rows, limits)
        width = len(pins(self.drive.outputs))
        traces = {each.rows: _trace(each.rows, len(rows), width) for each in {r.rows: r for r in responses}.values()}
        moving = frozenset[int]().union(*(each.moving for each in traces.values()))
        others, conduct = [traces[each.rows] for each in responses], []
        majority = _majority([trace for trace, count in zip(others, self.votes, strict=True) for _ in range(count)])
        for code, response, own in zip(self.designs, responses, others, strict=True):
            usable = response.cause in (None, Cause.UNSUPPORTED) or (response.cause is Cause.WATCHDOG and response.rows)
            conduct.append(
                Conduct(
                    signature=response.signature if response.rows else None,
                    problem=response.problem.sentence if response.problem and not usable else None,
                    rewritten=response.lowered,
                    warnings=self._warnings(code.text),
                    unknown=1 - own.known.bit_count() / max(1, len(rows) * width),
                    idle=len(moving - own.moving) / max(1, width),
                    satisfies=tuple(not own.lacks(other) for other in others),
                    outvoted=bool(own.lacks(majority)),
                )
            )
        return self.found(conduct, responses)

    def _warnings(self, text: str) -> tuple[str, ...]:
        """Those of `Lint` that need no synthesis."""
        design = elaborate(text, self.top, {})
        found = [*source_warnings(design, can_float=can_float(text)), *hazards(design)]
        return tuple(sorted({each.rule for each in found if each.rule}))


class Observe(_SideBySide, frozen=True):
    """On given rows."""

    stage = "observe"

    rows: tuple[str, ...]  # in binary

    def run(self, limits: Limits) -> Evidence:
        responses = self.respond([int(row or "0", 2) for row in self.rows], limits)
        return self.found([each.rows for each in responses], responses)


def conduct_in(survey: Evidence) -> list[Conduct] | None:
    return json.decode(text, type=list[Conduct]) if (text := survey.artifacts.get(_FACTS)) else None


def outputs_in(observed: Evidence) -> list[list[str]] | None:
    """Each design's outputs after each row. They may end early."""
    return json.decode(text, type=list[list[str]]) if (text := observed.artifacts.get(_FACTS)) else None


def survey_rows(drive: Drive, seed: int) -> list[int]:
    steps = max(_FEWEST_STEPS, min(_STEPS, _BITS // sum(port.width for port in drive.ports)))
    # Long runs seldom meet a reset, so half of the steps go to short ones.
    lengths = [steps // 2, *[steps // 8] * 4] if drive.resets else [steps]
    rows = [row for n, length in enumerate(lengths) for row in stimulus(drive, seed + n, length)]
    return rows + _steady(drive, seed, _COUNT) if _is_countable(drive) else rows


def _is_countable(drive: Drive) -> bool:
    return bool(drive.clocks) and len(drive.places) <= _COUNTING_INPUTS


def _steady(drive: Drive, seed: int, steps: int) -> list[int]:
    """A reset, and then every input at 1."""
    return marathon(drive, seed, 2 * steps)[:steps]


def _is_counting(rows: Sequence[str]) -> bool:
    """Whether new outputs still came at the end of the steady run, so that a longer one may show more."""
    return bool(rows) and rows[-1] not in rows[-_COUNT:-2]


def _majority(voters: Sequence[_Trace]) -> _Trace:
    """It has a value wherever more than half of them give the same."""

    def most(masks: Iterable[int]) -> int:
        at_least = [-1, *[0] * (len(voters) // 2 + 1)]  # for each count, the bits that are set in so many
        for mask in masks:
            at_least[1:] = [more | fewer & mask for fewer, more in pairwise(at_least)]
        return at_least[-1]

    ones = most(each.values for each in voters)
    return _Trace(ones, ones | most(each.known & ~each.values for each in voters), frozenset())


def _trace(rows: Sequence[str], steps: int, width: int) -> _Trace:
    bits = "".join(rows).ljust(max(1, steps * width), "x")
    moving = (pin for pin in range(width) if "0" in (column := bits[pin::width]) and "1" in column)
    return _Trace(int(bits.translate(_VALUES), 2), int(bits.translate(_KNOWN), 2), frozenset(moving))
