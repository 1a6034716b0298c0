"""Likely mistakes that show in a design's source."""

import re
from collections.abc import Iterator
from itertools import combinations, pairwise

from pyslang.ast import ArgumentDirection, ProceduralBlockKind, SymbolKind

from gatewright.core.evidence import Diagnostic
from gatewright.core.record import replace
from gatewright.core.source import Source
from gatewright.hdl.elaborate import Elaboration, members
from gatewright.hdl.lex import line_of, tokens
from gatewright.hdl.syntax import Node

# The parser's findings that we report, under our names for them.
_RULES = {
    "latch": ("InferredLatch",),
    "undriven": ("UndrivenNet", "UnassignedVariable", "UnconnectedInputPort"),
    "multiple-drivers": ("MultipleContAssigns", "MultipleAlwaysAssigns", "MixedVarAssigns", "InputPortCoercion"),
    "width": ("WidthTruncate", "ConstantConversion", "VectorLiteralOverflow", "PortWidthTruncate", "PortWidthExpand"),
    "range": ("IndexOOB", "RangeOOB", "RangeWidthOOB"),
}
_RULE_OF = {code: rule for rule, codes in _RULES.items() for code in codes}
_CONNECTIONS = ("PortWidthTruncate", "PortWidthExpand", "UnconnectedInputPort")
_TRANSLATE_OFF = re.compile(r"(?:synthesis|synopsys|pragma)\s+translate_off")
_TOOL_MACRO = re.compile(r"SYNTH|ICARUS|IVERILOG|VERILATOR|YOSYS|SLANG|MODEL_TECH|VCS|XILINX|VIVADO|QUARTUS")
_MOST_DRIVERS_COMPARED = 64


def source_warnings(design: Elaboration, *, can_float: bool) -> Iterator[Diagnostic]:
    """If the design `can_float` a wire, two drivers on one may be intended."""
    for each in design.diagnostics:
        if each.rule in _RULE_OF:
            if "truncates from 32 to" not in each.message:  # the width of any sum with an unsized number in it
                yield replace(each, severity="warning", rule=_RULE_OF[each.rule])
        elif each.severity == "error":
            yield replace(each, severity="warning", rule="non-standard")
    for instance in design.analysed:
        for signal in members(instance.body, SymbolKind.Variable, *[SymbolKind.Net] * (not can_float)):
            if _has_rival_drivers(design, signal):
                message = f"'{signal.name}' has more than one driver"
                yield Diagnostic("warning", message, *design.place(signal.location), "multiple-drivers")
        for port in instance.body.portList:
            if port.kind == SymbolKind.Port and port.direction == ArgumentDirection.Out:
                rule = "undriven-output" if instance in design.root.topInstances else "undriven"
                if missing := _undriven_bits(design, port.internalSymbol):
                    message = f"nothing drives {missing}output '{port.name}'".replace("all of ", "")
                    yield Diagnostic("warning", message, *design.place(port.location), rule)


def connection_warnings(whole: Elaboration, top: str) -> Iterator[Diagnostic]:
    """Where a testbench and the module `top` disagree about a port."""
    ranges = [each.syntax.sourceRange for each in whole.instances if each.definition.name == top and each.syntax]
    places = [(whole.place(each.start), whole.place(each.end)) for each in ranges]
    for each in whole.diagnostics:
        if each.rule in _CONNECTIONS and any(first <= (each.file, each.line) <= last for first, last in places):
            yield replace(each, message=f"connecting '{top}': {each.message}", rule="interface")


def tool_dependence(source: Source) -> Iterator[Diagnostic]:
    """Where other tools will see other text than was checked."""
    text = source.text
    places = [(found.start(), "translate_off") for found in _TRANSLATE_OFF.finditer(text)]
    for directive, macro in pairwise(tokens(text) if "`" in text else ()):
        if directive.text in ("`ifdef", "`ifndef", "`elsif") and _TOOL_MACRO.search(macro.text):
            places.append((directive.start, macro.text))
    for offset, name in sorted(places):
        message = f"with {name}, other tools will see other code than was simulated"
        yield Diagnostic("warning", message, source.name, line_of(text, offset), "tool-dependent")


def _has_rival_drivers(design: Elaboration, signal: Node) -> bool:
    if signal.type.isUnpackedArray or signal.type.isPredefinedInteger:  # a dual-port memory, or a shared loop index
        return False
    drivers = [
        driver
        for driver in design.analysis.getDrivers(signal)[:_MOST_DRIVERS_COMPARED]
        if driver.containingSymbol.kind
        in (SymbolKind.ContinuousAssign, SymbolKind.Instance, SymbolKind.ProceduralBlock)
        and getattr(driver.containingSymbol, "procedureKind", None) != ProceduralBlockKind.Initial
    ]
    return any(
        a.containingSymbol != b.containingSymbol and a.bounds[0] <= b.bounds[1] and b.bounds[0] <= a.bounds[1]
        for a, b in combinations(drivers, 2)
    )


def _undriven_bits(design: Elaboration, signal: Node) -> str:
    if signal is None or not signal.type.isIntegral or signal.initializer is not None or design.errors:
        return ""
    driven = 0
    for driver in design.analysis.getDrivers(signal):
        driven |= (2 << driver.bounds[1]) - (1 << driver.bounds[0])
    missing = signal.type.bitWidth - driven.bit_count()
    return "" if missing <= 0 else f"{missing} of the bits of " if driven else "all of "
