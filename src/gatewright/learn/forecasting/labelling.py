"""Run every stage on a pool of testbenches. A design's faults are qualified once, for all of its testbenches."""

import logging
import resource
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import json

from gatewright.bench.reading import json_lines
from gatewright.checks.base import Check
from gatewright.checks.checker import Checker
from gatewright.checks.grade.sample import Mutant, catalogue
from gatewright.checks.preprocess import load_design
from gatewright.core.contract import Contract, VerdictRules
from gatewright.core.errors import BudgetError, InputError
from gatewright.core.evidence import Evidence, Limits
from gatewright.core.record import Record, digest, replace
from gatewright.core.run import Run, start_run
from gatewright.core.settings import Options, Settings, load_settings
from gatewright.core.source import Code, Source, StrPath
from gatewright.flows.grade import MOST_MUTANTS
from gatewright.flows.grading.mutants import Fate, Judgement
from gatewright.flows.grading.qualify import qualify
from gatewright.flows.oracle import Oracle
from gatewright.flows.staged.ladder import Ladder
from gatewright.hdl.unit import SourceError
from gatewright.hdl.wiring import Use
from gatewright.learn.forecasting.pools import Pool
from gatewright.rewards.stages import CHEAP, Label, Labelled, Stage
from gatewright.tools.workers import end_workers, local_workers

log = logging.getLogger(__name__)

MUTANTS = 40

# A pool has testbenches that never end, and each of a design's harmless mutants takes a proof.
_SHORT_LIMITS = {"tool_timeout": 6, "proof_timeout": 3}


class Exam(Record, frozen=True):
    """What each testbench is put through."""

    rules: VerdictRules = VerdictRules()
    mutants: int = MUTANTS
    skipped: int = 0  # mutants at the start of the design's catalogue
    seeds: int = 4

    def __post_init__(self) -> None:
        if not 1 <= self.mutants <= MOST_MUTANTS:
            raise InputError(f"--mutants must be from 1 to {MOST_MUTANTS}")


class _InTurn(Checker):
    """The CPU time of a worker process could not be counted."""

    def many(self, checks: Sequence[Check], limits: Limits | None = None) -> list[Evidence]:
        return [self.one(each, limits) for each in checks]


def settings_for_labels(options: Options) -> Settings:
    return load_settings(options).with_defaults(**_SHORT_LIMITS)


def labels_file(run: Run, given: StrPath | None) -> Path:
    return Path(given or Path(run.settings.home, "labels.jsonl"))


def label_all(run: Run, pools: Sequence[Pool], exam: Exam, store: Path | None = None) -> list[Labelled]:
    """In the order of `pools`. Each design is added to `store` as it is finished, and is never labelled again."""
    Oracle(Checker(run), Contract(rules=exam.rules))  # a bad pattern is the user's fault, not each testbench's
    known = {each.key: each for _, each in json_lines(store, Labelled)} if store and store.exists() else {}
    wanted = {digest(pool, exam): pool for pool in pools}
    fresh = [pool for key, pool in sorted(wanted.items()) if key not in known]
    _append(store, b"")
    for number, found in enumerate(_labelled(run.settings, fresh, exam), 1):
        known[found.key] = found
        _append(store, json.encode(found) + b"\n")
        if number % 10 == 0:
            log.info("labelled %d of %d designs", number, len(fresh))
        if number < len(fresh) and time.time() > run.deadline:
            raise BudgetError(f"the time ran out (--timeout) after {number} of {len(fresh)} designs; run it again")
    return [known[key] for key in wanted]


def faults_of(checker: Checker, pool: Pool, exam: Exam) -> tuple[Code, list[Judgement]]:
    """The design, and its mutants. Those that `survived` have a witness."""
    contract = Contract(top=pool.top)
    try:
        code = load_design(checker, contract, _design(pool)).code
    except SourceError:
        return Code(), []
    planted = catalogue(code.text, [pool.top], contract.seed)[exam.skipped :][: exam.mutants]
    untried = [Judgement(each, Fate.SURVIVED, "") for each in planted]
    return code, qualify(checker, contract, code, [Use(pool.top, {})], untried)


def _labelled(settings: Settings, pools: Sequence[Pool], exam: Exam) -> Iterator[Labelled]:
    """A process labels one design at a time, so that its CPU time is that design's."""
    work = partial(
        _label, replace(settings, home=str(Path(settings.home).resolve()), scheduler=None, timeout=None, out=None), exam
    )
    if min(settings.workers, len(pools)) <= 1:
        yield from map(work, pools)
        return
    workers = local_workers(settings.workers)
    try:
        yield from workers.map(work, pools)
    except BaseException:
        end_workers(workers)
        raise


def _label(settings: Settings, exam: Exam, pool: Pool) -> Labelled:
    """It starts from an empty ledger, since evidence found there would seem to cost nothing."""
    with TemporaryDirectory(dir=settings.home) as home, start_run("label", replace(settings, home=home)) as run:
        checker, shared = _InTurn(run), dict[Stage, float]()
        with _timed(shared, Stage.CAMPAIGN):
            _, qualified = faults_of(checker, pool, exam)
        faults = [each.mutant for each in qualified if each.fate is Fate.SURVIVED]
        return Labelled(
            pool.task_id,
            digest(pool, exam),
            {each.name.id: each.edit.family.value for each in faults},
            dict(Counter(each.fate.value for each in qualified if each.fate is not Fate.SURVIVED)),
            shared[Stage.CAMPAIGN],
            tuple(_climb(checker, pool, number, faults, exam) for number in range(len(pool.testbenches)) if faults),
        )


def _climb(checker: Checker, pool: Pool, number: int, faults: Sequence[Mutant], exam: Exam) -> Label:
    text = pool.testbenches[number]
    contract = Contract(top=pool.top, testbench=(Source("testbench.sv", text),), rules=exam.rules)
    ladder = Ladder(checker, contract, _design(pool))
    features, seconds = {}, dict.fromkeys(Stage, 0.0)
    for stage in CHEAP:
        with _timed(seconds, stage):
            features[stage] = ladder.features(stage)
    with _timed(seconds, Stage.REGRESSION):
        campaign = ladder.regress(faults, exam.seeds)
    with _timed(seconds, Stage.CAMPAIGN):
        campaign = campaign or ladder.campaign(faults)
    return Label(number, digest(text), features, seconds, campaign)


def _design(pool: Pool) -> tuple[Source, ...]:
    return (Source("design.sv", pool.design),)


def _append(store: Path | None, line: bytes) -> None:
    try:
        if store:
            with store.open("ab") as file:
                file.write(line)
    except OSError as error:
        raise InputError(f"{store}: {error.strerror}") from None


@contextmanager
def _timed(seconds: dict[Stage, float], stage: Stage) -> Iterator[None]:
    """CPU time, with that of the programs that were run."""

    def used() -> float:
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(each.ru_utime + each.ru_stime for each in usages)

    started = used()
    yield
    seconds[stage] = round(used() - started, 5)
