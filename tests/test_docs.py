"""The manual's commands run, on a small project with the files that they name. Only the model is scripted."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from gatewright.checks.measure.liberty import built_in
from gatewright.cli.main import gatewright
from gatewright.core.evidence import Limits
from gatewright.tools import icarus

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/*/README.md"))]
# These need a cluster, public data, Verilator or minutes of training. Their own tests run them on smaller things.
ONLY_PARSED = re.compile(r"--scheduler|--lint |learn (judge|outcome|cycle)|hf:|--heads|VerilogEval_|TASK|POOL")

DESIGN = """module fifo #(parameter DATA_WIDTH = 2) (input clk, rst, push, output logic [1:0] count);
  always @(posedge clk) count <= rst ? 0 : count + push;
endmodule
"""
TESTBENCH = """module tb;
  reg clk = 0, rst = 1, push = 1; wire [1:0] count;
  fifo dut (.*);
  initial begin
    for (int n = 0; n < 20; n++) begin
      #5 clk = 1; #5 clk = 0; rst = 0;
      if (count !== n % 4) $fatal(1, "R1: count is %0d", count);
    end
    if (!$test$plusargs("quiet") && $test$plusargs("length")) $display("done");
    $display("PASS"); $finish;
  end
endmodule
"""
COCOTB = """import cocotb
from cocotb.triggers import Timer
@cocotb.test()
async def resets(dut):
    for level in (0, 1):
        dut.rst.value, dut.clk.value = 1, level
        await Timer(1, "ns")
    assert dut.count.value == 0
"""
MODEL = """#!/bin/sh
case $GATEWRIGHT_ROLE in
  requirements) echo '{"requirements": ["It counts."]}';;
  bench_* | test_writer) cat "${0%/*}/tb.sv";;
  judge) echo 'Verdict: Yes';;
  *) cat "${0%/*}/fifo.sv";;
esac
"""
WRONG, SPEC = DESIGN.replace("+ push", "- push"), "The module fifo counts pushes."
CHIP = "module chip (input clk, rst, push, output [1:0] count); arbiter inner (.*); endmodule\n"
SUITES = ("tasks", "verilog-eval-v1", "verilog-eval-v2")  # a path is preferred to a download
FILES = {
    **dict.fromkeys(("fifo.sv", "golden.sv", "counter.sv", "a.sv", "b.sv", "attempts/a.sv"), DESIGN),
    **dict.fromkeys(("new.sv", "c.sv", "attempts/b.sv"), WRONG),
    **dict.fromkeys(("rtl/timer.sv", "rtl/axis_register.v"), DESIGN),
    **dict.fromkeys(("tb.sv", "fifo_tb.sv", *(f"{suite}/fifo/testbench.sv" for suite in SUITES)), TESTBENCH),
    **dict.fromkeys(("spec.md", "new_spec.md", "fifo.md", *(f"{suite}/fifo/spec.md" for suite in SUITES)), SPEC),
    **{f"{suite}/fifo/reference.sv": DESIGN for suite in SUITES},
    **dict.fromkeys(
        ("samples.jsonl", "pool.jsonl"),
        "".join(json.dumps({"task_id": "fifo", "completion": text}) + "\n" for text in (DESIGN, WRONG)),
    ),
    "tests.jsonl": json.dumps({"task_id": "fifo", "testbench": TESTBENCH}),
    "rtl.f": "fifo.sv",
    "chip.f": "chip.sv",
    "chip.sv": CHIP + DESIGN.replace("fifo", "arbiter"),
    "scoreboard.sv": "package scoreboard; endpackage",
    "include/none.svh": "",
    "tb/test_axis_register.py": COCOTB,
    "model": MODEL,
}
EXTRA = {
    "build": {"rtl/axis_register.v": "module slice (input a, output y); assign y = a; endmodule"},
    "projects": {"gatewright.toml": 'files = "fifo.sv"\ntestbench = "tb.sv"\n[[test]]\nname = "burst"\n'},
}


def commands(page):
    blocks = re.findall(r"^```(?:sh|console)\n(.*?)^```", page.read_text().replace("\\\n", ""), re.M | re.S)
    lines = [line.removeprefix("$ ") for block in blocks for line in block.splitlines()]
    return [line for line in lines if line.startswith(("gatewright ", "mkdir ", "sed ", "cd "))]


def parse(line):
    command, rest = gatewright, shlex.split(line, comments=True)[1:]
    while isinstance(command, click.Group):
        command = command.get_command(click.Context(command), rest.pop(0))
    command.make_context("gatewright", rest)


def make_inputs(page, write, cli):
    for name, text in (FILES | EXTRA.get(page.stem, {})).items():
        write(name, text)
    Path("model").chmod(0o755)
    if page.parent.parent.name == "examples":
        shutil.copytree(page.parent, ".", dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples/fifo_wrap", "examples/fifo_wrap")
    write("cells.lib", built_in())
    if "run.fst" in page.read_text():
        dumping = TESTBENCH.replace("initial begin", "initial begin $dumpvars(0, dut);")
        icarus.compile_text(Path.cwd(), DESIGN + dumping, ["tb"], Limits())
        icarus.simulate(Path.cwd(), Limits(), waveform=True)
        shutil.move("dump.vcd", "run.fst")  # its form is told by its content
    if page.stem == "report":
        cli("check", "fifo.sv", "--testbench", "tb.sv")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands(page)], ids=lambda page: str(page.relative_to(ROOT))
)
def test_its_commands_run(page, write, cli, tmp_path, monkeypatch):
    make_inputs(page, write, cli)
    monkeypatch.setenv("GATEWRIGHT_MODEL", model := f"command:{tmp_path}/model")
    monkeypatch.setenv("BROWSER", "true")
    script = [f'gatewright() {{ "{sys.executable}" -m gatewright "$@"; echo "exit $?: $*" >&3; }}', "exec 3>exits"]
    for line in commands(page):
        if ONLY_PARSED.search(line):
            parse(line)
            continue
        line = re.sub(r"\b(anthropic|openai|local):\S+( --base-url \S+)?", model, line)
        script.append(re.sub(r"(runs|report) [\da-f]+\b", r"\1 latest", line))
    done = subprocess.run(["sh", "-c", "\n".join(script)], capture_output=True, text=True)
    exits = Path("exits").read_text().splitlines()
    assert len(exits) == sum(line.startswith("gatewright ") for line in script)
    assert not re.search(r"^error: |^INFRASTRUCTURE", done.stderr + done.stdout, re.M), done.stderr
    assert not [line for line in exits if not re.match("exit [013]:", line)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_its_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        headings = re.findall(r"^#+ (.*)", file.read_text(), re.M) if anchor else ()
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
