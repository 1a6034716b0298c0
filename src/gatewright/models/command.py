"""`command:`: a program of the user's that reads a prompt and writes a reply."""

import os
import subprocess
from tempfile import TemporaryFile

import anyio

from gatewright.core.errors import InfrastructureError
from gatewright.core.record import replace
from gatewright.models.child import process_group
from gatewright.models.exchange import Backend, Reply, Request, estimated_reply

MAX_OUTPUT_BYTES = 1 << 20
_LOOK_EVERY = 0.01


class Command(Backend):
    def __init__(self, argv: list[str]) -> None:
        self._argv = argv

    async def answer(self, request: Request, most_tokens: int) -> Reply:
        # Files, not pipes: the program need not read its prompt, and a child that it leaves cannot keep us waiting.
        with TemporaryFile() as prompt, TemporaryFile() as output, TemporaryFile() as errors:
            prompt.write(request.prompt.encode())
            prompt.seek(0)
            environment = os.environ | {"GATEWRIGHT_ROLE": request.role}
            process = None
            try:
                with process_group() as group:
                    process = subprocess.Popen(
                        self._argv, stdin=prompt, stdout=output, stderr=errors, env=environment, process_group=group
                    )
                    while process.poll() is None and os.fstat(output.fileno()).st_size <= MAX_OUTPUT_BYTES:
                        await anyio.sleep(_LOOK_EVERY)
            except OSError as error:
                raise InfrastructureError(f"could not start {self._argv[0]}: {error.strerror}") from None
            finally:
                if process:
                    process.kill()
                    process.wait()
            output.seek(0)
            written = output.read(MAX_OUTPUT_BYTES + 1)
            if process.returncode and len(written) <= MAX_OUTPUT_BYTES:
                errors.seek(max(0, errors.seek(0, os.SEEK_END) - (1 << 16)))
                last = (errors.read().strip() or written.strip()).decode(errors="replace").rpartition("\n")[2]
                raise InfrastructureError(f"it exited with status {process.returncode}" + (last and f": {last}"))
        reply = estimated_reply(request, written[:MAX_OUTPUT_BYTES].decode(errors="replace"))
        return replace(reply, cut_off=len(written) > MAX_OUTPUT_BYTES)
