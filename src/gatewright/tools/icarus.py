"""Command lines for Icarus Verilog 12.

Its stages are started directly. The `iverilog` driver would add a shell, and preprocess text that was already checked.
"""

import re
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from gatewright.core.errors import InfrastructureError
from gatewright.core.evidence import Diagnostic, Limits
from gatewright.core.record import replace
from gatewright.tools import cocotb_vpi
from gatewright.tools.install import Package, require
from gatewright.tools.process import Completed, Process, cpu_seconds, run

# Version 13 rejects testbenches that read a net before declaring it, which many do.
PACKAGE = Package("Icarus Verilog", "iverilog 12.*", "iverilog", "-V", r"Icarus Verilog version (12\.\d+)")
PREPROCESSED, PROGRAM = "preprocessed.sv", "simulation.vvp"
PLUSARGS = ".plusargs"  # one a line. As a file among a testbench's data, they go wherever it is run.
STALLED = "stopped advancing"

# What `iverilog -g2012 -gsupported-assertions` asks for.
_GENERATION = (
    *("2012", "no-specify", "supported-assertions", "xtypes", "io-range-error", "no-strict-ca-eval"),
    *("no-strict-expr-width", "shared-loop-index", "no-verilog-ams", "icarus-misc"),
)
_FILE_MB, _WAVEFORM_MB = 64, 4096
_ADVANCING = "was found to advance"
_SURELY_RESUMED, _LONGEST_SILENCE = 0.1, 5  # CPU seconds
_VPI_MODULES = ("system", "v2005_math", "v2009")
_MESSAGE = re.compile(
    r"^(?:ERROR: |SORRY: )?(\S+?):(\d+): +(?:(?:vvp\.tgt )?([Ee]rror|warning|sorry|): )?(.*)", re.MULTILINE
)
_PAUSE = r"\*\* VVP Stop\(0\) \*\*\n\*\* Flushing.*\n\*\* Current simulation time is (\d+) ticks.\n"
_RESUME = r"(?:> )?(?:cont\n)?(?:\*\* Continue \*\*\n)?"


def preprocess(folder: Path, files: Sequence[str], limits: Limits) -> Completed:
    """Leaves the text, with `line directives, in `PREPROCESSED`."""
    (folder / "macros.conf").write_text("D:__ICARUS__=1\n")
    return _run([_base() / "ivlpp", "-L", "-Fmacros.conf", f"-o{PREPROCESSED}", *files], folder, limits)


def compile_text(folder: Path, text: str, tops: Sequence[str], limits: Limits) -> Completed:
    """Compile preprocessed text into `PROGRAM`."""
    base = _base()
    configuration = [
        *(f"root:{top}" for top in tops),
        *(f"module:{base / module}.vpi" for module in _VPI_MODULES),
        *(f"generation:{flag}" for flag in _GENERATION),
        *(f"basedir:{base}", f"out:{PROGRAM}", "warnings:n", "iwidth:32", "widthcap:65536"),
    ]
    (folder / "compile.conf").write_text("\n".join(configuration) + "\n")
    (folder / "compiled.sv").write_text(text, encoding="utf-8")
    return _run([base / "ivl", "-Ccompile.conf", f"-C{base / 'vvp.conf'}", "--", "compiled.sv"], folder, limits)


def simulate(folder: Path, limits: Limits, *, waveform: bool = False, plusargs: Sequence[str] = ()) -> Completed:
    """Run `PROGRAM`, with the plusargs and cocotb tests that are in its folder. `$stop` does not end it."""
    installed, plusargs = require(PACKAGE), [*plusargs, *plusargs_in(folder)]
    python = cocotb_vpi.attachment(folder, plusargs) if (folder / cocotb_vpi.LAUNCH).exists() else None
    options, env, readable = python or ([], {}, [])
    vvp, started = installed.program("vvp"), time.monotonic()
    arguments = [*options, PROGRAM, "-vcd" if waveform else "-none", *(f"+{each}" for each in plusargs)]
    attempt = partial(
        run, readable=[installed.prefix, *readable], env=env, file_mb=_WAVEFORM_MB if waveform else _FILE_MB
    )
    watcher = _StallWatcher(limits.stall)
    done = attempt(
        [vvp, *arguments], folder, limits, watcher=None if python else watcher
    )  # Python would take its signal
    if watcher.interrupted and done.limit in (None, _ADVANCING):
        left = replace(limits, seconds=max(limits.seconds - (time.monotonic() - started), 0.01))
        # Unbuffered, so that the little that it prints is not lost if it never ends.
        done = attempt([vvp, "-i", *arguments], folder, left, watcher=lambda process, _: _resume(process))
    return replace(done, output=re.sub(rf"{_PAUSE}{_RESUME}|^VCD info: .*\n", "", done.output, flags=re.M))


def plusargs_in(folder: Path) -> list[str]:
    return (folder / PLUSARGS).read_text("utf-8").split("\n") if (folder / PLUSARGS).exists() else []


def diagnostics(output: str) -> tuple[Diagnostic, ...]:
    """A "sorry" is a warning here: the exit status tells whether it stopped the compiler."""
    found: list[Diagnostic] = []
    for file, line, kind, message in _MESSAGE.findall(output):
        if found and message.startswith(": "):
            found[-1] = replace(found[-1], message=f"{found[-1].message} {message[2:].strip()}")
        elif kind in ("warning", "sorry"):
            found.append(Diagnostic("warning", message, file, int(line), "unsupported" if kind == "sorry" else None))
        else:
            found.append(Diagnostic("error", message, file, int(line)))
    return tuple(dict.fromkeys(found))


class _StallWatcher:
    """Tells a zero-delay loop from a long run: on SIGINT, `vvp` reports its time and waits to be told to go on.

    A process that is paused midway can miss an event, so a run that was `interrupted` must give no verdict. That is
    why only one that has long written nothing is asked.
    """

    def __init__(self, patience: float) -> None:
        self.interrupted = 0.0  # its CPU time at the last signal
        self._patience = patience
        self._read, self._writes, self._ticks, self._since = 0, "0", b"", 0.0

    def __call__(self, process: Process, output: bytearray) -> str | None:
        spent = cpu_seconds(process.pid)
        for pause in re.finditer(_PAUSE.encode(), bytes(output[self._read :])) if self.interrupted else ():
            if not self._ticks:
                self._ticks, self._since = pause[1], self.interrupted
            elif pause[1] != self._ticks:
                return _ADVANCING
            elif spent - self._since >= self._patience:
                return f"{STALLED} at tick {int(pause[1])}, as in a zero-delay loop"
        self._read = len(output)
        _resume(process)
        if not self.interrupted:
            if (writes := _status(process.pid, "io", "syscw")) != self._writes:
                self._writes, self._since = writes, spent
            if spent - self._since < min(2 * self._patience, _LONGEST_SILENCE):
                return None
        # On a busy machine it may still be reading the last "cont", which a signal would garble.
        if spent - self.interrupted >= _SURELY_RESUMED and _handles_interrupts(process.pid):
            self.interrupted = spent
            process.send_signal(signal.SIGINT)
        return None


def _resume(process: Process) -> None:
    """From a pause or a `$stop`, if it comes to one."""
    assert process.stdin
    with suppress(BrokenPipeError):
        process.stdin.write(b"cont\n")


def _handles_interrupts(pid: int) -> bool:
    """While `vvp` is still loading, SIGINT would kill it."""
    return bool(int(_status(pid, "status", "SigCgt") or "0", 16) >> (signal.SIGINT - 1) & 1)


def _status(pid: int, file: str, field: str) -> str:
    """Empty where the system does not tell."""
    with suppress(OSError):
        if found := re.search(rf"^{field}:\s*(\w+)", Path(f"/proc/{pid}/{file}").read_text(), re.MULTILINE):
            return found[1]
    return ""


def _run(argv: list[Path | str], folder: Path, limits: Limits) -> Completed:
    return run(argv, folder, limits, readable=[require(PACKAGE).prefix])


@cache
def _base() -> Path:
    prefix = require(PACKAGE).prefix
    for pattern in ("lib*/ivl/ivl", "lib/*/ivl/ivl"):
        for compiler in prefix.glob(pattern):
            return compiler.parent
    raise InfrastructureError(f"the Icarus Verilog in {prefix} has no lib/ivl folder; take it off PATH")
