"""A design and its testbench, compiled once by Icarus and then run any number of times."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gatewright.checks.harness import DESIGN_LOG, MONITOR, Ending, assemble
from gatewright.checks.trial import Bench, NotBuiltError, read_trial
from gatewright.checks.verdict import Verdict
from gatewright.core.evidence import Cause, Limits, Status
from gatewright.core.record import Record, replace
from gatewright.core.templates import render
from gatewright.hdl.benches.marks import activate, find_marks, marked
from gatewright.hdl.syntax import outline
from gatewright.tools import icarus
from gatewright.tools.process import Completed, scratch

_RIG = f"{MONITOR}_rig"
_NOTE = re.compile(rf"{_RIG} (\w+) (\d+) (\d+)\n")


class Outcome(Record, frozen=True):
    verdict: Verdict
    ending: Ending | None = None
    tick: int | None = None  # the simulator's time at the end
    marks: dict[int, list[int]] = {}  # in a survey, the ticks at which each of the testbench's marks was passed
    checks: int = 0  # how many times the testbench came to one of its checks


class Rig:
    """Nothing is admitted here: the design must be a small edit of one that `Simulate` has run."""

    def __init__(self, bench: Bench, folder: Path) -> None:
        self._bench, self._folder, self._wiring = bench, folder, bench.wiring()

    def build(self, design: str, limits: Limits) -> None:
        """Compile `design` in place of the bench's own. Raises NotBuiltError."""
        oracle, signal = self._bench.oracle, self._bench.rules.failure_signal
        prelude = render("checks/templates/rig.sv.j2", rig=_RIG, marks=len(find_marks(oracle)))
        text = prelude + activate(assemble(design, marked(oracle, _RIG), signal))
        text += render("checks/templates/timer.sv.j2", rig=_RIG)
        tops = [*outline(oracle).roots, MONITOR, _RIG, f"{_RIG}_timer"]
        built = icarus.compile_text(self._folder, text, tops, limits)
        if not built.ok:
            raise NotBuiltError(built.output)

    def run(
        self, limits: Limits, *plusargs: str, seed: int = 0, survey: bool = False, hasty: bool = False, idle: int = 0
    ) -> Outcome:
        """Raises NotBuiltError if the program does not load.

        A `hasty` run ends at the testbench's first failure. A run is given up if no check comes within the time `idle`.
        """
        given = [*plusargs, *[f"seed={seed}", f"SEED={seed}"] * bool(seed)]
        given += [f"{_RIG}_survey"] * survey + [f"{_RIG}_hasty"] * hasty + [f"{_RIG}_idle={idle}"] * bool(idle)
        done, notes = self._simulate(limits, given)
        if any(kind == "idle" for kind, _, _ in notes):
            return Outcome(Verdict(Status.UNKNOWN, "the testbench came to no further check", Cause.LIMIT))
        trial = read_trial(done, self._folder, self._bench, self._wiring)
        verdict = trial.verdict
        if any(kind == "stopped" for kind, _, _ in notes):
            verdict = self._settled(done, trial.ending)
            if verdict.status is not Status.FAIL:
                return self.run(limits, *plusargs, seed=seed, survey=survey, idle=idle)
        marks: dict[int, list[int]] = {}
        for _, number, tick in (note for note in notes if note[0] == "mark"):
            marks.setdefault(number, []).append(tick)
        checks, last = next((note[1:] for note in notes if note[0] == "end"), (0, None))
        return Outcome(verdict, trial.ending, last, marks, checks)

    def outlasts(self, limits: Limits, ending: Ending) -> bool:
        """Whether a run gets past the time of that one's `ending` with no sign of a failure. It goes no further."""
        done, notes = self._simulate(limits, [f"{_RIG}_until={ending.time}", f"{_RIG}_hasty"])
        if not any(kind == "outlasted" for kind, _, _ in notes):
            return False
        reached = read_trial(done, self._folder, self._bench, self._wiring).ending
        return bool(reached and not reached.complained) and self._settled(done, reached).status is not Status.FAIL

    def design_log(self) -> str:
        """All that the design printed in the last run."""
        path = self._folder / DESIGN_LOG
        return path.read_text(errors="replace") if path.is_file() else ""

    def _simulate(self, limits: Limits, plusargs: list[str]) -> tuple[Completed, list[tuple[str, int, int]]]:
        """The run, with the rig's own notes taken out of its output."""
        for name, content in self._bench.data.items():  # an earlier run may have written to them
            (self._folder / name).write_bytes(content)
        done = icarus.simulate(self._folder, limits, plusargs=plusargs)
        if done.code > 0 and not done.limit and MONITOR not in done.output:
            raise NotBuiltError(done.output)
        notes = [(kind, int(number), int(tick)) for kind, number, tick in _NOTE.findall(done.output)]
        return replace(done, output=_NOTE.sub("", done.output)), notes

    def _settled(self, done: Completed, ending: Ending | None) -> Verdict:
        """The verdict on a stopped run: a failure only if no way of going on could have undone it."""
        verdict = read_trial(replace(done, limit="was stopped"), self._folder, self._bench, self._wiring).verdict
        if verdict.status is not Status.FAIL and ending and ending.complained and self._bench.rules.fails is None:
            return Verdict(Status.FAIL, "a check in the testbench failed", Cause.MISMATCH, verdict.excerpt)
        return verdict


@contextmanager
def rig_for(bench: Bench) -> Iterator[Rig]:
    with scratch(bench.data) as folder:
        yield Rig(bench, folder)
