import pickle
import subprocess
import sys

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatewright.core.errors import InputError
from gatewright.rewards.heads import load_predictor
from gatewright.rewards.stages import Stage

HEAD = load_predictor().heads[Stage.SMOKE]


def test_stored_heads_need_no_learning_library():
    program = """import sys
from gatewright.rewards.heads import load_predictor
import gatewright.flows.testbench
assert 0 < load_predictor().heads["E0"].forecast({}).usable < 1
assert not {"sklearn", "numpy", "torch"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", program], check=True)


@given(st.dictionaries(st.sampled_from(sorted(HEAD.scales)), st.floats(-1e9, 1e9)))
def test_a_forecast_stays_in_range_whatever_is_seen_or_masked(features):
    found = HEAD.forecast(features)
    assert all(0 <= each <= 1 for each in (found.usable, found.false_alarm, found.score))
    assert found.complete <= found.usable
    assert found.seconds > 0


def test_no_forecast_overrides_a_failed_smoke_test():
    found = HEAD.forecast({"passes_clean": 0, "fails_clean": 1})
    assert (found.usable, found.complete, found.false_alarm) == (0, 0, 1)


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda stored: stored.update(format=2), "format 2, not 1"),
        (lambda stored: stored["heads"].pop("E1"), "a head and a cost for each"),
        (lambda stored: stored["heads"]["E0"]["members"][0]["rank"].pop(), "a weight for each feature"),
        (lambda stored: stored["terms"].update(within=0), "within"),
    ],
)
def test_damaged_heads_are_refused(write, spoil, said):
    spoil(stored := msgspec.json.decode(msgspec.json.encode(load_predictor())))
    with pytest.raises(InputError, match=said):
        load_predictor(write("heads.json", msgspec.json.encode(stored)))


def test_a_pickle_is_refused(write):
    with pytest.raises(InputError, match=r"heads\.pkl"):
        load_predictor(write("heads.pkl", pickle.dumps({"format": 1})))
