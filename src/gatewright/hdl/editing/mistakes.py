"""The mistakes that people make in Verilog, each as a rule that proposes edits to a module."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from gatewright.hdl.editing.scope import ASSIGNMENTS, Family, Proposal, Scope, is_reset, token_span
from gatewright.hdl.syntax import Node, ancestors, find, span, tokens_of

_BINARY = {
    SyntaxKind.AddExpression: {"-": Family.OPERATOR},
    SyntaxKind.SubtractExpression: {"+": Family.OPERATOR},
    SyntaxKind.MultiplyExpression: {"+": Family.OPERATOR},
    SyntaxKind.DivideExpression: {"%": Family.OPERATOR},
    SyntaxKind.ModExpression: {"/": Family.OPERATOR},
    SyntaxKind.BinaryAndExpression: {"|": Family.OPERATOR, "^": Family.OPERATOR},
    SyntaxKind.BinaryOrExpression: {"&": Family.OPERATOR, "^": Family.OPERATOR},
    SyntaxKind.BinaryXorExpression: {"|": Family.OPERATOR, "&": Family.OPERATOR, "~^": Family.OPERATOR},
    SyntaxKind.BinaryXnorExpression: {"^": Family.OPERATOR},
    SyntaxKind.LogicalAndExpression: {"||": Family.OPERATOR},
    SyntaxKind.LogicalOrExpression: {"&&": Family.OPERATOR},
    SyntaxKind.LogicalShiftLeftExpression: {">>": Family.OPERATOR},
    SyntaxKind.LogicalShiftRightExpression: {"<<": Family.OPERATOR},
    SyntaxKind.ArithmeticShiftLeftExpression: {">>>": Family.OPERATOR},
    SyntaxKind.ArithmeticShiftRightExpression: {">>": Family.WIDTH, "<<<": Family.OPERATOR},
    SyntaxKind.EqualityExpression: {"!=": Family.OPERATOR},
    SyntaxKind.InequalityExpression: {"==": Family.OPERATOR},
    SyntaxKind.CaseEqualityExpression: {"!==": Family.OPERATOR},
    SyntaxKind.CaseInequalityExpression: {"===": Family.OPERATOR},
    SyntaxKind.LessThanExpression: {"<=": Family.CONSTANT, ">": Family.OPERATOR},
    SyntaxKind.LessThanEqualExpression: {"<": Family.CONSTANT, ">=": Family.OPERATOR},
    SyntaxKind.GreaterThanExpression: {">=": Family.CONSTANT, "<": Family.OPERATOR},
    SyntaxKind.GreaterThanEqualExpression: {">": Family.CONSTANT, "<=": Family.OPERATOR},
}
_UNARY = {
    SyntaxKind.UnaryLogicalNotExpression: ("",),
    SyntaxKind.UnaryBitwiseNotExpression: ("",),
    SyntaxKind.UnaryMinusExpression: ("", "~"),
    SyntaxKind.UnaryBitwiseAndExpression: ("|",),
    SyntaxKind.UnaryBitwiseOrExpression: ("&",),
    SyntaxKind.UnaryBitwiseXorExpression: ("|", "~^"),
    SyntaxKind.UnaryBitwiseNandExpression: ("&", "~|"),
    SyntaxKind.UnaryBitwiseNorExpression: ("|", "~&"),
    SyntaxKind.UnaryBitwiseXnorExpression: ("^",),
}
_TERMS = (
    *(SyntaxKind.LogicalAndExpression, SyntaxKind.LogicalOrExpression),
    *(SyntaxKind.BinaryAndExpression, SyntaxKind.BinaryOrExpression),
)
_SELECTS = (SyntaxKind.SimpleRangeSelect, SyntaxKind.AscendingRangeSelect, SyntaxKind.DescendingRangeSelect)
_HANDSHAKES = ("valid", "ready", "vld", "rdy", "req", "ack", "stall", "busy", "full", "empty", "enable", "grant", "stb")
_BASES = {"b": (2, "b"), "o": (8, "o"), "d": (10, "d"), "h": (16, "x")}
_LOOKALIKES = 2  # wrong names offered for each right one


def operators(scope: Scope) -> Iterator[Proposal]:
    for node in scope.logic(*_BINARY):
        if not _sizes_something(node):
            for operator, family in _BINARY[node.kind].items():
                if family is Family.CONSTANT or node.parent.kind != SyntaxKind.ForLoopStatement:
                    yield Proposal(family, token_span(node.operatorToken), operator)
    for node in scope.logic(*_UNARY):
        for operator in _UNARY[node.kind]:
            yield Proposal(scope.unless_reset(node, Family.OPERATOR), token_span(node.operatorToken), operator)


def conditions(scope: Scope) -> Iterator[Proposal]:
    for node in scope.logic(SyntaxKind.ConditionalStatement, SyntaxKind.ConditionalExpression):
        test = node.predicate
        written = scope.spelled(test)
        family = scope.unless_reset(test, Family.CONDITION)
        stuck = _handshake_or(scope, test, family) if len(scope.names(test)) == 1 else family
        if test.conditions[0].expr.kind not in _UNARY:
            yield Proposal(family, span(test), f"!{written}" if written.isidentifier() else f"!({written})")
        yield from (Proposal(stuck, span(test), value) for value in ("1'b1", "1'b0"))


def terms(scope: Scope) -> Iterator[Proposal]:
    """One side of an and or an or is forgotten."""
    for node in scope.logic(*_TERMS):
        for lost, kept in ((node.left, node.right), (node.right, node.left)):
            if lost.kind != node.kind:
                yield Proposal(_handshake_or(scope, lost, Family.CONDITION), span(node), scope.spelled(kept))


def constants(scope: Scope) -> Iterator[Proposal]:
    kinds = (SyntaxKind.IntegerLiteralExpression, SyntaxKind.IntegerVectorExpression)
    for node in scope.logic(*kinds, SyntaxKind.UnbasedUnsizedLiteralExpression):
        if not _sizes_something(node):
            for value in _near(scope.spelled(node)):
                yield Proposal(scope.unless_reset(node, Family.CONSTANT), span(node), value)
    for node in scope.logic(SyntaxKind.EqualityExpression, SyntaxKind.InequalityExpression):
        bound = scope.spelled(node.right)
        if bound.isidentifier() and bound not in scope.signals and not any(bound in each for each in scope.states):
            yield from (Proposal(Family.CONSTANT, span(node.right), f"{bound} {sign} 1") for sign in "+-")


def wrong_names(scope: Scope) -> Iterator[Proposal]:
    """A signal is mistaken for one of its shape with a like name, or a state for its neighbour."""
    alike = {name: _lookalikes(scope, name) for name in scope.signals.keys() - scope.timing}
    for node in scope.logic(SyntaxKind.IdentifierName, SyntaxKind.IdentifierSelectName):
        name, place = node.identifier.valueText, token_span(node.identifier)
        if group := next((group for group in scope.states if name in group), None):
            if node.parent.kind != SyntaxKind.StandardCaseItem:
                index, family = group.index(name), Family.TRANSITION if scope.is_machine(group) else Family.CONSTANT
                for other in (group[index - 1], group[(index + 1) % len(group)]):
                    yield Proposal(scope.unless_reset(node, family), place, other)
        elif name in alike and not _is_written(node):
            looped = scope.follows_at_once(node)
            for other in [each for each in alike[name] if each not in looped][:_LOOKALIKES]:
                yield Proposal(Family.SIGNAL, place, other)


def dropped(scope: Scope) -> Iterator[Proposal]:
    for node in scope.logic(SyntaxKind.ExpressionStatement):
        moves = node.expr.kind in ASSIGNMENTS and any(scope.spelled(node.expr.right) in each for each in scope.states)
        yield Proposal(scope.unless_reset(node, Family.TRANSITION if moves else Family.DROPPED), span(node), ";")


def edges(scope: Scope) -> Iterator[Proposal]:
    """The wrong edge of a clock, and the wrong kind of reset."""
    for block in scope.logic(SyntaxKind.AlwaysBlock, SyntaxKind.AlwaysFFBlock):
        events = [node for node in find(block, SyntaxKind.SignalEventExpression) if node.edge.rawText]
        tested = frozenset().union(*(scope.names(node) for node in find(block, SyntaxKind.ConditionalPredicate)))
        clocks = [node for node in events if scope.names(node).isdisjoint(tested)]
        if len(clocks) != 1:
            continue
        other = "negedge" if clocks[0].edge.rawText == "posedge" else "posedge"
        yield Proposal(Family.CLOCK, token_span(clocks[0].edge), other)
        if len(events) == 2:
            yield Proposal(Family.RESET, (span(events[0])[0], span(events[1])[1]), scope.spelled(clocks[0]))
        elif len(events) == 1 and (test := _leading_reset(scope, block)):
            edge = "negedge" if test.conditions[0].expr.kind in _UNARY else "posedge"
            yield Proposal(
                Family.RESET, span(events[0]), f"{scope.spelled(events[0])} or {edge} {min(scope.names(test))}"
            )


def widths(scope: Scope) -> Iterator[Proposal]:
    """A declaration one bit short, or a lost sign."""
    ports = scope.names(scope.module.header)
    for node in scope.logic(SyntaxKind.DataDeclaration, SyntaxKind.NetDeclaration):
        if node.type.kind == SyntaxKind.EnumType or not ports.isdisjoint(
            each.name.valueText for each in find(node, SyntaxKind.Declarator)
        ):
            continue
        for bounds in find(node.type, SyntaxKind.SimpleRangeSelect)[:1]:
            top = scope.spelled(bounds.left)
            if scope.spelled(bounds.right) == "0" and top != "0":
                yield Proposal(Family.WIDTH, span(bounds.left), _one_less(top))
    for token in tokens_of(scope.plain, scope.module):
        if token.text == "signed" and token.start >= span(scope.module.header)[1]:
            yield Proposal(Family.WIDTH, (token.start, token.end), "")
        elif token.kind is TokenKind.SystemIdentifier and token.text in ("$signed", "$unsigned"):
            yield Proposal(Family.WIDTH, (token.start, token.end), "$signed" if "un" in token.text else "$unsigned")


RULES = (operators, conditions, terms, constants, wrong_names, dropped, edges, widths)


def _near(literal: str) -> list[str]:
    """The values one above and one below, written the same way."""
    if literal in ("'0", "'1"):
        return ["'1" if literal == "'0" else "'0"]
    size, tick, rest = literal.replace(" ", "").rpartition("'")
    digits = rest.lstrip("sS")[1:] if tick else rest
    prefix = f"{size}{tick}{rest.removesuffix(digits)}"
    try:
        base, form = _BASES[prefix[-1].lower() if tick else "d"]
        value, limit = int(digits.replace("_", ""), base), 1 << int(size or 32)
    except (KeyError, ValueError):  # it has x, z or ? digits
        return []
    form = f"0{len(digits.replace('_', '')) if base != 10 else 1}{form.upper() if digits.isupper() else form}"
    return [f"{prefix}{each:{form}}" for each in (value + 1, value - 1) if 0 <= each < limit]


def _one_less(bound: str) -> str:
    if bound.isdecimal():
        return str(int(bound) - 1)
    return f"{bound[:-1]}2" if bound.replace(" ", "").endswith("-1") else f"{bound}-1"


def _sizes_something(node: Node) -> bool:
    """Whether it is part of a replication's count or a cast's width, where a slip is a compiler's to find."""
    inner = node
    for up in ancestors(node):
        if up.kind == SyntaxKind.MultipleConcatenationExpression and span(inner) == span(up.expression):
            return True
        if up.kind == SyntaxKind.CastExpression and span(inner) == span(up.left):
            return True
        if up.kind in _SELECTS and node.kind in _BINARY:
            return True
        inner = up
    return False


def _handshake_or(scope: Scope, node: Node, family: Family) -> Family:
    parts = [part for name in scope.names(node) for part in name.lower().split("_")]
    return Family.HANDSHAKE if any(part == "en" or part.endswith(_HANDSHAKES) for part in parts) else family


def _lookalikes(scope: Scope, name: str) -> list[str]:
    others = (other for other, shape in scope.signals.items() if shape == scope.signals[name])
    return sorted(
        (other for other in others if other != name and other not in scope.timing),
        key=lambda other: -SequenceMatcher(None, name, other).ratio(),
    )


def _is_written(node: Node) -> bool:
    """A port's connection counts, since its direction is not known here."""
    while node.parent.kind in (SyntaxKind.ConcatenationExpression, SyntaxKind.ScopedName):
        node = node.parent
    parent = node.parent
    if parent.kind.name.endswith("AssignmentExpression"):
        return span(parent.left) == span(node)
    return bool(parent.kind.name.endswith("crementExpression") or parent.kind == SyntaxKind.SimpleSequenceExpr)


def _leading_reset(scope: Scope, block: Node) -> Node | None:
    """The test of a synchronous reset that governs the whole block."""
    body = getattr(block.statement, "statement", None)
    while body is not None and body.kind == SyntaxKind.SequentialBlockStatement and len(body.items) == 1:
        body = body.items[0]
    if body is None or body.kind != SyntaxKind.ConditionalStatement:
        return None
    test, names = body.predicate.conditions[0].expr, scope.names(body.predicate)
    simple = test.kind == SyntaxKind.IdentifierName or test.kind in _UNARY
    return body.predicate if simple and len(names) == 1 and is_reset(*names) else None
