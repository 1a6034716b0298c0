"""What the tools find out about one candidate testbench, and what a model may be told of it."""

import re
from collections import Counter
from collections.abc import Sequence

from gatewright.agents.bench_writer import Miss
from gatewright.checks.checker import Checker
from gatewright.checks.grade.sample import Mutant
from gatewright.core.contract import Contract, VerdictRules
from gatewright.core.errors import InputError
from gatewright.core.evidence import Cause, Status
from gatewright.core.record import Record, replace
from gatewright.core.source import Code, Source
from gatewright.flows.grade import idle_parts
from gatewright.flows.grading.grader import Grader
from gatewright.flows.grading.mutants import Fate, Judgement, count, sound
from gatewright.flows.oracle import Oracle
from gatewright.flows.staged.attribution import Attribution, attribute
from gatewright.hdl.benches.black_box import strings_in, trespass
from gatewright.hdl.unit import TESTBENCH, locate

_MOST_MISSES, _TRACED_MISSES = 16, 3
_HARMLESS = (Fate.EQUIVALENT, Fate.UNREACHABLE, Fate.INVALID)


class Appraisal(Record, frozen=True):
    status: Status  # a pass if the testbench can be used; not run if it has only passed its smoke test
    summary: str
    faults: tuple[str, ...] = ()  # its own
    judged: tuple[Judgement, ...] = ()
    grader: Grader | None = None
    disputed: bool = False  # it runs, and fails the design
    checked: frozenset[str] = frozenset()  # the requirements that its messages name

    @property
    def killed(self) -> frozenset[Mutant]:
        return frozenset(each.mutant for each in self.judged if each.fate is Fate.KILLED)

    def misses(self) -> list[Miss]:
        return list(self.misses_by_id().values())

    def misses_by_id(self) -> dict[str, Miss]:
        """Spread over the design's lines, with tables for only the first few."""
        survivors = _spread([each for each in self.judged if each.fate is Fate.SURVIVED])[:_MOST_MISSES]
        return {each.mutant.name.id: _miss(each, n < _TRACED_MISSES) for n, each in enumerate(survivors)}


class Appraiser:
    """The design's mutants are dealt into those that a model may be shown and those kept for the score."""

    def __init__(self, checker: Checker, contract: Contract, design: Sequence[Source], mutants: int) -> None:
        self._checker, self._contract, self._design, self._most = checker, contract, design, mutants
        self._shown: list[Mutant] | None = None
        self.unseen: list[Mutant] = []

    def appraise(
        self, testbench: Sequence[Source], header: str | None, requirements: Sequence[str], *, in_full: bool = True
    ) -> Appraisal:
        """A fault in the user's own testbench is raised as InputError."""
        own, contract = all(each.path for each in testbench), self._under(testbench)
        try:
            oracle = Oracle(self._checker, contract, self._design)
            if not own and (refusal := trespass(oracle.testbench.text)):
                raise InputError(refusal.reason)
            found = self._graded(contract, in_full) if self._design else self._tried(oracle, header)
        except InputError as error:
            if own:
                raise
            return Appraisal(Status.FAIL, str(error), (str(error),))
        checked = frozenset(re.findall(r"\bR\d+\b", strings_in(oracle.testbench.text))).intersection(requirements)
        unchecked = ", ".join(name for name in requirements if name not in checked)
        faults = (*found.faults, *[f"no check names these requirements: {unchecked}"] * bool(unchecked))
        return replace(found, faults=faults, checked=checked)

    def attribute(self, testbench: Sequence[Source], missed: Sequence[Mutant]) -> list[Attribution]:
        return attribute(self._checker, self._under(testbench), self._design, missed)

    def _under(self, testbench: Sequence[Source]) -> Contract:
        """The user's patterns for a verdict are for the user's own testbench."""
        rules = self._contract.rules if all(each.path for each in testbench) else VerdictRules()
        return replace(self._contract, testbench=tuple(testbench), rules=rules)

    def _graded(self, contract: Contract, in_full: bool) -> Appraisal:
        grader = Grader(self._checker, contract, self._design)
        if not in_full and grader.control.status is Status.PASS:
            return Appraisal(Status.NOT_RUN, "it passes the clean design", grader=grader)
        if self._shown is None and grader.control.status is Status.PASS:
            self._shown, self.unseen = (half[: self._most] for half in _halves(grader.catalogue()))
        if objection := grader.objection(self._shown or []):
            status, reason = objection
            ran = grader.control.cause in (None, Cause.MISMATCH, Cause.WATCHDOG, Cause.TAMPERING)
            disputed = ran and (status is Status.FAIL or grader.control.cause is Cause.WATCHDOG)
            return Appraisal(status, reason, (reason, *grader.control.excerpt), grader=grader, disputed=disputed)
        judged = grader.judge(self._shown or [])
        self._shown = [each.mutant for each in judged if each.fate not in _HARMLESS]
        counts = count(judged)
        faults = tuple(f"the check at {place} never ran" for place in idle_parts(grader, judged)[0])
        summary = f"it notices {counts.killed} of {counts.faults} planted faults"
        return Appraisal(Status.PASS, summary, faults, tuple(judged), grader)

    def _tried(self, oracle: Oracle, header: str | None) -> Appraisal:
        """With no design, all that can be shown is that it compiles and rejects a module that does nothing."""
        if oracle.top is None:
            raise InputError("the testbench must leave exactly one module for the design to declare")
        stub = f"{header.removesuffix('endmodule')}\nendmodule\n" if header else f"module \\{oracle.top} ; endmodule\n"
        found = sound(self._checker.one(oracle.simulation(Code(stub), oracle.top, ("icarus",))))
        found = locate(found, {TESTBENCH: oracle.units[TESTBENCH]})
        if found.cause in (Cause.MISMATCH, Cause.WATCHDOG):
            return Appraisal(Status.PASS, "it compiles, and rejects a design that drives nothing")
        if found.status is Status.FAIL and not header:
            return Appraisal(Status.PASS, "it has no error of its own that a compiler can find")
        if found.status is Status.ERROR:
            raise InputError(found.summary)
        fault = "it passes a design that drives nothing" if found.status is Status.PASS else found.summary
        return Appraisal(Status.FAIL, fault, (fault,))


def _halves(mutants: Sequence[Mutant]) -> tuple[list[Mutant], list[Mutant]]:
    """Each family is dealt in turn to both."""
    halves: tuple[list[Mutant], list[Mutant]] = ([], [])
    dealt: Counter[str] = Counter()
    for mutant in mutants:
        dealt[mutant.edit.family] += 1
        halves[dealt[mutant.edit.family] % 2].append(mutant)
    return halves


def _spread(survivors: Sequence[Judgement]) -> list[Judgement]:
    firsts = {each.mutant.edit.line: each for each in survivors}.values()
    return [*firsts, *(each for each in survivors if each not in firsts)]


def _miss(judgement: Judgement, in_full: bool) -> Miss:
    name, trace = judgement.mutant.name, judgement.trace
    table = [" ".join(row.split()) for row in trace.table] if trace and in_full else []
    lines = [trace.sentence, *table] if trace else []
    return Miss(name.before, name.after, judgement.why or "missed", tuple(lines))
