"""`equiv` beside a plain Yosys miter, on the distinct compiling samples of a VerilogEval pool.

    python benchmarks/equiv.py ../shared/data [--pool gpt-4o] [--every N] [--only gatewright|yosys] [--tasks]

One pair at a time, with 10 s for each. CPU time includes the programs that are run, but not Python's start-up.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

import gatewright
from gatewright.core.errors import InputError
from gatewright.core.evidence import Limits
from gatewright.hdl.lex import tokens
from gatewright.tools import yosys
from gatewright.tools.process import scratch

SECONDS = 10

# Registers start at zero: without that, the base case fails for every design that has one.
PLAIN_MITER = """
read_slang --top top_module reference.sv
rename top_module gold
read_slang --top top_module design.sv
rename top_module gate
proc
memory
async2sync
opt_clean
miter -equiv -flatten -ignore_gold_x gold gate miter
hierarchy -top miter
sat -tempinduct -prove trigger 0 -set-init-zero -enable_undef -set-def-inputs miter
"""


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def pairs(data, pool):
    """Samples are distinct if their tokens differ."""
    problems = lines(data / "verilog-eval-v1/VerilogEval_Human.jsonl")
    references = {each["task_id"]: each["prompt"] + each["canonical_solution"] for each in problems}
    distinct = {}
    samples, verdicts = lines(data / f"pools/{pool}.jsonl"), lines(data / f"pools/{pool}.verdicts.jsonl")
    for sample, verdict in zip(samples, verdicts, strict=True):
        if "compile" not in verdict["verdict"]:
            task, design = sample["task_id"], sample["completion"]
            files = {"design.sv": design, "reference.sv": references[task]}
            key = task, *(token.text for token in tokens(design))
            distinct.setdefault(key, (f"{task}#{verdict['sample']}", files, verdict["verdict"] == "pass"))
    return list(distinct.values())


def by_gatewright(folder):
    with tempfile.TemporaryDirectory() as home:  # an empty ledger
        try:
            found = gatewright.equiv(
                folder / "design.sv", folder / "reference.sv", home=home, jobs=1, timeout=SECONDS, proof_timeout=SECONDS
            )
        except InputError as error:
            return "error", str(error)
    return found.status.value, found.summary


def by_yosys(folder):
    done = yosys.run_script(folder, PLAIN_MITER, Limits(seconds=SECONDS, output_mb=1024))
    if "Induction step proven: SUCCESS" in done.output:
        return "pass", ""
    return "fail" if "model found for base case: FAIL" in done.output else "unknown", done.limit or ""


def cpu_seconds():
    return time.process_time() + sum(os.times()[2:4])


def measure(title, decide, cases, verbose):
    counts, spent = Counter(), []
    for name, files, accepted in cases:
        with scratch(files) as folder:
            cpu, wall = cpu_seconds(), time.monotonic()
            status, summary = decide(folder)
            spent.append(cpu_seconds() - cpu)
            status = status if time.monotonic() - wall <= SECONDS else "unknown"
        counts[status, accepted] += 1
        counts["before any reset"] += accepted and "before any reset" in summary
        if verbose and (status != ("pass" if accepted else "fail") or spent[-1] > 2):
            print(f"{name} {'accepted' if accepted else 'rejected'} {status} {spent[-1]:.1f} s {summary}", flush=True)
    proved, refuted = (counts[status, True] + counts[status, False] for status in ("pass", "fail"))
    accepted = sum(accepted for _, _, accepted in cases)
    print(f"{title}: decided {proved + refuted} of {len(cases)} ({(proved + refuted) / len(cases):.1%})")
    print(f"  equal {proved}, of which the golden testbench rejects {counts['pass', False]}")
    print(f"  different {refuted}, of which it accepts {counts['fail', True]} (of {accepted} that it accepts)")
    print(f"  of those, with a trace that has no reset: {counts['before any reset']}")
    print(f"  CPU {sum(spent):.0f} s, median {statistics.median(spent):.3f} s")


def find_bugs(tasks):
    bugs, start = sorted(tasks.glob("*/bug*.sv")), cpu_seconds()
    with tempfile.TemporaryDirectory() as home:
        found = [gatewright.equiv(bug, bug.with_name("reference.sv"), home=home).witness for bug in bugs]
    shortest = sum(witness.shortest for witness in found if witness)
    print(f"tasks: {sum(map(bool, found))} of {len(bugs)} bugs found, {shortest} with the shortest trace")
    print(f"  CPU {cpu_seconds() - start:.0f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pool", default="gpt-4o")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth pair")
    parser.add_argument("--only", choices=["gatewright", "yosys"])
    parser.add_argument("--verbose", action="store_true", help="list the slow pairs and those that disagree")
    parser.add_argument("--tasks", action="store_true", help="instead, look for the bugs of the tasks beside DATA")
    arguments = parser.parse_args()
    if arguments.tasks:
        find_bugs(arguments.data.parent / "tasks")
        return
    cases = pairs(arguments.data, arguments.pool)[:: arguments.every]
    for title, decide in (("gatewright", by_gatewright), ("yosys", by_yosys)):
        if arguments.only in (None, title):
            measure(title, decide, cases, arguments.verbose)


if __name__ == "__main__":
    main()
