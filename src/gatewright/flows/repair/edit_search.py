"""Repair with no model: try small edits at the suspect lines, and build on those that lessen the failure."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import count, islice
from math import inf
from typing import Self

from gatewright.checks.compare.check import witness_of
from gatewright.checks.compare.witness import Witness
from gatewright.checks.preprocess import load_design
from gatewright.core.contract import Candidate
from gatewright.core.evidence import Basis, Status
from gatewright.core.record import replace
from gatewright.flows.assess import Assessment, Assessor
from gatewright.flows.attempts import assess, brings_in, is_deliverable
from gatewright.flows.repair.screening import Change, NoSieve, ReferenceSieve, Share, Sieve, TestbenchSieve
from gatewright.flows.trace import diagnose
from gatewright.hdl.editing.catalogue import SmallEdit
from gatewright.hdl.editing.repair_order import by_line, is_blunt, likeliest, slip_of, supplies
from gatewright.hdl.elaborate import Elaboration
from gatewright.hdl.lex import tokens
from gatewright.hdl.scrutiny.oddities import oddities

_EXPECTED = 30  # times as likely: a slip that was made before, or that the waveform suggests
_WHOLE_FILE = 4000  # characters; a longer file is left alone if no suspect is in it
_MOST_REPAIRS, _MOST_HUNKS, _MOST_CHILDREN, _MOST_TRACES = 4, 12, 3, 6
_PROMISING = 1  # the stride of a partial repair that is worth a trace of its own
_UNLIKELY = 4  # times the stride
_SLIGHT = 0.3  # of oddness
_NEARLY = 0.6  # the share given to an edit that passes the exam but not the contract
_SINGLES_FIRST, _CHARACTERS_EACH = 96, 150  # edits before any is built on: the least, and one for this much text
_AFTER_FIRST, _SECONDS_AFTER = 3, 10  # batches, and the most time, spent on finding a smaller or another repair
_SLOW_SHARE = 0.4  # of the time, for runs that were put aside
_WHOLE_CHECK = 40  # edits that could be sifted in the time of one assessment
_SMALL = 3  # tokens; no repair is looked for below this once one is proved

_LATCH = ("latch",)

_Slip = tuple[str, str]  # the characters that an edit removes and adds


@dataclass(frozen=True)
class Repair:
    candidate: Candidate
    found: Assessment
    size: int  # tokens added and removed
    equivalent: bool | None  # to the reference, where a proof or a difference says
    is_odd: bool  # it is blunt or brings in code that authors seldom mean, and no proof speaks for it

    @classmethod
    def of(
        cls, assessor: Assessor, start: Candidate, candidate: Candidate, found: Assessment, *, blunt: bool = False
    ) -> Self:
        equivalent = compared(assessor, candidate, found)[0]
        before, after = (0 if equivalent else _oddness(assessor, each, found.top) for each in (start, candidate))
        is_odd = after > before + _SLIGHT or (blunt and not equivalent)
        return cls(candidate, found, distance(start, candidate), equivalent, is_odd)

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
    undone: _Slip | None = field(compare=False)


def distance(one: Candidate, other: Candidate) -> int:
    """The tokens added and removed."""
    total = 0
    for old, new in zip(one.sources, other.sources, strict=True):
        if old.text != new.text:
            total += _distance(old.text, new.text)
    return total


@lru_cache(maxsize=64)
def _distance(old: str, new: str) -> int:
    a, b = ([token.text for token in tokens(each)] for each in (old, new))
    for _ in range(2):  # matching is slow, so the ends that they share go first
        same = next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
        a, b = a[same:][::-1], b[same:][::-1]
    return len(a) + len(b) - 2 * sum(block.size for block in SequenceMatcher(None, a, b).get_matching_blocks())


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


def whole_contract(assessor: Assessor, candidate: Candidate) -> Assessment:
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
        self._blunt = set[str]()  # the candidates that have such an edit
        self._left, self._deadline, self._began, self._waited = 0, 0.0, 0.0, 0.0
        self._first_found = inf
        self.repairs: list[Repair] = []
        self.tried = 0

    def run(self, most_edits: int, seconds: float, watch: Callable[[int], None]) -> list[Repair]:
        """The repairs that pass the whole contract, the best first."""
        self._deadline = min(time.time() + seconds, self._assessor.checker.run.deadline)
        self._sieve = next(sieve for sieve in self._sieves() if sieve.sift(self._start, ()) is not None)
        self._left, self._began = most_edits, time.time()
        self._explore(watch)
        self._retry_slow(at_last=True)
        return sorted(self.repairs, key=Repair.rank)

    def _sieves(self) -> Iterator[Sieve]:
        """A reference tells how much is wrong, and a testbench only when."""
        assessor, top = self._assessor, self._failure.top
        assert top
        if assessor.contract.reference and (witness := compared(assessor, self._start, self._failure)[1]):
            yield ReferenceSieve(assessor, top, witness)
        if simulated := self._failure.stage("simulate"):
            yield TestbenchSieve(assessor, top, simulated)
        yield NoSieve()

    def _explore(self, watch: Callable[[int], None]) -> None:
        self._push(self._start, 1, None)
        root, node, after_first = self._queue[0], None, 0
        singles = max(_SINGLES_FIRST, sum(len(each.text) for each in self._start.sources) // _CHARACTERS_EACH)
        while self._queue and self._may_go_on() and after_first < _AFTER_FIRST * (10 if self._is_doubtful else 1):
            # Only a single edit can be smaller than a repair, but one that the reference rejects is worth building on.
            rivals_only = any(each.equivalent is not False for each in self.repairs)
            if rivals_only and root not in self._queue:
                break
            # Most faults are one slip, so partial repairs get at most every other batch.
            single = rivals_only or (root in self._queue and (node is not root or self.tried < singles))
            node = root if single else min(self._queue)
            self._queue.remove(node)
            after_first += bool(self.repairs)
            size = self._sieve.batch(node.candidate) * self._assessor.checker.run.settings.workers
            if changes := list(islice(node.changes, min(size, self._left))):
                self.tried, self._left = self.tried + len(changes), self._left - len(changes)
                node.due += node.stride
                self._queue.append(node)
                self._weigh(node, changes)
                self._retry_slow(at_last=False)
                watch(self.tried)

    def _retry_slow(self, *, at_last: bool) -> None:
        sieve = self._sieve
        while isinstance(sieve, TestbenchSieve) and sieve.slow and (started := time.time()) < self._deadline:
            is_due = sieve.is_slow_due and self._waited < _SLOW_SHARE * (started - self._began)
            if not (not self.repairs if at_last else is_due and self._may_go_on()):
                return
            candidate, changes, shares = sieve.sift_slow()
            for change in (each for each, share in zip(changes, shares, strict=True) if share == 0):
                if self._is_worth_trying(edited := self._edited(candidate, change)):
                    self._try(edited)
            self._waited += time.time() - started

    def _edited(self, candidate: Candidate, change: Change) -> Candidate:
        edited = change.applied(candidate)
        if change.is_blunt or candidate.digest in self._blunt:
            self._blunt.add(edited.digest)
        return edited

    @property
    def _is_doubtful(self) -> bool:
        """A repair that is odd, or that the reference neither proves nor refutes, may only mimic the right one."""
        unproved = self._assessor.contract.reference and all(each.equivalent is None for each in self.repairs)
        return bool(unproved) or all(each.is_odd for each in self.repairs)

    def _may_go_on(self) -> bool:
        settled = any(each.equivalent and each.size <= _SMALL for each in self.repairs)
        enough = len(self.repairs) >= _MOST_REPAIRS * (3 if self._is_doubtful else 1)
        until = min(self._deadline, self._first_found + _SECONDS_AFTER * (10 if self._is_doubtful else 1))
        return self._left > 0 and time.time() < until and not settled and not enough

    def _weigh(self, node: _Node, changes: Sequence[Change]) -> None:
        """Hold the clean edits to the contract, the smallest first, and go on from the best of the others."""
        partial: list[tuple[float, Change]] = []
        while changes:
            shares: Sequence[Share] = self._sieve.sift(node.candidate, changes) or [None] * len(changes)
            kept = [(share, each) for share, each in zip(shares, changes, strict=True) if share is not None]
            edited = {each: self._edited(node.candidate, each) for _, each in kept}
            partial += [(share, each) for share, each in kept if share]
            changes = sorted(
                (each for share, each in kept if not share),
                key=lambda each: (each.is_blunt, distance(self._start, edited[each])),
            )
            while changes:
                change, *changes = changes
                witness = self._try(edited[change]) if self._is_worth_trying(edited[change]) else None
                if witness and isinstance(self._sieve, ReferenceSieve):
                    self._sieve.learn(witness)
                    partial.append((_NEARLY, change))
                    break  # the rest take the harder exam
        distinct = dict(reversed(partial))  # edits that leave the same share most likely behave alike
        # Those that get furthest may only fit the tests, so the likeliest is built on too.
        chosen = dict.fromkeys([*sorted(distinct)[:_MOST_CHILDREN], *(share for share, _ in partial[:1])])
        for place, share in enumerate(chosen, 1):
            # The less that an edit leaves of the failure, and the sooner it came, the larger its part of the search.
            change, turn = distinct[share], 1 if share == partial[0][0] else place
            stride = (node.stride * (node.due - node.stride)) ** 0.5 * turn * 1.5 * max(share, 0.4) ** 2
            start, end, text = change.edit
            slip = slip_of(node.candidate.sources[change.file].text[start:end], text)
            # Some edit always puts off a testbench's failure, so a chain of unlike ones may only be fitted to it.
            fitted = isinstance(self._sieve, TestbenchSieve) and node.undone not in (None, slip)
            self._push(self._edited(node.candidate, change), stride * _UNLIKELY ** (change.is_blunt + fitted), slip)

    def _is_worth_trying(self, candidate: Candidate) -> bool:
        size = distance(self._start, candidate)
        beaten = any(each.equivalent and each.size <= size for each in self.repairs)
        is_new = all(candidate.digest != each.candidate.digest for each in self.repairs)
        return is_new and not beaten and (self._may_go_on() or (not self.repairs and time.time() < self._deadline))

    def _try(self, candidate: Candidate) -> Witness | None:
        """Keep it if it passes. The answer is a trace on which it still differs from the reference."""
        self._left -= _WHOLE_CHECK
        found = whole_contract(self._assessor, candidate)
        equivalent, witness = compared(self._assessor, candidate, found)
        # An edit that stores a value in a latch can mimic a missing term on nearly every input.
        if is_deliverable(found) and (equivalent or not self._adds_a_latch(found)):
            blunt = candidate.digest in self._blunt
            self.repairs.append(Repair.of(self._assessor, self._start, candidate, found, blunt=blunt))
            self._first_found = min(self._first_found, time.time())
        return witness

    def _adds_a_latch(self, found: Assessment) -> bool:
        """The failing design is only linted and synthesised if that could matter."""
        return brings_in(_LATCH, self._failure, found) and brings_in(_LATCH, assess(self._assessor, self._start), found)

    def _push(self, candidate: Candidate, stride: float, undone: _Slip | None) -> None:
        if candidate.digest not in self._seen:
            self._seen.add(candidate.digest)
            changes = self._changes(candidate, undone, is_promising=stride < _PROMISING)
            self._queue.append(_Node(stride, next(self._serials), stride, candidate, changes, undone))

    def _changes(self, candidate: Candidate, undone: _Slip | None, *, is_promising: bool) -> Iterator[Change]:
        """The likeliest first: with few rivals, on or near a suspect line, or like the slip that was just `undone`."""
        own = self._diagnosis if candidate is self._start else None
        if is_promising and self._traces:  # what is left of the failure may lie elsewhere
            own, self._traces = diagnose(self._assessor, candidate), self._traces - 1
        blame, terms, trust = (own.blame, own.terms, 1) if own else (self._diagnosis.blame, (), 0.5)
        scores, best = defaultdict[str, dict[int, float]](dict), max((each.score for each in blame), default=1)
        for each in blame:
            scores[each.file][each.line] = (each.score / (best or 1)) ** trust
        lacking = defaultdict[tuple[str, int], set[str]](set)
        for term in terms:
            lacking[term.file, term.line].add(term.signal)
        sources = candidate.sources
        spans = {file: span for file, each in enumerate(sources) if (span := self._assessor.editable(each))}
        blamed = {file for file in spans if sources[file].name in scores}
        texts = {file: sources[file].text for file in spans}
        texts = {file: text for file, text in texts.items() if not blamed or file in blamed or len(text) <= _WHOLE_FILE}
        weights = {file: by_line(text, scores[sources[file].name]) for file, text in texts.items()}

        def suspicion(file: int, edit: SmallEdit) -> float:
            signals = lacking.get((sources[file].name, edit.line))
            expected = (undone and undone == slip_of(edit.before, edit.after)) or (signals and supplies(edit, signals))
            return (edit.start in spans[file]) * weights[file](edit) * (_EXPECTED if expected else 1)

        first = [self._sieve.learned_logic(candidate)] if isinstance(self._sieve, ReferenceSieve) else []
        for file, edit in likeliest(texts, suspicion, first):
            yield Change(file, edit.edit, is_blunt(edit))


def trimmed(assessor: Assessor, start: Candidate, repair: Repair) -> Repair:
    """Take back each run of changed lines that the repair can do without."""
    for file, source in enumerate(start.sources):
        old, new = source.text.split("\n"), repair.candidate.sources[file].text.split("\n")
        hunks = [each for each in SequenceMatcher(None, old, new, autojunk=False).get_opcodes() if each[0] != "equal"]
        for _, i, j, k, m in reversed(hunks[:_MOST_HUNKS]):
            sources, fewer = list(repair.candidate.sources), [*new[:k], *old[i:j], *new[m:]]
            sources[file] = replace(source, text="\n".join(fewer))
            candidate = replace(repair.candidate, sources=tuple(sources))
            if candidate.digest == start.digest or not is_deliverable(found := whole_contract(assessor, candidate)):
                continue
            if (smaller := Repair.of(assessor, start, candidate, found)).rank() <= repair.rank():
                repair, new = smaller, fewer
    return repair
