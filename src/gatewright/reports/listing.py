"""Source text as coloured lines with notes beside them, and differences between texts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import unified_diff
from itertools import groupby, pairwise, takewhile
from typing import NamedTuple

from gatewright.core.source import Source
from gatewright.hdl.lex import tokens

_FOLD_FROM = 60  # lines; in a longer file with notes, the stretches without any are folded
_AROUND = 4
MOST_LINES = 3000  # in a longer stretch or diff, the rest is left out
_LONGEST_COLOURED = 1 << 20
_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")
_STYLES = {"Keyword": "k", "StringLiteral": "s", "Literal": "n", "Base": "n", "Directive": "d", "SystemIdentifier": "d"}

Span = tuple[str, str]  # a style, and text


class Note(NamedTuple):
    kind: str  # a severity, "suspect" or "mutant"
    label: str
    text: str = ""
    code: Sequence[Span] = ()
    link: str | None = None


class Line(NamedTuple):
    number: int
    spans: Sequence[Span]
    notes: Sequence[Note]


class Stretch(NamedTuple):
    folded: bool
    lines: list[Line]


class Change(NamedTuple):
    kind: str  # "file", "gap", "same", "del" or "add"
    number: int | None
    spans: Sequence[Span]


def coloured(text: str) -> list[list[Span]]:
    """The spans of each line."""
    spans, done = list[Span](), 0
    for token in tokens(text) if len(text) <= _LONGEST_COLOURED else ():
        gap = text[done : token.start]
        style = next((style for ending, style in _STYLES.items() if token.kind.name.endswith(ending)), "")
        spans += [("c" if gap.strip() else "", gap), (style, token.text)]
        done = token.end
    lines: list[list[Span]] = [[]]
    for style, same in groupby([*spans, ("c" if spans else "", text[done:])], key=lambda span: span[0]):
        first, *others = "".join(piece for _, piece in same).split("\n")
        lines[-1].append((style, first))
        lines += ([(style, piece)] for piece in others)
    return [[span for span in line if span[1]] for line in lines]


def listing(source: Source, notes: Mapping[int, Sequence[Note]]) -> list[Stretch]:
    text = source.text.removesuffix("\n")
    lines = [Line(number, spans, notes.get(number, ())) for number, spans in enumerate(coloured(text), 1)]
    if not notes or len(lines) < _FOLD_FROM:
        return [Stretch(False, lines)]
    near = {number + step for number in notes for step in range(-_AROUND, _AROUND + 1)}
    stretches = (list(same) for _, same in groupby(lines, key=lambda line: line.number in near))
    return [Stretch(same[0].number not in near and len(same) > _AROUND, same) for same in stretches]


def diff_between(old: Sequence[Source], new: Sequence[Source]) -> str:
    files = (
        unified_diff(before.text.splitlines(), after.text.splitlines(), before.name, after.name, lineterm="")
        for before, after in zip(old, new, strict=False)
    )
    return "\n".join(line for file in files for line in file)


def changes(diff: str) -> list[Change]:
    """The rows of a unified diff. Where lines were replaced one for one, the part that differs is marked."""
    blocks = [list(same) for _, same in groupby(_rows(diff), key=lambda row: row.kind)]
    for removed, added in pairwise(blocks):
        if (removed[0].kind, added[0].kind) == ("del", "add") and len(removed) == len(added):
            for index, (old, new) in enumerate(zip(removed, added, strict=True)):
                before, after = marked(old.spans[0][1], new.spans[0][1])
                removed[index], added[index] = old._replace(spans=before), new._replace(spans=after)
    return [row for block in blocks for row in block]


def marked(before: str, after: str) -> tuple[list[Span], list[Span]]:
    """Both lines, with the words between their common start and their common end marked."""
    old, new = (re.findall(r"\w+|[<>=!&|~^]+|.", text, re.DOTALL) for text in (before, after))
    start = _common(old, new)
    end = _common(old[start:][::-1], new[start:][::-1])

    def spans(words: list[str]) -> list[Span]:
        stop = len(words) - end
        return [("", "".join(words[:start])), ("m", "".join(words[start:stop])), ("", "".join(words[stop:]))]

    return spans(old), spans(new)


def edited(before: str, after: str) -> list[Span]:
    """One line for both: the new one or, if words were only removed, the old one with those struck out."""
    old, new = marked(before, after)
    return new if new[1][1] else [old[0], ("m gone", old[1][1]), old[2]]


def _common(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def _rows(diff: str) -> Iterator[Change]:
    lines, old, new, named = diff.removesuffix("\n").split("\n"), 0, 0, False
    for index, line in enumerate(lines):
        if [each[:4] for each in lines[index : index + 3]] == ["--- ", "+++ ", "@@ -"]:
            named = True
            yield Change("file", None, [("", line[4:])])
        elif hunk := _HUNK.match(line):
            if not named:
                yield Change("gap", None, ())
            old, new, named = int(hunk[1]), int(hunk[2]), False
        elif line and not named:
            kind = {"-": "del", "+": "add"}.get(line[0], "same")
            yield Change(kind, old if kind == "del" else new, [("", line[1:])])
            old, new = old + (kind != "add"), new + (kind != "del")
