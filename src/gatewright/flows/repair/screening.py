"""Sift edits cheaply, so that only the promising ones are held to the whole contract."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple, Protocol

from gatewright.checks.compare.drive import pins
from gatewright.checks.compare.witness import Witness
from gatewright.checks.preprocess import load_design
from gatewright.checks.sample import Unrecorded
from gatewright.checks.sift import Exam, SetExam, Sift, exam_in, shares_in
from gatewright.checks.variants import GROUP, Variants, outcomes_of
from gatewright.core.contract import Candidate
from gatewright.core.evidence import Cause, Status
from gatewright.core.record import replace
from gatewright.core.source import Code
from gatewright.flows.assess import Assessor
from gatewright.hdl.editing.catalogue import Rule
from gatewright.hdl.editing.learn_logic import Column, bit_names, learned
from gatewright.hdl.editing.splice import difference, splice, tidily
from gatewright.hdl.enums import with_plain_enums
from gatewright.hdl.rewrite import Edit
from gatewright.hdl.unit import SourceError, Unit

# How much of the failure an edit leaves: 0 is none, and 1 is as much as before. None means that it is no help.
Share = float | None

_COPIED_TEXT = 100_000  # characters in one program of copies
_BATCH_SECONDS, _LEAST_PATIENCE = 5, 0.25
_LATER_FAILURE = 0.95  # a testbench that fails later is a faint sign of progress


class Change(NamedTuple):
    """An edit to one of a candidate's files."""

    file: int
    edit: Edit

    def applied(self, candidate: Candidate, *, tidy: bool = True) -> Candidate:
        sources, text = list(candidate.sources), candidate.sources[self.file].text
        edited = tidily(text, self.edit) if tidy else splice(text, [self.edit])
        sources[self.file] = replace(sources[self.file], text=edited)
        return Candidate(tuple(sources), candidate.digest, "edit")


class Sieve(Protocol):
    def batch(self, candidate: Candidate) -> int:
        """How many changes are worth one call of `sift`."""

    def sift(self, candidate: Candidate, changes: Sequence[Change]) -> Sequence[Share] | None:
        """None if this sieve cannot run the candidate, or cannot see it fail."""


class ReferenceSieve:
    """Its exam opens with the traces on which designs have differed from the reference, the newest first."""

    def __init__(self, assessor: Assessor, top: str, witness: Witness) -> None:
        self._assessor, self._top, self._witness = assessor, top, witness
        self._lead: tuple[str, ...] = ()
        self._exam: Exam | None = None
        self.learn(witness)

    def learn(self, witness: Witness) -> None:
        oracle, contract = self._assessor.oracle, self._assessor.contract
        assert oracle.golden
        lead = (*("".join(step.inputs.values()) for step in witness.steps), *self._lead * self._fits(witness))
        asked = SetExam(oracle.reference, oracle.golden, witness.parameters, contract.inputs, contract.seed, lead)
        if exam := exam_in(self._assessor.checker.one(asked)):
            self._exam, self._lead, self._witness = exam, lead, witness

    def _fits(self, witness: Witness) -> bool:
        return witness.parameters == self._witness.parameters

    def batch(self, candidate: Candidate) -> int:
        return max(8, min(120, _COPIED_TEXT // len(" ".join(_Texts(self._assessor, candidate).code.text.split()))))

    def sift(self, candidate: Candidate, changes: Sequence[Change]) -> Sequence[Share] | None:
        if self._exam is None:
            return None
        texts, witness = _Texts(self._assessor, candidate), self._witness
        screen = partial(Sift, texts.code, self._top, witness.parameters, witness.power_up, self._exam)
        groups = _groups([texts.edit(change) for change in changes], self.batch(candidate))
        found = [shares_in(each) for each in self._assessor.checker.many([*map(screen, groups)])]
        if not any(each is not None for each in found):
            return None
        return [share for each, group in zip(found, groups, strict=True) for share in each or [None] * len(group)]

    def learned_logic(self, candidate: Candidate) -> Rule:
        """The rule that fits an output's logic to the exam."""
        text = _Texts(self._assessor, candidate).code.text
        if self._exam is None:
            return lambda scope: ()
        drive, names = self._exam.drive, bit_names(text, self._top, self._witness.parameters)
        width = len(pins(drive.inputs))
        rows = [f"{row:0{width}b}" for row in self._exam.rows]
        inputs, outputs = (
            {
                names[pin]: _column(bits)
                for pin, bits in zip(pins(ports), zip(*steps, strict=True), strict=False)
                if pin in names and pin not in drive.clocks
            }
            for ports, steps in ((drive.inputs, rows), (drive.outputs, self._exam.expected))
        )
        return partial(learned, self._top, inputs, outputs)


class TestbenchSieve:
    """Each run ends at the testbench's first failure.

    Many edits leave a testbench waiting for ever. Until it is told to `wait_longer`, it puts a slow run in `slow`.
    """

    def __init__(self, assessor: Assessor, top: str, seconds: float) -> None:
        self._assessor, self._top, self._seconds = assessor, top, seconds
        self._patience = _LEAST_PATIENCE + 2 * seconds
        self.slow: list[tuple[Candidate, Change]] = []
        self._batch = min(2 * GROUP, max(4, int(_BATCH_SECONDS / max(seconds, 0.01))))

    def batch(self, candidate: Candidate) -> int:
        return self._batch

    def wait_longer(self) -> list[tuple[Candidate, Change]]:
        """Gives the changes that are worth sifting again: a right design may run far longer than the failing one."""
        self._patience = 10 + 10 * self._seconds
        return list(self.slow)

    def sift(self, candidate: Candidate, changes: Sequence[Change]) -> Sequence[Share] | None:
        texts = _Texts(self._assessor, candidate)
        simulation = self._assessor.oracle.simulation(texts.code, self._top)
        bench = simulation.bench(texts.code, "icarus")[0]
        edits = [Edit(0, 0, ""), *map(texts.edit, changes)]
        if bench.design != texts.code.text:  # names or assertions were rewritten, which moves what follows them
            edited = (replace(texts.code, text=splice(texts.code.text, [edit])) for edit in edits)
            edits = [difference(bench.design, simulation.bench(code, "icarus")[0].design) for code in edited]
        order = sorted(range(len(edits)), key=edits.__getitem__)
        checks = [Variants(bench, group, self._patience) for group in _groups([edits[at] for at in order], GROUP + 1)]
        ran = map(outcomes_of, checks, self._assessor.checker.many(checks))
        outcomes = dict(zip(order, (each for group in ran for each in group), strict=True))
        control = outcomes[0]
        if control.verdict.cause not in (Cause.MISMATCH, Cause.WATCHDOG, Cause.LIMIT):
            return None
        endless = (at for at in range(1, len(edits)) if outcomes[at].verdict.cause is Cause.LIMIT)
        self.slow += [(candidate, changes[at - 1]) for at in endless]
        shares: list[Share] = []
        for outcome in (outcomes[at] for at in range(1, len(edits))):
            later = outcome.verdict.cause is Cause.MISMATCH and (outcome.tick or 0) > (control.tick or 0)
            passes = (outcome.verdict.otherwise or outcome.verdict).status is Status.PASS
            gain = (control.tick or 0) / (outcome.tick or 1)
            shares.append(0 if passes else _LATER_FAILURE + gain / 4 if later else None)
        return shares


class NoSieve:
    """For code that only runs once Yosys has rewritten it: every edit goes on to the whole contract."""

    def batch(self, candidate: Candidate) -> int:
        return 4

    def sift(self, candidate: Candidate, changes: Sequence[Change]) -> Sequence[Share] | None:
        return [0] * len(changes)


class _Texts:
    """A candidate as a simulator is given it, and the way from an edit of its files to an edit of that text."""

    def __init__(self, assessor: Assessor, candidate: Candidate) -> None:
        self._assessor, self._candidate = assessor, candidate
        unit = self._load(candidate)
        self.code = unit.code
        starts = accumulate((len(line) + 1 for line in unit.code.text.split("\n")), initial=0)
        self._starts = {unit.place(number): start for number, start in enumerate(starts, 1)}

    def edit(self, change: Change) -> Edit:
        """Tokens keep their lines and columns, unless a macro or a comment is in the way."""
        source, (start, end, new) = self._candidate.sources[change.file], change.edit
        opening = source.text.rfind("\n", 0, start) + 1
        at = self._starts.get((source.name, source.text.count("\n", 0, start) + 1))
        plain = not any(mark in new for mark in ("`", "//", "/*", "\n"))
        if at is not None and plain and self.code.text.startswith(source.text[opening : end + 1], at):
            return Edit(at + start - opening, at + end - opening, new)
        try:
            return difference(self.code.text, self._load(change.applied(self._candidate, tidy=False)).code.text)
        except SourceError:
            return Edit(0, 0, "")

    def _load(self, candidate: Candidate) -> Unit:
        assessor = self._assessor
        runner = Unrecorded(assessor.checker.run.settings.limits)
        unit = load_design(runner, assessor.contract, candidate.sources, assessor.oracle.private)
        return replace(unit, code=Code(with_plain_enums(unit.code.text), unit.code.data))


def _groups(edits: Sequence[Edit], size: int) -> list[tuple[Edit, ...]]:
    return [tuple(edits[start : start + size]) for start in range(0, len(edits), size)] or [()]


def _column(bits: Sequence[str]) -> Column:
    return Column(*(int("".join("01"[bit == value] for bit in bits), 2) for value in "10"))
