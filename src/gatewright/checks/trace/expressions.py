"""Evaluate a design's expressions as the simulator did, keeping what each value came from."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, ClassVar, NamedTuple

from pyslang import SVInt
from pyslang.ast import BinaryOperator, ConversionKind, EvalContext, RangeSelectionKind, SymbolKind
from pyslang.ast import ExpressionKind as Expression
from pyslang.syntax import SyntaxKind

from gatewright.checks.trace import operators
from gatewright.checks.trace.design import NAMES, SELECTS, Design, width_of
from gatewright.checks.trace.events import UNKNOWN, Event, Kind, Piece, Place, moved, splice
from gatewright.checks.trace.wave import Bits, as_bits
from gatewright.hdl.syntax import Node, find

OUT_OF_RANGE, WRITTEN_UNKNOWN, OPAQUE = "an index out of range", "an x or z in the source", "opaque"

_CONSTANTS = (SymbolKind.Parameter, SymbolKind.EnumValue, SymbolKind.Specparam, SymbolKind.Genvar)
_CONSTANT_WEIGHT = 0.8


class Selection(NamedTuple):
    """`width` bits from `offset` in `base`, of which only those in `valid` exist. None exist if an index is unknown."""

    base: Node
    offset: int
    width: int
    valid: int
    indexes: Sequence[Event] = ()


class Evaluator:
    """Alone, it knows only constants. A subclass supplies the variables and runs what has effects."""

    def __init__(self, design: Design, constants: dict[Node, Bits | None], time: int = 0) -> None:
        self.design, self.time, self._constants = design, time, constants
        self.work = 0

    def read(self, place: Place) -> Event:
        return Event(UNKNOWN, place.width)

    def effect(self, node: Node) -> Event | None:
        """The value of a call, an assignment or an increment, or of a port that is being connected."""
        return None

    def evaluate(self, node: Node) -> Event:
        self.work += 1
        if (plan := self.design.plans.get(node)) is None:
            plan = self.design.plans[node] = (*self._plan(node), self.design.site(node))
        handler, argument, site = plan
        found: Event = handler(self, argument)
        if found.site is not None or found.kind is not Kind.VALUE:
            found = Event(found.value, found.width, (found,), operators.bitwise)
        found.site, found.time = site, self.time
        return found

    def _plan(self, node: Node) -> tuple[Callable[["Evaluator", Any], Event], object]:
        """Most nodes are names and numbers, and to ask the parser about one takes longer than to evaluate it."""
        width = width_of(node.type)
        if node.kind in NAMES and node.symbol.kind not in _CONSTANTS:
            return Evaluator._place, Place(self.design.variable(node.symbol), 0, width)
        if node.kind == Expression.IntegerLiteral and (value := self._constant(node)) and not value[1]:
            return Evaluator._number, (value, width)
        if node.kind == Expression.BinaryOp:
            return Evaluator._binary, (node.op, node.left, node.right, node.left.type.isSigned)
        return self._HANDLERS.get(node.kind, Evaluator._other), node

    def _place(self, place: Place) -> Event:
        read = self.read(place)
        return Event((read.bits, read.unknown), place.width, (read,), operators.bitwise)

    def _number(self, number: tuple[Bits, int]) -> Event:
        return Event(*number)

    def select(self, node: Node) -> Selection:
        width = width_of(node.type)
        ones = (1 << width) - 1
        if node.kind not in SELECTS:
            return Selection(node, 0, width, ones)
        outer, kind = self.select(node.value), node.value.type.canonicalType
        if node.kind == Expression.MemberAccess:
            offset, indexes = getattr(node.member, "bitOffset", 0), []
        else:
            bounds, one = kind.fixedRange, node.kind == Expression.ElementSelect
            step = outer.width // max(bounds.width, 1) or 1
            chooser = node.selector if one else node.left
            indexes = [self.evaluate(chooser)]
            if indexes[0].unknown:
                return Selection(outer.base, outer.offset, width, 0, [*outer.indexes, *indexes])
            first, count = indexes[0].number(chooser.type.isSigned), width // step
            descending = bounds.left >= bounds.right
            upwards = not descending
            if not one and node.selectionKind != RangeSelectionKind.Simple:
                upwards = node.selectionKind == RangeSelectionKind.IndexedUp
            ends = (first, first + (count - 1) * (1 if upwards else -1))
            offset = step * (min(ends) - bounds.right if descending else bounds.right - max(ends))
        inside = -width < offset < outer.width
        valid = (outer.valid >> offset if offset >= 0 else outer.valid << -offset) & ones if inside else 0
        return Selection(outer.base, outer.offset + offset * inside, width, valid, [*outer.indexes, *indexes])

    def place(self, found: Selection) -> tuple[Place, int]:
        """The bits that exist, and how far up the selection they begin."""
        low = (found.valid & -found.valid).bit_length() - 1
        return Place(self.design.variable(found.base.symbol), found.offset + low, found.valid.bit_count()), low

    def declaration(self, symbol: Node, value: Bits = (0, 0), width: int = 1) -> Event:
        """It depends on the parameters that its own text names."""
        found = Event(value, width)
        found.kind, found.site, found.time = Kind.DECLARATION, self.design.site(symbol), self.time
        if symbol.kind in _CONSTANTS:
            named = [each.symbol for each in find(symbol.initializer, *NAMES)] if symbol.initializer else []
        else:
            written = symbol.declaredType.typeSyntax
            names = find(written, SyntaxKind.IdentifierName) if written else []
            named = [symbol.parentScope.lookupName(each.identifier.valueText) for each in names]
        inside = [each for each in named if each and each.kind in _CONSTANTS and self.design.site(each)]
        found.controls = [(self.declaration(each), 1) for each in inside]
        for each, _ in found.controls:
            each.trait = None if symbol.kind in _CONSTANTS else operators.WRAPPED
        return found

    def _constant(self, node: Node) -> Bits | None:
        if node not in self._constants:
            value = node.eval(EvalContext(self.design.top)).value
            self._constants[node] = _bits(value)
        return self._constants[node]

    def _selected(self, node: Node) -> Event:
        found = self.select(node)
        base, width = found.base, found.width
        if base.kind in NAMES and base.symbol.kind in _CONSTANTS:
            whole = self.declaration(base.symbol, self._constant(base) or UNKNOWN, width_of(base.type))
            event = splice(width, [Piece(whole, -found.offset, found.valid)], UNKNOWN)
        elif base.kind not in NAMES:
            event = splice(width, [Piece(self.evaluate(base), -found.offset, found.valid)], UNKNOWN)
        elif found.valid:
            place, low = self.place(found)
            event = splice(width, [moved(self.read(place), low)], UNKNOWN)
        else:
            event = Event(UNKNOWN, width)
        controls = [(index, 1.0) for index in found.indexes]
        if found.valid != event.ones and not any(index.unknown for index in found.indexes):
            event.trait = OUT_OF_RANGE
            controls += [(self.declaration(base.symbol), _CONSTANT_WEIGHT)] if base.kind in NAMES else []
        event.controls = controls
        return event

    def _binary(self, parts: tuple[BinaryOperator, Node, Node, bool]) -> Event:
        op, left, right, signed = parts
        return operators.binary(op, self.evaluate(left), self.evaluate(right), signed)

    def _unary(self, node: Node) -> Event:
        return self.effect(node) or operators.unary(node.op, self.evaluate(node.operand))

    def _conditional(self, node: Node) -> Event:
        test = operators.truth(self.evaluate(node.conditions[0].expr))
        if test.truth is None:
            return operators.choose(test, self.evaluate(node.left), self.evaluate(node.right))
        chosen = self.evaluate(node.left if test.truth else node.right)
        found = Event(chosen.value, chosen.width, (chosen,), operators.bitwise)
        found.controls = [(test, 1)]
        return found

    def _conversion(self, node: Node) -> Event:
        inner = node.operand
        signed = (node if node.conversionKind == ConversionKind.Propagated else inner).type.isSigned
        found = operators.resize(operand := self.evaluate(inner), width_of(node.type), signed)
        found.trait = found.trait or (operators.WRAPPED if operand.trait == operators.WRAPPED else None)
        return found

    def _concatenation(self, node: Node) -> Event:
        parts = node.operands if node.kind == Expression.Concatenation else node.elements
        pieces, width = [], 0
        for part in reversed([self.evaluate(each) for each in parts if not each.type.isVoid]):
            pieces.append(moved(part, width))
            width += part.width
        return splice(width, pieces)

    def _replication(self, node: Node) -> Event:
        part, width = self.evaluate(node.concat), width_of(node.type)
        return splice(width, [moved(part, shift) for shift in range(0, width, part.width)])

    def _inside(self, node: Node) -> Event:
        left = self.evaluate(node.left)
        tests = [self.matches(left, node.left.type.isSigned, each) for each in node.rangeList]
        return reduce(lambda a, b: operators.binary(BinaryOperator.LogicalOr, a, b, False), tests)

    def matches(self, value: Event, signed: bool, pattern: Node) -> Event:
        """As `inside` compares."""
        if pattern.kind != Expression.ValueRange:
            return operators.binary(BinaryOperator.WildcardEquality, value, self.evaluate(pattern), signed)
        low = operators.binary(BinaryOperator.GreaterThanEqual, value, self.evaluate(pattern.left), signed)
        high = operators.binary(BinaryOperator.LessThanEqual, value, self.evaluate(pattern.right), signed)
        return operators.binary(BinaryOperator.LogicalAnd, low, high, False)

    def _call(self, node: Node) -> Event:
        if node.isSystemCall and node.subroutineName in _COUNTS:
            a, width = self.evaluate(node.arguments[0]), width_of(node.type)
            return Event((_COUNTS[node.subroutineName]((a.bits & ~a.unknown).bit_count()), 0), width, (a,))
        if node.isSystemCall and node.subroutineName in ("$signed", "$unsigned"):
            return self.evaluate(node.arguments[0])
        return self._other(node)

    def _other(self, node: Node) -> Event:
        """What is neither constant nor understood has no value, and depends on all that it names."""
        if found := self.effect(node):
            return found
        if (value := self._constant(node)) is not None:
            found = Event(value, width_of(node.type))
            found.trait = WRITTEN_UNKNOWN if found.unknown else None
            return found
        found = Event(UNKNOWN, width_of(node.type), self.inputs_of(node))
        found.trait = OPAQUE
        return found

    def inputs_of(self, node: Node) -> list[Event]:
        return [self.read(Place(each, 0, each.width)) for each in self.design.reads(node) if each.track]

    _HANDLERS: ClassVar[dict[Expression, Callable[["Evaluator", Node], Event]]] = {
        **dict.fromkeys((*NAMES, *SELECTS), _selected),
        Expression.UnaryOp: _unary,
        Expression.ConditionalOp: _conditional,
        Expression.Conversion: _conversion,
        Expression.Concatenation: _concatenation,
        Expression.SimpleAssignmentPattern: _concatenation,
        Expression.Replication: _replication,
        Expression.Inside: _inside,
        Expression.Call: _call,
    }


_COUNTS: dict[str, Callable[[int], int]] = {
    "$countones": int,
    "$onehot": lambda count: count == 1,
    "$onehot0": lambda count: count <= 1,
}


def _bits(value: object) -> Bits | None:
    if isinstance(value, list) and value and all(isinstance(each.value, SVInt) for each in value):
        value = SVInt.concat([each.value for each in value])
    if not isinstance(value, SVInt):
        return None
    if not value.hasUnknown:
        return int(value) & (1 << value.bitWidth) - 1, 0
    return as_bits("".join(str(value[place]) for place in reversed(range(value.bitWidth))).lower())
