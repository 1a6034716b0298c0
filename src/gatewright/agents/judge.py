"""Judge one design by reading it beside the specification. It is given nothing that a test or a rival showed."""

import re

from gatewright.agents.asking import Brief, ask
from gatewright.core.source import Code
from gatewright.models.exchange import Reply
from gatewright.models.model import Model

_TEMPERATURE = 0.6
_FORM = "`Verdict: Yes` or `Verdict: No`"
_VERDICT = re.compile(r"(?:\b(?:verdict|answer)\b\W*|^\W*(?=\w+\W*$))(yes|no)\b", re.IGNORECASE | re.MULTILINE)


def vote(model: Model, brief: Brief, design: Code) -> bool | None:
    """Preprocessed code has no comments, so a design cannot plead its own case."""
    text = "\n".join(line.rstrip() for line in design.text.splitlines() if line.strip())
    return ask(
        model.sampling_at(_TEMPERATURE),
        "judge",
        _verdict_in,
        f"last line {_FORM}",
        brief=brief,
        design=text,
        form=_FORM,
    )


def _verdict_in(reply: Reply) -> bool | None:
    found = () if reply.cut_off else _VERDICT.findall(reply.text)
    return found[-1].lower() == "yes" if found else None
