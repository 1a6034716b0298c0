"""What a check is, and the key of its evidence."""

import os
import time
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Protocol

import pyslang

from gatewright.core.errors import InfrastructureError
from gatewright.core.evidence import Cause, Evidence, Limits, Status
from gatewright.core.record import Record, digest, replace
from gatewright.hdl.unit import SourceError
from gatewright.tools.install import Package, require


class Check(Record, frozen=True):
    """A question for the tools. Its fields are all that it reads, so they key its evidence, and it can run anywhere."""

    stage: ClassVar[str]

    def packages(self) -> tuple[Package, ...]:
        """The programs that it may run."""
        raise NotImplementedError

    def run(self, limits: Limits) -> Evidence:
        raise NotImplementedError

    def family(self) -> object:
        """Equal for checks that are quicker in one batch, as those that share a testbench are."""
        return None

    def likeness(self) -> str | None:
        """Equal only for checks whose evidence is the same, unless it names a line of the design."""
        return None

    def evidence(self, status: Status, summary: str, **details: Any) -> Evidence:
        return Evidence(self.stage, status, summary, **details)

    def key(self) -> str:
        return digest(type(self).__name__, self, toolchain(self.packages()))


class Runner(Protocol):
    def one(self, check: Check, /) -> Evidence: ...


def execute(check: Check, limits: Limits) -> Evidence:
    """Run a check here. A failure of the machine becomes evidence of that kind."""
    started = time.monotonic()
    try:
        found = check.run(limits)
    except SourceError as error:
        found = check.evidence(Status.FAIL, str(error), cause=Cause.COMPILE, diagnostics=(error.diagnostic,))
    except (InfrastructureError, OSError) as error:
        found = check.evidence(Status.INFRASTRUCTURE_ERROR, str(error))
    return replace(found, toolchain=toolchain(check.packages()), seconds=round(time.monotonic() - started, 3))


@cache
def toolchain(packages: tuple[Package, ...]) -> str:
    return digest([(package.program, require(package).version) for package in packages], own_code())[:16]


@cache
def own_code() -> str:
    """The code that decides a verdict, and the parser under it. Our own version number would miss an edit."""
    root = Path(__file__).parent.parent
    files = [
        f"{folder}/{name}"  # `Path.rglob` takes several times as long, and every command waits for this
        for layer in ("checks", "hdl", "tools")
        for folder, _, names in os.walk(root / layer)
        for name in names
        if name.endswith((".py", ".j2"))
    ]
    return digest([Path(file).read_text("utf-8") for file in sorted(files)], vars(pyslang)["__version__"])
