"""The ways to run a design, and what each of them cannot be trusted with."""

from typing import Literal

from gatewright.checks.blame import Blame, Fault, blame, blame_connection
from gatewright.checks.netlist import NotLoweredError, elaborate, lower
from gatewright.checks.site import on_site
from gatewright.checks.trial import Bench, NotBuiltError, Trial, on_icarus, on_verilator
from gatewright.core.errors import InfrastructureError
from gatewright.core.evidence import Cause, Diagnostic, Limits
from gatewright.core.source import Code
from gatewright.hdl.guard import guard
from gatewright.hdl.lex import words
from gatewright.hdl.scrutiny.hazards import (
    has_shared_combinational_variable,
    has_unpacked_port,
    hazards,
)
from gatewright.tools import icarus

# "lowered" is Icarus on the design as Yosys rewrites it, and "netlist" is Icarus on its gates.
# "command" is the user's own simulator.
Engine = Literal["icarus", "lowered", "verilator", "netlist", "command"]


class UnsupportedError(Exception):
    """Legal code that an engine cannot run."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        self.diagnostics = diagnostics


class BlamedError(Exception):
    """Code that no engine could run."""

    def __init__(self, found: Blame) -> None:
        self.blame = found


def attempt(bench: Bench, engine: Engine, limits: Limits) -> Trial:
    """Raises UnsupportedError, BlamedError, or SourceError if the design is refused."""
    try:
        if engine == "icarus":
            return _as_written(bench, limits)
        guard(bench.design)
        if bench.has_python and engine in ("verilator", "command"):
            raise UnsupportedError(Diagnostic("error", "cocotb tests run only on Icarus Verilog"))
        if engine == "command":
            return on_site(bench, limits)
        if engine != "netlist":
            _require_no_hazards(bench, engine)
        if engine == "verilator":
            return on_verilator(bench, limits)
        design, uses = Code(bench.design, bench.data), bench.wiring().uses
        return on_icarus(
            bench, limits, lower(design, uses, limits, gates=engine == "netlist", keep=words(bench.oracle))
        )
    except NotLoweredError as error:
        raise UnsupportedError(Diagnostic("error", str(error))) from None
    except NotBuiltError as error:
        if engine == "icarus":
            found = blame(bench.design, bench.oracle, bench.wiring().uses, error.output, limits)
        else:
            found = blame_connection(bench.design, bench.oracle, error.output)
        if engine == "command" and found.fault is Fault.ICARUS_ON_ORACLE:
            said = " | ".join(error.output.strip().splitlines()[:4])[:600] or "nothing"
            raise InfrastructureError(f"your simulator did not start the simulation; it said: {said}") from None
        if found.fault in (Fault.ICARUS_ON_DESIGN, Fault.ICARUS_ON_ORACLE):
            raise UnsupportedError(*found.diagnostics) from None
        raise BlamedError(found) from None


def _as_written(bench: Bench, limits: Limits) -> Trial:
    """Icarus accepts two legal constructs that it then runs wrongly."""
    trial = on_icarus(bench, limits)
    if has_unpacked_port(bench.design) and trial.verdict.cause is not Cause.TAMPERING:
        raise UnsupportedError(Diagnostic("error", "Icarus Verilog gives x through an unpacked array port"))
    stalled = trial.verdict.cause is Cause.LIMIT and icarus.STALLED in trial.verdict.summary
    if stalled and any(
        has_shared_combinational_variable(elaborate(bench.design, u.module, u.parameters)) for u in bench.wiring().uses
    ):
        raise UnsupportedError(
            Diagnostic("error", "Icarus Verilog hangs when two always_comb blocks drive parts of one variable")
        )
    return trial


def _require_no_hazards(bench: Bench, engine: Engine) -> None:
    """These engines would hide a fault that shows only in the source's own simulation."""
    for use in bench.wiring().uses:
        found = hazards(elaborate(bench.design, use.module, use.parameters))
        if found := [each for each in found if engine == "lowered" or each.rule == "sensitivity"]:
            raise UnsupportedError(*found)
