"""Our own ranking: what speaks for and against each design, weighed into a score and a confidence.

`benchmarks/pick.py fit` fits the weights in `weights.json`. No sign reads a problem's name.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean

from msgspec import json

from gatewright.core.record import Record
from gatewright.flows.selection.field import Field
from gatewright.flows.selection.trials import Mark, Outcome

# These two are not fitted: no recorded pool has a judge's votes or a model's answers.
_JUDGE, _ADVICE = 2.5, -0.8
_USUAL_TESTS = 5  # fewer count for less
_VAGUE = 0.5  # a design with this share of unknown outputs is satisfied too easily to support another
_SERIOUS = frozenset({"latch", "non-standard", "range", "sensitivity", "undriven", "undriven-output", "width"})


class Signs(Record, frozen=True):
    """Of one design. All but `support` are from 0 to 1."""

    support: float  # the logarithm of how many others it satisfies; an exact copy counts for less
    share: float  # of all the candidates, those that it satisfies
    outvoted: bool  # in some step; of designs that each have a different bug, one without any never is
    tested: bool  # some test ran on some design
    believed: float  # the tests that it passes, each weighed by how believable it is
    passed: float
    nearly: float  # in tests that all fail, how much less it is complained of than the worst
    met: float  # of the specification's examples
    missed: float
    other_reset: bool
    idle: float
    unknown: float
    lint: bool
    unportable: bool
    reordered: bool


class Weights(Record, frozen=True):
    """Each by the name of a sign."""

    tested: dict[str, float]
    untested: dict[str, float]
    confidence: dict[str, float]
    bias: float


@cache
def fitted() -> Weights:
    return json.decode(Path(__file__).with_name("weights.json").read_bytes(), type=Weights)


def score(own: Signs, judge: float | None = None, contradicted: int = 0) -> float:
    """Log odds against the rivals. `judge` is its share of Yes, and `contradicted` counts a model's answers."""
    advice = (0 if judge is None else _JUDGE * (judge - 0.5)) + _ADVICE * contradicted
    return _weighed(own, fitted().tested if own.tested else fitted().untested) + advice


def confidence(own: Signs) -> float:
    """The chance that a chosen design is right, from tools alone."""
    return 1 / (1 + math.exp(-fitted().bias - _weighed(own, fitted().confidence)))


def shares(scores: Sequence[float | None]) -> list[float]:
    """None has no share."""
    top = max((each for each in scores if each is not None), default=0)
    odds = [0 if each is None else math.exp(each - top) for each in scores]
    return [each / (sum(odds) or 1) for each in odds]


def signs(field: Field, vectors: Mapping[int, Sequence[Outcome]], misses: Sequence[Sequence[object]]) -> list[Signs]:
    """For each design, given its outcome in each test and, by example, what each design missed."""
    speakers = {group[0]: vectors[group[0]] for group in field.behaviours()}
    tests = range(len(vectors[0]))
    scale = max(_USUAL_TESTS, len(tests))
    contradict = {index for index in vectors if any(missed[index] for missed in misses)}
    beliefs = [_belief(test, vectors, contradict, scale) for test in tests]
    worst = {
        test: max(each[test].complaints for each in speakers.values())
        for test in tests
        if all(each[test].mark is not Mark.PASS for each in vectors.values())
    }
    found = []
    for index, design in enumerate(field.designs):
        conduct, outcomes = design.conduct, vectors[index]
        backers = [
            len(other.members)
            for other, satisfied in zip(field.designs, conduct.satisfies, strict=True)
            if other.behaviour == design.behaviour or (satisfied and other.conduct.unknown < _VAGUE)
        ]
        passes = [test for test in tests if outcomes[test].mark is Mark.PASS]
        failed = [test for test in worst if worst[test] and outcomes[test].mark is Mark.FAIL]
        missed = fmean(bool(each[index]) for each in misses) if misses else None
        found.append(
            Signs(
                support=math.log(sum(backers) * len(backers)) / 2,
                share=sum(backers) / (field.size + 1),
                outvoted=conduct.outvoted,
                tested=any(each.mark is not Mark.UNBUILT for vector in speakers.values() for each in vector),
                believed=sum(beliefs[test] for test in passes) / scale,
                passed=len(passes) / scale,
                nearly=sum(1 - outcomes[test].complaints / worst[test] for test in failed) / scale,
                met=0 if missed is None else 1 - missed,
                missed=missed or 0,
                other_reset=design.other_reset,
                idle=conduct.idle,
                unknown=conduct.unknown,
                lint=not _SERIOUS.isdisjoint(conduct.warnings),
                unportable=not conduct.portable,
                reordered=design.reordered,
            )
        )
    return found


def _belief(test: int, vectors: Mapping[int, Sequence[Outcome]], contradict: set[int], scale: int) -> float:
    """High if the other tests accept what it accepts, and halved if it accepts what the spec's examples rule out."""
    accepted = {index for index, vector in vectors.items() if vector[test].mark is Mark.PASS}
    if not accepted:
        return 0
    kinds = {tuple(each.mark for each in vectors[index]) for index in accepted}
    lax = len(contradict) < len(vectors) and not contradict.isdisjoint(accepted)
    return math.sqrt(fmean(marks.count(Mark.PASS) / scale for marks in kinds)) / (1 + lax)


def _weighed(own: Signs, weights: Mapping[str, float]) -> float:
    return float(sum(weight * getattr(own, name) for name, weight in weights.items()))
