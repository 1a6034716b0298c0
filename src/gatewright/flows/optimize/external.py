"""The user's own flow as an evaluator: any command that prints JSON figures."""

import math
import os
import shlex
import shutil
import subprocess
import time
from contextlib import suppress
from tempfile import TemporaryFile

import msgspec

from gatewright.checks.netlist import specialised
from gatewright.core.contract import Parameters
from gatewright.core.errors import InputError
from gatewright.core.evidence import Cause, Evidence, Figure, Status
from gatewright.core.run import Run
from gatewright.core.source import Code
from gatewright.models.child import process_group
from gatewright.models.choice import redact
from gatewright.tools.process import scratch

STAGE = "evaluator"
EQUIVALENT = "equivalent"  # as a figure, 1 or 0

_TAIL = 1 << 20


def evaluator_command(command: str) -> list[str]:
    try:
        argv = shlex.split(command)
    except ValueError as error:
        raise InputError(f"--evaluator: {str(error).lower()}") from None
    if not argv or not shutil.which(argv[0]):
        raise InputError(f"--evaluator: there is no program '{''.join(argv[:1])}', or it is not executable")
    return argv


def run_evaluator(run: Run, design: Code, original: Code, top: str, parameters: Parameters) -> Evidence:
    """It needs licences and its own files, so it is not confined. The ledger cannot know what it reads either."""
    assert run.settings.evaluator
    sides = {"design/design.sv": design, "original/original.sv": original}
    files: dict[str, str | bytes] = {name: specialised(code.text, top, parameters) for name, code in sides.items()}
    files |= {
        f"{name.partition('/')[0]}/{data}": each for name, code in sides.items() for data, each in code.data.items()
    }
    seconds = min(run.settings.tool_timeout, run.deadline - time.time())
    with scratch(files) as folder, TemporaryFile() as output, TemporaryFile() as errors, process_group() as group:
        new, old = (str(folder / name) for name in sides)
        argv = [*evaluator_command(run.settings.evaluator), new, top, old]
        try:
            done = subprocess.run(
                argv, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, process_group=group, timeout=seconds
            )
        except subprocess.TimeoutExpired:
            return Evidence(STAGE, Status.UNKNOWN, "the evaluator ran out of time (--tool-timeout)", Cause.LIMIT)
        except OSError as error:
            raise InputError(f"--evaluator: could not start {argv[0]}: {error.strerror}") from None
        for file in (output, errors):
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
        printed, complaint = (file.read().decode(errors="replace").strip() for file in (output, errors))
    if done.returncode:
        last = redact((complaint or printed).rpartition("\n")[2])[:300]
        return Evidence(STAGE, Status.UNKNOWN, f"the evaluator exited with status {done.returncode}: {last}")
    if not (figures := _figures(printed)):
        return Evidence(STAGE, Status.UNKNOWN, "the evaluator's output does not end with a JSON object of figures")
    said = ", ".join(f"{name} {each.value:g} {each.unit}".rstrip() for name, each in figures.items())
    return Evidence(STAGE, Status.PASS, said, figures=figures)


def _figures(printed: str) -> dict[str, Figure]:
    """From the object that ends the output, which may follow a log. What is not a usable number is left out."""
    with suppress(msgspec.DecodeError):
        found = msgspec.json.decode(printed[printed.rfind("\n{") + 1 :], type=dict[str, object])
        units = msgspec.convert(found.get("units", {}), dict[str, str])
        return {
            name: Figure(float(value), units.get(name, ""))
            for name, value in found.items()
            if isinstance(value, bool if name == EQUIVALENT else int | float) and 0 <= value < math.inf
        }
    return {}
