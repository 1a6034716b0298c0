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

EVALUATOR = "evaluator"  # as a stage, and as the engine of a proof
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
            return Evidence(EVALUATOR, Status.UNKNOWN, "the evaluator ran out of time (--tool-timeout)", Cause.LIMIT)
        except OSError as error:
            raise InputError(f"--evaluator: could not start {argv[0]}: {error.strerror}") from None
        for file in (output, errors):
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
        printed, complaint = (file.read().decode(errors="replace").strip() for file in (output, errors))
    if done.returncode:
        last = redact((complaint or printed).rpartition("\n")[2])[:300]
        return Evidence(EVALUATOR, Status.UNKNOWN, f"the evaluator exited with status {done.returncode}: {last}")
    if not (figures := _figures(printed)):
        wanted = f"a JSON object of figures, in which '{EQUIVALENT}' may only be true or false"
        return Evidence(EVALUATOR, Status.UNKNOWN, f"the evaluator's output does not end with {wanted}")
    said = ", ".join(f"{name} {each.value:g} {each.unit}".rstrip() for name, each in figures.items())
    return Evidence(EVALUATOR, Status.PASS, said, figures=figures)


def _figures(printed: str) -> dict[str, Figure]:
    """From the object that ends the output, which may follow a log. What is not a usable number is left out."""
    with suppress(msgspec.DecodeError):
        found = msgspec.json.decode(printed[printed.rfind("\n{") + 1 :], type=dict[str, object])
        units = msgspec.convert(found.get("units", {}), dict[str, str])
        verdict = msgspec.convert(found.pop(EQUIVALENT, None), bool | None)  # a 0 or a "no" must not go unheard
        numbers = {name: each for name, each in found.items() if isinstance(each, int | float)}
        usable = {name: each for name, each in numbers.items() if type(each) is not bool and 0 <= each < math.inf}
        usable |= {} if verdict is None else {EQUIVALENT: verdict}
        return {name: Figure(float(each), units.get(name, "")) for name, each in usable.items()}
    return {}
