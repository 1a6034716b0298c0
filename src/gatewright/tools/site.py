"""`--simulator command:...`: a simulator of the user's own, which needs its licences and so runs unconfined."""

import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from gatewright.core.errors import InputError
from gatewright.core.evidence import Limits
from gatewright.tools.process import Completed, run

FILE = "bench.sv"


def command_of(simulator: str) -> tuple[str, ...]:
    """It will run in another folder, so each word that names a file here becomes a full path."""
    try:
        program, *words = shlex.split(simulator.removeprefix("command:"))
    except ValueError:
        raise InputError(f"--simulator {simulator}: expected command:PROGRAM, with its arguments if any") from None
    if (found := shutil.which(os.path.expanduser(program))) is None:  # noqa: PTH111 (never raises)
        raise InputError(f"--simulator: {program} is not a program that can be run")
    files = (str(Path(word).absolute()) if os.path.isfile(word) else word for word in words)  # noqa: PTH113
    return str(Path(found).absolute()), *files


def simulate(command: Sequence[str], folder: Path, top: str, plusargs: Sequence[str], limits: Limits) -> Completed:
    """The command compiles `FILE` and runs it."""
    return run([*command, FILE, top, *(f"+{each}" for each in plusargs)], folder, limits, trusted=True)
