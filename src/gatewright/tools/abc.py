"""Command lines for ABC, on a circuit in the AIGER format whose one output should never be 1."""

import re

from gatewright.core.errors import InfrastructureError
from gatewright.core.evidence import Limits
from gatewright.core.record import Record
from gatewright.core.templates import render
from gatewright.tools import yosys
from gatewright.tools.install import require
from gatewright.tools.process import run, scratch

_STATUS = re.compile(r"^Status = (-?\d)", re.MULTILINE)


class Answer(Record, frozen=True):
    reachable: bool | None = None  # None if ABC gave up
    run: tuple[str, ...] = ()  # the inputs' bits in each step, up to one in which the output is 1; ABC may lose it


def solve(aiger: bytes, limits: Limits, *, depth: int = 0, conflicts: int = 0) -> Answer:
    """Given a `depth`, only look for the shortest run within it, and give up on a step after so many `conflicts`.

    A circuit with no latches is always solved in full.
    """
    installed = require(yosys.PACKAGE)
    sequential = aiger.split(maxsplit=4)[3] != b"0"
    script = render("tools/templates/abc.j2", sequential=sequential, depth=depth, conflicts=conflicts)
    with scratch({"question.aig": aiger, "script": script}) as folder:
        done = run([installed.program("yosys-abc"), "-s", "-f", "script"], folder, limits, readable=[installed.prefix])
        if done.limit:
            return Answer()
        if not done.ok or not (status := _STATUS.search(done.output)):
            raise InfrastructureError(f"ABC failed: {' '.join(done.output.split())[-200:]}")
        found = folder / "run.txt"
        lines = found.read_text().partition("#")[0].splitlines() if found.exists() else []
    return Answer({"0": True, "1": False}.get(status[1]), tuple(lines[1:]))  # the first line has the latches' values
