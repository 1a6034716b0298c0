"""Ask ABC whether two circuits can differ."""

import time
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from gatewright.checks.compare.aig import FALSE, TRUE, Aig, Literal
from gatewright.checks.compare.drive import Drive
from gatewright.checks.compare.exhaust import exhaust, seconds_to_exhaust
from gatewright.checks.compare.miter import Circuits, Frame, Miter, PowerUp
from gatewright.checks.compare.twins import equal_as_twins
from gatewright.core.evidence import Limits
from gatewright.core.lazy import cached_property
from gatewright.core.record import replace
from gatewright.tools import abc

_GLANCE_DEPTH, _GLANCE_CONFLICTS = 16, 1000  # most differences are this easy, and then need no second run of ABC
_ANY_DEPTH = 1_000_000
_SEARCH_SECONDS = 2
_FILLING_STEPS, _FILLING_GATES = 6, 50_000


class Outcome(Enum):
    EQUAL = auto()
    DIFFERENT = auto()
    UNDECIDED = auto()  # the time ran out
    UNINITIALISED = auto()  # the reference keeps a power-up value, and no match in the design makes them equal
    RACE = auto()


class Finding(NamedTuple):
    outcome: Outcome
    rows: list[int] = []
    power_up: PowerUp = {}
    shortest: bool = False


class Prover:
    """Raises Unmodelled."""

    def __init__(self, circuits: Circuits, drive: Drive, limits: Limits, *, allow_undefined: bool = False) -> None:
        self._circuits, self._drive, self._limits = circuits, drive, limits
        self._miter = Miter(circuits, drive, allow_undefined=allow_undefined)
        self._deadline, self._used = time.monotonic() + limits.seconds, 0.0  # by the clock, and ABC's CPU time
        self._stalled = False  # whether ABC has given up once
        self.allows_undefined = allow_undefined
        self.stuck: dict[str, bool] = {}  # as `Miter.stuck` gives it
        self.starts_equal = False  # whether a proof needs registers of the two sides to start equal

    def glance(self) -> Finding:
        """Look for an easy difference. Without registers, that is the whole question."""
        if not any(circuit and circuit.registers for circuit in (self._circuits.design, *self._circuits.references)):
            return self.decide(min(_SEARCH_SECONDS, self._limits.proof))
        return self.shortest(_GLANCE_DEPTH, _GLANCE_CONFLICTS) or Finding(Outcome.UNDECIDED)

    def decide(self, seconds: float) -> Finding:
        most = self._used + seconds
        exact = self._miter
        outcome = Outcome.UNINITIALISED
        if miter := self._without_lasting_x:
            outcome, frames = Outcome.EQUAL, list[Frame]()
            if seconds <= _SEARCH_SECONDS:
                share = min(seconds, (self._limits.proof - self._used) / 2) if miter.twins else seconds
                outcome, frames = self._reach(miter.aig, miter.differs, share)
                if outcome is Outcome.UNDECIDED and share > 0 and self._equal_as_twins(miter, share):
                    outcome = Outcome.EQUAL
            elif not (self._equal_once_filled(miter) or self._equal_as_twins(miter, seconds / 2)):
                outcome, frames = self._reach(miter.aig, miter.differs, most - self._used)
            if outcome is Outcome.EQUAL:
                race, _ = self._reach(miter.aig, miter.race, most - self._used)
                return Finding(Outcome.RACE if race is Outcome.DIFFERENT else race)
            if outcome is Outcome.UNDECIDED:
                return Finding(outcome)
        if miter is not exact:  # what shows only from equal power-up values is no difference
            outcome, frames = self._reach(exact.aig, exact.differs, most - self._used)
            if outcome is not Outcome.DIFFERENT:
                return Finding(Outcome.UNINITIALISED)
        if len(frames) != 1 and (found := self.shortest(len(frames) or _ANY_DEPTH)):
            return found
        return Finding(outcome, *exact.trace(frames), len(frames) == 1) if frames else Finding(Outcome.UNDECIDED)

    def shortest(self, depth: int, conflicts: int = 0) -> Finding | None:
        """The shortest run that differs, if one of at most `depth` steps is found quickly."""
        _, frames = self._reach(self._miter.aig, self._miter.differs, _SEARCH_SECONDS, depth, conflicts)
        return Finding(Outcome.DIFFERENT, *self._miter.trace(frames), shortest=True) if frames else None

    def confirms(self, rows: Sequence[int]) -> bool:
        """Whether the circuits are seen to differ on these rows, so that no proof need be tried."""
        return self._miter.differs_on(rows)

    def compares_anything(self) -> bool:
        """Whether a legal run is known in which the reference asks for some value."""
        miter = self._without_lasting_x or self._miter
        return self._reach(miter.aig, miter.compares, self._limits.proof)[0] is Outcome.DIFFERENT

    def legal_row(self) -> int | None:
        """The first row of a legal run of two steps, or None if there is certainly no such run."""
        outcome, frames = self._reach(self._miter.aig, self._miter.goes_on, self._limits.proof)
        return None if outcome is Outcome.EQUAL else next(iter(self._miter.trace(frames)[0]), 0)

    @cached_property
    def _without_lasting_x(self) -> Miter | None:
        """A miter in which the reference can get rid of every x, with as few registers started equal as will do."""
        self.stuck = self._miter.stuck()
        if not self.stuck:
            return self._miter
        # The last way suits what is never written and never read either, such as word 0 of a register file.
        for equal, arbitrary in ((self.stuck, ()), (self._miter.matches, ()), ((), self._miter.unwritten)):
            miter = Miter(self._circuits, self._drive, equal, arbitrary, allow_undefined=self.allows_undefined)
            if not miter.stuck():
                self.starts_equal = bool(equal)
                return miter
        return None

    def _equal_once_filled(self, miter: Miter) -> bool:
        """Retimed registers match only after inputs have pushed out their power-up values, so prove it from there."""
        cone = miter.aig.cone([miter.differs])
        if not cone.next or len(cone.gates) > _FILLING_GATES:
            return False
        later = Aig()
        return self._reach(later, later.skip(cone, _FILLING_STEPS), _SEARCH_SECONDS)[0] is Outcome.EQUAL

    def _equal_as_twins(self, miter: Miter, seconds: float) -> bool:
        most = self._used + seconds

        def solve(aig: Aig, target: Literal) -> bool | list[Frame]:
            outcome, frames = self._reach(aig, target, most - self._used, direct=True)
            return (self._used < most and frames) or outcome is Outcome.EQUAL

        return bool(miter.twins) and equal_as_twins(miter, solve)

    def _reach(
        self, aig: Aig, target: Literal, seconds: float, depth: int = 0, conflicts: int = 0, *, direct: bool = False
    ) -> tuple[Outcome, list[Frame]]:
        """EQUAL if `target` is never 1, or DIFFERENT with a run in which it is."""
        if target in (FALSE, TRUE):
            return (Outcome.DIFFERENT, [{}]) if target == TRUE else (Outcome.EQUAL, [])
        cone = aig.cone([target])
        if self._stalled and (needed := seconds_to_exhaust(cone)) <= min(seconds, self._deadline - time.monotonic()):
            self._used += needed
            return (Outcome.EQUAL, []) if (frame := exhaust(cone)) is None else (Outcome.DIFFERENT, [frame])
        limits = replace(self._limits, seconds=max(self._deadline - time.monotonic(), 0.1))
        answer = abc.solve(cone.aiger, limits, max(seconds, 0.1), depth=depth, conflicts=conflicts, direct=direct)
        self._used += answer.seconds
        frames: list[Frame] = [dict(zip(cone.inputs, map(int, bits), strict=False)) for bits in answer.run]
        if answer.reachable is None:
            self._stalled = True
            return Outcome.UNDECIDED, []
        return (Outcome.DIFFERENT, frames) if answer.reachable else (Outcome.EQUAL, [])
