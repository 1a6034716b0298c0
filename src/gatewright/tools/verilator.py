"""Command lines for Verilator, which is large and so is installed only on request."""

import re
from collections.abc import Sequence
from pathlib import Path

from gatewright.core.evidence import Diagnostic, Limits
from gatewright.core.record import replace
from gatewright.tools.install import Package, require
from gatewright.tools.process import Completed, run

PACKAGE = Package("Verilator", "verilator 5.*", "verilator", "--version", r"Verilator (5\.(?:0[3-9]|[1-9])\d+)")

# It has two states. Random values in place of x keep a design that relies on zeros from passing.
_BUILD = (
    *("--binary", "--timing", "--assert", "--quiet", "--x-assign", "unique", "--x-initial", "unique"),
    *("-Wno-fatal", "-Wno-lint", "-Wno-style", "-Wno-BLKANDNBLK", "--timescale", "1s/1s"),
    *("-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0", "--prefix", "simulation", "-o", "simulation"),
)
_MESSAGE = re.compile(r"^%Error(?:-\w+)?: (\S+?):(\d+):(?:\d+:)? (.*)", re.MULTILINE)


def compile_text(folder: Path, text: str, top: str, limits: Limits) -> Completed:
    installed = require(PACKAGE)
    (folder / "compiled.sv").write_text(text)
    readable = [installed.prefix, *(path for path in [Path("/usr/share/perl")] if path.exists())]
    return run(
        [installed.program("verilator"), *_BUILD, "--top-module", top, "compiled.sv"], folder, limits, readable=readable
    )


def simulate(folder: Path, limits: Limits, plusargs: Sequence[str] = ()) -> Completed:
    argv: list[Path | str] = [
        folder / "obj_dir/simulation",
        "+verilator+rand+reset+2",
        "+verilator+seed+1",
        "+verilator+quiet",
        *(f"+{each}" for each in plusargs),
    ]
    done = run(argv, folder, limits, readable=[require(PACKAGE).prefix])
    return replace(
        done, output=re.sub(r"^- \S+:\d+: (Second v|V)erilog \$finish.*\n", "", done.output, flags=re.MULTILINE)
    )


def errors(output: str) -> tuple[Diagnostic, ...]:
    return tuple(Diagnostic("error", message, file, int(line)) for file, line, message in _MESSAGE.findall(output))
