"""How many raw replies give a passing design, by `extract_design` and by taking the first fenced block.

Usage: python benchmarks/replies.py DATA, where DATA holds pools/raw-replies.jsonl and verilog-eval-v2/.
"""

import json
import re
import sys
import time
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

from gatewright.core.evidence import Limits
from gatewright.hdl.reply import extract_design
from gatewright.tools import icarus
from gatewright.tools.process import scratch

DATA = Path(sys.argv[1])
PROBLEMS = DATA / "verilog-eval-v2" / "dataset_code-complete-iccad2023"
LIMITS = Limits(seconds=20, stall=1)


def first_fence(reply, top, header):
    fence = re.search(r"```\w*\n(.*?)```", reply, re.DOTALL)
    code = fence[1] if fence else reply
    return code if re.search(r"^\s*module\b", code, re.MULTILINE) else header + code


@cache
def outcome(task, design):
    if design is None:
        return "none"
    harness = "".join((PROBLEMS / f"{task}_{part}.sv").read_text() for part in ("test", "ref"))
    with scratch({"all.sv": f"{harness}\n{design}\n"}) as folder:
        if not icarus.preprocess(folder, ["all.sv"], LIMITS).ok:
            return "broken"
        if not icarus.compile_text(folder, (folder / "preprocessed.sv").read_text(errors="replace"), ["tb"], LIMITS).ok:
            return "broken"
        done = icarus.simulate(folder, LIMITS)
    return "pass" if done.ok and re.search(r"^Mismatches: 0 in [1-9]", done.output, re.MULTILINE) else "wrong"


def main():
    rows = [json.loads(line) for line in (DATA / "pools" / "raw-replies.jsonl").open()]
    rows = [row for row in rows if row["completion"].strip()]
    totals, models, seconds = defaultdict(Counter), defaultdict(Counter), 0.0
    for row in rows:
        task = row["task_id"]
        arguments = (row["completion"], "TopModule", (PROBLEMS / f"{task}_ifc.txt").read_text())
        started = time.process_time()
        design = extract_design(*arguments)
        seconds += time.process_time() - started
        ours, plain = outcome(task, design), outcome(task, first_fence(*arguments))
        totals["extract_design"][ours] += 1
        totals["first fence"][plain] += 1
        models[row["model"]][ours] += 1
        if plain == "pass" != ours:
            print(f"only the first fence passes: {task} {row['model']} ({ours})")
    print(f"{len(rows)} replies that are not empty; {1000 * seconds / len(rows):.2f} ms each to extract")
    for name, counts in (totals | models).items():
        print(f"{name:20}", *(f"{kind} {counts[kind]:<5}" for kind in ("pass", "wrong", "broken", "none")))


main()
