"""`skills validate`: replay queued proposals on tasks that they did not come from, and publish those that hold."""

import logging
from collections.abc import Iterable, Sequence
from typing import Unpack

from gatewright.bench.running import contract_of
from gatewright.bench.suites import read_suite
from gatewright.checks.checker import threads
from gatewright.checks.sample import Judge
from gatewright.core.contract import Candidate, Contract, Libraries
from gatewright.core.errors import BudgetError, InputError
from gatewright.core.evidence import Status
from gatewright.core.ledger import Ledger
from gatewright.core.record import digest, replace
from gatewright.core.run import start_run
from gatewright.core.settings import Options, load_settings
from gatewright.core.source import StrPath
from gatewright.evolve.propose import EvolveResult, tally
from gatewright.evolve.queue import LEAST_RESULTS, Exercise, Proposal, Queue, Replay
from gatewright.evolve.replay import replay, suits
from gatewright.flows.attempts import deliver_replies
from gatewright.flows.guide import problem_id
from gatewright.guidance.library import load_library, read_files, relevance
from gatewright.guidance.skill import parse_skill
from gatewright.guidance.store import Store
from gatewright.models.model import open_model

log = logging.getLogger(__name__)

REPLAYS = 4


def validate(
    suite: StrPath | None = None, *, tasks: Iterable[str] = (), replays: int = REPLAYS, **options: Unpack[Options]
) -> EvolveResult:
    """Give each queued proposal `replays` tasks, from `suite` or else from past runs, and work through the queue.

    Other workers may do the same at once. A replay that was cut off stays in the queue.
    """
    settings = replace(load_settings(options), skills="evolved")
    if replays < LEAST_RESULTS:
        raise InputError(f"--replays must be at least {LEAST_RESULTS}")
    if tasks and suite is None:
        raise InputError("--task needs a suite")
    given = None if suite is None else _from_suite(suite, [tasks] if isinstance(tasks, str) else tasks, settings.seed)
    library, queue = load_library(settings), Queue(Store(settings.home), read_files(settings))
    key = digest("skills validate", settings.model, settings.base_url)
    with start_run("skills validate", settings, resume_key=key) as run, open_model(run) as model:
        queued = {each.id: each for each in queue.proposals() if each.state == "queued"}
        exercises = _from_ledger(run.ledger) if given is None and queued else given or []
        for proposal in queued.values():
            queue.offer(proposal, _telling(proposal, exercises), replays)
        capped: list[BudgetError] = []

        def work(job: Replay) -> None:
            with queue.claim(job) as mine:
                try:
                    if mine and not capped:
                        queue.report(job, replay(run, model, library, job))
                        log.info("Replayed %s on %r", job.proposal.name, job.exercise.name)
                except BudgetError as error:
                    capped.append(error)

        with threads(settings.workers) as each, model.interruptible():
            each(work, queue.waiting())
        deliver_replies(run, model)
        busy = {job.proposal.id for job in queue.waiting()}
        proposals = tuple(_explained(each, busy) for each in queue.proposals() if each.id in queued)
        usage, undecided = model.usage(), any(each.state == "queued" for each in proposals)
        summary = (
            tally(proposals) if queued else "the queue is empty"
        ) + " (the replies are recorded)" * usage.recorded
        status = Status.UNKNOWN if undecided else Status.PASS
        result = EvolveResult(status=status, summary=summary, proposals=proposals, usage=usage)
        if capped:  # with no result in the ledger, the run stays open
            summary += f"; stopped because {capped[0]}; the same command resumes under a higher one"
            return replace(result, summary=summary, run=run.id)
        return run.finish(result)


def _telling(proposal: Proposal, exercises: Sequence[Exercise]) -> list[Exercise]:
    """Those that call for the skill, the most first: a task that it has no bearing on could not show its harm.

    In a repair or an optimisation, its triggers may lie in the feedback or the plan, which are not known yet.
    """
    assert proposal.text
    skill, scored = parse_skill(proposal.text, "evolved"), []
    for each in (each for each in exercises if suits(proposal.task, each)):
        subject = "\n".join(source.text for source in (each.contract.spec, *each.design) if source)
        scored.append((relevance([skill], subject, [each.contract.goal or ""])[0], each))
    ranked = sorted(scored, key=lambda pair: -pair[0])
    return [each for score, each in ranked if score or proposal.task in ("repair", "optimize")]


def _explained(proposal: Proposal, busy: set[str]) -> Proposal:
    if proposal.state != "queued":
        return proposal
    way = "optimize more designs first" if proposal.task == "optimize" else "name a suite that has some"
    lacking = f"it needs {LEAST_RESULTS} other tasks that call for it and can be judged; {way}"
    return replace(proposal, reason="some of its replays are not done" if proposal.id in busy else lacking)


def _from_suite(path: StrPath, tasks: Iterable[str], seed: int) -> list[Exercise]:
    suite = read_suite(path)
    problems = [suite.problem(task, "--task") for task in tasks] or suite.problems.values()
    return [
        Exercise(each.task_id, problem_id(each.spec), contract_of(each, seed, shown=True), dict(each.judge.files))
        for each in problems
        if isinstance(each.judge, Judge) and each.spec.strip()
    ]


def _from_ledger(ledger: Ledger) -> list[Exercise]:
    """The newest run on each specification that was built, and on each design that was optimised."""
    found: dict[str, Exercise] = {}
    for entry in (each for each in ledger.runs() if each.command in ("build", "optimize")):
        contracts, subjects = ledger.events(entry.id, "contract", Contract), ledger.events(entry.id, "subject", str)
        # Alone, a model would not know of the modules that such a build was offered.
        if contracts and subjects and (entry.command == "optimize" or contracts[0].libraries == Libraries()):
            contract, problem = contracts[0], problem_id(subjects[0])
            design = ledger.events(entry.id, "candidate", Candidate)[0].sources if entry.command == "optimize" else ()
            name = next(source.name for source in (*design, contract.spec) if source)
            found.setdefault(problem, Exercise(name, problem, contract, design=design))
    return list(found.values())
