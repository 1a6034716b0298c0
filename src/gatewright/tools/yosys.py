"""Command lines for Yosys and its ABC."""

import re
from pathlib import Path

from gatewright.core.evidence import Diagnostic, Limits
from gatewright.tools.install import Package, require
from gatewright.tools.process import Completed, run

PACKAGE = Package("Yosys", "yosys 0.69.*", "yosys", "-V", r"Yosys (0\.(?:69|[7-9]\d)\S*)", without=("graphviz",))

_MESSAGE = re.compile(r"^(?:(\S+?):(\d+)(?::\d+)?: )?(error|ERROR): (.*)", re.MULTILINE)


def run_script(folder: Path, script: str, limits: Limits) -> Completed:
    """Names and values from a design belong in its Verilog files, never in `script`."""
    installed = require(PACKAGE)
    (folder / "script.ys").write_text(script)
    argv: list[Path | str] = [installed.program("yosys"), "-Q", "-T", "-s", "script.ys"]
    # Yosys hangs on ABC's prompt if the path of its temporary script does not fit in one line there.
    return run(argv, folder, limits, readable=[installed.prefix], env={"TMPDIR": "."})


def errors(output: str) -> tuple[Diagnostic, ...]:
    found = [
        Diagnostic("error", text, file or None, int(line or 0) or None)
        for file, line, _, text in _MESSAGE.findall(output)
    ]
    return tuple(dict.fromkeys([error for error in found if error.file] or found))


def problems(output: str, kind: str) -> list[str]:
    """The warnings of the `check` command that begin with `kind`, each with its indented details."""
    return re.findall(rf"^Warning: ({kind}.*(?:\n +.*)*)", output, re.MULTILINE)
