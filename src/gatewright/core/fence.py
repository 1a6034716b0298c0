"""Keep a process that acts for someone else to a few folders, and from their Python. It starts unfenced."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gatewright.core.errors import InputError

_folders: list[Path] = []


def fence_in(*folders: Path) -> None:
    """For the rest of this process. The first folder is the one that messages name."""
    _folders[:] = (folder.resolve() for folder in folders)


def is_inside(path: str | os.PathLike[str]) -> bool:
    """It goes by where links lead, and answers alike whether or not the file exists."""
    return not _folders or any(map(Path(os.path.realpath(path)).is_relative_to, _folders))


def require_inside(path: str | os.PathLike[str]) -> None:
    if not is_inside(path):
        raise InputError(f"{path}: this is outside {_folders[0]}, the only folder that may be used")
    if _folders and os.fspath(path).lower().endswith(".py"):
        raise InputError(f"{path}: Python is not run for a caller; use the `gatewright` command for cocotb tests")


@contextmanager
def unfenced() -> Iterator[None]:
    """For a file that Gatewright names itself, before any thread has started."""
    folders, _folders[:] = list(_folders), []
    try:
        yield
    finally:
        _folders[:] = folders
