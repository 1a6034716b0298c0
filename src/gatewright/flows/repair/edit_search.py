"""Repair with no model: try small edits at the suspect lines, and build on those that lessen the failure."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import count, islice
from typing import Self

from pyslang.parsing import TokenKind

from gatewright.checks.compare.check import witness_of
from gatewright.checks.compare.witness import Witness
from gatewright.checks.preprocess import load_design
from gatewright.core.contract import Candidate
from gatewright.core.evidence import Basis, Status
from gatewright.core.record import replace
from gatewright.core.source import Source
from gatewright.flows.assess import Assessment, Assessor
from gatewright.flows.attempts import assess, brings_in, is_deliverable
from gatewright.flows.repair.screening import Change, NoSieve, ReferenceSieve, Share, Sieve, TestbenchSieve
from gatewright.flows.trace import Suspect, diagnose
from gatewright.hdl.editing import mistakes, repair_blocks, repair_rules
from gatewright.hdl.editing.catalogue import Rule, SmallEdit, small_edits
from gatewright.hdl.editing.splice import difference
from gatewright.hdl.elaborate import Elaboration
from gatewright.hdl.lex import line_of, tokens, words
from gatewright.hdl.rewrite import Edit
from gatewright.hdl.scrutiny.oddities import oddities

# The rules that offer few edits come first: the number is how much a rule must wait for its turn.
_RULES: dict[float, tuple[Rule, ...]] = {
    0.3: (repair_blocks.timing, repair_blocks.branches, repair_blocks.initial_values, mistakes.edges),
    1: (*mistakes.RULES, repair_rules.negations, repair_rules.confusions, repair_rules.offsets, repair_rules.states),
    1.5: (repair_rules.literals, repair_rules.signals, repair_rules.repeated),
    2: (repair_rules.missing_terms, repair_blocks.missing_assignments),
}
_EXPECTED, _SOON = 0.1, 2  # of its wait, and the most, for a slip that was made before or that the waveform suggests
_FAR = 40  # the rank of a line that the tracer does not suspect
_DECLARED = 6  # and how far a declaration ranks behind a use
_WHOLE_FILE = 4000  # characters; a longer file is left alone if no suspect is in it
_MOST_REPAIRS, _MOST_HUNKS, _MOST_CHILDREN, _MOST_TRACES = 4, 12, 3, 6
_PROMISING = 0.5  # the stride of a partial repair that is worth a trace of its own
_SLIGHT = 0.3  # of oddness
_NEARLY = 0.6  # the share given to an edit that passes the exam but not the contract
_AFTER_FIRST = 3  # batches spent on finding a smaller or another repair
_WHOLE_CHECK = 40  # edits that could be sifted in the time of one assessment
_SMALL = 3  # tokens; no repair is looked for below this once one is proved

_Slip = tuple[str, str]  # the characters that an edit removes and adds


@dataclass(frozen=True)
class Repair:
    candidate: Candidate
    found: Assessment
    size: int  # tokens added and removed
    equivalent: bool | None  # to the reference, where a proof or a difference says
    is_odd: bool  # it brings in code that authors seldom mean, and no proof speaks for it

    @classmethod
    def of(cls, assessor: Assessor, start: Candidate, candidate: Candidate, found: Assessment) -> Self:
        equivalent = compared(assessor, candidate, found)[0]
        before, after = (0 if equivalent else _oddness(assessor, each, found.top) for each in (start, candidate))
        return cls(candidate, found, distance(start, candidate), equivalent, after > before + _SLIGHT)

    def rank(self) -> tuple[bool, bool, bool, int]:
        return self.equivalent is False, self.equivalent is None, self.is_odd, self.size


@dataclass(order=True)
class _Node:
    """A design, and the edits of it that are still to be tried. The node that is `due` first gets the next batch."""

    due: float
    serial: int
    stride: float = field(compare=False)
    candidate: Candidate = field(compare=False)
    changes: Iterator[Change] = field(compare=False)


def distance(one: Candidate, other: Candidate) -> int:
    """The tokens added and removed."""
    total = 0
    for old, new in zip(one.sources, other.sources, strict=True):
        if old.text != new.text:
            a, b = ([token.text for token in tokens(each.text)] for each in (old, new))
            total += (
                len(a) + len(b) - 2 * sum(block.size for block in SequenceMatcher(None, a, b).get_matching_blocks())
            )
    return total


def compared(assessor: Assessor, candidate: Candidate, found: Assessment) -> tuple[bool | None, Witness | None]:
    """Whether it equals the reference, if that is known, and a trace on which it does not."""
    if assessor.contract.reference and assessor.contract.testbench:
        found = assessor.prove(candidate)
    witness = witness_of(evidence) if (evidence := found.stage("compare")) else None
    proved = found.status is Status.PASS and found.basis is Basis.PROOF
    return (proved if proved or witness else None), witness


def _oddness(assessor: Assessor, candidate: Candidate, top: str | None) -> float:
    assert top
    text = load_design(assessor.checker, assessor.contract, candidate.sources, assessor.oracle.private).code.text
    design = Elaboration(text, [top])
    return sum(each.weight for instance in design.instances[:1] for each in oddities(design, instance, text).values())


def _whole_contract(assessor: Assessor, candidate: Candidate) -> Assessment:
    """Lint and synthesis are spent only on a design that passes."""
    found = assessor.decide(candidate)
    return assess(assessor, candidate) if found.status in (Status.PASS, Status.INFRASTRUCTURE_ERROR) else found


class EditSearch:
    def __init__(self, assessor: Assessor, start: Candidate, failure: Assessment) -> None:
        """`start` compiles, has the right ports, and fails."""
        self._assessor, self._start, self._failure = assessor, start, failure
        self._diagnosis = diagnose(assessor, start)
        self._traces = _MOST_TRACES
        self._seen, self._serials = set[str](), count()
        self._queue: list[_Node] = []
        self._sieve: Sieve = NoSieve()
        self._left, self._deadline, self._reserve = 0, 0.0, 0.0
        self.repairs: list[Repair] = []
        self.tried = 0

    def run(self, most_edits: int, seconds: float, watch: Callable[[int], None]) -> list[Repair]:
        """The repairs that pass the whole contract, the best first."""
        self._deadline = min(time.time() + seconds, self._assessor.checker.run.deadline)
        self._sieve = next(sieve for sieve in self._sieves() if sieve.sift(self._start, ()) is not None)
        self._left, self._reserve = most_edits, (self._deadline - time.time()) / 3  # for the slow runs
        self._explore(watch)
        self._retry_slow()
        return sorted(self.repairs, key=Repair.rank)

    def _sieves(self) -> Iterator[Sieve]:
        """A reference tells how much is wrong, and a testbench only when."""
        assessor, top = self._assessor, self._failure.top
        assert top
        if assessor.contract.reference and (witness := compared(assessor, self._start, self._failure)[1]):
            yield ReferenceSieve(assessor, top, witness)
        if simulated := self._failure.stage("simulate"):
            yield TestbenchSieve(assessor, top, simulated.seconds)
        yield NoSieve()

    def _explore(self, watch: Callable[[int], None]) -> None:
        self._push(self._start, 1, None)
        root, node, after_first = self._queue[0], None, 0
        while self._queue and self._may_go_on() and after_first < _AFTER_FIRST * (10 if self._is_doubtful else 1):
            # Only a single edit can be smaller than a repair, but one that the reference rejects is worth building on.
            rivals_only = any(each.equivalent is not False for each in self.repairs)
            if rivals_only and root not in self._queue:
                break
            # Most faults are one slip, so partial repairs get at most every other batch.
            node = root if rivals_only or (node is not root and root in self._queue) else min(self._queue)
            self._queue.remove(node)
            after_first += bool(self.repairs)
            size = self._sieve.batch(node.candidate) * self._assessor.checker.run.settings.workers
            if changes := list(islice(node.changes, min(size, self._left))):
                self.tried, self._left = self.tried + len(changes), self._left - len(changes)
                node.due += node.stride
                self._queue.append(node)
                self._weigh(node, changes)
                watch(self.tried)

    def _retry_slow(self) -> None:
        for candidate, change in self._sieve.wait_longer() if isinstance(self._sieve, TestbenchSieve) else ():
            if self.repairs or time.time() >= self._deadline:
                return
            if self._sieve.sift(candidate, [change]) == [0]:
                self._try(change.applied(candidate))

    @property
    def _is_doubtful(self) -> bool:
        """A repair that is odd, or that the reference neither proves nor refutes, may only mimic the right one."""
        unproved = self._assessor.contract.reference and all(each.equivalent is None for each in self.repairs)
        return bool(unproved) or all(each.is_odd for each in self.repairs)

    def _may_go_on(self) -> bool:
        settled = any(each.equivalent and each.size <= _SMALL for each in self.repairs)
        enough = len(self.repairs) >= _MOST_REPAIRS * (3 if self._is_doubtful else 1)
        waiting = isinstance(self._sieve, TestbenchSieve) and bool(self._sieve.slow)
        return self._left > 0 and time.time() < self._deadline - waiting * self._reserve and not settled and not enough

    def _weigh(self, node: _Node, changes: Sequence[Change]) -> None:
        """Hold the clean edits to the contract, the smallest first, and go on from the best of the others."""
        partial: list[tuple[float, Change]] = []
        while changes:
            shares: Sequence[Share] = self._sieve.sift(node.candidate, changes) or [None] * len(changes)
            kept = [(share, each) for share, each in zip(shares, changes, strict=True) if share is not None]
            edited = {each: each.applied(node.candidate) for _, each in kept}
            partial += [(share, each) for share, each in kept if share]
            changes = sorted(
                (each for share, each in kept if not share), key=lambda e: distance(self._start, edited[e])
            )
            while changes:
                change, *changes = changes
                witness = self._try(edited[change]) if self._is_worth_trying(edited[change]) else None
                if witness and isinstance(self._sieve, ReferenceSieve):
                    self._sieve.learn(witness)
                    partial.append((_NEARLY, change))
                    break  # the rest take the harder exam
        distinct = dict(reversed(partial))  # edits that leave the same share most likely behave alike
        for place, share in enumerate(sorted(distinct)[:_MOST_CHILDREN], 1):
            # The less that an edit leaves of the failure, the larger its part of the search.
            change, stride = distinct[share], node.stride * place * 1.5 * max(share, 0.4) ** 2
            slip = _slip(node.candidate.sources[change.file].text, change.edit)
            self._push(change.applied(node.candidate), stride, slip)

    def _is_worth_trying(self, candidate: Candidate) -> bool:
        size = distance(self._start, candidate)
        beaten = any(each.equivalent and each.size <= size for each in self.repairs)
        is_new = all(candidate.digest != each.candidate.digest for each in self.repairs)
        return is_new and not beaten and (self._may_go_on() or (not self.repairs and time.time() < self._deadline))

    def _try(self, candidate: Candidate) -> Witness | None:
        """Keep it if it passes. The answer is a trace on which it still differs from the reference."""
        self._left -= _WHOLE_CHECK
        found = _whole_contract(self._assessor, candidate)
        equivalent, witness = compared(self._assessor, candidate, found)
        # An edit that stores a value in a latch can mimic a missing term on nearly every input.
        if is_deliverable(found) and (equivalent or not brings_in(("latch",), self._failure, found)):
            self.repairs.append(Repair.of(self._assessor, self._start, candidate, found))
        return witness

    def _push(self, candidate: Candidate, stride: float, undone: _Slip | None) -> None:
        if candidate.digest not in self._seen:
            self._seen.add(candidate.digest)
            changes = self._changes(candidate, undone, is_promising=stride < _PROMISING)
            self._queue.append(_Node(stride, next(self._serials), stride, candidate, changes))

    def _changes(self, candidate: Candidate, undone: _Slip | None, *, is_promising: bool) -> Iterator[Change]:
        """The likeliest first: with few rivals, on or near a suspect line, or like the slip that was just `undone`."""
        rules, own = dict(_RULES), self._diagnosis if candidate is self._start else None
        if is_promising and self._traces:  # what is left of the failure may lie elsewhere
            own, self._traces = diagnose(self._assessor, candidate), self._traces - 1
        suspects, terms, trust = (own.suspects, own.terms, 1) if own else (self._diagnosis.suspects, (), 0.5)
        if isinstance(self._sieve, ReferenceSieve):
            rules[0] = (self._sieve.learned_logic(candidate),)
        waits: dict[Change, float] = {}
        editable = {each.name: span for each in candidate.sources if (span := self._assessor.editable(each))}
        blamed = {each.file for each in suspects}.intersection(editable)
        for file, source in enumerate(candidate.sources):
            if source.name not in editable or (blamed and source.name not in blamed and len(source.text) > _WHOLE_FILE):
                continue
            ranks = _ranks(source, suspects)
            lacking = [(each.line, each.signal) for each in terms if each.file == source.name]
            for wait, group in rules.items():
                rivals = Counter[tuple[int, int]]()
                for each in (e for e in small_edits(source.text, rules=group) if e.start in editable[source.name]):
                    rivals[each.start, each.end] += 1
                    near = min([_FAR, *(rank + 3 * abs(line - each.line) for line, rank in ranks.items())])
                    turn = wait * (1 + near / 2) ** trust * (1 + rivals[each.start, each.end] / 8)
                    if (undone and undone == _slip(source.text, each.edit)) or _supplies(each, lacking):
                        turn = min(turn * _EXPECTED, _SOON)
                    waits.setdefault(Change(file, each.edit), turn)
        yield from sorted(waits, key=waits.__getitem__)


def _supplies(edit: SmallEdit, lacking: Sequence[tuple[int, str]]) -> bool:
    """Whether it adds to a line one of the signals that the tracer misses there."""
    wanted = {signal for line, signal in lacking if line == edit.line and edit.before in edit.after}
    return bool(wanted) and not wanted.isdisjoint(words(edit.after) - words(edit.before))


def _slip(text: str, edit: Edit) -> _Slip:
    before = text[edit.start : edit.end]
    start, end, added = difference(before, edit.text)
    return before[start:end], added


def _ranks(source: Source, suspects: Sequence[Suspect]) -> dict[int, int]:
    """By line. A declaration never runs, so it follows the lines that use its name."""
    ranks = {each.line: rank for rank, each in enumerate(suspects) if each.file == source.name}
    declared: dict[str, int] = {}
    for token in (each for each in tokens(source.text) if each.kind is TokenKind.Identifier):
        line = line_of(source.text, token.start)
        if (home := declared.setdefault(token.name, line)) != line and line in ranks:
            ranks[home] = min(ranks.get(home, _FAR), ranks[line] + _DECLARED)
    return ranks


def trimmed(assessor: Assessor, start: Candidate, repair: Repair) -> Repair:
    """Take back each run of changed lines that the repair can do without."""
    for file, source in enumerate(start.sources):
        old, new = source.text.split("\n"), repair.candidate.sources[file].text.split("\n")
        hunks = [each for each in SequenceMatcher(None, old, new, autojunk=False).get_opcodes() if each[0] != "equal"]
        for _, i, j, k, m in reversed(hunks[:_MOST_HUNKS]):
            sources, fewer = list(repair.candidate.sources), [*new[:k], *old[i:j], *new[m:]]
            sources[file] = replace(source, text="\n".join(fewer))
            candidate = replace(repair.candidate, sources=tuple(sources))
            if candidate.digest == start.digest or not is_deliverable(found := _whole_contract(assessor, candidate)):
                continue
            if (smaller := Repair.of(assessor, start, candidate, found)).rank() <= repair.rank():
                repair, new = smaller, fewer
    return repair
