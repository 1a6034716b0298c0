"""Gather all the evidence on one candidate under one contract."""

from collections.abc import Callable, Sequence

from gatewright.checks.base import Check
from gatewright.checks.checker import Checker
from gatewright.checks.compile import Compile
from gatewright.checks.crossings import Crossings
from gatewright.checks.lint import Lint, with_tool_dependence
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
from gatewright.flows.regression import summed_up
from gatewright.flows.thorough import second_opinions
from gatewright.hdl.interface import describe, differences, interface, top_of
from gatewright.hdl.scrutiny.clocks import may_have_two_clocks
from gatewright.hdl.separate import separate
from gatewright.hdl.syntax import has_syntax_errors, outline
from gatewright.hdl.unit import DESIGN, SourceError, locate
from gatewright.hdl.wiring import wiring

_Findings = tuple[Evidence, list[Evidence]]  # the evidence that decides the status, and all the evidence
_UNTESTED = Evidence("simulate", Status.UNKNOWN, "the design compiles, but nothing has tested it")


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

    def assess(self, candidate: Candidate, *, thorough: bool = False, crossings: bool = False) -> Assessment:
        return self._assess(candidate, lambda design, top: self._examine(design, top, thorough, crossings=crossings))

    def decide(self, candidate: Candidate) -> Assessment:
        """The same status as `assess`, without waiting for lint and synthesis."""
        return self._assess(candidate, lambda design, top: self._examine(design, top, thorough=False, brief=True))

    def prove(self, candidate: Candidate) -> Assessment:
        """Only compare it with the reference, and pass it only on proof. The first evidence is what decided."""
        if self.contract.testbench:
            require_sound_reference(self.checker, self.oracle)
        return self._assess(candidate, self._prove)

    def editable(self, source: Source) -> range:
        """The offsets that a repair may change."""
        return range(len(source.text))

    def _assess(self, candidate: Candidate, examine: Callable[[Code, str], _Findings]) -> Assessment:
        units, top = dict(self.oracle.units), None
        try:
            units[DESIGN] = load_design(self.checker, self.contract, candidate.sources, self.oracle.private)
            top = self._top_of(units[DESIGN].code.text)
            verdict, evidence = examine(units[DESIGN].code, top)
        except SourceError as error:
            summary = f"the design does not compile: {error}"
            verdict, evidence = self._only(
                Evidence("compile", Status.FAIL, summary, Cause.COMPILE, (error.diagnostic,))
            )
        if DESIGN in units:
            verdict, *evidence = (locate(each, units) for each in (verdict, *evidence))
        if verdict.status is Status.ERROR:
            raise InputError(verdict.summary)
        libraries = units[DESIGN].libraries if DESIGN in units else frozenset()
        evidence = [with_tool_dependence(_without(libraries, each), candidate.sources) for each in evidence]
        summary = _summary(verdict, evidence)
        found = Assessment(candidate.digest, verdict.status, _basis(verdict), summary, tuple(evidence), top)
        self.checker.run.record("candidate", candidate)
        self.checker.run.record("assessment", found)
        return found

    def _examine(
        self, design: Code, top: str, thorough: bool, brief: bool = False, crossings: bool = False
    ) -> _Findings:
        compiled = self._compile(design.text, top)
        # With a testbench, it is the simulation that can tell a mistake from a name that reaches outside.
        if compiled.status is not Status.PASS and not (compiled.status is Status.FAIL and self.contract.testbench):
            return self._only(compiled)
        sets = self.parameter_sets(design.text, top)
        if compiled.status is Status.PASS and (misfit := self._misfit(design.text, top, sets)):
            return self._only(misfit)
        if brief and self.contract.testbench:
            deciding = self.oracle.simulation(design, top)
            run = self.oracle.runs[self.oracle.simulations(design, top).index(deciding)]
            return (verdict := summed_up([run], [self.checker.one(deciding)])[0]), [verdict]
        if brief and self.contract.reference:
            return (verdict := accept_simulation(compare(self.checker, self.oracle, design, top, sets))), [verdict]
        connections = "" if self.oracle.has_python else self.oracle.testbench.text
        checks: list[Check] = [Synthesise(design, top, sets), Lint(design, top, sets, connections)]
        checks += [Crossings(design, top, each) for each in sets if crossings and may_have_two_clocks(design.text)]
        simulations = self.oracle.simulations(design, top) if self.contract.testbench else []
        found = self.checker.many([*simulations, *checks])
        synthesis, lint, *clocking = found[len(simulations) :]
        last = [*_crossings(clocking), synthesis]
        if not self.contract.testbench:
            if not self.contract.reference:
                return _UNTESTED, [lint, *last]
            verdict = accept_simulation(compare(self.checker, self.oracle, design, top, sets))
            return verdict, [lint, verdict, *last]
        verdict, tests = summed_up(self.oracle.runs, found[: len(simulations)])
        if verdict.cause in (Cause.COMPILE, Cause.INTERFACE):
            return self._only(verdict)
        evidence = [lint, *tests, *_skipped_assertions(verdict), *self._unsimulated(design.text, top), *last]
        if thorough and verdict.cause is not Cause.TAMPERING:
            verdict, more = second_opinions(self.checker, self.oracle, design, top, verdict)
            evidence += more
        return verdict, evidence

    def _prove(self, design: Code, top: str) -> _Findings:
        verdict = self._compile(design.text, top)
        if verdict.status is Status.PASS:
            verdict = compare(self.checker, self.oracle, design, top, self.parameter_sets(design.text, top))
        return verdict, [verdict]

    def _compile(self, design: str, top: str) -> Evidence:
        declared = outline(design).modules
        if top in declared or has_syntax_errors(design):
            return self.checker.one(Compile(design, top))
        return _misfit(
            f"the design must declare module '{top}', but declares {', '.join(map(repr, declared)) or 'none'}"
        )

    def _only(self, verdict: Evidence) -> _Findings:
        """After `verdict`, nothing else that a tool says of the design is worth reading."""
        tests = ["simulate"] if self.contract.testbench else ["compare"] * bool(self.contract.reference)
        stages = {stage: Evidence(stage, Status.NOT_RUN, "not run") for stage in ("lint", *tests, "synthesise")}
        first = {} if verdict.stage in stages else {verdict.stage: verdict}
        return verdict, list((first | stages | {verdict.stage: verdict}).values())

    def _top_of(self, design: str) -> str:
        found = outline(design)
        wanted = [name for name in self.oracle.wanted if name in found.modules]
        top = self.top or next((name for name in wanted if name in found.roots), None) or next(iter(wanted), None)
        return top or top_of(design, self.oracle.golden) or next(iter(found.roots), "top")

    def parameter_sets(self, design: str, top: str) -> tuple[Parameters, ...]:
        return tuple(
            {digest(each): each for each in (*self._used(design, top), *self._asked(design, top))}.values()
        ) or ({},)

    def _used(self, design: str, top: str) -> list[Parameters]:
        texts = dict.fromkeys(each.code.text for each in self.oracle.runs if each.code.text)
        return [use.parameters for text in texts for use in wiring(*separate(design, text)).uses if use.module == top]

    def _asked(self, design: str, top: str) -> list[Parameters]:
        # A set that the testbench took may name parameters that are the testbench's alone.
        taken = [each.parameters for each in self.oracle.runs if not self.oracle.has_python]
        return [each for each in self.contract.parameters if each not in taken or interface(design, top, each)]

    def _unsimulated(self, design: str, top: str) -> list[Evidence]:
        """A pass must not seem to cover a set of parameters that the testbench could not take."""
        taken = [each.parameters for each in self.oracle.runs]
        asked = [each for each in self.contract.parameters if each not in taken]
        used = [interface(design, top, each) for each in self._used(design, top)] if asked else []
        values = [each.parameters for each in used if each]
        left = [each for each in asked if (found := interface(design, top, each)) and found.parameters not in values]
        summary = f"nothing was simulated with {' or '.join(map(describe, left))}, which the testbench does not take"
        return [Evidence("parameters", Status.NOT_RUN, summary)] if left else []

    def _misfit(self, design: str, top: str, sets: Sequence[Parameters]) -> Evidence | None:
        for parameters in sets if not has_syntax_errors(design) else ():
            found, wanted = interface(design, top, parameters), self.oracle.interface(parameters)
            setting = f" with {describe(parameters)}" if parameters else ""
            if found is None and parameters:
                return _misfit(f"module '{top}' cannot be built{setting}: it lacks one of those parameters")
            if found and wanted and (said := differences(found, wanted)):
                return _misfit(f"the ports of '{top}' differ{setting}: {'; '.join(said)}")
        return None

    def _try_testbench(self) -> None:
        """Run it on an empty module, so that a broken one is found before any work is spent on a design."""
        if self.top is None:
            named = ", ".join(self.oracle.wanted) or "none"
            raise InputError(f"the testbench must leave exactly one module for the design to declare, not: {named}")
        limits = self.checker.run.settings.limits
        check = self.oracle.simulations(Code(f"module \\{self.top} ; endmodule\n"), self.top, ("icarus",))[0]
        found = self.checker.one(check, replace(limits, seconds=min(limits.seconds, 2)))
        if found.status is Status.ERROR:
            raise InputError(locate(found, self.oracle.units).summary)


def _misfit(summary: str) -> Evidence:
    return Evidence("interface", Status.FAIL, summary, Cause.INTERFACE)


def _without(libraries: frozenset[str], found: Evidence) -> Evidence:
    """Lint has nothing to say of a vendor's files."""
    own = tuple(each for each in found.diagnostics if found.stage != Lint.stage or each.file not in libraries)
    return replace(found, diagnostics=own)


def _crossings(found: Sequence[Evidence]) -> list[Evidence]:
    """Of the parameter sets, the one with most to say. A design that Yosys cannot read is for synthesis to report."""
    told = [e for e in found if e.cause is Cause.LIMIT or any(figure.out_of for figure in e.figures.values())]
    return [max(told, key=lambda each: len(each.diagnostics))] if told else []


def _skipped_assertions(simulated: Evidence) -> list[Evidence]:
    count = sum(each.rule == SKIPPED_ASSERTION for each in simulated.diagnostics)
    return [Evidence("assertions", Status.NOT_RUN, f"{count} assertion(s) did not run")] if count else []


def _basis(verdict: Evidence) -> Basis | None:
    if verdict.stage == "compare":
        return basis_of(verdict)
    return Basis.TESTBENCH if verdict.stage == "simulate" and verdict.status in (Status.PASS, Status.FAIL) else None


def _summary(verdict: Evidence, evidence: Sequence[Evidence]) -> str:
    """A pass also names the stage that has the gravest reservation."""
    doubts = [e for e in evidence if e.status is not Status.PASS or (e.stage == Crossings.stage and e.diagnostics)]
    if verdict.status is not Status.PASS or not doubts:
        return verdict.summary
    doubt = doubts[-1]
    named = f"the {doubt.stage} stage is undecided: " if doubt.status is Status.UNKNOWN else ""
    named = named or "the design has " * (doubt.stage == Crossings.stage)
    return f"{verdict.summary}, but {named}{doubt.summary}"
