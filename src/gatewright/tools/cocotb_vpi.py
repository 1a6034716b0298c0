"""What Icarus needs in order to load cocotb, and the files in which cocotb tests leave their results."""

import sys
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from gatewright.core.errors import InfrastructureError
from gatewright.core.record import digest
from gatewright.tools.confine import confinement

LAUNCH = ".cocotb"  # in a simulation's folder, it names the root module and what is installed
ENTRY = "gatewright_cocotb"  # the Python module that cocotb starts from
RESULTS, WRITTEN = "results.xml", "written.txt"
EVERY_TEST = "gatewright_every_test"  # without this plusarg, the run ends with its first failure


class Attachment(NamedTuple):
    arguments: list[str]
    env: dict[str, str]
    readable: list[Path]


def attachment(folder: Path, plusargs: list[str]) -> Attachment:
    """The results of an earlier run in `folder` are removed."""
    if confinement() == "none":
        raise InfrastructureError("cocotb tests are Python that may be anyone's, and nothing here can confine them")
    for name in (RESULTS, WRITTEN):
        (folder / name).unlink(missing_ok=True)
    found = _installed()
    env = {
        "COCOTB_TOPLEVEL": (folder / LAUNCH).read_text().split()[0],
        "COCOTB_RANDOM_SEED": next((each[5:] for each in plusargs if each.startswith("seed=")), "0"),
        "COCOTB_MAX_FAILURES": str(int(EVERY_TEST not in plusargs)),
    }
    return found._replace(env=found.env | env)


def fingerprint() -> str:
    """Tests may import any installed package, such as a golden model, so their evidence ends with each change."""
    found = sorted(each for folder in _package_folders() for each in folder.glob("*.dist-info"))
    return digest([(each.name, each.stat().st_mtime_ns) for each in found])


def _package_folders() -> list[Path]:
    """Not all of `sys.path`, which may also hold the project, with its reference."""
    return [path.resolve() for path in map(Path, sys.path) if any(path.glob("*.dist-info"))]


@cache
def _installed() -> Attachment:
    from cocotb_tools import config
    from find_libpython import find_libpython

    if (library := find_libpython()) is None:
        raise InfrastructureError(f"cocotb needs a Python that has a shared library, and {sys.executable} has none")
    import_module("cocotb.regression")  # a confined run cannot store bytecode, so each would compile it again
    packages = _package_folders()
    entry = getattr(config, "pygpi_entry_point", None)
    env = {
        **({"GPI_USERS": f"{library};{entry()}"} if entry else {"LIBPYTHON_LOC": library}),
        "PYGPI_PYTHON_BIN": sys.executable,
        "PYTHONPATH": ":".join([".", *map(str, packages)]),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "PYTHONUNBUFFERED": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "COCOTB_TEST_MODULES": ENTRY,
        "COCOTB_RESULTS_FILE": RESULTS,
        "COCOTB_REWRITE_ASSERTION_FILES": f"*/{'?' * 32}/*.py",  # only the tests, whose folder is named by a digest
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "COCOTB_ANSI_OUTPUT": "0",
        "TOPLEVEL_LANG": "verilog",
    }
    readable = [Path(sys.prefix), Path(sys.base_prefix), Path(library).parent, *packages]
    return Attachment(["-m", str(config.lib_name_path("vpi", "icarus"))], env, readable)
