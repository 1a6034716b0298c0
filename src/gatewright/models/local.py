"""`local`: llama.cpp on loopback, started for the first request and stopped with the run."""

import logging
import os
import secrets
import socket
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import anyio
import httpx2

from gatewright.core.errors import InfrastructureError
from gatewright.models.child import process_group
from gatewright.models.choice import Choice
from gatewright.models.exchange import Backend, Reply, Request
from gatewright.models.hosted import Hosted
from gatewright.models.weights import fetch
from gatewright.tools.install import Package, require

log = logging.getLogger(__name__)

PACKAGE = Package("llama.cpp", "llama.cpp >=9000", "llama-server", "--version", r"version: b?(9\d{3}|\d{5,})")
SLOTS, CONTEXT_PER_SLOT = 2, 24576
_LOADING_SECONDS = 600


class Local(Backend):
    def __init__(self, choice: Choice) -> None:
        self._choice = choice
        self._held = ExitStack()
        self._starting = anyio.Lock()
        self._server: Hosted | None = None

    async def answer(self, request: Request, most_tokens: int) -> Reply:
        async with self._starting:
            self._server = self._server or await self._start()
        return await self._server.answer(request, most_tokens)

    def close(self) -> None:
        self._held.close()

    def _gather(self) -> tuple[Path, Path]:
        weights = self._choice.file or fetch(self._choice.argument)
        return require(PACKAGE).program(PACKAGE.program), weights

    async def _start(self) -> Hosted:
        program, weights = await anyio.to_thread.run_sync(self._gather, abandon_on_cancel=True)
        log.info("Loading %s into llama.cpp", weights.name)
        port, key = _free_port(), secrets.token_hex(16)  # the key keeps out other users and web pages
        # LLAMA_ARG_* could open the server to the network, or switch on its tools.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("LLAMA_")}
        messages = self._held.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        server = subprocess.Popen(
            [
                *(program, "--model", weights, "--host", "127.0.0.1", "--port", str(port), "--offline", "--no-webui"),
                *("--parallel", str(SLOTS), "--ctx-size", str(SLOTS * CONTEXT_PER_SLOT)),
            ],
            env=environment | {"LLAMA_API_KEY": key},
            stdin=subprocess.DEVNULL,
            stdout=messages,
            stderr=messages,
            process_group=self._held.enter_context(process_group()),
        )
        self._held.callback(server.wait)
        self._held.callback(server.kill)
        url = f"http://127.0.0.1:{port}/v1"
        async with httpx2.AsyncClient(trust_env=False) as http:
            with anyio.move_on_after(_LOADING_SECONDS):
                while server.poll() is None:
                    with suppress(httpx2.TransportError):
                        if (await http.get(f"{url}/health")).is_success:
                            return Hosted("openai", "local", key, url, patience=None)
                    await anyio.sleep(0.1)
        messages.seek(0)
        errors = [line for line in messages.read().decode(errors="replace").splitlines() if "error" in line.lower()]
        self._held.close()
        cause = errors[0] if errors else "it may need more memory than this machine has"
        raise InfrastructureError(f"llama.cpp could not load {weights.name}: {cause}")


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
