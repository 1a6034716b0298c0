"""Score lines by what they did behind wrong values and never did behind right ones."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from gatewright.checks.trace.events import Event, Kind
from gatewright.checks.trace.history import STALE
from gatewright.checks.trace.operators import WRAPPED
from gatewright.checks.trace.slices import Slice
from gatewright.hdl.scrutiny.oddities import Oddity

_CLEARED = 0.4  # how much of its blame an event loses by also having decided a right value
_SPECIFIC = 0.85  # a finer trait has more chances to fit by luck
_POWER = 0.35  # of the share of wrong values among those that a trait stood behind
_KINDS = {Kind.DECLARATION: 0.7, Kind.WAKING: 0.7}
_WIRING = 0.7
_SIGNS = (STALE, WRAPPED)
_AHEAD = 1.7  # of the best score: what a line would get for an oddity that was sure to be a fault
_UNSEEN, _WORTH_SAYING = 0.6, 0.2


class Line(NamedTuple):
    score: float
    event: Event | None  # the one behind the score
    remark: str = ""


def rank(
    slices: Sequence[tuple[Slice, float]], right: Mapping[Event, float], wiring: Container[int]
) -> dict[int, Line]:
    """Best first. `slices` has each failure's with its weight.

    A trait of an expression scores by the share of the failures that it stood behind, and by how rarely it stood
    behind right values. A line scores as its best trait, and less if it is only `wiring`.
    """
    failing: dict[Hashable, float] = defaultdict(float)
    examples: dict[Hashable, Event] = {}
    for found, weight in slices:
        strongest: dict[Hashable, float] = {}
        for event, reached in found.items():
            blame = reached.weight * (1 - _CLEARED * right.get(event, 0))
            for trait in _traits(event):
                if blame > strongest.get(trait, 0):
                    strongest[trait] = blame
                    if trait not in failing:
                        examples[trait] = event
        for trait, blame in strongest.items():
            failing[trait] += blame * weight
    # Once for each tick, as a failure counts once, or a line that many instances share would seem the more innocent.
    surest: dict[tuple[Hashable, int], float] = {}
    for event, trust in right.items():
        for trait in _traits(event):
            surest[trait, event.time] = max(trust, surest.get((trait, event.time), 0))
    passing: dict[Hashable, float] = defaultdict(float)
    for (trait, _), trust in surest.items():
        passing[trait] += trust
    total = sum(weight for _, weight in slices)
    lines: dict[int, Line] = {}
    scores = {trait: blame / total * (blame / (blame + passing[trait])) ** _POWER for trait, blame in failing.items()}
    for trait, score in scores.items():
        event = examples[trait]
        assert event.site and isinstance(trait, tuple)
        score *= _SPECIFIC ** (len(trait) > 3) * (1 if event.trait in _SIGNS else _KINDS.get(event.kind, 1))
        score *= _WIRING if event.site.line in wiring else 1
        line = lines.get(event.site.line) or Line(0, event)
        lines[event.site.line] = line._replace(score=score, event=event) if score > line.score else line
    best = max((each.score for each in lines.values()), default=1)
    return _best_first({number: each._replace(score=each.score / best**0.5) for number, each in lines.items()})


def with_oddities(lines: Mapping[int, Line], odd: Mapping[int, Oddity], *, cut_short: bool) -> dict[int, Line]:
    """An odd line that the slices lack may lie beyond their reach, if they were `cut_short`, or may never run."""
    found = dict(lines)
    best = max((each.score for each in lines.values()), default=0)
    for number, (weight, remark) in odd.items():
        line = lines.get(number) or Line(0, None)
        weight *= 1 if number in lines or cut_short else _UNSEEN
        score = line.score + max(0, best * _AHEAD - line.score) * weight
        found[number] = line._replace(score=score, remark=remark * (weight > _WORTH_SAYING))
    best = max([1, *(each.score for each in found.values())])
    return _best_first({number: each._replace(score=each.score / best) for number, each in found.items()})


def _best_first(lines: Mapping[int, Line]) -> dict[int, Line]:
    return dict(sorted(lines.items(), key=lambda entry: -entry[1].score))


def _traits(event: Event) -> Iterator[Hashable]:
    """That it ran; that it gave a value of some sort; that it did so from operands of some sorts.

    A word's sort counts only where it arises, or every statement that copies an odd value would look as guilty.
    """
    if site := event.site:
        yield site, event.kind
        sort = _sort(event)
        copied = event.width > 2 and any(_sort(each) == sort for each in event.operands)
        yield site, event.kind, (None if copied else sort, event.trait)
        if event.kind is Kind.VALUE and (len(event.operands) == 2 or event.controls):
            deciding = [each for each, _ in event.controls[:1]] or event.operands
            yield site, event.kind, event.trait, tuple(map(_sort, deciding))


def _sort(event: Event) -> int | str:
    if event.unknown:
        return "unknown"
    if event.width <= 2 or not event.bits:
        return event.bits
    return "ones" if event.bits == event.ones else "other"
