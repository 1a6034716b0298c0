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


class Tests(NamedTuple):
    passed: int
    failed: list[str]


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


def results(folder: Path) -> Tests:
    from xml.etree import ElementTree

    cases = [case for file in sorted(folder.rglob("*result*.xml")) for case in ElementTree.parse(file).iter("testcase")]
    faults = [(case, fault) for case in cases for fault in case if fault.tag in ("failure", "error")]
    return Tests(
        sum(all(child.tag not in ("failure", "error", "skipped") for child in case) for case in cases),
        [f"{case.get('name')}: {fault.get('error_msg') or fault.get('message') or 'failed'}" for case, fault in faults],
    )
