"""Decide one step of debugging: ask the tracer a question, or edit some lines."""

import re
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from gatewright.agents.asking import Brief, ask, json_in
from gatewright.core.record import Record, replace
from gatewright.core.source import Source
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
        if blocks := _BLOCK.findall(reply.text.replace("\r\n", "\n")):
            return edited(case.sources, blocks)
        return json_in(reply, Question) if may_ask else None

    return ask(model, "debugger", action_in, _WANTED, brief=brief, case=case, focus=focus, may_ask=may_ask)


def edited(sources: Sequence[Source], blocks: Sequence[tuple[str, str, str]]) -> tuple[Source, ...] | None:
    """Each block is a file's name or nothing, old lines and new lines. None unless all match once and change something.

    Spacing is ignored in the match, and a line that only differs in it stays as the user wrote it.
    """
    files = {source.name: source.text.split("\n") for source in sources}
    for name, search, replacement in blocks:
        old, new = (text.strip("\n").split("\n") if text.strip() else [] for text in (search, replacement))
        wanted = [line.split() for line in old]
        places = [
            (lines, start)
            for lines in ([files[name]] if name in files else files.values())
            for spelt in [[line.split() for line in lines]]
            for start in range(len(lines))
            if wanted and spelt[start : start + len(wanted)] == wanted
        ]
        if len(places) != 1:
            return None
        ((lines, start),) = places
        own = {" ".join(line.split()): line for line in lines[start : start + len(old)]}
        indent = lines[start].removesuffix(old[0]) if lines[start].endswith(old[0]) else ""
        lines[start : start + len(old)] = [own.get(" ".join(line.split()), indent + line) for line in new]
    found = tuple(replace(source, text="\n".join(files[source.name])) for source in sources)
    return found if found != tuple(sources) else None
