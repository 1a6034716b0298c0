"""Whether a rewrite may take the original's place. It is always held to the original, never to another rewrite."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations, islice
from typing import NamedTuple

from gatewright.checks.compare.check import AGREEING, Compare
from gatewright.checks.compare.defined import Defined
from gatewright.checks.crossings import Clocking, Crossings, clocking_of
from gatewright.checks.netlist import elaborate
from gatewright.checks.preprocess import included_in, load_design
from gatewright.core.contract import Candidate, InputRules, Parameters
from gatewright.core.errors import InfrastructureError, InputError
from gatewright.core.evidence import Cause, Evidence, Limits, Status
from gatewright.core.lazy import cached_property
from gatewright.core.record import digest, replace
from gatewright.core.source import Code, Source
from gatewright.flows.assess import Assessor
from gatewright.flows.optimize import structure
from gatewright.flows.optimize.external import EQUIVALENT, EVALUATOR, run_evaluator
from gatewright.hdl.editing.modules import beyond_logic, tested_macros
from gatewright.hdl.interface import describe, interface
from gatewright.hdl.neighbours import Neighbourhood, overrides
from gatewright.hdl.syntax import packages_of
from gatewright.hdl.unit import DESIGN, REFERENCE, SourceError, Unit, locate

_GLANCE = 1.5  # seconds for each further proof, once one is out of reach and only a difference can matter
_GLANCE_IN_ALL = 10  # seconds for each program in a far case
_MOST_MACROS = 16  # far cases


class _Case(NamedTuple):
    """One way to build the design."""

    parameters: Parameters
    macros: tuple[str, ...] = ()  # NAME=VALUE; or a NAME to define if the contract does not, and the other way round
    guessed: bool = False  # nobody said that the original is meant to work this way
    far: bool = False  # it needs no proof, and only a difference counts

    def __str__(self) -> str:
        changes = " and ".join(each if "=" in each else f"{each} toggled" for each in self.macros)
        return f"with {changes or describe(self.parameters)}"


class Gate:
    """`target` is the module that is proved: the top, or the one that may be changed."""

    def __init__(self, assessor: Assessor, original: Candidate, top: str, target: str) -> None:
        self._assessor, self._checker, self._original = assessor, assessor.checker, original
        self._top, self.target = top, target
        self.unit = self.load(original)
        text = self.unit.code.text
        given, used = assessor.contract.parameters, assessor.parameter_sets(text, top)
        defaults: list[Parameters] = [] if given or (used != ({},) and elaborate(text, top, {}).errors) else [{}]
        self.top_sets = _distinct([*given, *defaults, *used])  # the first is the one that is measured
        self._used = self.top_sets if target == top else _distinct(self._instances())
        if not self._used:
            raise InputError(f"--module {target}: '{top}' has no instance of it")
        if target != top and structure.is_reached_into(elaborate(text, top, self.top_sets[0]), target):
            raise InputError(f"--module {target}: other modules name signals inside it, so it cannot be proved alone")
        self.rules = assessor.contract.inputs if target == top else InputRules()

    def load(self, candidate: Candidate, macros: Sequence[str] = ()) -> Unit:
        """Raises SourceError."""
        given, changed = (
            {each.partition("=")[0]: each for each in side} for side in (self._assessor.contract.defines, macros)
        )
        kept = (each for name, each in given.items() if name not in changed)
        contract = replace(self._assessor.contract, defines=(*kept, *(each for each in macros if each not in given)))
        return load_design(self._checker, contract, candidate.sources, self._assessor.oracle.private)

    @cached_property
    def cases(self) -> list[_Case]:
        """The sets in use first."""
        guesses = [{}, *self._near.nearest(), *self._near.named_in(self.unit.code.text)]
        return self._with_guesses(map(_Case, self._used), guesses)

    @cached_property
    def far_cases(self) -> list[_Case]:
        """Far values of the parameters; macros that any file tests, also in pairs; and other numbers for a -D."""
        files = (*self._original.sources, *self._included)
        tested = list(dict.fromkeys(macro for each in files for macro in tested_macros(each.text)))
        given = (each.partition("=") for each in self._assessor.contract.defines)
        moved = [(f"{name}={int(value) + 1}",) for name, _, value in given if value.isdecimal() and name not in tested]
        changes = islice(chain(moved, combinations(tested, 1), combinations(tested, 2)), _MOST_MACROS)
        return [
            *(_Case(each, guessed=True, far=True) for each in self._near.far()),
            *(_Case(self._used[0], each, guessed=True, far=True) for each in changes),
        ]

    @cached_property
    def _included(self) -> list[Source]:
        return included_in(self.unit, self._original.sources)

    @cached_property
    def _near(self) -> Neighbourhood:
        return Neighbourhood(self.unit.code.text, self.target, self._used[0], self._works)

    def _with_guesses(self, known: Iterable[_Case], guesses: Iterable[Parameters]) -> list[_Case]:
        """Of sets that come to the same values, one is enough."""
        text, cases = self.unit.code.text, dict[str, _Case]()
        for case in (*known, *(_Case(each, guessed=True) for each in guesses if not self._has_new_errors(text, each))):
            found = interface(text, self.target, case.parameters)
            cases.setdefault(digest(found and found.parameters), case)
        return list(cases.values())

    @cached_property
    def clocking(self) -> Clocking | None:
        return self._clocking(self.unit.code, self._top, self.top_sets[0])

    def keeps_form(self, candidate: Candidate, design: Code) -> Evidence:
        """All that needs no proof."""
        pairs = zip(self._original.sources, candidate.sources, strict=True)
        outside = structure.other_changes(self.unit.code.text, design.text, self.target)
        added = (each for old, new in pairs for each in beyond_logic(old.text, new.text))
        shared = "\n".join([packages_of(self.unit.code.text), *(each.text for each in self._included)])
        dropped = structure.dropped_constants(self._original.sources, candidate.sources, shared)
        if said := next(chain(added, dropped, outside if self.target != self._top else ()), None):
            return Evidence("structure", Status.FAIL, said, Cause.TAMPERING)
        for case in self.cases:
            old, new = (interface(code.text, self.target, case.parameters) for code in (self.unit.code, design))
            if old and (said := next(structure.interface_changes(old, new), None)):
                return Evidence("structure", Status.FAIL, f"{case}, {said}", Cause.INTERFACE)
        sides = (elaborate(code.text, self.target, self._used[0]) for code in (self.unit.code, design))
        if said := next(structure.new_races(*sides), None):
            return Evidence("structure", Status.FAIL, said, Cause.MISMATCH)
        views = [(self._top, each) for each in self.top_sets] + [(self.target, each.parameters) for each in self.cases]
        for module, parameters in views:
            before, after = (self._clocking(code, module, parameters) for code in (self.unit.code, design))
            if before is None and parameters not in self.top_sets:
                continue
            if before is None or after is None:
                return Evidence("structure", Status.UNKNOWN, f"Yosys cannot read it with {describe(parameters)}")
            if said := "; ".join(structure.clocking_changes(before, after)):
                return Evidence("structure", Status.FAIL, said, Cause.MISMATCH)
        return Evidence("structure", Status.PASS, "the interface, the clocks and their crossings are as they were")

    def prove(self, candidate: Candidate) -> Evidence:
        """It passes only on a proof for every case."""
        changed = (old.text for old, new in zip(self._original.sources, candidate.sources, strict=True) if old != new)
        macros = dict.fromkeys(macro for text in changed for macro in tested_macros(text))
        cases = self._with_guesses(self.cases, self._near.named_in(self.load(candidate).code.text))
        cases += (_Case(self._used[0], (macro,), guessed=True) for macro in macros)
        limits, proved, doubt = self._checker.run.settings.limits, list[tuple[_Case, Evidence]](), None
        for case in cases:
            for found in self._compare(candidate, case, limits):
                if found.status is Status.FAIL:
                    return found
                if found.status is Status.PASS:
                    proved.append((case, found))
                else:
                    doubt, limits = doubt or found, replace(limits, proof=min(limits.proof, _GLANCE))
        if difference := self._far_difference(candidate, limits):
            return difference
        if doubt:
            return doubt
        (_, first), others = proved[0], list(dict.fromkeys(str(case) for case, _ in proved))[1:]
        engine = EVALUATOR if any(found.engine == EVALUATOR for _, found in proved) else first.engine
        return replace(first, summary=first.summary + f"; also {', '.join(others)}" * bool(others), engine=engine)

    def _far_difference(self, candidate: Candidate, limits: Limits) -> Evidence | None:
        """A rewrite that does not compile there will say so to whoever tries. One that differs would not."""
        limits = replace(limits, proof=min(limits.proof, _GLANCE), seconds=min(limits.seconds, _GLANCE_IN_ALL))
        for case in self.far_cases:
            for found in self._compare(candidate, case, limits):
                if found.status is Status.FAIL and found.cause is not Cause.COMPILE and self._works(case.parameters):
                    return found
        return None

    def may_differ(self, candidate: Candidate) -> bool:
        """Whether tests may stand in for the proof: not for a crossing, nor if the first case is proved."""
        if self.clocking is None or structure.senders(self.clocking):
            return False
        first = self._compare(candidate, self.cases[0], self._checker.run.settings.limits)
        return any(found.status is not Status.PASS for found in first)

    def _compare(self, candidate: Candidate, case: _Case, limits: Limits) -> Iterator[Evidence]:
        """Nothing, if the original itself cannot be built in a way that was only guessed."""
        try:
            old = self.load(self._original, case.macros) if case.macros else self.unit
            if case.macros and self._has_new_errors(old.code.text, case.parameters):
                return
        except SourceError:
            return
        try:
            new = self.load(candidate, case.macros)
        except SourceError as error:
            yield Evidence("compare", Status.FAIL, f"{case}, it does not compile: {error}", Cause.COMPILE)
            return
        top, parameters, seed = self.target, case.parameters, self._assessor.contract.seed
        checks = [Compare(new.code, top, old.code, top, parameters, self.rules, seed)]
        if registers := structure.senders(self._clocking(old.code, top, parameters) or Clocking()):
            design, reference = (structure.watched(each.code, top, parameters, registers) for each in (new, old))
            checks.append(Compare(design, structure.WATCHED, reference, structure.WATCHED, {}, self.rules, seed))
        for check in checks:
            found = locate(self._checker.one(check, limits), {DESIGN: new, REFERENCE: old})
            if found.status is Status.INFRASTRUCTURE_ERROR:
                raise InfrastructureError(found.summary)
            if check is not checks[0]:
                status = Status.UNKNOWN if found.status is Status.ERROR else found.status
                summary = f"in what crosses to another clock, {found.summary}"
                found = replace(found, stage="structure", status=status, summary=summary, artifacts={})
            elif found.status is Status.ERROR and case.guessed:
                return
            elif found.status is Status.ERROR:
                raise InputError(found.summary.replace("the reference", "the design"))
            elif found.status is not Status.FAIL and self._checker.run.settings.evaluator and not case.far:
                found = self._with_second_opinion(found, check)
            yield replace(found, summary=f"{case}, {found.summary}") if case.macros else found

    def _with_second_opinion(self, found: Evidence, check: Compare) -> Evidence:
        """The user's equivalence tool may stand in for a proof that ran out of time, and it may overrule ours."""
        lacks_time = found.cause is Cause.LIMIT and AGREEING in found.figures
        if not lacks_time and check.parameters != self._used[0]:
            return found
        said = run_evaluator(self._checker.run, check.design, check.reference, check.top, check.parameters)
        if (equivalent := said.figures.get(EQUIVALENT)) is None:
            return found
        scope = f"with {describe(check.parameters)}"
        if not equivalent.value:
            return Evidence("compare", Status.FAIL, f"the evaluator finds a difference {scope}", Cause.MISMATCH)
        proved = Evidence("compare", Status.PASS, f"proved equivalent by the evaluator {scope}", engine=EVALUATOR)
        return proved if lacks_time else found

    def _works(self, parameters: Parameters) -> bool:
        """False only if the original shows a fault with these that it does not show as it is used."""
        code, top, seed = self.unit.code, self.target, self._assessor.contract.seed
        there, here = (
            self._checker.one(Defined(code, top, code, top, each, self.rules, seed)).status is Status.FAIL
            for each in (parameters, self._used[0])
        )
        return here or not there

    def _has_new_errors(self, text: str, parameters: Parameters) -> bool:
        known = elaborate(self.unit.code.text, self.target, self._used[0]).errors
        return len(elaborate(text, self.target, parameters).errors) > len(known)

    def _clocking(self, design: Code, module: str, parameters: Parameters) -> Clocking | None:
        return clocking_of(self._checker.one(Crossings(design, module, parameters)))

    def _instances(self) -> Iterator[Parameters]:
        for parameters in self.top_sets:
            design = elaborate(self.unit.code.text, self._top, parameters)
            yield from (overrides(each) for each in design.instances if each.definition.name == self.target)


def _distinct(sets: Iterable[Parameters]) -> list[Parameters]:
    return list({digest(each): each for each in sets}.values())
