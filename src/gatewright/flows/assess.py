"""Gather all the evidence on one candidate under one contract."""

from collections.abc import Callable, Sequence

from gatewright.checks.base import Check
from gatewright.checks.checker import Checker
from gatewright.checks.compile import Compile
from gatewright.checks.lint import Lint
from gatewright.checks.preprocess import load_design
from gatewright.checks.simulate import SKIPPED_ASSERTION
from gatewright.checks.synthesise import Synthesise
from gatewright.core.contract import Candidate, Contract, Parameters
from gatewright.core.errors import InputError
from gatewright.core.evidence import Basis, Cause, Evidence, Status
from gatewright.core.record import Record, digest, replace
from gatewright.core.source import Code, Source
from gatewright.flows.compare import accept_simulation, basis_of, compare, require_sound_reference
from gatewright.flows.oracle import Oracle
from gatewright.hdl.interface import describe, differences, interface, top_of
from gatewright.hdl.separate import separate
from gatewright.hdl.syntax import has_syntax_errors, outline
from gatewright.hdl.unit import DESIGN, SourceError, locate
from gatewright.hdl.wiring import wiring

# After one of these, nothing else that a tool says of the design is worth reading.
_FATAL = (Cause.COMPILE, Cause.INTERFACE, Cause.TAMPERING)


class Assessment(Record, frozen=True):
    candidate: str  # its digest
    status: Status
    basis: Basis | None
    summary: str
    evidence: tuple[Evidence, ...]
    top: str | None = None

    def stage(self, name: str) -> Evidence | None:
        return next((each for each in self.evidence if each.stage == name), None)


class Assessor:
    """Raises InputError when the oracle turns out to be broken."""

    def __init__(self, checker: Checker, contract: Contract, design: Sequence[Source] = ()) -> None:
        """`design` is the user's own files, if it is they that will be assessed."""
        self.checker = checker
        self.contract = contract
        self.oracle = Oracle(checker, contract, design)
        self.top = self.oracle.top
        self.header = self.oracle.header
        checker.run.record("contract", contract)
        if contract.testbench and not design:
            self._try_testbench()
        if contract.reference and not contract.testbench:
            require_sound_reference(checker, self.oracle)

    def assess(self, candidate: Candidate, *, thorough: bool = False) -> Assessment:
        return self._assess(candidate, lambda design, top: self._examine(design, top, thorough))

    def prove(self, candidate: Candidate) -> Assessment:
        """Only compare it with the reference, and pass it only on proof. The first evidence is what decided."""
        if self.contract.testbench:
            require_sound_reference(self.checker, self.oracle)
        return self._assess(candidate, self._prove)

    def _assess(
        self, candidate: Candidate, examine: Callable[[Code, str], tuple[Evidence, list[Evidence]]]
    ) -> Assessment:
        units, top = dict(self.oracle.units), None
        try:
            units[DESIGN] = load_design(self.checker, self.contract, candidate.sources, self.oracle.private)
        except SourceError as error:
            summary = f"the design does not compile: {error}"
            verdict = Evidence("compile", Status.FAIL, summary, Cause.COMPILE, (error.diagnostic,))
            evidence = self._only(verdict)
        else:
            top = self._top_of(units[DESIGN].code.text)
            verdict, evidence = examine(units[DESIGN].code, top)
            verdict, *evidence = (locate(each, units) for each in (verdict, *evidence))
        if verdict.status is Status.ERROR:
            raise InputError(verdict.summary)
        basis = (
            Basis.TESTBENCH if verdict.stage == "simulate" and verdict.status in (Status.PASS, Status.FAIL) else None
        )
        if verdict.stage == "compare":
            basis = basis_of(verdict)
        found = Assessment(candidate.digest, verdict.status, basis, _summary(verdict, evidence), tuple(evidence), top)
        self.checker.run.record("candidate", candidate)
        self.checker.run.record("assessment", found)
        return found

    def _examine(self, design: Code, top: str, thorough: bool) -> tuple[Evidence, list[Evidence]]:
        """The evidence that decides the status, and all the evidence."""
        declared = outline(design.text).modules
        if top not in declared and not self.contract.testbench and not has_syntax_errors(design.text):
            summary = f"the design must declare module '{top}', but declares {', '.join(map(repr, declared)) or 'none'}"
            misnamed = Evidence("interface", Status.FAIL, summary, Cause.INTERFACE)
            return misnamed, self._only(misnamed)
        compiled = self.checker.one(Compile(design.text, top))
        if compiled.status is not Status.PASS and not (compiled.status is Status.FAIL and self.contract.testbench):
            return compiled, self._only(compiled)
        sets = self._parameter_sets(design.text, top)
        if compiled.status is Status.PASS and (misfit := self._misfit(design.text, top, sets)):
            return misfit, self._only(misfit)
        checks: list[Check] = [Synthesise(design, top, sets), Lint(design, top, sets, self.oracle.testbench.text)]
        if not self.contract.testbench:
            synthesis, lint = self.checker.many(checks)
            if self.contract.reference:
                verdict = accept_simulation(compare(self.checker, self.oracle, design, top, sets))
                return verdict, [lint, verdict, synthesis]
            return Evidence("simulate", Status.UNKNOWN, "the design compiles, but nothing has tested it"), [
                lint,
                synthesis,
            ]
        verdict, synthesis, lint = self.checker.many([self.oracle.simulation(design, top), *checks])
        if verdict.cause in (Cause.COMPILE, Cause.INTERFACE):
            return verdict, self._only(verdict)
        evidence = [lint, verdict, *_skipped_assertions(verdict), synthesis]
        if thorough and verdict.cause not in _FATAL:
            return self._second_opinions(design, top, verdict, evidence)
        return verdict, evidence

    def _prove(self, design: Code, top: str) -> tuple[Evidence, list[Evidence]]:
        verdict = self.checker.one(Compile(design.text, top))
        if verdict.status is Status.PASS:
            verdict = compare(self.checker, self.oracle, design, top, self._parameter_sets(design.text, top))
        return verdict, [verdict]

    def _second_opinions(
        self, design: Code, top: str, verdict: Evidence, evidence: list[Evidence]
    ) -> tuple[Evidence, list[Evidence]]:
        others = self.checker.many(
            [self.oracle.simulation(design, top, (engine,)) for engine in ("netlist", "verilator")]
        )
        for stage, place, found in zip(
            ("netlist", "verilator"), ("the synthesised netlist", "Verilator"), others, strict=True
        ):
            logs = {f"{stage}-{name}": text for name, text in found.artifacts.items()}
            evidence.append(replace(found, stage=stage, artifacts=logs))
            if {found.status, verdict.status} == {Status.PASS, Status.FAIL}:
                summary = f"{verdict.summary}, but {place} disagrees: {found.summary}"
                verdict = replace(
                    verdict, status=Status.UNKNOWN if found.status is Status.FAIL else Status.FAIL, summary=summary
                )
            elif found.status is not Status.PASS and verdict.status is Status.PASS:
                verdict = replace(
                    verdict, status=Status.UNKNOWN, summary=f"{verdict.summary}, but on {place} {found.summary}"
                )
        return verdict, evidence

    def _only(self, verdict: Evidence) -> list[Evidence]:
        tests = ["simulate"] if self.contract.testbench else ["compare"] * bool(self.contract.reference)
        stages = ("lint", *tests, "synthesise")
        skipped = [Evidence(stage, Status.NOT_RUN, "not run") for stage in stages]
        found = [verdict if each.stage == verdict.stage else each for each in skipped]
        return found if verdict.stage in stages else [verdict, *found]

    def _top_of(self, design: str) -> str:
        found = outline(design)
        wanted = [name for name in self.oracle.wanted if name in found.modules]
        top = self.top or next((name for name in wanted if name in found.roots), None) or next(iter(wanted), None)
        return top or top_of(design, self.oracle.golden) or next(iter(found.roots), "top")

    def _parameter_sets(self, design: str, top: str) -> tuple[Parameters, ...]:
        testbench = self.oracle.testbench.text
        uses = wiring(*separate(design, testbench)).uses if testbench else ()
        sets = [*(use.parameters for use in uses if use.module == top), *self.contract.parameters]
        return tuple({digest(each): each for each in sets}.values()) or ({},)

    def _misfit(self, design: str, top: str, sets: Sequence[Parameters]) -> Evidence | None:
        for parameters in sets if not has_syntax_errors(design) else ():
            found, wanted = interface(design, top, parameters), self.oracle.interface(parameters)
            if found and wanted and (said := differences(found, wanted)):
                setting = f" with {describe(parameters)}" if parameters else ""
                return Evidence(
                    "interface",
                    Status.FAIL,
                    f"the ports of '{top}' differ{setting}: {'; '.join(said)}",
                    Cause.INTERFACE,
                )
        return None

    def _try_testbench(self) -> None:
        """Run it on an empty module, so that a broken one is found before any work is spent on a design."""
        if self.top is None:
            named = ", ".join(self.oracle.wanted) or "none"
            raise InputError(f"the testbench must leave exactly one module for the design to declare, not: {named}")
        limits = self.checker.run.settings.limits
        check = self.oracle.simulation(Code(f"module \\{self.top} ; endmodule\n"), self.top, ("icarus",))
        found = self.checker.one(check, replace(limits, seconds=min(limits.seconds, 2)))
        if found.status is Status.ERROR:
            raise InputError(locate(found, self.oracle.units).summary)


def _skipped_assertions(simulated: Evidence) -> list[Evidence]:
    count = sum(each.rule == SKIPPED_ASSERTION for each in simulated.diagnostics)
    return [Evidence("assertions", Status.NOT_RUN, f"{count} concurrent or deferred assertion(s) did not run")] * bool(
        count
    )


def _summary(verdict: Evidence, evidence: Sequence[Evidence]) -> str:
    remarks = [each.summary for each in evidence if each.cause is Cause.UNSYNTHESISABLE or each.stage == "assertions"]
    return ", but ".join([verdict.summary, *remarks[:1]]) if verdict.status is Status.PASS else verdict.summary
