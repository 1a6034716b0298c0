"""Tell that two texts differ only in their comments and layout."""

import string

from gatewright.hdl.lex import tokens

_WORD = string.ascii_letters + string.digits + "_"
_SIGNS, _BRACKETS = "()[]{}=&|^~<>:!@*+-/%", "()[]{}@"
# Between these characters no tool heeds a space. Elsewhere one may: `8'h1 F`, `4'b1 ?`, `( *` and `< +`.
_LOOSE = frozenset(
    [
        *(pair for word in _WORD for sign in _SIGNS for pair in (word + sign, sign + word)),
        *(pair for other in string.printable for sign in ";," for pair in (other + sign, sign + other)),
        *(first + second for first in _BRACKETS for second in _BRACKETS),
    ]
)


def spelling(text: str) -> list[str]:
    """Equal only for texts that every tool reads alike, apart from line numbers."""
    if "`" in text or "translate_o" in text:  # a directive ends with its line, and a pragma is a comment
        return [text]
    words, end, last = [], 0, ";"
    for _, word, start in tokens(text):
        words.append(word if start == end or last + word[0] in _LOOSE else f" {word}")
        end, last = start + len(word), word[-1]
    return words
