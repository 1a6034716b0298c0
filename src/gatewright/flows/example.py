"""`example`: copy a worked example to start from."""

import shutil
from importlib.metadata import distribution
from pathlib import Path

from gatewright.core.errors import InputError
from gatewright.core.evidence import Result, Status
from gatewright.core.source import StrPath


class ExampleResult(Result, frozen=True, kw_only=True):
    files: tuple[str, ...]


def example(name: str = "crc16", *, out: StrPath | None = None) -> ExampleResult:
    """Copy it to `out`, by default a folder with its name. No file is overwritten."""
    shipped = Path(str(distribution("gatewright").locate_file("gatewright/examples")))
    names = sorted(folder.name for folder in shipped.iterdir())
    if name not in names:
        raise InputError(f"there is no example '{name}'; choose from {', '.join(names)}")
    target = Path(out or name)
    files = [target / file.name for file in sorted((shipped / name).iterdir())]
    if taken := next((file for file in files if file.exists() or file.is_symlink()), None):
        raise InputError(f"{taken} exists already; choose another folder with --out")
    try:
        target.mkdir(parents=True, exist_ok=True)
        for file in files:
            shutil.copyfile(shipped / name / file.name, file)
    except OSError as error:
        raise InputError(f"{target}: {error.strerror}; choose another folder with --out") from None
    summary = f"copied the example to {target}; its README.md says what to try"
    return ExampleResult(status=Status.PASS, summary=summary, out=str(target), files=tuple(map(str, files)))
