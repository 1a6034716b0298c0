"""One run of a design under its testbench on the user's own simulator."""

from pyslang.ast import EvalContext, ExpressionKind

from gatewright.checks.admit import admit
from gatewright.checks.harness import MONITOR, assemble
from gatewright.checks.netlist import elaborate
from gatewright.checks.trial import Bench, NotBuiltError, Trial, read_trial
from gatewright.checks.verdict import Verdict
from gatewright.core.evidence import Cause, Limits, Status
from gatewright.core.record import replace
from gatewright.core.templates import render
from gatewright.hdl.guard import TamperingError
from gatewright.hdl.lex import words
from gatewright.hdl.syntax import find
from gatewright.tools import icarus, site
from gatewright.tools.process import scratch

_READERS = ("$readmemh", "$readmemb")


def on_site(bench: Bench, limits: Limits) -> Trial:
    """Raises NotBuiltError, or SourceError if the design is refused."""
    wired = bench.wiring()
    admit(bench.design, bench.oracle, wired, None, limits)
    _require_own_data(bench)
    text = assemble(bench.design, bench.oracle, bench.rules.failure_signal, one_top=True)
    with scratch({**bench.data, site.FILE: render("checks/templates/announce.sv.j2", probe=MONITOR) + text}) as folder:
        done = site.simulate(bench.command, folder, MONITOR, icarus.plusargs_in(folder), limits)
        _, begun, output = done.output.partition(f"{MONITOR} begins\n")
        if not begun and done.limit:
            return Trial(Verdict(Status.UNKNOWN, f"the simulator {done.limit}", Cause.LIMIT), log=done.output)
        if not begun:
            raise NotBuiltError(done.output.replace(MONITOR, "TOP"))
        # What a simulator says of itself as it ends, such as "Errors: 0", is no verdict of the testbench's.
        if (state := output.find(f"{MONITOR} state ")) >= 0 and "final" not in words(bench.oracle):
            output = output[: output.find("\n", state) + 1]
        return read_trial(replace(done, output=output), folder, bench, wired)


def _require_own_data(bench: Bench) -> None:
    """Nothing confines this simulator, so each name that the design reads must be known before it runs."""
    for use in bench.wiring().uses if not words(bench.design).isdisjoint(_READERS) else ():
        whole = elaborate(bench.design, use.module, use.parameters)
        for call in find(whole.root, ExpressionKind.Call):
            if call.subroutineName in _READERS:
                value = call.arguments[0].eval(EvalContext(whole.root))
                name = value.convertToStr().value if value else "/"
                if name not in bench.data and not {"/", "\\", "~", "$"}.isdisjoint(name):
                    raise TamperingError(
                        f"on your own simulator, a design's {call.subroutineName} needs a constant name of its own data"
                    )
