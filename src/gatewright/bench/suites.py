"""Read a suite in its upstream layout. An adapter knows a suite's harness, and none of its problems."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from msgspec import field

from gatewright.bench.cvdp import read_cvdp
from gatewright.bench.download import PINNED, download
from gatewright.bench.problem import Problem, Suite
from gatewright.bench.reading import json_file, json_lines
from gatewright.checks.sample import Judge
from gatewright.core.contract import VerdictRules
from gatewright.core.errors import InputError
from gatewright.core.record import Record, replace
from gatewright.core.source import Source, StrPath, read_bytes, read_source

GEMM = Path(__file__).with_name("gemm")

_ERROR_COUNT = "stats1.errors"  # in VerilogEval's harness it only ever grows, and the last line prints it
_VERILOG_EVAL_TALLY = '"Mismatches: %1d in %1d samples"'
_RTLLM = VerdictRules(passes="Your Design Passed", fails=r"^=+ *(Error|Failed|Test completed with)")
_RESBENCH = VerdictRules(passes="All tests passed", fails="Some tests failed")


class _Evaluation(Record, frozen=True):
    task_id: str
    prompt: str
    canonical_solution: str
    test: str


class _Description(Record, frozen=True):
    task_id: str
    detail_description: str


class _Resource(Record, frozen=True):
    module: str
    problem: str = field(name="Problem")
    testbench: str = field(name="Testbench")
    header: str | None = field(name="Module header", default=None)
    capitalised_header: str | None = field(name="Module Header", default=None)


def read_suite(suite: StrPath) -> Suite:
    """`suite` is a path or, if there is no such path, the name of the built-in suite or of one to download."""
    path = Path(suite)
    if not path.exists() and os.fspath(suite) == GEMM.name:
        path = GEMM
    elif not path.exists():
        if os.fspath(suite) not in PINNED:
            raise InputError(
                f"{suite}: no such file or folder, and not one of the names {', '.join([*PINNED, GEMM.name])}"
            )
        path = download(os.fspath(suite))
    kind, read, path = _recognise(path)
    problems: dict[str, Problem] = {}
    for problem in read(path):
        if problems.setdefault(problem.task_id, problem) is not problem:
            raise InputError(f"{path}: two problems are named {problem.task_id!r}")
    if not problems:
        raise InputError(f"{path}: the suite has no problems")
    return Suite(kind, problems)


def _recognise(path: Path) -> tuple[str, Callable[[Path], Iterator[Problem]], Path]:
    if path.suffix == ".json" and not path.is_dir():
        return "resbench", _resbench, path
    if not path.is_dir():
        _, first = next(json_lines(path, dict[str, Any]), ("", dict[str, Any]()))
        return ("cvdp", read_cvdp, path) if "harness" in first else ("verilog-eval-v1", _verilog_eval_v1, path)
    if any(path.glob("*_test.sv")) and any(path.glob("*_ref.sv")):
        return "verilog-eval-v2", _verilog_eval_v2, path
    inner = sorted(
        found
        for pattern in ("dataset_*/", "VerilogEval_*.jsonl", "data/VerilogEval_*.jsonl", "problems.json", "cvdp*.jsonl")
        for found in path.glob(pattern)
    )
    if len(inner) > 1:
        raise InputError(f"{path}: this holds several suites; name one of {', '.join(map(str, inner))}")
    if inner:
        return _recognise(inner[0])
    if any(path.rglob("design_description.txt")):
        return "rtllm", _rtllm, path
    if any(path.rglob("spec.md")):
        return "tasks", _tasks, path
    raise InputError(f"{path}: not VerilogEval, RTLLM, ResBench, CVDP, or folders with spec.md and testbench.sv")


def rules_for(testbench: str) -> VerdictRules:
    """How to read a testbench that comes without its suite. Only a harness that we know has rules of its own."""
    if _VERILOG_EVAL_TALLY in testbench:
        return _verilog_eval_rules(testbench)
    return _RTLLM if f"={_RTLLM.passes}=" in testbench else VerdictRules()


def _verilog_eval_rules(testbench: str) -> VerdictRules:
    counts = f"{_ERROR_COUNT}++" in testbench and "module tb(" in testbench
    return VerdictRules(
        r"^Mismatches: 0 in \d+ samples", r"^Mismatches: [1-9]", f"tb.{_ERROR_COUNT}" if counts else None
    )


def _verilog_eval_v1(path: Path) -> Iterator[Problem]:
    name = path.name.replace("VerilogEval", "VerilogDescription")
    places = [each for each in (path.with_name(name), path.parent.parent / "descriptions" / name) if each != path]
    described = (line for place in places if place.is_file() for _, line in json_lines(place, _Description))
    specs = {line.task_id: line.detail_description for line in described}
    for _, line in json_lines(path, _Evaluation):
        testbench, reference = (
            Source("test.sv", line.test),
            Source("ref.sv", f"{line.prompt}\n{line.canonical_solution}"),
        )
        judge = Judge(testbench, reference, (), "top_module", line.prompt, _verilog_eval_rules(line.test))
        yield Problem(line.task_id, specs.get(line.task_id, ""), judge)


def _verilog_eval_v2(folder: Path) -> Iterator[Problem]:
    for test in sorted(folder.glob("*_test.sv")):
        name = test.name.removesuffix("_test.sv")
        testbench, reference = _source(test), _source(folder / f"{name}_ref.sv")
        spec, header = (_text(folder / f"{name}_{part}.txt") for part in ("prompt", "ifc"))
        judge = Judge(testbench, reference, (), "TopModule", header or None, _verilog_eval_rules(testbench.text))
        yield Problem(name, spec, judge)


def _resbench(path: Path) -> Iterator[Problem]:
    for category in json_file(path, dict[str, list[_Resource]]).values():
        for entry in category:
            header = entry.header or entry.capitalised_header
            judge = Judge(Source("testbench.v", entry.testbench), None, (), entry.module, header, _RESBENCH)
            yield Problem(entry.module, entry.problem, judge)


def _rtllm(folder: Path) -> Iterator[Problem]:
    for spec in sorted(folder.rglob("design_description.txt")):
        yield _from_folder(spec, "verified_*.v", _RTLLM)


def _tasks(folder: Path) -> Iterator[Problem]:
    for spec in sorted(folder.rglob("spec.md")):
        problem = _from_folder(spec, "reference.*v", VerdictRules())
        if any(spec.parent.glob("held_out.*v")) and isinstance(problem.judge, Judge):
            held_out = _from_folder(spec, "reference.*v", VerdictRules(), "held_out").judge
            assert isinstance(held_out, Judge)
            files = tuple(dict([*problem.judge.files, *held_out.files]).items())
            problem = replace(problem, judge=replace(held_out, files=files), visible=problem.judge.testbench)
        yield problem


def _from_folder(spec: Path, reference_name: str, rules: VerdictRules, tests: str = "testbench") -> Problem:
    folder = spec.parent
    testbench = _source(min(folder.glob(f"{tests}.*v"), default=folder / f"{tests}.sv"))
    reference = next(map(_source, sorted(folder.glob(reference_name))), None)
    others = {file.name: file for file in sorted(folder.iterdir()) if file.is_file()}
    files = {}
    texts = [source.text.encode() for source in (testbench, reference) if source]
    for text in texts:  # grows as named files are met
        for name in [name for name in others if os.fsencode(f'{name}"') in text]:
            files[name] = read_bytes(others.pop(name))
            texts.append(files[name])
    return Problem(folder.resolve().name, _text(spec), Judge(testbench, reference, tuple(files.items()), rules=rules))


def _source(path: Path) -> Source:
    return Source(path.name, read_source(path).text)


def _text(path: Path) -> str:
    return read_source(path, may_be_empty=True).text if path.is_file() else ""
