"""Start the next call's worker before the call comes, so that it has done its imports by then."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Self

import anyio
from anyio.abc import Process

_PASSED_ON = ("PATH", "HOME", "LANG", "LC_", "XDG_", "GATEWRIGHT_", "PYTHON", "SSL_CERT_", "LD_LIBRARY_PATH")


class Spare:
    """At most one worker that waits. If the server is killed, it leaves by itself, because its input ends."""

    def __init__(self) -> None:
        self._worker: Process | None = None
        self._starting = anyio.Lock()

    async def __aenter__(self) -> Self:
        await self.refill()
        return self

    async def __aexit__(self, *raised: object) -> None:
        if self._worker:
            with anyio.CancelScope(shield=True):
                with suppress(ProcessLookupError):
                    self._worker.kill()
                await self._worker.aclose()

    async def take(self) -> Process:
        """A worker that has had no call. The caller ends it."""
        worker, self._worker = self._worker, None
        if worker and worker.returncode is None:
            return worker
        if worker:
            await worker.aclose()
        return await _start()

    async def refill(self) -> None:
        async with self._starting:
            if not self._worker:
                with suppress(OSError):  # the call that needs one tries again
                    self._worker = await _start()


async def _start() -> Process:
    return await anyio.open_process([sys.executable, "-m", "gatewright.server.worker"], stderr=None, env=_environment())


def _environment() -> dict[str, str]:
    """A file list can quote any variable, so the worker gets only its own settings and paths into the project."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if (name.startswith(_PASSED_ON) and name != "GATEWRIGHT_BASE_URL")
        or Path(os.path.normpath(value)).is_relative_to(Path.cwd())
    }
    return kept | {"PYTHONSAFEPATH": "1"}  # else a project's .py files could be imported
