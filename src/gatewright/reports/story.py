"""Read what happened in a run from the ledger."""

from typing import Any

from gatewright.checks.compare.check import witness_of
from gatewright.checks.compare.witness import Witness
from gatewright.core.contract import Candidate, Contract
from gatewright.core.evidence import Evidence, Status
from gatewright.core.ledger import Ledger, RunEntry
from gatewright.core.record import Record
from gatewright.core.source import Source
from gatewright.models.exchange import Reply, Usage
from gatewright.reports.parts import Parts, split

_SAID_ELSEWHERE = ("run", "out", "report", "witness")
_CHECK_THE_INPUT_FIRST = ("check", "equiv", "trace", "fix", "figures")
_OF_A_DIAGNOSIS = {"suspects", "unit", "text"}


class _Step(Record, frozen=True):
    position: str
    strategy: str
    summary: str
    status: Status | None = None
    candidate: str | None = None


class _Assessment(Record, frozen=True):
    candidate: str
    evidence: tuple[Evidence, ...]  # with the text of each artifact


class Version(Record, frozen=True):
    step: _Step
    sources: tuple[Source, ...]
    parent: tuple[Source, ...]
    witness: Witness | None
    is_final: bool


class Story(Record, frozen=True):
    entry: RunEntry
    parts: Parts
    rest: dict[str, Any]  # what else the result holds
    contract: Contract
    sources: tuple[Source, ...]  # those that the result's lines refer to
    is_outdated: bool  # they are from before the result's change
    witness: Witness | None  # on which they differ from the reference
    versions: tuple[Version, ...]
    roles: dict[str, Usage]


def design_of(ledger: Ledger, entry: RunEntry) -> Candidate:
    """The one that the run is about. It has no sources for a run over many tasks."""
    given = ledger.events(entry.id, "candidate", Candidate) if entry.command in _CHECK_THE_INPUT_FIRST else []
    return next(iter(ledger.events(entry.id, "design", Candidate)[-1:] or given), Candidate(()))


def read_story(ledger: Ledger, entry: RunEntry, result: dict[str, Any]) -> Story:
    diagnosis = next(iter(ledger.events(entry.id, "diagnosis", dict[str, Any])), {})
    parts, rest = split({name: diagnosis[name] for name in diagnosis.keys() & _OF_A_DIAGNOSIS} | result)
    candidates = {each.digest: each for each in reversed(ledger.events(entry.id, "candidate", Candidate))}
    design = design_of(ledger, entry)
    witnesses = {
        each.candidate: witness
        for each in reversed(ledger.events(entry.id, "assessment", _Assessment))
        for witness in map(witness_of, each.evidence)
        if witness
    }

    def version(step: _Step) -> Version:
        candidate = candidates.get(step.candidate or "", Candidate(()))
        parent = candidates.get(candidate.parent or "", Candidate(()))
        witness = witnesses.get(candidate.digest)
        return Version(step, candidate.sources, parent.sources, witness, step.candidate == design.digest)

    steps = {step.position: step for step in ledger.events(entry.id, "step", _Step)}  # a resumed run repeats them
    contracts = ledger.events(entry.id, "contract", Contract)
    replies = ledger.events(entry.id, "reply", Reply)
    return Story(
        entry,
        parts,
        {
            name: value
            for name, value in rest.items()
            if name not in _SAID_ELSEWHERE and value not in (None, "", [], {})
        },
        contracts[-1]
        if len({each.digest for each in contracts}) == 1 or (contracts and design.sources)
        else Contract(),
        design.sources,
        bool(parts.diff) and not ledger.events(entry.id, "design", Candidate),
        witnesses.get(design.digest),
        tuple(
            version(steps[at])
            for at in sorted(steps, key=lambda at: (not at[:1].isdigit(), [part.zfill(8) for part in at.split(".")]))
        ),
        {
            role: Usage.of(model, [each for each in replies if each.role == role])
            for role, model in sorted({each.role: each.model for each in replies}.items())
        },
    )
