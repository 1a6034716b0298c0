"""Edit Verilog so that every line keeps its number, and tools' messages still point at the user's line."""

from collections.abc import Iterable
from typing import NamedTuple


class Edit(NamedTuple):
    """Put `text`, which has no line break, in place of `start:end`."""

    start: int
    end: int
    text: str


def wrap(start: int, end: int, before: str = "", after: str = "") -> list[Edit]:
    """Run other statements before and after the one at `start:end`."""
    return [Edit(start, start, f" begin {before} "), Edit(end, end, f" {after} end ")]


def rewrite(text: str, edits: Iterable[Edit]) -> str:
    """Insertions at one place keep their order. An edit inside a replaced span is dropped with it."""
    pieces, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: (edit.start, edit.end > edit.start, -edit.end)):
        if start >= done:
            pieces += [text[done:start], new, "\n" * text.count("\n", start, end)]
            done = end
    return "".join([*pieces, text[done:]])
