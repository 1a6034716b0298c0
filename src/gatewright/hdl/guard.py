"""Make an untrusted design unable to speak for, stop or steer the simulation that it is part of.

The rules read tokens, so they hold for text that our parser rejects and a simulator accepts.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from pyslang.syntax import SyntaxKind

from gatewright.core.templates import render_line
from gatewright.hdl.lex import Token, argument_ends, line_of, tokens, words
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.hdl.syntax import find, has_syntax_errors, parse, span
from gatewright.hdl.unit import DESIGN, SourceError

# Calls whose effects stay inside the design. `$fatal` is here because it can only make a run fail.
HARMLESS = re.compile(
    r"\$(unit|fatal|(un)?signed|clog2|bits|size|left|right|low|high|increment|(unpacked_)?dimensions|typename|cast"
    r"|count(ones|bits)|onehot0?|isunknown|isunbounded|(s|sim)?time|realtime|rtoi|itor|(short)?realtobits|bitsto(short)?real"
    r"|ln|log10|exp|sqrt|pow|floor|ceil|hypot|a?(sin|cos|tan)h?|atan2|abs|min|max|dist_\w+"
    r"|readmem[bh]|sformatf?|swrite[bho]?|sscanf|(test|value)\$plusargs|past|rose|fell|stable|changed|sampled"
    r"|setup|hold|setuphold|recovery|removal|recrem|(time|full)?skew|period|width|nochange)"
)
_PRINT = re.compile(r"\$(f?)((?:display|write|strobe)[bho]?)")
_SEVERITY = re.compile(r"\$(info|warning|error)")
ENDINGS = re.compile(r"\$(finish|stop|exit|finish_and_return)")
_DROPPED = re.compile(r"\$(dump\w+|timeformat|printtimescale|f?monitor\w*|fflush|fclose|writemem[bh])")
_REACHING = re.compile(r"\$(root|system|deposit|f\w+|ungetc|rewind|c\d*|assert\w+|sdf_annotate|ivl\w+)")
_KEYWORDS = frozenset({"force", "release", "bind"})
_AFTER_A_NAME = frozenset({",", ";", ")", "=", "["})


class TamperingError(SourceError):
    """The design does something that could change its own verdict."""


def guard(text: str, channel: int = 0) -> str:
    """Send the design's printing to the multichannel descriptor `channel` (0 is nowhere), and make its `$finish` fatal.

    Raises TamperingError for what cannot be made harmless, and SourceError for a system call that we do not know.
    """
    found, edits = tokens(text), []
    for index, token in enumerate(found):
        if token.text[0] not in '"$\\' and token.text not in _KEYWORDS:
            continue
        if token.text in _KEYWORDS and (found[index + 1 : index + 2] or found)[0].text in _AFTER_A_NAME:
            raise SourceError(f"'{token.text}' is a keyword, and cannot be a name", DESIGN, line_of(text, token.start))
        if token.text in _KEYWORDS or (token.text.startswith('"DPI') and found[index - 1].text in ("import", "export")):
            raise TamperingError(f"a design may not use {token.text}", DESIGN, line_of(text, token.start))
        if token.name == "$urandom_range":
            edits += _own_range(token, found[index:])
        # Icarus takes the escaped name `\$finish ` for the system task.
        elif token.name[:1] == "$" and re.fullmatch(r"\$[\w$]+", token.name) and not HARMLESS.fullmatch(token.name):
            edits += _disarm(text, token, argument_ends(found, index), channel)
    return rewrite(text, edits)


def _disarm(text: str, call: Token, ends: list[Token], channel: int) -> list[Edit]:
    name, end = call.name, ends[-1].end if ends else call.end
    has_arguments = bool(text[call.end : end].strip("() \n"))
    if ENDINGS.fullmatch(name):
        return [Edit(call.start, end, "$fatal")]
    if _DROPPED.fullmatch(name):
        return [Edit(call.start, end, "$fwrite(0)")]
    if name == "$fopen":
        return [Edit(call.start, end, f"32'd{1 << 30}")]
    if name in ("$random", "$urandom"):  # without a seed of its own it would draw from the testbench's sequence
        cast = "$signed" if name == "$random" else "$unsigned"
        return [] if has_arguments else [Edit(call.start, end, f"{cast}($mti_random)")]
    if printing := _PRINT.fullmatch(name):
        head = f"$f{printing[2]}({channel}"
        if printing[1] and ends:
            return [Edit(call.start, ends[0].start, head)]
    elif _SEVERITY.fullmatch(name):
        if call.start in _elaboration_tasks(text):
            return []
        head = f'$fdisplay({channel}, "{name[1:].upper()}: {DESIGN}:{line_of(text, call.start)}: "'
    elif _REACHING.fullmatch(name):
        raise TamperingError(f"a design may not use {name}", DESIGN, line_of(text, call.start))
    else:
        raise SourceError(f"{name} is not a known system task or function", DESIGN, line_of(text, call.start))
    if has_arguments:
        return [Edit(call.start, text.index("(", call.end) + 1, f"{head}, ")]
    return [Edit(call.start, end, f"{head})")]


def _own_range(call: Token, rest: Sequence[Token]) -> list[Edit]:
    """It takes no seed, so a function at the end of its module draws from the design's own sequence instead."""
    name = f"gatewright_range_{call.start}"
    end = next((token for token in rest if token.text in ("endmodule", "endinterface", "endpackage")), rest[-1]).start
    function = render_line("hdl/templates/ranged.sv.j2", name=name, draw="$mti_random")
    return [Edit(call.start, call.end, name), Edit(end, end, function)]


def _elaboration_tasks(text: str) -> set[int]:
    """Where `$error` and its kin run at compile time. Only a text that parses cleanly can be believed on that."""
    tree = parse(text)
    return set() if has_syntax_errors(text) else {span(node)[0] for node in find(tree.root, SyntaxKind.ElabSystemTask)}


def may_name_outside(text: str, outside: frozenset[str]) -> bool:
    """False only if nothing in the design could bind to one of the scopes or shared declarations named `outside`."""
    if not outside.isdisjoint(words(text)) or "defparam" in words(text):
        return True
    found = tokens(text)
    return any(dot.text == "." and before.text not in ("(", ",") for before, dot in pairwise(found))
