"""Take a testbench's conditions and assignments apart."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from gatewright.hdl.benches.reports import condition_of
from gatewright.hdl.syntax import Node, find, names_in, parse, span, subroutine_name, tokens_of

STRICT = (SyntaxKind.CaseEqualityExpression, SyntaxKind.CaseInequalityExpression)
EQUAL = (SyntaxKind.EqualityExpression, SyntaxKind.CaseEqualityExpression, SyntaxKind.WildcardEqualityExpression)
UNEQUAL = (
    *(SyntaxKind.InequalityExpression, SyntaxKind.CaseInequalityExpression),
    SyntaxKind.WildcardInequalityExpression,
)
ORDERED = (
    *(SyntaxKind.LessThanExpression, SyntaxKind.LessThanEqualExpression),
    *(SyntaxKind.GreaterThanExpression, SyntaxKind.GreaterThanEqualExpression),
)
COMPARISONS = (*EQUAL, *UNEQUAL, *ORDERED)
WAITS = (SyntaxKind.WaitStatement, SyntaxKind.SignalEventExpression, SyntaxKind.LoopStatement)

_PURE = frozenset({"$signed", "$unsigned", "$isunknown", "$countones", "$onehot", "$onehot0", "$time", "$realtime"})


class Term(NamedTuple):
    """A part of a condition, and the value that is asked of it."""

    node: Node
    value: bool

    @property
    def is_difference(self) -> bool:
        if self.node.kind in (SyntaxKind.LogicalAndExpression, SyntaxKind.LogicalOrExpression):
            sides = (self.node.left, self.node.right)
            return any(each.is_difference for side in sides for each in _split(side, self.value, together=True))
        return self.node.kind in (*ORDERED, *(UNEQUAL if self.value else EQUAL))


def ways(check: Node, value: bool) -> list[list[Term]]:
    """The alternatives that give an `if` or an assertion's condition this value, each with the terms that it needs."""
    condition = condition_of(check)
    if condition.kind == SyntaxKind.ConditionalPredicate:
        condition = condition.conditions[0].expr
    return [list(_split(each.node, each.value, together=True)) for each in _split(condition, value, together=False)]


def _split(node: Node, value: bool, *, together: bool) -> Iterator[Term]:
    if node.kind == SyntaxKind.ParenthesizedExpression:
        yield from _split(node.expression, value, together=together)
    elif node.kind == SyntaxKind.UnaryLogicalNotExpression:
        yield from _split(node.operand, not value, together=together)
    elif node.kind == (SyntaxKind.LogicalAndExpression if value == together else SyntaxKind.LogicalOrExpression):
        yield from _split(node.left, value, together=together)
        yield from _split(node.right, value, together=together)
    else:
        yield Term(node, value)


def written(text: str, node: Node) -> str:
    found = text[slice(*span(node))].replace("\n", " ")
    return found + " " * ("\\" in found)  # which ends an escaped name


def is_pure(text: str, node: Node) -> bool:
    """Whether to evaluate it once more is legal and changes nothing. It errs towards no."""
    found = tokens_of(text, node)
    return not any(
        a.text in ("++", "--", "null", "matches", "&&&", "'{", "=", "pop_front", "pop_back")
        or (a.text[0] == "$" and a.text not in _PURE)
        or (a.kind is TokenKind.Identifier and (a.name in _functions(text) or (b.text == "(" and a.text != "size")))
        for a, b in pairwise([*found, *found[-1:]])
    )


@lru_cache(maxsize=1)
def _functions(text: str) -> frozenset[str]:
    """A method is called even with no parentheses."""
    return frozenset(map(subroutine_name, find(parse(text).root, SyntaxKind.FunctionDeclaration)))


def number(text: str, node: Node) -> str | None:
    """The digits of a literal, with no leading zeros."""
    kinds = (TokenKind.IntegerLiteral, TokenKind.IntegerBase, TokenKind.UnbasedUnsizedLiteral)
    found = tokens_of(text, node)
    if not found or found[0].kind not in kinds or names_in(text, node) or find(node, *COMPARISONS):
        return None
    start = next((token.end for token in found if token.kind is TokenKind.IntegerBase), found[0].start)
    return text[start : found[-1].end].replace("_", "").strip("' ").lstrip("0").lower() or "0"


def target(text: str, statement: Node) -> str | None:
    """The variable that an expression statement assigns to, without its scope or index."""
    expression = statement.expr
    if not expression.kind.name.endswith(("AssignmentExpression", "crementExpression")):
        return None
    left = expression.left if hasattr(expression, "left") else expression.operand
    while left.kind == SyntaxKind.ScopedName:
        left = left.right
    return next((token.name for token in tokens_of(text, left) if token.kind is TokenKind.Identifier), None)


def awaited(text: str, node: Node) -> frozenset[str]:
    """The names that the waits and `while` loops in `node` look at."""
    found = find(node, *WAITS, SyntaxKind.DoWhileStatement)
    return frozenset(name for each in found for name in names_in(text, each.expr))
