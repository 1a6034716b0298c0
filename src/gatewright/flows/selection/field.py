"""The candidates that can compete: each distinct design once, with how it behaves."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import TypeVar

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from gatewright.checks.batches import OUT_OF_TIME
from gatewright.checks.checker import Checker, threads
from gatewright.checks.compare import legal
from gatewright.checks.compare.check import Compare, witness_of
from gatewright.checks.compare.drive import Drive, find_drive, split
from gatewright.checks.compare.stimulus import EXHAUSTIVE_BITS
from gatewright.checks.compare.witness import Witness
from gatewright.checks.compile import Compile
from gatewright.checks.preprocess import load_design
from gatewright.checks.survey import Conduct, Observe, Survey, conduct_in, outputs_in
from gatewright.core.contract import Contract
from gatewright.core.errors import BudgetError, InfrastructureError
from gatewright.core.evidence import Evidence, Limits, Status
from gatewright.core.example import Example
from gatewright.core.record import Record, digest, replace
from gatewright.core.source import Code, Source
from gatewright.flows.oracle import Oracle
from gatewright.hdl.interface import Interface, differences, interface
from gatewright.hdl.lex import tokens
from gatewright.hdl.spec.examples import reset_is_asynchronous
from gatewright.hdl.spelling import spelling
from gatewright.hdl.syntax import find, outline, parse, rename_modules
from gatewright.hdl.unit import DESIGN, SourceError, Unit, locate

T = TypeVar("T")

_SURVEY_SECONDS, _COMPARE_SECONDS, _PROOF_SECONDS = 30, 10, 1.5
_FEW, _LARGE_TOKENS, _MOST_COMPARED, _PHRASE_TOKENS = 5, 600, 9, 8


class Design(Record, frozen=True):
    """Candidates that differ only in comments and layout."""

    members: tuple[int, ...]  # their positions among the candidates
    code: Code
    conduct: Conduct  # its `satisfies` follows the field's designs
    reordered: bool  # its ports are in another order, which a connection by position would not survive
    other_reset: bool  # it is synchronous where the specification says asynchronous, or the reverse

    @property
    def behaviour(self) -> str:
        return self.conduct.signature or digest(self.code)

    @property
    def runnable(self) -> Code:
        return Code(self.conduct.rewritten) if self.conduct.rewritten else self.code


@dataclass(frozen=True)
class Field:
    checker: Checker
    top: str
    drive: Drive
    designs: Sequence[Design]
    rejected: dict[int, str]  # why each unusable candidate is so
    scrutinised: bool = False  # designs that behaved alike are not taken to be alike

    @property
    def size(self) -> int:
        return len(self.rejected) + sum(len(design.members) for design in self.designs)

    def behaviours(self) -> list[list[int]]:
        """The designs that behaved alike. The cleanest stands first, and speaks for the rest."""
        groups: dict[str, list[int]] = {}
        for index, design in sorted(enumerate(self.designs), key=lambda entry: _blemishes(entry[1])):
            groups.setdefault(design.behaviour, []).append(index)
        if self.scrutinised:
            groups = {behaviour: self._most_typical_first(group) for behaviour, group in groups.items()}
        return sorted(groups.values(), key=min)

    def _most_typical_first(self, group: list[int]) -> list[int]:
        """A fault that no run reached is likeliest in the text that departs from the others, names aside."""
        phrases = {index: _phrases(self.designs[index].code.text) for index in group}
        usage: Counter[tuple[str, ...]] = Counter()
        for own in phrases.values():
            usage.update(own)

        def oddity(index: int) -> int:
            return sum(len(group) - count if phrase in phrases[index] else count for phrase, count in usage.items())

        return sorted(group, key=lambda index: (_blemishes(self.designs[index]), oddity(index)))

    def observe(self, example: Example) -> list[list[dict[str, str]]]:
        """Each design's outputs in each of its steps, with x where it gave none."""
        rows = tuple("".join(step.inputs[port.name] for port in self.drive.inputs) for step in example.steps)
        check = Observe(tuple(design.runnable for design in self.designs), self.top, self.drive, rows)
        found = self.checker.one(check, capped(self.checker, _SURVEY_SECONDS))
        ports, blank = self.drive.outputs, "x" * sum(port.width for port in self.drive.outputs)
        padded = ([*seen, *[blank] * (len(rows) - len(seen))] for seen in _facts(found, outputs_in(found)))
        return [[split(ports, row) for row in seen] for seen in padded]

    def misses(self, example: Example) -> list[list[tuple[int, str, str]]]:
        """For each design: the step, the output and its value, wherever that is not the example's."""
        return [
            [
                (at, name, got[name])
                for at, (step, got) in enumerate(zip(example.steps, seen, strict=True))
                for name, bits in step.outputs.items()
                if any(bit not in ("x", own) for bit, own in zip(bits, got[name], strict=True))
            ]
            for seen in self.observe(example)
        ]


class _Entry(Record, frozen=True):
    members: list[int]
    code: Code
    interface: Interface


def gather(
    checker: Checker, contract: Contract, candidates: Sequence[Source], tested: str | None, prove: bool | None
) -> Field:
    """With no header, the interface is the candidates' own commonest, under the name `tested` if that is given.

    With `prove`, designs that simulation cannot tell apart go to the solver. By default, few or large ones do.
    """
    oracle = Oracle(checker, contract)
    rejected: dict[int, str] = {}
    entries = _compiled(checker, contract, candidates, oracle.top, tested, rejected)
    if not entries:
        return Field(checker, oracle.top or "top", Drive(()), [], rejected)
    spec = contract.spec.text if contract.spec else ""
    wanted = oracle.interface({}) or _commonest(entries, spec)
    top = oracle.top or tested or wanted.name
    legal.validate(contract.inputs, wanted)
    fitting = []
    for entry in entries:
        if said := differences(entry.interface, wanted):
            rejected |= dict.fromkeys(entry.members, f"its ports differ: {'; '.join(said)}")
        elif entry.interface.name == top:
            fitting.append(entry)
        else:
            names = {top: f"{top}_inside", entry.interface.name: top}
            fitting.append(replace(entry, code=replace(entry.code, text=rename_modules(entry.code.text, names))))
    if not fitting:
        return Field(checker, top, Drive(wanted.ports), [], rejected)
    drives = [find_drive(wanted.ports, contract.inputs, [], [entry.code.text]) for entry in fitting]
    drive = max(drives, key=drives.count)  # one candidate's stray `posedge` must not make a clock for all
    survey = Survey(
        tuple(entry.code for entry in fitting), top, drive, tuple(len(e.members) for e in fitting), contract.seed
    )
    conduct, designs = _conduct(checker, survey), []
    if prove is None:
        prove = len(candidates) <= _FEW or median(len(tokens(code.text)) for code in survey.designs) > _LARGE_TOKENS
    if prove and not is_exhaustive(drive) and (opening := _rare_differences(checker, survey, conduct)):
        conduct = _conduct(checker, replace(survey, opening=opening))
    kept = [index for index, each in enumerate(conduct) if not each.problem]
    for entry, own in zip(fitting, conduct, strict=True):
        if own.problem:
            problem = own.problem.replace(f"{DESIGN}:", "line ")
            rejected |= dict.fromkeys(entry.members, f"it cannot be simulated: {problem}")
            continue
        own = replace(own, satisfies=tuple(own.satisfies[at] for at in kept))
        reordered = [port.name for port in entry.interface.ports] != [port.name for port in wanted.ports]
        designs.append(Design(tuple(entry.members), entry.code, own, reordered, _has_other_reset(entry, drive, spec)))
    return Field(checker, top, drive, designs, rejected, prove)


def is_exhaustive(drive: Drive) -> bool:
    """Whether a survey tries every input."""
    return not drive.clocks and len(drive.places) <= EXHAUSTIVE_BITS


def witness_between(checker: Checker, one: Code, other: Code, top: str, drive: Drive, seed: int) -> Witness | None:
    """The shortest trace on which `one` lacks the other's value. It begins with a reset, as specifications do."""
    limits = replace(capped(checker, _COMPARE_SECONDS), proof=_PROOF_SECONDS)
    check = Compare(one, top, other, top, {}, replace(drive.rules, resets=drive.resets), seed)
    witness = witness_of(require_run(checker.one(check, limits)))
    return witness if witness and not witness.power_up else None


def _conduct(checker: Checker, survey: Survey) -> list[Conduct]:
    found = checker.one(survey, capped(checker, _SURVEY_SECONDS))
    return _facts(found, conduct_in(found))


def _rare_differences(checker: Checker, survey: Survey, conduct: Sequence[Conduct]) -> tuple[str, ...]:
    """Rows that tell apart designs which the survey took for alike."""
    signatures = [each.signature for each in conduct]
    pairs = [
        (survey.designs[at], survey.designs[signatures.index(own)])
        for at, own in sorted(enumerate(signatures), key=lambda entry: -signatures.count(entry[1]))
        if own and signatures.index(own) != at
    ]
    with threads(checker.run.settings.workers) as each:
        found = each(
            lambda pair: witness_between(checker, *pair, survey.top, survey.drive, survey.seed), pairs[:_MOST_COMPARED]
        )
    traces = (tuple("".join(step.inputs.values()) for step in witness.steps) for witness in found if witness)
    return tuple(row for trace in dict.fromkeys(traces) for row in trace)


def capped(checker: Checker, seconds: float) -> Limits:
    """The run's limits, with `seconds` for a program unless the user has set that."""
    return checker.run.settings.with_defaults(tool_timeout=seconds).limits


def _compiled(
    checker: Checker,
    contract: Contract,
    candidates: Sequence[Source],
    required: str | None,
    preferred: str | None,
    rejected: dict[int, str],
) -> list[_Entry]:
    alike: dict[str, dict[int, Unit]] = {}
    for index, source in enumerate(candidates):
        try:
            unit = load_design(checker, contract, [source])
        except SourceError as error:
            rejected[index] = f"it does not compile: {error}"
            continue
        if unit.code.text.strip():
            alike.setdefault(digest(spelling(unit.code.text), unit.code.data), {})[index] = unit
        else:
            rejected[index] = "it is empty"
    entries = []
    for units in alike.values():
        first = next(iter(units.values()))
        text, declared = first.code.text, outline(first.code.text)
        top = required or _top(text, preferred)
        if top is None or top not in declared.modules:
            reason = f"it does not declare module '{top}'" if top else "it declares no module"
        elif (compiled := checker.one(Compile(text, top), capped(checker, _SURVEY_SECONDS))).status is not Status.PASS:
            require_run(compiled)
            reason = locate(compiled, {DESIGN: first}).summary.replace("the design", "it", 1)
        elif found := interface(text, top):
            entries.append(_Entry(list(units), first.code, found))
            continue
        else:
            reason = "its ports cannot be read"
        rejected |= dict.fromkeys(units, reason)
    return entries


def _top(text: str, preferred: str | None) -> str | None:
    """A module with no ports is the candidate's own testbench, and stands for what it tests."""
    declared = outline(text)
    if preferred in declared.modules:
        return preferred
    roots, tree = [], parse(text)
    for module in find(tree.root, SyntaxKind.ModuleDeclaration):
        if (name := module.header.name.valueText) in declared.roots:
            used = [each.type.valueText for each in find(module, SyntaxKind.HierarchyInstantiation)]
            tested = next((each for each in used if each in declared.modules), None)
            roots.append(tested if tested and (own := interface(text, name)) and not own.ports else name)
    return roots[-1] if roots else None


def _commonest(entries: Sequence[_Entry], spec: str) -> Interface:
    """A vote counts twice if the specification uses every port's name."""
    keys = [frozenset((port.name, port.direction, port.width) for port in each.interface.ports) for each in entries]
    votes = Counter(key for key, entry in zip(keys, entries, strict=True) for _ in entry.members)
    mentioned = set(re.findall(r"\w+", spec))
    best = max(votes, key=lambda key: votes[key] * (1 + all(name in mentioned for name, *_ in key)))
    shapes = [entry.interface for key, entry in zip(keys, entries, strict=True) if key == best for _ in entry.members]
    return max(shapes, key=shapes.count)


def _has_other_reset(entry: _Entry, drive: Drive, spec: str) -> bool:
    if len(drive.resets) != 1 or not drive.clocks or (stated := reset_is_asynchronous(spec)) is None:
        return False
    edges = {after.name for edge, after in pairwise(tokens(entry.code.text)) if edge.text in ("posedge", "negedge")}
    return stated != (drive.resets[0].name in edges)


def _blemishes(design: Design) -> tuple[int, ...]:
    return (
        design.other_reset,
        not design.conduct.portable,
        design.reordered,
        len(design.conduct.warnings),
        -len(design.members),
    )


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = ["" if token.kind is TokenKind.Identifier else token.text for token in tokens(text)]
    return {tuple(words[at : at + _PHRASE_TOKENS]) for at in range(len(words))}


def _facts(evidence: Evidence, facts: T | None) -> T:
    if facts is None:
        raise (InfrastructureError if evidence.status is Status.INFRASTRUCTURE_ERROR else BudgetError)(evidence.summary)
    return facts


def require_run(evidence: Evidence) -> Evidence:
    """A fault of the machine, or the end of the command's time, says nothing about a candidate."""
    if evidence.status is Status.INFRASTRUCTURE_ERROR or evidence.summary == OUT_OF_TIME:
        _facts(evidence, None)
    return evidence
