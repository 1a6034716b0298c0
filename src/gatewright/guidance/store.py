"""`skills.sqlite`: what has been learnt about skills. It is apart from the ledger, so that it outlives old runs."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec import DecodeError, field, json

from gatewright.core.errors import InfrastructureError
from gatewright.core.record import Record
from gatewright.core.schema import require_schema

FORMAT_VERSION = 1
EVERY_ATTEMPT = ""
_SCHEMA = Path(__file__).with_name("store.sql")


class Revision(Record, frozen=True):
    name: str
    text: str | None  # None withdraws the evolved skill
    base: str | None  # the version of the file that it stands in for; it lapses when that file changes
    reason: str
    made: str = field(default_factory=lambda: time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()))


class Tally(Record, frozen=True):
    uses: int = 0
    helped: int = 0  # the attempt passed, and beat its parent if it had one


class Store:
    """Each method is one transaction, so threads and processes may share it. Reading leaves no file behind."""

    def __init__(self, home: str) -> None:
        self.path = Path(home, "skills.sqlite")

    @contextmanager
    def transaction(self, *, writes: bool = False) -> Iterator[sqlite3.Connection]:
        place = self.path if writes or self.path.exists() else ":memory:"
        try:
            with closing(sqlite3.connect(place, timeout=60, isolation_level=None)) as db:
                require_schema(db, self.path, _SCHEMA, FORMAT_VERSION, otherwise="use --skills fixed")
                db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield db
                db.execute("COMMIT")
        except (sqlite3.Error, DecodeError) as error:
            raise InfrastructureError(f"{self.path}: {error}") from None

    def revisions(self) -> list[Revision]:
        """The oldest first."""
        with self.transaction() as db:
            return read_revisions(db)

    def add_use(self, run: str, position: str, task: str, labels: Iterable[str], *, helped: bool) -> None:
        """A resumed run takes its steps again, and each still counts once."""
        rows = [(run, position, task, label, helped) for label in (EVERY_ATTEMPT, *labels)]
        with self.transaction(writes=True) as db:
            db.executemany("INSERT OR IGNORE INTO uses VALUES (?, ?, ?, ?, ?)", rows)

    def tallies(self, but_for_run: str = "") -> dict[tuple[str, str], Tally]:
        """By task and label."""
        query = "SELECT task, skill, count(*), sum(helped) FROM uses WHERE run != ? GROUP BY task, skill"
        with self.transaction() as db:
            return {(task, label): Tally(*counts) for task, label, *counts in db.execute(query, (but_for_run,))}


def read_revisions(db: sqlite3.Connection) -> list[Revision]:
    return [json.decode(body, type=Revision) for (body,) in db.execute("SELECT body FROM revisions ORDER BY id")]


def add_revision(db: sqlite3.Connection, revision: Revision) -> None:
    db.execute("INSERT INTO revisions (name, body) VALUES (?, ?)", (revision.name, json.encode(revision).decode()))
