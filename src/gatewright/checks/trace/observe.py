"""Sort what a design's outputs did into what was wrong and what was right."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from heapq import merge
from itertools import groupby, islice, takewhile
from typing import NamedTuple

from gatewright.checks.trace.design import Design
from gatewright.checks.trace.events import Variable
from gatewright.checks.trace.wave import Track

Expected = Mapping[Variable, Track]

_BEFORE, _AFTER = 500, 1500  # samples around the first failure
_MOST_FAILURES = 16
_UNNAMED = 0.4  # the weight of an output that a failed check does not name
_LATER = 0.5  # the weight of a failure that may only be the aftermath of another


class Sample(NamedTuple):
    """Some bits of a signal at the end of a tick."""

    variable: Variable
    mask: int
    time: int
    weight: float = 1


class Failure(NamedTuple):
    samples: Sequence[Sample]
    time: int  # when it began, or was reported
    weight: float = 1
    beside: Sequence[Sample] = ()  # values that were not named, but may have been the wrong ones


class Clock(NamedTuple):
    """How a user counts time: `ticks` make one `unit`, from `start` on."""

    unit: str
    ticks: float
    start: int = 0

    def shown(self, time: int) -> float:
        count = round((time - self.start) / self.ticks, 9)
        return int(max(count, 0)) if self.unit == "step" or count.is_integer() else count

    def tick(self, time: float) -> int:
        return self.start + (
            round((int(time) + 1) * self.ticks) - 1 if self.unit == "step" else round(time * self.ticks)
        )


class Run(NamedTuple):
    """A recorded run. The first of the `failures` is the one to explain."""

    design: Design
    clock: Clock
    end: int
    failures: Sequence[Failure] = ()
    passes: Sequence[Sample] = ()  # the most telling first
    expected: Expected = {}
    retry: Callable[[Sequence[str]], list[float]] | None = None  # how far each other text mends it, from 0 to 1
    cost: int = 0  # of one retry, in changes of value


def clock_for(unit: int, precision: int) -> Clock:
    """Both are powers of ten, in seconds."""
    name = min(max(-(unit // 3), 0), 5)
    return Clock(("s", "ms", "us", "ns", "ps", "fs")[name], 10.0 ** (-3 * name - precision))


def moments_before(design: Design, time: int) -> Iterator[int]:
    """`time`, and then each earlier tick after which an input changed: by then the outputs have settled."""
    changes = merge(*(track.before(time) for track in _paces(design)), reverse=True)
    yield time
    yield from (change - 1 for change, _ in groupby(changes) if change > 0)


def moments_after(design: Design, time: int, end: int) -> Iterator[int]:
    """From `time` on."""
    changes = merge(*(track.after(time) for track in _paces(design)))
    yield from (change - 1 for change, _ in groupby(takewhile(lambda change: change <= end, changes)))
    yield from [end] * (time <= end)


def wrong_bits(variable: Variable, wanted: Track, time: int) -> int:
    """An x in what is wanted asks for nothing."""
    assert variable.track
    (bits, unknown), (want, hidden) = variable.track.at(time), wanted.at(time)
    return ((bits ^ want) | (unknown ^ hidden)) & ~(hidden & ~want)


def first_wrong(design: Design, expected: Expected, end: int) -> int | None:
    found = None
    for variable, wanted in expected.items():
        assert variable.track
        if (start := variable.track.parting(wanted, end)) is not None:
            for change, _ in groupby(merge(variable.track.after(start - 1), wanted.after(start - 1))):
                if change > end:
                    break
                if wrong_bits(variable, wanted, change):
                    moment = next(moments_after(design, change, end))
                    if wrong_bits(variable, wanted, moment):
                        found = end = moment
    return found


def compare(
    design: Design, expected: Expected, first: int, end: int, resets: Sequence[int] = ()
) -> tuple[list[Failure], list[Sample]]:
    """Around the moment `first`. After a failure, nothing is known to be right until one of the times in `resets`."""
    moments = [*islice(moments_before(design, first), _BEFORE)][::-1]
    moments += islice(moments_after(design, first + 1, end), _AFTER)
    failures: list[Failure] = []
    passes: list[Sample] = []
    was_wrong: set[Variable] = set()
    clean, episode = True, 0
    for moment in moments:
        if not design.has_state or episode != bisect_right(resets, moment):
            clean, episode, was_wrong = True, bisect_right(resets, moment), set()
        wrong = {variable: wrong_bits(variable, wanted, moment) for variable, wanted in expected.items()}
        fresh = [Sample(each, mask, moment) for each, mask in wrong.items() if mask and each not in was_wrong]
        if moment == first or (fresh and not was_wrong and (clean or not resets)):
            fresh = fresh or [Sample(each, mask, moment) for each, mask in wrong.items() if mask]
            began = max(next(track.before(moment), 0) for track in _tracks(fresh, expected))
            found = Failure(fresh, began, 1 if clean or moment == first else _LATER)
            failures.insert(0 if moment == first else len(failures), found)
        for variable, wanted in expected.items() if clean else ():
            if not wrong[variable]:
                passes.append(Sample(variable, (1 << variable.width) - 1 & ~wanted.at(moment)[1], moment))
        was_wrong = {variable for variable, mask in wrong.items() if mask}
        clean = clean and not was_wrong
    failures[1:] = sorted(failures[1:], key=lambda each: -each.weight)
    failing = {sample.variable for each in failures for sample in each.samples}
    passes.sort(key=lambda each: (each.variable not in failing, abs(each.time - first)))
    return failures[:_MOST_FAILURES], passes


def onset(design: Design, expected: Expected, reported: int) -> int | None:
    """The moment at which the difference began that a testbench has reported, or else the last one before."""
    found = None
    for moment in islice(moments_before(design, reported), _AFTER):
        wrong = {variable: wanted for variable, wanted in expected.items() if wrong_bits(variable, wanted, moment)}
        if wrong:
            found, expected = moment, wrong
        elif found is not None:
            break
    return found


def guess(
    design: Design, outputs: Sequence[Variable], reported: int, *, sure: bool
) -> tuple[list[Failure], list[Sample]]:
    """With no right values to go by. A check may have seen the outputs just before its own tick or in it.

    Unless it is `sure` that the check was of these `outputs`, the others are suspected a little.
    """
    recorded = [(each, each.track) for each in outputs if each.track]
    times = [max(reported - 1, 0), reported]
    samples = [Sample(each, track.at(times[0])[1], times[0]) for each, track in recorded]
    unchecked = 1 < len(outputs) == len(design.outputs)  # an x may be harmless in an output that no check has named
    if unchecked or not any(each.mask for each in samples):
        weights = zip(times, (1, _LATER), strict=True)
        samples = [Sample(each, (1 << each.width) - 1, *when) for when in weights for each, _ in recorded]
    quiet = max((next(each.track.before(times[0]), 0) for each in design.outputs if each.track), default=0)
    earlier = islice(moments_before(design, quiet), 1, _BEFORE)  # outputs that have stalled are not known to be right
    passes = [Sample(each, (1 << each.width) - 1, time) for time in earlier for each in design.outputs if each.track]
    passes.sort(key=lambda each: each.variable not in outputs)
    others = (each for each in design.outputs if each.track and each not in outputs and not sure)
    beside = [Sample(each, (1 << each.width) - 1, times[0], _UNNAMED) for each in others]
    return [Failure([each for each in samples if each.mask], reported, 1, beside)], passes


def _paces(design: Design) -> list[Track]:
    return [each.track for each in design.inputs if each.track] or [each.track for each in design.outputs if each.track]


def _tracks(samples: Iterable[Sample], expected: Expected) -> list[Track]:
    return [track for each in samples for track in (each.variable.track, expected[each.variable]) if track is not None]
