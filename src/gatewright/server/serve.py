"""The server: list the tools, and give each call to a worker that can be watched and stopped."""

import os
import signal
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import anyio
import msgspec
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from gatewright.core.errors import InputError
from gatewright.core.version import __version__
from gatewright.server.calls import TOOLS, Call
from gatewright.server.schema import schema_of
from gatewright.server.spare import Spare
from gatewright.server.worker import Message, Order

_INSTRUCTIONS = (
    "Verilog and SystemVerilog checked by real simulators and solvers. Paths are relative to the project's folder; "
    "with none, its gatewright.toml applies. Only status `pass` is a pass; `basis` says what it rests on."
)
_AT_ONCE = 4
_HEARTBEAT, _GRACE, _OVERTIME = 2, 5, 60  # seconds
_LONGEST_MESSAGE = 16 << 20

Tell = Callable[[str], Awaitable[None]]


def serve() -> None:
    """Over stdin and stdout, until stdin ends. The working folder is the only one that a call can use."""
    if Path.home().resolve().is_relative_to(Path.cwd()):
        raise InputError(f"{Path.cwd()}: an agent could read all of your files here; name a project's folder")
    anyio.run(_serve)


async def _serve() -> None:
    spare = Spare()
    server: Server[Any] = Server(
        "gatewright",
        version=__version__,
        instructions=_INSTRUCTIONS,
        on_list_tools=_list_tools,
        on_call_tool=partial(_call_tool, anyio.Semaphore(_AT_ONCE), spare),
    )
    interrupted = False
    with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, signal.SIGHUP) as signals:
        async with stdio_server() as (reading, writing):
            async with spare, anyio.create_task_group() as tasks:

                async def until_stdin_ends() -> None:
                    await server.run(reading, writing, server.create_initialization_options())
                    tasks.cancel_scope.cancel()

                tasks.start_soon(until_stdin_ends)
                await anext(signals)
                tasks.cancel_scope.cancel()
                interrupted = True
            if interrupted:  # the workers have ended, but the thread that reads stdin cannot be stopped
                os._exit(130)


async def _list_tools(context: ServerRequestContext[Any], page: object) -> types.ListToolsResult:
    harmless = types.ToolAnnotations(destructive_hint=False, open_world_hint=False)
    return types.ListToolsResult(
        tools=[
            types.Tool(
                name=name,
                description=call.__doc__,
                input_schema=schema_of(call),
                output_schema=schema_of(call.answer),
                annotations=harmless,
            )
            for name, call in TOOLS.items()
        ]
    )


async def _call_tool(
    slots: anyio.Semaphore, spare: Spare, context: ServerRequestContext[Any], asked: types.CallToolRequestParams
) -> types.CallToolResult:
    """A design that fails is an answer. An error is a call that could not be carried out."""
    if asked.name not in TOOLS:
        return _refusal(f"there is no tool {asked.name!r}; there are {', '.join(TOOLS)}")
    try:
        call = _read_call(TOOLS[asked.name], asked.arguments or {})
    except msgspec.ValidationError as error:
        return _refusal(str(error).replace("`$.", "`"))
    numbers, started = count(1), time.monotonic()

    async def tell(text: str) -> None:
        await context.session.report_progress(next(numbers), message=text)

    async def beat() -> None:
        while True:
            await tell(f"{asked.name}: {time.monotonic() - started:.0f} s")
            await anyio.sleep(_HEARTBEAT)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(beat)
        async with slots:
            last = await _work(spare, asked.name, call, tell)
        tasks.cancel_scope.cancel()
    await spare.refill()  # only now, or it would compete with the call for a processor
    if last.answer is None:
        return _refusal(last.error or "Gatewright itself failed; the server's stderr has the cause")
    text = types.TextContent(type="text", text=msgspec.json.encode(last.answer).decode())
    return types.CallToolResult(content=[text], structured_content=last.answer)


def _read_call(shape: type[Call], arguments: dict[str, Any]) -> Call:
    """Models often give one string for a list of them, and null for what they leave out."""
    lists = {name for name, each in schema_of(shape)["properties"].items() if each.get("type") == "array"}
    given = {name: [value] if name in lists and isinstance(value, str) else value for name, value in arguments.items()}
    return msgspec.convert({name: value for name, value in given.items() if value is not None}, shape)


def _refusal(text: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=True)


async def _work(spare: Spare, tool: str, call: Call, tell: Tell) -> Message:
    """The worker's last message."""
    with tempfile.TemporaryDirectory(prefix="gatewright-", ignore_cleanup_errors=True) as scratch:
        worker = await spare.take()
        assert worker.stdin and worker.stdout
        lines = BufferedByteReceiveStream(worker.stdout)
        try:
            with anyio.fail_after(call.timeout + _OVERTIME):
                await worker.stdin.send(msgspec.json.encode(Order(tool, msgspec.to_builtins(call), scratch)))
                await worker.stdin.aclose()
                while True:
                    message = msgspec.json.decode(await lines.receive_until(b"\n", _LONGEST_MESSAGE), type=Message)
                    if message.progress is None:
                        return message
                    await tell(message.progress)
        except TimeoutError:
            return Message(error=f"no answer within the timeout of {call.timeout:g} s")
        except (anyio.IncompleteRead, anyio.BrokenResourceError):
            return Message()
        finally:
            await _end(worker)


async def _end(worker: Process) -> None:
    """It first gets the time to end the programs that it has started."""
    with anyio.move_on_after(_GRACE, shield=True):
        with suppress(ProcessLookupError):
            worker.terminate()
        await worker.aclose()  # which kills it once that time is up
