"""Guess how good some testbenches are by reading them. It is the generic judge that the heads are compared with."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated

from msgspec import Meta

from gatewright.agents.asking import Brief, ask, json_in
from gatewright.core.record import Record
from gatewright.hdl.lex import tokens
from gatewright.models.exchange import Reply
from gatewright.models.model import Model

Share = Annotated[float, Meta(ge=0, le=1)]


class Estimate(Record, frozen=True):
    passes: Share
    score: Share


class _Estimates(Record, frozen=True):
    testbenches: list[Estimate]


def forecast_testbenches(model: Model, brief: Brief, testbenches: Sequence[str]) -> list[Estimate]:
    """One for each, or none."""

    def parse(reply: Reply) -> list[Estimate] | None:
        found = json_in(reply, _Estimates)
        return found.testbenches if found and len(found.testbenches) == len(testbenches) else None

    texts = list(map(_bare, testbenches))
    return ask(model, "forecaster", parse, "JSON object with an entry for each", brief=brief, testbenches=texts) or []


def _bare(text: str) -> str:
    """Without comments, in which a testbench could plead its own case."""
    found = tokens(text)
    gaps = (text[one.end : other.start] for one, other in pairwise(found))
    spaces = ("\n" if "\n" in gap else " " * bool(gap) for gap in gaps)
    return "".join(space + token.text for space, token in zip(["", *spaces], found, strict=False))
