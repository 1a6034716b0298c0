"""Decide one step of debugging: ask the tracer a question, or edit some lines."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Annotated

from msgspec import Meta

from gatewright.agents.asking import Brief, ask, json_in
from gatewright.core.record import Record, replace
from gatewright.core.source import Source
from gatewright.hdl.lex import tokens
from gatewright.hdl.reply import extract_design
from gatewright.models.exchange import Reply
from gatewright.models.model import Model

_BLOCK = re.compile(r"^<{5,} *SEARCH *([^\n]*?) *\n(.*?)^={5,} *\n(.*?)^>{5,} *REPLACE", re.MULTILINE | re.DOTALL)
_WANTED = "question, nor an edit whose SEARCH lines all match exactly one place in the design"


class Question(Record, frozen=True):
    signal: str
    depth: Annotated[int, Meta(ge=1, le=100)] | None = None
    time: float | None = None


class Turn(Record, frozen=True):
    """What the agent did, and what the tools answered."""

    action: str
    answer: str


class Case(Record, frozen=True):
    sources: tuple[Source, ...]
    shown: tuple[Source, ...]  # the same, or the parts of them that fit a prompt
    feedback: Sequence[str]
    trace: str | None
    turns: Sequence[Turn] = ()


def debug_step(
    model: Model, brief: Brief, case: Case, focus: str | None, *, may_ask: bool
) -> Question | tuple[Source, ...] | None:
    """A question, or the sources as edited."""

    def action_in(reply: Reply) -> Question | tuple[Source, ...] | None:
        may_be_question = may_ask and not _blocks(reply)
        return (json_in(reply, Question) if may_be_question else None) or edits_in(case, reply)

    return ask(model, "debugger", action_in, _WANTED, brief=brief, case=case, focus=focus, may_ask=may_ask)


def edits_in(case: Case, reply: Reply) -> tuple[Source, ...] | None:
    """The sources as the reply edits or rewrites them."""
    return edited(case.sources, blocks) if (blocks := _blocks(reply)) else _rewritten(case, reply.text)


def _blocks(reply: Reply) -> list[tuple[str, str, str]]:
    return _BLOCK.findall(reply.text.replace("\r\n", "\n"))


def edited(sources: Sequence[Source], blocks: Sequence[tuple[str, str, str]]) -> tuple[Source, ...] | None:
    """Each block is a file's name or nothing, old lines and new lines. None unless all match once and change something.

    Spacing and comments are ignored in the match, and the user's own stay.
    """
    files = {source.name: source.text.split("\n") for source in sources}
    for name, search, replacement in blocks:
        old, new = (text.strip("\n").split("\n") if text.strip() else [] for text in (search, replacement))
        wanted = [*map(_code, old)]
        places = [
            (lines, start)
            for lines in ([files[name]] if name in files else files.values())
            for spelt in [[*map(_code, lines)]]
            for start in range(len(lines))
            if wanted and spelt[start : start + len(wanted)] == wanted
        ]
        if len(places) != 1:
            return None
        ((lines, start),) = places
        lines[start : start + len(old)] = _in_place_of(lines[start : start + len(old)], old[0], new)
    found = tuple(replace(source, text="\n".join(files[source.name])) for source in sources)
    return found if found != tuple(sources) else None


def _rewritten(case: Case, reply: str) -> tuple[Source, ...] | None:
    """Models often answer with whole modules. One that was shown only in part cannot be replaced."""
    sources = []
    for source in case.sources:
        text = source.text
        for name, own in reversed(modules_in(text).items()) if source in case.shown else ():
            if new := modules_in(design := extract_design(reply, name, None) or "").get(name):
                text = text[: own.start] + _merged(text[own], design[new]) + text[own.stop :]
        sources.append(replace(source, text=text))
    return tuple(sources) if tuple(sources) != case.sources else None


def modules_in(text: str) -> dict[str, slice]:
    """From tokens, since the text may not parse. A module that never ends takes the rest."""
    found = tokens(text)
    ends = [token.end for token in found if token.text == "endmodule"]
    return {
        name.name: slice(word.start, next((end for end in ends if end > word.start), len(text.rstrip())))
        for word, name in pairwise(found)
        if word.text == "module"
    }


def _merged(old: str, new: str) -> str:
    """`new`, with the user's own lines wherever the code is the same, and their comments."""
    own, given = old.split("\n"), new.split("\n")
    lines: list[str] = []
    for tag, i, j, k, m in SequenceMatcher(None, [*map(_code, own)], [*map(_code, given)], False).get_opcodes():
        notes = [line for line in own[i:j] if line.lstrip()[:2] in ("", "//")]
        code = [line for line in own[i:j] if line not in notes]
        changed = _in_place_of(code, given[k], given[k:m]) if code and k < m else given[k:m]
        lines += own[i:j] if tag == "equal" else [*notes, *changed]
    return "\n".join(lines)


def _in_place_of(own: Sequence[str], quoted: str, new: Sequence[str]) -> list[str]:
    """`quoted` is the first of the user's `own` lines as the model gave it, which shows any lost indentation."""
    same = {_code(line): line for line in own}
    moved = [
        _indent(own[0]) + line.removeprefix(_indent(quoted)) if line.startswith(_indent(quoted)) else line
        for line in new
    ]
    lines = [same[_code(line)] if [*map(_code, own)].count(_code(line)) == 1 else line for line in moved] or [""]
    for place, line in enumerate(own):
        if (comment := _comment(line)) and not any(comment.strip() in each for each in lines):
            place = min(place, len(lines) - 1)
            lines[place] += "" if _comment(lines[place]) else comment  # the model may have brought it up to date
    return lines if new or lines[0] else []


def _code(line: str) -> str:
    """Of a line that is only a comment, its words."""
    return " ".join([token.text for token in tokens(line)] or line.split())


def _comment(line: str) -> str:
    rest = line[max((token.end for token in tokens(line)), default=0) :]
    return rest if rest.lstrip().startswith("//") else ""


def _indent(line: str) -> str:
    return line.removesuffix(line.lstrip())
