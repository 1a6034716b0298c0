"""Repair with no model: try small edits at the suspect lines, and build on those that lessen the failure."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import count, islice

from pyslang.parsing import TokenKind

from gatewright.checks.compare.check import witness_of
from gatewright.checks.compare.witness import Witness
from gatewright.core.contract import Candidate
from gatewright.core.evidence import Basis, Status
from gatewright.core.record import replace
from gatewright.core.source import Source
from gatewright.flows.assess import Assessment, Assessor
from gatewright.flows.attempts import assess, brings_in, is_deliverable
from gatewright.flows.screening import Change, NoSieve, ReferenceSieve, Share, Sieve, TestbenchSieve
from gatewright.flows.trace import Suspect, diagnose
from gatewright.hdl import edit_rules, repair_blocks, repair_rules
from gatewright.hdl.edits import Rule, small_edits
from gatewright.hdl.lex import line_of, tokens
from gatewright.hdl.rewrite import Edit

# The rules that offer few edits come first: the number is how much a rule must wait for its turn.
_RULES: dict[float, tuple[Rule, ...]] = {
    0.3: (repair_blocks.timing, repair_blocks.branches, repair_blocks.initial_values, edit_rules.edges),
    1: (*edit_rules.RULES, repair_rules.negations, repair_rules.confusions, repair_rules.offsets, repair_rules.states),
    1.5: (repair_rules.literals, repair_rules.signals, repair_rules.repeated),
    2: (repair_rules.missing_terms, repair_blocks.missing_assignments),
}
_FAR = 40  # the rank of a line that the tracer does not suspect
_DECLARED = 6  # and how far a declaration ranks behind a use
_WHOLE_FILE = 4000  # characters; a longer file is left alone if no suspect is in it
_MOST_REPAIRS, _MOST_HUNKS, _MOST_CHILDREN = 4, 12, 3
_NEARLY = 0.6  # the share given to an edit that passes the exam but not the contract
_AFTER_FIRST = 3  # batches spent on finding a smaller or another repair
_WHOLE_CHECK = 40  # edits that could be sifted in the time of one assessment
_SMALL = 3  # tokens; no repair is looked for below this once one is proved


@dataclass(frozen=True)
class Repair:
    candidate: Candidate
    found: Assessment
    size: int  # tokens added and removed
    equivalent: bool | None = None  # to the reference, where a proof or a difference says

    def rank(self) -> tuple[bool, bool, int]:
        return self.equivalent is False, self.equivalent is None, self.size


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


def _whole_contract(assessor: Assessor, candidate: Candidate) -> Assessment:
    """Lint and synthesis are spent only on a design that passes."""
    found = assessor.decide(candidate)
    return assess(assessor, candidate) if found.status in (Status.PASS, Status.INFRASTRUCTURE_ERROR) else found


class EditSearch:
    def __init__(self, assessor: Assessor, start: Candidate, failure: Assessment) -> None:
        """`start` compiles, has the right ports, and fails."""
        self._assessor, self._start, self._failure = assessor, start, failure
        self._suspects: Sequence[Suspect] = ()
        self._seen, self._serials = set[str](), count()
        self._queue: list[_Node] = []
        self._sieve: Sieve = NoSieve()
        self._left, self._deadline = 0, 0.0
        self.repairs: list[Repair] = []
        self.tried = 0

    def run(self, most_edits: int, seconds: float, watch: Callable[[int], None]) -> list[Repair]:
        """The repairs that pass the whole contract, the best first."""
        self._suspects = diagnose(self._assessor, self._start).suspects
        self._deadline = min(time.time() + seconds, self._assessor.checker.run.deadline)
        self._sieve = next(sieve for sieve in self._sieves() if sieve.sift(self._start, ()) is not None)
        self._left = most_edits
        self._explore(watch)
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
        self._push(self._start, 1)
        root, node, after_first = self._queue[0], None, 0
        while self._queue and self._may_go_on() and after_first < self._patience():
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

    def _patience(self) -> int:
        """A repair that the reference neither proves nor refutes may only mimic the right one."""
        unproved = self._assessor.contract.reference and all(each.equivalent is None for each in self.repairs)
        return _AFTER_FIRST * (10 if unproved else 1)

    def _may_go_on(self) -> bool:
        settled = any(each.equivalent and each.size <= _SMALL for each in self.repairs)
        return self._left > 0 and time.time() < self._deadline and not settled and len(self.repairs) < _MOST_REPAIRS

    def _weigh(self, node: _Node, changes: Sequence[Change]) -> None:
        """Hold the clean edits to the contract, the smallest first, and go on from the best of the others."""
        partial: list[tuple[float, Candidate]] = []
        while changes:
            shares: Sequence[Share] = self._sieve.sift(node.candidate, changes) or [None] * len(changes)
            kept = [(share, each) for share, each in zip(shares, changes, strict=True) if share is not None]
            edited = {each: each.applied(node.candidate) for _, each in kept}
            partial += [(share, edited[each]) for share, each in kept if share]
            changes = sorted(
                (each for share, each in kept if not share), key=lambda e: distance(self._start, edited[e])
            )
            while changes:
                candidate, changes = edited[changes[0]], changes[1:]
                witness = self._try(candidate) if self._is_worth_trying(candidate) else None
                if witness and isinstance(self._sieve, ReferenceSieve):
                    self._sieve.learn(witness)
                    partial.append((_NEARLY, candidate))
                    break  # the rest take the harder exam
        distinct = dict(reversed(partial))  # edits that leave the same share most likely behave alike
        for place, share in enumerate(sorted(distinct)[:_MOST_CHILDREN], 1):
            # The less that an edit leaves of the failure, the larger its part of the search.
            self._push(distinct[share], node.stride * place * 1.5 * max(share, 0.4) ** 2)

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
            self.repairs.append(Repair(candidate, found, distance(self._start, candidate), equivalent))
        return witness

    def _push(self, candidate: Candidate, stride: float) -> None:
        if candidate.digest not in self._seen:
            self._seen.add(candidate.digest)
            self._queue.append(_Node(stride, next(self._serials), stride, candidate, self._changes(candidate)))

    def _changes(self, candidate: Candidate) -> Iterator[Change]:
        """The likeliest first: few rivals at their place, and on or near a line that the tracer suspects."""
        rules = dict(_RULES)
        if isinstance(self._sieve, ReferenceSieve):
            rules[0] = (self._sieve.learned_logic(candidate),)
        waits: dict[Change, float] = {}
        blamed = {each.file for each in self._suspects}.intersection(each.name for each in candidate.sources)
        for file, source in enumerate(candidate.sources):
            if blamed and source.name not in blamed and len(source.text) > _WHOLE_FILE:
                continue
            ranks = _ranks(source, self._suspects)
            for wait, group in rules.items():
                rivals = Counter[tuple[int, int]]()
                for each in small_edits(source.text, rules=group):
                    rivals[each.start, each.end] += 1
                    near = min([_FAR, *(rank + 3 * abs(line - each.line) for line, rank in ranks.items())])
                    trust = 1 if candidate is self._start else 0.5  # the suspects are those of the first failure
                    turn = wait * (1 + near / 2) ** trust * (1 + rivals[each.start, each.end] / 8)
                    waits.setdefault(Change(file, Edit(each.start, each.end, each.after)), turn)
        yield from sorted(waits, key=waits.__getitem__)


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
            equivalent = compared(assessor, candidate, found)[0]
            if (smaller := Repair(candidate, found, distance(start, candidate), equivalent)).rank() <= repair.rank():
                repair, new = smaller, fewer
    return repair
