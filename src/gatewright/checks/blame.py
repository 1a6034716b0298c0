"""When Icarus cannot build a simulation, find out whose fault that is."""

from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto

from gatewright.checks.admit import compile_alone
from gatewright.checks.netlist import elaborate
from gatewright.core.evidence import Diagnostic, Limits
from gatewright.core.record import Record, replace
from gatewright.hdl.elaborate import Elaboration
from gatewright.hdl.syntax import outline, packages_of
from gatewright.hdl.unit import DESIGN, SourceError, join
from gatewright.hdl.wiring import Use
from gatewright.tools import icarus, verilator

_MISFITS = ("PortDoesNotExist", "ParameterDoesNotExist", "TooManyPortConnections")

# The standard forbids these, although our parser only warns of them.
_ILLEGAL = frozenset({"RangeSelectReversed", "CannotIndexScalar", "Redefinition"})


class Fault(Enum):
    DESIGN = auto()
    INTERFACE = auto()
    ORACLE = auto()
    ICARUS_ON_DESIGN = auto()  # the design is legal
    ICARUS_ON_ORACLE = auto()


class Blame(Record, frozen=True):
    fault: Fault
    diagnostics: tuple[Diagnostic, ...]  # at least one


def blame(design: str, oracle: str, uses: Sequence[Use], output: str, limits: Limits) -> Blame:
    if _errors(output)[0].file == DESIGN:
        return blame_design(design, uses, output)
    for use in uses:
        with suppress(SourceError):  # it lacks a parameter, which is a fault of its interface
            if not (alone := compile_alone(design, use, limits)).ok:
                return blame_design(design, uses, alone.output)
    return blame_connection(design, oracle, output)


def blame_connection(design: str, oracle: str, output: str) -> Blame:
    """For a design that is sound by itself."""
    said = _errors(output)
    roots = outline(oracle).roots
    own = Elaboration(join({DESIGN: packages_of(design)}) + oracle, roots, allow_undefined=True).errors
    together = [each for each in Elaboration(join({DESIGN: design}) + oracle, roots).errors if each.file != DESIGN]
    own = [each for each in own if each in together]
    mismatches = [each for each in together if each not in own]
    places = {(each.file, each.line) for each in said}
    if own and (not mismatches or any((each.file, each.line) in places or each.rule in _MISFITS for each in own)):
        return Blame(Fault.ORACLE, tuple(sorted(own, key=lambda each: (each.file, each.line) not in places)))
    return Blame(Fault.INTERFACE, tuple(mismatches)) if mismatches else Blame(Fault.ICARUS_ON_ORACLE, said)


def blame_design(design: str, uses: Sequence[Use], output: str) -> Blame:
    """The parser's messages are the clearer, and Icarus's may be about a legal construct beside the mistake."""
    errors = [
        replace(each, severity="error")
        for use in uses
        for each in elaborate(design, use.module, use.parameters).diagnostics
        if each.severity == "error" or each.rule in _ILLEGAL
    ]
    return (
        Blame(Fault.DESIGN, tuple(dict.fromkeys(errors))) if errors else Blame(Fault.ICARUS_ON_DESIGN, _errors(output))
    )


def _errors(output: str) -> tuple[Diagnostic, ...]:
    found = verilator.errors(output) or icarus.diagnostics(output)
    errors = [each for each in found if each.severity == "error"] or [each for each in found if each.rule]
    return tuple(errors or [Diagnostic("error", "Icarus Verilog crashed")])
