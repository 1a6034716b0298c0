"""Command lines for ABC, on a circuit in the AIGER format whose one output should never be 1."""

import re
import time
from math import inf
from pathlib import Path

from gatewright.core.errors import InfrastructureError
from gatewright.core.evidence import Limits
from gatewright.core.record import Record
from gatewright.core.templates import render
from gatewright.tools import yosys
from gatewright.tools.install import require
from gatewright.tools.process import Process, cpu_seconds, run, scratch

_STATUS = re.compile(r"^Status = (-?\d)", re.MULTILINE)


class Answer(Record, frozen=True):
    reachable: bool | None = None  # None if ABC gave up
    run: tuple[str, ...] = ()  # the inputs' bits in each step, up to one in which the output is 1; ABC may lose it
    seconds: float = 0  # of CPU time, to within a half


def solve(
    aiger: bytes, limits: Limits, seconds: float = inf, *, depth: int = 0, conflicts: int = 0, direct: bool = False
) -> Answer:
    """`seconds` is CPU time, so that a busy machine proves what an idle one does.

    Given a `depth`, only look for the shortest run within it, and give up on a step after so many `conflicts`.

    A circuit with no latches is always solved in full. A `direct` proof, for small questions, starts with PDR.
    """
    installed = require(yosys.PACKAGE)
    sequential = aiger.split(maxsplit=4)[3] != b"0"
    script = render("tools/templates/abc.j2", sequential=sequential, depth=depth, conflicts=conflicts, direct=direct)
    meter = _Meter(seconds)
    with scratch({"question.aig": aiger, "script": script}) as folder:
        argv: list[Path | str] = [installed.program("yosys-abc"), "-s", "-f", "script"]
        done = run(argv, folder, limits, readable=[installed.prefix], watcher=meter)
        if done.limit:
            return Answer(seconds=seconds)
        if not done.ok or not (status := _STATUS.search(done.output)):
            raise InfrastructureError(f"ABC failed: {' '.join(done.output.split())[-200:]}")
        found = folder / "run.txt"
        lines = found.read_text().partition("#")[0].splitlines() if found.exists() else []
    steps = tuple(lines[1:])  # the first line has the latches' values
    return Answer({"0": True, "1": False}.get(status[1]), steps, meter.used)


class _Meter:
    def __init__(self, seconds: float) -> None:
        self._most, self.used = 0.95 * seconds, 0.0  # or it would just miss the look that falls on its limit
        self._started = time.monotonic()

    def __call__(self, process: Process, output: bytearray) -> str | None:
        self.used = cpu_seconds(process.pid) or time.monotonic() - self._started
        return "ran out of time" if self.used >= self._most else None
