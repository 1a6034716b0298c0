"""A real Dask scheduler and real workers, on loopback only."""

import json
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

import gatewright
from gatewright.core.errors import InputError
from gatewright.tools.cluster import cluster as connect

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path):
    started = []

    def start(*words):
        with Path(f"dask-{len(started)}.log").open("w") as log:
            started.append(subprocess.Popen([sys.executable, "-m", "dask", *words, *LOOPBACK], stderr=log))
        return started[-1]

    note = tmp_path / "scheduler.json"
    try:
        start("scheduler", "--port", "0", "--scheduler-file", note)
        workers = [start("worker", "--scheduler-file", note, "--no-nanny", "--nthreads", "1") for _ in range(2)]
        deadline = time.monotonic() + 60
        while not all("Registered to" in Path(f"dask-{n}.log").read_text() for n in (1, 2)):
            assert time.monotonic() < deadline, "the cluster did not start"
            time.sleep(0.1)
        yield json.loads(note.read_text())["address"], workers
        connect(json.loads(note.read_text())["address"]).shutdown()
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_worker_killed_in_mid_run_loses_nothing_and_counts_nothing_twice(suites, cluster, write):
    address, (victim, survivor) = cluster
    tasks = {f"and{n}": "&" + " " * n for n in range(6)}
    bodies = [f"wire w{n}; assign y = a {'&^'[n % 2]} b;" for n in range(10)]
    samples = [{"task_id": task, "completion": suites.module(body)} for task in tasks for body in bodies]
    finished = threading.Event()

    def kill_once_it_runs_a_program():
        while not finished.wait(0.002):
            if psutil.Process(victim.pid).children():
                victim.kill()
                break

    killer = threading.Thread(target=kill_once_it_runs_a_program)
    killer.start()
    try:
        outcomes = suites.outcomes(suites.v1(**tasks), suites.lines("s.jsonl", samples), scheduler=address, timeout=90)
    finally:
        finished.set()
        killer.join()
    assert (victim.poll(), survivor.poll()) == (-9, None)
    assert outcomes == ["pass", "mismatch"] * 30
    with closing(sqlite3.connect(".gatewright/ledger.sqlite")) as db:
        assert db.execute("SELECT count(*), count(DISTINCT key) FROM evidence").fetchone() == (66, 66)

    design, testbench = (
        write("gate.sv", suites.module(bodies[0], "gate")),
        write("tb.sv", suites.testbench("PASS", "FAIL")),
    )
    assert gatewright.check(design, testbench=testbench, scheduler=address).status == "pass"
    survivor.kill()
    write("gate.sv", suites.module(bodies[2], "gate"))
    assert gatewright.check(design, testbench=testbench, scheduler=address, timeout=0.5).status == "unknown"


def test_a_malformed_address_is_refused(suites):
    with pytest.raises(InputError, match="expected tcp://HOST:PORT"):
        suites.score(suites.v1(), suites.samples(""), scheduler="ftp://127.0.0.1:1")
