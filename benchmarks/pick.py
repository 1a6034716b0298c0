"""Fit the weights of `gatewright pick`, and time it beside the plain loop.

python benchmarks/pick.py weak RAW_REPLIES.jsonl > POOL.jsonl   replies to VerilogEval v2 as a pool for v1
python benchmarks/pick.py fit PICKS.jsonl... [--write]          one file of `bench pick` for each pool
python benchmarks/pick.py time SUITE POOL.jsonl TESTS.jsonl [--every 6]

It needs numpy. Each fold leaves a fifth of the problems out of every pool at once.
"""

import argparse
import json
import os
import subprocess
import tempfile
import zlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np

import gatewright
from gatewright.bench.comparison import calibration
from gatewright.bench.suites import read_suite
from gatewright.flows.selection import consensus
from gatewright.tools import icarus
from gatewright.tools.install import require

FOLDS, RIDGE = 5, 0.3
FAULTS = ["outvoted", "other_reset", "idle", "unknown", "lint"]
SIGNS = {"tested": ["support", "believed", "nearly", "met", *FAULTS], "untested": ["support", "met", *FAULTS]}
CONFIDENCE = ["share", "tested", "passed", "met", "missed", "other_reset", "idle", "unknown", "lint"]
# Whatever the data say, each of these breaks a tie, and none alone outweighs a clear majority.
BOUNDS = {"outvoted": (-9, -0.3), "lint": (-0.6, -0.1), "unportable": (-0.2, -0.2), "reordered": (-0.1, -0.1)}


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def matrix(ranked, names):
    return np.array([[each["signs"][name] for name in names] for each in ranked], float)


def logit(choices):
    """The weights that make it likeliest that a right row is drawn from each choice."""
    size = choices[0][0].shape[1]
    weights = np.zeros(size)
    for _ in range(50):
        slope, curve = -RIDGE * weights, RIDGE * np.eye(size)
        for rows, right in choices:
            odds = np.exp(rows @ weights - (rows @ weights).max())
            drawn = odds / odds.sum()
            slope += rows.T @ (odds * right / (odds @ right) - drawn)
            curve += (rows.T * drawn) @ rows - np.outer(drawn @ rows, drawn @ rows)
        weights += (step := np.linalg.solve(curve, slope))
        if abs(step).max() < 1e-3:
            break
    return weights


def winner(ranked, weights):
    own = weights["tested" if ranked[0]["signs"]["tested"] else "untested"]
    return ranked[int(np.argmax(matrix(ranked, own) @ list(own.values())))]


def train(problems):
    weights = {}
    for kind, key in (("tested", "ranked"), ("untested", "untested")):
        mixed = [each[key] for each in problems if len({design["right"] for design in each[key]}) == 2]
        found = logit([(matrix(own, SIGNS[kind]), np.array([d["right"] for d in own], float)) for own in mixed])
        own = dict(zip(SIGNS[kind], found.round(2).tolist(), strict=True))
        weights[kind] = own | {name: float(np.clip(own.get(name, 0), *ends)) for name, ends in BOUNDS.items()}
    won = [winner(each[key], weights) for each in problems for key in ("ranked", "untested") if each[key]]
    rows = np.c_[matrix(won, CONFIDENCE), np.ones(len(won))]
    labels = (np.array([each["right"], not each["right"]], float) for each in won)
    *found, bias = logit([(np.array([row, 0 * row]), y) for row, y in zip(rows, labels, strict=True)]).round(2).tolist()
    return weights | {"confidence": dict(zip(CONFIDENCE, found, strict=True)), "bias": bias}


def held_out(pool, key, models):
    """The share of the gap that is closed, and each claim of confidence with its truth."""
    gained, claims = 0, []
    for each in pool:
        if each[key]:
            won = winner(each[key], weights := models[fold(each)])
            gained += won["passes"] - each["scores"]["random"]
            total = weights["bias"] + sum(w * won["signs"][name] for name, w in weights["confidence"].items())
            claims.append((1 / (1 + np.exp(-total)), won["right"]))
    return gained / sum(each["scores"]["oracle"] - each["scores"]["random"] for each in pool), claims


def fold(problem):
    return zlib.crc32(problem["task_id"].encode()) % FOLDS


def fit(arguments):
    pools = {path: lines(path) for path in arguments.picks}
    every = [each for pool in pools.values() for each in pool]
    models = [train([each for each in every if fold(each) != left_out]) for left_out in range(FOLDS)]
    for key in ("ranked", "untested"):
        claims = []
        for path, pool in (pools | {path: lines(path) for path in arguments.also}).items():
            closed, own = held_out(pool, key, models)
            claims += own * (path in pools)
            error = sum(each.problems * abs(each.confidence - each.right) for each in calibration(own)) / len(own)
            print(f"{key:<9} {path}: {closed:.1%} of the gap; calibration error {error:.3f}")
        for each in calibration(claims):
            print(f"    {each.confidence:.0%} claimed and {each.right:.0%} right, of {each.problems}")
    text = json.dumps(train(every), indent=2) + "\n"
    print(text)
    if arguments.write:
        Path(consensus.__file__).with_name("weights.json").write_text(text)


def weak(arguments):
    for each in lines(arguments.replies):
        completion = (each["completion"] or "").replace("TopModule", "top_module")
        print(json.dumps(each | {"task_id": each["task_id"].partition("_")[2], "completion": completion}))


def cpu(work, *arguments, **options):
    before = sum(os.times()[:4])
    work(*arguments, **options)
    return sum(os.times()[:4]) - before


def plain_loop(designs, tests, folder):
    programs, run = require(icarus.PACKAGE), {"cwd": folder, "capture_output": True, "timeout": 5}
    for design in designs:
        for test in tests:
            with suppress(subprocess.TimeoutExpired):
                if not subprocess.run([programs.program("iverilog"), "-g2012", test, design], **run).returncode:
                    subprocess.run([programs.program("vvp"), "-n", "a.out"], **run)


def time(arguments):
    """In one process, with a new ledger for each call."""
    texts, seconds = defaultdict(list), defaultdict(list)
    for path, kind in ((arguments.pool, "completion"), (arguments.tests, "testbench")):
        for each in lines(path):
            texts[each["task_id"], kind].append(each[kind])
    tasks = dict(list(read_suite(arguments.suite).problems.items())[:: arguments.every])
    for task, problem in tasks.items():
        with tempfile.TemporaryDirectory() as name:
            given = {"design": texts[task, "completion"][:10], "test": texts[task, "testbench"][:5]}
            files = defaultdict(list)
            for kind, own in (given | {"spec": [problem.spec], "header": [problem.judge.header]}).items():
                for number, text in enumerate(own):
                    files[kind].append(path := Path(name, f"{kind}{number}.sv"))
                    path.write_text(text)
            seconds["plain loop"].append(cpu(plain_loop, files["design"], files["test"], name))
            options = {"header": files["header"][0], "evidence_testbench": files["test"], "model": "none", "jobs": 1}
            for label, count in (("pick", 2), ("pick --questions 0", 0)):
                own = {"questions": count, "home": Path(name, label), **options}
                seconds[label].append(cpu(gatewright.pick, files["design"], files["spec"][0], **own))
    for label, own in seconds.items():
        print(f"{label:<20} mean {np.mean(own):.2f} and median {np.median(own):.2f} CPU s over {len(own)} problems")
        print("    the slowest:", *(f"{task} {spent:.1f}" for spent, task in sorted(zip(own, tasks, strict=True))[-4:]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    parsers = {work: commands.add_parser(work.__name__) for work in (weak, fit, time)}
    parsers[weak].add_argument("replies")
    parsers[fit].add_argument("picks", nargs="+")
    parsers[fit].add_argument("--also", nargs="+", default=[], help="pools to measure on, but not to fit on")
    parsers[fit].add_argument("--write", action="store_true")
    for name in ("suite", "pool", "tests"):
        parsers[time].add_argument(name)
    parsers[time].add_argument("--every", type=int, default=6)
    for work, own in parsers.items():
        own.set_defaults(work=work)
    arguments = parser.parse_args()
    arguments.work(arguments)
