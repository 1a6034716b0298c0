"""Read samples in the layouts that the suites' own scripts write."""

import re
from collections.abc import Iterator
from pathlib import Path

from gatewright.bench.problem import Suite
from gatewright.bench.reading import json_file, json_lines
from gatewright.core.errors import InputError
from gatewright.core.record import Record
from gatewright.core.source import StrPath, read_source

MAX_SAMPLE_CHARACTERS = 1 << 20


class Submission(Record, frozen=True, gc=False):
    task_id: str
    reply: str
    model: str | None = None


class _Line(Record, frozen=True):
    completion: str | None  # null where a model gave no answer
    task_id: str | None = None
    id: object = None  # CVDP's name for it; elsewhere often a row's number
    model: object = None


class _Solution(Record, frozen=True):
    solution: str | None


class _Solved(Record, frozen=True):
    module: str
    solutions: list[_Solution]


def read_samples(samples: StrPath, suite: Suite) -> list[Submission]:
    """All of them, so that a bad one is refused before any work starts."""
    path, found = Path(samples), []
    read = _folder if path.is_dir() else _resbench if path.suffix == ".json" and suite.kind == "resbench" else _lines
    for place, task_id, reply, model in read(path):
        if len(reply) > MAX_SAMPLE_CHARACTERS:
            raise InputError(f"{place}: the sample is longer than the limit of {MAX_SAMPLE_CHARACTERS:,} characters")
        text = reply.removeprefix("\ufeff").replace("\r\n", "\n")  # a file's text, pasted whole into its line
        found.append(Submission(suite.problem(task_id, place).task_id, text, model))
    if not found:
        raise InputError(f"{path}: there are no samples here")
    return found


def _lines(path: Path) -> Iterator[tuple[str, str, str, str | None]]:
    for place, line in json_lines(path, _Line):
        if not isinstance(task_id := line.task_id or line.id, str):
            raise InputError(f"{place}: Object missing required field `task_id`")
        yield place, task_id, line.completion or "", line.model if isinstance(line.model, str) else None


def _resbench(path: Path) -> Iterator[tuple[str, str, str, str | None]]:
    for model, categories in json_file(path, dict[str, dict[str, list[_Solved]]]).items():
        for category, entries in categories.items():
            for entry in entries:
                for each in entry.solutions:
                    yield f"{path}: {model}: {category}", entry.module, each.solution or "", model


def _folder(folder: Path) -> Iterator[tuple[str, str, str, str | None]]:
    """VerilogEval writes TASK/TASK_sample01.sv, and RTLLM t1/TASK.v."""
    files = [file for file in folder.rglob("*.*v") if file.suffix in (".sv", ".v") and file.is_file()]
    for file in sorted(files, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(20), str(file))):
        if not file.name.startswith("."):
            yield str(file), re.sub(r"_sample\d+$", "", file.stem), read_source(file, may_be_empty=True).text, None
