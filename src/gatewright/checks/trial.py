"""One run of a design under its testbench on one simulator."""

import re
import time
from contextlib import nullcontext, suppress
from pathlib import Path

from gatewright.checks.admit import admit
from gatewright.checks.harness import DESIGN_LOG, MONITOR, Ending, Printed, assemble, disassemble
from gatewright.checks.python_tests.results import read_results
from gatewright.checks.tape import Reel, diverged, tape_for
from gatewright.checks.verdict import Verdict, read_verdict
from gatewright.core.contract import VerdictRules
from gatewright.core.evidence import Cause, Evidence, Limits, Status
from gatewright.core.record import Record, replace
from gatewright.hdl.benches.testbench import read_testbench
from gatewright.hdl.syntax import outline
from gatewright.hdl.unit import DESIGN
from gatewright.hdl.wiring import Wiring, wiring
from gatewright.tools import cocotb_vpi, icarus, verilator
from gatewright.tools.process import Completed, scratch

_DATA_ADVICE = "if its name is computed, give it with --data"
_KEPT_LOG = 64_000
# The simulator's own messages about the design, with the line that follows some of them.
_ABOUT_DESIGN = re.compile(rf"^([A-Z]+): ({re.escape(DESIGN)}:\d+): ?(.*)\n(?: +Time: .*\n)?", re.MULTILINE)


class Bench(Record, frozen=True):
    """A design as it was written, and all that it is simulated with."""

    design: str
    oracle: str  # the testbench, and the reference if it instantiates that
    data: dict[str, bytes]
    rules: VerdictRules
    command: tuple[str, ...] = ()  # the user's own simulator

    @property
    def has_python(self) -> bool:
        return cocotb_vpi.LAUNCH in self.data

    def wiring(self) -> Wiring:
        """Our parser runs under no limit, so this waits until a compiler has got through the design."""
        return wiring(self.design, self.oracle)


class Trial(Record, frozen=True):
    verdict: Verdict
    ending: Ending | None = None
    log: str = ""
    design_log: str = ""
    cases: tuple[Evidence, ...] = ()  # of cocotb tests


class NotBuiltError(Exception):
    """The simulator rejected the text; `output` is what it said."""

    def __init__(self, output: str) -> None:
        self.output = output


def on_icarus(bench: Bench, limits: Limits, lowered: str | None = None) -> Trial:
    """Raises NotBuiltError, or SourceError if the design is refused. `lowered` runs in the design's place."""
    text = assemble(lowered or bench.design, bench.oracle, bench.rules.failure_signal)
    tape = tape_for(bench.oracle)
    reel = Reel() if icarus.PLUSARGS in bench.data else tape.reel  # a plusarg may change what the reference does
    with suppress(NotBuiltError) if reel.original else nullcontext():
        if trial := _simulate(bench, text, reel, limits, as_written=not lowered):
            return trial
    trial = _simulate(bench, text, Reel(), limits, as_written=not lowered)
    tape.drop()  # the design builds, so it was the tape that did not fit
    assert trial
    return trial


def _simulate(bench: Bench, text: str, reel: Reel, limits: Limits, *, as_written: bool) -> Trial | None:
    """None if the run left the path that `reel` recorded."""
    with scratch({**bench.data, **reel.files}) as folder:
        built = icarus.compile_text(folder, reel.splice(text), [*outline(bench.oracle).roots, MONITOR], limits)
        if built.limit:
            return Trial(Verdict(Status.UNKNOWN, f"the compiler {built.limit}", Cause.LIMIT))
        if not built.ok:
            raise NotBuiltError(built.output)
        wired = bench.wiring()
        admit(bench.design, bench.oracle, wired, built.output if as_written and not bench.has_python else None, limits)
        started = time.monotonic()
        done = icarus.simulate(folder, limits, plusargs=[cocotb_vpi.EVERY_TEST] * bench.has_python)
        refused = done.code > 0 or done.output.startswith("SORRY: ")  # to load the program
        if refused and not done.limit and MONITOR not in done.output:
            raise NotBuiltError(done.output)
        if diverged(done.output):
            return None
        trial = read_trial(done, folder, bench, wired)
        if (trial.verdict.otherwise or trial.verdict).status is Status.PASS:
            tape_for(bench.oracle).keep(reel, folder, time.monotonic() - started)
        return trial


def on_verilator(bench: Bench, limits: Limits) -> Trial:
    wired = bench.wiring()
    admit(bench.design, bench.oracle, wired, None, limits)
    text = assemble(bench.design, bench.oracle, bench.rules.failure_signal, one_top=True)
    with scratch(bench.data) as folder:
        built = verilator.compile_text(folder, text, MONITOR, limits)
        if built.limit:
            return Trial(Verdict(Status.UNKNOWN, f"Verilator {built.limit}", Cause.LIMIT))
        if not built.ok:
            raise NotBuiltError(built.output)
        return read_trial(verilator.simulate(folder, limits, icarus.plusargs_in(folder)), folder, bench, wired)


def read_trial(done: Completed, folder: Path, bench: Bench, wired: Wiring) -> Trial:
    printed, ending = disassemble(done.output)
    about_design = _ABOUT_DESIGN.findall(printed.text)
    output = _ABOUT_DESIGN.sub("", printed.text)
    design_log = "".join(
        f"{severity}: {place}: {text or 'assertion failed'}\n" for severity, place, text in about_design[:100]
    )
    if (folder / DESIGN_LOG).is_file():
        with (folder / DESIGN_LOG).open(errors="replace") as file:
            design_log += file.read(_KEPT_LOG)
    log = output if len(output) <= _KEPT_LOG else f"{output[: _KEPT_LOG // 2]}\n...\n{output[-_KEPT_LOG // 2 :]}"
    if bench.has_python:
        stopped = _design_stopped(about_design)
        verdict, cases = (stopped, ()) if stopped else read_results(done, folder, bench.design, wired, bench.data)
        return Trial(verdict, ending, re.sub(rf"{re.escape(str(folder))}/\w+/", "", log), design_log, cases)
    verdict = _design_stopped(about_design) or _verdict(done, replace(printed, text=output), ending, bench, wired)
    return Trial(verdict, ending, log, design_log)


def _design_stopped(messages: list[tuple[str, str, str]]) -> Verdict | None:
    for severity, place, text in messages:
        if severity == "FATAL":
            return Verdict(Status.FAIL, f"{place}: the design ended the simulation itself", Cause.TAMPERING)
        if severity == "ERROR" and text:  # the simulator quotes the design in these, so they cannot be passed over
            advice = (
                f" If the testbench also reads it, or {_DATA_ADVICE.removeprefix('if ')}" if "$readmem" in text else ""
            )
            return Verdict(Status.FAIL, f"{place}: {text}{advice}", Cause.MISMATCH)
    return None


def _verdict(done: Completed, printed: Printed, ending: Ending | None, bench: Bench, wired: Wiring) -> Verdict:
    output = printed.text
    if missing := re.search(r"^ERROR: (\S+ )?\$(?:readmem.|fopen): Unable to open (.*) for reading", output, re.M):
        return Verdict(Status.ERROR, f"{missing[1] or ''}the testbench cannot open {missing[2]}; {_DATA_ADVICE}")
    if done.limit or done.code < 0:
        output, ending = output[: output.rfind("\n") + 1], None  # its last line may be cut in the middle
    verdict = read_verdict(replace(printed, text=output), ending, read_testbench(bench.oracle), wired, bench.rules)
    if verdict.status is not Status.FAIL and done.limit:
        return replace(verdict, summary=f"the simulation {done.limit}")
    if verdict.status is not Status.FAIL and done.code > 0 and ending:
        return Verdict(
            Status.FAIL, f"the testbench ended with exit status {done.code}", Cause.MISMATCH, verdict.excerpt
        )
    return verdict
