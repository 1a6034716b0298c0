"""What writing a testbench ends with: the file, and its score on faults that no model was shown."""

from gatewright.core.evidence import Basis, Result, Status
from gatewright.core.record import Record, replace
from gatewright.flows.appraise import Appraisal
from gatewright.flows.attempts import saved_like
from gatewright.flows.authoring.author import Attempt, Author, Disagreement, text_of
from gatewright.flows.authoring.translation import TESTS, translate
from gatewright.flows.grade import GradeResult, report
from gatewright.flows.grading.mutants import Fate, Judgement
from gatewright.flows.search import Outcome
from gatewright.flows.staged.attribution import Attribution
from gatewright.flows.staged.critique import Finding
from gatewright.flows.staged.triage import Decision
from gatewright.hdl.unit import DESIGN
from gatewright.models.exchange import Usage
from gatewright.models.model import Model


class Requirement(Record, frozen=True):
    id: str
    text: str
    checked: bool  # a message of the delivered testbench names it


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


def deliver(author: Author, outcome: Outcome[Appraisal], model: Model, *, cocotb: bool) -> TestbenchResult:
    best, disagreements = outcome.major, tuple(author.disagreements)
    checked = best.found.checked if best else frozenset()
    requirements = tuple(Requirement(name, text, name in checked) for name, text in author.requirements.items())
    found = TestbenchResult(status=Status.FAIL, summary="", requirements=requirements, disagreements=disagreements)
    claims = [each for _, own in sorted(author.critiques.items()) for each in own.findings]
    findings, dismissed = (tuple(each for each in claims if each.confirmed is side) for side in (True, False))
    found = replace(found, scheduled=tuple(author.decisions), findings=findings, dismissed=dismissed)
    if bug := next((each for each in disagreements if each.possible_bug), None):
        summary = f"possible design bug: {bug.summary}"
        return replace(found, summary=summary, basis=Basis.CONSENSUS, testbench=bug.testbench, requirements=())
    usable = (each for each in outcome.ranked if each.found.status is Status.PASS)
    if best is None or not (best is not author.start or any(each is not author.start for each in usable)):
        last = author.rejected
        reason = last.found.summary if last else outcome.stopped or "no reply held a finished testbench"
        attempt = author.run.deliver("testbench.attempt.sv", text_of(last)) if last else None
        status = Status.UNKNOWN if outcome.stopped else Status.FAIL
        return replace(found, status=status, summary=f"nothing was delivered: {reason}", attempt=attempt)
    found = replace(found, testbench=author.run.deliver("testbench.sv", _as_given(author, best)))
    if best.found.grader is None:
        summary = f"unconfirmed: {best.found.summary}, but it has met no real design; give --design"
        return replace(found, status=Status.UNKNOWN, summary=summary)
    return _scored(author, found, best, model if cocotb else None)


def _as_given(author: Author, best: Attempt) -> str | bytes:
    """In the encoding and line ends of the file that it improves on."""
    given = author.start.candidate.sources if author.start else ()
    return saved_like(given[0], text_of(best)) if len(given) == 1 else text_of(best)


def _scored(author: Author, found: TestbenchResult, best: Attempt, translator: Model | None) -> TestbenchResult:
    grader, judged = best.found.grader, _on_unseen(author, best)
    assert grader
    grade = replace(report(author.run, grader, judged), possible=len(grader.catalogue()), out=str(author.run.out))
    counts, summary = grade.mutants, grade.summary
    if grade.score is not None:
        summary = f"it notices {counts.killed} of {counts.faults} unseen faults ({grade.score:.1%})"
    found = replace(found, status=grade.status, basis=grade.basis, score=grade.score, grade=grade)
    missed = [each.mutant for each in judged if each.fate is Fate.SURVIVED]
    found = replace(found, attributions=tuple(author.appraiser.attribute(best.candidate.sources, missed)))
    real = [each.mutant for each in judged if each.fate in (Fate.KILLED, Fate.SURVIVED)]
    if author.start and (start := author.start.found.grader) and real and not start.objection(real):
        before = {each.mutant for each in start.simulate(real) if each.fate is Fate.KILLED}
        new = sum(each.fate is Fate.KILLED and each.mutant not in before for each in judged)
        found = replace(found, score_before=len(before) / len(real), newly_caught=new)
        summary += f"; the given one notices {len(before)}" if best is not author.start else ", as it was given"
    if author.disagreements:
        summary += f"; {len(author.disagreements)} earlier version(s) failed the design, and were judged mistaken"
    if translator:
        design = grader.units[DESIGN].code.text
        python = translate(author.checker, translator, author.brief, text_of(best), design, real)
        paths = author.run.deliver_together("python", python.files)
        summary += f"; {python.summary}"
        verilog, found = found.testbench, replace(found, testbench=paths.get(TESTS), score=python.score)
        found = found if paths else replace(found, status=Status.FAIL, attempt=verilog)
    return replace(found, summary=summary)


def _on_unseen(author: Author, attempt: Attempt) -> list[Judgement]:
    grader, unseen = attempt.found.grader, author.appraiser.unseen
    return grader.judge(unseen) if grader and not grader.objection(unseen) else []
