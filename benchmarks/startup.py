"""Start-up, completion and a repeated `check`, beside `python -c pass`. Usage: python benchmarks/startup.py"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLE = Path(__file__).parent.parent / "examples/crc16"
GATEWRIGHT = Path(sys.executable).with_name("gatewright")
REPEATS = 21
TAB = ("env", "_GATEWRIGHT_COMPLETE=bash_complete")


def seconds(*command: object) -> float:
    started = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return time.perf_counter() - started


with tempfile.TemporaryDirectory() as folder:
    os.environ["GATEWRIGHT_HOME"] = folder
    testbench = ("--testbench", EXAMPLE / "testbench.sv")
    replay = ("--model", f"replay:{EXAMPLE / 'replies.jsonl'}")
    seconds(GATEWRIGHT, "build", EXAMPLE / "spec.md", *testbench, *replay, "--out", folder)
    commands = {
        "python -c pass": (sys.executable, "-c", "pass"),
        "gatewright --version": (GATEWRIGHT, "--version"),
        "gatewright check --help": (GATEWRIGHT, "check", "--help"),
        "gatewright check, repeated": (GATEWRIGHT, "check", Path(folder, "crc16.sv"), *testbench),
        "Tab, for a command": (*TAB, "COMP_WORDS=gatewright ch", "COMP_CWORD=1", GATEWRIGHT),
        "Tab, for an option": (*TAB, "COMP_WORDS=gatewright check --te", "COMP_CWORD=2", GATEWRIGHT),
    }
    rounds = [[seconds(*command) for command in commands.values()] for _ in range(REPEATS)]

medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
for name, median in zip(commands, medians, strict=True):
    print(f"{name:<28} {median * 1000:4.0f} ms  {median / medians[0]:4.1f} times")
