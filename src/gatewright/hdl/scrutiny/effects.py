"""Side effects of expressions and functions that a simulator has and Yosys's circuit lacks, or the reverse."""

from collections.abc import Iterator

from pyslang.ast import (
    BinaryOperator,
    ExpressionKind,
    StatementKind,
    SymbolKind,
    UnaryOperator,
    VariableLifetime,
)

from gatewright.core.evidence import Diagnostic
from gatewright.hdl.elaborate import Elaboration
from gatewright.hdl.scrutiny.hazards import targets
from gatewright.hdl.syntax import Node, find, span

_LAZY = (BinaryOperator.LogicalAnd, BinaryOperator.LogicalOr, BinaryOperator.LogicalImplication)
_STEPS = (
    *(UnaryOperator.Preincrement, UnaryOperator.Postincrement),
    *(UnaryOperator.Predecrement, UnaryOperator.Postdecrement),
)


def side_effects(design: Elaboration) -> list[Diagnostic]:
    found = [
        ("simulation can skip this operand, which changes a variable, but synthesis does not", each.sourceRange.start)
        for each in _skippable(design.root)
        if _changes(each)
    ]
    found += [
        (f"'{each.name}' is static, so simulation keeps its value from one call to the next", each.location)
        for function in find(design.root, SymbolKind.Subroutine)
        for each in _kept(function)
    ]
    return list(dict.fromkeys(Diagnostic("warning", text, *design.place(at), "side-effect") for text, at in found))


def _skippable(root: Node) -> Iterator[Node]:
    for node in find(root, ExpressionKind.ConditionalOp):
        yield from (node.left, node.right)
    yield from (node.right for node in find(root, ExpressionKind.BinaryOp) if node.op in _LAZY)
    for node in find(root, StatementKind.Case):
        yield from (each for item in node.items for each in item.expressions)


def _changes(operand: Node) -> bool:
    """Whether it, or a function that it calls, assigns a variable other than that function's own."""
    called = [operand]
    for caller in called:  # grows as calls are met
        own = None if caller is operand else f"{caller.hierarchicalPath}."
        if any(not (own and each and each.hierarchicalPath.startswith(own)) for _, each in _writes(caller)):
            return True
        calls = {call.subroutine for call in find(caller, ExpressionKind.Call) if not call.isSystemCall}
        called += calls.difference(called[1:])
    return False


def _writes(node: Node) -> list[tuple[Node, Node]]:
    """Each expression that assigns, with its variable."""
    places = [(each, each.left) for each in find(node, ExpressionKind.Assignment)]
    places += [(each, each.operand) for each in find(node, ExpressionKind.UnaryOp) if each.op in _STEPS]
    return [(each, variable) for each, left in places for variable in targets(left)]


def _kept(function: Node) -> Iterator[Node]:
    """Its variables that a call can read before it assigns them. Yosys gives those of four states an x at most."""
    variables = {each for each in find(function, SymbolKind.Variable) if each.lifetime == VariableLifetime.Static}
    if not variables:
        return
    writes = [(each, variable) for each, variable in _writes(function) if variable in variables]
    plain = [(each, at) for each, at in writes if each.kind == ExpressionKind.Assignment and not each.isCompound]
    lefts = {span(part)[0] for each, _ in plain for part in getattr(each.left, "operands", [each.left])}
    optional = [span(each) for each in find(function, StatementKind.Conditional) if each.ifFalse is None]
    optional += [span(each) for each in find(function, StatementKind.Case) if each.defaultCase is None]
    for read in find(function, ExpressionKind.NamedValue):
        variable, place = read.symbol, span(read)[0]
        if place in lefts or all(variable != each for _, each in writes):
            continue
        skipped = [] if variable.type.isFourState else [range(*each) for each in optional if place not in range(*each)]
        ends = [span(each)[1] for each, at in plain if at == variable]
        if not any(end <= place and not any(end - 1 in each for each in skipped) for end in ends):
            yield variable
