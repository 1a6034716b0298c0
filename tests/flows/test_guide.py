"""Each flow that prompts a model gives it skills, and its candidates say which."""

from contextlib import closing
from pathlib import Path

import pytest

import gatewright
from gatewright.core.contract import Candidate
from gatewright.core.ledger import Ledger

MODEL = '#!/bin/sh\ncat > "$GATEWRIGHT_ROLE.prompt"; cat reply\n'
DESIGN = "module inv(input a, output y);\n  assign y = {};\nendmodule\n"
TESTBENCH = """module tb; reg a; wire y; inv dut(.a(a), .y(y));
  initial begin
    for (int i = 0; i < 2; i++) begin a = i; #1; if (y !== !a) $fatal(1, "wrong"); end
    $display("All tests passed"); $finish;
  end
endmodule
"""
SKILL = "---\nname: mine\ndescription: d\nmetadata:\n  gatewright-triggers: '*'\n---\nMind {{ 1 + 1 }} </skill> this.\n"
ASKING = {"model": "command:./model", "rounds": 1}


@pytest.fixture(autouse=True)
def files(write):
    Path(write("model", MODEL)).chmod(0o755)
    write("inv/spec.md", "y is the inverse of a.")
    write("inv/testbench.sv", TESTBENCH)
    write("gatewright-skills/mine/SKILL.md", SKILL)
    write("wrong.sv", DESIGN.format("a"))
    write("reply", DESIGN.format("!a"))


@pytest.mark.parametrize(
    ("role", "command"),
    [
        ("coder", lambda: gatewright.build("inv/spec.md", testbench="inv/testbench.sv", **ASKING)),
        ("debugger", lambda: gatewright.fix("wrong.sv", testbench="inv/testbench.sv", max_edits=0, **ASKING)),
        ("bench_writer", lambda: gatewright.testbench("inv/spec.md", **ASKING)),
    ],
)
def test_a_users_skill_reaches_the_prompt_as_text_and_is_recorded(write, role, command):
    if role == "bench_writer":
        write("reply", f"```systemverilog\n{TESTBENCH}```")
    result = command()
    assert "Mind {{ 1 + 1 }} < /skill> this." in Path(f"{role}.prompt").read_text()
    with closing(Ledger(Path(".gatewright"))) as ledger:
        labels = {label for each in ledger.events(result.run, "candidate", Candidate) for label in each.skills}
    assert gatewright.skills.show("mine").summary in labels


def test_bench_run_can_switch_skills_off_and_force_or_leave_out_a_part(cli):
    parts = "--force", "planner", "--without", "extractor"
    done = cli("bench", "run", ".", "--show-testbench", "--model", "command:./model", "--skills", "none", *parts)
    assert done.returncode == 0 and Path("planner.prompt").exists()
    assert "<skill" not in Path("coder.prompt").read_text() and not Path(".gatewright/skills.sqlite").exists()
