"""The one place that runs a tool: confined, under limits, with a bare environment, leaving no process behind."""

import atexit
import errno
import math
import os
import resource
import selectors
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from gatewright.core.errors import InfrastructureError
from gatewright.core.evidence import Limits
from gatewright.core.record import Record
from gatewright.core.source import StrPath
from gatewright.tools.confine import start_confined

Process = subprocess.Popen[bytes]
# Called about twice a second with the program and its output so far. It returns a reason to stop it, or None.
Watcher = Callable[[Process, bytearray], str | None]

_WATCH_INTERVAL = 0.5
_LEAST_FREE = 1 << 20
_running: set[Process] = set()
_stopping = threading.Event()


class Completed(Record, frozen=True):
    code: int
    output: str  # standard output and error, in the order written
    limit: str | None = None  # how it went past a limit, as in "Yosys {limit}"

    @property
    def ok(self) -> bool:
        return self.code == 0 and self.limit is None


@contextmanager
def scratch(files: Mapping[str, str | bytes] = {}) -> Iterator[Path]:
    """A temporary folder holding `files`."""
    with tempfile.TemporaryDirectory(prefix="gatewright-") as name:
        folder = Path(name)
        try:
            for file, content in files.items():
                if "/" in file:
                    (folder / file).parent.mkdir(parents=True, exist_ok=True)
                (folder / file).write_bytes(content.encode() if isinstance(content, str) else content)
            yield folder
        except OSError as error:
            if error.errno == errno.ENOSPC:
                _require_room(folder)
            raise


def run(
    argv: Sequence[StrPath],
    folder: Path,
    limits: Limits = Limits(),
    *,
    readable: Sequence[Path] = (),
    env: Mapping[str, str] = {},
    watcher: Watcher | None = None,
    file_mb: int = 1024,
    trusted: bool = False,
) -> Completed:
    """Run `argv` in `folder`, the only place where it may write. It may read the system and `readable`.

    No file that it writes may grow past `file_mb`. A `trusted` program is the user's own: it is not confined, has
    their environment, and is limited only in time and output.
    """
    environment = {"PATH": f"{Path(argv[0]).parent}:/usr/bin:/bin", "HOME": ".", "TMPDIR": str(folder), **env}

    def start(command: list[str]) -> Process:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=None if trusted else environment,
            bufsize=0,
            stdin=subprocess.PIPE if watcher else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        _running.add(process)
        if not trusted:
            _limit_resources(process.pid, limits, file_mb)
        if _stopping.is_set():
            _kill(process)
        return process

    try:
        words = [os.fspath(word) for word in argv]
        process = start(words) if trusted else start_confined(start, words, folder, readable)
    except OSError as error:
        raise InfrastructureError(f"could not start {argv[0]}: {error.strerror}; run `gatewright doctor`") from None
    with process:
        try:
            output, limit = _collect(process, limits, watcher)
        finally:
            _running.discard(process)
            _kill(process)
    _require_room(folder)  # its files may be cut short, which says nothing of the design
    text = output.decode(errors="replace")
    if limit is None and process.returncode in (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGINT):
        raise InfrastructureError(f"{Path(argv[0]).name} was killed from outside")
    if process.returncode and any(sign in text[-2000:] for sign in ("bad_alloc", "out of memory")):
        limit = f"needed more than {limits.memory_mb} MB of memory (--tool-memory)"
    if process.returncode == -signal.SIGXFSZ:
        limit = f"wrote more than {file_mb} MB to one file"
    return Completed(process.returncode, text, limit)


def cpu_seconds(pid: int) -> float:
    """For a watcher: by the clock, a busy machine would make a program look slow. 0 where it cannot be told."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return 0
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@atexit.register
def kill_all() -> None:
    """End the programs of every thread, so that an interrupted command need not wait for them."""
    for process in list(_running):
        _kill(process)


@contextmanager
def stopping() -> Iterator[None]:
    """Also end each program that a thread starts while it is being waited for."""
    _stopping.set()
    try:
        kill_all()
        yield
    finally:
        _stopping.clear()


def _require_room(folder: Path) -> None:
    if shutil.disk_usage(folder).free < _LEAST_FREE:
        raise InfrastructureError(f"the disk that holds {folder.parent} is full; free some space, or set TMPDIR")


def _collect(process: Process, limits: Limits, watcher: Watcher | None) -> tuple[bytearray, str | None]:
    assert process.stdout
    output = bytearray()
    due, next_look = time.monotonic() + limits.seconds, time.monotonic() + _WATCH_INTERVAL
    deadline = due
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        while (now := time.monotonic()) < deadline or now < (deadline := due + _excused(process, limits)):
            if now >= next_look:
                next_look = now + _WATCH_INTERVAL
                if watcher and (reason := watcher(process, output)):
                    return output, reason
            if not selector.select(min(deadline, next_look) - now):
                continue
            if chunk := process.stdout.read(1 << 16):
                output += chunk
                if len(output) > limits.output_mb << 20:
                    return output, f"printed more than {limits.output_mb} MB"
            elif _has_exited(process):
                return output, None
    return output, f"did not finish within {limits.seconds:.3g} s (--tool-timeout, --timeout)"


def _excused(process: Process, limits: Limits) -> float:
    """The seconds for which it has waited for a processor, if `limits` allow for that and the system tells."""
    try:
        waited = int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[1]) / 1e9 if limits.grace else 0
    except OSError:
        return 0
    if waited > limits.grace:
        raise InfrastructureError(f"this machine is too busy: a program waited {waited:.0f} s for a processor")
    return waited


def _has_exited(process: Process) -> bool:
    """A program closes its output an instant before it exits; `wait(timeout)` would sleep for milliseconds."""
    if process.poll() is None:
        time.sleep(0.0001)
    return process.poll() is not None


def _limit_resources(pid: int, limits: Limits, file_mb: int) -> None:
    """The limit on CPU time also ends a program whose parent was killed."""
    if sys.platform != "linux":
        return
    cpu = math.ceil(limits.seconds) + 2
    for kind, most in (
        (resource.RLIMIT_AS, limits.memory_mb << 20),
        (resource.RLIMIT_CPU, cpu),
        (resource.RLIMIT_FSIZE, file_mb << 20),
        (resource.RLIMIT_CORE, 0),
    ):
        with suppress(ProcessLookupError, PermissionError):  # already gone, or already under a lower limit
            resource.prlimit(pid, kind, (most, most))


def _kill(process: Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
