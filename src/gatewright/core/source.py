"""Text as users give it, and as tools are given it."""

import os
import re
from collections.abc import Iterable
from json import detect_encoding
from pathlib import Path

from gatewright.core.errors import InputError
from gatewright.core.fence import require_inside
from gatewright.core.record import Record

MAX_FILE_BYTES = 32 << 20

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]


class Source(Record, frozen=True):
    """A file's text. Only one that came from `path` may name other files; a model's reply has none."""

    name: str
    text: str
    path: str | None = None


class Code(Record, frozen=True):
    """Preprocessed Verilog with the data files that it reads: all that a check sees of it, and no path."""

    text: str = ""
    data: dict[str, bytes] = {}


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


def read_bytes(path: StrPath) -> bytes:
    require_inside(path)
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path}: the file is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    return content


def read_source(path: StrPath, *, may_be_empty: bool = False, encoding: str | None = None) -> Source:
    """With no `encoding` it is UTF-8, 16 or 32. Other encodings serve too where only comments are not ASCII."""
    content = read_bytes(path)
    text = re.sub(r"\r\n?", "\n", content.decode(encoding or detect_encoding(content), errors="replace"))
    if re.search(r"[\0-\x06]", text):
        raise InputError(f"{path}: the file is binary; save it as UTF-8 text")
    if not may_be_empty and not text.strip():
        raise InputError(f"{path}: the file is empty")
    return Source(os.fspath(path), text, str(Path(path).resolve()))


def read_sources(paths: Paths) -> tuple[Source, ...]:
    """Read each file once, in the order given."""
    return tuple({source.path: source for source in map(read_source, as_paths(paths))}.values())
