"""How far `optimize` lowers area x delay on the shared tasks, the GEMM suite and ten RTLLM designs.

    python benchmarks/optimize.py ../shared --model M     rewrites, each proved; with `none`, the recipe search alone
    python benchmarks/optimize.py ../shared --bugs        offer each task's bug3.sv as a rewrite
    python benchmarks/optimize.py ../shared --model M --unseen --skills S --rounds 1     the other RTLLM designs

Each finished design is a line of `--results`, and is not run again; one that was cut off resumes from the ledger.

The RTLLM designs are chosen from their inputs alone. Of the references that can be measured, hold nothing that keeps a
proof from counting, and have at least 100 generic cells, these are ten at even steps in alphabetical order.
"""

import argparse
import json
import math
import os
import random
import shlex
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gatewright
from gatewright.bench.suites import GEMM
from gatewright.checks.compare.bench import Subject
from gatewright.checks.compare.model import doubts
from gatewright.core.errors import GatewrightError
from gatewright.core.source import Code, read_source
from gatewright.flows.optimize import synthesis_figures
from gatewright.hdl.unit import DESIGN

LEAST_CELLS, RTLLM_DESIGNS = 100, 10


def designs(shared, kept, unseen):
    """A suite's name, a design's, its file, and its options."""
    for suite, folder in () if unseen else (("tasks", shared / "tasks"), ("GEMM", GEMM)):
        for file in sorted(folder.glob("*/reference.sv")):
            yield suite, file.parent.name, file, {"testbench": file.with_name("testbench.sv")}
    if not kept.exists():
        files = sorted((shared / "data/rtllm").rglob("verified_*.v"), key=lambda file: file.parent.name.lower())
        kept.write_text(json.dumps([str(file.resolve()) for file in files if is_fit(file)]))
    fit = [Path(name) for name in json.loads(kept.read_text())]
    steps = [fit[index * len(fit) // RTLLM_DESIGNS] for index in range(RTLLM_DESIGNS)]
    for file in [file for file in fit if file not in steps] if unseen else steps:
        yield "RTLLM", file.parent.name, file, {}


def is_fit(file):
    try:
        found = synthesis_figures(file)
    except GatewrightError:
        return False
    if not found.size or found.size.figures["cells"] < LEAST_CELLS:
        return False
    design = Subject(Code(read_source(file).text), found.top, DESIGN)
    return not doubts(design, design, synchronous=True)


def row_of(suite, name, result):
    sizes = {
        side: size and [size.area, size.delay] for side, size in (("before", result.before), ("after", result.after))
    }
    return {
        "suite": suite,
        "name": name,
        "status": result.status,
        "basis": result.basis,
        **sizes,
        "cost": 1 - result.gain,
        "recipe": result.recipe.cost if result.recipe else None,
        "unproved": result.unproved,
        "requests": result.usage.requests,
        "run": result.run,
    }


def fall(costs):
    return f"{1 - math.prod(costs) ** (1 / len(costs)):.1%}" if costs else ""


def print_table(rows):
    print("| design | area | delay | fall by rewrites | fall by a recipe, after those |\n|---|---|---|---|---|")
    for row in rows:
        sizes = zip(row["before"] or (), row["after"] or (), strict=True)
        area, delay = [f"{old:.5g} to {new:.5g}" for old, new in sizes] or [row["status"]] * 2
        print(f"| {row['name']} | {area} | {delay} | {fall([row['cost']])} | {fall([row['recipe'] or 1])} |")
    for suite in (*dict.fromkeys(row["suite"] for row in rows), "all"):
        own = [row for row in rows if suite in ("all", row["suite"])]
        falls = (fall([row[column] or 1 for row in own]) for column in ("cost", "recipe"))
        print(f"| **{suite}, geometric mean of {len(own)}** | | | {' | '.join(falls)} |")
    costs, draw = [row["cost"] for row in rows], random.Random(0)
    drawn = sorted((draw.choices(costs, k=len(costs)) for _ in range(4000)), key=math.prod)
    print(f"\n95% bootstrap interval of the fall by rewrites: {fall(drawn[-101])} to {fall(drawn[100])}")
    changed = [row for row in rows if row["cost"] < 1]
    print(
        f"\n{len(changed)} designs changed, {sum(row['basis'] == 'proof' for row in changed)} of them with a proof; "
        f"{sum(bool(row['unproved']) for row in rows)} have a better version with none; "
        f"{sum(row['requests'] for row in rows)} requests; {sum(os.times()[:4]):.0f} s of CPU time in this call"
    )


def offer_bugs(shared):
    """An evaluator that calls any change half the area takes each one as far as the gate."""
    flatter = """sh -c 'cmp -s "$0" "$2" && echo "{\\"area\\": 2}" || echo "{\\"area\\": 1}"'"""
    for bug in sorted(shared.glob("tasks/*/bug3.sv")):
        model, weak = f"command:cat {shlex.quote(str(bug))}", bug.with_name("weak_testbench.sv")
        steps = []
        result = gatewright.optimize(
            bug.with_name("reference.sv"), testbench=weak, goal="area", evaluator=flatter, model=model, rounds=1,
            watch=steps.append,
        )  # fmt: skip
        fate = "DELIVERED" if result.diff or result.unproved else "refused"
        print(f"{bug.parent.name}: {fate}: {steps[-1].summary}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--model", default="none")
    parser.add_argument("--bugs", action="store_true")
    parser.add_argument("--unseen", action="store_true")
    parser.add_argument("--skills", default="evolved")
    parser.add_argument("--results", type=Path, default=Path("optimize-results.jsonl"))
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--width", type=int, default=1)
    parser.add_argument("--proof-timeout", type=float, default=20)
    parser.add_argument("--at-once", type=int, default=21, help="designs")
    parser.add_argument("--only", nargs="*", default=[], metavar="DESIGN")
    arguments = parser.parse_args()
    if arguments.bugs:
        return offer_bugs(arguments.shared)
    results, lock = arguments.results, threading.Lock()
    results.touch()
    done = {row["name"]: row for row in map(json.loads, results.read_text().splitlines())}
    every = designs(arguments.shared, results.with_name("rtllm.json"), arguments.unseen)
    wanted = [each for each in every if each[1] in arguments.only or not arguments.only]
    settings = {name: getattr(arguments, name) for name in ("model", "rounds", "width", "proof_timeout", "skills")}
    settings |= {"jobs": 1, "tool_timeout": 900}  # many designs share the cores, and that limit goes by the clock
    liberty = next((arguments.shared / "data/liberty").glob("*.lib"))

    def run(suite, name, file, options):
        try:
            result = gatewright.optimize(file, liberty=liberty, recipes=not arguments.unseen, **settings, **options)
        except GatewrightError as error:
            return print(f"{name}: {error}", flush=True)
        with lock, results.open("a") as lines:
            done[name] = row_of(suite, name, result)
            print(json.dumps(done[name]), file=lines)
        return print(f"{name}: {result.summary}", flush=True)

    with ThreadPoolExecutor(arguments.at_once) as pool:
        list(pool.map(lambda each: run(*each), [each for each in wanted if each[1] not in done]))
    return print_table([done[name] for _, name, *_ in wanted if name in done])


if __name__ == "__main__":
    main()
