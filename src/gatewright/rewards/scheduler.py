"""Decide which of a design's testbenches get costly evaluation. Forecasts order the work; only a campaign chooses."""

import math
import random
from collections.abc import Callable, Iterator
from itertools import chain, zip_longest
from statistics import NormalDist

from gatewright.core.record import Record
from gatewright.rewards.heads import Forecast, Terms
from gatewright.rewards.stages import CHEAP, Stage

AUDIT_SHARE = 0.2

_STRATA = 3
_NEXT = dict(zip(CHEAP, (*CHEAP[1:], Stage.CAMPAIGN), strict=True))
_NORMAL = NormalDist()


class Purchase(Record, frozen=True):
    candidate: int
    stage: Stage  # a campaign includes its clean regression
    audit: bool = False


class Plan(Record, frozen=True):
    chosen: int | None  # the best of those that were evaluated in full; None if none is usable
    purchases: tuple[Purchase, ...]


def schedule(
    count: int,
    forecast: Callable[[int, Stage], Forecast],
    evaluate: Callable[[int], float | None],
    terms: Terms,
    seed: str,
    start: Stage = Stage.TEXT,
) -> Plan:
    """`forecast` runs a cheap stage. `evaluate` runs a campaign, and gives no score to an unusable testbench.

    Costs are the forecast ones and never the clock's, so the same evidence leads to the same steps.
    """
    market = _Market(count, forecast, evaluate, terms, start)
    least = terms.price / (sum(map(market.cost, market.open)) or 1)
    while market.open:
        best = max(market.open, key=lambda each: (market.gain(each) / market.cost(each), market.open[each].rank))
        if market.scores and market.gain(best) / market.cost(best) < least:
            break
        market.buy(best)
    _audit(market, random.Random(seed))
    return Plan(max(market.scores, key=market.scores.__getitem__, default=None), tuple(market.purchases))


class _Market:
    def __init__(
        self,
        count: int,
        forecast: Callable[[int, Stage], Forecast],
        evaluate: Callable[[int], float | None],
        terms: Terms,
        start: Stage,
    ) -> None:
        self._forecast, self._evaluate, self._terms = forecast, evaluate, terms
        self._stages = dict.fromkeys(range(count), start)
        self._errors: list[float] = []  # of the forecast scores
        self.open = {each: found for each in range(count) if (found := forecast(each, start)).usable}
        self.scores: dict[int, float] = {}
        self.purchases = [Purchase(each, start) for each in range(count)]
        self.spent = 0.0

    def cost(self, candidate: int) -> float:
        """The expected cost of taking it to the end."""
        found, cheap = self.open[candidate], self._terms.seconds
        return sum(cheap[each] for each in CHEAP if each > self._stages[candidate]) + found.usable * found.seconds

    def gain(self, candidate: int) -> float:
        """The regret that its campaign is expected to remove. The scores so far tell how hard the design is."""
        found, between, within = self.open[candidate], self._terms.between**2, self._terms.within**2
        shared = between / (within + between * len(self._errors))
        mean = found.score + shared * sum(self._errors)
        spread = math.sqrt(within + shared * within + found.doubt**2)
        best = max(self.scores.values(), default=0)
        return found.usable * (_excess(mean - best, spread) - _excess(mean - 1, spread))

    def buy(self, candidate: int, *, audit: bool = False) -> None:
        """Its next stage."""
        stage = self._stages[candidate] = _NEXT[self._stages[candidate]]
        before = self.open.pop(candidate)
        self.purchases.append(Purchase(candidate, stage, audit))
        self.spent += self._terms.seconds.get(stage, before.seconds)
        if stage is not Stage.CAMPAIGN:
            if (found := self._forecast(candidate, stage)).usable:
                self.open[candidate] = found
        elif (score := self._evaluate(candidate)) is not None:
            self.scores[candidate] = score
            self._errors.append(score - before.score)


def _audit(market: _Market, draw: random.Random) -> None:
    """An audit that the rest of the allowance cannot pay for is run by lot, which keeps the share on average."""
    allowance = market.spent * AUDIT_SHARE / (1 - AUDIT_SHARE)
    for candidate in _stratified(market.open, draw):
        cost = market.cost(candidate)
        if draw.random() * cost < allowance:
            while candidate in market.open:
                market.buy(candidate, audit=True)
        if (allowance := allowance - cost) <= 0:
            return


def _stratified(forecasts: dict[int, Forecast], draw: random.Random) -> Iterator[int]:
    """Those with low, middling and high forecasts take turns."""
    ranked = sorted(forecasts, key=lambda each: forecasts[each].value)
    strata = [ranked[len(ranked) * n // _STRATA : len(ranked) * (n + 1) // _STRATA] for n in range(_STRATA)]
    shuffled = [draw.sample(each, len(each)) for each in draw.sample(strata, _STRATA)]
    return (each for each in chain.from_iterable(zip_longest(*shuffled)) if each is not None)


def _excess(mean: float, spread: float) -> float:
    """The mean of the positive part of a normal variable."""
    return mean * _NORMAL.cdf(mean / spread) + spread * _NORMAL.pdf(mean / spread)
