"""`build`: search for a design that meets a specification, and deliver it with its evidence."""

import logging
from collections.abc import Callable, Iterable
from typing import Literal, Unpack

from gatewright.checks.checker import Checker
from gatewright.core.errors import InfrastructureError, InputError
from gatewright.core.evidence import Evidence, Result, Status
from gatewright.core.input_rules import as_texts
from gatewright.core.record import digest
from gatewright.core.run import Run, start_run
from gatewright.core.source import Paths, StrPath
from gatewright.flows import planning
from gatewright.flows.assess import Assessment
from gatewright.flows.attempts import deliver_replies
from gatewright.flows.builder import STRATEGIES, Builder, Parts
from gatewright.flows.check import deliver_evidence
from gatewright.flows.codebase.revision import Change
from gatewright.flows.codebase.terms import read_codebase
from gatewright.flows.grading.spot_grade import spot_graded
from gatewright.flows.optimize.built import pursue, read_aim, with_gain
from gatewright.flows.optimize.outcome import OptimizeResult, Size
from gatewright.flows.report import with_report
from gatewright.flows.request import Arguments, read_request
from gatewright.flows.search import Outcome, Schedule, search
from gatewright.flows.selection.corroborate import Corroboration, read_terms, settle
from gatewright.flows.selection.questions import Question
from gatewright.flows.step import Step, recording
from gatewright.models.choice import require_model
from gatewright.models.exchange import Usage
from gatewright.models.model import Model, open_model

log = logging.getLogger(__name__)


class BuildResult(Result, frozen=True, kw_only=True):
    design: str | None  # the path of the delivered file
    attempt: str | None  # or, if nothing was delivered, that of the best attempt
    top: str | None
    evidence: tuple[Evidence, ...]
    usage: Usage
    replies: str | None  # the path of the recording
    report: str | None = None  # the path of the run's HTML page
    change: Change | None = None  # from the `old` design
    before: Size | None = None  # this and the next two are for a build with a goal
    after: Size | None = None
    optimized: OptimizeResult | None = None
    confidence: float | None = None  # this and the rest are for a build with no oracle
    testbench: str | None = None
    questions: tuple[Question, ...] = ()
    questions_file: str | None = None


def build(
    spec: StrPath,
    *,
    rounds: int = Schedule().rounds,
    width: int = Schedule().width,
    widen: bool = True,
    strategies: Iterable[str] = STRATEGIES,
    force: Iterable[str] = (),
    without: Iterable[str] = (),
    accept: Literal["consensus"] | None = None,
    answers: StrPath | None = None,
    judge_model: str | None = None,
    existing: Paths = (),
    style: StrPath | None = None,
    old: StrPath | None = None,
    held_out: Paths = (),
    watch: Callable[[Step], None] = lambda step: None,
    **arguments: Unpack[Arguments],
) -> BuildResult:
    """Have a model write the design that the file `spec` describes, held to a `testbench`, a `reference` or both.

    It may instantiate the `existing` modules, follows a `style`, must pass `lint`, and edits `old` if that is given.
    With a `goal`, the design is then made smaller or faster, as by `optimize`.
    The same call takes up a run that was cut off, and asks for no reply again.
    """
    request = read_request(arguments, spec=spec)
    settings, (contract, terms) = request.settings, read_terms(request.contract, accept, answers, judge_model)
    schedule, strategies = Schedule(rounds, width, widen), as_texts(strategies)
    parts = Parts(as_texts(force), as_texts(without))
    contract, codebase = read_codebase(contract, existing, style, old, settings)
    aim = read_aim(settings, held_out)
    if not aim and (idle := next((name for name in ("liberty", "fpga", "evaluator") if arguments.get(name)), None)):
        log.warning("--%s has no effect without --goal", idle)
    require_model(settings)
    by_c_model = strategies != STRATEGIES and "c_model" in strategies
    if old and (aim or by_c_model or set(parts.force) & set(planning.PARTS)):
        raise InputError("--from makes a small edit, and a plan, a C model or a --goal would write a new design")
    if not set(STRATEGIES) >= set(strategies) or set(strategies) <= {"repair"}:
        raise InputError("--strategy takes direct, c_model and repair, and needs one of the first two")
    if "repair" in strategies[width:] and "repair" not in strategies[:width]:  # it would never get a slot
        strategies = ("repair", *strategies)
    key = digest(
        "build",
        contract,
        codebase,
        aim,
        schedule,
        strategies,
        parts,
        judge_model,
        settings.model,
        settings.base_url,
        settings.skills,
    )
    with start_run("build", settings, resume_key=key) as run, open_model(run) as model:
        if paid := len(model.replies()):
            log.info("Resuming run %s; replies already received: %d", run.id, paid)
        builder = Builder(Checker(run), contract, codebase)
        try:
            outcome = search(quest := builder.quest(strategies, recording(run, watch), parts), model, schedule)
            settled = Corroboration(Checker(run), contract, terms, quest, model).run(outcome, schedule)
            major = outcome.major
            gain = pursue(run, contract, aim, builder.named(major), quest, model) if aim and major else None
        except InfrastructureError as error:
            raise InfrastructureError(f"{error}{'; the same command resumes' * bool(model.replies())}") from None
        built = settle(_deliver(run, builder, outcome, model, gain), settled)
        built = with_gain(built, gain, aim) if aim and gain is not None else built
        return run.finish(with_report(run, spot_graded(run, contract, built)))


def _deliver(
    run: Run, builder: Builder, outcome: Outcome[Assessment], model: Model, gain: OptimizeResult | None
) -> BuildResult:
    best = outcome.major or next(iter(outcome.ranked), None)
    usage, path, change = model.usage(), None, None
    stopped = f"stopped because {outcome.stopped}" if outcome.stopped else "no attempt passed"
    if best is None:
        status = Status.UNKNOWN if outcome.stopped else Status.FAIL
        summary = f"nothing was delivered: {stopped if outcome.stopped else 'no reply held a finished design'}"
        summary += f"; replies cut off: {usage.cut_off} (--reply-tokens)" * bool(usage.cut_off)
    else:
        judged = builder.judge(best.found)
        status, summary = judged.status, judged.summary
        if not outcome.major:
            summary = f"nothing was delivered: {stopped}; for the best attempt, {summary}"
        superseded = gain is not None and bool(gain.diff or gain.status is Status.FAIL)
        path = run.deliver(*builder.file(best, ".built" * superseded if outcome.major else ".attempt"))
        if builder.revision and outcome.major:
            change = builder.revision.change(best)
            summary += "; but the old design passes too, so the change is untested" * (change.tested is False)
        if gain is None or not gain.before:
            run.record("design", best.candidate)
    return BuildResult(
        status=status,
        basis=best.found.basis if best and status is best.found.status else None,
        summary=summary + " (the replies are recorded)" * usage.recorded,
        design=path if outcome.major else None,
        attempt=None if outcome.major else path,
        top=best.found.top if best else None,
        evidence=deliver_evidence(run, best.found.evidence) if best else (),
        usage=usage,
        change=change,
        replies=deliver_replies(run, model),
    )
