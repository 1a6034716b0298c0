"""Say from the specification alone what an output is after some inputs. It is not told what any design gave."""

import re
from collections.abc import Sequence

from gatewright.agents.asking import Brief, ask
from gatewright.core.example import bits_of
from gatewright.models.exchange import Reply
from gatewright.models.model import Model

_FORM = "`Answer: VALUE`, with a Verilog number such as 1 or 8'h2f, or `Answer: open`"
_ANSWER = re.compile(r"\banswer\W*:[\s*`]*([\w']+)", re.IGNORECASE)


def answer(model: Model, brief: Brief, trace: Sequence[str], output: str, width: int) -> str | None:
    """The bits, which are all x if the specification leaves the value open."""

    def bits_in(reply: Reply) -> str | None:
        *_, said = "", *_ANSWER.findall(reply.text)
        return "x" * width if said.lower() == "open" else bits_of(said, width)

    return ask(model, "answerer", bits_in, f"last line {_FORM}", brief=brief, trace=trace, output=output, form=_FORM)
