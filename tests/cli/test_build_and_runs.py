import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

PROGRAM = [sys.executable, "-m", "gatewright"]
BUILD = ["build", "spec.md", "--testbench", "tb.sv", "--model", "command:sh -c 'sleep 0.6; cat inverter.sv'"]


@pytest.fixture(autouse=True)
def task(write):
    write("spec.md", "`y` is `a` inverted.")
    write("inverter.sv", "module inverter(input a, output y); assign y = ~a; endmodule\n")
    write(
        "tb.sv",
        "module tb; reg a = 0; wire y; inverter dut(.a(a), .y(y));\n"
        'initial begin #1 if (y !== 1) $fatal(1, "wrong"); $display("PASS"); $finish; end endmodule\n',
    )


def gatewright(*arguments):
    return subprocess.run([*PROGRAM, *arguments], capture_output=True, text=True)


def test_build_shows_its_rounds_then_a_summary_and_runs_shows_them_again():
    done = gatewright(*BUILD, "--out", "out")
    assert done.returncode == 0
    assert done.stderr.splitlines()[-1] == "1.1  direct      pass     the testbench passes"
    assert "1 request to command:sh" in done.stdout and "out/inverter.sv" in done.stdout
    assert done.stdout.endswith("PASS (basis: testbench): the testbench passes\n")

    gatewright("check", "inverter.sv", "--testbench", "tb.sv")
    newest, built = json.loads(gatewright("runs", "--json").stdout)["runs"]
    assert (newest["command"], built["command"], built["status"]) == ("check", "build", "pass")
    assert built["id"] in gatewright("runs").stdout
    shown = gatewright("runs", built["id"][-6:]).stdout
    assert done.stderr.splitlines()[-1] in shown and "spec.md, tb.sv" in shown and "1 request" in shown
    assert "synthesise" in gatewright("runs", "latest").stdout
    assert gatewright("runs", "absent").returncode == 2


def test_on_a_terminal_the_view_is_live_and_stdout_stays_one_object():
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([*PROGRAM, *BUILD, "--json"], stdout=subprocess.PIPE, stderr=theirs, env=environment) as run:
        os.close(theirs)
        screen = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 4096):
                screen += chunk
        result = json.loads(run.stdout.read())
    os.close(ours)
    assert b"asking the model, 0 s" in screen and b"the testbench passes" in screen
    assert Path(result["design"]).is_file()


def test_listing_no_runs_leaves_nothing_behind():
    assert json.loads(gatewright("runs", "--json").stdout)["runs"] == []
    assert not Path(".gatewright").exists()
