"""What Yosys's cells compute, in three values. As in a simulator, one x spoils a whole sum, product or shift."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import chain

from gatewright.checks.compare.aig import FALSE, TRUE, Aig, Literal

# A value, and whether it is x instead. The values alone form an ordinary circuit, which is what ABC is good at.
Bit = tuple[Literal, Literal]
Word = Sequence[Bit]
Plain = list[Literal]

ZERO, ONE, X = (FALSE, FALSE), (TRUE, FALSE), (FALSE, TRUE)


def invert(a: Bit) -> Bit:
    return a[0] ^ 1, a[1]


class Logic:
    """Words have their least significant bit first. Operands come already extended to the width of the operation."""

    def __init__(self, aig: Aig, undefined: Callable[[], Bit] | None) -> None:
        """With no source of `undefined` bits there are only two values: those bits are 0, and no register is x."""
        self.aig, self.has_x = aig, undefined is not None
        self._make_undefined = undefined or (lambda: ZERO)
        self._arbitrary: set[Bit] = set()
        self.tested: set[Literal] = set()  # whether an x is at an `if`, a `case` or a `===`, which give it a meaning

    def undefined(self) -> Bit:
        """What a select out of range, a division by zero or an undriven net gives: an x, or any value."""
        if (bit := self._make_undefined()) != X and self.has_x:
            self._arbitrary.add(bit)
        return bit

    def both(self, a: Bit, b: Bit) -> Bit:
        g = self.aig
        unknown = (a[1] or b[1]) and g.either(g.both(a[1], g.either(*b)), g.both(b[1], a[0]))
        return g.both(a[0], b[0]), unknown

    def either(self, a: Bit, b: Bit) -> Bit:
        return invert(self.both(invert(a), invert(b)))

    def differ(self, a: Bit, b: Bit) -> Bit:
        return self.aig.differ(a[0], b[0]), self.aig.either(a[1], b[1])

    def choose(self, select: Bit, low: Bit, high: Bit) -> Bit:
        if low == high:
            return low
        g = self.aig
        if select[1] and low in self._arbitrary:  # as in the default of a full case, which no real value reaches
            select = g.either(*select), FALSE
        unknown = g.choose(select[0], low[1], high[1])
        if select[1]:
            unknown = g.choose(select[1], unknown, g.either(*self.differ(low, high)))
        return g.choose(select[0], low[0], high[0]), unknown

    def any(self, word: Word) -> Bit:
        g = self.aig
        unknown = g.any(x for _, x in word)
        if unknown:
            unknown = g.both(unknown, g.any(g.both(value, x ^ 1) for value, x in word) ^ 1)
        return g.any(value for value, _ in word), unknown

    def cell(self, kind: str, operands: Sequence[Word], width: int, signed: bool) -> Word:
        """The first bits of the result; the rest are 0."""
        a, b = operands[0], operands[-1]
        match kind:
            case "$buf":
                return a
            case "$not":
                return [invert(a[0])]
            case "$and":
                return [self.both(a[0], b[0])]
            case "$or":
                return [self.either(a[0], b[0])]
            case "$xor" | "$reduce_xor":
                return [reduce(self.differ, chain(*operands), ZERO)]
            case "$reduce_or" | "$reduce_bool" | "$logic_or":
                return [self.any([*chain(*operands)])]
            case "$reduce_and":
                return [invert(self.any([*map(invert, a)]))]
            case "$logic_and":
                return [self.both(self.any(a), self.any(b))]
            case "$ne":
                return [self.any([*map(self.differ, a, b)])]
            case "$nex":
                self.tested.update(x for _, x in chain(a, b))
                return self._spoil([self.any([*map(self.differ, a, b)])[0]], a, b)
            case "$mux" | "$branch":
                result = a[0]
                if kind == "$branch":
                    self.tested.update(x for _, x in b)
                for select, value in zip(b, operands[1], strict=True):
                    result = self.choose(select, result, value)
                return [result]
            case "$overlap":
                seen = clash = ZERO
                for select in a:
                    seen, clash = self.either(seen, select), self.either(clash, self.both(seen, select))
                return [clash]
            case "$bmux":
                words = [a[start : start + width] for start in range(0, len(a), width)]
                for select in b:
                    words = [self._pick(select, *pair) for pair in zip(words[::2], words[1::2], strict=True)]
                return words[0]
            case "$demux":
                hits = [ONE]
                for select in b:
                    hits = [self.both(hit, side) for side in (invert(select), select) for hit in hits]
                return [self.both(hit, bit) for hit in hits for bit in a]
            case "$shl" | "$sshl":
                return self._shift(a[::-1], b, ZERO)[::-1]
            case "$shr" | "$sshr":
                return self._shift(a, b, a[-1] if kind == "$sshr" and signed else ZERO)
            case "$shift" | "$shiftx":  # the amount is signed
                fill = ZERO if kind == "$shift" else self.undefined()
                left = self._shift([fill] * (width - len(a)) + [*a[::-1], fill], [*map(invert, b[:-1])], fill)[::-1]
                return self._pick(b[-1], self._shift([*a, *[fill] * width], b[:-1], fill)[:width], left[:width])
            case "$div" | "$mod":
                word = self._spoil(self._divide(_values(a), _values(b), signed)[kind == "$mod"], a, b)
                return self._pick(self.any(b), [self.undefined() for _ in word], word)
        return self._spoil(self._arithmetic(kind, _values(a), _values(b), signed), a, b)

    def _pick(self, select: Bit, low: Word, high: Word) -> Word:
        return [self.choose(select, *pair) for pair in zip(low, high, strict=True)]

    def _spoil(self, result: Plain, *operands: Word) -> Word:
        unknown = self.aig.any(x for _, x in chain(*operands))
        return [(value, unknown) for value in result]

    def _shift(self, word: Word, amount: Word, fill: Bit) -> Word:
        """Towards the first bit."""
        stages = len(word).bit_length()
        for stage, select in enumerate([*amount[:stages], self.any(amount[stages:])]):
            word = self._pick((select[0], FALSE), word, [*word[1 << stage :], *[fill] * min(len(word), 1 << stage)])
        unknown = self.aig.any(x for _, x in amount)
        return [(value, self.aig.either(x, unknown)) for value, x in word]

    def _arithmetic(self, kind: str, a: Plain, b: Plain, signed: bool) -> Plain:
        match kind:
            case "$add":
                return self._add(a, b)[:-1]
            case "$sub":
                return self._subtract(a, b)[:-1]
            case "$neg":
                return self._negate(a, TRUE)
            case "$ge":
                return self._subtract([*a[:-1], a[-1] ^ signed], [*b[:-1], b[-1] ^ signed])[-1:]
            case "$mul":
                return self._multiply(a, b)
            case "$pow":
                result = one = [TRUE, *[FALSE] * (len(a) - 1)]
                while b and b[-1] == FALSE:
                    b.pop()
                for select in b:
                    factor = [self.aig.choose(select, *pair) for pair in zip(one, a, strict=True)]
                    result, a = self._multiply(result, factor), self._multiply(a, a)
                return result
        raise AssertionError(kind)

    def _add(self, a: Plain, b: Plain, carry: Literal = FALSE) -> Plain:
        """The carry comes last."""
        g, total = self.aig, []
        for left, right in zip(a, b, strict=True):
            half = g.differ(left, right)
            total.append(g.differ(half, carry))
            carry = g.either(g.both(left, right), g.both(half, carry))
        return [*total, carry]

    def _subtract(self, a: Plain, b: Plain) -> Plain:
        """The last bit tells whether `a` is at least `b`."""
        return self._add(a, [bit ^ 1 for bit in b], TRUE)

    def _negate(self, a: Plain, when: Literal) -> Plain:
        return self._add([self.aig.differ(bit, when) for bit in a], [FALSE] * len(a), when)[:-1]

    def _multiply(self, a: Plain, b: Plain) -> Plain:
        if max(a) <= TRUE or (*b, *a) in self.aig.products:  # no solver would find out that a * b is b * a
            a, b = b, a
        self.aig.products.add((*a, *b))
        total = [FALSE] * len(a)
        for place, select in enumerate(b):
            total[place:] = self._add(total[place:], [self.aig.both(select, bit) for bit in a[: len(a) - place]])[:-1]
        return total

    def _divide(self, a: Plain, b: Plain, signed: bool) -> tuple[Plain, Plain]:
        g = self.aig
        a_negative, b_negative = (a[-1], b[-1]) if signed else (FALSE, FALSE)
        divisor = self._negate(b, b_negative)
        quotient: Plain = []
        rest: Plain = []
        for bit in reversed(self._negate(a, a_negative)):
            rest = [bit, *rest]
            *less, fits = self._subtract(rest, divisor[: len(rest)])
            fits = g.both(fits, g.any(divisor[len(rest) :]) ^ 1)
            quotient.insert(0, fits)
            rest = [g.choose(fits, *pair) for pair in zip(rest, less, strict=True)]
        return self._negate(quotient, g.differ(a_negative, b_negative)), self._negate(rest, a_negative)


def _values(word: Word) -> Plain:
    return [value for value, _ in word]
