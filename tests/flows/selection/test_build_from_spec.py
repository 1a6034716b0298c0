import json
from pathlib import Path

import pytest

import gatewright

SPEC = "`sum` is the sum of the 4-bit numbers `a` and `b`.\n"
MODULE = "module adder(input [3:0] a, input [3:0] b, output [4:0] sum);\n  assign sum = {};\nendmodule\n"
RIGHT, WRONG = MODULE.format("a + b"), MODULE.format("a | b")
NEVER_RESET = "module count(input clk, output reg [2:0] n);\n  always @(posedge clk) n <= n + 1;\nendmodule\n"
ALWAYS_FAILS = 'module tb; wire [4:0] sum; adder dut(1, 1, sum); initial #1 if (sum !== 9) $error("FAIL"); endmodule'


@pytest.fixture
def build(write, scripted):
    return lambda *rules, spec=SPEC, **options: gatewright.build(
        write("spec.md", spec), model=scripted(*rules), **{"width": 2, **options}
    )


def test_consensus_passes_only_if_accepted_and_comes_with_a_testbench(build, write):
    result = build(("coder", "", RIGHT))
    assert (result.status, result.basis, result.usage.requests) == ("unknown", "consensus", 2)
    assert 0 < result.confidence < 1
    designs = result.design, write("wrong.sv", WRONG)
    assert [gatewright.check(each, testbench=result.testbench).status for each in designs] == ["pass", "fail"]
    assert build(("coder", "", RIGHT), accept="consensus").status == "pass"


def test_later_samples_outvote_the_first_and_a_generated_test_forces_no_repair(build, prompts):
    rules = ("coder", "Take most care", RIGHT), ("coder", "", WRONG), ("test_writer", "", ALWAYS_FAILS)
    result = build(*rules, ("judge", "", "Verdict: Yes"), width=4)
    assert Path(result.design).read_text().strip() == RIGHT.strip()
    assert not prompts("repairer")
    (question,) = json.loads(Path(result.questions_file).read_text())
    assert question["output"] == "sum" and question["answer"] is None


def test_an_example_in_the_specification_forces_a_repair(build, prompts):
    spec = f"{SPEC}For example, a = 3 and b = 1 give sum = 4.\n"
    assert build(("coder", "", WRONG), spec=spec, accept="consensus").status == "unknown"
    result = build(("coder", "", WRONG), ("repairer", "", RIGHT), spec=spec, accept="consensus")
    assert (result.status, Path(result.design).read_text().strip()) == ("pass", RIGHT.strip())
    assert "By line 2 of the specification, 'sum' is 5'h4" in prompts("repairer")[0]


def test_a_design_that_contradicts_an_answer_is_never_delivered(build, write):
    question = {"output": "sum", "width": 5, "steps": [{"a": "0001", "b": "0001"}], "answer": 2}
    result = build(("coder", "", WRONG), answers=write("answers.json", json.dumps([question])), accept="consensus")
    assert (result.status, result.design) == ("fail", None) and result.attempt


@pytest.mark.parametrize(
    ("rules", "options", "said"),
    [
        ([("coder", "", WRONG)], {"width": 1}, "no other sample"),
        ([("coder", "", WRONG)], {"max_requests": 1}, "cut short because the cap"),
        ([("coder", "", NEVER_RESET)], {}, "no simulation gave its outputs a value"),
    ],
)
def test_where_there_is_no_consensus_none_is_accepted(build, rules, options, said):
    result = build(*rules, accept="consensus", **options)
    assert (result.status, result.basis) == ("unknown", "consensus")
    assert result.design and said in result.summary
