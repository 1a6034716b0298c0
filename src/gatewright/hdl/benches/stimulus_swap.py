"""Give a testbench random stimulus in place of its own, keeping its timing and its checks."""

from collections.abc import Container

from pyslang.ast import ArgumentDirection, ExpressionKind, SymbolKind
from pyslang.syntax import SyntaxKind

from gatewright.core.templates import render_line
from gatewright.hdl.elaborate import Elaboration
from gatewright.hdl.rewrite import rewrite, wrap
from gatewright.hdl.syntax import ancestors, find, names_in, outline, parse, span

_OPERATORS = {SyntaxKind.AssignmentExpression: "=", SyntaxKind.NonblockingAssignmentExpression: "<="}


def with_random_stimulus(testbench: str, design: str, kept: Container[str]) -> str:
    """Each statement that sets one of the design's inputs then sets it again, unless that port is `kept`."""
    tree, drivers, edits = parse(testbench), _drivers(testbench, design, kept), []
    for statement in find(tree.root, SyntaxKind.ExpressionStatement):
        if operator := _OPERATORS.get(statement.expr.kind):
            module = next((up.header.name.valueText for up in ancestors(statement) if hasattr(up, "header")), "")
            own = drivers.get(module, {})
            if widths := {name: own[name] for name in sorted(names_in(testbench, statement.expr.left)) if name in own}:
                again = render_line("hdl/templates/stimulus_swap.sv.j2", widths=widths, operator=operator)
                edits += wrap(*span(statement), after=again)
    return rewrite(testbench, edits)


def _drivers(testbench: str, design: str, kept: Container[str]) -> dict[str, dict[str, int]]:
    """The width of each variable that is connected to an input, by its module."""
    whole = Elaboration(f"{design}\n{testbench}", outline(testbench).roots)
    found: dict[str, dict[str, int]] = {}
    for instance in (each for each in whole.instances if each.definition.name in outline(testbench).undefined):
        for connection in instance.portConnections:
            port = connection.port
            is_input = port.kind == SymbolKind.Port and port.direction == ArgumentDirection.In
            if is_input and port.name not in kept and connection.expression:
                for symbol in (node.symbol for node in find(connection.expression, ExpressionKind.NamedValue)):
                    if symbol.kind == SymbolKind.Variable and symbol.type.isIntegral and symbol.declaringDefinition:
                        found.setdefault(symbol.declaringDefinition.name, {})[symbol.name] = symbol.type.bitWidth
    return found
