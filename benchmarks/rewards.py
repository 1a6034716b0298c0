"""Time `design_reward` beside the plain loop of one `iverilog` and one `vvp` per completion.

python benchmarks/rewards.py VerilogEval_Human.jsonl POOL.jsonl... [--jobs 2] [--plain CPU_SECONDS]

An epoch has one group for each problem, drawn from one of the pools. The ledger starts empty.
"""

import argparse
import json
import random
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import psutil
from score import lines, plain_loop, timed

from gatewright.learn import explain_designs


def cpu_seconds():
    """With that of the workers, which are still alive."""
    me = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in (me, *me.children(recursive=True)))


def epoch(tasks, pools, size, draw):
    return [sample for task in tasks for sample in draw.sample(draw.choice(pools)[task], size)]


def grouped(path):
    verdicts, groups = lines(path.with_suffix(".verdicts.jsonl")), defaultdict(list)
    for sample, verdict in zip(lines(path), verdicts, strict=True):
        groups[sample["task_id"]].append(sample | {"passes": verdict["verdict"] == "pass"})
    return groups


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite")
    parser.add_argument("pools", type=Path, nargs="+")
    parser.add_argument("--size", type=int, default=16, help="of a group")
    parser.add_argument("--batch", type=int, default=8, help="groups in one call")
    parser.add_argument("--problems", type=int, help="only so many, drawn at random")
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--plain", type=float, metavar="CPU_SECONDS", help="its time for an epoch, from an earlier run")
    given = parser.parse_args()
    pools, draw = list(map(grouped, given.pools)), random.Random(0)
    tests, step = {each["task_id"]: each["test"] for each in lines(given.suite)}, given.size * given.batch
    tasks = sorted(pools[0])
    draw.shuffle(tasks)
    epochs = [epoch(tasks[: given.problems], pools, given.size, draw) for _ in range(given.epochs)]
    with tempfile.TemporaryDirectory() as home:
        if not (plain := given.plain):
            Path(home, "drawn.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in epochs[0]))
            _, _, plain = timed(lambda: plain_loop(given.suite, Path(home, "drawn.jsonl"), given.jobs))
        print(f"plain loop {plain:7.1f} s CPU for the {len(epochs[0])} completions of epoch 1", flush=True)
        for number, samples in enumerate(epochs, 1):
            started, rewards = cpu_seconds(), []
            for batch in (samples[at : at + step] for at in range(0, len(samples), step)):
                completions, testbenches = [each["completion"] for each in batch], [tests[s["task_id"]] for s in batch]
                rewards += explain_designs(completions, testbench=testbenches, home=home, jobs=given.jobs)
            spent, pairs = cpu_seconds() - started, list(zip(samples, rewards, strict=True))
            print(f"epoch {number}    {spent:7.1f} s CPU {plain / spent:5.1f}x")
            for (passes, gate), count in sorted(Counter((s["passes"], r.gate) for s, r in pairs).items()):
                print(f"    {count:5} that the plain loop {'passes' if passes else 'fails'}: {gate}", flush=True)


if __name__ == "__main__":
    main()
