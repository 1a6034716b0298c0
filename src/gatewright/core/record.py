"""The base of every value that crosses a package border, and its identity."""

import hashlib

import msgspec
from msgspec.structs import replace

__all__ = ["Record", "digest", "replace"]


class Record(msgspec.Struct, frozen=True):
    """An immutable value that converts to and from JSON by its annotations."""


def digest(*values: object) -> str:
    """Name values by their content."""
    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()[:32]
