"""`testbench`: have a model write or strengthen a testbench, and score it on faults that it was never shown."""

from collections.abc import Callable, Sequence
from threading import Lock
from typing import Unpack

from gatewright.agents.asking import Brief
from gatewright.agents.bench_writer import improve_testbench, list_requirements, rule_on, write_testbench
from gatewright.checks.checker import Checker
from gatewright.checks.compile import Compile
from gatewright.checks.grade.waveform import WAVEFORM, Waveform
from gatewright.checks.preprocess import load_design
from gatewright.checks.python_tests.gather import is_python
from gatewright.core.contract import Candidate, Contract
from gatewright.core.errors import BudgetError, InputError
from gatewright.core.evidence import Basis, Result, Status
from gatewright.core.record import Record, digest, replace
from gatewright.core.run import start_run
from gatewright.core.source import Paths, Source, StrPath
from gatewright.flows.appraise import Appraisal, Appraiser
from gatewright.flows.attempts import deliver_replies, require_spec
from gatewright.flows.grade import MOST_MUTANTS, GradeResult, report, with_short_proofs
from gatewright.flows.grading.grader import BrokenDesignError
from gatewright.flows.grading.mutants import Fate, Judgement
from gatewright.flows.guide import guide
from gatewright.flows.oracle import Oracle
from gatewright.flows.request import Arguments, read_request
from gatewright.flows.search import Outcome, Quest, Schedule, Strategy, Version, search
from gatewright.flows.staged.attribution import Attribution
from gatewright.flows.staged.critique import Critique, Finding, critique
from gatewright.flows.staged.triage import Decision, triage
from gatewright.flows.step import Step
from gatewright.flows.testbench_cocotb import TESTS, translate
from gatewright.hdl.header import header_of
from gatewright.hdl.interface import top_of
from gatewright.hdl.unit import DESIGN, SourceError, locate
from gatewright.models.choice import require_model
from gatewright.models.exchange import Usage
from gatewright.models.model import Model, open_model
from gatewright.rewards.heads import Predictor, load_predictor
from gatewright.tools import cocotb as cocotb_tool

ROUNDS, MUTANTS = 4, 100

_FILE = "new_testbench.sv"

Attempt = Version[Appraisal]


class Requirement(Record, frozen=True):
    id: str
    text: str
    checked: bool  # a message of the delivered testbench names it


class Disagreement(Record, frozen=True):
    """A testbench failed the design. Unless a model found the mistake in the testbench, the design may have a bug."""

    position: str
    summary: str
    output: tuple[str, ...]
    testbench: str
    waveform: str | None
    possible_bug: bool
    reason: str | None  # a model's


class TestbenchResult(Result, frozen=True, kw_only=True):
    testbench: str | None = None  # the path of the delivered file
    attempt: str | None = None  # or, if nothing was delivered, that of the best attempt
    score: float | None = None  # on mutants that no model was shown
    score_before: float | None = None  # of the given testbench, on the same mutants
    newly_caught: int | None = None
    grade: GradeResult | None = None
    requirements: tuple[Requirement, ...] = ()
    disagreements: tuple[Disagreement, ...] = ()
    attributions: tuple[Attribution, ...] = ()  # of the unseen faults that it misses
    scheduled: tuple[Decision, ...] = ()
    findings: tuple[Finding, ...] = ()  # the critic's, each borne out by its test
    dismissed: tuple[Finding, ...] = ()  # and its other claims
    usage: Usage | None = None
    replies: str | None = None  # the path of the recording


def testbench(
    spec: StrPath,
    *,
    design: Paths = (),
    rounds: int = ROUNDS,
    width: int = 1,
    heads: StrPath | None = None,
    critic: bool = False,
    mutants: int = MUTANTS,
    cocotb: bool = False,
    watch: Callable[[Step], None] = lambda step: None,
    **arguments: Unpack[Arguments],
) -> TestbenchResult:
    """Write a testbench for `spec`, or improve a given `testbench`. With a `design`, it is graded in each round."""
    request = read_request(arguments, design, spec, project=False)
    settings, contract, schedule = (
        request.settings,
        request.contract,
        Schedule(rounds, width, widen=False, stop_early=False),
    )
    require_model(settings)
    if contract.reference:
        raise InputError("give the design to test with --design; a model is shown some of its lines")
    if any(map(is_python, contract.testbench)):
        raise InputError("only a Verilog testbench can be improved; `gatewright grade` scores cocotb tests")
    if not 1 <= mutants <= MOST_MUTANTS:
        raise InputError(f"--mutants must be from 1 to {MOST_MUTANTS}")
    if cocotb and not (request.design and cocotb_tool.version()):
        raise InputError("--cocotb needs --design, to try the translation on")
    if (width > 1 or critic) and not request.design:
        raise InputError("--width and --critic need --design, to plant faults in")
    if heads and width == 1:
        raise InputError("--heads chooses among the versions of a round, so it needs a --width above 1")
    predictor = load_predictor(heads) if width > 1 else None
    key = digest(
        "testbench",
        contract,
        request.design,
        schedule,
        mutants,
        cocotb,
        critic,
        predictor,
        settings.model,
        settings.base_url,
        settings.skills,
    )
    with start_run("testbench", with_short_proofs(settings), resume_key=key) as run, open_model(run) as model:
        run.record("contract", contract)
        run.record("design", Candidate(request.design))
        try:
            author = Author(Checker(run), contract, request.design, mutants)
        except BrokenDesignError as error:
            summary = f"nothing was delivered: {error}"
            return run.finish(TestbenchResult(status=Status.FAIL, summary=summary, usage=model.usage()))
        found = author.deliver(author.search(model, schedule, watch, predictor, critic=critic), model, cocotb=cocotb)
        usage = model.usage()
        summary = found.summary + " (the replies are recorded)" * usage.recorded
        return run.finish(replace(found, summary=summary, usage=usage, replies=deliver_replies(run, model)))


class Author:
    def __init__(self, checker: Checker, contract: Contract, design: Sequence[Source], mutants: int) -> None:
        """Raises InputError for a broken design or testbench, before any model is asked."""
        self._checker, self._run, self._contract = checker, checker.run, contract
        self._brief = _brief(checker, contract, design)
        self._appraiser = Appraiser(checker, replace(contract, top=self._brief.top), design, mutants)
        self._requirements: dict[str, str] = {}
        self._disagreements: list[Disagreement] = []
        self._rejected: Attempt | None = None  # the last attempt, if it could not be used
        self._round: list[Attempt] = []  # the last one's versions, best first
        self._decisions: list[Decision] = []
        self._critic: Model | None = None
        self._critiques: dict[str, Critique] = {}  # by the position of the version
        self._criticising = Lock()
        self._start = None
        if contract.testbench:
            found = self._appraise(Candidate(contract.testbench))
            self._start = Version("0", Candidate(contract.testbench), found, self._score(found))

    def search(
        self,
        model: Model,
        schedule: Schedule,
        watch: Callable[[Step], None],
        predictor: Predictor | None = None,
        *,
        critic: bool = False,
    ) -> Outcome[Appraisal]:
        """With a `predictor`, the scheduler decides which of a round's versions meet the faults."""

        def record(step: Step) -> None:
            if step.status:
                self._run.record("step", step)
            watch(step)

        if self._start:
            record(Step("0", "given", self._start.found.summary, self._start.found.status))
        if self._start and self._review(model, self._start):
            return Outcome()
        self._requirements, self._critic = list_requirements(model, self._brief), model if critic else None
        quest = Quest(
            strategies=[Strategy("improve", self._improve, needs_parent=True), Strategy("write", self._write)],
            plans=(),
            evaluate=lambda candidate: self._appraise(candidate, in_full=not predictor),
            settle=lambda versions: self._settle(versions, predictor, record),
            verdict=lambda found: (found.status, found.summary),
            score=self._score,
            gate=lambda version: version.found.status is Status.PASS,
            futile=lambda tried: self._review_round(model),
            watch=record,
            guide=guide(self._run, "testbench", self._brief.spec, _told),
        )
        return search(quest, model, schedule, self._start)

    def _appraise(self, candidate: Candidate, *, in_full: bool = True) -> Appraisal:
        self._run.record("candidate", candidate)
        header = self._brief.header if self._contract.header else None
        return self._appraiser.appraise(candidate.sources, header, list(self._requirements), in_full=in_full)

    def _settle(
        self, versions: list[Attempt], predictor: Predictor | None, record: Callable[[Step], None]
    ) -> list[Attempt]:
        """A version that the scheduler skips is dropped, so only one that was evaluated in full can be delivered."""
        drafts = [each for each in versions if each.found.status is Status.NOT_RUN]
        settled = [each for each in versions if each.found.status is not Status.NOT_RUN]
        if predictor and drafts:
            bought, decisions = triage(drafts, self._appraise, predictor, self._brief.top or "", self._contract.seed)
            self._decisions += decisions
            for draft, decision in zip(drafts, decisions, strict=True):
                if found := bought.get(draft.position):
                    settled.append(Version(draft.position, draft.candidate, found, self._score(found)))
                    label = "audit" if decision.audit else "campaign"
                    record(Step(draft.position, label, found.summary, found.status, draft.candidate.digest))
        self._round = sorted(settled, key=lambda each: each.score, reverse=True)
        return settled

    @staticmethod
    def _score(found: Appraisal) -> tuple[float, ...]:
        """One version beats another by the faults that it newly catches, less those that it loses."""
        return found.status is Status.PASS, len(found.killed), len(found.checked)

    def _write(self, model: Model, parent: Attempt | None, plan: str | None) -> Candidate | None:
        return _candidate(write_testbench(model, self._brief, self._requirements))

    def _improve(self, model: Model, parent: Attempt | None, plan: str | None) -> Candidate | None:
        assert parent
        parent = self._rejected or parent
        told = _text(parent), (*parent.found.faults, *self._advice(parent)), parent.found.misses()
        return _candidate(improve_testbench(model, self._brief, self._requirements, *told))

    def _advice(self, attempt: Attempt) -> list[str]:
        """The critic reads each version once."""
        if self._critic is None or not attempt.found.misses():
            return []
        with self._criticising:
            if attempt.position not in self._critiques:
                about = self._brief, self._requirements, self._appraiser, attempt.candidate.sources, attempt.found
                self._critiques[attempt.position] = found = critique(self._critic.at(attempt.position), *about)
                self._run.record("critique", found)
        return [each.advice for each in self._critiques[attempt.position].findings if each.confirmed]

    def _review_round(self, model: Model) -> str | None:
        """Any version may have found a bug in the design. The best comes last, as the one to go on from."""
        reasons = (self._review(model, each) for each in reversed(self._round))
        return next(filter(None, reasons), None) or (_finished(self._round[0].found) if self._round else None)

    def _review(self, model: Model, attempt: Attempt) -> str | None:
        """Why the search must stop: a testbench is never revised to suit the design unless its own mistake is named."""
        found = attempt.found
        self._rejected = None if found.status is Status.PASS else attempt
        if not found.disputed or not found.grader or any(d.position == attempt.position for d in self._disagreements):
            return None
        try:
            ruling = rule_on(model.at(attempt.position), self._brief, _text(attempt), found.faults)
        except BudgetError:
            ruling = None
        recorded = self._checker.one(Waveform(found.grader.bench)).artifacts.get(WAVEFORM)
        name, possible_bug = f"disagreement-{attempt.position}", ruling is None or ruling.wrong == "design"
        files = self._run.deliver(f"{name}.sv", _text(attempt)), recorded and self._run.deliver(f"{name}.vcd", recorded)
        said = found.summary.removeprefix("the testbench fails the clean design: ")
        reason = ruling.reason if ruling else None
        self._disagreements.append(Disagreement(attempt.position, said, found.faults[1:], *files, possible_bug, reason))
        if ruling and not possible_bug:
            faults = (*found.faults, f"a review of this failure found the testbench at fault: {ruling.reason}")
            self._rejected = Version(attempt.position, attempt.candidate, replace(found, faults=faults), attempt.score)
        return "the design may have a bug" if possible_bug else None

    def deliver(self, outcome: Outcome[Appraisal], model: Model, *, cocotb: bool) -> TestbenchResult:
        best, disagreements = outcome.major, tuple(self._disagreements)
        checked = best.found.checked if best else frozenset()
        requirements = tuple(Requirement(name, text, name in checked) for name, text in self._requirements.items())
        found = TestbenchResult(status=Status.FAIL, summary="", requirements=requirements, disagreements=disagreements)
        claims = [each for _, own in sorted(self._critiques.items()) for each in own.findings]
        findings, dismissed = (tuple(each for each in claims if each.confirmed is side) for side in (True, False))
        found = replace(found, scheduled=tuple(self._decisions), findings=findings, dismissed=dismissed)
        if bug := next((each for each in disagreements if each.possible_bug), None):
            summary = f"possible design bug: {bug.summary}"
            return replace(found, summary=summary, basis=Basis.CONSENSUS, testbench=bug.testbench, requirements=())
        if best is None or not (best is not self._start or any(map(self._is_usable_and_new, outcome.ranked))):
            last = self._rejected
            reason = last.found.summary if last else outcome.stopped or "no reply held a finished testbench"
            attempt = self._run.deliver("testbench.attempt.sv", _text(last)) if last else None
            status = Status.UNKNOWN if outcome.stopped else Status.FAIL
            return replace(found, status=status, summary=f"nothing was delivered: {reason}", attempt=attempt)
        found = replace(found, testbench=self._run.deliver("testbench.sv", _text(best)))
        if best.found.grader is None:
            summary = f"unconfirmed: {best.found.summary}, but it has met no real design; give --design"
            return replace(found, status=Status.UNKNOWN, summary=summary)
        return self._scored(found, best, model if cocotb else None)

    def _is_usable_and_new(self, attempt: Attempt) -> bool:
        return attempt is not self._start and attempt.found.status is Status.PASS

    def _scored(self, found: TestbenchResult, best: Attempt, translator: Model | None) -> TestbenchResult:
        grader, judged = best.found.grader, self._on_unseen(best)
        assert grader
        grade = replace(report(self._run, grader, judged), possible=len(grader.catalogue()), out=str(self._run.out))
        counts, summary = grade.mutants, grade.summary
        if grade.score is not None:
            summary = f"it notices {counts.killed} of {counts.faults} unseen faults ({grade.score:.1%})"
        found = replace(found, status=grade.status, basis=grade.basis, score=grade.score, grade=grade)
        missed = [each.mutant for each in judged if each.fate is Fate.SURVIVED]
        found = replace(found, attributions=tuple(self._appraiser.attribute(best.candidate.sources, missed)))
        real = [each.mutant for each in judged if each.fate in (Fate.KILLED, Fate.SURVIVED)]
        if self._start and (start := self._start.found.grader) and real and not start.objection(real):
            before = {each.mutant for each in start.simulate(real) if each.fate is Fate.KILLED}
            new = sum(each.fate is Fate.KILLED and each.mutant not in before for each in judged)
            found = replace(found, score_before=len(before) / len(real), newly_caught=new)
            summary += f"; the given one notices {len(before)}" if best is not self._start else ", as it was given"
        if self._disagreements:
            summary += f"; {len(self._disagreements)} earlier version(s) failed the design, and were judged mistaken"
        if translator:
            design = grader.units[DESIGN].code.text
            python = translate(self._checker, translator, self._brief, _text(best), design, real)
            paths = {name: self._run.deliver(name, text) for name, text in python.files.items()}
            summary += f"; {python.summary}"
            found = replace(found, testbench=paths.get(TESTS), score=python.score)
            found = found if paths else replace(found, status=Status.FAIL, attempt=str(self._run.out / "testbench.sv"))
        return replace(found, summary=summary)

    def _on_unseen(self, attempt: Attempt) -> list[Judgement]:
        grader, unseen = attempt.found.grader, self._appraiser.unseen
        return grader.judge(unseen) if grader and not grader.objection(unseen) else []


def _brief(checker: Checker, contract: Contract, design: Sequence[Source]) -> Brief:
    assert contract.spec
    require_spec(contract.spec)
    oracle = Oracle(checker, contract, design)
    if not design:
        return Brief(contract.spec.text, oracle.top, oracle.header())
    try:
        unit = load_design(checker, contract, design, oracle.private)
    except SourceError as error:
        raise BrokenDesignError(f"the design does not compile: {error}") from None
    if (top := top_of(unit.code.text, oracle.top)) is None or top != (oracle.top or top):
        raise InputError(f"the design has no module '{oracle.top}'" if oracle.top else "name the design's --top module")
    if (compiled := locate(checker.one(Compile(unit.code.text, top)), {DESIGN: unit})).status is Status.FAIL:
        raise BrokenDesignError(compiled.summary)
    return Brief(contract.spec.text, top, header_of(unit.code.text, top, top))


def _told(found: Appraisal) -> list[str]:
    return [*found.faults, *(f"{each.why}: {each.before} -> {each.after}" for each in found.misses())]


def _finished(found: Appraisal) -> str | None:
    done = found.status is Status.PASS and not (found.faults or found.misses())
    return "nothing is left to improve" if done else None


def _candidate(text: str | None) -> Candidate | None:
    return None if text is None else Candidate((Source(_FILE, text),))


def _text(attempt: Attempt) -> str:
    return "\n".join(source.text for source in attempt.candidate.sources)
