"""Rewrite a design to be smaller or faster, from what the tools measured."""

from gatewright.agents.asking import ask
from gatewright.hdl.editing.modules import modules_in
from gatewright.hdl.reply import extract_design
from gatewright.models.exchange import Reply
from gatewright.models.model import Model


def rewrite_modules(model: Model, top: str, **facts: object) -> dict[str, str] | None:
    """The text of each module that the reply holds. `facts` are for the template."""

    def modules(reply: Reply) -> dict[str, str] | None:
        return modules_in(extract_design(reply.text, top, None) or "") or None

    return ask(model, "optimizer", modules, "", top=top, **facts)
