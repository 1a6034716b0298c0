"""Time `gatewright bench score` beside the plain loop of one `iverilog` and one `vvp` per sample.

python benchmarks/score.py VerilogEval_Human.jsonl POOL.jsonl [--jobs 2] [--plain WALL CPU] [--scale]

If POOL.verdicts.jsonl exists, every pass and fail is also compared with it.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from gatewright.tools import icarus
from gatewright.tools.install import require


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def timed(work):
    """Its result, wall time and CPU time, that of child processes included."""
    before, result, after = os.times(), work(), os.times()
    return result, after.elapsed - before.elapsed, sum(after[:4]) - sum(before[:4])


def plain_loop(suite, pool, jobs):
    problems, programs = {problem["task_id"]: problem for problem in lines(suite)}, require(icarus.PACKAGE)

    def passes(sample):
        with tempfile.TemporaryDirectory() as folder, suppress(subprocess.TimeoutExpired):
            Path(folder, "all.sv").write_text(f"{problems[sample['task_id']]['test']}\n{sample['completion']}")
            run = {"cwd": folder, "capture_output": True, "text": True, "errors": "replace", "timeout": 30}
            if not subprocess.run([programs.program("iverilog"), "-g2012", "-s", "tb", "all.sv"], **run).returncode:
                output = subprocess.run([programs.program("vvp"), "-n", "a.out"], **run).stdout
                return bool(re.search(r"^Mismatches: 0 in", output, re.MULTILINE))
        return False

    with ThreadPoolExecutor(jobs) as threads:
        return list(threads.map(passes, lines(pool)))


def gatewright(suite, pool, jobs, home):
    out = Path(home, "scores.jsonl")
    out.unlink(missing_ok=True)
    command = ["bench", "score", suite, pool, "--out", out, "--jobs", str(jobs), "--json"]
    environment = {**os.environ, "GATEWRIGHT_HOME": home}
    subprocess.run([sys.executable, "-m", "gatewright", *command], env=environment, check=True, capture_output=True)
    return [row["status"] == "pass" for row in lines(out)]


def tenfold(pool, path):
    """Each copy declares a net of its own, so that the pool stays as varied as it was."""
    with path.open("w") as file:
        for copy in range(10):
            for sample in lines(pool):
                text = sample["completion"].replace("endmodule", f"wire copy_{copy}; endmodule")
                print(json.dumps({**sample, "completion": text}), file=file)
    return path


def peak_memory(work):
    """The most that this process's descendants held at once, in MB, with shared pages counted once."""
    import psutil

    peak = 0
    with ThreadPoolExecutor(1) as thread:
        done = thread.submit(work)
        while not done.done():
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_full_info().pss for each in psutil.Process().children(recursive=True)))
            time.sleep(0.5)
        done.result()
    return peak >> 20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite")
    parser.add_argument("pool", type=Path)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--plain", type=float, nargs=2, metavar=("WALL", "CPU"), help="its times from an earlier run")
    parser.add_argument("--scale", action="store_true", help="also score ten times the samples")
    given = parser.parse_args()
    verdicts = given.pool.with_suffix(".verdicts.jsonl")
    expected = [row["verdict"] == "pass" for row in lines(verdicts)] if verdicts.exists() else None

    def show(name, passes, wall, cpu):
        differ = f", {sum(a != b for a, b in zip(passes, expected, strict=True))} differ" if passes and expected else ""
        ratios = f"{plain_wall / wall:5.1f}x wall {plain_cpu / cpu:5.1f}x CPU"
        print(f"{name:<12} {wall:7.2f} s wall {cpu:7.2f} s CPU  {ratios}{differ}", flush=True)

    passes, plain_wall, plain_cpu = (
        (None, *given.plain) if given.plain else timed(lambda: plain_loop(given.suite, given.pool, given.jobs))
    )
    show("plain loop", passes, plain_wall, plain_cpu)
    with tempfile.TemporaryDirectory() as home:
        for name in ("empty cache", "repeated"):
            show(name, *timed(lambda: gatewright(given.suite, given.pool, given.jobs, home)))
    if given.scale:
        with tempfile.TemporaryDirectory() as home:
            pool = tenfold(given.pool, Path(home, "tenfold.jsonl"))
            peak, wall, cpu = timed(lambda: peak_memory(lambda: gatewright(given.suite, pool, given.jobs, home)))
            largest = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10
            print(f"{'tenfold':<12} {wall:7.2f} s wall {cpu:7.2f} s CPU  {peak} MB in all, {largest} MB in one process")


if __name__ == "__main__":
    main()
