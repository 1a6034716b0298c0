"""Carry out one call, in a process of its own that is fenced into the working folder."""

import logging
import os
import select
import signal
import sys
import tempfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec

import gatewright
from gatewright.core.errors import GatewrightError, InputError
from gatewright.core.fence import fence_in, require_inside
from gatewright.core.lifetime import whole_process
from gatewright.core.record import Record, replace
from gatewright.core.settings import SIMULATORS, Settings, load_settings
from gatewright.server.advice import for_caller
from gatewright.server.answers import Answer
from gatewright.server.calls import TOOLS, Call

_PATHS = {"files", "testbench", "reference", "include_dirs", "candidates", "spec", "evidence_testbench", "answers"}
_FLOWS = ("check", "equiv", "trace", "fix", "grade", "pick", "optimize")


class Order(Record, frozen=True):
    """All that the server sends to a worker."""

    tool: str
    call: dict[str, Any]
    scratch: str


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


def _await_order() -> Order:
    """Until it comes, load what it may need. Nothing here may read a file of the project or of the user."""
    from gatewright.checks.base import own_code

    own_code()  # evidence must name the code that was loaded, even if another version is installed meanwhile
    for module in ("jinja2", *(f"gatewright.flows.{name}" for name in _FLOWS)):
        if not select.select([sys.stdin], [], [], 0)[0]:
            import_module(module)
    if not (text := sys.stdin.buffer.read()):
        sys.exit(0)
    return msgspec.json.decode(text, type=Order)


@whole_process()
def main() -> None:
    """The order comes on stdin. What anything else prints goes to stderr."""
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
    try:
        order = _await_order()
        os.environ["TMPDIR"] = tempfile.tempdir = order.scratch
        fence_in(Path.cwd(), Path(order.scratch))
        call = msgspec.convert(order.call, TOOLS[order.tool])
        answer = carry_out(order.tool, call, lambda text: send(progress=text))
        last = {"answer": msgspec.to_builtins(replace(answer, summary=for_caller(answer.summary, call)))}
    except GatewrightError as error:
        last = {"error": for_caller(str(error), call).encode(errors="replace").decode()}
    except KeyboardInterrupt:
        sys.exit(130)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the server sends it on reading this
    send(**last)
    sys.exit(0)


if __name__ == "__main__":
    main()
