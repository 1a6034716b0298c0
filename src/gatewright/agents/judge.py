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
    return ask(model.sampling_at(_TEMPERATURE), "judge", verdict_in, f"last line {_FORM}", **shown(brief, design))


def shown(brief: Brief, design: Code) -> dict[str, object]:
    """All that goes into its prompt."""
    text = "\n".join(line.rstrip() for line in design.text.splitlines() if line.strip())
    return {"brief": brief, "design": text, "form": _FORM}


def verdict_in(reply: Reply) -> bool | None:
    found = () if reply.cut_off else _VERDICT.findall(reply.text)
    return found[-1].lower() == "yes" if found else None
