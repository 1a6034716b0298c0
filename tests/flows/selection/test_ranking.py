from hypothesis import given
from hypothesis import strategies as st

from gatewright.flows.selection.consensus import fitted, shares
from gatewright.flows.selection.published import codet, eahc
from gatewright.flows.selection.questions import table
from gatewright.flows.selection.trials import Mark

P, F, U = Mark.PASS, Mark.FAIL, Mark.UNBUILT


def test_eahc_fuses_the_pass_rate_of_compiled_tests_with_the_clusters_best_judgement():
    keys = eahc([(P, F, U), (P, F, U), (P, P, P)], [0, 1, 0])
    assert [key[0] for key in keys] == [0.7, 0.7, 0.6]
    assert keys.index(max(keys)) == 1


def test_codet_multiplies_a_clusters_size_by_its_passes():
    assert codet([(P, F), (P, U), (P, P), (F, F)]) == [2, 2, 2, 0]


@given(st.lists(st.floats(-50, 50), min_size=1))
def test_shares_add_up_to_one_and_keep_the_order(scores):
    found = shares([*scores, None])
    assert abs(sum(found) - 1) < 1e-9 and found[-1] == 0
    assert found[scores.index(max(scores))] == max(found)


def test_no_fault_counts_in_a_designs_favour():
    for weights in (fitted().tested, fitted().untested):
        assert all(weights[name] < 0 for name in ("other_reset", "idle", "unknown", "lint", "unportable", "reordered"))


def test_a_question_folds_the_steps_in_which_only_the_clock_changes():
    lines = table([{"clk": str(step % 2), "rst": str(int(step < 2))} for step in range(122)])
    assert [line.split()[0] for line in lines] == ["step", "0", "1", "2", "3", "steps", "121"]
    assert lines[5].startswith("steps 4 to 120 repeat")
