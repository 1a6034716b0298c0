import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatewright.core.record import replace
from gatewright.rewards.composer import Campaign, Gate, Ruling, compose, shape

FAULTS, REQUIREMENTS = frozenset("abcdefgh"), frozenset({"R1", "R2", "R3"})


@st.composite
def campaigns(draw, least_killed=1):
    killed = draw(st.frozensets(st.sampled_from(sorted(FAULTS)), min_size=least_killed))
    checked = draw(st.frozensets(st.sampled_from(sorted(REQUIREMENTS))))
    passes, spent = draw(st.integers(1, 5)), draw(st.floats(0, 2))
    return Campaign(killed, FAULTS - killed, 0, len(FAULTS), REQUIREMENTS, checked, 5, passes, spent)


def test_the_parts_are_weighted():
    found = compose(Campaign(frozenset("abc"), frozenset("d"), 0, 4, REQUIREMENTS, frozenset({"R1"}), 5, 4, 0.25))
    assert found.parts == {"fault": 0.75, "requirement": 1 / 3, "robustness": 0.8, "efficiency": 0.75}
    assert found.value == pytest.approx(0.55 * 0.75 + 0.25 / 3 + 0.15 * 0.8 + 0.05 * 0.75)


def test_a_part_with_no_data_is_dropped_and_the_rest_rescaled():
    found = compose(Campaign(frozenset("a"), frozenset("b"), mutants=2, clean_runs=1, clean_passes=1))
    assert found.value == pytest.approx((0.55 * 0.5 + 0.15) / 0.7)


@pytest.mark.parametrize(("unresolved", "masked"), [(10, False), (11, True)])
def test_over_a_tenth_unresolved_is_masked(unresolved, masked):
    assert (compose(Campaign(frozenset("a"), unresolved=unresolved, mutants=100)).value is None) is masked


def test_a_design_with_no_faults_to_find_is_masked():
    assert compose(Campaign(frozenset(), mutants=3)).value is None


@given(campaigns())
def test_a_testbench_that_notices_nothing_earns_nothing_whatever_its_other_parts(campaign):
    assert 0 < compose(campaign).value <= 1
    assert compose(replace(campaign, killed=frozenset(), survived=FAULTS)).value == 0


@given(st.sampled_from([gate for gate in Gate if gate is not Gate.MISMATCH]), st.floats(-1, 2))
def test_partial_credit_is_only_for_a_mismatch_and_never_nears_a_pass(gate, agreement):
    assert compose(Ruling(gate, "", agreement)) == compose(Ruling(gate, ""))
    assert 0 <= compose(Ruling(Gate.MISMATCH, "", agreement)).value <= 0.5


@given(st.lists(campaigns(), min_size=1, max_size=4), st.floats(0, 2))
def test_a_repeated_test_adds_nothing(suite, spent):
    assert compose(suite[0], suite).value == 0
    assert compose(replace(suite[0], spent=spent, clean_passes=5), suite).value <= 0


@given(st.lists(campaigns(), min_size=1, max_size=4))
def test_marginal_credits_add_up_to_the_same_in_any_order(tests):
    def total(order):
        return sum(compose(each, order[:at]).value for at, each in enumerate(order))

    assert total(tests) == pytest.approx(total(tests[::-1]))
    assert total(tests) <= 1 + 1e-9


episodes = st.lists(st.tuples(st.floats(-1, 1), st.floats(-5, 5)), min_size=1, max_size=6)


@given(st.lists(episodes, min_size=2, max_size=4), st.floats(-5, 5), st.floats(0.1, 1))
def test_shaping_leaves_the_order_of_returns_unchanged(group, start, discount):
    def discounted(rewards):
        return sum(reward * discount**step for step, reward in enumerate(rewards))

    for episode in group:
        rewards, potentials = zip(*episode, strict=True)
        shaped = shape(rewards, [start, *potentials[1:]], discount)
        assert discounted(shaped) == pytest.approx(discounted(rewards) - start, abs=1e-9)


def test_shaping_pays_for_progress_and_keeps_a_mask():
    assert shape([0, None, 1], [0.25, 0.5, 0.75]) == [0.25, None, 0.25]
