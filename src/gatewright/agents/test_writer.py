"""Write one short self-checking test from the specification alone. It is given no candidate and no verdict."""

from collections.abc import Sequence

from gatewright.agents.asking import Brief, ask
from gatewright.guidance.exemplars import Exemplar, closest
from gatewright.hdl.lex import words
from gatewright.hdl.reply import fenced_code
from gatewright.models.exchange import Reply
from gatewright.models.model import Model

_SHOWN = 5


def write_test(model: Model, brief: Brief, corpus: Sequence[Exemplar], number: int) -> str | None:
    """Tests with different numbers are asked to stress different things."""
    shown = closest(f"{brief.spec}\n{brief.header or ''}", corpus, _SHOWN)
    return ask(model, "test_writer", testbench_in, brief=brief, exemplars=shown, number=number)


def testbench_in(reply: Reply) -> str | None:
    blocks = fenced_code(reply.text) or [reply.text]
    return next((code for code in reversed(blocks) if {"module", "initial", "endmodule"} <= words(code)), None)
