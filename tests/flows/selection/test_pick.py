import json
from pathlib import Path

import pytest

import gatewright
from gatewright.core.errors import InputError

HEADER = "module adder(input [3:0] a, input [3:0] b, output [4:0] sum);"
SPEC = "`sum` is the sum of the 4-bit numbers `a` and `b`.\n"
RIGHT, ALSO_RIGHT, WRONG = "a + b", "b + a", "a | b"
COUNTER = """module counter(input clk, input rst, input up, output reg [2:0] n, output full);
  assign full = n == {top};
  always @(posedge clk{reset}) if (rst) n <= 0; else if (up && !full) n <= n + 1;
endmodule
"""


def adder(expression, header=HEADER):
    return f"{header}\n  assign sum = {expression};\nendmodule\n"


def expecting(a, b, total):
    return f"""module tb; reg [3:0] a = {a}, b = {b}; wire [4:0] sum; adder dut(.*);
      initial begin #1 if (sum !== {total}) $error("FAIL"); $finish; end
    endmodule\n"""


@pytest.fixture
def pick(write):
    def pick(*designs, spec=SPEC, **options):
        texts = [text if "module" in text or not text else adder(text) for text in designs]
        files = [write(f"c{number}.sv", text) for number, text in enumerate(texts)]
        return gatewright.pick(files, write("spec.md", spec), **{"model": "none", "questions": 0, **options})

    return pick


def members(result):
    return [sorted(cluster.members) for cluster in result.clusters]


def test_designs_cluster_by_behaviour_and_the_majority_wins(pick):
    result = pick(WRONG, RIGHT, ALSO_RIGHT)
    assert (result.status, result.basis, result.chosen) == ("pass", "consensus", "c1.sv")
    assert members(result) == [["c1.sv", "c2.sv"], ["c0.sv"]]
    assert sum(cluster.score for cluster in result.clusters) == pytest.approx(1, abs=0.01)


def test_unusable_candidates_are_listed_and_stop_nothing(pick):
    hangs = f"{HEADER} reg [4:0] s; assign sum = s; always @* begin s = a; while (s != 31) s = s; end endmodule"
    narrow = adder("a", HEADER.replace("[4:0]", "[3:0]"))
    result = pick("", "a +", narrow, RIGHT, hangs, f"{HEADER} initial force sum = 0; endmodule")
    reasons = {each.candidate: each.reason for each in result.rejected}
    assert result.chosen == "c3.sv"
    expected = ["empty", "does not compile", "width 4", "stopped advancing", "force"]
    assert all(words in reasons[f"c{n}.sv"] for n, words in zip((0, 1, 2, 4, 5), expected, strict=True))


def test_with_no_usable_candidate_the_command_exits_1(cli, write):
    files = write("a.sv", "module ("), write("b.sv", b"\0\1")
    done = cli("pick", *files, "--spec", write("spec.md", SPEC), "--model", "none", "--json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["chosen"], found["summary"]) == (1, None, "no candidate is usable")
    assert "binary" in found["rejected"][1]["reason"]


def test_the_header_outranks_a_majority_with_other_ports(pick, write):
    other = adder("a + c", HEADER.replace(" b,", " c,"))
    assert pick(other, other, RIGHT, header=write("header.sv", HEADER)).chosen == "c2.sv"


def test_a_portable_design_beats_its_equal_but_not_a_majority(pick):
    needs_lowering = "(a inside {[0:15]}) ? a + b : 0"
    result = pick(needs_lowering, RIGHT)
    assert (result.chosen, members(result)) == ("c1.sv", [["c0.sv", "c1.sv"]])
    assert pick(WRONG, needs_lowering, f"({needs_lowering})").chosen == "c1.sv"


def test_unknown_outputs_do_not_win_by_agreeing(pick):
    assert pick("'x", "5'bx", RIGHT).chosen == "c2.sv"


def test_a_table_in_the_specification_outweighs_a_majority(pick):
    result = pick(WRONG, "b | a", WRONG, RIGHT, spec=f"{SPEC}\n| a | b | sum |\n|---|---|---|\n| 3 | 1 | 4 |\n")
    assert result.chosen == "c3.sv"
    assert "contradicts line 3 of the specification" in result.clusters[1].notes


def test_the_stated_kind_of_reset_outweighs_a_majority(pick):
    sync, other = (COUNTER.format(top=5, reset=reset) for reset in ("", " or posedge rst"))
    assert pick(other, other, sync, spec="`rst` is a synchronous reset.").chosen == "c2.sv"


def test_tests_are_weighed_and_a_broken_or_lone_one_decides_nothing(pick, write):
    good = [write(f"t{a}.sv", expecting(a, a, 2 * a)) for a in (1, 2, 3)]
    bad = [write("lone.sv", expecting(1, 1, 1)), write("broken.sv", "module tb; adder dut(; endmodule")]
    result = pick(WRONG, "b | a", RIGHT, evidence_testbench=good + bad)
    assert (result.chosen, result.clusters[0].tests) == ("c2.sv", (1, 1, 1, 0, -1))
    assert "does not compile" in result.tests[-1].problem
    assert pick(WRONG, RIGHT, ALSO_RIGHT, "a + b + 0", evidence_testbench=bad).chosen == "c1.sv"


@pytest.mark.parametrize("prove", [None, False])
def test_a_rare_difference_is_found_by_the_solver_or_by_a_test(pick, write, prove):
    module = "module m(input [31:0] a, output y); assign y = {}; endmodule"
    test = 'module tb; wire y; m dut(32\'h5eed1234, y); initial #1 if (y !== 0) $error("FAIL"); endmodule'
    designs = module.format("a[0] || a == 32'h5eed1234"), module.format("a[0]")
    result = pick(*designs, prove=prove, evidence_testbench=[write("t.sv", test)] * (prove is False))
    assert len(result.clusters) == 2
    assert prove is None or result.chosen == "c1.sv"


def test_an_answer_becomes_a_test_that_overrules_the_majority(pick):
    designs = [COUNTER.format(top=top, reset="") for top in (2, 2, 3)]
    first = pick(*designs, questions=2)
    (question,) = first.questions
    assert question.text == "After these inputs, is `full` 1 or 0?"
    assert (question.steps[0]["rst"], len(question.steps)) == ("1", 6)

    asked = json.loads(Path(first.questions_file).read_text())
    Path("answers.json").write_text(json.dumps([asked[0] | {"answer": 0}]))
    second = pick(*designs, answers="answers.json", questions=2)
    assert (first.chosen, second.chosen, second.questions) == ("c0.sv", "c2.sv", ())
    assert [gatewright.check(name, testbench=second.testbench).status for name in ("c0.sv", "c2.sv")] == [
        "fail",
        "pass",
    ]
    assert pick(*designs[:2], answers="answers.json").status == "fail"
    assert pick(*designs, questions=2, ask=lambda question: "0").chosen == "c2.sv"
    assert pick(*designs, questions=2, ask=lambda question: "open").questions == ()
    with pytest.raises(InputError, match="does not fit the ports"):
        pick(RIGHT, answers="answers.json")


def test_nothing_is_asked_when_all_agree(pick, scripted):
    assert pick(RIGHT, ALSO_RIGHT, model=scripted(), questions=2).usage.requests == 0


def test_each_behaviour_is_judged_once_and_neither_channel_sees_the_other(pick, scripted, prompts):
    judge = scripted(("judge", "a + b", "Verdict: Yes"), ("judge", "", "**Verdict:** No"), name="judge.json")
    model = scripted(("test_writer", "", f"```\n{expecting(0, 0, 0)}```"))
    result = pick(WRONG, "b | a", f"{RIGHT} /* trust me */", model=model, judge_model=judge, tests=2)
    assert (result.chosen, [cluster.judge for cluster in result.clusters]) == ("c2.sv", [1, 0])
    assert (len(prompts("judge")), len(prompts("test_writer")), result.usage.requests) == (6, 2, 8)
    assert not any(words in prompt for prompt in prompts("judge") for words in ("module tb", "trust me"))
    assert all("assign" not in prompt and prompt.count("<example>") == 5 for prompt in prompts("test_writer"))


def test_a_models_answer_weighs_in_but_leaves_the_question_open(pick, scripted, prompts):
    result = pick("0", "1", model=scripted(("answerer", "", "Answer: 5'd1")), tests=0, votes=0, questions=1)
    assert (result.chosen, result.questions[0].model_answer, result.testbench) == ("c1.sv", "5'h1", None)
    assert "assign" not in prompts("answerer")[0]


def test_a_cap_costs_advice_but_not_the_choice(pick, scripted):
    result = pick(WRONG, RIGHT, ALSO_RIGHT, model=scripted(), max_requests=1)
    assert result.chosen == "c1.sv" and "--max-requests" in result.summary


def test_eahc_takes_the_best_judged_member_of_the_best_cluster(pick, scripted, write):
    model = scripted(("judge", "b + a", "Verdict: Yes"), ("judge", "", "Verdict: No"))
    tests = [write("t.sv", expecting(1, 1, 2))]
    result = pick(WRONG, RIGHT, ALSO_RIGHT, method="eahc", model=model, votes=1, tests=1, evidence_testbench=tests)
    assert (result.chosen, [cluster.score for cluster in result.clusters]) == ("c2.sv", [1, 0])


def test_a_candidates_own_testbench_is_passed_over(pick, write):
    result = pick(WRONG, adder(RIGHT) + expecting(1, 1, 9), evidence_testbench=write("t.sv", expecting(1, 1, 2)))
    assert (result.chosen, result.rejected, result.clusters[0].tests) == ("c1.sv", (), (1,))


def test_a_test_parts_look_alikes_whichever_comes_first(pick, write):
    module = """module m(input clk, rst, output y); reg [23:0] n; assign y = {};
      always @(posedge clk) n <= rst ? 0 : n + 1; endmodule"""
    test = """module tb; reg clk = 0, rst = 1; wire y; m dut(.*); always #1 clk = !clk;
      initial begin #2 rst = 0; #70000 if (y !== 0) $error("FAIL"); $finish; end endmodule"""
    result = pick(module.format("0"), module.format("n[15]"), evidence_testbench=write("t.sv", test))
    assert (members(result), result.tests[0].passed_by) == ([["c0.sv"], ["c1.sv"]], 1)
    assert "no other candidate behaves as it does" in result.summary


def test_of_designs_that_nothing_parts_the_most_typical_text_wins(pick):
    module = """module m(input clk, rst, output y); reg [39:0] NAME; assign y = NAME[0] FAULT;
      always @(posedge clk) NAME <= rst ? 0 : NAME + 1; endmodule"""
    faults = {"n": "&& !n[39]", "count": "", "ticks": ""}
    assert (
        pick(*(module.replace("NAME", name).replace("FAULT", fault) for name, fault in faults.items())).chosen
        == "c1.sv"
    )
