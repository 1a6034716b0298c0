"""Time `design_reward` beside the plain loop of one `iverilog` and one `vvp` per completion.

python benchmarks/rewards.py VerilogEval_Human.jsonl POOL.jsonl... [--jobs 2] [--problems N]

An epoch has one group for each problem, from a pool that no earlier epoch drew it from. The ledger starts empty.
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

WARM_UP = "module tb; m0 dut (); endmodule"


def cpu_seconds():
    """With that of the workers, which are still alive."""
    me = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in (me, *me.children(recursive=True)))


def epochs_of(tasks, pools, size, draw):
    groups = [[draw.sample(pool[task], size) for pool in draw.sample(pools, len(pools))] for task in tasks]
    return [[sample for group in epoch for sample in group] for epoch in zip(*groups, strict=True)]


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
    parser.add_argument("--jobs", type=int, default=2)
    given = parser.parse_args()
    pools, draw = list(map(grouped, given.pools)), random.Random(0)
    tests, step = {each["task_id"]: each["test"] for each in lines(given.suite)}, given.size * given.batch
    tasks = sorted(pools[0])
    draw.shuffle(tasks)
    with tempfile.TemporaryDirectory() as home:
        started, drawn = cpu_seconds(), Path(home, "drawn.jsonl")
        explain_designs([f"module m{n}; endmodule" for n in range(64)], testbench=WARM_UP, home=home, jobs=given.jobs)
        print(f"start-up {cpu_seconds() - started:5.1f} s CPU", flush=True)
        for number, samples in enumerate(epochs_of(tasks[: given.problems], pools, given.size, draw), 1):
            drawn.write_text("".join(f"{json.dumps(each)}\n" for each in samples))
            _, _, plain = timed(lambda: plain_loop(given.suite, drawn, given.jobs))
            started, rewards = cpu_seconds(), []
            for batch in (samples[at : at + step] for at in range(0, len(samples), step)):
                completions, testbenches = [each["completion"] for each in batch], [tests[s["task_id"]] for s in batch]
                rewards += explain_designs(completions, testbench=testbenches, home=home, jobs=given.jobs)
            spent, pairs = cpu_seconds() - started, list(zip(samples, rewards, strict=True))
            print(f"epoch {number} {spent:6.1f} s CPU against the plain loop's {plain:.1f} s: {plain / spent:.1f}x")
            for (passes, gate), count in sorted(Counter((s["passes"], r.gate) for s, r in pairs).items()):
                print(f"    {count:5} that the plain loop {'passes' if passes else 'fails'}: {gate}", flush=True)


if __name__ == "__main__":
    main()
