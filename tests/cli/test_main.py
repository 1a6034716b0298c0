import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

DESIGN = "module one (output y); assign y = 1; endmodule"
TESTBENCH = "module tb; wire y; one dut (y); initial #1 assert (y); endmodule"


@pytest.mark.parametrize(
    ("design", "testbench", "status", "code"),
    [
        (DESIGN, TESTBENCH, "pass", 0),
        (DESIGN.replace("= 1", "= 0"), TESTBENCH, "fail", 1),
        (DESIGN, TESTBENCH.replace("assert", "$display"), "unknown", 3),
    ],
)
def test_the_exit_status_follows_the_one_json_object(cli, write, design, testbench, status, code):
    done = cli("check", write("d.sv", design), "--testbench", write("tb.sv", testbench), "--json")
    result = json.loads(done.stdout)
    assert (result["status"], done.returncode) == (status, code)
    assert {"basis", "summary", "run", "evidence"} <= result.keys()
    assert "nanobind" not in done.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file or directory"),
        (b" \n", "the file is empty"),
        (b"\x7fELF\0\0", "the file is binary; save it as UTF-8 text"),
        (33, "the file is larger than the limit of 32 MiB"),
    ],
)
def test_bad_input_gets_one_line_and_exit_status_2(cli, write, content, cause):
    if content is not None:
        write("d.sv", b"x" * (content << 20) if isinstance(content, int) else content)
    done = cli("check", "d.sv", "--testbench", write("tb.sv", TESTBENCH))
    assert (done.returncode, done.stdout, done.stderr) == (2, "", f"error: d.sv: {cause}\n")


@pytest.mark.parametrize("extra", [["--nonsense"], ["--jobs", "0"], ["--pass", "("], ["-D", "a b"], ["--top", "two"]])
def test_bad_usage_is_also_a_json_object(cli, write, extra):
    done = cli("check", write("d.sv", DESIGN), "--testbench", write("tb.sv", TESTBENCH), "--json", *extra)
    assert (json.loads(done.stdout)["status"], done.returncode) == ("error", 2)


def test_a_testbench_cannot_control_the_terminal(cli, write):
    testbench = TESTBENCH.replace("assert (y)", r'if (y) $error("\033]0;title\007")')
    done = cli("check", write("d.sv", DESIGN), "--testbench", write("tb.sv", testbench))
    assert "title" in done.stdout
    assert "\x1b" not in done.stdout


def test_a_terminal_that_lacks_a_letter_still_gets_the_verdict(cli, write):
    testbench = write("tb.sv", TESTBENCH.replace("assert (y)", 'if (y) $error("設計")'))
    done = cli("check", write("d.sv", DESIGN), "--testbench", testbench, env={"PYTHONIOENCODING": "latin-1"})
    assert (done.returncode, done.stdout[-3:]) == (1, "??\n")


def test_a_reader_that_has_left_does_not_turn_a_pass_into_a_failure():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([sys.executable, "-m", "gatewright", "skills", "list"], stdout=writing)
    os.close(writing)
    assert done.returncode == 0


def test_a_path_that_cannot_be_looked_at_is_bad_input(cli):
    done = cli("skills", "list", "--skills-dir", "x" * 300)
    assert (done.returncode, done.stderr) == (2, f"error: {'x' * 300}: File name too long\n")


def test_help_loads_nothing_heavy():
    heavy = ("pyslang", "jinja2", "rich", "pydantic", "rattler", "sqlite3")
    program = f"""import sys, click
from gatewright.cli.main import COMMANDS, gatewright
[gatewright.get_command(click.Context(gatewright), name) for name in COMMANDS]
print([name for name in {heavy} if name in sys.modules])"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"


def programs_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            if link.readlink().is_relative_to(folder):
                found.append((link.parent / "comm").read_text().strip())
        except OSError:
            continue
    return found


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_process_and_no_folder(write, tmp_path, ending):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    endless = write("tb.sv", TESTBENCH.replace("initial #1", "always #1"))
    command = [sys.executable, "-m", "gatewright", "check", write("d.sv", DESIGN), "--testbench", endless]
    restore = lambda: signal.signal(ending, signal.SIG_DFL)  # noqa: E731 (a background job ignores it)
    with subprocess.Popen(command, env={**os.environ, "TMPDIR": str(scratch)}, preexec_fn=restore) as process:
        while "vvp" not in programs_in(scratch):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(ending)
        assert process.wait(30) == 130
    assert (programs_in(scratch), list(scratch.iterdir())) == ([], [])


def test_doctor_shows_versions_and_how_to_mend_the_model(cli):
    done = cli("doctor", "--model", "command:no-such-program", "--json")
    findings = {each["name"]: each for each in json.loads(done.stdout)["findings"]}
    assert findings["Icarus Verilog"]["detail"].startswith("12.")
    assert (findings["Yosys"]["ok"], findings["Model"]["ok"], done.returncode) == (True, False, 3)
    assert "no-such-program" in findings["Model"]["detail"]


def test_the_parser_has_nothing_to_say_at_exit():
    done = subprocess.run([sys.executable, "-c", "from gatewright import *"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
