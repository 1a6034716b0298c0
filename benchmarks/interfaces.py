"""Time each command through the CLI, Python and MCP, beside what one would run by hand, with peak memory.

Usage: python benchmarks/interfaces.py DATA SHA256 [--only REGEX]

The small input is RTLLM's calendar and the large one the core of secworks/sha256; for `bench` and `learn` they are 100
and 1,000 samples of a pool. Each cell starts from an empty ledger, with one job. A model is a program that prints a
fixed reply, so those rows time the tools alone.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import anyio
from equiv import PLAIN_MITER
from mcp import Client, StdioServerParameters

from gatewright.server.calls import TOOLS
from gatewright.tools import icarus, yosys
from gatewright.tools.install import require

GATEWRIGHT = str(Path(sys.executable).with_name("gatewright"))
PATH = ":".join([*(str(require(each.PACKAGE).prefix / "bin") for each in (icarus, yosys)), os.environ["PATH"]])
SUITE = "VerilogEval_Human.jsonl"
PATIENCE = 60  # seconds for one cell
CALL = """
import functools, json, sys, time, gatewright
function, (given, named) = functools.reduce(getattr, sys.argv[1].split(), gatewright), json.loads(sys.argv[2])
started = time.perf_counter()
status = function(*given, **named).status
print(json.dumps({"status": status, "seconds": time.perf_counter() - started}))
"""
# A process starts out with its parent's peak memory, so a small one stands between.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stderr=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""
SIMULATE = "iverilog -g2012 {0} testbench.v && vvp -n a.out"
SYNTHESISE = "yosys -q -p 'read_verilog -sv design.sv; synth -flatten -auto-top{0}'"


class Case(NamedTuple):
    command: str
    given: list[str]
    named: dict[str, object]
    by_hand: str  # a shell command
    peer: str
    served: str | None = None  # its name as an MCP tool
    after: bool = False  # it reads the ledger of a `check`


def repeat(count, command):
    return f"for n in $(seq {count}); do {command}; done"


def design_cases():
    tested, offline = {"testbench": "testbench.v"}, {"testbench": "testbench.v", "model": "none"}
    right, wrong = SIMULATE.format("design.sv"), SIMULATE.format("wrong.sv")
    checked, idle = f"{right} && {SYNTHESISE.format('')}", f"{sys.executable} -c pass"
    pairs = ["design.sv", "wrong.sv"]
    return [
        Case("check", ["design.sv"], tested, checked, "simulate, synthesise", "check"),
        Case("equiv", ["wrong.sv"], {"reference": "design.sv"}, "yosys -q -s miter.ys", "Yosys miter", "equiv"),
        Case("trace", ["wrong.sv"], tested, wrong, "simulate", "trace"),
        Case("fix", ["wrong.sv"], offline, repeat(100, wrong), "simulate 100 edits", "fix"),
        Case("grade", ["design.sv"], {**tested, "mutants": 40}, repeat(40, wrong), "simulate 40 mutants", "grade"),
        Case("pick", pairs, {"spec": "spec.md", "model": "none"}, f"{right}; {wrong}", "simulate both", "pick"),
        Case("optimize", ["design.sv"], {"model": "none"}, repeat(16, SYNTHESISE.format("")), "synthesise 16 times"),
        Case("build", ["spec.md"], {**tested, "model": "command:cat design.sv"}, checked, "simulate, synthesise"),
        Case(
            "testbench",
            ["spec.md"],
            {**tested, "design": "design.sv", "mutants": 20, "rounds": 1, "model": "command:cat testbench.v"},
            repeat(40, wrong),
            "simulate 40 mutants",
        ),
        Case("report", [], {}, idle, "start Python", after=True),
        Case("runs", [], {}, idle, "start Python", after=True),
        Case("skills list", [], {}, idle, "start Python"),
        Case("doctor", [], {"model": "none"}, idle, "start Python"),
    ]


def pool_cases():
    loop = 'for each in plain/*; do iverilog -g2012 -s tb "$each" && timeout 30 vvp -n a.out; done'
    dataset = {"suite": SUITE, "pools": "pool.jsonl"}
    return [
        Case("bench score", [SUITE, "pool.jsonl"], {}, loop, "simulate each"),
        Case("learn dataset", ["tasks"], dataset, loop, "simulate each"),
    ]


def design_files(sources, testbench, top, right, wrong):
    text = "".join(file.read_text() for file in sources).replace(f"verified_{top}", top)
    assert text.count(right) == 1
    miter = PLAIN_MITER.replace("top_module", top).replace("design.sv", "wrong.sv").replace("reference.sv", "design.sv")
    return {file.name: file.read_text() for file in testbench.parent.glob("*.txt")} | {
        "design.sv": text,
        "wrong.sv": text.replace(right, wrong),
        "testbench.v": testbench.read_text(),
        "spec.md": f"The module {top}.",
        "miter.ys": miter,
    }


def pool_files(data, problems):
    suite = (data / "verilog-eval-v1/VerilogEval_Human.jsonl").read_text().splitlines()[1::3][:problems]
    tests = {each["task_id"]: each["test"] for each in map(json.loads, suite)}
    pool = map(json.loads, (data / "pools/claude-3.5-sonnet.jsonl").read_text().splitlines())
    pool = [each for each in pool if each["task_id"] in tests]
    return {f"plain/{n}.sv": f"{tests[each['task_id']]}\n{each['completion']}" for n, each in enumerate(pool)} | {
        SUITE: "\n".join(suite),
        "VerilogDescription_Human.jsonl": (data / "verilog-eval-v1/VerilogDescription_Human.jsonl").read_text(),
        "pool.jsonl": "\n".join(map(json.dumps, pool)),
    }


def timed(command, folder, patience=PATIENCE):
    """Its seconds by the clock, the megabytes of its largest process, and what it printed."""
    environment = {**os.environ, "PATH": PATH} if command[0] == "sh" else None
    measured = [sys.executable, "-S", "-c", MEASURE, "timeout", str(patience), *command]
    done = subprocess.run(measured, cwd=folder, env=environment, capture_output=True)
    seconds, kilobytes = done.stderr.split()
    return float(seconds), int(kilobytes) // 1024, done.stdout


def fresh(case, folder):
    shutil.rmtree(folder / ".gatewright", ignore_errors=True)
    if case.after:
        timed([GATEWRIGHT, "check", "design.sv", "--testbench", "testbench.v"], folder)
    return folder


async def through_mcp(case, folder):
    async with Client(
        StdioServerParameters(command=GATEWRIGHT, args=["mcp"], cwd=folder, env=dict(os.environ))
    ) as client:
        await client.list_tools()
        await anyio.sleep(1)  # an agent does not call at the instant at which the server starts
        named = {name: value for name, value in case.named.items() if name in TOOLS[case.served].__struct_fields__}
        started = time.perf_counter()
        result = await client.call_tool(
            case.served, {"candidates" if "spec" in named else "files": case.given, **named}
        )
        return time.perf_counter() - started, result.structured_content["status"]


def row(case, size, folder, by_hand):
    options = [f"--{name.replace('pools', 'pool')}={value}" for name, value in case.named.items()]
    command = [GATEWRIGHT, *case.command.split(), *case.given, *options, "--json"]
    cli, memory, printed = timed(command, fresh(case, folder), 5 * PATIENCE)
    given = [case.given] if case.command in ("pick", "learn dataset") else case.given
    command = [sys.executable, "-c", CALL, case.command, json.dumps([given, case.named])]
    python = json.loads(timed(command, fresh(case, folder), 5 * PATIENCE)[2] or '{"status": "error", "seconds": 0}')
    mcp, served = anyio.run(through_mcp, case, fresh(case, folder)) if case.served else (None, None)
    statuses = {json.loads(printed)["status"], python["status"], served or python["status"]}
    if case.by_hand not in by_hand:
        by_hand[case.by_hand] = timed(["sh", "-c", case.by_hand], folder)[:2]
    peer, peer_memory = by_hand[case.by_hand]
    over = "over " * (peer >= PATIENCE)
    cells = [f"`{case.command}`", size, "/".join(sorted(statuses)), f"{cli:.2f}", f"{python['seconds']:.2f}"]
    cells += [
        f"{mcp:.2f}" if mcp else "",
        memory,
        case.peer,
        f"{over}{peer:.2f}",
        peer_memory,
        f"{over}{peer / cli:.2g}",
    ]
    return f"| {' | '.join(map(str, cells))} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sha256", type=Path)
    parser.add_argument("--only", default="", help="a pattern for 'COMMAND SIZE'")
    given = parser.parse_args()
    os.environ |= {"GATEWRIGHT_JOBS": "1", "GATEWRIGHT_HOME": ".gatewright"}
    calendar, core = next(given.data.glob("rtllm/**/calendar")), given.sha256 / "src"
    small = [calendar / "verified_calendar.v"], calendar / "testbench.v", "calendar", "Mins + 1", "Mins + 2"
    large = sorted(core.glob("rtl/sha256_*.v")), core / "tb/tb_sha256_core.v", "sha256_core", "d_reg + t1", "d_reg - t1"
    inputs = [
        ("small", design_cases(), design_files(*small)),
        ("large", [each for each in design_cases() if each.peer != "start Python"], design_files(*large)),
        ("small", pool_cases(), pool_files(given.data, 5)),
        ("large", pool_cases(), pool_files(given.data, 50)),
    ]
    print("| command | input | status | CLI, s | Python, s | MCP, s | MB | by hand | s | MB | by hand ÷ CLI |")
    print("|---" * 11 + "|")
    for size, cases, files in inputs:
        with tempfile.TemporaryDirectory() as name:
            folder, by_hand = Path(name), {}
            for file, text in files.items():
                (folder / file).parent.mkdir(exist_ok=True)
                (folder / file).write_text(text)
            for case in cases:
                if re.search(given.only, f"{case.command} {size}"):
                    print(row(case, size, folder, by_hand), flush=True)


if __name__ == "__main__":
    main()
