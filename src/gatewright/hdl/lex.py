"""Verilog as a list of tokens. Lexing cannot fail, so rules that rest on it hold even for text that does not parse."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from pyslang import BumpAllocator, Diagnostics, SourceManager
from pyslang.parsing import Lexer, LexerOptions, TokenKind

_FOREIGN = re.compile(r"[^\x01-\x7e]")
_OPENERS, _CLOSERS = ("(", "[", "{", "'{"), (")", "]", "}")
_SPANNING = ("/*", "\\\n", "\\\r", '"""')  # without these, no token or comment runs past the end of a line
_LONGEST_BY_LINE, _MOST_LINES = 50_000, 20_000

_lines: dict[str, list[tuple[TokenKind, str, int]]] = {}


class Token(NamedTuple):
    kind: TokenKind
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def name(self) -> str:
        """An escaped identifier means the same as a plain one."""
        return self.text.removeprefix("\\")


def one_byte_each(text: str) -> str:
    """The parser counts bytes. Given this, its offsets are indexes into `text`."""
    return _FOREIGN.sub("\x7f", without_half_characters(text))


def without_half_characters(text: str) -> str:
    """In Shift-JIS, GBK and Big5 a character may end in a backslash's byte, which would carry a macro a line on."""
    return re.sub(r"(?m)(?<=[^\x00-\x7f])\\$", " ", text) if "\ufffd" in text else text


@lru_cache(maxsize=64)
def tokens(text: str) -> tuple[Token, ...]:
    """Directives and macros are tokens like any other; comments are left out."""
    if len(text) > _LONGEST_BY_LINE or any(mark in text for mark in _SPANNING) or text.endswith("\\"):
        return _lex(text)
    lines = text.split("\n")
    known = _tokens_by_line(lines)
    starts = accumulate((len(line) + 1 for line in lines), initial=0)
    new = tuple.__new__
    return tuple(
        [
            new(Token, (kind, word, start + column))
            for line, start in zip(lines, starts, strict=False)
            for kind, word, column in known[line]
        ]
    )


def _tokens_by_line(lines: list[str]) -> dict[str, list[tuple[TokenKind, str, int]]]:
    """Candidates for one design, and the stages of one text, share most of their lines. Each is lexed once."""
    if len(_lines) > _MOST_LINES:
        _lines.clear()
    known = {line: found for line in lines if (found := _lines.get(line)) is not None}
    fresh: dict[str, list[tuple[TokenKind, str, int]]] = {line: [] for line in lines if line not in known}
    remaining, start, end = iter(fresh.items()), 0, 0
    for kind, word, offset in _lex("\n".join(fresh)) if fresh else ():
        while offset >= end:
            line, own = next(remaining)
            start, end = end, end + len(line) + 1
        own.append((kind, word, offset - start))
    _lines.update(fresh)
    return known | fresh


def _lex(text: str) -> tuple[Token, ...]:
    manager, allocator, diagnostics, options = SourceManager(), BumpAllocator(), Diagnostics(), LexerOptions()
    options.maxErrors = len(text) + 1  # past this it would skip the rest of the text
    lex = Lexer(manager.assignText(one_byte_each(text)), allocator, diagnostics, manager, options).lex
    found, end_of_file, new = [], TokenKind.EndOfFile, tuple.__new__  # `Token(...)` would cost a call in Python
    while (kind := (token := lex()).kind) is not end_of_file:
        start = token.location.offset
        found.append(new(Token, (kind, text[start : start + len(token.rawText)], start)))
    return tuple(found)


@lru_cache(maxsize=64)
def words(text: str) -> frozenset[str]:
    """Every name, keyword and operator in `text`."""
    return frozenset(word.removeprefix("\\") for word in {token[1] for token in tokens(text)})


def line_of(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def argument_ends(found: Sequence[Token], call: int) -> list[Token]:
    """The comma or bracket after each argument of the call named by token `call`; none if it has no brackets."""
    if call + 1 == len(found) or found[call + 1].text != "(":
        return []
    depth = 0
    ends: list[Token] = []
    for index in range(call + 1, len(found)):
        token = found[index]
        depth += (token.text in _OPENERS) - (token.text in _CLOSERS)
        if depth == 0:
            return [*ends, token]
        if depth == 1 and token.text == ",":
            ends.append(token)
    return []
