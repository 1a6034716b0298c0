"""Text as users give it, and as tools are given it."""

import os
import re
import zlib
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

    @property
    def folders(self) -> list[Path]:
        """Where the files that it names may be: beside a link to it, as a simulator has it, and beside itself."""
        if self.path is None:
            return []
        named = [Path(self.name).parent.resolve()] if os.path.realpath(self.name) == self.path else []
        return list(dict.fromkeys([*named, Path(self.path).parent]))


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
    return _within_limit(path, content)


def unzipped(path: StrPath, content: bytes) -> bytes:
    """For a kind of file that vendors ship gzipped."""
    if not content.startswith(b"\x1f\x8b"):
        return content
    try:
        return _within_limit(path, zlib.decompressobj(wbits=31).decompress(content, MAX_FILE_BYTES + 1))
    except zlib.error:
        raise InputError(f"{path}: this gzip file is damaged") from None


def read_source(path: StrPath, *, may_be_empty: bool = False) -> Source:
    """It is UTF-8, 16 or 32. Other encodings serve too where only comments are not ASCII."""
    return source_of(path, read_bytes(path), may_be_empty=may_be_empty)


def source_of(path: StrPath, content: bytes, *, may_be_empty: bool = False, encoding: str | None = None) -> Source:
    """For a caller that needs the bytes too, since a pipe can be read only once."""
    text = re.sub(r"\r\n?", "\n", content.decode(encoding or detect_encoding(content), errors="replace"))
    text = text.replace("\n\ufeff", "\n").removesuffix("\x1a")  # as `cat` and DOS's `copy` leave joined files
    if re.search(r"[\0-\x06]", text):
        raise InputError(f"{path}: the file is binary; save it as UTF-8 text")
    if not may_be_empty and not text.strip():
        raise InputError(f"{path}: the file is empty")
    return Source(os.fspath(path), text, os.path.realpath(path))


def read_sources(paths: Paths, *, placeholders: bool = False) -> tuple[Source, ...]:
    """Read each file once, in the order given. With `placeholders`, an empty one among others is left out."""
    found = {each.path: each for each in (read_source(path, may_be_empty=placeholders) for path in as_paths(paths))}
    filled = tuple(each for each in found.values() if each.text.strip())
    if found and not filled:
        raise InputError(f"{next(iter(found.values())).name}: the file is empty")
    return filled


def _within_limit(path: StrPath, content: bytes) -> bytes:
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path}: the file is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    return content
