"""Whether a design is legal by itself."""

from gatewright.checks.admit import compile_alone
from gatewright.checks.base import Check
from gatewright.checks.blame import Fault, blame_design
from gatewright.core.evidence import Cause, Evidence, Limits, Status
from gatewright.hdl.wiring import Use
from gatewright.tools import icarus
from gatewright.tools.install import Package


class Compile(Check, frozen=True):
    """It runs under limits, so it also tells whether a design is small enough for our own parser, which has none."""

    stage = "compile"

    design: str
    top: str

    def packages(self) -> tuple[Package, ...]:
        return (icarus.PACKAGE,)

    def run(self, limits: Limits) -> Evidence:
        use = Use(self.top, {})
        done = compile_alone(self.design, use, limits)
        if done.limit:
            return self.evidence(Status.UNKNOWN, f"the compiler {done.limit}", cause=Cause.LIMIT)
        if not done.ok and (found := blame_design(self.design, [use], done.output)).fault is Fault.DESIGN:
            summary = f"the design does not compile: {found.diagnostics[0].sentence}"
            return self.evidence(Status.FAIL, summary, cause=Cause.COMPILE, diagnostics=found.diagnostics[:20])
        return self.evidence(Status.PASS, "the design compiles")
