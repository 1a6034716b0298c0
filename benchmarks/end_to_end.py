"""One direct attempt, `build` from the specification alone, and `build` with the testbench, on the same problems.

Usage: python benchmarks/end_to_end.py SHARED WORK [--way direct|spec|testbench --model M]

The problems are SHARED/tasks and the 30 of VerilogEval v2 that the recorded pools solve least often. WORK keeps each
finished attempt, and the same command resumes. With no --way, it prints the table of what WORK holds.
"""

import argparse
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import gatewright
from gatewright.core.errors import InputError
from gatewright.core.run import start_run
from gatewright.core.settings import load_settings
from gatewright.hdl.reply import extract_design
from gatewright.models.model import open_model

WAYS = ("direct", "spec", "testbench")
PLAIN = "{spec}\n\nWrite this module, named `{top}`, in SystemVerilog. Reply with it in one ```systemverilog block.\n"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("shared", type=Path)
parser.add_argument("work", type=Path)
parser.add_argument("--way", choices=WAYS)
parser.add_argument("--model")
parser.add_argument("--at-once", type=int, default=8, help="problems")
ARGS = parser.parse_args()
COMMON = {"home": ARGS.work / "home", "jobs": 1}


class Problem(NamedTuple):
    name: str
    top: str
    suite: Path
    spec: Path
    oracle: dict[str, Path]  # VerilogEval's testbenches need their reference
    reference: Path


def problems():
    for spec in sorted(ARGS.shared.glob("tasks/*/spec.md")):
        name, oracle = spec.parent.name, {"testbench": spec.with_name("testbench.sv")}
        yield Problem(name, name, spec.parent.parent, spec, oracle, spec.with_name("reference.sv"))
    solved = Counter()
    for file in ARGS.shared.glob("data/pools/*.verdicts.jsonl"):
        solved.update(row["task_id"] for row in map(json.loads, file.open()) if row["verdict"] == "pass")
    suite = ARGS.shared / "data/verilog-eval-v2/dataset_spec-to-rtl"
    names = sorted(file.name.removesuffix("_test.sv") for file in suite.glob("*_test.sv"))
    for name in sorted(names, key=lambda name: solved[name.partition("_")[2]])[:30]:
        oracle = {"testbench": suite / f"{name}_test.sv", "reference": suite / f"{name}_ref.sv"}
        yield Problem(name, "TopModule", suite, suite / f"{name}_prompt.txt", oracle, oracle["reference"])


def attempt(problem):
    """The design's text or None, whether success was claimed, and the usage."""
    if ARGS.way == "direct":
        with start_run("direct", load_settings({**COMMON, "model": ARGS.model})) as run, open_model(run) as model:
            reply = model.ask("coder", PLAIN.format(spec=problem.spec.read_text().strip(), top=problem.top))
            return extract_design(reply.text, problem.top, None), None, model.usage()
    way = problem.oracle if ARGS.way == "testbench" else {"accept": "consensus"}
    built = gatewright.build(problem.spec, top=problem.top, model=ARGS.model, **way, **COMMON)
    return built.design and Path(built.design).read_text(), built.status == "pass", built.usage


def measure(problem):
    kept = ARGS.work / ARGS.way / f"{problem.name}.json"
    if kept.exists():
        return
    kept.parent.mkdir(parents=True, exist_ok=True)
    try:
        text, claimed, usage = attempt(problem)
    except InputError as error:
        kept.write_text(json.dumps({"refused": str(error)}))
        return
    row = {"claimed": claimed, "requests": usage.requests, "tokens": usage.input_tokens + usage.output_tokens}
    row |= {"golden": "fail", "equiv": None}
    if text:
        (design := kept.with_suffix(".sv")).write_text(text)
        (sample := kept.with_suffix(".jsonl")).write_text(json.dumps({"task_id": problem.name, "completion": text}))
        gatewright.bench.score(problem.suite, sample, out=(verdict := kept.with_suffix(".verdict")), **COMMON)
        row["golden"] = json.loads(verdict.read_text())["status"]
        compared = gatewright.equiv(design, problem.reference, **COMMON)
        row |= {"equiv": compared.status, "why": compared.summary}
    kept.write_text(json.dumps(row))
    print(problem.name, row, flush=True)


def table():
    found = {way: {f.stem: json.loads(f.read_text()) for f in sorted(ARGS.work.glob(f"{way}/*.json"))} for way in WAYS}
    broken = {name for rows in found.values() for name, row in rows.items() if "refused" in row}
    print("left out, since the oracle is broken:", *sorted(broken))
    for way, every in found.items():
        if not (rows := {name: row for name, row in every.items() if name not in broken}):
            continue
        passed = {name for name, row in rows.items() if row["golden"] == "pass"}
        ratios = [
            row["tokens"] / found["direct"][name]["tokens"] for name, row in rows.items() if name in found["direct"]
        ]
        print(f"\n{way}: {len(passed)} of {len(rows)} pass; not:", *sorted(rows.keys() - passed))
        print("  requests", sum(row["requests"] for row in rows.values()), end=", ")
        print("tokens", sum(row["tokens"] for row in rows.values()))
        if ratios:
            print(f"  times the direct attempt's tokens: median {median(ratios):.2f}, mean {fmean(ratios):.2f}")
        print("  false claims:", *(name for name, row in rows.items() if row["claimed"] and name not in passed))
        print("  equiv on the passes:", dict(Counter(rows[name]["equiv"] for name in passed)))
        print("  passes that it refutes:", *sorted(name for name in passed if rows[name]["equiv"] == "fail"))
        print("  proved, yet failed:", *(n for n, row in rows.items() if row["equiv"] == "pass" and n not in passed))


if ARGS.way:
    with ThreadPoolExecutor(ARGS.at_once) as pool:
        list(pool.map(measure, problems()))
table()
