"""`learn dataset`: gather the evidence, make examples of it, and split them by design family."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Unpack

from msgspec import json, to_builtins

from gatewright.agents.asking import Brief
from gatewright.bench.suites import read_suite
from gatewright.core.errors import InputError
from gatewright.core.evidence import Result, Status
from gatewright.core.record import Record, digest, replace
from gatewright.core.run import Run, start_run
from gatewright.core.settings import Options, load_settings
from gatewright.core.source import Paths, StrPath, as_paths
from gatewright.flows.selection.advisers import open_advisers
from gatewright.learn.export import examples, gather
from gatewright.learn.export.examples import Exchange
from gatewright.learn.export.gather import Task
from gatewright.learn.export.judging import Lessons
from gatewright.learn.export.verification import Staged, critiques, staged
from gatewright.learn.families import HELD_OUT, copies, families, is_held_out
from gatewright.models.exchange import Usage

KINDS = ("judge", "repair", "preference", "critic", "evidence", "tasks")

_PARTS = ("train", "test")

Pair = tuple[str, str, float]  # two tasks, and the share of their text that they have in common


class Written(Record, frozen=True):
    train: int
    test: int
    files: tuple[str, ...]


class DatasetResult(Result, frozen=True, kw_only=True):
    kinds: dict[str, Written]
    tasks: int
    families: int
    held_out: tuple[str, ...]  # families
    duplicates: int  # designs and examples that were dropped as repeats
    near_copies: tuple[Pair, ...]  # they are kept, in one family
    overlap: dict[str, tuple[Pair, ...]]  # by benchmark; these tasks were dropped
    source: str | None  # the benchmark that the pools themselves answer
    all_pass: int
    all_fail: int
    disagreed: int  # teachers' votes that simulation refuted
    usage: Usage | None = None


def dataset(
    kinds: Iterable[str] = (),
    *,
    suite: StrPath | None = None,
    pools: Paths = (),
    testbenches: StrPath | None = None,
    benchmarks: Paths = (),
    teacher: str | None = None,
    bare_verdicts: bool = False,
    per_task: int = 16,
    held_out: float = HELD_OUT,
    pass_rates: tuple[float, float] = (0, 1),
    **options: Unpack[Options],
) -> DatasetResult:
    """Write KIND.train.jsonl and KIND.test.jsonl for `kinds`, or for all of them.

    They come from `pools` of designs and of `testbenches` for a `suite` or, with no suite, from the ledger.
    """
    wanted = list(dict.fromkeys([kinds] if isinstance(kinds, str) else kinds)) or list(KINDS)
    settings, pools = replace(load_settings(options), model=teacher or options.get("model") or "none"), as_paths(pools)
    if unknown := [kind for kind in wanted if kind not in KINDS]:
        raise InputError(f"{unknown[0]!r} is not one of {', '.join(KINDS)}")
    if (suite is None) == bool(pools or testbenches):
        raise InputError("--suite goes with --pool or --testbenches; give none of them to export from the ledger")
    if per_task < 1 or not 0 <= held_out < 1 or not pass_rates[0] < pass_rates[1]:
        raise InputError("--per-task must be at least 1, --held-out from 0 to below 1, and --pass-rates rising")
    for name in (f"{kind}.{part}.jsonl" for kind in wanted for part in _PARTS):
        if settings.out and (taken := Path(settings.out, name)).exists():
            raise InputError(f"{taken}: this file is already here; choose another folder with --out")
    problems = read_suite(suite) if suite is not None else None
    others = {str(each): gather.tasks_of(read_suite(each)) for each in as_paths(benchmarks)}
    with start_run("learn dataset", settings) as run, open_advisers(run, None) as advisers:
        found = _Material(
            judged=gather.from_pools(run, problems, pools) if problems else gather.from_ledger(run),
            criticised=critiques(run) if "critic" in wanted and not problems else [],
            labelled=staged(run, suite, testbenches) if "evidence" in wanted else [],
        )
        tasks = found.tasks(gather.tasks_of(problems) if problems else {})
        members = [task.member for task in tasks]
        overlap = {name: _overlap(tasks, theirs) for name, theirs in others.items()}
        dropped = {pair[0] for pairs in overlap.values() for pair in pairs}
        found = replace(found, judged=[task for task in found.judged if task.name not in dropped])
        family = {name: own for name, own in families(members).items() if name not in dropped}
        lessons, writer = Lessons(run, advisers, per_task, bare=bare_verdicts), _Writer(run, family, held_out)
        written = {kind: writer.write(kind, found.made_into(kind, lessons, per_task, pass_rates)) for kind in wanted}
        rates = Counter(rate for rate, samples in map(examples.pass_rate, found.judged) if samples)
        status, summary = _verdict(written, len(dropped), sorted(advisers.stopped), pooled=bool(problems))
        result = DatasetResult(
            status=status,
            summary=summary,
            kinds=written,
            tasks=len(family),
            families=len(set(family.values())),
            held_out=tuple(sorted(set(filter(writer.holds_out, family.values())))),
            duplicates=found.look_alikes() + writer.repeats,
            near_copies=tuple(copies(members)),
            overlap=overlap,
            source=problems.kind if problems and problems.kind != "tasks" else None,
            all_pass=rates[1],
            all_fail=rates[0],
            disagreed=lessons.disagreed,
            usage=advisers.usage() if advisers.judge else None,
        )
        return run.finish(result)


class _Material(Record, frozen=True):
    judged: list[Task]
    criticised: list[tuple[Task, Exchange]]
    labelled: list[tuple[str, Staged]]

    def tasks(self, named: dict[str, Task]) -> list[Task]:
        """Labels carry only their task's name."""
        found = {name: named.get(name, Task(name, Brief(""))) for name, _ in self.labelled}
        return list((found | {task.name: task for task in (*(t for t, _ in self.criticised), *self.judged)}).values())

    def made_into(
        self, kind: str, lessons: Lessons, most: int, pass_rates: tuple[float, float]
    ) -> Iterable[tuple[str, Record]]:
        """Each after the name of its task."""
        if kind == "critic":
            return ((task.name, each) for task, each in self.criticised)
        if kind == "evidence":
            return self.labelled
        makers: dict[str, Callable[[Task], Iterable[Record]]] = {
            "judge": lessons.of,
            "repair": examples.repairs,
            "preference": examples.preferences,
            "tasks": lambda task: examples.exercises(task, pass_rates),
        }
        return ((task.name, each) for task in self.judged for each in islice(makers[kind](task), most))

    def look_alikes(self) -> int:
        designs = sum(bool(each.design) for task in self.judged for each in task.attempts)
        return designs - sum(len(examples.distinct(task)) for task in self.judged)


def _overlap(ours: Sequence[Task], theirs: dict[str, Task]) -> tuple[Pair, ...]:
    """A task that is known only by its name goes by that."""
    named = ((task.name, task.name, 1.0) for task in ours if not task.brief.spec and task.name in theirs)
    return (*copies([task.member for task in ours], [task.member for task in theirs.values()]), *named)


class _Writer:
    def __init__(self, run: Run, family: dict[str, str], share: float) -> None:
        """A task with no family is left out."""
        self._run, self._family, self._share = run, family, share
        self.repeats = 0

    def holds_out(self, family: str) -> bool:
        return is_held_out(family, self._share, self._run.settings.seed)

    def write(self, kind: str, found: Iterable[tuple[str, Record]]) -> Written:
        rows, seen = defaultdict[str, list[object]](list), set[str]()
        for name, example in found:
            if (key := digest(example)) in seen:
                self.repeats += 1
            elif family := self._family.get(name):
                seen.add(key)
                rows[_PARTS[self.holds_out(family)]].append({"task_id": name, "family": family, **to_builtins(example)})
        encode = json.Encoder().encode_lines
        files = tuple(self._run.deliver(f"{kind}.{part}.jsonl", encode(rows[part])) for part in _PARTS if rows[part])
        return Written(len(rows["train"]), len(rows["test"]), files)


def _verdict(written: dict[str, Written], dropped: int, caps: Sequence[str], *, pooled: bool) -> tuple[Status, str]:
    train, test = sum(each.train for each in written.values()), sum(each.test for each in written.values())
    summary = f"{train} examples to train on, and {test} held out"
    if not train + test:
        summary = f"the {'pools hold' if pooled else 'ledger holds'} nothing to make {' or '.join(written)} examples of"
        summary += "; a judge's need --teacher or --bare-verdicts" * (list(written) == ["judge"])
    summary += f"; {dropped} task(s) that are in a benchmark were left out" * bool(dropped)
    summary += "".join(f"; the teacher was stopped, and the same command goes on: {cap}" for cap in caps[:1])
    return Status.PASS if train + test and not caps else Status.UNKNOWN, summary
