"""Grade one testbench against one design: clean controls, then mutants, then proofs about the survivors."""

import logging
from collections.abc import Sequence

from gatewright.checks.checker import Checker
from gatewright.checks.grade.clean import CleanRuns, Findings, findings_of
from gatewright.checks.grade.exposure import Exposure, Sighting, sightings_of
from gatewright.checks.grade.sample import Mutant, catalogue, modules_below
from gatewright.checks.preprocess import load_design
from gatewright.checks.rig import Outcome
from gatewright.checks.simulate import Simulate
from gatewright.checks.trial import Bench
from gatewright.checks.variants import GROUP, Variants, outcomes_of
from gatewright.checks.verdict import Verdict
from gatewright.core.contract import Contract, InputRules
from gatewright.core.errors import InputError
from gatewright.core.evidence import Cause, Evidence, Status
from gatewright.core.lazy import cached_property
from gatewright.core.record import digest, replace
from gatewright.core.source import Code, Source
from gatewright.flows.grading.mutants import NEVER_EXERCISED, UNNOTICED, Fate, Judgement, edits_of, in_groups, sound
from gatewright.flows.grading.qualify import qualify
from gatewright.flows.oracle import Oracle
from gatewright.hdl.benches.marks import draws_from_a_seed
from gatewright.hdl.separate import without_unused_tops
from gatewright.hdl.unit import DESIGN, SourceError, locate
from gatewright.hdl.wiring import Use

log = logging.getLogger(__name__)

SEEDS = 10
_PATIENCE, _LEAST_PATIENCE = 30, 2.0  # a mutant may run for this many times the clean run, and at least these seconds
_NEVER_ENDED = "the run did not end, and the limit is ours, not the testbench's; give it a watchdog"


class BrokenDesignError(InputError):
    """There is nothing to plant faults in. A command reports it as the design's failure, not as bad input."""


class Grader:
    """Raises InputError for a testbench that is broken, or a design that cannot be read."""

    def __init__(self, checker: Checker, contract: Contract, design: Sequence[Source]) -> None:
        self._checker, self._contract = checker, contract
        self._oracle = oracle = Oracle(checker, contract, [each for each in design if each.path])
        try:
            unit = load_design(checker, contract, design, oracle.private)
            used = replace(unit.code, text=without_unused_tops(unit.code.text, oracle.testbench.text))
            self.units = {**oracle.units, DESIGN: replace(unit, code=used)}
        except SourceError as error:
            raise BrokenDesignError(f"the design does not compile: {error}") from None
        self._simulation = oracle.simulation(self.units[DESIGN].code, oracle.top)
        self.control = locate(sound(checker.one(self._simulation)), self.units)
        if self.control.status is Status.ERROR:
            raise InputError(self.control.summary)
        self.findings: Findings | None = None

    @cached_property
    def bench(self) -> Bench:
        """Only for a testbench that has run."""
        return self._simulation.bench(self._simulation.design, "icarus")[0]

    def catalogue(self) -> list[Mutant]:
        unit = self.units[DESIGN]
        found = catalogue(unit.code.text, self._oracle.wanted, self._contract.seed)
        return [each for each in found if unit.place(each.edit.line)[0] not in unit.libraries]

    @cached_property
    def _runs(self) -> list[Simulate]:
        return self._oracle.simulations(self._simulation.design, self._oracle.top)

    @cached_property
    def _uses(self) -> tuple[Use, ...]:
        benches = (each.bench(each.design, "icarus")[0] for each in self._runs)
        return tuple({digest(use): use for bench in benches for use in bench.wiring().uses}.values())

    def objection(self, mutants: Sequence[Mutant], seeds: int = SEEDS) -> tuple[Status, str] | None:
        """Why the testbench can have no score. It also learns what `judge` needs to know about these mutants."""
        control = self.control
        if control.status is not Status.PASS:
            failing = control.status is Status.FAIL and control.cause in (Cause.MISMATCH, Cause.WATCHDOG)
            return control.status, "the testbench fails the clean design: " * failing + control.summary
        # If the design gave way to the testbench over a name, the edits' places are not those of its text.
        if control.engine == "icarus" and len(self._runs) == 1 and self.bench.design == self._simulation.design.text:
            others = range(1, seeds if draws_from_a_seed(self.bench.oracle) else 1)
            modules = tuple(sorted(modules_below(self.bench.design, self._oracle.wanted)))
            check = CleanRuns(self.bench, modules, edits_of(mutants), tuple(others))
            self.findings = findings_of(sound(self._checker.one(check)))
        if (
            self.findings
            and (self.findings.clean.verdict.otherwise or self.findings.clean.verdict).status is not Status.PASS
        ):
            self.findings = None  # the marks upset it
        seeded = {seed: self._read(each) for seed, each in self.findings.seeded.items()} if self.findings else {}
        if alarms := {seed: found for seed, found in seeded.items() if found.status is not Status.PASS}:
            seed, found = min(alarms.items(), key=lambda alarm: alarm[1].status is not Status.FAIL)
            said = locate(Evidence("", found.status, found.summary), self.units).summary
            share = f"{len(alarms)} of {len(seeded) + 1} seeds, such as {seed}"
            flaky = "the testbench is flaky: " * (found.cause is not Cause.LIMIT)
            return found.status, f"{flaky}the clean design does not pass under {share}; {said}"
        return None

    def judge(self, mutants: Sequence[Mutant]) -> list[Judgement]:
        """For the mutants that `objection` was given, and in their order."""
        simulated = self.simulate(mutants)
        survivors = [each for each in simulated if each.fate is Fate.SURVIVED]
        if survivors:
            log.info("%d of %d mutants passed the testbench; proving which are faults", len(survivors), len(mutants))
        bench = self.bench if self.findings else None
        qualified = qualify(self._checker, self._contract, self._simulation.design, self._uses, survivors, bench=bench)
        settled = {each.mutant: each for each in self._explain(qualified)}
        return [settled.get(each.mutant, each) for each in simulated]

    def estimate(self, mutants: Sequence[Mutant]) -> list[Judgement]:
        """With no solver: a survivor that random inputs do not expose is unresolved."""
        simulated, design = self.simulate(mutants), self._simulation.design
        survivors = [each for each in simulated if each.fate is Fate.SURVIVED]
        screened = qualify(self._checker, self._contract, design, self._uses, survivors, prove=False)
        return [*(each for each in simulated if each.fate is not Fate.SURVIVED), *screened]

    def simulate(self, mutants: Sequence[Mutant]) -> list[Judgement]:
        """Those that survive here may yet turn out to be no fault."""
        if self.findings is None:
            return self._one_by_one(mutants)
        limits, patience = self._checker.run.settings.limits, self._patience(self.control)
        dormant = {mutants[index] for index in self.findings.dormant}
        judged = {
            m: Judgement(m, Fate.SURVIVED, "the edit never changed a value", why=NEVER_EXERCISED) for m in dormant
        }
        groups = in_groups(sorted(set(mutants) - dormant, key=lambda each: (each.edit.start, each.name.id)))
        batches = [Variants(self.bench, edits_of(group), patience) for group in groups]
        evidence = self._checker.many(batches, replace(limits, seconds=limits.seconds * GROUP))
        for group, batch, each in zip(groups, batches, evidence, strict=True):
            for mutant, outcome in zip(group, outcomes_of(batch, sound(each)), strict=True):
                judged[mutant] = _judged(mutant, self._read(outcome), outcome.tick)
        return [judged[mutant] for mutant in mutants]

    def _one_by_one(self, mutants: Sequence[Mutant]) -> list[Judgement]:
        """Each of the contract's runs is given the mutants that those before it did not kill."""
        judged: dict[Mutant, Judgement] = {}
        for run in self._runs:
            left = [each for each in mutants if each not in judged or judged[each].fate is not Fate.KILLED]
            limits = replace(self._checker.run.settings.limits, seconds=self._patience(self._checker.one(run)))
            found = self._checker.many([replace(run, design=self._code(each)) for each in left], limits)
            for mutant, each in zip(left, map(sound, found), strict=True):
                new = _judged(mutant, Verdict(each.status, each.summary, each.cause))
                judged[mutant] = judged.get(mutant, new) if new.fate is Fate.SURVIVED else new
        return [judged[mutant] for mutant in mutants]

    def _patience(self, clean: Evidence) -> float:
        return min(self._checker.run.settings.limits.seconds, max(_LEAST_PATIENCE, _PATIENCE * clean.seconds))

    def _read(self, outcome: Outcome) -> Verdict:
        """A run that was cut short stands if the clean design's ends in the same way, and otherwise fails."""
        assert self.findings
        verdict, clean = outcome.verdict, self.findings.clean
        if verdict.otherwise is None:
            return verdict
        if clean.verdict.otherwise and outcome.ending and clean.ending and outcome.ending.time == clean.ending.time:
            return verdict.otherwise
        return replace(verdict, status=Status.FAIL, summary=verdict.summary.partition(";")[0])

    def _explain(self, judgements: list[Judgement]) -> list[Judgement]:
        """Each fault gets a compilation and a full run of its own: a probe or a switch can wake an `always @*` early.

        Unless some inputs are illegal, a wrong output in that run also settles what a solver could not.
        """
        fates = (Fate.SURVIVED, *[Fate.UNRESOLVED] * (self._contract.inputs == InputRules()))
        unexplained = [each for each in judgements if each.fate in fates and self.findings]
        groups = in_groups(unexplained)
        checks = [Exposure(self.bench, edits_of([each.mutant for each in group])) for group in groups]
        explained = [
            self._explained(judgement, sighting)
            for group, check, evidence in zip(groups, checks, self._checker.many(checks), strict=True)
            for judgement, sighting in zip(group, sightings_of(check, sound(evidence)), strict=True)
            if sighting and sighting.outcome.ending
        ]
        return [*judgements, *explained]

    def _explained(self, judgement: Judgement, sighting: Sighting) -> Judgement:
        if (verdict := self._read(sighting.outcome)).status is Status.FAIL:
            return _judged(judgement.mutant, verdict, sighting.outcome.tick)
        if (seen := sighting.difference) is None:
            unseen = replace(judgement, why=NEVER_EXERCISED, detail="its effect never reached an output")
            return unseen if judgement.fate is Fate.SURVIVED and not judgement.why else judgement
        detail = f"'{seen.output}' was {seen.observed}, not {seen.expected}, at tick {seen.tick}"
        return replace(judgement, fate=Fate.SURVIVED, why=UNNOTICED, detail=detail)

    def _code(self, mutant: Mutant) -> Code:
        return replace(self._simulation.design, text=mutant.edit.apply(self._simulation.design.text))


def _judged(mutant: Mutant, verdict: Verdict, tick: int | None = None) -> Judgement:
    if verdict.status is Status.PASS or verdict.cause is Cause.UNCHECKED:
        return Judgement(mutant, Fate.SURVIVED, verdict.summary)
    if verdict.cause in (Cause.COMPILE, Cause.INTERFACE):
        return Judgement(mutant, Fate.INVALID, verdict.summary)
    if verdict.cause is Cause.TAMPERING:  # a guard in the design is no credit to the testbench
        return Judgement(mutant, Fate.UNRESOLVED, f"{verdict.summary}, so the testbench gave no verdict")
    if verdict.status is Status.FAIL or verdict.cause is Cause.WATCHDOG:
        return Judgement(mutant, Fate.KILLED, verdict.summary, tick)
    endless = verdict.cause is Cause.LIMIT and "did not finish" in verdict.summary
    return Judgement(mutant, Fate.UNRESOLVED, _NEVER_ENDED if endless else verdict.summary)
