"""Take one testbench up the stages of evidence, paying for each only when it is asked for."""

from collections.abc import Sequence

from gatewright.checks.checker import Checker
from gatewright.checks.grade.sample import Mutant
from gatewright.checks.preprocess import load_design, load_oracle
from gatewright.core.contract import Contract
from gatewright.core.errors import InputError
from gatewright.core.evidence import Cause, Status
from gatewright.core.lazy import cached_property
from gatewright.core.source import Source
from gatewright.flows.grading.grader import Grader
from gatewright.flows.grading.mutants import Fate
from gatewright.flows.staged.features import of_compilation, of_smoke, of_text
from gatewright.hdl.unit import SourceError
from gatewright.rewards.stages import Campaign, Features, Stage


class Ladder:
    """The testbench is the contract's, and untrusted: whatever is wrong with it is evidence, not an error."""

    def __init__(self, checker: Checker, contract: Contract, design: Sequence[Source]) -> None:
        self._checker, self._contract, self._design = checker, contract, design
        self._refusal = ""

    @cached_property
    def grader(self) -> Grader | None:
        try:
            return Grader(self._checker, self._contract, self._design)
        except InputError as error:
            self._refusal = str(error)
            return None

    def features(self, stage: Stage) -> Features:
        """What one of the cheap stages adds."""
        if stage is Stage.SMOKE:
            return of_smoke(self.grader.control if self.grader else None)
        design = load_design(self._checker, self._contract, self._design).code.text
        if stage is Stage.TEXT:
            return of_text("\n".join(each.text for each in self._contract.testbench), design, self._contract.top or "")
        try:  # the parser would follow an `include, so it is given only preprocessed text
            return of_compilation(
                load_oracle(self._checker, self._contract, self._contract.testbench).unit.code.text, design
            )
        except (InputError, SourceError, RecursionError):
            return {"does_not_compile": 1}

    def regress(self, faults: Sequence[Mutant], seeds: int) -> Campaign | None:
        """E3. The campaign of a testbench that can have none, or None if it may go on."""
        if self.grader is None:
            return Campaign(usable=False, false_alarm=False, summary=self._refusal)
        if objection := self.grader.objection(faults, seeds):
            status, reason = objection
            cause = self.grader.control.cause
            alarm = cause in (Cause.MISMATCH, Cause.WATCHDOG) or (cause is None and status is Status.FAIL)
            return Campaign(usable=False, false_alarm=alarm, summary=reason)
        return None

    def campaign(self, faults: Sequence[Mutant]) -> Campaign:
        """E4, once `regress` has let it go on. Each of `faults` must have a witness."""
        assert self.grader
        judged = self.grader.simulate(faults)
        killed, survived, unresolved = (
            tuple(each.mutant.name.id for each in judged if each.fate in fates)
            for fates in ([Fate.KILLED], [Fate.SURVIVED], [Fate.UNRESOLVED, Fate.INVALID])
        )
        return Campaign(True, False, f"it notices {len(killed)} of {len(faults)} faults", killed, survived, unresolved)
