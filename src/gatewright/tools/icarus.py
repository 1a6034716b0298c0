"""Command lines for Icarus Verilog 12.

Its stages are started directly. The `iverilog` driver would add a shell, and preprocess text that was already checked.
"""

import re
import signal
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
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
_SURELY_RESUMED = 0.1  # CPU seconds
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
    done = run(
        [
            installed.program("vvp"),
            *options,
            PROGRAM,
            "-vcd" if waveform else "-none",
            *(f"+{each}" for each in plusargs),
        ],
        folder,
        limits,
        readable=[installed.prefix, *readable],
        env=env,
        watcher=None if python else _StallWatcher(limits.stall),  # Python would take its signal
        file_mb=_WAVEFORM_MB if waveform else _FILE_MB,
    )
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
    """Tells a zero-delay loop from a long run: on SIGINT, `vvp` reports its time and waits to be told to go on."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._read = 0
        self._ticks = b""
        self._since = self._interrupted = 0.0

    def __call__(self, process: Process, output: bytearray) -> str | None:
        for pause in re.finditer(_PAUSE.encode(), bytes(output[self._read :])):
            if pause[1] != self._ticks:
                self._ticks, self._since = pause[1], cpu_seconds(process.pid)
            elif cpu_seconds(process.pid) - self._since >= self._patience:
                return f"{STALLED} at tick {int(pause[1])}, as in a zero-delay loop"
        self._read = len(output)
        assert process.stdin
        with suppress(BrokenPipeError):
            process.stdin.write(b"cont\n")
        # On a busy machine it may still be reading the last "cont", which a signal would garble.
        spent = cpu_seconds(process.pid)
        if spent - self._interrupted >= _SURELY_RESUMED and _handles_interrupts(process.pid):
            self._interrupted = spent
            process.send_signal(signal.SIGINT)
        return None


def _handles_interrupts(pid: int) -> bool:
    """While `vvp` is still loading, SIGINT would kill it."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False
    caught = re.search(r"^SigCgt:\s*(\w+)", status, re.MULTILINE)
    return bool(caught and int(caught[1], 16) >> (signal.SIGINT - 1) & 1)


def _run(argv: list[Path | str], folder: Path, limits: Limits) -> Completed:
    return run(argv, folder, limits, readable=[require(PACKAGE).prefix])


@cache
def _base() -> Path:
    prefix = require(PACKAGE).prefix
    for pattern in ("lib*/ivl/ivl", "lib/*/ivl/ivl"):
        for compiler in prefix.glob(pattern):
            return compiler.parent
    raise InfrastructureError(f"the Icarus Verilog in {prefix} has no lib/ivl folder; take it off PATH")
