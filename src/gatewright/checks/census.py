"""Count what a testbench does on the clean design: the cycles that it spends, and the requirements that it checks."""

import re
from functools import partial

from pyslang.syntax import SyntaxKind

from gatewright.checks.base import Check
from gatewright.checks.harness import MONITOR, assemble
from gatewright.checks.trial import Bench
from gatewright.core.evidence import Cause, Evidence, Figure, Limits, Status
from gatewright.core.templates import render_line
from gatewright.hdl.benches.requirements import checks_of
from gatewright.hdl.editing.scope import is_reset
from gatewright.hdl.interface import interface
from gatewright.hdl.rewrite import Edit, rewrite, wrap
from gatewright.hdl.syntax import find, names_in, outline, parse
from gatewright.tools import icarus
from gatewright.tools.install import Package
from gatewright.tools.process import scratch

CYCLES = "cycles"

_CENSUS = f"{MONITOR}_census"  # a testbench cannot guess this name, so it cannot set a counter
_TOTALS = re.compile(rf"{_CENSUS} (\d+) ([01]*)$", re.MULTILINE)
_part = partial(render_line, "checks/templates/census.sv.j2", census=_CENSUS)


class Census(Check, frozen=True):
    """For a bench that `Simulate` has run on Icarus. The `excerpt` lists the requirements whose check ran.

    A cycle is a rising edge of a clock or, if there is none, a change of the inputs. Those of all instances count.
    """

    stage = "census"

    bench: Bench
    top: str
    requirements: tuple[str, ...]

    def packages(self) -> tuple[Package, ...]:
        return (icarus.PACKAGE,)

    def run(self, limits: Limits) -> Evidence:
        oracle = self.bench.oracle
        checks = checks_of(oracle, self.requirements, self.bench.wiring().observed)
        pairs = [wrap(*place, _part(part="check", number=number)) for number, place in enumerate(checks)]
        probed = rewrite(oracle, [*(closing for _, closing in pairs), *(opening for opening, _ in pairs)])
        text = _part(part="declarations", checks=len(checks)) + "\n" + assemble(self._counted(), probed)
        with scratch(self.bench.data) as folder:
            done = icarus.compile_text(folder, text, [*outline(oracle).roots, MONITOR, _CENSUS], limits)
            done = icarus.simulate(folder, limits) if done.ok else done
        if done.limit:
            return self.evidence(Status.UNKNOWN, f"the simulation {done.limit}", cause=Cause.LIMIT)
        if not (totals := _TOTALS.search(done.output)):
            return self.evidence(Status.FAIL, "the testbench cannot be run with counters")
        ran = sorted({name for name, bit in zip(checks.values(), totals[2], strict=True) if bit == "1"})
        figures = {CYCLES: Figure(int(totals[1]), "cycles")}
        return self.evidence(Status.PASS, f"{totals[1]} cycles", figures=figures, excerpt=tuple(ran))

    def _counted(self) -> str:
        design = self.bench.design
        tree, found = parse(design), interface(design, self.top)
        inputs = [port.name for port in found.ports if port.direction == "input" and port.width] if found else []
        events = (each for each in find(tree.root, SyntaxKind.SignalEventExpression) if each.edge.rawText)
        edged = {name for event in events for name in names_in(design, event)}
        clocks = [name for name in inputs if name in edged and not is_reset(name)]
        counter = _part(part="counter", signals=clocks or inputs, edge="posedge" * bool(clocks))
        modules = find(tree.root, SyntaxKind.ModuleDeclaration)
        ends = [each.endmodule.location.offset for each in modules if each.header.name.valueText == self.top]
        return rewrite(design, (Edit(end, end, counter) for end in ends if inputs))
