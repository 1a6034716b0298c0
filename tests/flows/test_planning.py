"""Every tool is real. The model is a script that keeps its prompts and gives each role its replies in turn."""

import json
from collections import Counter
from pathlib import Path

import pytest

import gatewright
from gatewright.agents.extractor import Behaviour, Facts, Signal
from gatewright.agents.graph import TaskGraph
from gatewright.agents.planner import Task
from gatewright.core.errors import InputError

MODEL = """#!/bin/sh
n=$(ls prompts | grep -c "^$GATEWRIGHT_ROLE\\.")
cat > "$(mktemp prompts/$GATEWRIGHT_ROLE.$n.XXXXXX)"
cat "$GATEWRIGHT_ROLE.$n" 2>/dev/null || cat "$GATEWRIGHT_ROLE.last"
"""
HEADER = "module half(input a, input b, output sum, output carry);"
TESTBENCH = """module tb; reg a, b; wire sum, carry; half dut(.a(a), .b(b), .sum(sum), .carry(carry));
  initial begin
    for (int i = 0; i < 4; i++) begin {a, b} = i; #1 if ({carry, sum} !== 2'(a) + b) $fatal(1, "wrong at %0d", i); end
    $display("All tests passed");
  end
endmodule"""
PLAN = {"tasks": [{"goal": "Drive the sum.", "signals": ["sum"]}, {"goal": "Drive the carry.", "signals": ["carry"]}]}
FACTS = {
    "signals": [{"name": name, "description": f"about {name}"} for name in ("a", "sum", "carry")],
    "transitions": [
        {"description": "sum is the parity", "signals": ["sum", "a"]},
        {"description": "carry needs both", "signals": ["carry", "a"]},
    ],
}
AGREED = {"faults": []}


def design(*lines):
    return "\n".join(["```systemverilog", HEADER, *lines, "endmodule", "```"])


SUM, CARRY, WRONG = "assign sum = a ^ b;", "assign carry = a & b;", "assign carry = a | b;"
EDIT = f"<<<<<<< SEARCH\n{WRONG}\n=======\n{CARRY}\n>>>>>>> REPLACE"


@pytest.fixture
def build(write):
    Path(write("model", MODEL)).chmod(0o755)
    Path("prompts").mkdir()

    def build(script=(), **arguments):
        usual = {
            "planner": [PLAN],
            "plan_checker": [AGREED],
            "extractor": [FACTS],
            "retriever": [{"keep": []}],
            "task_coder": [design(SUM, CARRY)],
            "reviewer": [AGREED],
            "coder": [design(SUM, WRONG)],
            "repairer": [design(SUM, WRONG)],
            "debugger": ["I cannot tell."],
        }
        for role, replies in {**usual, **dict(script)}.items():
            for turn, reply in (*enumerate(replies), ("last", replies[-1])):
                write(f"{role}.{turn}", reply if isinstance(reply, str) else json.dumps(reply))
        files = write("spec.md", "A half adder."), write("tb.sv", TESTBENCH)
        return gatewright.build(files[0], testbench=files[1], model="command:./model", **arguments)

    return build


def prompts(role):
    return [path.read_text() for path in sorted(Path("prompts").glob(f"{role}.*"))]


def asked():
    return Counter(path.name.partition(".")[0] for path in Path("prompts").iterdir())


def test_each_role_hears_what_the_one_before_it_found(build):
    script = {
        "planner": [{"tasks": PLAN["tasks"][:1]}, PLAN],
        "plan_checker": [{"faults": ["The carry is missing."]}, AGREED],
        "retriever": [{"keep": [], "more": True}, {"keep": ["T1"]}, {"keep": ["T2"]}],
        "task_coder": [design("assign sum = ;"), design(SUM), design(SUM, WRONG), design(SUM, CARRY)],
        "reviewer": [{"faults": ["The carry is an or."]}],
    }
    assert build(script, force=["planner"], rounds=1).status == "pass"
    assert "The carry is missing." in prompts("planner")[1]
    near, wider, _ = prompts("retriever")
    assert "needs both" not in near and "needs both" in wider
    first, compiled, second, reviewed = prompts("task_coder")
    assert "the parity" in first and "needs both" not in first and "half.sv:2" in compiled
    assert SUM in second and "The carry is an or." in reviewed
    assert asked()["reviewer"] == 1  # the compiler was enough for the first task


@pytest.mark.parametrize(
    ("part", "changes"),
    [
        ("plan-checker", {"plan_checker": 0}),
        ("extractor", {"extractor": 0, "retriever": 0}),
        ("graph", {"retriever": 0}),
        ("task-coder", {"retriever": 0, "task_coder": 1, "reviewer": 1}),
        ("reviewer", {"reviewer": 0}),
    ],
)
def test_each_part_can_be_switched_off(build, part, changes):
    assert build(force=["planner"], without=[part]).status == "pass"
    whole = {"planner": 1, "plan_checker": 1, "extractor": 1, "retriever": 2, "task_coder": 2, "reviewer": 2}
    assert asked() == Counter(whole | changes)


def test_with_no_plan_the_design_is_written_directly(build):
    assert build({"planner": ["No."], "coder": [design(SUM, CARRY)]}, force=["planner"]).status == "pass"
    assert asked() == {"planner": 2, "coder": 1}


@pytest.mark.parametrize(("without", "winner"), [([], "plan"), (["planner"], "debug")])
def test_a_build_escalates_in_its_third_round(build, without, winner):
    steps = []
    result = build({"debugger": [EDIT]}, width=1, without=without, watch=steps.append)
    assert result.status == "pass"
    assert [step.strategy.split()[0] for step in steps if step.status] == ["direct", "repair", winner]


def test_a_forced_debugger_takes_the_repairers_place(build):
    assert build({"debugger": [EDIT]}, width=1, force=["debugger"]).status == "pass"
    assert asked() == {"coder": 1, "debugger": 1}


@pytest.mark.parametrize("arguments", [{"force": ["graph"], "without": ["extractor"]}, {"without": ["nothing"]}])
def test_parts_that_cannot_be_had_are_refused(build, arguments):
    with pytest.raises(InputError, match="--without"):
        build(**arguments)


def test_each_hop_reaches_further():
    task = Task("Count.", ("count[3:0]",))
    signals = tuple(Signal(name) for name in ("count", "en", "idle"))
    facts = Facts(signals, (Behaviour("up", ("count", "en")),), (Behaviour("then en falls"),))
    reached = [[fact.label for fact in TaskGraph([task], facts).neighbourhood(task, hops)] for hops in (1, 2, 3, 4)]
    assert reached == [["S1"], ["S1", "T1"], ["S1", "S2", "T1"], ["S1", "S2", "T1", "E1"]]
