import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import click
import pytest

from gatewright.cli.main import COMMANDS, gatewright

EXAMPLES = Path(__file__).parents[2] / "examples"
GITHUB = Path(__file__).parents[2] / "docs/github"
DESIGN = "module one (output y);\n\tassign y = 1;\nendmodule\n"
TESTBENCH = 'module tb; wire y; one dut (y); initial #1 if (y !== 1) $error("<y> & \\001"); endmodule'
WITH_PATH = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}


def check(cli, write, design, *more, testbench=TESTBENCH):
    return cli("check", write("my rtl/d.sv", design), "--testbench", write("tb.sv", testbench), *more)


@pytest.mark.parametrize(
    ("design", "testbench", "code", "faults"),
    [
        (DESIGN, TESTBENCH, 0, {}),
        (DESIGN.replace("assign", "logic y; initial #0.1").replace("output y", "y").replace("logic", "output logic"),
         TESTBENCH, 0, {"synthesise": "skipped"}),
        (DESIGN.replace("= 1", "= 0"), TESTBENCH, 1, {"simulate": "failure", "verdict": "failure"}),
        (DESIGN, "module tb; wire y; one dut (y); endmodule", 3, {"simulate": "error", "verdict": "error"}),
        (DESIGN, " ", 2, {"verdict": "error"}),
    ],
)  # fmt: skip
def test_junit_fails_exactly_when_the_command_does(cli, write, design, testbench, code, faults):
    assert check(cli, write, design, "--junit", "out/j.xml", "--json", testbench=testbench).returncode == code
    root = ElementTree.parse("out/j.xml").getroot()
    found = {case.get("name"): part.tag for case in root.iter("testcase") for part in case if part.tag != "system-out"}
    assert found == faults
    assert bool(int(root.get("failures")) + int(root.get("errors"))) == bool(code)


def test_junit_has_a_case_for_each_named_test(cli, write):
    check(cli, write, DESIGN, "--test", "smoke", "--test", "long", "--junit", "j.xml")
    assert {"smoke", "long"} <= {case.get("name") for case in ElementTree.parse("j.xml").iter("testcase")}


def test_junit_never_overwrites_a_source(cli, write):
    done = check(cli, write, DESIGN, "--junit", "tb.sv")
    assert (done.returncode, Path("tb.sv").read_text()) == (2, TESTBENCH)


@pytest.mark.parametrize(
    "words", [["check", "--junit", "j.xml", "--mistyped"], ["check", "--junit=j.xml", "--top"],
              ["bench", "score", "absent", "absent.jsonl", "--junit", "j.xml"]]
)  # fmt: skip
def test_a_refused_command_replaces_an_earlier_pass_but_no_other_xml(cli, write, words):
    write("j.xml", '<?xml version="1.0"?>\n<testsuites errors="0"/>')
    assert cli(*words).returncode == 2 and ElementTree.parse("j.xml").getroot().get("errors") == "1"
    write("j.xml", component := '<?xml version="1.0"?>\n<component/>')
    assert cli(*words).returncode == 2 and Path("j.xml").read_text() == component


def annotations(output):
    matchers = json.loads((GITHUB / "gatewright-matcher.json").read_text())["problemMatcher"]
    patterns = [each["pattern"][0] for each in matchers]
    found = ((pattern, re.match(pattern["regexp"], line)) for line in output.splitlines() for pattern in patterns)
    return [
        tuple(match[pattern[name]] for name in ("file", "line", "column", "severity") if name in pattern)
        for pattern, match in found
        if match
    ]


@pytest.mark.parametrize(
    ("design", "expected"),
    [
        (DESIGN.replace("= 1", "= /* größe */ nothing"), ("my rtl/d.sv", "2", "25", "error")),
        (DESIGN.replace("assign", "assign #0.1"), ("my rtl/d.sv", "2", "2", "warning")),
        (DESIGN.replace("= 1", "= 0"), ("tb.sv", "1")),
    ],
)
def test_diagnostics_name_their_place_as_the_matcher_reads_it(cli, write, design, expected):
    assert expected in annotations(check(cli, write, design).stdout)


def test_the_workflow_s_commands_gate_on_a_weak_testbench(write):
    write("rtl/fifo.sv", (EXAMPLES / "fifo_wrap/fifo.sv").read_text())
    write("tb/fifo_tb.sv", (EXAMPLES / "fifo_wrap/counting_tb.sv").read_text())
    steps = re.findall(r"run: (gatewright .*)", (GITHUB / "gatewright.yml").read_text())
    done = [
        subprocess.run(shlex.split(step), env=os.environ | WITH_PATH, capture_output=True, text=True) for step in steps
    ]
    assert [each.returncode for each in done] == [0, 1, 0]
    assert ("rtl/fifo.sv", "16", "1", "warning") in annotations(done[1].stdout)
    assert sorted(os.listdir("results")) == ["check.xml", "grade.xml", "report.html"]  # noqa: PTH208


def commands(command=gatewright, path=("gatewright",)):
    context = click.Context(command)
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield (*path, name), (inner := command.get_command(context, name))
        yield from commands(inner, (*path, name))


@pytest.mark.parametrize(("path", "command"), [pytest.param(*each, id=" ".join(each[0][1:])) for each in commands()])
def test_each_command_s_help_has_an_example_that_parses(path, command):
    shown = " ".join(command.get_help(click.Context(command)).split())
    words = shlex.split(shown.partition("Example: ")[2])
    assert tuple(words[: len(path)]) == path
    rest = words[len(path) :]
    while isinstance(command, click.Group):
        command = command.commands[rest.pop(0)]
    command.make_context(path[-1], rest)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("gatewright ch", ["check"]),
        ("gatewright bench sc", ["score"]),
        ("gatewright check --testb", ["--testbench"]),
        ("gatewright check --testbench t", ["-o default"]),
        ("gatewright bench score s", ["-o default"]),
        ("gatewright check -I r", ["-o dirnames"]),
        ("gatewright check --top r", []),
    ],
)
def test_bash_completes_commands_options_and_files(line, expected):
    script = f"""eval "$(gatewright completion bash)"; compopt() {{ echo "$1 $2"; }}
    COMP_WORDS=({line}); COMP_CWORD={line.count(" ")}; _gatewright_completion gatewright; printf '%s' "$COMPREPLY" """
    done = subprocess.run(["bash", "-c", script], env=os.environ | WITH_PATH, capture_output=True, text=True)
    assert (done.stdout.splitlines(), done.stderr) == (expected, "")


@pytest.mark.skipif(not shutil.which("fish"), reason="needs fish")
def test_fish_completes_a_command_with_its_whole_description():
    script = "gatewright completion fish | source; complete -C 'gatewright ch'"
    done = subprocess.run(["fish", "-N", "-c", script], env=os.environ | WITH_PATH, capture_output=True, text=True)
    assert done.stdout == f"check\t{COMMANDS['check']}\n"


def test_completing_a_command_s_name_loads_no_command(cli):
    asked = {"_GATEWRIGHT_COMPLETE": "bash_complete", "COMP_WORDS": "gatewright ", "COMP_CWORD": "1"}
    done = cli(env=asked | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.stdout.split() == [f"plain,{name}" for name in COMMANDS]
    assert "click" in done.stderr and "msgspec" not in done.stderr
