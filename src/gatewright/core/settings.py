"""Settings, from options, then `GATEWRIGHT_*`, the project's `gatewright.toml`, and the user's."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypedDict

import msgspec
from msgspec import Meta
from platformdirs import user_config_path

from gatewright.core.errors import InputError
from gatewright.core.evidence import Limits
from gatewright.core.fence import unfenced
from gatewright.core.home import DEFAULT_HOME
from gatewright.core.project import CONTRACT_KEYS, FILE_NAME, read_toml
from gatewright.core.record import Record, replace
from gatewright.core.source import StrPath

Count = Annotated[int, Meta(gt=0)]
Amount = Annotated[float, Meta(gt=0, le=1e9)]
Goal = Literal["area", "delay", "balanced", "gemm"]
Fpga = Literal["ice40", "xilinx"]
SkillMode = Literal["evolved", "fixed", "none"]

SIMULATORS = ("auto", "icarus", "verilator")  # and command:PROGRAM
# A project's file may be a stranger's, so it cannot choose where a design is sent or written, or what is read or run.
USER_ONLY = frozenset(
    {"evaluator", "model", "base_url", "scheduler", "home", "out", "skills_dir", "lint", "simulator", "readable"}
)
_PATHS = ("home", "out", "liberty", "skills_dir")  # no shell expands a ~ that stands in a file
_HARMLESS = {"model": ("none", "local"), "simulator": SIMULATORS}


class Settings(Record, frozen=True, forbid_unknown_fields=True):
    home: str = DEFAULT_HOME
    out: str | None = None
    jobs: Count | None = None
    seed: Annotated[int, Meta(ge=0, lt=1 << 31)] = 0
    timeout: Amount | None = None
    tool_timeout: Amount = Limits().seconds
    proof_timeout: Amount = Limits().proof
    tool_memory: Count = Limits().memory_mb
    simulator: str = "auto"
    scheduler: str | None = None
    model: str = "local"
    base_url: str | None = None
    max_requests: Count = 40
    max_tokens: Count = 500_000
    max_cost: Amount = 5
    reply_tokens: Count = 16_000
    goal: Goal | None = None
    weights: str | None = None  # FIGURE=NUMBER,...
    max_area: Amount | None = None
    max_delay: Amount | None = None
    liberty: str | None = None
    fpga: Fpga | None = None
    evaluator: str | None = None
    skills: SkillMode = "evolved"
    skills_dir: str | None = None
    lint: str | None = None
    readable: str | None = None  # folders outside a project that its file may name, as in PATH
    spec_encoding: str | None = None
    chosen: frozenset[str] = frozenset()  # the names of those that somebody set; it cannot itself be set
    by_project: frozenset[str] = frozenset()  # likewise, of those that are as the project's file set them

    def with_defaults(self, **defaults: object) -> Self:
        """A command's own defaults, for the settings that nobody chose."""
        return replace(self, **{name: value for name, value in defaults.items() if name not in self.chosen})

    @property
    def workers(self) -> int:
        usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.jobs or usable or 1

    @property
    def limits(self) -> Limits:
        return Limits(seconds=self.tool_timeout, memory_mb=self.tool_memory, proof=self.proof_timeout)


class Options(TypedDict, total=False):
    """`Settings` as the keyword arguments of every command."""

    home: StrPath
    out: StrPath
    jobs: int
    seed: int
    timeout: float
    tool_timeout: float
    proof_timeout: float
    tool_memory: int
    simulator: str
    scheduler: str
    model: str
    base_url: str
    max_requests: int
    max_tokens: int
    max_cost: float
    reply_tokens: int
    goal: Goal
    weights: str
    max_area: float
    max_delay: float
    liberty: StrPath
    fpga: Fpga
    evaluator: str
    skills: SkillMode
    skills_dir: StrPath
    lint: str
    readable: str
    spec_encoding: str


def load_settings(options: Options) -> Settings:
    project = {name: value for name, value in read_toml(Path(FILE_NAME)).items() if name not in CONTRACT_KEYS}
    for name in sorted(USER_ONLY & project.keys()):
        if project[name] not in _HARMLESS.get(name, ()):
            raise InputError(
                f"{FILE_NAME}: a project's file may not set '{name}' to {project[name]!r}; "
                f"use the option, GATEWRIGHT_{name.upper()} or {_user_file()}"
            )
    with unfenced():
        own = read_toml(_user_file())
    layers = {
        str(_user_file()): own,
        FILE_NAME: project,
        "GATEWRIGHT_* variables": {
            name: value for name in Settings.__struct_fields__ if (value := os.getenv(f"GATEWRIGHT_{name.upper()}"))
        },
        "options": {
            name: os.fspath(value) if isinstance(value, os.PathLike) else value
            for name, value in options.items()
            if value is not None
        },
    }
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for origin, layer in layers.items():
        values |= layer
        origins |= dict.fromkeys(layer, origin)
        try:
            settings = msgspec.convert(values, Settings, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"{origin}: {str(error).replace('`$.', '`')}") from None
    if settings.simulator not in SIMULATORS and not settings.simulator.startswith("command:"):
        raise InputError(f"--simulator {settings.simulator}: expected {', '.join(SIMULATORS)} or command:PROGRAM")
    paths = {name: getattr(settings, name) for name in _PATHS if getattr(settings, name)}
    if odd := next((name for name, path in paths.items() if "\0" in path), None):
        raise InputError(f"{origins[odd]}: '{odd}' cannot hold a null character")
    expanded = {name: os.path.expanduser(path) for name, path in paths.items()}  # noqa: PTH111 (never raises)
    by_project = frozenset(name for name, origin in origins.items() if origin == FILE_NAME)
    return replace(settings, **expanded, chosen=frozenset(values), by_project=by_project)


def _user_file() -> Path:
    return user_config_path("gatewright") / FILE_NAME
