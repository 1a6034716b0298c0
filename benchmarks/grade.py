"""Measure `grade` on one core. CPU time includes the programs that are run.

    python benchmarks/grade.py tasks ../shared/tasks [--testbench weak_testbench.sv] [--mutants N]
    python benchmarks/grade.py loop ../shared/tasks [--testbench weak_testbench.sv]
    python benchmarks/grade.py mcy ../shared/tasks --mcy PATH/TO/mcy.py [--sby PATH/TO/sby.py] [--mutants N]
    python benchmarks/grade.py suite ../shared/data/rtllm [--mutants N] [--every N]
    python benchmarks/grade.py strengthen ../shared/tasks --model M [--rounds R] [--mutants N]

Each prints a line of JSON for each design, or for those named by `--only`. With `--sby`, mcy is set up as in its
bitcnt example, and needs `yices-smt2` on PATH. Without, it is tuned: only survivors are checked, and by ABC directly.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import jinja2
import msgspec

import gatewright
from gatewright.bench.suites import read_suite
from gatewright.checks.checker import Checker
from gatewright.core.errors import InputError
from gatewright.core.run import start_run
from gatewright.flows.grading.grader import Grader
from gatewright.flows.grading.mutants import Fate
from gatewright.flows.request import read_request
from gatewright.hdl.interface import interface, top_of
from gatewright.hdl.lex import words
from gatewright.hdl.syntax import outline, rename_modules
from gatewright.hdl.wiring import wiring
from gatewright.tools import icarus, yosys
from gatewright.tools.install import require

MCY_FILES = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).with_name("mcy")), trim_blocks=True)


def cpu_seconds():
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


@contextmanager
def timed(row, name):
    started = cpu_seconds()
    try:
        yield
    finally:
        row[name] = round(row.get(name, 0) + cpu_seconds() - started, 4)


def graded(folder, design, testbench, **options):
    """Through the command line, so that start-up and worker processes count."""
    options["tool_timeout"] = 900  # it is by the clock, and should not cut work short on a busy machine
    given = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    command = [sys.executable, "-m", "gatewright", "grade", design, f"--testbench={testbench}", "--json", "--jobs=1"]
    row = {}
    with timed(row, "cpu"):
        done = subprocess.run([*command, *given], env={**os.environ, "GATEWRIGHT_HOME": folder}, capture_output=True)
    found = json.loads(done.stdout)
    return {"score": found.get("score"), **found.get("mutants", {}), **row}


def tasks(task, folder, args):
    return graded(folder, task / "reference.sv", task / args.testbench, mutants=args.mutants)


def loop(task, folder, args):
    """The simulation step, with its clean runs, beside one `iverilog` and one whole `vvp` run for each mutant."""
    request = read_request({"testbench": task / args.testbench, "home": folder, "jobs": 1}, task / "reference.sv")
    row, programs = {}, require(icarus.PACKAGE)
    with start_run("grade", request.settings) as run:
        grader = Grader(Checker(run), request.contract, request.design)
        mutants = grader.catalogue()[: args.mutants]
        with timed(row, "gatewright"):
            grader.objection(mutants, seeds=1)
            ours = [each.fate is Fate.SURVIVED for each in grader.simulate(mutants)]

    def alarms(design):
        """The lines that speak of failure, or None if the run itself failed."""
        Path(folder, "mutant.sv").write_text(design)
        build = [programs.program("iverilog"), "-g2012", "-osim", task / args.testbench, "mutant.sv"]
        with suppress(subprocess.SubprocessError):
            subprocess.run(build, cwd=folder, capture_output=True, check=True)
            with timed(row, "loop in vvp"):
                said = subprocess.check_output([programs.program("vvp"), "-n", "sim"], cwd=folder, timeout=120).lower()
            return [line for line in said.splitlines() if re.search(rb"error|fail|fatal|timeout|not ok", line)]

    with timed(row, "loop"):
        clean = alarms(grader.bench.design)
        theirs = [alarms(mutant.edit.apply(grader.bench.design)) == clean for mutant in mutants]
    return {"mutants": len(mutants), "disagree": sum(a != b for a, b in zip(ours, theirs, strict=True)), **row}


def mcy(task, folder, args):
    design, testbench = ((task / name).read_text() for name in ("reference.sv", args.testbench))
    top, uses = top_of(design), wiring(design, testbench).uses
    default = interface(design, top)
    if any(interface(design, top, use.parameters).parameters != default.parameters for use in uses):
        return {"skipped": "mcy mutates one netlist, and this testbench uses other parameters"}
    values = {"mutants": args.mutants, "sby": args.sby, "python": sys.executable, "top": top, "ports": default.ports}
    values |= {"parameters": default.parameters, "clocked": "posedge" in words(design)}
    files = {Path(name).stem: MCY_FILES.get_template(name).render(values) for name in MCY_FILES.list_templates()}
    for name, text in {**files, "design.sv": design, "testbench.sv": testbench}.items():
        Path(folder, name).write_text(text)
    path = [*(str(require(each).prefix / "bin") for each in (icarus.PACKAGE, yosys.PACKAGE)), os.environ["PATH"]]
    row = {"mutants": args.mutants}
    with timed(row, "cpu"):
        for step in ("init", "run"):
            command = [sys.executable, args.mcy, step, *["-j1"] * (step == "run")]
            env = {**os.environ, "PATH": ":".join(path)}
            said = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=True).stdout
    return {**row, "covered, uncovered, unchanged": said.split()[-3:]}


def strengthen(task, folder, args):
    """`testbench` from the weak one. Its files and recorded replies are kept, in the usual place."""
    given = {"design": task / "reference.sv", "testbench": task / "weak_testbench.sv", "model": args.model}
    result = gatewright.testbench(task / "spec.md", rounds=args.rounds, mutants=args.mutants, **given)
    bugs = sorted(task.glob("bug*.sv")) if result.score is not None else []
    caught = [gatewright.check(bug, testbench=result.testbench, home=folder).status == "fail" for bug in bugs]
    row = {"before": result.score_before, "after": result.score, "bugs caught": sum(caught)}
    return {**row, "requests": result.usage.requests, "summary": result.summary, "out": result.out}


def problem(found, folder, args):
    """The suite's reference is the design."""
    judge = found.judge
    if isinstance(judge, str) or not judge.reference:
        return {"skipped": "no reference"}
    bench, reference = judge.testbench.text, judge.reference.text
    top = judge.top or next(iter(outline(bench).undefined), "")
    golden = top_of(reference, top if top in outline(reference).modules else None)
    design = rename_modules(reference, {golden: top} if golden != top else {})
    files = {"design.sv": design, "testbench.sv": bench, "reference.sv": reference}
    for name, content in (*judge.files, *((name, text.encode()) for name, text in files.items())):
        Path(folder, name).write_bytes(content)
    options = {"passes": judge.rules.passes, "fails": judge.rules.fails, "mutants": args.mutants, "home": folder}
    options |= {"testbench": Path(folder, "testbench.sv"), "reference": Path(folder, "reference.sv"), "top": top}
    row = {}
    try:
        with timed(row, "cpu"):
            result = gatewright.grade(Path(folder, "design.sv"), seeds=1, jobs=1, **options)
    except InputError as error:
        return {"skipped": str(error)}
    return {"score": result.score, **msgspec.structs.asdict(result.mutants), **row, "summary": result.summary}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["tasks", "loop", "mcy", "suite", "strengthen"])
    parser.add_argument("path", type=lambda name: Path(name).resolve())
    parser.add_argument("--testbench", default="testbench.sv")
    parser.add_argument("--mutants", type=int, default=200)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--mcy", type=lambda name: Path(name).resolve())
    parser.add_argument("--sby", type=lambda name: Path(name).resolve())
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--model")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    tasks_by_name = {each.name: each for each in sorted(args.path.iterdir())}
    subjects = read_suite(args.path).problems if args.what == "suite" else tasks_by_name
    measure = {"tasks": tasks, "loop": loop, "mcy": mcy, "suite": problem, "strengthen": strengthen}[args.what]
    for name in args.only or list(subjects)[:: args.every]:
        with tempfile.TemporaryDirectory() as folder:
            print(json.dumps({"name": name, **measure(subjects[name], folder, args)}), flush=True)


if __name__ == "__main__":
    main()
