"""Figures for forecasts and for choices, with 95% intervals by a bootstrap over design families."""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations

import numpy as np

from gatewright.learn.forecasting.baselines import Guess
from gatewright.learn.forecasting.figures import Accuracy, Estimate, Thrift
from gatewright.learn.forecasting.replay import Choice
from gatewright.rewards.stages import Campaign

Guessed = Sequence[tuple[Guess, Campaign]]  # one design's testbenches
Term = tuple[float, ...]

_DRAWS, _BINS = 2000, 10
_Z_80 = 1.2816


def accuracy(families: Sequence[Sequence[Guessed]], seed: int) -> Accuracy:
    rows = [[row for design in family for row in design] for family in families]
    usable = [[(guess, found.score) for guess, found in own if found.usable] for own in rows]

    def mean(values: Iterable[Iterable[float]]) -> Estimate | None:
        return _estimate(([(each, 1) for each in own] for own in values), _ratio, seed)

    def calibration(claim: Callable[[Guess], float | None], event: Callable[[Campaign], bool]) -> Estimate | None:
        terms = ([_binned(p, event(found)) for guess, found in own if (p := claim(guess)) is not None] for own in rows)
        return _estimate(terms, lambda sums: (np.abs(sums[:, :-1]).sum(axis=1), sums[:, -1]), seed)

    def pairs(kept: Callable[[Campaign], bool]) -> Estimate | None:
        return mean(
            [each for design in own for each in _ordered([r for r in design if kept(r[1])])] for own in families
        )

    return Accuracy(
        testbenches=sum(map(len, rows)),
        brier=mean([(guess.usable - found.usable) ** 2 for guess, found in own] for own in rows),
        usable_calibration=calibration(lambda guess: guess.usable, lambda found: found.usable),
        false_alarm_calibration=calibration(lambda guess: guess.false_alarm, lambda found: found.false_alarm),
        complete_calibration=calibration(lambda guess: guess.complete, lambda found: found.score == 1),
        score_error=mean([abs(guess.score - score) for guess, score in own] for own in usable),
        coverage=mean([abs(g.score - s) <= _Z_80 * g.deviation for g, s in own if g.deviation] for own in usable),
        pairs=pairs(lambda found: True),
        usable_pairs=pairs(lambda found: found.usable),
    )


def thrift(families: Sequence[Sequence[tuple[Choice, Choice, float]]], seed: int) -> Thrift:
    """For each design: the choice, that of evaluating all, and the seconds that qualified its mutants."""

    def ratio(term: Callable[[Choice, Choice, float], Term]) -> Estimate | None:
        return _estimate(([term(*design) for design in own] for own in families), _ratio, seed)

    return Thrift(
        regret=ratio(lambda own, every, shared: (own.regret, every.campaigns > 0)),
        near_best=ratio(lambda own, every, shared: (every.campaigns > 0 and own.regret <= 0.02, every.campaigns > 0)),
        cost=ratio(lambda own, every, shared: (own.seconds, every.seconds)),
        cost_with_qualifying=ratio(lambda own, every, shared: (own.seconds + shared, every.seconds + shared)),
        campaigns=ratio(lambda own, every, shared: (own.campaigns, 1)),
        audits=ratio(lambda own, every, shared: (own.audit_seconds, own.seconds)),
    )


def _ordered(design: Guessed) -> list[float]:
    """For each pair whose scores differ, whether the ranks agree. A tie is half right."""
    return [
        0.5 if one.rank == other.rank else (one.rank > other.rank) == (x.score > y.score)
        for (one, x), (other, y) in combinations(design, 2)
        if x.score != y.score
    ]


def _binned(claim: float, happened: bool) -> Term:
    own = min(int(claim * _BINS), _BINS - 1)
    return (*((claim - happened) * (each == own) for each in range(_BINS)), 1)


def _ratio(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return sums[:, 0], sums[:, 1]


def _estimate(
    families: Iterable[Sequence[Term]], fraction: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]], seed: int
) -> Estimate | None:
    """`fraction` makes a numerator and a denominator from the sums of the terms, for each resample."""
    sums = np.array([np.sum(terms, axis=0, dtype=float) for terms in families if terms])
    if not (count := len(sums)):
        return None
    weights = np.vstack([np.ones(count), np.random.default_rng(seed).multinomial(count, [1 / count] * count, _DRAWS)])
    above, below = fraction(weights @ sums)
    values = above[below > 0] / below[below > 0]
    return Estimate(*(round(float(each), 4) for each in (values[0], *np.quantile(values[1:], [0.025, 0.975]))))
