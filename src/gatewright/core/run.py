"""One execution of a command: its settings, deadline, entries in the ledger and output folder."""

import errno
import fcntl
import itertools
import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TypeVar

from gatewright.core.errors import InputError
from gatewright.core.evidence import Result
from gatewright.core.fence import require_inside
from gatewright.core.ledger import Ledger
from gatewright.core.record import replace
from gatewright.core.settings import Settings

T = TypeVar("T")
R = TypeVar("R", bound=Result)


class Run:
    def __init__(self, name: str, settings: Settings, ledger: Ledger, *, resumed: bool) -> None:
        self.id = name
        self.settings = settings
        self.ledger = ledger
        self.resumed = resumed
        self.out = Path(settings.out or Path(settings.home, "runs", name))
        self.deadline = time.time() + (settings.timeout or math.inf)

    def record(self, kind: str, *bodies: object) -> None:
        self.ledger.add_events(self.id, kind, bodies)

    def recorded(self, kind: str, shape: type[T]) -> list[T]:
        return self.ledger.events(self.id, kind, shape)

    def deliver(self, name: str, text: str | bytes) -> str:
        """Write a file into the output folder, under a numbered name if another file is in the way."""
        wanted, content = self.out / name, text.encode() if isinstance(text, str) else text
        numbered = (wanted.with_stem(f"{wanted.stem}-{n}") for n in itertools.count(2))
        paths = itertools.chain([wanted], numbered)
        try:
            path = next(p for p in paths if not p.exists() or (p.is_file() and p.read_bytes() == content))
            require_inside(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():  # the same bytes may be the user's own file
                path.write_bytes(content)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                path.unlink(missing_ok=True)  # half a design must not pass for a delivered one
                raise
            raise InputError(f"{wanted}: {error.strerror}; choose another folder with --out") from None
        return str(path)

    def finish(self, result: R) -> R:
        result = replace(result, run=self.id, out=str(self.out) if self.out.is_dir() else None)
        self.record("result", result)
        return result


@contextmanager
def start_run(command: str, settings: Settings, *, resume_key: str | None = None) -> Iterator[Run]:
    """Start a run or, given the key of the request, take up its last run if that was cut off."""
    if settings.out and Path(settings.out).is_file():
        raise InputError(f"{settings.out}: --out must be a folder, but this is a file")
    with closing(Ledger(Path(settings.home))) as ledger, ExitStack() as held:
        last = ledger.runs(resume_key)[:1] if resume_key else []
        if last and _claim(settings, last[0].id, held) and not ledger.events(last[0].id, "result", Result):
            yield Run(last[0].id, settings, ledger, resumed=True)
            return
        name = ledger.add_run(command, resume_key or "").id
        _claim(settings, name, held)
        yield Run(name, settings, ledger, resumed=False)


def is_under_way(settings: Settings, run: str) -> bool:
    with ExitStack() as held:
        return not _claim(settings, run, held)


def _claim(settings: Settings, run: str, held: ExitStack) -> bool:
    """Take a lock that ends with this process, so that a run still going on is not taken for a dead one."""
    locks = Path(settings.home, "locks")
    require_inside(locks / run)
    locks.mkdir(exist_ok=True)
    try:
        fcntl.flock(held.enter_context((locks / run).open("w")), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    held.callback((locks / run).unlink, missing_ok=True)
    return True
