"""The append-only store that is the cache, the resume point and the history of runs."""

import hashlib
import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from msgspec import json

from gatewright.core.errors import InfrastructureError, InputError
from gatewright.core.evidence import Evidence, Limits, Status
from gatewright.core.home import seal
from gatewright.core.record import Record, to_json
from gatewright.core.schema import require_schema

FORMAT_VERSION = 1
_SCHEMA = Path(__file__).with_name("ledger.sql")

T = TypeVar("T")


class RunEntry(Record, frozen=True):
    id: str
    command: str
    key: str  # equal for runs of the same request
    started: str


class Ledger:
    """Safe to share between threads and processes. It avoids WAL mode, which is unsafe on NFS."""

    def __init__(self, home: Path) -> None:
        self._path = home / "ledger.sqlite"
        self._lock, self._seal = threading.Lock(), seal(home)
        try:
            if not home.is_dir():
                home.mkdir(parents=True, exist_ok=True)
                (home / ".gitignore").write_text("*\n")
            self._db = sqlite3.connect(self._path, timeout=60, check_same_thread=False)
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"{home}: cannot keep the ledger here ({error}); set GATEWRIGHT_HOME") from None
        with self._transaction() as db:
            require_schema(db, self._path, _SCHEMA, FORMAT_VERSION, otherwise="set GATEWRIGHT_HOME")

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def add_run(self, command: str, key: str) -> RunEntry:
        now = time.gmtime()
        name = f"{time.strftime('%Y%m%d-%H%M%S', now)}-{os.urandom(3).hex()}"
        entry = RunEntry(name, command, key, time.strftime("%Y-%m-%dT%H:%M:%SZ", now))
        with self._transaction() as db:
            db.execute("INSERT INTO runs VALUES (?, ?, ?, ?)", (entry.id, command, key, entry.started))
            db.execute(
                "INSERT INTO events (run, kind, body) SELECT ?, 'start', ifnull(max(id), 0) FROM evidence", (name,)
            )
        return entry

    def runs(self, key: str | None = None) -> list[RunEntry]:
        """The newest first; only those of one request if `key` is given."""
        with self._transaction() as db:
            rows = db.execute("SELECT * FROM runs WHERE ?1 IS NULL OR key = ?1 ORDER BY rowid DESC", (key,))
            return [RunEntry(*row) for row in rows]

    def add_events(self, run: str, kind: str, bodies: Iterable[object]) -> None:
        rows = [(run, kind, to_json(body).decode()) for body in bodies]
        with self._transaction() as db:
            db.executemany("INSERT INTO events (run, kind, body) VALUES (?, ?, ?)", rows)

    def events(self, run: str, kind: str, shape: type[T]) -> list[T]:
        with self._transaction() as db:
            rows = db.execute("SELECT body FROM events WHERE run = ? AND kind = ? ORDER BY id", (run, kind))
            return [json.decode(body, type=shape) for (body,) in rows]

    def add_evidence(self, entries: Iterable[tuple[str, Limits, Evidence]]) -> None:
        rows = [
            (self._signed(key), json.encode(limits).decode(), json.encode(found).decode())
            for key, limits, found in entries
        ]
        with self._transaction() as db:
            db.executemany("INSERT INTO evidence (key, limits, body) VALUES (?, ?, ?)", rows)

    def evidence(self, key: str, limits: Limits) -> Evidence | None:
        """Stored evidence that a new run under `limits` could not improve on."""
        key = self._signed(key)
        with self._transaction() as db:
            rows = db.execute("SELECT limits, body FROM evidence WHERE key = ? ORDER BY id DESC", (key,)).fetchall()
        for stored_limits, body in rows:
            found = json.decode(body, type=Evidence)
            if found.status is Status.INFRASTRUCTURE_ERROR:
                continue
            if found.status is not Status.UNKNOWN or limits.within(json.decode(stored_limits, type=Limits)):
                return found
        return None

    def forget(self, runs: Iterable[str]) -> None:
        """Remove these runs and the evidence that is older than every other run, and give their space back."""
        names = [(run,) for run in runs]
        with self._transaction() as db:
            db.executemany("DELETE FROM events WHERE run = ?", names)
            db.executemany("DELETE FROM runs WHERE id = ?", names)
            db.execute(
                "DELETE FROM evidence WHERE NOT EXISTS (SELECT * FROM runs) OR id <= (SELECT CAST(body AS INTEGER)"
                " FROM events WHERE kind = 'start' AND run = (SELECT id FROM runs ORDER BY rowid LIMIT 1))"
            )
        with self._transaction() as db:
            db.execute("VACUUM")

    def _signed(self, key: str) -> str:
        return hashlib.blake2s(key.encode(), key=self._seal).hexdigest() if self._seal else key

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._db:
                yield self._db
        except sqlite3.Error as error:
            advice = "; what it holds is safe, and `gatewright runs prune` frees space" * ("full" in str(error))
            advice += "; set GATEWRIGHT_HOME to another folder" * ("readonly" in str(error))
            raise InfrastructureError(f"{self._path}: {error}{advice}") from None
