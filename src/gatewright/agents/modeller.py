"""Write a cycle-accurate C model of a specification. It is a step in reasoning, and is never compiled or run."""

from gatewright.agents.asking import Brief, ask
from gatewright.hdl.reply import fenced_code
from gatewright.models.exchange import Reply
from gatewright.models.model import Model


def write_c_model(model: Model, brief: Brief) -> str | None:
    return ask(model, "modeller", _c_model_in, brief=brief)


def _c_model_in(reply: Reply) -> str | None:
    return max((code for code in fenced_code(reply.text) if "{" in code), key=len, default=None)
