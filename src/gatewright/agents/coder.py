"""Write a design from its specification, directly or by translating a C model."""

from gatewright.agents.asking import Brief, ask
from gatewright.models.model import Model


def write_design(model: Model, brief: Brief, focus: str | None = None, c_model: str | None = None) -> str | None:
    return ask(model, "coder", brief.design_in, brief=brief, focus=focus, c_model=c_model)
