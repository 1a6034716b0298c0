"""Read JSON that describes problems or samples, naming the place of anything that is wrong with it."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from gatewright.core.errors import InputError

T = TypeVar("T")

MAX_LINE_BYTES = 16 << 20
MAX_JSON_BYTES = 1 << 30


def json_lines(path: Path, shape: type[T]) -> Iterator[tuple[str, T]]:
    """Each line that is not blank, after its place as `file:line`."""
    try:
        with path.open("rb") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), b""), 1):
                if len(line) > MAX_LINE_BYTES:
                    raise InputError(
                        f"{path}:{number}: the line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB"
                    )
                if line.strip():
                    yield f"{path}:{number}", _decode(line, shape, f"{path}:{number}")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def json_file(path: Path, shape: type[T]) -> T:
    try:
        if path.stat().st_size > MAX_JSON_BYTES:
            raise InputError(f"{path}: the file is larger than the limit of {MAX_JSON_BYTES >> 20} MiB")
        return _decode(path.read_bytes(), shape, str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _decode(content: bytes, shape: type[T], place: str) -> T:
    if b"\0" in content:
        raise InputError(f"{place}: the file is binary, compressed or UTF-16; save it as UTF-8 text")
    try:
        return msgspec.json.decode(content.decode("utf-8-sig", errors="replace"), type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{place}: {str(error).replace('`$.', '`')}") from None
