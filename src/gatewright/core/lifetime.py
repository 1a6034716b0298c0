"""Spare a process that does one job the collector's passes over its imports, and taking them apart at its end."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def whole_process() -> Iterator[None]:
    """Around all that a program does, up to its `sys.exit`.

    Threads are still waited for, and each `atexit` handler that is registered inside still runs.
    """
    status: object = None

    @atexit.register
    def leave() -> None:
        if isinstance(status, int):
            with suppress(OSError, ValueError):  # Python's own exit then reports it
                for stream in filter(None, (sys.stdout, sys.stderr)):
                    stream.flush()
                os._exit(status)

    gc.set_threshold(50_000)
    try:
        yield
    except SystemExit as ending:
        status = ending.code
        raise
