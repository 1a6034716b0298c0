"""Run cocotb tests through their own pytest runner, confined like any other program."""

import re
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gatewright.core.errors import InfrastructureError, InputError
from gatewright.core.evidence import Limits
from gatewright.tools import icarus
from gatewright.tools.confine import confinement
from gatewright.tools.install import require
from gatewright.tools.process import Completed, run

# A runner may draw its parameters at random, and evidence is kept by seed.
_PYTEST = "import random, sys, pytest; random.seed(int(sys.argv[1])); sys.exit(pytest.main(sys.argv[2:]))"
_MOUNT = re.compile(r"(?<![\w./}-])/(?=(?:code|src|rundir)\b)")


class Case(NamedTuple):
    name: str
    outcome: str  # passed, failure, error or skipped
    exception: str = ""
    message: str = ""
    traceback: str = ""


@cache
def version() -> str:
    from importlib import metadata

    try:
        metadata.version("pytest")
        return metadata.version("cocotb")
    except metadata.PackageNotFoundError:
        raise InputError("cocotb tests need two more packages: pip install 'cocotb>=2,<3' pytest") from None


def mounted(text: str, folder: Path) -> str:
    """A harness written for a container names /code, /src and /rundir, which here are in `folder`."""
    return _MOUNT.sub(lambda _: f"{folder}/", text)


def run_tests(folder: Path, runners: Sequence[str], env: Mapping[str, str], seed: int, limits: Limits) -> Completed:
    if confinement() == "none":
        raise InfrastructureError("cocotb tests are Python that may be anyone's, and nothing here can confine them")
    installed = require(icarus.PACKAGE)
    (folder / "pytest.ini").touch()  # or pytest would look for one above the folder
    return run(
        [sys.executable, "-c", _PYTEST, str(seed), "-x", "-q", "--tb=line", "-p", "no:cacheprovider", *runners],
        folder,
        limits,
        readable=[installed.prefix, Path(sys.prefix), Path(sys.base_prefix)],
        env={
            **{name: mounted(value, folder) for name, value in env.items()},
            "PATH": f"{installed.prefix / 'bin'}:/usr/bin:/bin",
            "COCOTB_RANDOM_SEED": str(seed),
            "PYTHONHASHSEED": "0",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "WAVES": "0",
        },
    )


def results(file: Path) -> list[Case]:
    """Empty if the file is missing or was cut short."""
    from xml.etree import ElementTree

    try:
        found = ElementTree.parse(file)
    except (OSError, ElementTree.ParseError):
        return []
    cases = []
    for case in found.iter("testcase"):
        fault = next((each for each in case if each.tag in ("failure", "error", "skipped")), None)
        if fault is None:
            cases.append(Case(case.get("name", ""), "passed"))
        else:
            kind = fault.get("type") or fault.get("error_type") or ""
            # The lines after the first quote the test's source, which no prompt may hold.
            said = (fault.get("message") or fault.get("error_msg") or "").partition("\n")[0][:500]
            cases.append(Case(case.get("name", ""), fault.tag, kind, said, fault.text or ""))
    return cases
