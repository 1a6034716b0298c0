"""Lay out a timing diagram that ends at the moment in question."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from gatewright.checks.compare.witness import Witness, spell
from gatewright.reports.parts import Question

_WIDTH, _NARROWEST, _WIDEST, _LETTER = 920, 26, 120, 7.3  # pixels
_MOST_COLUMNS, _MOST_INPUTS, _MOST_OUTPUTS, _LONGEST_VALUE, _LONGEST_NAME = 32, 20, 6, 19, 30
_ROW, _TOP, _HIGH, _SLOPE = 28, 26, 18, 3
_EXPECTED = (" (reference)", " (right)")


class Signal(NamedTuple):
    name: str
    values: Sequence[str]
    role: str = "plain"  # or "wrong", which is marked at the end, or "expected", or "asked"
    is_bus: bool = False


class Piece(NamedTuple):
    """One value, for as long as it lasts."""

    path: str
    style: str
    middle: float
    label: str
    value: str


class Row(NamedTuple):
    name: str
    role: str
    y: int
    pieces: list[Piece]


class Diagram(NamedTuple):
    unit: str
    ticks: list[tuple[float, str]]  # the left edge of each column, and its time
    column: int
    rows: list[Row]
    width: int
    height: int
    earlier: int  # columns that are left out


def of_witness(witness: Witness, other: str = "should be") -> Diagram:
    def signal(side: str, port: str, name: str, role: str = "plain") -> Signal:
        bits = [getattr(step, side)[port] for step in witness.steps]
        return Signal(name, [*map(spell, bits)], role, len(bits[0]) > 1)

    first = witness.steps[0]
    signals = [signal("inputs", port, port) for port in first.inputs][:_MOST_INPUTS]
    signals += [signal("design", port, port) for port in first.design if port not in witness.outputs][:_MOST_OUTPUTS]
    for port in witness.outputs[:_MOST_OUTPUTS]:
        signals += [signal("design", port, port, "wrong"), signal("reference", port, other, "expected")]
    return _laid_out("step", [*map(str, range(len(witness.steps)))], signals)


def of_question(question: Question) -> Diagram:
    steps = question.steps
    signals = [Signal(name, [spell(step[name]) for step in steps], is_bus=len(steps[0][name]) > 1) for name in steps[0]]
    asked = Signal(question.output, [*[""] * (len(steps) - 1), "?"], "asked", is_bus=True)
    return _laid_out("step", [*map(str, range(len(steps)))], [*signals[:_MOST_INPUTS], asked])


def of_table(lines: Sequence[str]) -> Diagram | None:
    """From the table that `trace` or `grade` prints: a line of times, and then one for each signal."""
    cells = [re.split(r" {2,}", line.strip()) for line in lines]
    rows = [row for row in cells if len(row) == len(cells[0]) > 1]
    if len(rows) < 2:
        return None
    (unit, *times), signals = rows[0], list[Signal]()
    for name, *values in rows[1:]:
        signal = Signal(name.removesuffix(" (design)"), values, is_bus=not {"0", "1", "x", "z", "..."} >= set(values))
        if name.endswith(_EXPECTED) and signals:
            is_bus, differs = signal.is_bus or signals[-1].is_bus, signals[-1].values[-1] != values[-1]
            signals[-1] = signals[-1]._replace(role="wrong" if differs else "plain", is_bus=is_bus)
            signal = Signal("should be", values, "expected", is_bus)
        signals.append(signal)
    return _laid_out(unit, times, signals)


def _laid_out(unit: str, times: Sequence[str], signals: Sequence[Signal]) -> Diagram:
    """As many of the last columns as leave room for every value."""
    names = [_cut(each.name, _LONGEST_NAME) for each in signals]
    left = round(_LETTER * max(map(len, [unit, *names]))) + 24
    for count in range(min(len(times), _MOST_COLUMNS), 0, -1):
        runs = [run for each in signals if each.is_bus for run in _runs(each, count)]
        needs = ((len(_cut(value, _LONGEST_VALUE)) * _LETTER + 12) / length for value, _, length in runs)
        needed = math.ceil(max(_NARROWEST, max(map(len, times[-count:])) * _LETTER + 6, *needs))
        if left + count * needed <= _WIDTH:
            break
    column = max(needed, min(_WIDEST, (_WIDTH - left) // count))
    rows = [
        Row(name, each.role, y, list(_pieces(each, count, left, column, y)))
        for y, name, each in zip(range(_TOP, _TOP + _ROW * len(signals), _ROW), names, signals, strict=True)
    ]
    ticks = [(float(left + index * column), time) for index, time in enumerate(times[-count:])]
    return Diagram(unit, ticks, column, rows, left + count * column + 2, _TOP + _ROW * len(rows), len(times) - count)


def _pieces(signal: Signal, count: int, left: int, column: int, top: int) -> Iterator[Piece]:
    low, middle, level = top + _HIGH, top + _HIGH // 2, None
    for value, first, length in _runs(signal, count):
        start, end = left + first * column, left + (first + length) * column
        centre, before, level = (start + end) / 2, level, None
        if value in ("", "..."):
            yield Piece(f"M{start} {middle}H{end}", "skipped", centre, "", value)
        elif not signal.is_bus and value in ("0", "1"):
            level = top if value == "1" else low
            if value == "1":
                yield Piece(f"M{start} {low}V{top}H{end}V{low}Z", "high", centre, "", value)
            yield Piece(f"M{start} {level if before is None else before}V{level}H{end}", "bit", centre, "", value)
        else:
            outline = f"M{start} {middle}L{start + _SLOPE} {top}H{end - _SLOPE}L{end} {middle}"
            outline += f"L{end - _SLOPE} {low}H{start + _SLOPE}Z"
            yield Piece(
                outline, "bus unknown" if value in ("x", "z") else "bus", centre, _cut(value, _LONGEST_VALUE), value
            )


def _runs(signal: Signal, count: int) -> Iterator[tuple[str, int, int]]:
    """Each value in the last `count` columns, with its first column and length. A wrong one may have been right."""
    first, values = 0, signal.values[-count:]
    is_wrong = [False] * (len(values) - 1) + [signal.role == "wrong"]
    for (value, _), same in groupby(zip(values, is_wrong, strict=True)):
        yield value, first, (length := len(list(same)))
        first += length


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"…{text[1 - longest :]}"
