"""Stored heads that forecast a testbench's fault campaign from cheap evidence. They are plain numbers in JSON."""

import math
from collections.abc import Sequence
from operator import mul
from pathlib import Path
from statistics import fmean
from typing import Annotated

import msgspec

from gatewright.core.errors import InputError
from gatewright.core.record import Record
from gatewright.core.source import StrPath, read_source
from gatewright.rewards.stages import CHEAP, Features, Stage

FORMAT = 1
_FARTHEST = 4.0  # standard deviations: a line is not followed far beyond the data that it was fitted to

_SHIPPED = Path(__file__).with_name("heads.json")

Number = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e6)]
Line = tuple[Number, ...]  # a weight for each feature, then the intercept


class Forecast(Record, frozen=True):
    usable: float  # the chance that it passes the clean design under every seed
    false_alarm: float
    complete: float  # the chance that it is usable and misses no fault
    score: float  # if it is usable
    doubt: float  # the standard deviation of `score` among the head's members
    seconds: float  # what its clean runs and campaign would cost, if it is usable
    rank: float  # the log-odds that it beats another testbench of the design are the difference of their ranks

    @property
    def value(self) -> float:
        return self.usable * self.score


class Member(Record, frozen=True):
    """Fitted to one resample of the design families."""

    usable: Line
    false_alarm: Line  # given that it is not usable
    complete: Line  # given that it is usable, as are the next two
    score: Line
    log_seconds: Line
    rank: Line


class Head(Record, frozen=True):
    scales: dict[str, tuple[Number, Positive]]  # each feature's mean and standard deviation
    members: tuple[Member, ...]

    def __post_init__(self) -> None:
        if {len(line) for each in self.members for line in msgspec.structs.astuple(each)} != {len(self.scales) + 1}:
            raise ValueError("Expected members with a weight for each feature")

    def forecast(self, features: Features) -> Forecast:
        inputs = [*standardised(self.scales, features), 1]
        rows = [[_dot(line, inputs) for line in msgspec.structs.astuple(member)] for member in self.members]
        usable, alarm, complete, scores, log_seconds, rank = zip(*rows, strict=True)
        chance = 0 if is_ruled_out(features) else _chance(usable)
        alarming = float(features.get("fails_clean") == 1) if is_ruled_out(features) else (1 - chance) * _chance(alarm)
        score = fmean(scores)
        doubt = math.sqrt(fmean((each - score) ** 2 for each in scores))
        seconds = math.exp(_within(fmean(log_seconds), -20, 20))
        return Forecast(chance, alarming, chance * _chance(complete), _within(score, 0, 1), doubt, seconds, fmean(rank))


class Terms(Record, frozen=True):
    """What the scheduler knows besides the forecasts."""

    between: Positive  # the standard deviation of the part of a score's error that a design's testbenches share
    within: Positive  # and of the rest
    seconds: dict[Stage, Positive]  # the usual cost of each cheap stage
    price: Positive  # the score that evaluating every candidate in full would have to gain to be worth its cost


class Predictor(Record, frozen=True):
    format: int
    heads: dict[Stage, Head]
    terms: Terms

    def __post_init__(self) -> None:
        if not set(self.heads) == set(self.terms.seconds) == set(CHEAP):
            raise ValueError(f"Expected a head and a cost for each of {', '.join(CHEAP)}")


class _Versioned(Record, frozen=True):
    format: int


def load_predictor(path: StrPath | None = None) -> Predictor:
    """The one that comes with Gatewright, unless `path` names another."""
    text = read_source(path or _SHIPPED).text
    try:
        if (found := msgspec.json.decode(text, type=_Versioned).format) != FORMAT:
            raise InputError(f"{path}: these heads have format {found}, not {FORMAT}; run `learn outcome` again")
        return msgspec.json.decode(text, type=Predictor)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path}: not the heads that `learn outcome` writes ({error})") from None


def is_ruled_out(features: Features) -> bool:
    """By a measurement, which no head overrides."""
    return features.get("passes_clean") == 0


def standardised(scales: dict[str, tuple[float, float]], features: Features) -> list[float]:
    """A feature that was not observed is masked: it takes its mean."""
    return [
        _within((features.get(name, mean) - mean) / spread, -_FARTHEST, _FARTHEST)
        for name, (mean, spread) in scales.items()
    ]


def _dot(line: Line, inputs: Sequence[float]) -> float:
    return math.fsum(map(mul, line, inputs))


def _chance(log_odds: Sequence[float]) -> float:
    return fmean(1 / (1 + math.exp(-_within(each, -30, 30))) for each in log_odds)


def _within(value: float, low: float, high: float) -> float:
    return max(low, min(high, value))
