"""One execution of a command: its settings, deadline, entries in the ledger and output folder."""

import errno
import fcntl
import itertools
import math
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TypeVar

from gatewright.core.errors import InputError
from gatewright.core.evidence import Result
from gatewright.core.fence import require_inside
from gatewright.core.ledger import Ledger
from gatewright.core.record import replace, to_json
from gatewright.core.settings import Settings

T = TypeVar("T")
R = TypeVar("R", bound=Result)

_FULL = (errno.ENOSPC, errno.EDQUOT)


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
        wanted, content = self.out / name, _as_bytes(text)
        try:
            return str(next(path for path in _numbered(wanted) if _is_free(path, content) and _put(path, content)))
        except OSError as error:
            if error.errno in _FULL:
                raise
            raise InputError(f"{wanted}: {error.strerror}; choose another folder with --out") from None

    def deliver_together(self, folder: str, files: Mapping[str, str | bytes]) -> dict[str, str]:
        """Files that name each other keep their names, so it is their folder that gets a number."""
        free = next(
            path
            for path in _numbered(self.out / folder)
            if (path.is_dir() or not os.path.lexists(path))
            and all(_is_free(path / name, _as_bytes(text)) for name, text in files.items())
        )
        return {name: self.deliver(f"{free.name}/{name}", text) for name, text in files.items()}

    def finish(self, result: R) -> R:
        result = replace(result, run=self.id, out=str(self.out) if self.out.is_dir() else None)
        self.record("result", result)
        return result


@contextmanager
def start_run(command: str, settings: Settings, *, resume_key: str | None = None) -> Iterator[Run]:
    """Start a run or, given the key of the request, take up its last run if that was cut off."""
    if settings.out:
        _require_writable(settings.out)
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


def _require_writable(out: str) -> None:
    """Now, and not once the work is done and paid for."""
    to_json(out)
    nearest = next(each for each in (Path(out), *Path(out).parents) if os.path.lexists(each))
    if not os.path.isdir(nearest):  # noqa: PTH112 (never raises)
        raise InputError(f"{nearest}: --out must be a folder, but this is a file")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{nearest}: this folder cannot be written to; choose another with --out")


def _as_bytes(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text


def _numbered(path: Path) -> Iterator[Path]:
    return itertools.chain([path], (path.with_stem(f"{path.stem}-{n}") for n in itertools.count(2)))


def _is_free(path: Path, content: bytes) -> bool:
    return not os.path.lexists(path) or (path.is_file() and path.read_bytes() == content)


def _put(path: Path, content: bytes) -> bool:
    """A file that is there is never opened for writing: it may be the user's own, or another run's."""
    require_inside(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        return _is_free(path, content)
    except OSError as error:
        if error.errno in _FULL:
            path.unlink(missing_ok=True)  # half a design must not pass for a delivered one
        raise
    return True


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
