"""Fit the heads to labelled testbenches. Only this and the baselines need scikit-learn."""

import math
import random
from collections.abc import Sequence
from itertools import permutations
from statistics import fmean, pstdev

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from gatewright.core.record import replace
from gatewright.learn.forecasting.replay import Replay
from gatewright.rewards.heads import FORMAT, Head, Line, Member, Predictor, Terms, is_ruled_out, standardised
from gatewright.rewards.stages import CHEAP, Families, Label, Labelled, Stage

COST_SHARE = 0.5  # of evaluating every testbench: the most that the scheduler should spend

_MEMBERS = 6
_PENALTY = 30.0  # on the squares of standardised weights
_PRICES = (0.01, 0.02, 0.03, 0.05, 0.08, 0.12, 0.2, 0.3, 0.5)
_LEAST = 1e-3  # of a deviation or a cost


def train(families: Families, seed: int) -> Predictor:
    designs = [design for each in families.values() for design in each]
    heads = {stage: _head(families, stage, random.Random(seed)) for stage in CHEAP}
    seconds = {stage: _positive(fmean(x.seconds[stage] for each in designs for x in each.labels)) for stage in CHEAP}
    terms = Terms(*_deviations(heads[Stage.SMOKE], designs), seconds, _PRICES[-1])
    replays = [Replay(heads, each) for each in designs]
    allowed = COST_SHARE * sum(each.of_all().seconds for each in replays)
    offers = (replace(terms, price=price) for price in _PRICES)
    frugal = (offer for offer in offers if sum(each.scheduled(offer, seed).seconds for each in replays) <= allowed)
    return Predictor(FORMAT, heads, next(frugal, terms))


def _head(families: Families, stage: Stage, draw: random.Random) -> Head:
    seen = [x.seen_by(stage) for each in families.values() for design in each for x in design.labels]
    columns = {name: [each[name] for each in seen if name in each] for name in sorted(set().union(*seen))}
    scales = {name: (round(fmean(values), 4), round(pstdev(values), 4) or 1) for name, values in columns.items()}
    rows = [
        [[(np.array(standardised(scales, x.seen_by(stage))), x) for x in design.labels] for design in each]
        for each in families.values()
    ]
    resamples = ([design for each in draw.choices(rows, k=len(rows)) for design in each] for _ in range(_MEMBERS))
    return Head(scales, tuple(_member(each, stage, len(scales)) for each in resamples))


def _member(designs: Sequence[Sequence[tuple[np.ndarray, Label]]], stage: Stage, width: int) -> Member:
    rows = [row for design in designs for row in design]
    usable = [(inputs, x) for inputs, x in rows if x.campaign.usable]
    pairs = [
        (one - other, x.campaign.score > y.campaign.score)
        for design in designs
        for (one, x), (other, y) in permutations(design, 2)
        if x.campaign.score != y.campaign.score
    ]
    return Member(
        usable=_event([(inputs, x.campaign.usable) for inputs, x in rows if not is_ruled_out(x.seen_by(stage))], width),
        false_alarm=_event([(inputs, x.campaign.false_alarm) for inputs, x in rows if not x.campaign.usable], width),
        complete=_event([(inputs, x.campaign.score == 1) for inputs, x in usable], width),
        score=_figure([(inputs, x.campaign.score) for inputs, x in usable], width),
        log_seconds=_figure([(inputs, math.log(_positive(x.costly_seconds))) for inputs, x in usable], width),
        rank=_event(pairs, width),
    )


def _event(rows: Sequence[tuple[np.ndarray, bool]], width: int) -> Line:
    happened = sum(outcome for _, outcome in rows)
    if happened in (0, len(rows)):
        return _line(np.zeros(width), math.log((happened + 1) / (len(rows) - happened + 1)))
    fitted = LogisticRegression(C=1 / _PENALTY).fit(*map(np.array, zip(*rows, strict=True)))
    return _line(fitted.coef_[0], fitted.intercept_[0])


def _figure(rows: Sequence[tuple[np.ndarray, float]], width: int) -> Line:
    if not rows:
        return _line(np.zeros(width), 0)
    fitted = Ridge(_PENALTY).fit(*map(np.array, zip(*rows, strict=True)))
    return _line(fitted.coef_, fitted.intercept_)


def _line(weights: np.ndarray, intercept: float) -> Line:
    return tuple(round(float(each), 4) for each in (*weights, intercept))


def _deviations(head: Head, designs: Sequence[Labelled]) -> tuple[float, float]:
    """Of the errors in forecast scores: between designs, and within one."""
    errors = [
        [x.campaign.score - head.forecast(x.seen_by(Stage.SMOKE)).score for x in design.labels if x.campaign.usable]
        for design in designs
    ]
    means = [fmean(each) for each in errors if each]
    rest = [error - fmean(each) for each in errors for error in each]
    within = math.sqrt(sum(each**2 for each in rest) / max(1, len(rest) - len(means)))
    return _positive(pstdev(means or [0])), _positive(within)


def _positive(value: float) -> float:
    return max(_LEAST, round(value, 4))
