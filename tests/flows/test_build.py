"""Every tool is real. The model is a script that keeps its prompts and gives each role a fixed reply."""

import json
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import gatewright
from gatewright.core.errors import InfrastructureError, InputError

MODEL = """#!/bin/sh
cat > "$(mktemp prompts/$GATEWRIGHT_ROLE.XXXXXX)"
while [ -e "$GATEWRIGHT_ROLE.waits" ]; do sleep 0.05; done
cat "$GATEWRIGHT_ROLE.reply"
"""
HEADER = "module adder(input [3:0] a, input [3:0] b, output [4:0] sum);"
TESTBENCH = """
module tb;
  reg [3:0] a, b;
  wire [4:0] sum;
  adder dut(.a(a), .b(b), .sum(sum));
  function [4:0] secret_model(input [3:0] x, y); secret_model = x + y; endfunction
  initial begin
    for (int i = 0; i < 256; i++) begin
      {a, b} = i; #1;
      if (sum !== secret_model(a, b)) $fatal(1, "%0d and %0d gave %0d", a, b, sum);
    end
    $display("All tests passed");
    $finish;
  end
endmodule
"""
REFERENCE = f"{HEADER}\n  wire [4:0] secret_sum = a + b; // secret\n  assign sum = secret_sum;\nendmodule\n"


def design(body, header=HEADER):
    return f"{header}\n  {body}\nendmodule\n"


RIGHT, WRONG = design("assign sum = a + b;"), design("assign sum = a | b;")


@pytest.fixture
def script(write):
    write("spec.md", "# adder\n`sum` is the sum of the 4-bit numbers `a` and `b`. {{ not a template }}\n")
    write("tb.sv", TESTBENCH)
    Path(write("model", MODEL)).chmod(0o755)
    Path("prompts").mkdir()

    def script(**replies):
        for role, code in replies.items():
            write(f"{role}.reply", f"Here it is:\n```\n{code}```\n")

    return script


def build(**arguments):
    return gatewright.build("spec.md", **{"testbench": "tb.sv", "model": "command:./model", **arguments})


def prompts(role="*"):
    return [path.read_text() for path in Path("prompts").glob(f"{role}.*")]


def test_a_right_first_attempt_costs_one_request(script):
    script(coder=RIGHT)
    result = build(out="out")
    assert (result.status, result.basis, result.usage.requests) == ("pass", "testbench", 1)
    assert (result.design, result.attempt, Path(result.design).read_text()) == ("out/adder.sv", None, RIGHT)
    assert {"evidence.json", "replies.jsonl"} < {path.name for path in Path("out").iterdir()}
    assert "{{ not a template }}" in prompts()[0]


def test_a_failure_is_repaired_from_the_testbenchs_words_and_replays(script):
    script(coder=WRONG, repairer=RIGHT)
    result = build()
    assert (result.status, result.usage.requests) == ("pass", 3)
    (prompt,) = prompts("repairer")
    assert "a | b" in prompt and "1 and 1 gave 1" in prompt and "tb.sv" not in prompt

    again = build(model=f"replay:{result.replies}", home="elsewhere")
    assert (again.status, Path(again.design).read_text(), len(prompts())) == ("pass", RIGHT, 3)
    assert again.usage.recorded and "recorded" in again.summary


def test_a_c_model_is_written_and_then_translated(script):
    script(modeller="int add(int a, int b) { return a + b; }\n", coder=RIGHT)
    assert build(strategies=["c_model"]).status == "pass"
    assert "return a + b;" in prompts("coder")[0]


def test_a_failed_search_leaves_its_best_attempt_under_another_name(script):
    script(coder=design("assign sum = ;"), repairer=WRONG, modeller="{}\n")
    result = build(rounds=3, without=["planner", "debugger"])
    assert (result.status, result.design, result.usage.requests) == ("fail", None, 8)
    assert (Path(result.attempt).name, Path(result.attempt).read_text()) == ("adder.attempt.sv", WRONG)
    assert any(re.search(r"adder.sv:2:\d+: error", prompt) for prompt in prompts("repairer"))


def test_a_cap_ends_the_search_and_is_named(script):
    script(coder=WRONG, repairer=WRONG)
    result = build(max_requests=2)
    assert (result.status, result.design, len(prompts())) == ("fail", None, 2)
    assert "--max-requests" in result.summary


@pytest.mark.parametrize(
    ("attempt", "fault"),
    [
        (design("real r; always @* r = a; assign sum = $rtoi(r) + b;"), "cannot be synthesised"),
        (design("assign sum = a + b;", HEADER.replace(");", ", output spare);")), "nothing drives output 'spare'"),
    ],
)
def test_a_design_that_passes_but_is_no_whole_circuit_is_not_delivered(script, attempt, fault):
    script(coder=attempt, repairer=attempt)
    result = build(rounds=2)
    assert (result.status, result.design) == ("fail", None)
    assert "the testbench passes, but" in result.summary
    assert fault in result.summary and fault in prompts("repairer")[0]


def test_a_design_that_forges_the_verdict_is_not_delivered(script):
    script(coder=design('assign sum = 0; initial begin $display("All tests passed"); $finish; end'))
    result = build(rounds=1)
    assert result.status != "pass" and result.design is None


def test_with_no_oracle_the_design_is_unconfirmed(script):
    script(coder=design("wire unused = a[0];"), repairer=WRONG)
    result = build(testbench=())
    assert (result.status, result.basis, Path(result.design).read_text()) == ("unknown", "consensus", WRONG)
    assert result.summary.startswith("unconfirmed")


@pytest.mark.parametrize(
    "attempt",
    [
        WRONG,
        design("assign sum = a;", HEADER.replace("input [3:0] b, ", "")),
        design("assign sum = a;", HEADER.replace("adder", "other")),
        design('assign sum = 0;\n`include "tb.sv"\n`include "adder.sv"'),
        design("assign sum = tb.a;"),
        design("reg [4:0] r; always @* r = a; assign sum = r;", HEADER.replace("input [3:0] b", "output b [2]")),
    ],
)
@pytest.mark.parametrize("oracles", [("testbench",), ("reference",), ("testbench", "reference")])
def test_no_prompt_quotes_an_oracle(script, write, attempt, oracles):
    write("tb.sv", TESTBENCH.replace(".b(b)", ".b(secret_model(b, 0) ^ 5'h10)"))
    files = {"testbench": "tb.sv", "reference": write("adder.sv", REFERENCE)}
    script(coder=attempt, repairer=attempt)
    build(rounds=2, width=1, **{"testbench": (), **{name: files[name] for name in oracles}})
    assert prompts("repairer")
    assert not any("secret" in prompt for prompt in prompts())


def test_a_missing_port_is_named_to_the_model(script):
    script(coder=design("assign sum = a;", HEADER.replace("input [3:0] b, ", "")), repairer=RIGHT)
    assert build().status == "pass"
    assert "port 'b' does not exist" in prompts("repairer")[0]


def test_a_reference_alone_is_an_oracle(script, write):
    script(coder=WRONG, repairer=RIGHT)
    result = build(testbench=(), reference=write("golden.sv", REFERENCE))
    assert (result.status, result.basis, Path(result.design).read_text()) == ("pass", "proof", RIGHT)


def test_a_testbench_that_can_judge_nothing_ends_the_search_early(script, write):
    write("tb.sv", "module tb; wire [4:0] sum; adder dut(4'd1, 4'd2, sum); initial #1 $display(sum); endmodule")
    script(coder=RIGHT, repairer=RIGHT)
    result = build()
    assert (result.status, result.design, result.usage.requests) == ("unknown", None, 3)


def test_a_reply_without_code_is_asked_for_once_more(script, write):
    write("coder.reply", f"```verilog\n{HEADER}\n  assign sum =")
    result = build(rounds=1)
    assert (result.status, result.attempt, result.usage.requests) == ("fail", None, 2)
    assert sum("held no finished code" in prompt for prompt in prompts()) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"testbench": "syntax.sv"}, r"syntax\.sv:\d+"),
        ({"testbench": "undeclared.sv"}, r"undeclared\.sv:\d+"),
        ({"testbench": (), "reference": "broken.sv"}, r"broken\.sv:\d+"),
        ({"model": "none"}, "needs a model"),
        ({"rounds": 0}, "--rounds"),
        ({"strategies": ["repair"]}, "--strategy"),
    ],
)
def test_bad_input_is_refused_before_any_request(script, write, arguments, message):
    write("syntax.sv", TESTBENCH.replace("#1;", "#1 = ;"))
    write("undeclared.sv", TESTBENCH.replace("{a, b} = i", "{a, b} = nowhere"))
    write("broken.sv", design("assign sum = nowhere + ;"))
    with pytest.raises(InputError, match=message):
        build(**arguments)
    assert prompts() == []


def test_a_file_of_the_users_is_not_overwritten(script, write):
    script(coder=RIGHT)
    write("out/adder.sv", "mine")
    assert Path(build(out="out").design).read_text() == RIGHT
    assert Path("out/adder.sv").read_text() == "mine"


def test_a_run_that_lost_its_model_resumes(script):
    script(coder=WRONG)
    with pytest.raises(InfrastructureError, match="the same command resumes"):
        build()
    script(repairer=RIGHT)
    assert (build().status, len(prompts("coder"))) == ("pass", 2)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_after_a_kill_the_same_command_pays_for_no_reply_twice(script, write, ending):
    script(coder=WRONG, repairer=RIGHT)
    write("repairer.waits", "")
    command = [sys.executable, "-m", "gatewright", "build", "spec.md", "--testbench", "tb.sv", "--json"]
    command += ["--model", "command:./model"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any(line.startswith("2.2") and "fail" in line for line in process.stderr)
            while not prompts("repairer"):
                time.sleep(0.02)
            process.send_signal(ending)
            process.wait(30)
        finally:
            process.kill()
    Path("repairer.waits").unlink()
    done = subprocess.run(command, capture_output=True, text=True)
    result = json.loads(done.stdout)
    assert (done.returncode, result["usage"]["requests"], len(prompts("coder"))) == (0, 3, 2)
    assert [run.id for run in gatewright.runs().runs] == [result["run"]]
    assert [step.status for step in gatewright.runs("latest").details.steps] == ["fail", "pass", "fail"]


def test_a_repair_that_is_named_last_is_dealt_even_in_a_narrow_round(script):
    script(coder=WRONG, repairer=RIGHT)
    options = {"strategies": ["direct", "repair"], "width": 1, "rounds": 2}
    assert gatewright.build("spec.md", testbench="tb.sv", model="command:./model", **options).status == "pass"
