"""Worker processes on this machine. Our parser holds the interpreter's lock, so threads would take turns."""

import faulthandler
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from gatewright.tools.process import kill_all

_IDLE_SECONDS = 60  # a worker then leaves
_SAFE_PATH = "PYTHONSAFEPATH"  # without it, a new Python imports from the working folder, which may be a stranger's

_nowhere: int | None = None  # the null device, opened only in a worker
_employer: int | None = None  # the process that started the workers; a fork inherits only their dead ends


def local_workers(count: int) -> Executor:
    """The same processes from call to call, or new ones if one has died. Threads, where there can be none."""
    import multiprocessing

    global _employer
    _employer = _employer or os.getpid()
    if _employer != os.getpid() or multiprocessing.current_process().daemon:
        return _threads(count, os.getpid())
    # Unlike multiprocessing, it does not run the caller's script again in each worker.
    import loky  # type: ignore[import-untyped]

    _start_trackers()
    executor: Executor = loky.get_reusable_executor(
        count, timeout=_IDLE_SECONDS, initializer=_become_worker, initargs=(os.getpid(),), env={_SAFE_PATH: "1"}
    )
    return executor


@cache
def _start_trackers() -> None:
    """The two processes that a pool also starts. They can be given no environment of their own."""
    from multiprocessing import resource_tracker

    from loky.backend.resource_tracker import ensure_running  # type: ignore[import-untyped]

    before = os.getenv(_SAFE_PATH)
    os.environ[_SAFE_PATH] = "1"
    try:
        ensure_running()
        resource_tracker.ensure_running()
    finally:
        if before is None:
            del os.environ[_SAFE_PATH]
        else:
            os.environ[_SAFE_PATH] = before


def end_workers(executor: Executor) -> None:
    """End them now, with the programs that they started."""
    if not isinstance(executor, ThreadPoolExecutor):
        executor.shutdown(kill_workers=True)  # type: ignore[call-arg]


@cache
def _threads(count: int, owner: int) -> Executor:
    return ThreadPoolExecutor(count)


@contextmanager
def or_die_after(seconds: float) -> Iterator[None]:
    """End a worker process that is stuck in the parser, which no signal handler could interrupt."""
    if _nowhere is None:
        yield
        return
    faulthandler.dump_traceback_later(seconds, exit=True, file=_nowhere)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def _become_worker(parent: int) -> None:
    global _nowhere
    _nowhere = os.open(os.devnull, os.O_WRONLY)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the command, which then ends its workers
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()


def _follow(parent: int) -> None:
    """Outlive no command, even one that was killed."""
    while os.getppid() == parent:
        time.sleep(0.5)
    kill_all()
    os._exit(1)
