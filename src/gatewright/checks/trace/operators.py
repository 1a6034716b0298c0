"""Verilog's operators in four values, each with the rule for which bits of its operands mattered."""

import operator
from collections.abc import Callable, Iterable

from pyslang.ast import BinaryOperator as Binary
from pyslang.ast import UnaryOperator as Unary

from gatewright.checks.trace.events import UNKNOWN, Cause, Event, moved, splice
from gatewright.checks.trace.wave import Bits

WRAPPED, DIVISION_BY_ZERO = "wrapped", "a division by zero"

_EITHER = 0.5  # the weight of an operand that would have to change together with another
_LOSSY = 0.3  # the trust in a test that many values would have passed

_TRUTH: dict[bool | None, Bits] = {True: (1, 0), False: (0, 0), None: UNKNOWN}
_ARITHMETIC: dict[Binary, Callable[[int, int], int]] = {
    Binary.Add: operator.add,
    Binary.Subtract: operator.sub,
    Binary.Multiply: operator.mul,
}
_ORDER: dict[Binary, Callable[[int, int], bool]] = {
    Binary.LessThan: operator.lt,
    Binary.LessThanEqual: operator.le,
    Binary.GreaterThan: operator.gt,
    Binary.GreaterThanEqual: operator.ge,
}
_EQUAL = (Binary.Equality, Binary.CaseEquality, Binary.WildcardEquality)
_UNEQUAL = (Binary.Inequality, Binary.CaseInequality, Binary.WildcardInequality)
_LEFT = (Binary.LogicalShiftLeft, Binary.ArithmeticShiftLeft)
_RIGHT = (Binary.LogicalShiftRight, Binary.ArithmeticShiftRight)
_INVERTING = (Unary.BitwiseNand, Unary.BitwiseNor, Unary.BitwiseXnor, Unary.LogicalNot)


def binary(op: Binary, a: Event, b: Event, signed: bool) -> Event:
    """The operands already have the widths that the language gives them. `signed` is said of the first."""
    if op in (Binary.LogicalAnd, Binary.LogicalOr):
        return _gate(truth(a), truth(b), op is Binary.LogicalOr)
    if op in (Binary.BinaryAnd, Binary.BinaryOr):
        return _gate(a, b, op is Binary.BinaryOr)
    if op in (Binary.BinaryXor, Binary.BinaryXnor):
        unknown = a.unknown | b.unknown
        return Event(((a.bits ^ b.bits ^ -(op is Binary.BinaryXnor)) & ~unknown, unknown), a.width, (a, b), bitwise)
    if op in _EQUAL or op in _UNEQUAL:
        ignored = b.unknown if op in (Binary.WildcardEquality, Binary.WildcardInequality) else 0
        same = equal(a, b, ignored, exact=op in (Binary.CaseEquality, Binary.CaseInequality))
        return same if op in _EQUAL else _inverted(same)
    if op in _LEFT or op in _RIGHT:
        return _shift(a, b, op in _LEFT, signed and op is Binary.ArithmeticShiftRight)
    if a.unknown or b.unknown:
        return Event(UNKNOWN, 1 if op in _ORDER else a.width, (a, b))
    x, y = a.number(signed), b.number(signed and op is not Binary.Power)
    if op in _ORDER:
        found = Event(_TRUTH[_ORDER[op](x, y)], 1, (a, b))
        found.trait, found.trust = "less" if x < y else "more" if x > y else "equal", _LOSSY
    elif op in _ARITHMETIC:
        found = Event((result := _ARITHMETIC[op](x, y), 0), a.width, (a, b), _carried)
        found.trait = WRAPPED if found.number(signed) != result else None
    elif op is Binary.Power:
        found = Event((pow(x, y, 1 << a.width), 0), a.width, (a, b))
    elif op in (Binary.Divide, Binary.Mod) and y:
        quotient = abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)
        found = Event((quotient if op is Binary.Divide else x - quotient * y, 0), a.width, (a, b))
    else:
        found = Event(UNKNOWN, a.width, (a, b))
        found.trait = DIVISION_BY_ZERO
    return found


def unary(op: Unary, a: Event) -> Event:
    if op is Unary.Plus:
        return Event(a.value, a.width, (a,), bitwise)
    if op is Unary.BitwiseNot:
        return _inverted(a)
    if op is Unary.Minus:
        return Event(UNKNOWN if a.unknown else (-a.bits, 0), a.width, (a,), _carried)
    if op in (Unary.BitwiseXor, Unary.BitwiseXnor):
        found = Event(UNKNOWN if a.unknown else (a.bits.bit_count(), 0), 1, (a,))
    elif op in (Unary.BitwiseAnd, Unary.BitwiseNand):
        found = _inverted(truth(_inverted(a)))
    else:
        found = truth(a)
    return _inverted(found) if op in _INVERTING else found


def truth(a: Event) -> Event:
    if a.width == 1:
        return a
    ones = a.bits & ~a.unknown
    found = Event(_TRUTH[a.truth], 1, (a,), lambda *_: [(a, ones or a.ones, 1.0)])
    found.trust = _LOSSY if ones else 1
    return found


def equal(a: Event, b: Event, ignored: int = 0, *, exact: bool = False) -> Event:
    unknown = (a.unknown | b.unknown) & ~ignored
    unlike = ((a.bits ^ b.bits) | (a.unknown ^ b.unknown) if exact else (a.bits ^ b.bits) & ~unknown) & ~ignored
    mattered = unlike or a.ones & ~ignored
    value = _TRUTH[False if unlike else None if unknown and not exact else True]
    found = Event(value, 1, (a, b), lambda *_: [(a, mattered, 1.0), (b, mattered, 1.0)])
    found.trust = _LOSSY if unlike and a.width > 1 else 1
    return found


def resize(a: Event, width: int, signed: bool) -> Event:
    if signed and width > a.width:
        sign = splice(1, [moved(a, 1 - a.width)])
        spread = Event((-sign.bits, -sign.unknown), width - a.width, (sign,))
        return splice(width, [moved(a, 0), moved(spread, a.width)])
    found = Event(a.value, width, (a,), _widened)
    if width < a.width and a.bits >> width not in (0, a.ones >> width if signed else 0):
        found.trait = WRAPPED
    return found


def choose(test: Event, a: Event, b: Event) -> Event:
    """`test ? a : b` when the test is unknown."""
    unknown = a.unknown | b.unknown | a.bits ^ b.bits
    found = Event((a.bits & ~unknown, unknown), a.width, (a, b), bitwise)
    found.controls = [(test, 1)]
    return found


def bitwise(event: Event, mask: int) -> Iterable[Cause]:
    return [(operand, mask & operand.ones, 1.0) for operand in event.operands]


def _widened(event: Event, mask: int) -> Iterable[Cause]:
    """A 0 above the operand may stand for a bit that it was too narrow to hold."""
    [a] = event.operands
    return [(a, mask & a.ones, 1.0), (a, bool(mask >> a.width) << a.width - 1, _EITHER)]


def _carried(event: Event, mask: int) -> Iterable[Cause]:
    return bitwise(event, -1 if event.unknown else (1 << mask.bit_length()) - 1)


def _inverted(a: Event) -> Event:
    return Event((~a.bits & ~a.unknown, a.unknown), a.width, (a,), bitwise)


def _gate(a: Event, b: Event, is_or: bool) -> Event:
    """Where one operand settles a bit, the other does not matter."""
    by_a, by_b = ((each.bits if is_or else ~each.bits) & ~each.unknown for each in (a, b))
    settled = by_a | by_b
    unknown = (a.unknown | b.unknown) & ~settled

    def rule(_: Event, mask: int) -> Iterable[Cause]:
        both = mask & by_a & by_b
        return [(a, mask & ~by_b, 1.0), (b, mask & ~by_a, 1.0), (a, both, _EITHER), (b, both, _EITHER)]

    return Event((settled if is_or else ~settled & ~unknown, unknown), a.width, (a, b), rule)


def _shift(a: Event, by: Event, left: bool, signed: bool) -> Event:
    if by.unknown:
        return Event(UNKNOWN, a.width, (a, by))
    count = min(by.bits, a.width)
    found = splice(a.width, [moved(a if left else resize(a, 2 * a.width, signed), count if left else -count)])
    found.controls = [(by, 1)]
    return found
