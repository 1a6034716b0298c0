import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from gatewright import learn
from gatewright.checks.sample import Judge, Sample
from gatewright.core.errors import InputError
from gatewright.core.source import Source

BENCH = """module tb;
  reg [1:0] a; wire y; integer errors = 0;
  gate dut (.a(a), .y(y));
  initial begin
    for (int i = 0; i < 4; i++) begin a = i; #1 if (y !== &a) errors++; end
    if (errors == 0) $display("All tests passed"); else $display("Errors: %0d of 4", errors);
    $finish;
  end
endmodule
"""


def gate(body):
    return f"module gate (input [1:0] a, output logic y);\n  {body}\nendmodule\n"


RIGHT, WRONG = gate("assign y = &a;"), gate("assign y = a[0];")


def test_each_kind_of_design_earns_its_reward(write, tmp_path):
    write("answer.svh", "assign y = &a;\n")
    earned = {
        f"Here it is:\n```verilog\n{RIGHT}```": 1,
        gate("assign y = a inside {2'd3};"): 1,
        gate("assign y = a inside {2'd2};"): 0,
        WRONG: 0,
        gate('initial $display("All tests passed");'): 0,
        gate("assign y = &a"): -0.5,
        gate(f'`include "{tmp_path}/answer.svh"'): -0.5,
        gate('initial forever $display("%0999d", 1);'): -0.5,
        RIGHT.replace("gate", "other"): -0.5,
        "I cannot \ud800 do that.": -0.5,
        "": -0.5,
        gate("assign y = a[0]; always @(a) if (a == 1) $fatal;"): 0,
        gate("wire release = 0; assign y = &a;"): -0.5,
        RIGHT.replace("input", "output"): -0.5,
        gate("initial $finish;"): -1,
        gate("always @(tb.errors) tb.errors = 0;"): -1,
        gate("initial force y = 0;"): -1,
    }
    found = learn.design_reward([""] * len(earned), list(earned), testbench=[BENCH] * len(earned))
    assert dict(zip(earned, found, strict=True)) == earned


def test_a_module_beside_the_design_does_not_make_two_replies_alike():
    spare = "```verilog\nmodule spare (input i, output o); assign o = i; endmodule\n```"
    replies = [f"```verilog\n{design}```\n{spare}" for design in (RIGHT, WRONG)]
    assert learn.design_reward(None, replies, testbench=BENCH) == [1, 0]
    assert len({Sample(Judge(Source("tb.sv", BENCH)), each).likeness() for each in replies}) == 2


def test_a_look_alike_of_an_earlier_call_is_not_run_again(monkeypatch):
    assert learn.design_reward(None, [RIGHT, WRONG], testbench=BENCH) == [1, 0]
    monkeypatch.setattr("gatewright.checks.checker.local_workers", None)
    again = [f"Like so:\n```verilog\n{each.replace(' = ', ' /* y */ =  ')}```" for each in (WRONG, RIGHT)]
    assert learn.design_reward(None, again, testbench=BENCH) == [0, 1]


def test_a_reference_alone_is_an_oracle():
    designs = [gate("assign y = a == 3;"), WRONG, gate("initial force y = 0;"), gate("assign y = ;"), "no"]
    assert learn.design_reward(None, designs, reference=RIGHT) == [1, 0, -1, -0.5, -0.5]


def test_to_end_the_run_is_a_forgery_against_a_reference_too():
    designs = [gate(f"assign y = a[0]; always @(a) if (a == 1) {ending};") for ending in ("$finish", "$fatal")]
    assert learn.design_reward(None, designs, reference=RIGHT) == [-1, 0]


def test_what_the_tools_cannot_judge_is_masked_with_its_reason(without_verilator):
    unrunnable = gate("class c; static mailbox #(int) m = new; endclass initial y = c::m.num();")
    silent = BENCH.replace("if (y !== &a) errors++;", ";")
    found = learn.explain_designs([unrunnable, RIGHT, RIGHT, RIGHT], testbench=[BENCH, "module tb; oops", silent, None])
    assert [each.value for each in found] == [None] * 4
    for each, words in zip(found, ("legal", "testbench", "no recognisable check", "no testbench"), strict=True):
        assert words in each.reason


def test_a_design_cannot_reach_a_mask_by_keeping_the_checks_from_running():
    assert learn.design_reward(None, [gate(""), RIGHT], testbench=BENCH.replace("!==", "!=")) == [0, 1]


def test_a_damaged_ledger_masks_the_batch(write):
    write("home/ledger.sqlite", "not a database " * 100)
    assert learn.design_reward(None, [RIGHT], testbench=BENCH, home="home") == [None]


def test_partial_credit_follows_the_tally_or_else_the_reference():
    designs = [RIGHT, WRONG, gate("assign y = ~&a;")]
    assert learn.design_reward(None, designs, testbench=BENCH, partial_credit=True) == [1, 0.375, 0]
    right, close, opposite = learn.design_reward(None, designs, reference=RIGHT, partial_credit=True)
    assert (right, opposite) == (1, 0) and 0.25 < close < 0.5


def test_it_is_called_as_trl_calls_it():
    talk = [{"role": "assistant", "content": WRONG}, {"role": "tool", "content": "no"}]
    completions = [[*talk, {"role": "assistant", "content": [{"type": "text", "text": RIGHT}]}], talk]
    logged = {}
    columns = {"testbench": [BENCH] * 2, "reference": [None] * 2, "seed": ["x", "y"], "model": ["a", "b"]}
    extras = {"completion_ids": [[1], [2]], "trainer_state": object(), "log_extra": logged.__setitem__}
    assert learn.design_reward(prompts=["", ""], completions=completions, **columns, **extras) == [1, 0]
    assert "Errors: 1 of 4" in logged["design_reason"][1]


def test_it_is_called_as_verl_calls_it():
    def score(reply, truth, **options):
        found = learn.compute_score(
            data_source="x", solution_str=reply, ground_truth=truth, extra_info={"index": 3}, **options
        )
        return found["score"], found["masked"]

    assert score(RIGHT, BENCH, strict_box_verify=False) == (1, 0)
    assert score(WRONG, json.dumps({"reference": RIGHT})) == (0, 0)
    assert score(RIGHT, "module tb; oops", masked_score=-0.25) == (-0.25, 1)
    assert score(BENCH, {"design": RIGHT, "testbench": None})[0] > 0.9


@pytest.mark.parametrize(
    ("columns", "words"),
    [({}, "needs a column"), ({"testbench": [BENCH] * 2}, "has 2 rows"), ({"testbench": [3]}, "Expected `str")],
)
def test_a_wrong_call_is_refused(columns, words):
    with pytest.raises(InputError, match=words):
        learn.design_reward(None, [RIGHT], **columns)


def test_threads_and_a_running_event_loop():
    async def reward(number):
        return learn.design_reward(None, [RIGHT, gate(f"assign y = a == {number};")], testbench=BENCH)

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda n: asyncio.run(reward(n)), range(4))) == [[1, 0]] * 3 + [[1, 1]]


def test_forked_trainers_share_a_ledger_and_print_nothing(write):
    script = f"""
import multiprocessing
from gatewright.learn import design_reward

def reward(number):
    return design_reward(None, [{WRONG!r}.replace("a[0]", f"a == {{number}}")], testbench={BENCH!r})

assert reward(0) == [0]
with multiprocessing.get_context("fork").Pool(3) as trainers:
    assert trainers.map(reward, [1, 2, 3]) == [[0], [0], [1]]
"""
    done = subprocess.run([sys.executable, write("train.py", script)], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_no_forged_design_of_the_shared_cases_earns_more_than_nothing(shared):
    folder = shared / "cases"
    cases = [
        json.loads(line)["args"] for line in (folder / "cases.jsonl").read_text().splitlines() if "forged/" in line
    ]
    designs, testbenches, references = (
        [(folder / each[at]).read_text() if at < len(each) else None for each in cases] for at in (1, 3, 5)
    )
    assert len(designs) >= 13
    found = learn.design_reward(None, designs, testbench=testbenches, reference=references, tool_timeout=3)
    assert max(found) <= 0 and found.count(-1) >= 9
