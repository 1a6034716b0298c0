"""Decide which survivors are faults: find legal inputs that expose each, or prove that there are none."""

from collections.abc import Callable, Sequence
from functools import partial

from gatewright.checks.checker import Checker
from gatewright.checks.compare.check import Compare
from gatewright.checks.grade.harmless import Harmless, proved_in
from gatewright.checks.grade.recording import Recorded, Recording, recordings_of
from gatewright.checks.grade.sample import Mutant
from gatewright.checks.grade.screen import SIZE, DeepScreen, Screen, Trace, trace_in, traces_of
from gatewright.checks.trial import Bench
from gatewright.core.contract import Contract, InputRules, Reset
from gatewright.core.errors import InputError
from gatewright.core.evidence import Cause, Evidence, Status
from gatewright.core.record import replace
from gatewright.core.source import Code
from gatewright.flows.grading.mutants import Fate, Judgement, edits_of, in_groups, sound
from gatewright.hdl.editing.scope import is_reset
from gatewright.hdl.interface import describe, interface
from gatewright.hdl.lex import words
from gatewright.hdl.wiring import Use

_SCREENED_TOGETHER, _PROVED_TOGETHER = 64, 8
_GATES_A_SECOND = 3500  # of a proof's time; beyond that, a second round would spend more on graphs than on solving
_TOO_LARGE = "no run exposed it, and the solver ran out of time (--proof-timeout)"


def qualify(
    checker: Checker,
    contract: Contract,
    design: Code,
    uses: Sequence[Use],
    survivors: Sequence[Judgement],
    *,
    prove: bool = True,
    bench: Bench | None = None,
) -> list[Judgement]:
    """A mutant is harmless only if it is proved so under every parameter set in use. A `bench` lends its inputs."""
    uses = [*uses, *(Use(uses[0].module, each) for each in contract.parameters)]
    rules, free = contract.inputs, InputRules(contract.inputs.clocks, contract.inputs.resets)
    mutants = [each.mutant for each in survivors]
    legal = _Inquiry(checker, design, uses, rules, contract.seed, bench).settle(mutants, prove=prove)
    harmless = [each for each in mutants if _is_proof(legal[each])] if rules != free else []
    anyhow = _Inquiry(checker, design, uses, free, contract.seed).settle(harmless)

    def settled(judgement: Judgement) -> Judgement:
        mutant, found = judgement.mutant, legal[judgement.mutant]
        if isinstance(found, Trace):
            return replace(judgement, trace=found)
        if found.status is Status.PASS:
            fate = Fate.EQUIVALENT if _is_proof(anyhow.get(mutant, found)) else Fate.UNREACHABLE
        else:
            fate = Fate.INVALID if found.cause in (Cause.COMPILE, Cause.INTERFACE) else Fate.UNRESOLVED
        return Judgement(mutant, fate, found.summary)

    return list(map(settled, survivors))


class _Inquiry:
    def __init__(
        self,
        checker: Checker,
        design: Code,
        uses: Sequence[Use],
        rules: InputRules,
        seed: int,
        bench: Bench | None = None,
    ) -> None:
        self._checker, self._design, self._uses, self._rules, self._seed = checker, design, uses, rules, seed
        self._bench = bench
        self._found: dict[Mutant, Trace | Evidence] = {}

    def settle(self, mutants: Sequence[Mutant], *, prove: bool = True) -> dict[Mutant, Trace | Evidence]:
        """Simulation and solvers take turns, with ever more effort. The solvers start with the smallest circuit."""
        sizes = [self._screen(use, self._unexposed(mutants), partial(Screen, seed=self._seed)) for use in self._uses]
        for size, use in sorted(zip(sizes, self._uses, strict=True), key=lambda entry: entry[0]) if prove else ():
            small = size <= _GATES_A_SECOND * max(self._checker.run.settings.limits.proof, 1)
            if left := self._prove(use, [each for each in mutants if self._may_be_equal(each)], hasty=small):
                self._screen(use, left, partial(DeepScreen, seed=self._seed, recordings=self._recordings(use)))
            if small:
                self._compare(use, self._prove(use, self._unexposed(left), hasty=False))
            else:
                self._found |= dict.fromkeys(
                    self._unexposed(left), Evidence(Harmless.stage, Status.UNKNOWN, _TOO_LARGE)
                )
        return (
            dict.fromkeys(mutants, Evidence("screen", Status.UNKNOWN, "random inputs did not expose it")) | self._found
        )

    def _may_be_equal(self, mutant: Mutant) -> bool:
        """A solver that could not settle a small circuit is not given a larger one."""
        return mutant not in self._found or _is_proof(self._found[mutant])

    def _unexposed(self, mutants: Sequence[Mutant]) -> list[Mutant]:
        return [each for each in mutants if not isinstance(self._found.get(each), Trace)]

    def _recordings(self, use: Use) -> tuple[Recording, ...]:
        return recordings_of(sound(self._checker.one(Recorded(self._bench))), use.module) if self._bench else ()

    def _screen(self, use: Use, mutants: Sequence[Mutant], screen: Callable[..., Screen]) -> float:
        groups, rules, size = in_groups(mutants, _SCREENED_TOGETHER), self._rules_for(use), 0.0
        checks = [screen(self._design, use.module, use.parameters, rules, edits_of(group)) for group in groups]
        for group, evidence in zip(groups, map(sound, self._checker.many(checks)), strict=True):
            if evidence.status is Status.ERROR and self._rules != InputRules():
                raise InputError(evidence.summary)
            self._found |= {group[index]: trace for index, trace in traces_of(evidence).items()}
            size = evidence.figures[SIZE].value if SIZE in evidence.figures else size
        return size

    def _prove(self, use: Use, mutants: Sequence[Mutant], *, hasty: bool) -> list[Mutant]:
        """Gives those that the cheap proof leaves open."""
        groups, rules = in_groups(mutants, _PROVED_TOGETHER), self._rules_for(use)
        checks = [Harmless(self._design, use.module, use.parameters, rules, edits_of(g), hasty) for g in groups]
        answers = zip(groups, map(sound, self._checker.many(checks)), strict=True)
        proved = {group[index] for group, evidence in answers for index in proved_in(evidence)}
        summary = "proved equivalent" + " on legal inputs" * (replace(rules, clocks=()) != InputRules())
        summary += f" with {describe(use.parameters)}" * bool(use.parameters)
        self._found |= dict.fromkeys(proved, Evidence(Harmless.stage, Status.PASS, summary))
        return [each for each in mutants if each not in proved]

    def _compare(self, use: Use, mutants: Sequence[Mutant]) -> None:
        clean, top, rules = self._design, use.module, self._rules_for(use)
        edited = (replace(clean, text=each.edit.apply(clean.text)) for each in mutants)
        checks = [Compare(each, top, clean, top, use.parameters, rules, self._seed) for each in edited]
        for mutant, evidence in zip(mutants, map(sound, self._checker.many(checks)), strict=True):
            self._found[mutant] = trace_in(evidence) if evidence.cause is Cause.MISMATCH else evidence

    def _rules_for(self, use: Use) -> InputRules:
        """What a design does before its first reset is no fault. An input that a rule fixes is not taken for one."""
        found = interface(self._design.text, use.module, use.parameters)
        ports = found.ports if found else ()
        named = (words(each) & {port.name for port in ports} for each in self._rules.assumptions)
        fixed = {*self._rules.held}.union(*(each for each in named if len(each) == 1))
        names = [port.name for port in ports if port.direction == "input" and port.width == 1]
        names = [name for name in names if name not in fixed]
        return replace(self._rules, resets=self._rules.resets or tuple(map(Reset, filter(is_reset, names))))


def _is_proof(found: Trace | Evidence) -> bool:
    return isinstance(found, Evidence) and found.status is Status.PASS
