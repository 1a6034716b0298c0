"""Run many small edits of one design under its testbench, with one compilation for all that can share it."""

import time
from collections.abc import Mapping, Sequence

from msgspec import json

from gatewright.checks.base import Check
from gatewright.checks.rig import Outcome, Rig, rig_for
from gatewright.checks.trial import Bench, NotBuiltError
from gatewright.checks.verdict import Verdict
from gatewright.core.evidence import Cause, Evidence, Limits, Status
from gatewright.core.record import replace
from gatewright.hdl.editing.switch import PLUSARG, find_sites, switched
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.tools import icarus
from gatewright.tools.install import Package

GROUP = 24  # edits to a check: each one that is built in slows the runs of all the others

_OUTCOMES = "outcomes.json"


class Variants(Check, frozen=True):
    """For a bench that `Simulate` has run on Icarus; `Simulate.bench` gives it. The check's limit covers all its runs.

    An edit that does not compile fails with that cause. Neighbouring edits are quicker together.
    """

    stage = "variants"

    bench: Bench
    edits: tuple[Edit, ...]  # of `bench.design`
    patience: float  # seconds for one run
    idle: int = 0  # if set, the simulated time for which a run may go without a check, in the unit of an `Ending`

    def packages(self) -> tuple[Package, ...]:
        return (icarus.PACKAGE,)

    def run(self, limits: Limits) -> Evidence:
        edits = dict(enumerate(self.edits, 1))
        with rig_for(self.bench) as rig:
            runs = _Runs(self, rig, limits)
            found = runs.together({number: edits[number] for number in find_sites(self.bench.design, edits)})
            outcomes = [found.get(number) or runs.alone(edit) for number, edit in edits.items()]
        return self.evidence(
            Status.UNKNOWN if runs.out_of_time else Status.PASS,
            f"{len(found)} edits were selected at run time, and {len(edits) - len(found)} compiled apart",
            artifacts={_OUTCOMES: json.encode(outcomes).decode()},
        )


def outcomes_of(check: Variants, evidence: Evidence) -> Sequence[Outcome]:
    """One for each edit, in order."""
    if _OUTCOMES not in evidence.artifacts:
        return [Outcome(Verdict(evidence.status, evidence.summary, evidence.cause))] * len(check.edits)
    return json.decode(evidence.artifacts[_OUTCOMES], type=list[Outcome])


class _Runs:
    def __init__(self, check: Variants, rig: Rig, limits: Limits) -> None:
        self._design, self._patience, self._rig = check.bench.design, check.patience, rig
        self._limits, self._deadline, self._idle = limits, time.monotonic() + limits.seconds, check.idle

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() >= self._deadline

    @property
    def _left(self) -> Limits:
        return replace(self._limits, seconds=max(self._deadline - time.monotonic(), 0.001))

    @property
    def _patient(self) -> Limits:
        return replace(self._limits, seconds=min(self._left.seconds, self._patience))

    def _run(self, *plusargs: str) -> Outcome:
        return self._rig.run(self._patient, *plusargs, hasty=True, idle=self._idle)

    def together(self, edits: Mapping[int, Edit]) -> dict[int, Outcome]:
        """The outcomes of those edits that can share a program."""
        if len(edits) < 2 or self.out_of_time:
            return {}
        try:
            self._rig.build(switched(self._design, edits), self._left)
            found = {number: self._run(f"{PLUSARG}={number}") for number in edits}
        except NotBuiltError:
            entries = list(edits.items())
            return self.together(dict(entries[: len(entries) // 2])) | self.together(dict(entries[len(entries) // 2 :]))
        # Selecting takes delta cycles, which can upset a testbench that has a race. Then nothing would pass here.
        if any(map(_passes, found.values())) or self._unedited_outlasts(list(found.values())):
            return found
        control = self._run()
        return found if _passes(control) or _alike(control, self.alone(Edit(0, 0, ""))) else {}

    def _unedited_outlasts(self, outcomes: Sequence[Outcome]) -> bool:
        """Whether a check failed in each run, and none fails as early with no edit. That takes only part of a run."""
        endings = [each.ending for each in outcomes if each.ending and each.ending.complained]
        if len(endings) < len(outcomes):
            return False
        return self._rig.outlasts(self._patient, max(endings, key=lambda each: each.time))

    def alone(self, edit: Edit) -> Outcome:
        try:
            self._rig.build(rewrite(self._design, [edit]), self._left)
            return self._run()
        except NotBuiltError as error:
            if self.out_of_time:
                return Outcome(Verdict(Status.UNKNOWN, "time ran out (--tool-timeout, --timeout)", Cause.LIMIT))
            said = next((each.message for each in icarus.diagnostics(error.output)), "the compiler crashed")
            return Outcome(Verdict(Status.FAIL, said, Cause.COMPILE))


def _passes(outcome: Outcome) -> bool:
    return (outcome.verdict.otherwise or outcome.verdict).status is Status.PASS


def _alike(one: Outcome, other: Outcome) -> bool:
    return (one.verdict.summary, one.tick) == (other.verdict.summary, other.tick)
