"""What the ledger survives: other processes, kill -9 and a full disk."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gatewright.core.evidence import Limits

WRITER = """
import sys
from gatewright.core.evidence import *
from gatewright.core.run import start_run
from gatewright.core.settings import load_settings
with start_run("test", load_settings({})) as run:
    for n in range(int(sys.argv[2])):
        run.ledger.add_evidence([(f"{sys.argv[1]}{n}", Limits(), Evidence("simulate", Status.PASS, "x" * 9000))])
        print(n, flush=True)
"""
STREAMER = """
import os
from gatewright.checks.checker import Checker
from gatewright.core.run import start_run
from gatewright.core.settings import load_settings
from gatewright.tools.workers import end_workers, local_workers
from probe_check import Probe
with start_run("test", load_settings({"jobs": 1})) as run:
    stream = Checker(run).stream([Probe("done")])
    next(stream)
    print(Probe("done").key(), flush=True)
    end_workers(local_workers(1))
    os.kill(os.getpid(), 9)
"""
EXAMPLE = Path(__file__).parents[2] / "examples/fifo_wrap"


def writer(name, count):
    return subprocess.Popen([sys.executable, "-c", WRITER, name, str(count)], stdout=subprocess.PIPE, text=True)


def test_processes_that_start_together_share_a_new_ledger(request):
    writers = [writer(name, 40) for name in "abc"]
    assert [each.communicate()[0].count("\n") for each in writers] == [40] * 3
    ledger = request.getfixturevalue("run").ledger
    assert all(ledger.evidence(f"{name}{n}", Limits()) for name in "abc" for n in range(40))


def test_a_writer_that_is_killed_loses_nothing_that_it_had_stored(run):
    with writer("a", 100_000) as process:
        said = [process.stdout.readline() for _ in range(50)]
        process.kill()
        said += process.stdout
    assert all(run.ledger.evidence(f"a{int(n)}", Limits()) for n in said)


def test_streamed_evidence_is_stored_before_anyone_sees_it(run, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1] / "checks"))
    done = subprocess.run([sys.executable, "-c", STREAMER], stdout=subprocess.PIPE, text=True)
    assert done.returncode == -9 and run.ledger.evidence(done.stdout.strip(), Limits()).summary == "done"


@pytest.mark.parametrize(("variable", "room"), [("GATEWRIGHT_HOME", 0), ("TMPDIR", 16_384)])
def test_a_full_disk_is_no_verdict_and_loses_nothing(tmp_path, variable, room):
    (disk := tmp_path / "disk").mkdir()
    small = ["bwrap", "--dev-bind", "/", "/", "--size", str(8 << 20), "--tmpfs", str(disk)]
    if not shutil.which("bwrap") or subprocess.run([*small, "true"], capture_output=True).returncode:
        pytest.skip("needs bubblewrap, to make a small disk")
    script = """
        check() { "$0" -m gatewright check "$1/fifo.sv" --testbench "$1/$2" --json; }
        check "$1" counting_tb.sv; cat /dev/zero > disk/filler; truncate -s "-$2" disk/filler
        check "$1" queue_tb.sv; rm disk/filler
        check "$1" queue_tb.sv; "$0" -m gatewright runs --json
    """
    command = [*small, "--setenv", variable, str(disk), "sh", "-c", script, sys.executable, str(EXAMPLE), str(room)]
    before, full, after, runs = map(json.loads, subprocess.run(command, capture_output=True).stdout.splitlines())
    assert (before["status"], full["status"], after["status"]) == ("pass", "infrastructure_error", "pass")
    assert "full" in full["summary"]
    assert (runs["runs"][-1]["id"], runs["runs"][-1]["status"]) == (before["run"], "pass")
