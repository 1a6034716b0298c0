"""One step of an agent: a prompt from a template, and one text reply parsed into a typed action."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from msgspec import DecodeError, json

from gatewright.core.record import Record
from gatewright.core.source import Source
from gatewright.core.templates import render
from gatewright.hdl.reply import extract_design, fenced_code
from gatewright.models.exchange import Reply
from gatewright.models.model import Model

T = TypeVar("T")


class Brief(Record, frozen=True):
    """All that an agent is told of a contract. It has no place for an oracle."""

    spec: str
    top: str | None = None
    header: str | None = None
    existing: tuple[Source, ...] = ()  # modules that it may instantiate
    style: str | None = None

    def design_in(self, reply: Reply) -> str | None:
        """A body that was cut off between two statements would look finished, so only a whole module counts then."""
        return extract_design(reply.text, self.top, None if reply.cut_off else self.header)


def ask(model: Model, role: str, parse: Callable[[Reply], T | None], wanted: str = "", **values: object) -> T | None:
    """The role's template is `prompts/ROLE.md.j2`. A reply that cannot be parsed is asked for once more.

    `wanted` names what the reply must hold, if that is not code.
    """
    prompt = render(f"agents/prompts/{role}.md.j2", guidance=model.guidance, **values)
    reply = model.ask(role, prompt)
    if (action := parse(reply)) is not None:
        return action
    again = render("agents/prompts/again.md.j2", prompt=prompt, reply=reply, wanted=wanted)
    return parse(model.at("again").ask(role, again))


def ask_json(model: Model, role: str, shape: type[T], **values: object) -> T | None:
    return ask(model, role, lambda reply: json_in(reply, shape), "JSON object of the form asked for", **values)


def json_in(reply: Reply, shape: type[T]) -> T | None:
    """The last fenced block that has this shape, or else the text between the outermost braces."""
    bare = reply.text[reply.text.find("{") : reply.text.rfind("}") + 1]
    for text in reversed([bare, *fenced_code(reply.text)]):
        with suppress(DecodeError, RecursionError):
            return json.decode(text, type=shape, strict=False)
    return None
