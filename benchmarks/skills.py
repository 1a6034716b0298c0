"""No skills, fixed skills and evolved skills, on tasks that no skill came from or was validated on.

Usage: python benchmarks/skills.py DATA WORK --model M, where DATA holds verilog-eval-v2/ and pools/. WORK keeps each
finished stage, and the same command resumes.

The tasks are the short ones that the pools' models fail most often, dealt by family to history and test; the other
families are for validation. The score is that of the first attempt. Where two arms would send the same prompt, they
share one reply.
"""

import argparse
import json
import logging
import os
import random
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

import msgspec

import gatewright
from gatewright.bench.estimate import interval
from gatewright.bench.suites import read_suite
from gatewright.core.settings import load_settings
from gatewright.guidance.library import load_library
from gatewright.learn.families import Member, families

ARMS = ("none", "fixed", "evolved")
LONGEST_REFERENCE = 2500  # characters
DEFECTIVE = ("Prob062", "Prob093", "Prob099")  # their references disagree with their specifications or testbenches

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=lambda text: Path(text).resolve())
parser.add_argument("work", type=lambda text: Path(text).resolve())
parser.add_argument("--model", required=True)
parser.add_argument("--history", type=int, default=14, help="tasks to learn from")
parser.add_argument("--test", type=int, default=20, help="unseen tasks")
parser.add_argument("--proposals", type=int, default=3)
parser.add_argument("--jobs", type=int, default=8)
ARGS = parser.parse_args()
SUITE = ARGS.data / "verilog-eval-v2" / "dataset_spec-to-rtl"
PROBLEMS = read_suite(SUITE).problems
COMMON = {"model": ARGS.model, "home": ARGS.work / "home", "jobs": ARGS.jobs}


def split():
    """History, validation and test share no family. A task that no sample passes may be broken, and is left out."""
    passes = defaultdict(list)
    for file in sorted(ARGS.data.glob("pools/*.verdicts.jsonl")):
        for row in map(json.loads, file.read_text().splitlines()):
            passes[row["task_id"]].append(row["verdict"] == "pass")
    rates = {task: fmean(passes[task.partition("_")[2]] or [0]) for task in PROBLEMS}
    family = families([Member(task, each.spec, each.judge.reference.text) for task, each in PROBLEMS.items()])
    short = [task for task in PROBLEMS if rates[task] and len(PROBLEMS[task].judge.reference.text) < LONGEST_REFERENCE]
    short = [task for task in short if not task.startswith(DEFECTIVE)]
    wanted, sides, side_of = {"test": ARGS.test, "history": ARGS.history}, {"test": [], "history": []}, {}
    for task in sorted(short, key=lambda task: (rates[task], task)):
        emptier = min(sides, key=lambda side: len(sides[side]) / wanted[side])
        if len(sides[side := side_of.get(family[task], emptier)]) < wanted[side]:
            sides[side_of.setdefault(family[task], side)].append(task)
    return sides["history"], [task for task in short if family[task] not in side_of], sides["test"]


def stage(name, work):
    kept = ARGS.work / f"{name}.json"
    if not kept.exists():
        result = work()
        faults = getattr(result, "reasons", {}).get("infrastructure_error") or getattr(result, "unfinished", 0)
        if faults or "stopped because" in result.summary:
            raise SystemExit(f"{name}: {result.summary}")
        kept.write_bytes(msgspec.json.encode(result))
    found = json.loads(kept.read_text())
    print(f"{name}: {found['summary']}; {found['usage']['requests']} requests", flush=True)
    return found


def build(tasks, skills, rounds):
    return gatewright.bench.run(
        SUITE, tasks=tasks, show_testbench=True, rounds=rounds, width=1, skills=skills, **COMMON
    )


def prompts(tasks):
    """For each arm and task: the first arm whose prompt is the same, and the characters of guidance in it."""
    kept = ARGS.work / "prompts.json"  # the records move on once the arms have run
    if not kept.exists():
        libraries = {arm: load_library(load_settings({"home": COMMON["home"], "skills": arm})) for arm in ARMS}
        given = {arm: {t: each.retrieve("design", PROBLEMS[t].spec) for t in tasks} for arm, each in libraries.items()}
        first = {arm: {t: next(a for a in ARMS if given[a][t] == given[arm][t]) for t in tasks} for arm in ARMS}
        sizes = {arm: fmean(sum(len(each.guidance) for each in given[arm][t]) for t in tasks) for arm in ARMS}
        kept.write_text(json.dumps([first, sizes]))
    return json.loads(kept.read_text())


def gain(scores, base):
    """With a bootstrap interval over the paired tasks."""
    pairs, draw = [a - b for a, b in zip(scores, base, strict=True)], random.Random(0)
    means = sorted(fmean(draw.choices(pairs, k=len(pairs))) for _ in range(4000))
    return f"{pairs.count(1)} won, {pairs.count(-1)} lost ({100 * means[100]:+.0f} to {100 * means[-101]:+.0f} points)"


def main():
    logging.basicConfig(level=logging.WARNING)
    ARGS.work.mkdir(parents=True, exist_ok=True)
    os.environ["XDG_CONFIG_HOME"] = str(ARGS.work)  # none of the user's own skills
    history, validation, test = split()
    stages = [
        stage("history", lambda: build(history, "evolved", rounds=2)),
        stage("evolve", lambda: gatewright.skills.evolve(most=ARGS.proposals, **COMMON)),
        stage("validate", lambda: gatewright.skills.validate(SUITE, tasks=validation, replays=2, **COMMON)),
    ]
    for each in gatewright.skills.list(home=COMMON["home"]).proposals:
        print(f"  {each.state}: {each.action} {each.name or ''}: {each.reason}")
    first, sizes = prompts(test)
    own = {arm: tasks for arm in ARMS if (tasks := [task for task in test if first[arm][task] == arm])}
    with ThreadPoolExecutor() as pool:
        runs = dict(zip(own, pool.map(lambda arm: stage(arm, lambda: build(own[arm], arm, 1)), own), strict=True))
    passed = {(arm, each["task_id"]): each["passed"] for arm, run in runs.items() for each in run["problems"]}
    scores = {arm: [passed[first[arm][task], task] for task in test] for arm in ARMS}
    print("\n| skills | first attempts that pass | 95% interval | against none | new prompts | tokens of guidance |")
    print("|---|---|---|---|---|---|")
    for arm in ARMS:
        low, high = interval(scores[arm])
        against = gain(scores[arm], scores["none"]) if arm != "none" else ""
        cells = f"{sum(scores[arm])} of {len(test)}", f"{low:.0%} to {high:.0%}", against, len(own.get(arm, ()))
        print(f"| {arm} | {' | '.join(map(str, cells))} | {sizes[arm] / 4:.0f} |")
    print(f"\n{sum(each['usage']['requests'] for each in (*stages, *runs.values()))} requests in all")


if __name__ == "__main__":
    main()
