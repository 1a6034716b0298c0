"""What tool runs showed, and what a command answers."""

from enum import StrEnum
from typing import Literal

from gatewright.core.record import Record


class Status(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNKNOWN = "unknown"
    NOT_RUN = "not_run"
    ERROR = "error"  # the user's input or oracle is broken
    INFRASTRUCTURE_ERROR = "infrastructure_error"


class Basis(StrEnum):
    """What a result rests on."""

    PROOF = "proof"
    TESTBENCH = "testbench"
    SIMULATION = "simulation"
    CONSENSUS = "consensus"


class Cause(StrEnum):
    """Why evidence is not a pass."""

    COMPILE = "compile_error"
    INTERFACE = "interface"
    TAMPERING = "tampering"
    MISMATCH = "mismatch"
    WATCHDOG = "watchdog"  # the testbench gave up waiting
    LIMIT = "limit"  # our own limit on time, memory or output
    UNSUPPORTED = "unsupported"
    UNREADABLE = "unreadable"
    UNCHECKED = "unchecked"  # the testbench found no fault, but its checks were not made or not heeded
    UNSYNTHESISABLE = "unsynthesisable"


class Limits(Record, frozen=True):
    """What one program may use. `stall` is how long a simulation may spend without advancing its own time."""

    seconds: float = 120
    stall: float = 5
    memory_mb: int = 4096
    output_mb: int = 16
    proof: float = 20  # seconds for the solver to compare two designs
    grace: float = 0  # so much waiting for a processor is left out of `seconds`, and more is the machine's fault

    def within(self, other: "Limits") -> bool:
        return all(getattr(self, name) <= getattr(other, name) for name in self.__struct_fields__)


class Diagnostic(Record, frozen=True):
    severity: Literal["error", "warning", "note"]
    message: str
    file: str | None = None
    line: int | None = None
    rule: str | None = None
    column: int | None = None

    @property
    def sentence(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" if self.file else self.message

    def __str__(self) -> str:
        """As compilers write it, so that editors and CI services can follow it."""
        place = f"{self.file}:{self.line or 1}:{self.column or 1}: " if self.file else ""
        return f"{place}{self.severity}: {self.message}" + (f" [{self.rule}]" if self.rule else "")


class Figure(Record, frozen=True):
    value: float
    unit: str
    out_of: float | None = None


class Evidence(Record, frozen=True):
    """What one check showed about one candidate. Only checks make it."""

    stage: str
    status: Status
    summary: str
    cause: Cause | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    figures: dict[str, Figure] = {}
    excerpt: tuple[str, ...] = ()  # the few lines of output that a reader needs
    artifacts: dict[str, str] = {}  # text by file name
    engine: str | None = None
    seed: int | None = None
    toolchain: str = ""
    seconds: float = 0
    name: str | None = None  # of the test, where a stage has several


class Result(Record, frozen=True, kw_only=True):
    """The fields that every command answers with."""

    status: Status
    summary: str
    basis: Basis | None = None
    run: str | None = None
    out: str | None = None  # the folder that holds the run's files

    def __bool__(self) -> bool:
        """Or `assert check(...)` would hold for a design that fails."""
        return self.status is Status.PASS
