"""Designs with the testbenches that were written for them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from gatewright.agents.asking import Brief
from gatewright.bench.problem import Problem
from gatewright.bench.reading import json_lines
from gatewright.bench.samples import MAX_SAMPLE_CHARACTERS
from gatewright.bench.suites import read_suite
from gatewright.checks.sample import Judge
from gatewright.core.errors import InputError
from gatewright.core.record import Record
from gatewright.core.source import StrPath
from gatewright.hdl.header import header_of
from gatewright.hdl.interface import top_of
from gatewright.hdl.syntax import rename_modules
from gatewright.hdl.wiring import wanted_modules
from gatewright.learn.families import Member, families
from gatewright.rewards.stages import Families, Labelled


class Pool(Record, frozen=True):
    task_id: str
    spec: str
    top: str
    design: str
    testbenches: tuple[str, ...]

    @property
    def brief(self) -> Brief:
        return Brief(self.spec, self.top, header_of(self.design, self.top, self.top))


class _Line(Record, frozen=True):
    task_id: str
    testbench: str


def read_pools(suite: StrPath, testbenches: StrPath) -> list[Pool]:
    """A problem's reference is its design."""
    known, texts = read_suite(suite), defaultdict[str, list[str]](list)
    for place, line in json_lines(Path(testbenches), _Line):
        if len(line.testbench) > MAX_SAMPLE_CHARACTERS:
            raise InputError(f"{place}: the testbench is longer than the limit of {MAX_SAMPLE_CHARACTERS:,} characters")
        texts[known.problem(line.task_id, place).task_id].append(
            line.testbench.removeprefix("\ufeff").replace("\r\n", "\n")
        )
    if not texts:
        raise InputError(f"{testbenches}: there are no testbenches here")
    return [_pool(known.problems[task_id], found) for task_id, found in texts.items()]


def _pool(problem: Problem, testbenches: Sequence[str]) -> Pool:
    judge = problem.judge
    if not (isinstance(judge, Judge) and judge.reference and (golden := top_of(judge.reference.text, judge.top))):
        raise InputError(f"{problem.task_id} has no reference to plant faults in")
    top = judge.top or next(iter(wanted_modules(judge.testbench.text, judge.reference.text)), golden)
    design = rename_modules(judge.reference.text, {golden: top} if golden != top else {})
    return Pool(problem.task_id, problem.spec, top, design, tuple(testbenches))


def family_of(pools: Iterable[Pool]) -> dict[str, str]:
    return families([Member(each.task_id, each.spec, each.design) for each in pools])


def by_family(designs: Iterable[Labelled], family: dict[str, str]) -> Families:
    """A design with no fault has no labels, and is left out."""
    found: Families = {}
    for each in sorted(designs, key=lambda each: (family[each.task_id], each.task_id)):
        if each.labels:
            found.setdefault(family[each.task_id], []).append(each)
    return found
