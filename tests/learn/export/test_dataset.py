import json
import sys
from pathlib import Path

import pytest

import gatewright
from gatewright import learn
from gatewright.agents.critic import Claim
from gatewright.core.contract import Contract
from gatewright.core.errors import InputError
from gatewright.core.source import Source
from gatewright.flows.staged.critique import Critique, Finding

LOGIC = {"both": "&a", "both2": "~&a", "either": "|a", "parity": "^a"}
# It says Yes to all, which is right only for the right designs.
TEACHER = f"command:{sys.executable} -c \"print('It reads well.'); print('Verdict: Yes')\""


def design(logic):
    return f"module gate (input [1:0] a, output y);\n  assign y = {logic};\nendmodule\n"


def bench(logic):
    return f"""module tb; reg [1:0] a; wire y; gate dut (.*); // secret
  initial for (int i = 0; i < 4; i++) begin a = i; #1 if (y !== ({logic})) $fatal(1, "wrong for %b", a); end
endmodule
"""


def rows(result, kind):
    return [json.loads(line) for file in result.kinds[kind].files for line in Path(file).read_text().splitlines()]


@pytest.fixture
def pooled(write):
    for name, logic in LOGIC.items():
        write(f"suite/{name}/spec.md", f"y is {name}.")
        write(f"suite/{name}/testbench.sv", bench(logic))
        write(f"suite/{name}/reference.sv", design(logic))
    samples = {
        "both": ["&a", "&a /* again */", "a[0] & a[1]", "a[0] | a[1]", "oops oops"],
        "both2": ["~&a", "0"],
        "either": ["|a", "a != 0"],
        "parity": ["0", "1"],
    }
    lines = [json.dumps({"task_id": name, "completion": design(each)}) for name in samples for each in samples[name]]
    return {"suite": "suite", "pools": write("pool.jsonl", "\n".join(lines))}


def test_pairs_and_tasks_from_a_pool(pooled):
    found = learn.dataset(["repair", "preference", "tasks"], held_out=0.5, **pooled)
    assert (found.status, found.duplicates, found.all_pass, found.all_fail, found.families) == ("pass", 1, 1, 1, 3)
    repair, preference = (next(r for r in rows(found, k) if r["task_id"] == "both") for k in ("repair", "preference"))
    assert "a[0] | a[1]" in repair["prompt"][0]["content"] and "wrong for 01" in repair["prompt"][0]["content"]
    assert repair["completion"] == preference["chosen"] and "a[0] & a[1]" in preference["chosen"][0]["content"]
    assert "a[0] | a[1]" in preference["rejected"][0]["content"]
    assert "secret" not in json.dumps(rows(found, "repair") + rows(found, "preference"))
    tasks = rows(found, "tasks")
    assert {each["task_id"]: each["pass_rate"] for each in tasks} == {"both": 0.6, "both2": 0.5}
    assert len(found.kinds["tasks"].files) == 1  # one family, so one side
    columns = {name: [each[name] for each in tasks] for name in tasks[0]}
    assert learn.design_reward(None, [design("&a")] * 2, **columns) == [1, 0]


def test_a_teachers_reasoning_is_kept_only_where_simulation_agrees_and_is_not_paid_for_twice(pooled):
    found = learn.dataset("judge", teacher=TEACHER, **pooled)
    assert (len(rows(found, "judge")), found.disagreed, found.usage.requests) == (5, 4, 9)
    assert {each["completion"][0]["content"] for each in rows(found, "judge")} == {"It reads well.\nVerdict: Yes"}
    again = learn.dataset("judge", teacher=TEACHER, bare_verdicts=True, **pooled)
    assert again.usage.requests == 0
    assert sum(each["completion"][0]["content"] == "Verdict: No" for each in rows(again, "judge")) == 4


def test_a_task_that_is_in_a_benchmark_is_left_out(pooled, write):
    write("exam/question/spec.md", "y is both.")
    write("exam/question/testbench.sv", bench("&a"))
    found = learn.dataset("tasks", benchmarks="exam", **pooled)
    assert found.overlap == {"exam": (("both", "question", 1),)}
    assert [each["task_id"] for each in rows(found, "tasks")] == ["both2"]


def test_staged_evidence_from_a_pool_of_testbenches(pooled, write):
    lines = [json.dumps({"task_id": "both", "testbench": bench(each)}) for each in ("&a", "|a")]
    found = learn.dataset("evidence", suite="suite", testbenches=write("benches.jsonl", "\n".join(lines)))
    assert [(list(each["features"]), each["score"]) for each in rows(found, "evidence")] == [
        (["E0", "E1", "E2"], score) for score in (1, 0)
    ]


def test_a_builds_repair_and_a_critics_confirmed_finding_come_from_the_ledger(write, run):
    logic = {"coder": "a[0]", "repairer": "&a"}
    script = (
        f"import os; print({ {role: design(each) for role, each in logic.items()} }[os.environ['GATEWRIGHT_ROLE']])"
    )
    model = f"command:{sys.executable} {write('model.py', script)}"
    arguments = {"testbench": write("tb.sv", bench("&a")), "strategies": ["repair", "direct"], "width": 1}
    assert gatewright.build(write("spec.md", "y is both."), model=model, **arguments).status == "pass"
    claim = Claim(category="checker", requirement="R1", span=(1, 2), evidence="abc", confidence=0.5, test="module t;")
    run.record("contract", Contract(Source("spec.md", "y is both.")))
    run.record("critique", *(Critique(f"prompt {held}", (Finding(claim, held, ""),)) for held in (True, False)))
    found = learn.dataset()
    (repair,), (critic,) = rows(found, "repair"), rows(found, "critic")
    assert "wrong for 01" in repair["prompt"][0]["content"] and "= &a" in repair["completion"][0]["content"]
    assert critic["prompt"][0]["content"] == "prompt True" and critic["family"] == repair["family"]


def test_a_suite_with_no_specifications_is_refused_with_that_cause(write):
    problem = {"task_id": "a", "prompt": "module top_module;", "canonical_solution": "endmodule", "test": bench("&a")}
    suite = write("VerilogEval_Own.jsonl", json.dumps(problem))
    with pytest.raises(InputError, match="no specifications"):
        learn.dataset(suite=suite, pools=write("pool.jsonl", json.dumps({"task_id": "a", "completion": "endmodule"})))


def test_an_empty_ledger_is_no_success(cli):
    done = cli("learn", "dataset")
    assert done.returncode == 3 and "the ledger holds nothing" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"kinds": ["jugde"]}, "is not one of judge"),
        ({"pools": "pool.jsonl"}, "--suite goes with"),
        ({"held_out": 1}, "--held-out"),
        ({"out": "data"}, "already here"),
    ],
)
def test_bad_input_is_refused(write, arguments, words):
    write("data/tasks.test.jsonl", "kept")
    with pytest.raises(InputError, match=words):
        learn.dataset(**arguments)
