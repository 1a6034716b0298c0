"""How many bugs `fix` repairs, and how many of those repairs `equiv` confirms.

    python benchmarks/fix.py tasks ../shared/tasks --oracle testbench
    python benchmarks/fix.py pool ../shared/data --pool gpt-4o-mini --sample 100
    python benchmarks/fix.py cirfix PATH/TO/rtl-repair [--model M]

It prints one line of JSON for each bug, and then the totals. `--skip FILE` takes up the lines of an earlier run.
"""

import argparse
import json
import os
import random
import shutil
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

import gatewright
from gatewright.bench.estimate import interval
from gatewright.bench.suites import read_suite
from gatewright.core.errors import GatewrightError
from gatewright.hdl.reply import extract_design
from gatewright.hdl.spelling import spelling

# The 32 bugs of the CirFix paper, by the project files and names that RTL-Repair gives them.
CIRFIX = {
    "decoder_3_to_8/project": "wadden_buggy1 wadden_buggy2",
    "first_counter_overflow/project": "wadden_buggy1 kgoliya_buggy1 wadden_buggy2",
    "flip_flop/project": "wadden_buggy1 wadden_buggy2",
    "fsm_full/project": "wadden_buggy1 ssscrazy_buggy2 wadden_buggy2 ssscrazy_buggy1",
    "lshift_reg/project": "wadden_buggy1 wadden_buggy2 kgoliya_buggy1",
    "mux_4_1/project": "kgoliya_buggy1 wadden_buggy2 wadden_buggy1",
    "sdram_controller/no_tri_state": "wadden_buggy2 kgoliya_buggy2 wadden_buggy1",
    "opencores/i2c/slave": "wadden_buggy1 wadden_buggy2",
    "opencores/i2c/master_sync_reset": "kgoliya_buggy1",
    "opencores/sha3/low_throughput_core/padder": "ssscrazy_buggy1",
    "opencores/sha3/low_throughput_core/keccak": "wadden_buggy1 round_ssscrazy_buggy1 wadden_buggy2",
    "opencores/reed_solomon_decoder/project": "BM_lamda_ssscrazy_buggy1 out_stage_ssscrazy_buggy1",
    "opencores/pairing/project": "wadden_buggy1 kgoliya_buggy1 wadden_buggy2",
}


def tasks(arguments, work):
    for bug in sorted(arguments.folder.glob("*/bug*.sv")):
        oracles = {"testbench": bug.with_name("testbench.sv"), "reference": bug.with_name("reference.sv")}
        yield f"{bug.parent.name}/{bug.stem}", [bug], oracles, {}


def pool(arguments, work):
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
        for file, content in (
            ("design", text),
            ("testbench", judge.testbench.text),
            ("reference", judge.reference.text),
        ):
            (work / f"{file}.sv").write_text(content)
        yield name, [work / "design.sv"], {each: work / f"{each}.sv" for each in ("testbench", "reference")}, {}


def cirfix(arguments, work):
    """The original is the reference. Each side gets its own folder: a design may not read an oracle's files."""
    for stem, names in CIRFIX.items():
        path = arguments.folder / "benchmarks/cirfix" / f"{stem}.toml"
        listed = tomllib.loads(path.read_text())
        top = listed["project"].get("toplevel")
        sources = listed["project"]["sources"][: None if top else 1]
        for name in names.split():
            bug = next(each for each in listed["bugs"] if each["name"] == name)
            for side in ("design", "reference"):
                shutil.copytree(path.parent, work / side, ignore=shutil.ignore_patterns("*.csv"), dirs_exist_ok=True)
            shutil.copy(path.parent / bug["buggy"], work / "design" / bug["original"])
            design, reference = ([work / side / each for each in sources] for side in ("design", "reference"))
            yield (
                f"{stem.removesuffix('/project')}/{name}",
                design,
                {"reference": reference},
                {"top": top} if top else {},
            )


def attempt(design, oracles, options, arguments, home):
    used = {name: files for name, files in oracles.items() if arguments.oracle in (name, "both")}
    options |= {"home": home, "jobs": 1, "proof_timeout": arguments.proof_timeout}
    limits = {
        name: value
        for name in ("max_edits", "search_time", "timeout")
        if (value := getattr(arguments, name)) is not None
    }
    started = sum(os.times()[:4])
    try:
        result = gatewright.fix(design, model=arguments.model, **used, **options, **limits)
    except GatewrightError as error:
        return {"outcome": "error", "summary": str(error)}
    row = {"seconds": round(sum(os.times()[:4]) - started, 1), "edits": result.edits_tried, "summary": result.summary}
    if not result.diff:
        return {"outcome": "passes_as_it_is" if result.design else "unrepaired", **row}
    beside = {"include_dirs": design[0].parent}
    proof = gatewright.equiv(result.files, oracles["reference"], **options, **beside)
    row |= {"method": result.method, "requests": result.usage.requests, "alternatives": len(result.alternatives)}
    return {"outcome": "repaired", "equiv": proof.status, **row, "diff": result.diff}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", choices=["tasks", "pool", "cirfix"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--oracle", choices=["testbench", "reference", "both"], default="both")
    parser.add_argument("--pool", default="gpt-4o-mini")
    parser.add_argument("--sample", type=int, help="stop after this many bugs")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the names of bugs")
    parser.add_argument("--skip", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", default="none")
    parser.add_argument("--proof-timeout", type=float, default=20)
    parser.add_argument("--max-edits", type=int)
    parser.add_argument("--search-time", type=float)
    parser.add_argument("--timeout", type=float)
    arguments = parser.parse_args()
    earlier = map(json.loads, arguments.skip.read_text().splitlines()) if arguments.skip else ()
    known, rows = {row["bug"]: row for row in earlier if "bug" in row}, []
    with tempfile.TemporaryDirectory() as folder:
        for name, *bug in globals()[arguments.suite](arguments, Path(folder)):
            if any(part in name for part in arguments.only):
                row = known.get(name) or {"bug": name, **attempt(*bug, arguments, Path(folder, "home"))}
                print(json.dumps(row), flush=True)
                # Icarus alone rejects some legal samples, which `check` passes. They have no bug to repair.
                rows += [row] * (arguments.suite != "pool" or row["outcome"] != "passes_as_it_is")
            if len(rows) == arguments.sample:
                break
    repaired = [row["outcome"] == "repaired" for row in rows]
    totals = {
        "bugs": len(rows),
        "repaired": sum(repaired),
        "interval": [round(each, 3) for each in interval(repaired)],
        "equiv": Counter(row["equiv"] for row in rows if "equiv" in row),
        "cpu_seconds": round(sum(row.get("seconds", 0) for row in rows)),
    }
    print(json.dumps(totals))


if __name__ == "__main__":
    main()
