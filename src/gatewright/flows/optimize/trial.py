"""Put one version through the evaluators and the gate, cheapest step first."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gatewright.checks.checker import Checker
from gatewright.checks.compare.check import AGREEING
from gatewright.checks.preprocess import load_design
from gatewright.core.contract import Candidate, Contract
from gatewright.core.errors import InfrastructureError, InputError
from gatewright.core.evidence import Basis, Evidence, Status
from gatewright.core.record import Record, replace
from gatewright.core.source import Source
from gatewright.flows.assess import Assessment, Assessor
from gatewright.flows.attempts import NEVER_DELIVERED, assess, brings_in
from gatewright.flows.optimize.evaluators import Evaluators, Measured, Terms
from gatewright.flows.optimize.external import EQUIVALENT, EVALUATOR
from gatewright.flows.optimize.gate import Gate
from gatewright.hdl.syntax import outline
from gatewright.hdl.unit import DESIGN, locate

_NEVER_ADDED = (*NEVER_DELIVERED, "latch", "loop", "multiple-drivers", "non-standard")  # lint rules


class Trial(Record, frozen=True):
    """It is accepted just if its assessment passes."""

    found: Assessment
    measured: Measured | None = None
    promising: bool = False  # it measures better than the input
    unproved: bool = False  # and all that it lacks is a proof

    @property
    def accepted(self) -> bool:
        return self.found.status is Status.PASS


class Unfit(Exception):
    """The input itself fails, or cannot be measured."""

    def __init__(self, found: Assessment) -> None:
        self.found = found


class Scope(NamedTuple):
    module: str | None = None  # the only one that may change
    held_out: Sequence[Source] = ()  # a testbench that may stand in for a proof
    veto: Callable[[Candidate], str | None] | None = None  # the caller's own objection to a rewrite


class Trials:
    """Raises Unfit."""

    def __init__(self, checker: Checker, contract: Contract, original: Candidate, terms: Terms, scope: Scope) -> None:
        self._goal, self._veto, users = terms.goal, scope.veto, [each for each in original.sources if each.path]
        self.assessor = Assessor(checker, contract, users)
        self._tested = bool(contract.testbench or contract.reference)
        self._first = first = assess(self.assessor, original)
        if not self._is_sound(first) or first.top is None:
            raise Unfit(self._unsound(first))
        if not self.assessor.top and len(roots := outline(self._text(original)).roots) > 1:
            raise InputError(f"name the top module with --top; those that nothing instantiates: {', '.join(roots)}")
        self.top = self.assessor.top = first.top
        self._held_out = None
        if scope.held_out:
            hidden = replace(contract, testbench=tuple(scope.held_out), top=self.top, tests=())
            self._held_out = Assessor(checker, hidden, users)
            checker.run.record("contract", contract)
            if (tested := self._held_out.decide(original)).status is not Status.PASS:
                raise Unfit(replace(tested, summary=f"on the held-out tests, {tested.summary}"))
        self.gate = Gate(self.assessor, original, self.top, scope.module or self.top)
        self.evaluators = Evaluators(checker, terms, self.gate.unit.code, self.top, self.gate.top_sets[0])
        self.before = self._measure(original)
        if (fault := self.before.fault) and fault.stage == EVALUATOR:
            raise InputError(f"on the input design, {fault.summary}")
        if fault:
            raise Unfit(_decided(first, fault))
        same = Evidence("compare", Status.PASS, "the design is unchanged")
        self.start = Trial(_decided(first, *self.before.evidence, same, basis=Basis.PROOF), self.before)

    def judge(self, candidate: Candidate) -> Trial:
        trial = self._judge(candidate)
        self.assessor.checker.run.record("assessment", trial.found)
        return trial

    def _judge(self, candidate: Candidate) -> Trial:
        found = assess(self.assessor, candidate)
        if not _synthesises(found):
            return Trial(self._unsound(found))
        measured = self._measure(candidate)
        if measured.fault:
            return Trial(_decided(found, measured.fault))
        if odd := _kinds(self.before) ^ _kinds(measured):
            why = f"the evaluator did not give '{min(odd)[0]}' for both this version and the input, in one unit"
            return Trial(_decided(found, Evidence(EVALUATOR, Status.UNKNOWN, why)))
        found = replace(found, evidence=(*found.evidence, *measured.evidence))
        promising = self._goal.prefers(measured.values, self.before.values)
        if not self._is_sound(found):
            return Trial(self._unsound(found), measured, promising)
        if not promising:
            over = self._goal.overrun(measured.values)
            why = f"it does not meet {over}" if over else "no better than the input"
            return Trial(replace(found, status=Status.NOT_RUN, basis=None, summary=why), measured)
        form = self.gate.keeps_form(candidate, self.gate.load(candidate).code)
        if form.status is Status.PASS and (objection := self._objection(candidate, found)):
            form = Evidence(form.stage, Status.FAIL, objection)
        if form.status is not Status.PASS:
            return Trial(_decided(found, form), measured, promising)
        proof = self.gate.prove(candidate)
        if proof.status is Status.PASS or not self._held_out or not self.gate.may_differ(candidate):
            unproved = proof.status is Status.UNKNOWN and AGREEING in proof.figures
            return Trial(_decided(found, form, proof, basis=Basis.PROOF), measured, promising, unproved)
        status = self._held_out.decide(candidate).status  # nothing else of it may reach a prompt
        said = "it passes the held-out tests, but is not proved the same" if status is Status.PASS else None
        tested = Evidence("held-out", status, said or "it does not pass the held-out tests")
        return Trial(_decided(found, form, tested, basis=Basis.TESTBENCH), measured, promising)

    def _objection(self, candidate: Candidate, found: Assessment) -> str | None:
        if rule := next((rule for rule in _NEVER_ADDED if brings_in([rule], self._first, found)), None):
            return f"it brings in a warning of the kind '{rule}'"
        return self._veto(candidate) if self._veto else None

    def _text(self, candidate: Candidate) -> str:
        assessor = self.assessor
        return load_design(assessor.checker, assessor.contract, candidate.sources, assessor.oracle.private).code.text

    def _measure(self, candidate: Candidate) -> Measured:
        unit = self.gate.load(candidate)
        measured = self.evaluators.measure(unit.code)
        if (fault := measured.fault) and fault.status is Status.INFRASTRUCTURE_ERROR:
            raise InfrastructureError(fault.summary)
        return Measured(tuple(locate(each, {DESIGN: unit}) for each in measured.evidence))

    def _is_sound(self, found: Assessment) -> bool:
        return _synthesises(found) and (found.status is Status.PASS or not self._tested)

    def _unsound(self, found: Assessment) -> Assessment:
        synthesis = found.stage("synthesise")
        if synthesis and synthesis.status in (Status.FAIL, Status.UNKNOWN) and found.status is not Status.FAIL:
            return replace(found, status=synthesis.status, basis=None, summary=synthesis.summary)
        return found


def _kinds(measured: Measured) -> set[tuple[str, str, str]]:
    """With its source, since our figure stands wherever the user's evaluator gives none."""
    return {
        (name, each.stage, figure.unit)
        for each in measured.evidence
        for name, figure in each.figures.items()
        if name != EQUIVALENT
    }


def _synthesises(found: Assessment) -> bool:
    return any(each.stage == "synthesise" and each.status is Status.PASS for each in found.evidence)


def _decided(found: Assessment, *more: Evidence, basis: Basis | None = None) -> Assessment:
    """The last of `more` decides. `basis` is that of a pass."""
    last = more[-1]
    basis = basis if last.status is Status.PASS else None
    return replace(found, status=last.status, basis=basis, summary=last.summary, evidence=(*found.evidence, *more))
