from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatewright.rewards.heads import Forecast, Terms
from gatewright.rewards.scheduler import schedule
from gatewright.rewards.stages import CHEAP, Stage

SHARE = st.floats(0, 1)


def terms(price=0.1):
    return Terms(0.1, 0.1, dict.fromkeys(CHEAP, 0.001), price)


def guess(score, usable=1.0, seconds=1.0):
    return Forecast(usable, 0, 0, score, 0.02, seconds, score)


def campaigns(plan, audit):
    return [each.candidate for each in plan.purchases if each.stage is Stage.CAMPAIGN and each.audit is audit]


def planned(forecasts, scores, price=0.1, seed=""):
    return schedule(len(scores), lambda number, stage: forecasts[number], scores.__getitem__, terms(price), seed)


@given(st.lists(st.tuples(SHARE, st.floats(0.001, 1), st.none() | SHARE), max_size=12), st.floats(0.001, 100))
def test_however_wrong_the_forecasts_the_choice_is_the_best_that_was_evaluated_in_full(candidates, price):
    scores = [score for _, _, score in candidates]
    plan = planned([guess(score, usable) for score, usable, _ in candidates], scores, price)
    bought = [*campaigns(plan, False), *campaigns(plan, True)]
    assert len(set(plan.purchases)) == len(plan.purchases)
    if plan.chosen is None:
        assert scores == [None] * len(scores)
    else:
        assert plan.chosen in bought
        assert scores[plan.chosen] == max(scores[each] for each in bought if scores[each] is not None)


def test_it_buys_the_most_gain_for_its_cost_and_stops_at_a_perfect_score():
    plan = planned([guess(0.5), guess(0.9, seconds=10), guess(0.8), guess(0.3)], [1, 1, 1, 1], price=1e-6)
    assert campaigns(plan, False) == [2]


def test_it_goes_on_only_while_the_gain_is_worth_the_price():
    forecasts, scores = [guess(0.7)] * 8, [0.7] * 8
    counts = [len(campaigns(planned(forecasts, scores, price), False)) for price in (0.01, 10)]
    assert counts == [8, 1]


def test_one_that_fails_its_smoke_test_meets_no_fault():
    def forecast(number, stage):
        return guess(0.9 - number / 2, usable=float(number or stage is not Stage.SMOKE))

    plan = schedule(2, forecast, [None, 0.4].__getitem__, terms(), "")
    assert (plan.chosen, campaigns(plan, False), campaigns(plan, True)) == (1, [1], [])


def test_a_fifth_of_the_cost_goes_to_audits_and_every_stratum_has_its_share():
    plans = [planned([guess(n / 10) for n in range(10)], [1] * 10, seed=str(seed)) for seed in range(1200)]
    audited = [each for plan in plans for each in campaigns(plan, True)]
    assert len(audited) / (len(audited) + len(plans)) == pytest.approx(0.2, abs=0.02)
    assert min(Counter(each // 3 for each in audited).values()) > len(audited) / 4
