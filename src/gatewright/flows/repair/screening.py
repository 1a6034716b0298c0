"""Sift edits cheaply, so that only the promising ones are held to the whole contract."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple, Protocol

from gatewright.checks.compare.drive import pins
from gatewright.checks.compare.witness import Witness
from gatewright.checks.preprocess import load_design
from gatewright.checks.rig import Outcome
from gatewright.checks.sample import Unrecorded
from gatewright.checks.sift import Exam, SetExam, Sift, exam_in, shares_in
from gatewright.checks.trial import Bench
from gatewright.checks.variants import GROUP, Variants, outcomes_of
from gatewright.core.contract import Candidate
from gatewright.core.evidence import Cause, Evidence, Status
from gatewright.core.record import replace
from gatewright.core.source import Code
from gatewright.flows.assess import Assessor
from gatewright.hdl.benches.reports import ENDINGS
from gatewright.hdl.editing.catalogue import Rule
from gatewright.hdl.editing.learn_logic import Column, bit_names, learned
from gatewright.hdl.editing.splice import difference, splice, tidily
from gatewright.hdl.enums import with_plain_enums
from gatewright.hdl.lex import words
from gatewright.hdl.rewrite import Edit
from gatewright.hdl.unit import SourceError, Unit

# How much of the failure an edit leaves: 0 is none, and 1 is as much as before. None means that it is no help.
Share = float | None

_COPIED_TEXT = 100_000  # characters in one program of copies
_BATCH_SECONDS, _LEAST_PATIENCE = 10, 0.25
_IDLE, _LEAST_IDLE = 3, 50  # times the simulated time up to the failure, and the least
_LONGER, _LAST_ROUND = 6, 3  # how much longer each round of slow runs may take
_RETRIED = 6  # slow runs at once
_LATER_FAILURE = 0.55  # a testbench that fails later, however much, may still be as far from passing


class Change(NamedTuple):
    """An edit to one of a candidate's files."""

    file: int
    edit: Edit
    is_blunt: bool = False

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


class _Slow(NamedTuple):
    turn: int
    round: int
    candidate: Candidate
    change: Change


class TestbenchSieve:
    """Each run ends at the testbench's first failure.

    Many edits leave a testbench waiting for ever, but a right design too may run far longer than the failing one. So
    a run that is slow, or comes to no check for long, is put aside for `sift_slow`.
    """

    def __init__(self, assessor: Assessor, top: str, failure: Evidence) -> None:
        self._assessor, self._top = assessor, top
        self._seconds = _LEAST_PATIENCE if failure.cause is Cause.LIMIT else failure.seconds
        self._prepared: dict[str, tuple[_Texts, Bench]] = {}
        self._controls: dict[str, tuple[Outcome, float]] = {}
        self.slow: list[_Slow] = []
        self._sifted = 0

    def batch(self, candidate: Candidate) -> int:
        return min(GROUP, max(4, int(_BATCH_SECONDS / max(self._control(candidate)[1], 0.01))))

    def sift(self, candidate: Candidate, changes: Sequence[Change]) -> Sequence[Share] | None:
        if self._control(candidate)[0].verdict.cause not in (Cause.MISMATCH, Cause.WATCHDOG, Cause.LIMIT):
            return None
        self._sifted += len(changes)
        return self._shares(candidate, [_Slow(self._sifted, 0, candidate, each) for each in changes])

    @property
    def is_slow_due(self) -> bool:
        """A run that takes many times as long must wait until as many times more edits have been tried."""
        return any(each.turn <= self._sifted * _LONGER for each in self.slow)

    def sift_slow(self) -> tuple[Candidate, Sequence[Change], Sequence[Share]]:
        """Give some of them longer: those that were likeliest, and have had the least time."""
        self.slow.sort(key=lambda each: each.turn)
        first = self.slow[0]
        alike = [each for each in self.slow if (each.round, each.candidate) == (first.round, first.candidate)]
        chosen = alike[: max(1, _RETRIED // first.round**2)]
        self.slow = [each for each in self.slow if each not in chosen]
        return first.candidate, [each.change for each in chosen], self._shares(first.candidate, chosen)

    def _shares(self, candidate: Candidate, entries: Sequence[_Slow]) -> list[Share]:
        if not entries:
            return []
        (texts, bench), control = self._prepare(candidate), self._control(candidate)[0]
        edits = [texts.edit(each.change) for each in entries]
        if bench.design != texts.code.text:  # names or assertions were rewritten, which moves what follows them
            edited = (replace(texts.code, text=splice(texts.code.text, [edit])) for edit in edits)
            edits = [_edit_between(bench.design, self._bench(code).design) for code in edited]
        order = sorted(range(len(edits)), key=edits.__getitem__)
        ends_itself = not words(bench.oracle).isdisjoint(
            ENDINGS
        )  # if it runs out of events instead, it would seem idle
        limits = self._limits(control if ends_itself else None, entries[0].round)
        checks = [Variants(bench, group, *limits) for group in _groups([edits[at] for at in order], GROUP)]
        ran = map(outcomes_of, checks, self._assessor.checker.many(checks))
        outcomes = dict(zip(order, (each for group in ran for each in group), strict=True))
        for at, each in enumerate(entries):
            if outcomes[at].verdict.cause is Cause.LIMIT and each.round < _LAST_ROUND:
                self.slow.append(each._replace(turn=each.turn * _LONGER, round=each.round + 1))
        return [_share(control, outcomes[at]) for at in range(len(entries))]

    def _limits(self, control: Outcome | None, round_: int) -> tuple[float, int]:
        """The seconds for a run, and the simulated time for which it may be idle."""
        most = 10 + 10 * self._seconds
        if round_ == _LAST_ROUND:
            return most, 0
        failed = control.ending.time if control and control.ending else 0
        idle = max(_IDLE * failed, _LEAST_IDLE) * _LONGER**round_ if failed else 0
        return min(most, (_LEAST_PATIENCE + 2 * self._seconds) * _LONGER**round_), idle

    def _control(self, candidate: Candidate) -> tuple[Outcome, float]:
        """Its run with no edit, and the seconds for that."""
        if candidate.digest not in self._controls:
            check = Variants(self._prepare(candidate)[1], (Edit(0, 0, ""),), *self._limits(None, 0))
            found = self._assessor.checker.one(check)
            self._controls[candidate.digest] = outcomes_of(check, found)[0], found.seconds
        return self._controls[candidate.digest]

    def _prepare(self, candidate: Candidate) -> "tuple[_Texts, Bench]":
        if candidate.digest not in self._prepared:
            texts = _Texts(self._assessor, candidate)
            self._prepared[candidate.digest] = texts, self._bench(texts.code)
        return self._prepared[candidate.digest]

    def _bench(self, code: Code) -> Bench:
        return self._assessor.oracle.simulation(code, self._top).bench(code, "icarus")[0]


def _share(control: Outcome, outcome: Outcome) -> Share:
    """To fail later is progress only if more checks were passed, where they can be counted."""
    if (outcome.verdict.otherwise or outcome.verdict).status is Status.PASS:
        return 0
    before, after = (each.checks if control.checks else each.tick or 0 for each in (control, outcome))
    if outcome.verdict.cause is not Cause.MISMATCH or after <= before:
        return None
    return _LATER_FAILURE + (1 - _LATER_FAILURE) * before / after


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
        written = (source.text[opening:end] + source.text[end : end + 1].strip()).replace("\t", " ")
        if at is not None and plain and self.code.text.startswith(written, at):
            return Edit(at + start - opening, at + end - opening, new)
        try:
            return _edit_between(self.code.text, self._load(change.applied(self._candidate, tidy=False)).code.text)
        except SourceError:
            return Edit(0, 0, "")

    def _load(self, candidate: Candidate) -> Unit:
        assessor = self._assessor
        runner = Unrecorded(assessor.checker.run.settings.limits)
        unit = load_design(runner, assessor.contract, candidate.sources, assessor.oracle.private)
        return replace(unit, code=Code(with_plain_enums(unit.code.text), unit.code.data))


def _edit_between(old: str, new: str) -> Edit:
    """The line breaks that an edit removes are put back after it, so one that has any must not end within a token."""
    start, end, text = difference(old, new)
    rest = old[end:].partition("\n")[0] * ("\n" in old[start:end])
    return Edit(start, end + len(rest), text + rest)


def _groups(edits: Sequence[Edit], size: int) -> list[tuple[Edit, ...]]:
    return [tuple(edits[start : start + size]) for start in range(0, len(edits), size)] or [()]


def _column(bits: Sequence[str]) -> Column:
    return Column(*(int("".join("01"[bit == value] for bit in bits), 2) for value in "10"))
