"""Preprocessed text in one plain form, and the way back from its lines to the user's."""

import re
from bisect import bisect_right
from collections.abc import Mapping
from functools import cache

from pyslang.parsing import TokenKind

from gatewright.core.evidence import Diagnostic, Evidence
from gatewright.core.record import Record, replace
from gatewright.core.source import Code
from gatewright.hdl.lex import tokens

# The names under which tools see preprocessed text.
DESIGN, TESTBENCH, REFERENCE = "design.sv", "testbench.sv", "reference.sv"

# Directives that the compilers read themselves, and ones that mean nothing to a simulation.
KEPT_DIRECTIVES = frozenset(
    [
        "`timescale",
        "`default_nettype",
        "`resetall",
        "`celldefine",
        "`endcelldefine",
        "`unconnected_drive",
        "`nounconnected_drive",
        "`begin_keywords",
        "`end_keywords",
    ]
)
_IDLE_DIRECTIVES = re.compile(
    r"`(line|pragma|uselib|(end)?protect|delay_mode_\w+|default_(decay|trireg)_\w+|\w+faults)"
)
_LINE = re.compile(r'`line (\d+) "(.*)" \d')
_TRANSLATE = re.compile(r"(?:synthesis|synopsys|pragma)\s+(translate_o(?:n|ff))")


class SourceError(Exception):
    """Text that cannot be compiled or is not allowed: a failure in a design, and the user's error in an oracle."""

    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None:
        self.diagnostic = Diagnostic("error", message, file, line)
        super().__init__(self.diagnostic.sentence)


class Origin(Record, frozen=True):
    """From line `start` on, the text comes from `file`, beginning at its `line`."""

    start: int
    file: str
    line: int


class Unit(Record, frozen=True):
    code: Code
    origins: tuple[Origin, ...]
    libraries: frozenset[str] = frozenset()  # the files that are not the user's to change

    def place(self, line: int) -> tuple[str, int]:
        origin = self.origins[max(0, bisect_right(self.origins, line, key=lambda origin: origin.start) - 1)]
        return origin.file, origin.line + line - origin.start


def plain_unit(text: str, names: Mapping[str, str]) -> Unit:
    """Reduce the preprocessor's output to ASCII tokens and spaces, so that no two tools can read it differently.

    `names` gives the user's name for each file in its `line directives. Tokens keep their lines and columns.
    """
    pieces: list[str] = []
    origins: list[Origin] = []
    done, line, skip_until = 0, 1, 0
    string, unknown = TokenKind.StringLiteral, TokenKind.Unknown
    for token in tokens(text):
        kind, word, start = token
        if start < skip_until:
            continue
        if kind is not string and kind is not unknown and word[0] != "`":  # most are copied as they are
            if gap := text[done:start]:
                pieces.append(_blank(gap))
                line += gap.count("\n")
            pieces.append(word)
            done = start + len(word)
            continue
        pieces.append(_blank(text[done : token.start]))
        line += text.count("\n", done, token.start)
        done, word = token.end, token.text
        problem = None
        if token.kind is TokenKind.Directive and word not in KEPT_DIRECTIVES:
            done = skip_until = text.index("\n", token.start)
            marker = _LINE.match(text, token.start, done)
            if marker and marker[2].removeprefix("./") in names:
                origins.append(Origin(line + 1, names[marker[2].removeprefix("./")], int(marker[1])))
            elif marker or not _IDLE_DIRECTIVES.fullmatch(word):
                problem = f"{word} cannot be used here"
            word = ""
        elif word in ("`celldefine", "`endcelldefine"):  # Yosys would make an empty box of the cell
            word = " " * len(word)
        elif token.kind is TokenKind.StringLiteral:
            line += word.count("\n")
            word = re.sub(r"[^\x00-\x7e]", lambda char: "".join(f"\\{byte:03o}" for byte in char[0].encode()), word)
        elif (
            word[0] == "\ufffd"
        ):  # in Shift-JIS, GBK and Big5, half a character may be a backslash that escapes a quote
            problem = "the file is not UTF-8, which here changes more than a comment; save it as UTF-8"
        elif token.kind is TokenKind.Unknown or ("`" in word[:1] and word not in KEPT_DIRECTIVES):
            problem = f"the character {word[0]!r} (U+{ord(word[0]):04X}) cannot be used outside a comment or string"
        if problem:
            raise SourceError(problem, *Unit(Code(), tuple(origins)).place(line))
        pieces.append(word)
    if "/*" in re.sub(r"//.*|/\*(?s:.*?)\*/", "", text[done:]):
        raise SourceError("a comment after this line is never closed", *Unit(Code(), tuple(origins)).place(line))
    return Unit(Code("".join(pieces) + _blank(text[done:]) + "\n"), tuple(origins))


def _blank(gap: str) -> str:
    """Comments become spaces, except that a synthesiser still learns which regions to leave out."""
    if not gap.strip(" \n"):
        return gap
    pragmas = "".join(f" /* synthesis {switch} */" for switch in _TRANSLATE.findall(gap))
    return pragmas + "\n" * gap.count("\n") + " " * (len(gap) - gap.rfind("\n") - 1)


def join(parts: Mapping[str, str]) -> str:
    """One text in which each part keeps its own name and line numbers."""
    return "".join(f'`line 1 "{name}" 0\n{text}\n' for name, text in parts.items())


def _column(given: int | None, line: str) -> int:
    """Where a tool names only the line, its first token."""
    return given if given and given <= len(line) + 1 else len(line) - len(line.lstrip()) + 1


def locate(evidence: Evidence, units: Mapping[str, Unit]) -> Evidence:
    """Make evidence point at the user's files instead of at `units`, which are keyed by the name that tools saw."""
    mention = re.compile(rf"(?<![\w./-])({'|'.join(map(re.escape, units))}):(\d+)")

    def in_text(text: str) -> str:
        return mention.sub(lambda found: "{}:{}".format(*units[found[1]].place(int(found[2]))), text)

    @cache
    def lines(name: str) -> list[str]:
        return units[name].code.text.split("\n")

    def in_diagnostic(found: Diagnostic) -> Diagnostic:
        if found.file and found.file in units:
            number = found.line or 1
            column = _column(found.column, "".join(lines(found.file)[number - 1 : number]))
            file, line = units[found.file].place(number)
            found = replace(found, file=file, line=line, column=column)
        return replace(found, message=in_text(found.message))

    return replace(
        evidence,
        summary=in_text(evidence.summary),
        diagnostics=tuple(map(in_diagnostic, evidence.diagnostics)),
        excerpt=tuple(map(in_text, evidence.excerpt)),
        artifacts={name: in_text(text) if name.endswith(".log") else text for name, text in evidence.artifacts.items()},
    )
