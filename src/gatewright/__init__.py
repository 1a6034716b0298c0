"""Gatewright turns a written specification into Verilog that comes with evidence.

Each command is one function here, returning the object that `--json` prints. They load on first use.
"""

import logging
from importlib import import_module
from typing import TYPE_CHECKING

from gatewright.core.version import __version__

if TYPE_CHECKING:
    from gatewright import bench, learn, skills
    from gatewright.flows.build import build
    from gatewright.flows.check import check
    from gatewright.flows.doctor import doctor
    from gatewright.flows.equiv import equiv
    from gatewright.flows.example import example
    from gatewright.flows.fix import fix
    from gatewright.flows.grade import grade
    from gatewright.flows.optimize import optimize
    from gatewright.flows.pick import pick
    from gatewright.flows.prune import prune
    from gatewright.flows.report import report
    from gatewright.flows.runs import runs
    from gatewright.flows.testbench import testbench
    from gatewright.flows.trace import trace

__all__ = [
    "__version__",
    "bench",
    "build",
    "check",
    "doctor",
    "equiv",
    "example",
    "fix",
    "grade",
    "learn",
    "optimize",
    "pick",
    "prune",
    "report",
    "runs",
    "skills",
    "testbench",
    "trace",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())  # not even a warning is printed unasked


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'gatewright' has no attribute {name!r}")
    if name in ("bench", "learn", "skills"):
        return import_module(f"gatewright.{name}")
    return getattr(import_module(f"gatewright.flows.{name}"), name)
