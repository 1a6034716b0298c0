"""Try a way of choosing among a design's testbenches against their labels, charging each stage what it really cost."""

from collections.abc import Callable, Iterable
from functools import cache

from gatewright.core.record import Record
from gatewright.rewards.heads import Head, Terms
from gatewright.rewards.scheduler import Purchase, schedule
from gatewright.rewards.stages import Label, Labelled, Stage


class Choice(Record, frozen=True):
    regret: float  # the best score, less that of the one chosen
    seconds: float
    campaigns: int
    audit_seconds: float = 0


class Replay:
    def __init__(self, heads: dict[Stage, Head], design: Labelled) -> None:
        self._name, self._labels = design.task_id, design.labels
        self.forecast = cache(lambda number, stage: heads[stage].forecast(design.labels[number].seen_by(stage)))

    def scheduled(self, terms: Terms, seed: int) -> Choice:
        def evaluate(number: int) -> float | None:
            campaign = self._labels[number].campaign
            return campaign.score if campaign.usable else None

        return self._charged(
            schedule(len(self._labels), self.forecast, evaluate, terms, f"{seed} {self._name}").purchases
        )

    def of_all(self) -> Choice:
        """It is not charged for features, which it does not need."""
        return self.in_turn(lambda tried: False)

    def in_turn(self, enough: Callable[[list[Label]], bool], key: Callable[[Label], float] | None = None) -> Choice:
        """Until `enough` holds of the usable ones so far. With a `key`, which reads E0, the highest goes first."""
        purchases = [Purchase(x.sample, Stage.TEXT) for x in self._labels if key]
        usable: list[Label] = []
        for each in sorted(self._labels, key=key, reverse=True) if key else self._labels:
            purchases += [Purchase(each.sample, Stage.SMOKE), Purchase(each.sample, Stage.CAMPAIGN)]
            if each.campaign.usable and enough(usable := [*usable, each]):
                break
        return self._charged(purchases)

    def _charged(self, purchases: Iterable[Purchase]) -> Choice:
        seconds, scores = {False: 0.0, True: 0.0}, []
        for each in purchases:
            label = self._labels[each.candidate]
            seconds[each.audit] += label.costly_seconds if each.stage is Stage.CAMPAIGN else label.seconds[each.stage]
            if each.stage is Stage.CAMPAIGN and label.campaign.usable:
                scores.append(label.campaign.score)
        regret = max(x.campaign.score for x in self._labels) - max(scores, default=0)
        return Choice(regret, sum(seconds.values()), len(scores), seconds[True])
