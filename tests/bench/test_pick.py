import json

import pytest

import gatewright
from gatewright.bench.comparison import bootstrap, paired_p

MODULE = "module gate(input a, input b, output y); assign y = {}; endmodule\n"
TEST = """module tb; reg a, b; wire y; gate dut(.*);
  initial begin for (int i = 0; i < 4; i++) begin {{a, b}} = i; #1 if (y !== ({})) $error("FAIL"); end $finish; end
endmodule
"""


@pytest.fixture
def bench(write):
    write("suite/gate/spec.md", "`y` is 1 if both `a` and `b` are.")
    write("suite/gate/testbench.sv", TEST.format("a & b"))
    pool = [("a | b", -1), ("b | a", -2), ("a & b", -3), ("a &", -4)]
    lines = [{"task_id": "gate", "completion": MODULE.format(logic), "logprob": score} for logic, score in pool]
    write("pool.jsonl", "\n".join(map(json.dumps, lines)))
    tests = [{"task_id": "gate", "testbench": TEST.format(logic)} for logic in ("a & b", "b & a", "a ^ b")]
    write("tests.jsonl", "\n".join(map(json.dumps, tests)))
    return lambda **options: gatewright.bench.pick("suite", "pool.jsonl", **options)


def test_each_selector_is_scored_by_the_golden_testbench(bench):
    result = bench(testbenches="tests.jsonl")
    rates = {name: round(each.pass_rate, 2) for name, each in result.selectors.items()}
    blind = {"random": 0.25, "compiles": 0.33, "logprob": 0, "ours_no_tests": 0}
    assert rates == blind | dict.fromkeys(("codet", "eahc_tests", "ours", "oracle"), 1)
    assert (result.false_accept, result.false_reject, result.usage.requests) == (0, 1 / 3, 0)
    assert set(result.not_run) == {"eahc", "eahc_judge", "code_reviewer", "embedding"}


def test_a_judges_gain_shows_beside_the_choice_without_it(bench, write):
    write("judge.sh", "grep -q 'a & b' && echo Verdict: Yes || echo Verdict: No\n")
    result = bench(judge_model="command:sh judge.sh", votes=1)
    assert [result.selectors[name].on_disputed for name in ("ours_no_advice", "ours", "eahc")] == [0, 1, 1]
    assert result.usage.requests == 2


def test_a_problem_with_no_usable_sample_scores_nothing(bench, write):
    write("pool.jsonl", json.dumps({"task_id": "gate", "completion": "I cannot help."}))
    assert {each.pass_rate for each in bench(testbenches="tests.jsonl").selectors.values()} == {0}


def test_the_statistics_agree_with_the_binomial():
    low, high = bootstrap([0, 1] * 50, 0)
    assert (low, high) == pytest.approx((0.4, 0.6), abs=0.02)
    assert paired_p([1] * 4, [0] * 4, 0) == pytest.approx(2 / 16, abs=0.03)
    assert paired_p([1, 0], [1, 0], 0) == 1
