"""Verilog as a list of tokens. Lexing cannot fail, so rules that rest on it hold even for text that does not parse."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from pyslang import BumpAllocator, Diagnostics, SourceManager
from pyslang.parsing import Lexer, LexerOptions, TokenKind

_FOREIGN = re.compile(r"[^\x01-\x7e]")
_OPENERS, _CLOSERS = ("(", "[", "{", "'{"), (")", "]", "}")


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
    return _FOREIGN.sub("\x7f", text)


@lru_cache(maxsize=64)
def tokens(text: str) -> tuple[Token, ...]:
    """Directives and macros are tokens like any other; comments are left out."""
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
