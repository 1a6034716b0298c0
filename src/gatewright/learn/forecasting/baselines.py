"""What the heads are compared with: a fixed rule, a tabular model and a generic judge."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from gatewright.agents.forecaster import forecast_testbenches
from gatewright.checks.checker import threads
from gatewright.core.record import digest
from gatewright.learn.forecasting.pools import Pool
from gatewright.models.model import Model
from gatewright.rewards.heads import Head, Terms, standardised
from gatewright.rewards.stages import Features, Label, Stage

_JUDGED_TOGETHER, _AT_ONCE = 4, 16


class Guess(NamedTuple):
    usable: float
    score: float  # if it is usable
    rank: float
    complete: float | None = None
    false_alarm: float | None = None
    deviation: float | None = None  # of `score`


Guesser = Callable[[Sequence[Features]], list[Guess]]


def of_head(head: Head, terms: Terms) -> Guesser:
    def guess(features: Features) -> Guess:
        found = head.forecast(features)
        deviation = (terms.between**2 + terms.within**2 + found.doubt**2) ** 0.5
        return Guess(found.usable, found.score, found.rank, found.complete, found.false_alarm, deviation)

    return lambda rows: list(map(guess, rows))


def rule_rank(features: Features) -> float:
    """Of those that no stage has ruled out, the longer is the better."""
    return features["tokens"] - 100 * _ruled_out(features)


def fixed_rule(labels: Sequence[Label], stage: Stage) -> Guesser:
    """Its two constants are the averages of `labels`."""
    usable = fmean([x.campaign.usable for x in labels if not _ruled_out(x.seen_by(stage))] or [0])
    score = fmean([x.campaign.score for x in labels if x.campaign.usable] or [0])
    return lambda rows: [Guess(0 if _ruled_out(each) else usable, score, rule_rank(each)) for each in rows]


def tabular_model(labels: Sequence[Label], stage: Stage, head: Head, seed: int) -> Guesser:
    """Random forests on the inputs of `head`."""
    from sklearn.ensemble import RandomForestRegressor

    def forest(rows: Sequence[Label], target: Callable[[Label], float]) -> RandomForestRegressor:
        trees = RandomForestRegressor(50, min_samples_leaf=5, max_features=0.33, random_state=seed)
        return trees.fit([standardised(head.scales, x.seen_by(stage)) for x in rows], list(map(target, rows)))

    usable = forest(labels, lambda x: x.campaign.usable)
    score = forest([x for x in labels if x.campaign.usable] or labels, lambda x: x.campaign.score)

    def guess(rows: Sequence[Features]) -> list[Guess]:
        inputs = [standardised(head.scales, each) for each in rows]
        return [Guess(p, s, p * s) for p, s in zip(usable.predict(inputs), score.predict(inputs), strict=True)]

    return guess


def _ruled_out(features: Features) -> bool:
    return not features.get("passes_clean", not features.get("does_not_compile"))


def generic_judge(model: Model, pools: Sequence[Pool], designs: int, seed: int) -> dict[tuple[str, int], Guess]:
    """One request for each of a random few designs, about a random few of its testbenches."""

    def ask(pool: Pool) -> dict[tuple[str, int], Guess]:
        numbers = sorted(range(len(pool.testbenches)), key=lambda n: digest(seed, pool.task_id, n))[:_JUDGED_TOGETHER]
        said = forecast_testbenches(model.at(pool.task_id), pool.brief, [pool.testbenches[n] for n in numbers])
        return {
            (pool.task_id, n): Guess(each.passes, each.score, each.passes * each.score)
            for n, each in zip(numbers, said, strict=False)
        }

    with threads(_AT_ONCE) as each, model.interruptible():
        answers = each(ask, sorted(pools, key=lambda pool: digest(seed, pool.task_id))[:designs])
    return {place: guess for answer in answers for place, guess in answer.items()}
