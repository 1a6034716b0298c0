"""`optimize`, and the figures of a design as it stands."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Unpack

from gatewright.checks.checker import Checker
from gatewright.core.contract import Candidate, Contract
from gatewright.core.errors import InputError
from gatewright.core.evidence import Evidence, Result, Status
from gatewright.core.record import digest, replace
from gatewright.core.run import Run, start_run
from gatewright.core.source import Paths, StrPath, read_sources
from gatewright.flows.attempts import deliver_replies, require_spec
from gatewright.flows.check import deliver_evidence
from gatewright.flows.optimize.evaluators import Terms, read_terms
from gatewright.flows.optimize.job import SCHEDULE, Optimiser
from gatewright.flows.optimize.outcome import OptimizeResult, Size, deliver
from gatewright.flows.optimize.trial import Scope, Trials, Unfit
from gatewright.flows.report import with_report
from gatewright.flows.request import Arguments, Request, read_request
from gatewright.flows.search import Outcome, Schedule
from gatewright.flows.step import Step, recording
from gatewright.models.choice import choose
from gatewright.models.model import Model, open_model


class FiguresResult(Result, frozen=True, kw_only=True):
    top: str | None
    size: Size | None
    evidence: tuple[Evidence, ...]


def optimize(
    files: Paths = (),
    *,
    module: str | None = None,
    spec: StrPath | None = None,
    held_out: Paths = (),
    rounds: int = SCHEDULE.rounds,
    width: int = SCHEDULE.width,
    recipes: bool | None = None,
    watch: Callable[[Step], None] = lambda step: None,
    **arguments: Unpack[Arguments],
) -> OptimizeResult:
    """Make the design in `files` smaller or faster, and prove that it does the same. The files are not changed.

    `recipes` also searches the synthesis recipes, as is done anyway with no model.
    """
    request, schedule = _with_design(read_request(arguments, files, spec)), Schedule(rounds, width)
    settings, terms, scope = request.settings, read_terms(request.settings), Scope(module, read_sources(held_out))
    contract = replace(request.contract, goal=terms.goal.name)
    if contract.spec:
        require_spec(contract.spec)
    asks = choose(settings).kind != "none"
    asked = settings.model, settings.base_url, settings.skills, settings.evaluator
    key = digest("optimize", request.design, contract, terms, scope, schedule, asked)
    with start_run("optimize", settings, resume_key=key) as run, open_model(run) if asks else nullcontext() as model:
        original, searches = Candidate(request.design), not asks if recipes is None else recipes
        result = improve(run, contract, original, terms, scope, model, schedule, recording(run, watch), searches)
        if model:
            usage = model.usage()
            summary = result.summary + " (the replies are recorded)" * usage.recorded
            result = replace(result, summary=summary, usage=usage, replies=deliver_replies(run, model))
        return run.finish(with_report(run, result) if len(result.points) > 1 else result)


def improve(
    run: Run,
    contract: Contract,
    original: Candidate,
    terms: Terms,
    scope: Scope,
    model: Model | None,
    schedule: Schedule,
    watch: Callable[[Step], None],
    recipes: bool = False,
) -> OptimizeResult:
    """`watch` also records the steps."""
    try:
        optimiser = Optimiser(Checker(run), contract, original, terms, scope)
    except Unfit as unfit:
        found = unfit.found
        summary, evidence = f"nothing was optimised: {found.summary}", deliver_evidence(run, found.evidence)
        return OptimizeResult(status=found.status, summary=summary, top=found.top, goal=terms.goal, evidence=evidence)
    watch(Step("0", "input", str(optimiser.trials.before), Status.PASS, original.digest))
    outcome = optimiser.search(model, schedule, watch) if model else Outcome()
    return deliver(run, optimiser, outcome, recipes=recipes)


def synthesis_figures(files: Paths = (), **arguments: Unpack[Arguments]) -> FiguresResult:
    """The area, delay and other figures of the design in `files`, as `optimize` measures them. It asks no model."""
    request = _with_design(read_request(arguments, files))
    terms, contract = read_terms(request.settings), replace(request.contract, testbench=(), reference=(), tests=())
    with start_run("figures", request.settings) as run:
        try:
            trials = Trials(Checker(run), contract, Candidate(request.design), terms, Scope())
        except Unfit as unfit:
            found, size = unfit.found, None
        else:
            found = replace(trials.start.found, summary=str(trials.before), evidence=trials.before.evidence)
            size = Size.of(trials.before, trials.gate.unit)
        evidence = deliver_evidence(run, found.evidence)
        return run.finish(
            FiguresResult(status=found.status, summary=found.summary, top=found.top, size=size, evidence=evidence)
        )


def _with_design(request: Request) -> Request:
    if not request.design:
        raise InputError("name the design's files, or a file list with -f")
    return request
