"""`build`: search for a design that meets a specification, and deliver it with its evidence."""

import dataclasses
import logging
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Literal, Unpack

from gatewright.agents.coder import write_design
from gatewright.agents.modeller import write_c_model
from gatewright.agents.repairer import repair_design
from gatewright.checks.checker import Checker
from gatewright.core.contract import Candidate, Contract
from gatewright.core.errors import InfrastructureError, InputError
from gatewright.core.evidence import Cause, Evidence, Result, Status
from gatewright.core.input_rules import as_texts
from gatewright.core.record import Record, digest
from gatewright.core.run import Run, start_run
from gatewright.core.source import Paths, Source, StrPath
from gatewright.flows import planning
from gatewright.flows.assess import Assessment
from gatewright.flows.attempts import FOCUSES, NEVER_DELIVERED, RAN, assess, deliver_replies, progress, require_spec
from gatewright.flows.check import deliver_evidence
from gatewright.flows.codebase.assessor import CONVENTIONS, CodebaseAssessor
from gatewright.flows.codebase.revision import Change, Revision
from gatewright.flows.codebase.terms import Codebase, read_codebase
from gatewright.flows.debugging import Debugging, oracle_files
from gatewright.flows.feedback import feedback
from gatewright.flows.grading.spot_grade import spot_graded
from gatewright.flows.guide import guide
from gatewright.flows.optimize.built import pursue, read_aim, with_gain
from gatewright.flows.optimize.outcome import OptimizeResult, Size
from gatewright.flows.report import with_report
from gatewright.flows.request import Arguments, read_request
from gatewright.flows.search import Outcome, Quest, Schedule, Strategy, Version, search
from gatewright.flows.selection.corroborate import Corroboration, read_terms, settle
from gatewright.flows.selection.questions import Question
from gatewright.flows.step import Step, recording
from gatewright.models.choice import require_model
from gatewright.models.exchange import Usage
from gatewright.models.model import Model, open_model

log = logging.getLogger(__name__)

STRATEGIES = ("repair", "direct", "c_model", "repair", "repair")  # as they are dealt to a round's slots
PARTS = (*planning.PARTS, "debugger")
_ESCALATION = 3  # the first round in which the costly strategies are dealt

Attempt = Version[Assessment]


class Parts(Record, frozen=True):
    """The parts of planning and debugging that are used from the start, and those that are never used."""

    force: tuple[str, ...] = ()
    without: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not set(PARTS).issuperset((*self.force, *self.without)):
            raise InputError(f"--force and --without take {', '.join(PARTS)}")
        for part in self.force:
            if needed := next((each for each in (part, *planning.NEEDS.get(part, ())) if each in self.without), None):
                raise InputError(f"--force {part} cannot be given with --without {needed}")


class Judged(Record, frozen=True):
    """An assessment, held to what `build` asks beyond it."""

    status: Status
    summary: str
    deliverable: bool = False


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
    contract, codebase = read_codebase(contract, existing, style, settings.lint, old)
    aim = read_aim(settings, held_out)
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


class Builder:
    """One contract's strategies, score and gate. It writes no file, so a campaign can hold many in one run."""

    def __init__(self, checker: Checker, contract: Contract, codebase: Codebase = Codebase()) -> None:  # noqa: B008
        """Raises InputError for a broken oracle, before any model is asked."""
        assert contract.spec
        require_spec(contract.spec)
        self._assessor = assessor = CodebaseAssessor(checker, contract, codebase)
        self._has_oracle = bool(contract.testbench or contract.reference)
        self._brief = assessor.brief()
        self.revision = Revision(assessor, self._brief) if codebase.old else None
        # Messages are told apart by their file's name, so the design cannot have an oracle's.
        self._oracle_files = oracle_files(assessor)
        self._file = codebase.old.name if codebase.old else f"{_stem(assessor.top)}.sv"
        while self._file in (*self._oracle_files, *(each.name for each in codebase.existing)):
            self._file = f"new_{self._file}"

    def quest(
        self,
        strategies: Sequence[str] = STRATEGIES,
        watch: Callable[[Step], None] = lambda step: None,
        parts: Parts = Parts(),  # noqa: B008
    ) -> Quest[Assessment]:
        return Quest(
            strategies=self._strategies(strategies, parts),
            plans=FOCUSES,
            evaluate=partial(assess, self._assessor),
            verdict=lambda found: (self.judge(found).status, self.judge(found).summary),
            score=self._score,
            gate=lambda version: self.judge(version.found).deliverable,
            futile=self._futile,
            watch=watch,
            guide=guide(self._assessor.checker.run, "design", self._brief.spec, self._told),
        )

    def judge(self, found: Assessment) -> Judged:
        synthesis, lint = found.stage("synthesise"), found.stage("lint")
        untested = not self._has_oracle and synthesis is not None and synthesis.status is not Status.NOT_RUN
        if not (found.status is Status.PASS or untested) or synthesis is None or lint is None:
            return Judged(found.status, found.summary)
        passed = f"{found.summary.partition(', but')[0]}, but"
        if synthesis.status is not Status.PASS:
            return Judged(synthesis.status, f"{passed} {synthesis.summary}")
        if unfit := next((each for each in lint.diagnostics if each.rule in NEVER_DELIVERED), None):
            return Judged(Status.FAIL, f"{passed} {unfit.message}")
        if lint.status is not Status.PASS:
            return Judged(Status.UNKNOWN, f"{passed} lint did not finish: {lint.summary}")
        if (conventions := found.stage(CONVENTIONS)) and conventions.status is not Status.PASS:
            return Judged(conventions.status, f"{passed} {conventions.summary}")
        if untested:
            summary = "unconfirmed: the design compiles and synthesises, but nothing has tested what it does"
            return Judged(Status.UNKNOWN, f"{summary}; give --testbench or --reference", deliverable=True)
        return Judged(Status.PASS, found.summary, deliverable=True)

    def file(self, attempt: Attempt, mark: str) -> tuple[str, bytes]:
        """The name and content to deliver."""
        name = Path(self._file if self.revision else f"{_stem(attempt.found.top)}.sv")
        return f"{name.stem}{mark}{name.suffix}", self._assessor.as_saved(attempt.candidate.sources[0].text)

    def named(self, attempt: Attempt) -> Candidate:
        """Under the name that it is delivered with."""
        return Candidate((Source(self.file(attempt, "")[0], attempt.candidate.sources[0].text),))

    def _strategies(self, names: Sequence[str], parts: Parts) -> list[Strategy[Assessment]]:
        """A forced part takes the place of its cheap rival. Otherwise it waits, and a plan is paid for only once."""
        writer = planning.Planning(self._brief, self._compile_errors, parts.without)
        debugging = Debugging(self._assessor, self._brief, lambda found: self.judge(found).deliverable)
        plan = Strategy[Assessment]("plan", lambda model, parent, focus: self._candidate(writer.write(model)))
        debug = Strategy("debug", debugging.debug, needs_parent=True)
        plans, debugs = not set(parts.force).isdisjoint(planning.PARTS), "debugger" in parts.force
        dealt = {
            "direct": plan if plans else Strategy("direct", self._direct),
            "c_model": plan if plans else Strategy("c_model", self._by_c_model),
            "repair": debug if debugs else Strategy("repair", self._repair, needs_parent=True),
        }
        if self.revision:
            dealt |= dict.fromkeys(("direct", "c_model"), Strategy("revise", self.revision.propose))
            dealt |= {} if debugs else {"repair": Strategy("repair", self.revision.propose, needs_parent=True)}
        late = []
        if tuple(names) == STRATEGIES and not (plans or self.revision) and "planner" not in parts.without:
            late.append(dataclasses.replace(plan, rounds=range(_ESCALATION, _ESCALATION + 1)))
        if tuple(names) == STRATEGIES and not debugs and "debugger" not in parts.without:
            late.append(dataclasses.replace(debug, rounds=debug.rounds[_ESCALATION:]))
        return [*late, *(dealt[name] for name in names)]

    def _direct(self, model: Model, parent: Attempt | None, focus: str | None) -> Candidate | None:
        return self._candidate(write_design(model, self._brief, focus))

    def _by_c_model(self, model: Model, parent: Attempt | None, focus: str | None) -> Candidate | None:
        return self._candidate(write_design(model, self._brief, focus, write_c_model(model, self._brief)))

    def _repair(self, model: Model, parent: Attempt | None, focus: str | None) -> Candidate | None:
        assert parent
        told = self._told(parent.found)
        return self._candidate(repair_design(model, self._brief, parent.candidate.sources[0].text, told, focus))

    def _told(self, found: Assessment) -> list[str]:
        return feedback(found, self._file, self._oracle_files)

    def _candidate(self, text: str | None) -> Candidate | None:
        return None if text is None else Candidate((Source(self._file, text),))

    def _compile_errors(self, text: str) -> list[str]:
        found = assess(self._assessor, Candidate((Source(self._file, text),)))
        return self._told(found) if progress(found) < RAN else []

    def _score(self, found: Assessment) -> tuple[float, ...]:
        sound = all(each.cause is not Cause.UNSYNTHESISABLE for each in found.evidence)
        deliverable = self.judge(found).deliverable
        size = self._assessor.edit_sizes.get(found.candidate, 0) * deliverable
        return deliverable, found.status is Status.PASS, progress(found), sound, -size

    def _futile(self, tried: Sequence[Attempt]) -> str | None:
        """A second opinion tells a design that upsets its testbench from a testbench that can judge none."""
        ran = [attempt.found for attempt in tried if attempt.score[2] == RAN]
        if len(ran) >= 2 and all(any(map(self._is_beyond_repair, found.evidence)) for found in ran):
            return "no attempt could be judged"
        return None

    def _is_beyond_repair(self, evidence: Evidence) -> bool:
        in_design = any(each.file == self._file for each in evidence.diagnostics)
        return evidence.cause is Cause.UNREADABLE or (evidence.cause is Cause.UNSUPPORTED and not in_design)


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


def _stem(top: str | None) -> str:
    """An escaped name, which a model may have chosen, can hold a path."""
    return top if top and top.isidentifier() and len(top) < 200 else "design"
