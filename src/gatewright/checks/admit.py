"""Refuse a design that reaches out of itself, by a name or backwards through a port."""

import re
from collections.abc import Sequence

from gatewright.checks.netlist import elaborate, specialised
from gatewright.core.evidence import Diagnostic, Limits
from gatewright.hdl.guard import TamperingError, may_name_outside
from gatewright.hdl.lex import words
from gatewright.hdl.separate import visible_names
from gatewright.hdl.unit import DESIGN, SourceError, join
from gatewright.hdl.wiring import Use, Wiring
from gatewright.tools import icarus
from gatewright.tools.process import Completed, scratch

_TWO_WAY = frozenset({"inout", "ref", "alias", "tran", "rtran", "tranif0", "tranif1", "rtranif0", "rtranif1"})


def admit(design: str, oracle: str, wiring: Wiring, icarus_output: str | None, limits: Limits) -> None:
    """Raises SourceError if the design is refused. `icarus_output` is given if Icarus took it as written."""
    if wiring.contested:
        raise TamperingError(f"the testbench drives port '{wiring.contested[0]}', so the design must make it an input")
    # Through a two-way connection, Icarus lets a value flow back without a word.
    if icarus_output is None or not _TWO_WAY.isdisjoint(words(design)):
        _admit_by_standard(design, wiring.uses)
    if icarus_output is None:
        return
    for found in icarus.diagnostics(icarus_output):
        port = re.match(r"input port (\S+) is coerced to inout", found.message)
        if port and found.file != DESIGN and port[1] in wiring.ports:
            raise TamperingError(f"the design drives its own input '{port[1]}'")
    if may_name_outside(design, visible_names(oracle)):
        for use in wiring.uses:
            alone = compile_alone(design, use, limits)
            unbound = [each for each in icarus.diagnostics(alone.output) if not alone.ok or "Scope of" in each.message]
            if unbound or not alone.ok:
                raise _reaches_outside(unbound)


def _admit_by_standard(design: str, uses: Sequence[Use]) -> None:
    """The same by our parser alone, which must then be able to read the whole design."""
    for use in uses:
        alone = elaborate(design, use.module, use.parameters)
        for found in alone.diagnostics:
            if found.rule in ("InputPortCoercion", "InputPortAssign"):
                raise TamperingError(f"the design drives an input: {found.message}", found.file, found.line)
        for found in alone.errors:
            raise SourceError(found.message, found.file, found.line)


def compile_alone(design: str, use: Use, limits: Limits) -> Completed:
    with scratch() as folder:
        return icarus.compile_text(
            folder, join({DESIGN: specialised(design, use.module, use.parameters)}), [use.module], limits
        )


def _reaches_outside(unbound: list[Diagnostic]) -> TamperingError:
    first = next((each for each in unbound if each.severity == "error"), unbound[0] if unbound else None)
    if first is None:
        return TamperingError("the design does not compile without its testbench")
    return TamperingError(f"the design names something outside itself: {first.message}", first.file, first.line)
