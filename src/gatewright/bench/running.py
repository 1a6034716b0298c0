"""`bench run`: have `build` write a design for each problem of a suite, and score what it delivers."""

import logging
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

from msgspec import json, structs

from gatewright.bench.problem import Problem
from gatewright.bench.samples import Submission
from gatewright.bench.scoring import claim_outputs, conclude, judge_samples
from gatewright.bench.suites import read_suite
from gatewright.bench.tally import USUAL_K, ScoreResult
from gatewright.checks.checker import Checker, threads
from gatewright.checks.sample import Judge
from gatewright.core.contract import Contract
from gatewright.core.errors import BudgetError, InputError
from gatewright.core.evidence import Status
from gatewright.core.input_rules import as_texts
from gatewright.core.record import Record, digest, replace
from gatewright.core.run import Run, start_run
from gatewright.core.settings import Options, Settings, load_settings
from gatewright.core.source import Source, StrPath
from gatewright.flows.builder import Builder, Parts
from gatewright.flows.search import Schedule, search
from gatewright.flows.selection.corroborate import Corroboration, Terms
from gatewright.models.budget import CAPPED
from gatewright.models.choice import require_model
from gatewright.models.exchange import Usage
from gatewright.models.model import Model, open_model
from gatewright.models.recording import FILE_NAME, write_recording
from gatewright.tools.process import scratch

log = logging.getLogger(__name__)

MOST_SAMPLES = 1000


class RunResult(ScoreResult, frozen=True, kw_only=True):
    testbench_shown: bool  # whether the search could use the testbench that scored it
    unfinished: int  # builds that a cap kept from finishing; no total counts them
    designs: str  # the path of a samples file that `bench score` reads
    usage: Usage


class _Method(Record, frozen=True):
    schedule: Schedule
    parts: Parts
    shown: bool


class _Built(Record, frozen=True):
    task_id: str
    sample: int
    completion: str | None  # None if nothing was delivered


def run(
    suite: StrPath,
    *,
    tasks: Iterable[str] = (),
    samples: int = 1,
    show_testbench: bool = False,
    rounds: int = Schedule().rounds,
    width: int = Schedule().width,
    force: Iterable[str] = (),
    without: Iterable[str] = (),
    junit: StrPath | None = None,
    **options: Unpack[Options],
) -> RunResult:
    """Build each problem `samples` times. Unless `show_testbench`, the search sees only its spec and header.

    The caps hold for the whole run. The same call takes up a run that reached one, or was cut off.
    """
    settings, whole = load_settings(options), read_suite(suite)
    method = _Method(Schedule(rounds, width), Parts(as_texts(force), as_texts(without)), show_testbench)
    chosen = {task: whole.problem(task, "--task") for task in as_texts(tasks)}
    problems = replace(whole, problems=chosen or whole.problems)
    usable = [problem for problem in problems.problems.values() if not isinstance(problem.judge, str)]
    _require_buildable(usable, samples, show_testbench)
    require_model(settings)
    claim_outputs(None, junit, [suite])
    wanted = [(problem, sample) for sample in range(samples) for problem in usable]
    key = digest("bench run", problems, samples, method, settings.model, settings.base_url, settings.skills)
    caps = _caps(settings, len(wanted))
    with start_run("bench run", caps, resume_key=key) as record, open_model(record) as model:
        built = _build_all(record, model, wanted, method)
        record.deadline = float("inf")  # what was paid for is scored
        rows, broken = judge_samples(
            record, problems, [Submission(b.task_id, b.completion or "") for b in built], thorough=True
        )
        undelivered = {"status": Status.FAIL, "reason": "not_delivered", "summary": "the search delivered no design"}
        rows = [row if each.completion else replace(row, **undelivered) for row, each in zip(rows, built, strict=True)]
        scored, usage = conclude(record, problems, rows, broken, USUAL_K, None, junit), model.usage()
        if usage.requests:
            record.deliver(FILE_NAME, write_recording(model.replies()))
        result = RunResult(
            **structs.asdict(scored),
            testbench_shown=show_testbench,
            unfinished=len(wanted) - len(built),
            designs=record.deliver("designs.jsonl", json.Encoder().encode_lines(built).decode()),
            usage=usage,
        )
        return _close(record, result)


def _require_buildable(problems: list[Problem], samples: int, show_testbench: bool) -> None:
    if not 1 <= samples <= MOST_SAMPLES:
        raise InputError(f"--samples must be from 1 to {MOST_SAMPLES}")
    if not problems:
        raise InputError("none of these problems can be scored on Icarus Verilog")
    for problem in problems:
        if not problem.spec.strip():
            raise InputError(f"{problem.task_id} has no specification; keep the suite's descriptions beside it")
        if show_testbench and not isinstance(problem.judge, Judge):
            raise InputError("--show-testbench needs Verilog testbenches, and this suite's are cocotb tests")


def _caps(settings: Settings, builds: int) -> Settings:
    """A cap on requests or tokens that nobody set is one build's. That on cost never grows by itself."""
    return settings.with_defaults(max_requests=settings.max_requests * builds, max_tokens=settings.max_tokens * builds)


def _build_all(record: Run, model: Model, wanted: list[tuple[Problem, int]], method: _Method) -> list[_Built]:
    done = {(each.task_id, each.sample): each for each in record.recorded("built", _Built)}
    if record.resumed:
        log.info("Resuming run %s; builds already done: %d of %d", record.id, len(done), len(wanted))
    capped: list[BudgetError] = []

    def one(job: tuple[Problem, int]) -> None:
        problem, sample = job
        if (problem.task_id, sample) in done or capped:
            return
        try:
            design = _build(record, model.at(f"{problem.task_id}#{sample}"), problem, method)
        except BudgetError as error:
            capped.append(error)
            return
        done[problem.task_id, sample] = built = _Built(problem.task_id, sample, design)
        record.record("built", built)
        log.info("%d of %d: %r %s", len(done), len(wanted), problem.task_id, "delivered" if design else "not delivered")

    with threads(record.settings.workers) as each, model.interruptible():
        each(one, wanted)
    if capped:
        log.info("Stopped because %s", capped[0])
    return [done[problem.task_id, sample] for problem, sample in wanted if (problem.task_id, sample) in done]


def _build(record: Run, model: Model, problem: Problem, method: _Method) -> str | None:
    """The delivered design. Raises BudgetError if a cap ended the search."""
    judge, schedule = problem.judge, method.schedule
    with scratch(dict(judge.files) if method.shown and isinstance(judge, Judge) else {}) as folder:
        contract = placed(contract_of(problem, record.settings.seed, shown=method.shown), folder)
        try:
            quest = Builder(Checker(record), contract).quest(parts=method.parts)
            outcome = search(quest, model, schedule)
            choice = Corroboration(Checker(record), contract, Terms(False, (), None), quest, model)
            choice.choose(outcome, schedule)
        except (InputError, BudgetError) as error:
            require_unspent(record, [str(error)])
            if str(error).startswith(f"{model.name}: "):  # not this problem's fault: the model cannot be asked
                raise
            log.info("%r cannot be built: %r", problem.task_id, str(error))
            return None
    if choice.stopped or not outcome.major:
        require_unspent(record, [*choice.stopped, outcome.stopped or ""])
    return outcome.major.candidate.sources[0].text if outcome.major else None


def require_unspent(record: Run, reasons: Iterable[str]) -> None:
    """Only a cap on the whole run stops it. Any other limit, such as the model's context, costs only its problem."""
    if time.time() >= record.deadline:
        raise BudgetError("the time ran out (--timeout)")
    if cap := next((reason for reason in reasons if reason.startswith(CAPPED)), None):
        raise BudgetError(cap)


def contract_of(problem: Problem, seed: int, *, shown: bool) -> Contract:
    """With its oracles if they are `shown`."""
    contract, judge = Contract(Source("spec.md", problem.spec), seed=seed), problem.judge
    if not isinstance(judge, Judge):
        return contract
    contract = replace(contract, top=judge.top, header=Source("header.sv", judge.header) if judge.header else None)
    reference = (judge.reference,) if judge.reference else ()
    testbench = (problem.visible or judge.testbench,)
    return replace(contract, testbench=testbench, reference=reference, rules=judge.rules) if shown else contract


def placed(contract: Contract, folder: Path) -> Contract:
    """Oracles that have no place of their own read their files from `folder`."""
    testbench, reference = (
        tuple(replace(each, path=each.path or str(folder / each.name)) for each in sources)
        for sources in (contract.testbench, contract.reference)
    )
    return replace(contract, testbench=testbench, reference=reference)


def _close(record: Run, result: RunResult) -> RunResult:
    way = "the search used the golden testbench" if result.testbench_shown else "the golden testbench was hidden"
    summary = f"{result.summary}; {way}" + " (the replies are recorded)" * result.usage.recorded
    if not result.unfinished:
        return record.finish(replace(result, summary=summary))
    summary += f"; a cap left {result.unfinished} builds unfinished, which the same command resumes under a higher one"
    # With no result in the ledger, the run stays open.
    return replace(result, status=Status.UNKNOWN, summary=summary, run=record.id, out=str(record.out))
