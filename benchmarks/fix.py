"""How many bugs `fix` repairs, and how many of those repairs are correct.

    python benchmarks/fix.py tasks ../shared/tasks --oracle testbench
    python benchmarks/fix.py pool ../shared/data --pool gpt-4o-mini --sample 100
    python benchmarks/fix.py cirfix RTL_REPAIR --oracle reference --results tools.jsonl
    python benchmarks/fix.py cirfix RTL_REPAIR --oracle reference --left-by tools.jsonl --max-edits 0 --model M

It prints one line of JSON for each bug, and then the totals. A repair is correct if `equiv` proves it equal to the
reference and, for CirFix, the project's own testbench logs the same values with it under plain Icarus.
`correct_untimed` also counts those that are proved once `#` delays are taken out of both, as a synthesiser does: some
faulty files have a delay that their original lacks, and `equiv` gives no proof where a delay could matter.
"""

import argparse
import json
import os
import random
import re
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import cirfix

import gatewright
from gatewright.bench.estimate import interval
from gatewright.bench.suites import read_suite
from gatewright.core.errors import GatewrightError
from gatewright.hdl.lex import tokens
from gatewright.hdl.reply import extract_design
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.hdl.spelling import spelling

LIMITS = {"max_edits": int, "search_time": float, "timeout": float, "tool_timeout": float, "rounds": int, "width": int}


class Bug(NamedTuple):
    name: str
    design: list[Path]
    testbench: list[Path]
    reference: list[Path]
    project: cirfix.Bug | None = None


def tasks_bugs(arguments, work):
    for bug in sorted(arguments.folder.glob("*/bug*.sv")):
        oracles = ([bug.with_name(each)] for each in ("testbench.sv", "reference.sv"))
        yield Bug(f"{bug.parent.name}/{bug.stem}", [bug], *oracles)


def pool_bugs(arguments, work):
    """Distinct apart from layout and comments, in a seeded order."""
    suite = read_suite(arguments.folder / "verilog-eval-v1/VerilogEval_Human.jsonl")
    files = (arguments.folder / "pools" / f"{arguments.pool}{kind}.jsonl" for kind in ("", ".verdicts"))
    distinct = {}
    for sample, verdict in zip(*(map(json.loads, file.read_text().splitlines()) for file in files), strict=True):
        judge = suite.problems[sample["task_id"]].judge
        if verdict["verdict"] != "pass" and (text := extract_design(sample["completion"], judge.top, judge.header)):
            name = f"{sample['task_id']}/{verdict['sample']}"
            distinct.setdefault((sample["task_id"], str(spelling(text))), (name, text, judge))
    print(json.dumps({"distinct": len(distinct)}))
    for name, text, judge in random.Random(arguments.seed).sample(list(distinct.values()), len(distinct)):
        (folder := work / name).mkdir(parents=True, exist_ok=True)
        texts = {"design.sv": text, "testbench.sv": judge.testbench.text, "reference.sv": judge.reference.text}
        for file, content in texts.items():
            (folder / file).write_text(content)
        yield Bug(name, *([folder / file] for file in texts))


def cirfix_bugs(arguments, work):
    for bug in cirfix.bugs(arguments.folder, work, arguments.only):
        yield Bug(bug.name, bug.design, [*bug.testbench, bug.checker], bug.reference, bug)


def attempt(arguments, known, work, bug):
    if bug.name in known:
        return known[bug.name]
    oracles = {name: getattr(bug, name) for name in ("testbench", "reference") if arguments.oracle in (name, "both")}
    options = {"home": work / "home", "jobs": 1, "proof_timeout": arguments.proof_timeout}
    options |= {"top": bug.project.top} if bug.project else {}
    limits = {name: value for name in LIMITS if (value := getattr(arguments, name)) is not None}
    started = sum(os.times()[:4])
    try:
        result = gatewright.fix(bug.design, model=arguments.model, **oracles, **options, **limits)
    except GatewrightError as error:
        return {"bug": bug.name, "outcome": "error", "summary": str(error)}
    row = {
        "bug": bug.name,
        "outcome": "repaired" if result.diff else "passes_as_it_is" if result.design else "unrepaired",
        "seconds": round(sum(os.times()[:4]) - started, 1),
        "edits": result.edits_tried,
        "requests": result.usage.requests,
        "summary": result.summary,
    }
    if result.diff:
        equiv = partial(gatewright.equiv, **options, include_dirs=bug.design[0].parent)
        proof = untimed = equiv(result.files, bug.reference).status
        logs = not bug.project or cirfix.logs_the_same(bug.project, result.files)
        if proof != "pass" and bug.project:
            untimed = equiv(*([*map(without_delays, side)] for side in (result.files, bug.reference))).status
        row |= {"equiv": proof, "correct": logs and proof == "pass", "correct_untimed": logs and untimed == "pass"}
        row |= {"alternatives": len(result.alternatives), "diff": result.diff}
    return row


def without_delays(file):
    """A copy beside it."""
    text, copy = Path(file).read_text(errors="replace"), Path(file).with_suffix(".untimed.v")
    delays = (Edit(a.start, b.end, " ") for a, b in pairwise(tokens(text)) if a.text == "#" and b.text.isdecimal())
    copy.write_text(rewrite(text, delays))
    return copy


def rows_in(path):
    return {row["bug"]: row for row in map(json.loads, path.read_text().splitlines())} if path and path.exists() else {}


def measure(arguments, work):
    known, earlier = rows_in(arguments.results), rows_in(arguments.left_by)
    bugs = globals()[f"{arguments.suite}_bugs"](arguments, work)
    bugs = (e for e in bugs if re.search(arguments.only, e.name) and not earlier.get(e.name, {}).get("diff"))
    with ProcessPoolExecutor(arguments.at_once) as pool:
        while group := list(islice(bugs, arguments.at_once)):
            for row in pool.map(partial(attempt, arguments, known, work), group):
                print(line := json.dumps(row), flush=True)
                if arguments.results and row["bug"] not in known and row["outcome"] != "error":
                    with arguments.results.open("a") as file:
                        print(line, file=file)
                # Icarus alone rejects some legal samples, which `check` passes. They have no bug to repair.
                if arguments.suite != "pool" or row["outcome"] != "passes_as_it_is":
                    yield row


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", choices=["tasks", "pool", "cirfix"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--oracle", choices=["testbench", "reference", "both"], default="both")
    parser.add_argument("--pool", default="gpt-4o-mini")
    parser.add_argument("--sample", type=int, help="stop after this many bugs")
    parser.add_argument("--only", default="", help="a pattern for the names of the bugs")
    parser.add_argument("--results", type=Path, help="add each line to this file, and take up those that it has")
    parser.add_argument("--left-by", type=Path, help="leave out the bugs that this earlier run repaired")
    parser.add_argument("--work", type=Path, help="keep the files here, for a later run to reuse")
    parser.add_argument("--at-once", type=int, default=1, help="bugs")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", default="none")
    parser.add_argument("--proof-timeout", type=float, default=20)
    for name, kind in LIMITS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=kind)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = list(islice(measure(arguments, (arguments.work or Path(folder)).resolve()), arguments.sample))
    repaired = [row["outcome"] == "repaired" for row in rows]
    totals = {
        "bugs": len(rows),
        "repaired": sum(repaired),
        "interval": [round(each, 3) for each in interval(repaired)],
        "equiv": Counter(row["equiv"] for row in rows if "equiv" in row),
        "correct": sum(row.get("correct", False) for row in rows),
        "correct_untimed": sum(row.get("correct_untimed", False) for row in rows),
        "requests": sum(row.get("requests", 0) for row in rows),
        "cpu_seconds": round(sum(row.get("seconds", 0) for row in rows)),
    }
    print(json.dumps(totals))


if __name__ == "__main__":
    main()
