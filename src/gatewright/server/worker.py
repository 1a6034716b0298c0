"""Carry out one call, in a process of its own that is fenced into the working folder."""

import logging
import os
import signal
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

import gatewright
from gatewright.core.errors import GatewrightError, InputError
from gatewright.core.fence import fence_in, require_inside
from gatewright.core.record import Record
from gatewright.core.settings import SIMULATORS, Settings, load_settings
from gatewright.server.answers import Answer
from gatewright.server.calls import TOOLS, Call

_PATHS = {"files", "testbench", "reference", "include_dirs", "candidates", "spec", "evidence_testbench", "answers"}


class Message(Record, frozen=True, omit_defaults=True):
    """A line from the worker to the server. The last has an answer or an error."""

    progress: str | None = None
    answer: dict[str, Any] | None = None
    error: str | None = None


def carry_out(tool: str, call: Call, tell: Callable[[str], None]) -> Answer:
    arguments = {name: value for name, value in msgspec.structs.asdict(call).items() if value not in ("", (), None)}
    for name in arguments.keys() & _PATHS:
        for path in [arguments[name]] if isinstance(arguments[name], str) else arguments[name]:
            if "\0" in path:
                raise InputError(f"{name}: a path cannot hold a null character")
            require_inside(path)
    arguments |= _safe_settings()
    if tool == "pick":
        return call.answer.of(gatewright.pick(**arguments))
    if tool == "fix":
        arguments["watch"] = lambda step: tell(step.summary)
    files = arguments.pop("files", ())
    lists = [name for name in files if name.lower().endswith(".f")]
    result = _function(tool)([name for name in files if name not in lists], file_lists=lists, **arguments)
    return call.answer.of(result)


def _function(tool: str) -> Any:
    if tool != "synthesise":
        return getattr(gatewright, tool)
    from gatewright.flows.optimize import synthesis_figures

    return synthesis_figures


def _safe_settings() -> dict[str, str]:
    """Not even the user's own model and programs are used: they are not confined, and would get the caller's text."""
    settings, home = load_settings({}), Path(Settings().home)
    for path in (home, *home.glob("*"), settings.out or home):  # a project may come with links there
        require_inside(path)
    simulator = settings.simulator if settings.simulator in SIMULATORS else "auto"
    return {"home": str(home), "model": "none", "simulator": simulator, "evaluator": ""}


def main() -> None:
    """The tool is the argument, and the call comes on stdin. What anything else prints goes to stderr."""
    wire = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    def send(**message: Any) -> None:
        wire.write(msgspec.json.encode(Message(**message)) + b"\n")

    class Progress(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            send(progress=record.getMessage())

    log = logging.getLogger("gatewright")
    log.addHandler(Progress())
    log.setLevel(logging.INFO)
    fence_in(Path.cwd(), Path(tempfile.gettempdir()))
    tool = sys.argv[1]
    try:
        call = msgspec.json.decode(sys.stdin.buffer.read(), type=TOOLS[tool])
        last = {"answer": msgspec.to_builtins(carry_out(tool, call, lambda text: send(progress=text)))}
    except GatewrightError as error:
        last = {"error": str(error).encode(errors="replace").decode()}
    except KeyboardInterrupt:
        sys.exit(130)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the server sends it on reading this
    send(**last)


if __name__ == "__main__":
    main()
