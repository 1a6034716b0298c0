"""The rounds in which a model writes a testbench, and the review of one that fails the design."""

from collections.abc import Callable, Sequence
from threading import Lock

from gatewright.agents.asking import Brief
from gatewright.agents.bench_writer import improve_testbench, list_requirements, rule_on, write_testbench
from gatewright.checks.checker import Checker
from gatewright.checks.compile import Compile
from gatewright.checks.grade.waveform import WAVEFORM, Waveform
from gatewright.checks.preprocess import included_in, load_design, load_oracle
from gatewright.core.contract import Candidate, Contract
from gatewright.core.errors import BudgetError, InputError
from gatewright.core.evidence import Status
from gatewright.core.record import Record, replace
from gatewright.core.source import Source
from gatewright.flows.appraise import Appraisal, Appraiser
from gatewright.flows.attempts import require_spec
from gatewright.flows.grading.grader import BrokenDesignError
from gatewright.flows.guide import guide
from gatewright.flows.oracle import Oracle
from gatewright.flows.search import Outcome, Quest, Schedule, Strategy, Version, search
from gatewright.flows.staged.critique import Critique, critique
from gatewright.flows.staged.triage import Decision, triage
from gatewright.flows.step import Step, recording
from gatewright.hdl.editing.modules import modules_in
from gatewright.hdl.header import header_of
from gatewright.hdl.interface import top_of
from gatewright.hdl.unit import DESIGN, SourceError, locate
from gatewright.models.model import Model
from gatewright.rewards.heads import Predictor

_FILE = "new_testbench.sv"

Attempt = Version[Appraisal]


class Disagreement(Record, frozen=True):
    """A testbench failed the design. Unless a model found the mistake in the testbench, the design may have a bug."""

    position: str
    summary: str
    output: tuple[str, ...]
    testbench: str
    waveform: str | None
    possible_bug: bool
    reason: str | None  # a model's


class Author:
    def __init__(self, checker: Checker, contract: Contract, design: Sequence[Source], mutants: int) -> None:
        """Raises InputError for a broken design or testbench, before any model is asked."""
        self.checker, self.run, self._contract = checker, checker.run, contract
        self.brief = _brief(checker, contract, design)
        self._included = _included(checker, contract, design)
        # A new version has no folder of its own, and includes what the given one does.
        beside = (str(folder) for each in contract.testbench for folder in each.folders if self._included)
        held_to = replace(contract, top=self.brief.top, include_dirs=(*contract.include_dirs, *beside))
        self.appraiser = Appraiser(checker, held_to, design, mutants)
        self.requirements: dict[str, str] = {}
        self.disagreements: list[Disagreement] = []
        self.rejected: Attempt | None = None  # the last attempt, if it could not be used
        self._round: list[Attempt] = []  # the last one's versions, best first
        self.decisions: list[Decision] = []
        self._critic: Model | None = None
        self.critiques: dict[str, Critique] = {}  # by the position of the version
        self._criticising = Lock()
        self.start = None
        if contract.testbench:
            found = self._appraise(Candidate(contract.testbench))
            self.start = Version("0", Candidate(contract.testbench), found, self._score(found))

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
        record = recording(self.run, watch)
        if self.start:
            record(Step("0", "given", self.start.found.summary, self.start.found.status))
        if self.start and self._review(model, self.start):
            return Outcome()
        self.requirements, self._critic = list_requirements(model, self.brief), model if critic else None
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
            guide=guide(self.run, "testbench", self.brief.spec, _told),
        )
        return search(quest, model, schedule, self.start)

    def _appraise(self, candidate: Candidate, *, in_full: bool = True) -> Appraisal:
        self.run.record("candidate", candidate)
        header = self.brief.header if self._contract.header else None
        return self.appraiser.appraise(candidate.sources, header, list(self.requirements), in_full=in_full)

    def _settle(
        self, versions: list[Attempt], predictor: Predictor | None, record: Callable[[Step], None]
    ) -> list[Attempt]:
        """A version that the scheduler skips is dropped, so only one that was evaluated in full can be delivered."""
        drafts = [each for each in versions if each.found.status is Status.NOT_RUN]
        settled = [each for each in versions if each.found.status is not Status.NOT_RUN]
        if predictor and drafts:
            bought, decisions = triage(drafts, self._appraise, predictor, self.brief.top or "", self._contract.seed)
            self.decisions += decisions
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
        return self._candidate(write_testbench(model, self.brief, self.requirements))

    def _improve(self, model: Model, parent: Attempt | None, plan: str | None) -> Candidate | None:
        assert parent
        parent = self.rejected or parent
        told = text_of(parent), (*parent.found.faults, *self._advice(parent)), parent.found.misses()
        return self._candidate(improve_testbench(model, self.brief, self.requirements, *told, self._included))

    def _candidate(self, text: str | None) -> Candidate | None:
        """A model may hand in its own idea of the design as well, which would take the real one's place."""
        if text is None:
            return None
        modules, top = modules_in(text), self.brief.top
        return Candidate((Source(_FILE, text.replace(modules[top], "") if top in modules else text),))

    def _advice(self, attempt: Attempt) -> list[str]:
        """The critic reads each version once."""
        if self._critic is None or not attempt.found.misses():
            return []
        with self._criticising:
            if attempt.position not in self.critiques:
                about = self.brief, self.requirements, self.appraiser, attempt.candidate.sources, attempt.found
                self.critiques[attempt.position] = found = critique(self._critic.at(attempt.position), *about)
                self.run.record("critique", found)
        return [each.advice for each in self.critiques[attempt.position].findings if each.confirmed]

    def _review_round(self, model: Model) -> str | None:
        """Any version may have found a bug in the design. The best comes last, as the one to go on from."""
        reasons = (self._review(model, each) for each in reversed(self._round))
        return next(filter(None, reasons), None) or (_finished(self._round[0].found) if self._round else None)

    def _review(self, model: Model, attempt: Attempt) -> str | None:
        """Why the search must stop: a testbench is never revised to suit the design unless its own mistake is named."""
        found = attempt.found
        self.rejected = None if found.status is Status.PASS else attempt
        if not found.disputed or not found.grader or any(d.position == attempt.position for d in self.disagreements):
            return None
        try:
            ruling = rule_on(model.at(attempt.position), self.brief, text_of(attempt), found.faults)
        except BudgetError:
            ruling = None
        recorded = self.checker.one(Waveform(found.grader.bench)).artifacts.get(WAVEFORM)
        name, possible_bug = f"disagreement-{attempt.position}", ruling is None or ruling.wrong == "design"
        files = self.run.deliver(f"{name}.sv", text_of(attempt)), recorded and self.run.deliver(f"{name}.vcd", recorded)
        told = (found.summary.removeprefix("the testbench fails the clean design: "), *found.faults[1:])
        said, *output = (line.replace(_FILE, files[0]) for line in told)
        reason = ruling.reason if ruling else None
        self.disagreements.append(Disagreement(attempt.position, said, tuple(output), *files, possible_bug, reason))
        if ruling and not possible_bug:
            faults = (*found.faults, f"a review of this failure found the testbench at fault: {ruling.reason}")
            self.rejected = Version(attempt.position, attempt.candidate, replace(found, faults=faults), attempt.score)
        return "the design may have a bug" if possible_bug else None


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


def _included(checker: Checker, contract: Contract, design: Sequence[Source]) -> list[Source]:
    given = contract.testbench
    return included_in(load_oracle(checker, contract, given, design).unit, (*given, *design)) if given else []


def _told(found: Appraisal) -> list[str]:
    return [*found.faults, *(f"{each.why}: {each.before} -> {each.after}" for each in found.misses())]


def _finished(found: Appraisal) -> str | None:
    done = found.status is Status.PASS and not (found.faults or found.misses())
    return "nothing is left to improve" if done else None


def text_of(attempt: Attempt) -> str:
    return "\n".join(source.text for source in attempt.candidate.sources)
