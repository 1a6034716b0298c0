"""The roles that write a full testbench: list the requirements, write, improve, settle a dispute, and translate."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Literal

from gatewright.agents.asking import Brief, ask, ask_json
from gatewright.agents.test_writer import testbench_in
from gatewright.core.record import Record
from gatewright.core.source import Source
from gatewright.hdl.reply import fenced_code
from gatewright.models.exchange import Reply
from gatewright.models.model import Model

_MOST_REQUIREMENTS = 100


class Miss(Record, frozen=True):
    """A planted fault that the testbench let through, with the ports' values on inputs that expose it."""

    before: str
    after: str
    why: str
    trace: tuple[str, ...]


class Ruling(Record, frozen=True):
    wrong: Literal["design", "testbench"]
    reason: str


class _Requirements(Record, frozen=True):
    requirements: list[str]


def list_requirements(model: Model, brief: Brief) -> dict[str, str]:
    """By their names, R1 onward."""
    found = ask_json(model, "requirements", _Requirements, brief=brief)
    texts = found.requirements[:_MOST_REQUIREMENTS] if found else []
    return {f"R{number}": " ".join(text.split()) for number, text in enumerate(texts, 1)}


def write_testbench(model: Model, brief: Brief, requirements: dict[str, str]) -> str | None:
    return ask(model, "bench_writer", testbench_in, brief=brief, requirements=requirements)


def improve_testbench(
    model: Model,
    brief: Brief,
    requirements: dict[str, str],
    text: str,
    faults: Sequence[str],
    misses: Sequence[Miss],
    included: Sequence[Source],
) -> str | None:
    """`faults` are the testbench's own."""
    return ask(
        model,
        "bench_improver",
        testbench_in,
        brief=brief,
        requirements=requirements,
        testbench=text,
        faults=faults,
        misses=misses,
        included={PurePath(each.name).name: each.text for each in included},
    )


def rule_on(model: Model, brief: Brief, testbench: str, output: Sequence[str]) -> Ruling | None:
    """It never sees the design, so only the specification can decide."""
    return ask_json(model, "arbiter", Ruling, brief=brief, testbench=testbench, output=output)


def write_cocotb(model: Model, brief: Brief, testbench: str, attempt: str | None, fault: str | None) -> str | None:
    return ask(model, "cocotb_writer", _cocotb_in, brief=brief, testbench=testbench, attempt=attempt, fault=fault)


def _cocotb_in(reply: Reply) -> str | None:
    blocks = reversed(fenced_code(reply.text))
    return None if reply.cut_off else next((code for code in blocks if "cocotb.test" in code), None)
