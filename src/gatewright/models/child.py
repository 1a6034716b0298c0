"""Hold the programs that serve a model, which need the user's files and network and so run unconfined."""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def process_group() -> Iterator[int]:
    """A group whose programs end with this block, or with this process however it dies.

    Its leader waits on a pipe that only we hold, and kills the group when that closes.
    """
    with subprocess.Popen(
        ["/bin/sh", "-c", "trap '' HUP TTIN TTOU; read _; kill -s KILL 0"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,
    ) as leader:
        try:
            yield leader.pid
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(leader.pid, signal.SIGKILL)
