"""Legal code that authors seldom mean. It shows no fault, but once a design fails, it is where to look first."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from pyslang.ast import ArgumentDirection, BinaryOperator, ExpressionKind, StatementKind, SymbolKind, UnaryOperator
from pyslang.syntax import SyntaxKind

from gatewright.core.evidence import Diagnostic
from gatewright.hdl.editing.scope import is_reset
from gatewright.hdl.elaborate import Elaboration, members
from gatewright.hdl.lex import words
from gatewright.hdl.scrutiny.hazards import can_float
from gatewright.hdl.syntax import Node, ancestors, find

_RARE, _SELDOM, _AT_TIMES, _COMMON = 0.9, 0.6, 0.35, 0.05
_WARNINGS = {
    **dict.fromkeys(("VectorLiteralOverflow", "CaseDup", "IndexOOB", "RangeOOB", "RangeWidthOOB"), _RARE),
    **dict.fromkeys(("PortWidthTruncate", "PortWidthExpand"), _SELDOM),
    **dict.fromkeys(("ConstantConversion", "WidthTruncate"), _COMMON),
}
_BITWISE = (BinaryOperator.BinaryAnd, BinaryOperator.BinaryOr, BinaryOperator.BinaryXor, BinaryOperator.BinaryXnor)
_EQUALITIES = (BinaryOperator.Equality, BinaryOperator.Inequality)
_TESTS = (
    *(BinaryOperator.LessThan, BinaryOperator.GreaterThan, BinaryOperator.LogicalAnd, BinaryOperator.LogicalOr),
    UnaryOperator.LogicalNot,
)


class Oddity(NamedTuple):
    weight: float  # from 0 to 1: how likely it is to be the fault, if it stands behind one
    remark: str


class _Found(NamedTuple):
    kind: str
    place: tuple[str, int]
    weight: float
    remark: str
    subject: str = ""  # if several lines share the blame for it


def _is_switched_off(warning: Diagnostic, text: str) -> bool:
    """In `case (1'b1)`, items such as `ENABLED && a` are all alike when a parameter is 0."""
    line = text.split("\n")[(warning.line or 1) - 1 :][:1]
    return warning.rule == "CaseDup" and "'1'b0'" in warning.message and "&&" in words("".join(line))


def oddities(design: Elaboration, top: Node, text: str) -> dict[int, Oddity]:
    """By line of `text`, which declares `top`. What a design does in many places is its author's habit."""
    file = design.place(top.definition.location)[0]
    instances = [each for each in design.analysed if design.place(each.definition.location)[0] == file]
    found = [
        _Found(each.rule, (each.file or "", each.line or 0), _WARNINGS[each.rule], each.message)
        for each in design.diagnostics
        if each.rule in _WARNINGS and "truncates from 32 to" not in each.message and not _is_switched_off(each, text)
    ]
    for search in (_widths,) if can_float(text) else (_widths, _drivers):
        found += (each for instance in instances for each in search(design, instance))
    found += _wakings(design, instances)
    found += (each for instance in instances for each in _registers(design, instance))
    own = {(each.kind, each.place[1]): each for each in found if each.place[0] == file}
    habits = Counter(kind for kind, _ in {(each.kind, each.subject or each.place) for each in own.values()})
    lines: dict[int, Oddity] = {}
    for (kind, line), each in own.items():
        weight, other = each.weight / habits[kind] ** 0.5, lines.get(line, Oddity(0, ""))
        lines[line] = Oddity(1 - (1 - weight) * (1 - other.weight), other.remark or each.remark)
    return lines


def _widths(design: Elaboration, instance: Node) -> Iterator[_Found]:
    """As from `>` for `>>`, `!` for `~`, or a select that was left out."""
    kinds = (SymbolKind.ContinuousAssign, SymbolKind.ProceduralBlock, SymbolKind.Net)
    for member in {each.location.offset: each for each in members(instance.body, *kinds)}.values():
        for node in find(member, ExpressionKind.Assignment, ExpressionKind.BinaryOp):
            left, right, place = _bare(node.left), _bare(node.right), design.place(node.sourceRange.start)
            if node.kind == ExpressionKind.Assignment or node.op in _BITWISE:
                for test, other in ((left, right), (right, left)):
                    if _tests_a_vector(test, width := other.type.bitWidth):
                        yield _Found("test", place, _RARE, f"a test gives one bit here, where there are {width}")
            elif node.op in _EQUALITIES and left.kind == right.kind == ExpressionKind.NamedValue:
                widths = [each.type.bitWidth for each in (left, right)]
                if widths[0] != widths[1] and 32 not in widths:
                    yield _Found("compared", place, _SELDOM, f"{widths[0]} bits are compared with {widths[1]}")


def _tests_a_vector(node: Node, width: int) -> bool:
    if width < 2 or getattr(node, "op", None) not in _TESTS:
        return False
    return bool(_bare(node.operand if node.kind == ExpressionKind.UnaryOp else node.left).type.bitWidth == width)


def _bare(node: Node) -> Node:
    while node.kind == ExpressionKind.Conversion and node.isImplicit:
        node = node.operand
    return node


def _drivers(design: Elaboration, instance: Node) -> Iterator[_Found]:
    """A net with too few drivers or too many. Of one that a loop drives in part, the loop is what to look at."""
    inputs = {
        port.internalSymbol
        for port in instance.body.portList
        if port.kind == SymbolKind.Port and port.direction != ArgumentDirection.Out
    }
    for net in members(instance.body, SymbolKind.Net):
        if net in inputs or not net.type.isIntegral or net.initializer is not None:
            continue
        drivers, driven, twice = design.analysis.getDrivers(net), 0, 0
        for driver in drivers:
            bits = (2 << driver.bounds[1]) - (1 << driver.bounds[0])
            driven, twice = driven | bits, twice | driven & bits
        places = [design.place(each.sourceRange.start) for each in drivers]
        if twice:
            remark = f"'{net.name}' has more than one driver"
            yield from (_Found("rivals", each, _SELDOM, remark, net.name) for each in places)
        elif drivers and (missing := net.type.bitWidth - driven.bit_count()):
            sources = (each.containingSymbol.syntax for each in drivers)
            loops = [up for each in sources if each for up in ancestors(each) if up.kind == SyntaxKind.LoopGenerate]
            remark = f"nothing drives {missing} of the bits of '{net.name}'"
            for place in {design.place(each.sourceRange.start) for each in loops} or places:
                yield _Found("gap", place, _RARE if loops else _COMMON, remark, net.name)
        elif not drivers:
            remark = f"nothing drives '{net.name}'"
            yield from (_Found("undriven", each, _SELDOM, remark, net.name) for each in _uses(design, net))


def _uses(design: Elaboration, net: Node) -> set[tuple[str, int]]:
    """The connections to other modules, any of which may have been meant for an output."""
    connections = (
        connection.expression
        for instance in members(net.parentScope, SymbolKind.Instance)
        for connection in instance.portConnections
    )
    return {design.place(each.sourceRange.start) for each in connections if each and each.getSymbolReference() is net}


def _registers(design: Elaboration, instance: Node) -> Iterator[_Found]:
    """One with both `=` and `<=`, one that two blocks write on one edge, or a flag that only a reset lowers."""
    writers = defaultdict[tuple[Node, str], set[tuple[str, int]]](set)
    for block in members(instance.body, SymbolKind.ProceduralBlock):
        edges = [each for each in find(block.syntax, SyntaxKind.SignalEventExpression) if each.edge.rawText]
        if not edges or block.body.kind != StatementKind.Timed:
            continue
        writes = defaultdict[Node, list[Node]](list)
        for node in find(block, ExpressionKind.Assignment):
            if symbol := node.left.getSymbolReference():
                writes[symbol].append(node)
        event, running = " ".join(str(edges[0]).split()), _after_resets(block.body.stmt)
        for symbol, nodes in writes.items():
            blocking = [each for each in nodes if not each.isNonBlocking]
            if 0 < len(blocking) < len(nodes):
                remark = f"'{symbol.name}' is assigned with `=` here, and with `<=` elsewhere in the block"
                yield _Found("mixed", design.place(blocking[0].sourceRange.start), _SELDOM, remark)
            if blocking or any(each.left.kind != ExpressionKind.NamedValue for each in nodes):
                continue
            writers[symbol, event].add(design.place(edges[0].sourceRange.start))
            if running is None or symbol.type.bitWidth != 1:
                continue
            start = running.sourceRange.start
            values = [_bare(each.right) for each in nodes if each.sourceRange.start.offset >= start.offset]
            raised = all(each.kind == ExpressionKind.IntegerLiteral and each.value == 1 for each in values)
            if raised and 1 < len(values) < len(nodes):
                remark = f"'{symbol.name}' is raised in {len(values)} places from here on, and only a reset lowers it"
                yield _Found("sticky", design.place(start), _SELDOM, remark)
    for (symbol, event), places in writers.items():
        remark = f"another block also writes '{symbol.name}' on {event}"
        yield from (_Found("race", each, _RARE, remark, event) for each in sorted(places) if len(places) > 1)


def _after_resets(statement: Node) -> Node | None:
    """The first thing that a clocked block does when no reset acts."""
    while statement is not None:
        if statement.kind == StatementKind.Block:
            statement = statement.body
        elif statement.kind == StatementKind.List and len(statement.list):
            statement = statement.list[0]
        elif statement.kind == StatementKind.Conditional and any(
            is_reset(each.symbol.name) for each in find(statement.conditions[0].expr, ExpressionKind.NamedValue)
        ):
            statement = statement.ifFalse
        else:
            break
    return statement


def _wakings(design: Elaboration, instances: list[Node]) -> Iterator[_Found]:
    """The few blocks that take a clock's other edge than most do, or that treat a reset in the other way."""
    manners = defaultdict[str, dict[tuple[str, int], str]](dict)
    for block in (each for instance in instances for each in members(instance.body, SymbolKind.ProceduralBlock)):
        edges = [each for each in find(block.syntax, SyntaxKind.SignalEventExpression) if each.edge.rawText]
        if not edges:
            continue
        place = design.place(edges[0].sourceRange.start)
        woken = {each.expr.getLastToken().valueText: each.edge.rawText for each in edges}
        for name in (each for each in woken if not is_reset(each)):
            manners[name][place] = f"its {woken[name]}"
        for test in find(block.syntax, SyntaxKind.ConditionalPredicate)[:1]:
            names = [each.identifier.valueText for each in find(test, SyntaxKind.IdentifierName)]
            if len(names) == 1 and is_reset(names[0]):
                manners[names[0]][place] = "an asynchronous reset" if names[0] in woken else "a synchronous reset"
    for name, blocks in manners.items():
        usual, count = Counter(blocks.values()).most_common(1)[0]
        for place, manner in blocks.items():
            if manner != usual and 2 * count > len(blocks):
                remark = f"'{name}' acts here by {manner}, and in {count} other blocks by {usual}"
                yield _Found(name, place, _RARE if is_reset(name) else _AT_TIMES, remark)
