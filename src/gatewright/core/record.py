"""The base of every value that crosses a package border, and its identity."""

import hashlib
import os
from typing import Literal

import msgspec
from msgspec.structs import replace

from gatewright.core.errors import InputError

__all__ = ["Record", "digest", "replace", "to_json"]


class Record(msgspec.Struct, frozen=True):
    """An immutable value that converts to and from JSON by its annotations."""


def digest(*values: object) -> str:
    """Name values by their content."""
    return hashlib.sha256(to_json(values, "sorted")).hexdigest()[:32]


def to_json(value: object, order: Literal["sorted"] | None = None) -> bytes:
    """Files are decoded as they are read, so only a path or an option can hold what JSON cannot."""
    try:
        return msgspec.json.encode(value, order=order)
    except UnicodeEncodeError as error:
        shown = os.fsencode(error.object[-300:]).decode(errors="backslashreplace")
        raise InputError(f"{shown}: paths and options must be UTF-8; rename it") from None
