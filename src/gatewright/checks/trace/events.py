"""A value that was computed in a run, and the bits of other values that made it what it was."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from gatewright.checks.trace.wave import Bits, Track
from gatewright.hdl.syntax import Node


class Site(NamedTuple):
    """A piece of the design's text. Instances and loops share it."""

    line: int
    start: int
    end: int


class Variable:
    """Arrays and structures are one row of bits, with the rightmost element lowest."""

    def __init__(self, symbol: Node, name: str, width: int, track: Track | None) -> None:
        self.symbol, self.name, self.width = symbol, name, width
        self.track = track  # None if the waveform lacks it, as it does memories


class Place(NamedTuple):
    variable: Variable
    offset: int
    width: int


class Kind(IntEnum):  # which is quicker to hash
    VALUE = auto()  # of an expression
    STATE = auto()  # of a place at a time
    WRITE = auto()
    BRANCH = auto()  # a decision to run some statements and not others
    DECLARATION = auto()  # of a parameter, or of a variable that was too narrow for a value
    WAKING = auto()  # of a process by its list of events


# An event, the bits of it that matter, and how likely it is that a change in them would carry over.
Cause = tuple["Event", int, float]
Rule = Callable[["Event", int], Iterable[Cause]]


def whole(event: "Event", mask: int) -> Iterable[Cause]:
    return [(operand, operand.ones, 1.0) for operand in event.operands]


class Event:
    """`rule` tells which bits of the operands decided which of its own. All of them depend on its `controls`."""

    __slots__ = (
        *("bits", "unknown", "width", "operands", "rule", "controls"),
        *("kind", "site", "time", "place", "trait", "trust"),
    )

    def __init__(self, value: Bits, width: int, operands: Sequence["Event"] = (), rule: Rule = whole) -> None:
        ones = (1 << width) - 1
        self.bits, self.unknown, self.width = value[0] & ones, value[1] & ones, width
        self.operands, self.rule = operands, rule
        self.controls: Sequence[tuple[Event, float]] = ()
        self.kind = Kind.VALUE
        self.site: Site | None = None
        self.time = 0
        self.place: Place | None = None
        self.trait: str | None = None  # what was special about it, such as "out of range"
        self.trust = 1.0  # how far its being right shows that its operands were

    @property
    def ones(self) -> int:
        return (1 << self.width) - 1

    @property
    def value(self) -> Bits:
        return self.bits, self.unknown

    @property
    def truth(self) -> bool | None:
        return True if self.bits & ~self.unknown else None if self.unknown else False

    def number(self, signed: bool) -> int:
        return self.bits - (signed and self.bits >> self.width - 1 << self.width)

    def causes(self, mask: int) -> list[Cause]:
        found = [cause for cause in self.rule(self, mask) if cause[1]]
        return found + [(control, control.ones, weight) for control, weight in self.controls]


UNKNOWN: Bits = (0, -1)


class Piece(NamedTuple):
    """`event`, moved left by `shift`, supplies the bits in `mask`."""

    event: Event
    shift: int
    mask: int


def shifted(bits: int, by: int) -> int:
    return bits << by if by >= 0 else bits >> -by


def joined(pieces: Iterable[Piece], rest: Bits = (0, 0)) -> Bits:
    bits, unknown = rest
    for event, shift, mask in pieces:
        bits = bits & ~mask | shifted(event.bits, shift) & mask
        unknown = unknown & ~mask | shifted(event.unknown, shift) & mask
    return bits, unknown


def through(pieces: Iterable[Piece], wanted: int) -> list[Cause]:
    return [(event, shifted(wanted & mask, -shift) & event.ones, 1.0) for event, shift, mask in pieces]


def splice(width: int, pieces: Sequence[Piece], rest: Bits = (0, 0)) -> Event:
    """Bits that are only moved about: a selection, a concatenation or a shift."""
    return Event(joined(pieces, rest), width, [each.event for each in pieces], lambda _, mask: through(pieces, mask))


def moved(event: Event, shift: int) -> Piece:
    return Piece(event, shift, shifted(event.ones, shift))


def reads(event: Event) -> Iterator[Event]:
    """The values of signals that went into one statement."""
    for each in (*event.operands, *(control for control, _ in event.controls)):
        if each.kind is Kind.STATE:
            yield each
        elif each.kind is Kind.VALUE:
            yield from reads(each)
