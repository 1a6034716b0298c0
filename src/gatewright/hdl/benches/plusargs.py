"""Which plusargs a text can read."""

import re
from collections.abc import Iterable, Sequence

from gatewright.hdl.lex import Token, tokens, words

READERS = ("$value$plusargs", "$test$plusargs")

_LITERAL = re.compile(r'"([^"%\\\x00]*)(%[^"]*)?"')


def asked_for(arguments: Sequence[Token]) -> str:
    """What a plusarg must begin with to answer the call with these tokens after its name, as far as the text shows."""
    match [each.text for each in arguments[:3]]:
        case ["(", first, "," | ")"] if literal := _LITERAL.fullmatch(first):
            return literal[1]
    return ""


def openings(texts: Iterable[str]) -> tuple[str, ...]:
    """A plusarg is read only if it begins with one of these."""
    lexed = (tokens(text) for text in texts if not words(text).isdisjoint(READERS))
    calls = (found[at + 1 : at + 4] for found in lexed for at, token in enumerate(found) if token.name in READERS)
    return tuple(dict.fromkeys(map(asked_for, calls)))
