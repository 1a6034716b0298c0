"""Proposals, and the replays that they wait for. Any number of workers may share them through one home folder."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import fmean
from typing import Literal

from msgspec import json

from gatewright.core.contract import Contract
from gatewright.core.record import Record, replace
from gatewright.core.source import Source
from gatewright.guidance.library import Library, evolved
from gatewright.guidance.skill import Task
from gatewright.guidance.store import Revision, Store, add_revision, read_revisions

State = Literal["skipped", "refused", "queued", "published", "rejected", "stale"]

LEAST_RESULTS, _LEAST_APPROVALS, _LEAST_MEAN = 2, 2, 0.75


class Score(Record, frozen=True):
    """One task, done both ways."""

    task: str
    with_it: float
    without: float
    void: str | None = None  # why it says nothing of the skill

    @property
    def approves(self) -> bool:
        return self.with_it > 0 and self.with_it >= self.without


class Proposal(Record, frozen=True):
    id: str
    action: Literal["create", "improve", "skip"]
    state: State
    reason: str  # for its state
    task: Task
    name: str | None = None
    text: str | None = None
    replaces: str | None = None  # the version that was in force
    sources: tuple[str, ...] = ()  # the problems that it came from, on which it is never replayed
    scores: tuple[Score, ...] = ()


class Exercise(Record, frozen=True):
    """All that a worker needs to try a task."""

    name: str
    problem: str
    contract: Contract
    files: dict[str, bytes] = {}
    design: tuple[Source, ...] = ()  # to optimise


class Replay(Record, frozen=True):
    id: int
    proposal: Proposal
    exercise: Exercise


class Queue:
    def __init__(self, store: Store, files: Library) -> None:
        self._store, self._files = store, files

    def proposals(self) -> list[Proposal]:
        """The oldest first."""
        with self._store.transaction() as db:
            return _proposals(db)

    def add(self, proposal: Proposal, *, publish: bool = False) -> Proposal:
        """If another worker has made a proposal from the same evidence, that one stands."""
        with self._store.transaction(writes=True) as db:
            if known := next((each for each in _proposals(db) if each.id == proposal.id), None):
                return known
            if publish and proposal.state == "queued":
                proposal = self._publish(db, replace(proposal, reason=f"not replayed; {proposal.reason}"))
            _save(db, proposal)
        return proposal

    def offer(self, proposal: Proposal, exercises: Sequence[Exercise], wanted: int) -> None:
        """Queue the first of these, until it has `wanted` replays that may count."""
        with self._store.transaction(writes=True) as db:
            rows = dict(db.execute("SELECT problem, result FROM replays WHERE proposal = ?", (proposal.id,)))
            counting = sum(not (result and json.decode(result, type=Score).void) for result in rows.values())
            new = [each for each in exercises if each.problem not in (*rows, *proposal.sources)]
            db.executemany(
                "INSERT OR IGNORE INTO replays (proposal, problem, body) VALUES (?, ?, ?)",
                [(proposal.id, each.problem, json.encode(each).decode()) for each in new[: max(0, wanted - counting)]],
            )

    def waiting(self) -> list[Replay]:
        with self._store.transaction() as db:
            queued = {each.id: each for each in _proposals(db) if each.state == "queued"}
            rows = db.execute("SELECT id, proposal, body FROM replays WHERE result IS NULL ORDER BY id")
            return [
                Replay(n, queued[name], json.decode(body, type=Exercise)) for n, name, body in rows if name in queued
            ]

    @contextmanager
    def claim(self, replay: Replay) -> Iterator[bool]:
        """Whether it is this worker's to do. The lock ends with its process, which frees a dead worker's replay."""
        from filelock import FileLock, Timeout

        lock = FileLock(self._store.path.with_name("locks") / f"replay-{replay.id}", blocking=False)
        try:
            lock.acquire()
        except Timeout:
            yield False
            return
        try:
            yield any(each.id == replay.id for each in self.waiting())
        finally:
            lock.release()

    def report(self, replay: Replay, score: Score) -> None:
        """The last result of a proposal also decides it, in the same transaction."""
        with self._store.transaction(writes=True) as db:
            db.execute("UPDATE replays SET result = ? WHERE id = ?", (json.encode(score).decode(), replay.id))
            query = "SELECT result FROM replays WHERE proposal = ? ORDER BY id"
            results = [result for (result,) in db.execute(query, (replay.proposal.id,))]
            scores = tuple(json.decode(result, type=Score) for result in results if result)
            proposal = replace(replay.proposal, scores=scores)
            if all(results):
                state, reason = decide(scores)
                proposal = replace(proposal, state=state, reason=reason)
            _save(db, self._publish(db, proposal) if proposal.state == "published" else proposal)

    def _publish(self, db: sqlite3.Connection, proposal: Proposal) -> Proposal:
        assert proposal.name
        in_force = self._files.holding(evolved(self._files, read_revisions(db))).skills.get(proposal.name)
        if (in_force and in_force.version) != proposal.replaces:
            return replace(proposal, state="stale", reason="the skill has changed since this was proposed")
        file = self._files.skills.get(proposal.name)
        why = f"proposal {proposal.id}: {proposal.reason}"
        add_revision(db, Revision(proposal.name, proposal.text, file.version if file else None, why))
        return replace(proposal, state="published")


def decide(scores: Sequence[Score]) -> tuple[State, str]:
    """Verilog-Evolve's rule."""
    counted = [each for each in scores if not each.void]
    if len(counted) < LEAST_RESULTS:
        return "queued", f"{len(counted)} of its {len(scores)} replays could be judged, and it needs {LEAST_RESULTS}"
    approvals = sum(each.approves for each in counted)
    with_it, without = fmean(each.with_it for each in counted), fmean(each.without for each in counted)
    reason = (
        f"mean score {with_it:.2f} with it and {without:.2f} without; {approvals} of {len(counted)} replays approve"
    )
    earned = approvals >= _LEAST_APPROVALS and with_it >= max(_LEAST_MEAN, without)
    return "published" if earned else "rejected", reason


def _proposals(db: sqlite3.Connection) -> list[Proposal]:
    return [json.decode(body, type=Proposal) for (body,) in db.execute("SELECT body FROM proposals ORDER BY rowid")]


def _save(db: sqlite3.Connection, proposal: Proposal) -> None:
    db.execute(
        "INSERT INTO proposals VALUES (?, ?) ON CONFLICT DO UPDATE SET body = excluded.body",
        (proposal.id, json.encode(proposal).decode()),
    )
