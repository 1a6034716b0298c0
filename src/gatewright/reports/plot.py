"""Lay out area against delay."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from gatewright.reports.parts import Point

LEFT, RIGHT, TOP, BOTTOM = 70, 880, 20, 320  # pixels


class Dot(NamedTuple):
    x: float
    y: float
    point: Point


class Plot(NamedTuple):
    areas: list[tuple[float, str]]  # the ticks of each axis: a position and a label
    delays: list[tuple[float, str]]
    before: Dot
    after: Dot
    others: list[Dot]
    recipes: list[Dot]
    front: list[Dot]  # those that no other point beats in both, from the smallest


class _Axis:
    def __init__(self, values: Sequence[float], start: float, end: float) -> None:
        low, high = min(values), max(values)
        margin = (high - low) * 0.12 or high * 0.1 or 1
        self._low, self._high, self._start, self._end = max(0, low - margin), high + margin, start, end

    def at(self, value: float) -> float:
        return round(self._start + (value - self._low) / (self._high - self._low) * (self._end - self._start), 1)

    def ticks(self) -> list[tuple[float, str]]:
        """At most seven, on round numbers."""
        least = (self._high - self._low) / 7
        power = 10 ** math.floor(math.log10(least))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
        values = (n * step for n in range(math.ceil(self._low / step), math.floor(self._high / step) + 1))
        return [(self.at(value), f"{value:,.10g}") for value in values]


def plot(before: Point, after: Point, others: Sequence[Point] = (), recipes: Sequence[Point] = ()) -> Plot:
    """`recipes` are other ways to synthesise one version, so they are no part of the front."""
    points = [before, after, *others, *recipes]
    areas, delays = _Axis([p.area for p in points], LEFT, RIGHT), _Axis([p.delay for p in points], BOTTOM, TOP)
    dots = {each: Dot(areas.at(each.area), delays.at(each.delay), each) for each in points}
    front: list[Dot] = []
    for point in sorted([before, after, *others], key=lambda each: (each.area, each.delay)):
        if not front or point.delay < front[-1].point.delay:
            front.append(dots[point])
    versions, alternatives = ([dots[point] for point in group] for group in (others, recipes))
    return Plot(areas.ticks(), delays.ticks(), dots[before], dots[after], versions, alternatives, front)
