"""Command lines for ABC, on a circuit in the AIGER format whose one output should never be 1."""

import re
import time
from collections.abc import Sequence
from math import inf
from pathlib import Path

from gatewright.core.errors import InfrastructureError
from gatewright.core.evidence import Limits
from gatewright.core.record import Record
from gatewright.core.templates import render
from gatewright.tools import yosys
from gatewright.tools.install import require
from gatewright.tools.process import Completed, Process, Watcher, cpu_seconds, run, scratch

_STATUS = re.compile(r"^Status = (-?\d)", re.MULTILINE)


class Answer(Record, frozen=True):
    reachable: bool | None = None  # None if ABC gave up
    run: tuple[str, ...] = ()  # the inputs' bits in each step, up to one in which the output is 1; ABC may lose it
    seconds: float = 0  # of CPU time, to within a half


def solve(
    aiger: bytes,
    limits: Limits,
    seconds: float = inf,
    *,
    depth: int = 0,
    conflicts: int = 0,
    direct: bool = False,
    rounds: int = 0,
) -> Answer:
    """`seconds` is CPU time, so that a busy machine proves what an idle one does.

    Given a `depth`, only look for the shortest run within it, and give up on a step after so many `conflicts`.

    A circuit with no latches is always solved in full. A `direct` proof, for small questions, starts with PDR.

    With `rounds`, only simulate: each round starts from the rarest states of the last.
    """
    sequential = aiger.split(maxsplit=4)[3] != b"0"
    ways = {"depth": depth, "conflicts": conflicts, "direct": direct, "rounds": rounds}
    script, meter = render("tools/templates/abc.j2", sequential=sequential, **ways), _Meter(seconds)
    with scratch({"question.aig": aiger, "script": script}) as folder:
        done = _run(folder, limits, meter)
        if done.limit:
            return Answer(seconds=seconds)
        if not done.ok or not (status := _STATUS.search(done.output)):
            raise InfrastructureError(f"ABC failed: {' '.join(done.output.split())[-200:]}")
        found = folder / "run.txt"
        lines = found.read_text().partition("#")[0].splitlines() if found.exists() else []
    steps = tuple(lines[1:])  # the first line has the latches' values
    return Answer({"0": True, "1": False}.get(status[1]), steps, meter.used)


def simulate(aiger: bytes, inputs: Sequence[str], limits: Limits) -> list[str] | None:
    """The outputs' bits in each step, given those of the inputs; or None, if it meets a limit."""
    script = render("tools/templates/abc_simulate.j2")
    with scratch({"question.aig": aiger, "script": script, "run.txt": "\n".join(inputs)}) as folder:
        done, found = _run(folder, limits), folder / "run_out.txt"
        if done.limit:
            return None
        outputs = found.read_text().split() if done.ok and found.exists() else []
    if len(outputs) != len(inputs):
        raise InfrastructureError(f"ABC failed: {' '.join(done.output.split())[-200:]}")
    return outputs


def _run(folder: Path, limits: Limits, watcher: Watcher | None = None) -> Completed:
    installed = require(yosys.PACKAGE)
    argv: list[Path | str] = [installed.program("yosys-abc"), "-s", "-f", "script"]
    return run(argv, folder, limits, readable=[installed.prefix], watcher=watcher)


class _Meter:
    def __init__(self, seconds: float) -> None:
        self._most, self.used = 0.95 * seconds, 0.0  # or it would just miss the look that falls on its limit
        self._started = time.monotonic()

    def __call__(self, process: Process, output: bytearray) -> str | None:
        self.used = cpu_seconds(process.pid) or time.monotonic() - self._started
        return "ran out of time" if self.used >= self._most else None
