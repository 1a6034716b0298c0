"""Start a program that can read only the system and its own installation, and write only its folder."""

import logging
import shutil
import subprocess
import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, TypeVar

from gatewright.tools import landlock

log = logging.getLogger(__name__)

T = TypeVar("T")
Confinement = Literal["landlock", "bubblewrap", "none"]

_SYSTEM = (
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/include", "/usr/local/lib"),
    *("/nix/store", "/etc/ld.so.cache", "/etc/alternatives", "/dev/urandom"),
)


@cache
def confinement() -> Confinement:
    if landlock.abi():
        return "landlock"
    if shutil.which("bwrap") and not subprocess.run([*_bubblewrap([]), "true"], capture_output=True).returncode:
        return "bubblewrap"
    log.warning("No confinement here: simulators and solvers can reach your files, and cocotb tests will not be run")
    return "none"


def start_confined(start: Callable[[list[str]], T], argv: list[str], folder: Path, readable: Sequence[Path]) -> T:
    match confinement():
        case "landlock":
            return _in_restricted_thread(lambda: start(argv), folder, readable)
        case "bubblewrap":
            return start([*_bubblewrap(readable), "--bind", str(folder), str(folder), "--chdir", str(folder), *argv])
        case "none":
            return start(argv)


def _in_restricted_thread(start: Callable[[], T], folder: Path, readable: Sequence[Path]) -> T:
    """Landlock binds one thread. Spending one avoids `preexec_fn`, which is slow and unsafe beside other threads."""
    outcome: list[T | OSError] = []

    def work() -> None:
        try:
            landlock.restrict_thread([*_system(), *readable], folder)
            outcome.append(start())
        except OSError as error:
            outcome.append(error)

    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    if isinstance(outcome[0], OSError):
        raise outcome[0]
    return outcome[0]


def _bubblewrap(readable: Sequence[Path]) -> list[str]:
    binds = [word for path in (*_system(), *readable) for word in ("--ro-bind", str(path), str(path))]
    return [
        shutil.which("bwrap") or "bwrap",
        "--unshare-all",
        "--die-with-parent",
        *binds,
        "--dev",
        "/dev",
        "--proc",
        "/proc",
    ]


@cache
def _system() -> list[Path]:
    return [path for path in map(Path, _SYSTEM) if path.exists()]
