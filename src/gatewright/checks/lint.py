"""Likely mistakes that need no simulation to find. They are warnings: none of them fails a design."""

import json
import re
from collections.abc import Iterator, Sequence

from gatewright.checks.base import Check
from gatewright.checks.netlist import elaborate, reading
from gatewright.core.contract import Parameters
from gatewright.core.evidence import Diagnostic, Evidence, Figure, Limits, Status
from gatewright.core.record import replace
from gatewright.core.source import Code, Source
from gatewright.core.templates import render
from gatewright.hdl.elaborate import Elaboration
from gatewright.hdl.scrutiny.hazards import can_float, hazards
from gatewright.hdl.scrutiny.lint import connection_warnings, source_warnings, tool_dependence
from gatewright.hdl.syntax import outline
from gatewright.hdl.unit import DESIGN, TESTBENCH, join
from gatewright.tools import yosys
from gatewright.tools.install import Package
from gatewright.tools.process import scratch


class Lint(Check, frozen=True):
    stage = "lint"

    design: Code
    top: str
    parameter_sets: tuple[Parameters, ...] = ({},)
    testbench: str = ""

    def packages(self) -> tuple[Package, ...]:
        return (yosys.PACKAGE,)

    def run(self, limits: Limits) -> Evidence:
        found: list[Diagnostic] = []
        for parameters in self.parameter_sets:
            design = elaborate(self.design.text, self.top, parameters)
            found += source_warnings(design, can_float=can_float(self.design.text))
            found += [*hazards(design), *self._circuit_warnings(parameters, limits, found)]
        if self.testbench:
            text = join({DESIGN: self.design.text, TESTBENCH: self.testbench})
            found += connection_warnings(Elaboration(text, outline(self.testbench).roots), self.top)
        warnings = tuple(sorted(dict.fromkeys(found), key=lambda each: (each.file or "", each.line or 0)))
        return _holding(self.evidence(Status.PASS, ""), warnings)

    def _circuit_warnings(
        self, parameters: Parameters, limits: Limits, known: list[Diagnostic]
    ) -> Iterator[Diagnostic]:
        """None if Yosys cannot read the design, which is for the synthesis stage to report."""
        read = reading(self.design, self.top, parameters, obey_pragmas=True)
        with scratch(read.files) as folder:
            done = yosys.run_script(folder, render("checks/templates/lint.ys.j2", read=read.script), limits)
            if not done.ok:
                return
            netlist = json.loads((folder / "netlist.json").read_text())["modules"][self.top]
        names = {bit: name for name, net in netlist["netnames"].items() if not net["hide_name"] for bit in net["bits"]}
        latches = [
            (names.get(cell["connections"]["Q"][0], "?"), cell["attributes"].get("src", ""))
            for cell in netlist["cells"].values()
            if "latch" in cell["type"].lower()
        ]
        loops = [
            (re.findall(r"wire \\(\S+)", problem), problem)
            for problem in yosys.problems(done.output, "found logic loop")
        ]
        # The parser has reported each latch in `always_comb`, where Yosys sees a latch or a loop.
        reported = " ".join(each.message for each in known if each.rule == "latch")
        for name, source in latches:
            if f"'{name.rpartition('.')[2]}" not in reported:
                message = f"latch inferred for '{name}' because it is not assigned on all control paths"
                yield Diagnostic("warning", message, DESIGN, _line(source), "latch")
        for wires, problem in loops * all(each.rule != "multiple-drivers" for each in known):  # those join two nets
            if not any(f"'{wire.rpartition('.')[2]}" in reported for wire in wires):
                message = f"combinational loop through {', '.join(dict.fromkeys(wires)) or 'this logic'}"
                yield Diagnostic("warning", message, DESIGN, _line(problem), "loop")


def with_tool_dependence(found: Evidence, sources: Sequence[Source]) -> Evidence:
    """Add to the evidence of lint what shows only before preprocessing."""
    if found.stage != Lint.stage or found.status is not Status.PASS:
        return found
    return _holding(found, (*found.diagnostics, *(each for source in sources for each in tool_dependence(source))))


def _holding(found: Evidence, warnings: tuple[Diagnostic, ...]) -> Evidence:
    summary = f"{len(warnings) or 'no'} warning{'s' * (len(warnings) != 1)}"
    return replace(
        found, summary=summary, diagnostics=warnings, figures={"warnings": Figure(len(warnings), "warnings")}
    )


def _line(text: str) -> int:
    return max(1, next(map(int, re.findall(rf"{re.escape(DESIGN)}:(\d+)", text)), 1))
