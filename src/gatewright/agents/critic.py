"""Say where a testbench is weak. Each claim cites its evidence and brings the test that would settle it."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from msgspec import Meta

from gatewright.agents.asking import Brief, ask_json
from gatewright.agents.bench_writer import Miss
from gatewright.core.record import Record
from gatewright.core.templates import render
from gatewright.models.model import Model

MOST_CLAIMS = 3


class Claim(Record, frozen=True):
    category: Literal["stimulus", "checker"]
    requirement: str
    span: tuple[int, int]  # the first and last line of the testbench
    evidence: str  # a missed fault's id
    confidence: Annotated[float, Meta(ge=0, le=1)]
    test: str  # a whole testbench that should pass the design and fail that fault


class Claims(Record, frozen=True):
    findings: Sequence[Claim]


def criticise(
    model: Model, brief: Brief, requirements: Mapping[str, str], testbench: str, misses: Mapping[str, Miss]
) -> tuple[str, Sequence[Claim]]:
    """The prompt, which is kept for training, and the claims."""
    values = {
        "brief": brief,
        "requirements": requirements,
        "testbench": testbench,
        "misses": misses,
        "most": MOST_CLAIMS,
    }
    found = ask_json(model, "critic", Claims, **values)
    return render("agents/prompts/critic.md.j2", **values), found.findings[:MOST_CLAIMS] if found else ()
