"""`runs`: list past runs, or show one."""

from contextlib import closing
from pathlib import Path
from typing import Any, Unpack

from gatewright.core.contract import Contract
from gatewright.core.errors import InputError
from gatewright.core.evidence import Basis, Evidence, Result, Status
from gatewright.core.ledger import Ledger, RunEntry
from gatewright.core.record import Record
from gatewright.core.settings import Options, load_settings
from gatewright.flows.step import Step
from gatewright.models.exchange import Reply, Usage

LATEST = "latest"


class PastRun(Record, frozen=True):
    id: str
    command: str
    started: str
    status: Status | None  # None for a run that is under way, was cut off or ended in an error
    basis: Basis | None
    summary: str
    out: str | None


class RunDetails(Record, frozen=True):
    inputs: tuple[str, ...]
    steps: tuple[Step, ...]
    evidence: tuple[Evidence, ...]
    usage: Usage | None
    result: dict[str, Any] | None  # all that the command answered


class RunsResult(Result, frozen=True, kw_only=True):
    """Its own status says only that the ledger was read."""

    runs: tuple[PastRun, ...]
    details: RunDetails | None = None


class _WithEvidence(Record, frozen=True):
    evidence: tuple[Evidence, ...] = ()


def runs(run: str | None = None, *, limit: int = 20, **options: Unpack[Options]) -> RunsResult:
    """The newest `limit` runs or, given part of a run's id or "latest", that run in full."""
    home = Path(load_settings(options).home)
    if limit < 1:
        raise InputError("--limit must be at least 1")
    if not home.exists():  # looking should leave nothing behind
        if run is not None:
            raise InputError(f"there are no runs in {home}")
        return RunsResult(status=Status.PASS, summary=f"there are no runs in {home}", runs=())
    with closing(Ledger(home)) as ledger:
        entries = ledger.runs()
        if run is None:
            listed = tuple(_past(ledger, entry) for entry in entries[:limit])
            return RunsResult(
                status=Status.PASS, summary=f"{len(listed)} of {len(entries)} runs in {home}", runs=listed
            )
        entry = find_run(entries, run)
        past, details = _past(ledger, entry), _details(ledger, entry.id)
        return RunsResult(status=Status.PASS, summary=past.summary, run=entry.id, runs=(past,), details=details)


def find_run(entries: list[RunEntry], name: str) -> RunEntry:
    found = entries[:1] if name == LATEST else [entry for entry in entries if name in entry.id]
    if len(found) != 1:
        raise InputError(f"'{name}' matches {len(found) or 'no'} runs; `gatewright runs` lists them")
    return found[0]


def _past(ledger: Ledger, entry: RunEntry) -> PastRun:
    for result in ledger.events(entry.id, "result", Result):
        return PastRun(entry.id, entry.command, entry.started, result.status, result.basis, result.summary, result.out)
    return PastRun(entry.id, entry.command, entry.started, None, None, "it has not finished", None)


def _details(ledger: Ledger, run: str) -> RunDetails:
    sources = (
        source
        for contract in ledger.events(run, "contract", Contract)
        for source in (contract.spec, contract.header, *contract.testbench, *contract.reference)
    )
    steps = {step.position: step for step in ledger.events(run, "step", Step)}  # a resumed run takes them again
    replies = ledger.events(run, "reply", Reply)
    return RunDetails(
        inputs=tuple(dict.fromkeys(source.name for source in sources if source)),
        steps=tuple(sorted(steps.values(), key=Step.order)),
        evidence=tuple(each for result in ledger.events(run, "result", _WithEvidence) for each in result.evidence),
        usage=Usage.of(replies[0].model, replies) if replies else None,
        result=next(iter(ledger.events(run, "result", dict[str, Any])), None),
    )
