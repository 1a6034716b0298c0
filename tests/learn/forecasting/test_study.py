import json
from pathlib import Path

import pytest
from hypothesis import given as for_all
from hypothesis import strategies as st

from gatewright.core.errors import InputError
from gatewright.learn.forecasting.baselines import Guess
from gatewright.learn.forecasting.study import folds, outcome
from gatewright.rewards.heads import load_predictor
from gatewright.rewards.stages import Campaign

SHRUG = json.dumps({"testbenches": [{"passes": 0.5, "score": 0.5}] * 3})


def test_it_labels_once_and_trains_heads_that_beat_the_rule_on_other_families(given, model, monkeypatch):
    result = outcome(**given, judge_model=model("judge", f"echo '{SHRUG}'"), judged=2)
    assert (result.families, result.testbenches, result.usable, result.false_alarms) == (6, 18, 12, 6)
    assert [result.forecasts[f"E0 {each}"].usable_pairs.value for each in ("head", "rule")] == [1, 0]
    assert (result.choices["scheduler"].regret.value, result.choices["first usable"].regret.low > 0) == (0, True)
    assert (result.usage.requests, result.judged["E0 judge"].brier.value) == (2, 0.25)
    assert {each.testbenches for each in result.judged.values()} == {6}
    assert "passes_clean" not in load_predictor(result.heads).heads["E1"].scales

    stored = given["labels"].read_text()
    Path("pool.jsonl").write_text(Path("pool.jsonl").read_text().replace("y == 1", "y == 0", 1))
    assert outcome(**given).false_alarms == 5
    assert given["labels"].read_text().removeprefix(stored).count("\n") == 1


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"mutants": 0}, "--mutants must be"),
        ({"passes": "("}, "not a regular expression"),
        ({"labels": "absent/labels.jsonl"}, "No such file"),
        ({"labels": "pool.jsonl"}, "pool.jsonl:1: "),
        ({"testbenches": "few.jsonl"}, "at least 5 design families"),
    ],
)
def test_bad_input_is_refused_before_any_labelling(given, write, change, said):
    write("few.jsonl", Path("pool.jsonl").read_text().splitlines()[0])
    with pytest.raises(InputError, match=said):
        outcome(**given | change)


@for_all(st.dictionaries(st.text(), st.lists(st.none(), min_size=1), min_size=5), st.integers(0, 9))
def test_each_family_is_held_out_once_and_then_not_trained_on(families, seed):
    splits = list(folds(families, seed))
    assert sorted(name for _, held in splits for name in held) == sorted(families)
    assert all(held and seen.keys() == families.keys() - held.keys() for seen, held in splits)


def test_calibration_and_its_interval_are_over_families():
    pytest.importorskip("numpy")
    from gatewright.learn.forecasting.measures import accuracy

    def family(usable):
        return [[(Guess(0.75, 1, 0), Campaign(usable, False, ""))] * 50]

    found = accuracy([family(True), family(True), family(True), family(False)], 0)
    assert (found.usable_calibration.value, found.brier.value) == (0, 0.1875)
    assert found.brier.low == 0.0625  # as if there were four, not 200
    assert found.pairs is None
