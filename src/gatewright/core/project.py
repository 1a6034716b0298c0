"""The contract that a project keeps in its `gatewright.toml`, as the keyword arguments that it stands for."""

import glob
import os
from pathlib import Path
from typing import Any

import msgspec

from gatewright.core.errors import InputError
from gatewright.core.fence import require_inside
from gatewright.core.record import Record
from gatewright.core.source import StrPath, read_source

FILE_NAME = "gatewright.toml"
ALLOW = "to allow it, name its folder in GATEWRIGHT_READABLE"

Bounds = tuple[Path, ...]  # the folders that a project's file may lead to; none means no limit

_Texts = str | list[str] | None
_Table = dict[str, str | int | float]


class _Project(Record, frozen=True, omit_defaults=True):
    """It may be a stranger's, so it holds nothing that is run unconfined or that says where a design goes."""

    files: _Texts = None
    file_lists: _Texts = None
    libraries: _Texts = None
    include_dirs: _Texts = None
    data: _Texts = None
    testbench: _Texts = None
    reference: _Texts = None
    header: str | None = None
    spec: str | None = None
    top: str | None = None
    defines: _Texts | _Table = None
    passes: str | None = None
    fails: str | None = None
    test: list[str | dict[str, Any]] | None = None
    plusargs: _Texts = None
    parameters: str | _Table | list[str | _Table] | None = None
    clock: _Texts = None
    reset: _Texts = None
    hold: _Texts = None
    one_hot: _Texts = None
    handshake: _Texts = None
    assume: _Texts = None


CONTRACT_KEYS = frozenset(_Project.__struct_fields__)
_PATHS = ("files", "file_lists", "libraries", "include_dirs", "data", "testbench", "reference")


def project_bounds(readable: str | None) -> Bounds:
    """The repository that holds the working folder, or else that folder, and then those that the user allows."""
    here = Path.cwd()
    roots = (each for each in (here, *here.parents) if (each / ".git").exists() and each != Path.home())
    allowed = (Path(each).expanduser().resolve() for each in (readable or "").split(os.pathsep) if each)
    return next(roots, here), *allowed


def is_within(path: StrPath, bounds: Bounds) -> bool:
    return not bounds or any(map(Path(os.path.realpath(path)).is_relative_to, bounds))


def require_within(path: StrPath, bounds: Bounds, where: str) -> None:
    if not is_within(path, bounds):
        raise InputError(f"{where}: {path} is outside the project; {ALLOW}")


def read_project(bounds: Bounds) -> dict[str, Any]:
    """Empty if the working folder has no such file. Patterns such as `rtl/*.sv` are expanded."""
    try:
        found: dict[str, Any] = msgspec.to_builtins(msgspec.convert(read_toml(Path(FILE_NAME)), _Project))
    except msgspec.ValidationError as error:
        raise InputError(f"{FILE_NAME}: {str(error).replace('`$.', '`')}") from None
    for key in found.keys() & _PATHS:
        patterns = [found[key]] if isinstance(found[key], str) else found[key]
        found[key] = [name for pattern in patterns for name in _expanded(key, pattern, bounds)]
    for key in found.keys() & {"spec", "header"}:  # these go to a model as they are
        found[key] = found[key].replace("\\", "/")
        if "\0" in found[key] or not is_within(found[key], (Path.cwd(),)):
            raise InputError(f"{FILE_NAME}: '{key}' must be a file inside the project's folder")
    return found


def read_toml(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        return msgspec.toml.decode(read_source(path, may_be_empty=True).text, type=dict[str, Any])
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: {error}") from None


def _expanded(key: str, pattern: str, bounds: Bounds) -> list[str]:
    pattern = pattern.replace("\\", "/").replace("\0", "\ufffd")
    require_inside(pattern)
    require_within(pattern, bounds, FILE_NAME)
    found = glob.glob(glob.escape(pattern)) or glob.glob(pattern, recursive=True)  # noqa: PTH207
    for name in found:
        require_within(name, bounds, FILE_NAME)
    if not found:
        advice = f"; save {FILE_NAME} as UTF-8" * ("\ufffd" in pattern)
        raise InputError(f"{FILE_NAME}: '{key}' names {pattern}, which matches nothing{advice}")
    return sorted(found)
