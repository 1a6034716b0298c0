"""Follow values back through their causes."""

from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush
from itertools import count, islice
from typing import NamedTuple

from gatewright.checks.trace.events import Event, Kind
from gatewright.checks.trace.history import History
from gatewright.checks.trace.observe import Sample

STATEMENTS = (Kind.WRITE, Kind.BRANCH)

_FAINT = 0.05
_TOGETHER = 200  # right values that are followed side by side, so that no one of them uses up the work
_FEWEST, _OVERDRAFT = 300, 150_000  # events that are worth this much more work, as one run of a large loop needs
_PER_STATEMENT = 0.98  # so that, other things equal, what is near comes first


class Reached(NamedTuple):
    weight: float
    depth: int  # statements between it and the start, itself included
    via: Event | None


Slice = dict[Event, Reached]


def blamed(history: History, samples: Iterable[Sample], work: int, depth: int | None = None, since: int = 0) -> Slice:
    """What could have made these values wrong, the likeliest first. It looks no further back than the tick `since`."""

    def carries(event: Event) -> float:
        return 0 if event.site and event.time < since else _PER_STATEMENT if event.kind in STATEMENTS else 1

    return _walk(history, samples, work, depth, carries)


def cleared(history: History, samples: Iterable[Sample], work: int) -> dict[Event, float]:
    """How surely each event was right, since values that it decided were."""
    found: Slice = {}
    seen: dict[Event, int] = {}
    until = history.work + work
    samples = iter(samples)
    while history.work < until and (together := list(islice(samples, _TOGETHER))):
        _walk(history, together, until - history.work, None, lambda event: event.trust, found, seen)
    return {event: each.weight for event, each in found.items()}


def birth(history: History, sample: Sample, work: int) -> Event | None:
    """Where an x in the sample came from: the last unknown value on a path of them."""
    event, mask = history.whole(sample.variable, sample.time), sample.mask
    seen = {event}
    if not event.unknown & mask:
        return None
    until = history.work + work
    while history.work < until:
        causes = [
            each for each in event.causes(mask & event.unknown) if each[0].unknown & each[1] and each[0] not in seen
        ]
        if not causes:
            return event
        event, mask, _ = min(causes, key=lambda each: (-each[2], each[0].time))
        seen.add(event)
    return None


def path_to(found: Slice, event: Event | None) -> Iterator[Event]:
    while event is not None:
        yield event
        event = found[event].via


def _walk(
    history: History,
    samples: Iterable[Sample],
    work: int,
    most_depth: int | None,
    carries: Callable[[Event], float],
    found: Slice | None = None,
    seen: dict[Event, int] | None = None,
) -> Slice:
    found, seen = {} if found is None else found, {} if seen is None else seen
    until, order = history.work + work, count()
    queue: list[tuple[float, int, Event, int, int, Event | None]] = []
    for each in samples:
        heappush(queue, (-each.weight, next(order), history.whole(each.variable, each.time), each.mask, 0, None))
    while queue:
        weight, _, event, mask, depth, via = heappop(queue)
        # What was already replayed is still followed, or the less telling parts of a statement would seem never to run.
        if event.kind is Kind.STATE and history.work >= until + _OVERDRAFT * (len(found) < _FEWEST):
            continue
        depth += event.kind in STATEMENTS
        known = found.get(event)
        stronger = known is None or known.weight < -weight / 2
        if not (mask := mask if stronger else mask & ~seen[event]) or (most_depth and depth > most_depth):
            continue
        history.work += 1
        seen[event] = seen.get(event, 0) | mask
        if stronger:
            found[event] = Reached(-weight, depth, via)
        weight *= carries(event)
        for cause, bits, share in event.causes(mask):
            if -weight * share > _FAINT:
                heappush(queue, (weight * share, next(order), cause, bits, depth, event))
    return found
