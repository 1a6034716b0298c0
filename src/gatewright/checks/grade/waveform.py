"""Record every signal of a run in which a testbench and a design disagree."""

from gatewright.checks.base import Check
from gatewright.checks.harness import MONITOR, assemble
from gatewright.checks.trial import Bench
from gatewright.core.evidence import Evidence, Limits, Status
from gatewright.core.source import MAX_FILE_BYTES
from gatewright.core.templates import render
from gatewright.hdl.syntax import outline
from gatewright.tools import icarus
from gatewright.tools.install import Package
from gatewright.tools.process import scratch

WAVEFORM = "disagreement.vcd"


class Waveform(Check, frozen=True):
    """For a bench that `Simulate` has run on Icarus."""

    stage = "waveform"

    bench: Bench

    def packages(self) -> tuple[Package, ...]:
        return (icarus.PACKAGE,)

    def run(self, limits: Limits) -> Evidence:
        roots, name = outline(self.bench.oracle).roots, f"{MONITOR}_dump"
        dump = render("checks/templates/dump.sv.j2", name=name, file=WAVEFORM, roots=[f"\\{root} " for root in roots])
        with scratch(self.bench.data) as folder:
            text = assemble(self.bench.design, self.bench.oracle) + dump
            if icarus.compile_text(folder, text, [name, *roots, MONITOR], limits).ok:
                icarus.simulate(folder, limits, waveform=True)
            path = next(folder.glob("*.vcd"), None)  # the testbench may have named one of its own
            if path is None or path.stat().st_size > MAX_FILE_BYTES:
                return self.evidence(Status.UNKNOWN, "the run left no waveform of a usable size")
            return self.evidence(Status.PASS, "recorded", artifacts={WAVEFORM: path.read_text(errors="replace")})
