"""One run of a design under its testbench on the user's own simulator."""

import re

from pyslang.ast import EvalContext, ExpressionKind

from gatewright.checks.admit import admit
from gatewright.checks.harness import MONITOR, assemble
from gatewright.checks.netlist import elaborate
from gatewright.checks.trial import Bench, NotBuiltError, Trial, read_trial
from gatewright.checks.verdict import Verdict
from gatewright.core.errors import InfrastructureError
from gatewright.core.evidence import Cause, Limits, Status
from gatewright.core.record import replace
from gatewright.core.templates import render
from gatewright.hdl.files import MEMORY_READERS
from gatewright.hdl.guard import TamperingError
from gatewright.hdl.lex import words
from gatewright.hdl.syntax import find
from gatewright.tools import icarus, site
from gatewright.tools.process import scratch

# How simulators open a message of their own about an error, unlike a count such as "Errors: 0" or a quoted source line.
_ALARM = re.compile(r"^[# ]*(?:(?:\*\* |%)?(?i:error|fatal)[:-](?! *0\b)|\w+: \*[EF],|\S+, \d+: .* failed at ).*", re.M)
_SIGNALLED = 128  # a shell adds this to the number of the signal that ended its program


def on_site(bench: Bench, limits: Limits) -> Trial:
    """Raises NotBuiltError, or SourceError if the design is refused."""
    wired = bench.wiring()
    admit(bench.design, bench.oracle, wired, None, limits)
    _require_own_data(bench)
    text = assemble(bench.design, bench.oracle, bench.rules.failure_signal, one_top=True)
    with scratch({**bench.data, site.FILE: render("checks/templates/announce.sv.j2", probe=MONITOR) + text}) as folder:
        plusargs = icarus.plusargs_in(folder)
        done = site.simulate(bench.command, folder, MONITOR, [*plusargs, MONITOR] if plusargs else [], limits)
        outside, begun, output = done.output.partition(f"{MONITOR} begins ")
        if not begun and done.limit:
            return Trial(Verdict(Status.UNKNOWN, f"the simulator {done.limit}", Cause.LIMIT), log=done.output)
        if not begun:
            raise NotBuiltError(done.output.replace(MONITOR, "TOP"))
        heard, _, output = output.partition("\n")
        if plusargs and heard.strip() != "1":
            raise InfrastructureError('your simulator was not given the plusargs; pass them on, as "$@" does')
        # What a simulator says of itself as it ends, such as "Errors: 0", is no verdict of the testbench's.
        if (state := output.find(f"{MONITOR} state ")) >= 0 and "final" not in words(bench.oracle):
            end = output.find("\n", state) + 1
            output, outside = output[:end], f"{outside}\n{output[end:]}"
        code = _SIGNALLED - done.code if done.code > _SIGNALLED else done.code
        trial = read_trial(replace(done, output=output, code=code), folder, bench, wired)
    # An assertion may fail as the run ends, and an unbuffered stderr overtakes the run's first line.
    if (alarm := _ALARM.search(outside)) and (trial.verdict.otherwise or trial.verdict).status is Status.PASS:
        summary = f"the testbench passes, but your simulator says: {alarm[0].lstrip('# ')[:500]}"
        return replace(trial, verdict=Verdict(Status.UNKNOWN, summary, Cause.UNREADABLE))
    return trial


def _require_own_data(bench: Bench) -> None:
    """Nothing confines this simulator, so each name that the design reads must be known before it runs."""
    for use in bench.wiring().uses if not words(bench.design).isdisjoint(MEMORY_READERS) else ():
        whole = elaborate(bench.design, use.module, use.parameters)
        for call in find(whole.root, ExpressionKind.Call):
            if call.subroutineName in MEMORY_READERS:
                value = call.arguments[0].eval(EvalContext(whole.root))
                name = value.convertToStr().value if value else "/"
                if name not in bench.data and not {"/", "\\", "~", "$"}.isdisjoint(name):
                    raise TamperingError(
                        f"on your own simulator, a design's {call.subroutineName} needs a constant name of its own data"
                    )
