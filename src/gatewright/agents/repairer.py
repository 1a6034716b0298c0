"""Correct a design from what the tools said of it."""

from collections.abc import Sequence

from gatewright.agents.asking import Brief, ask
from gatewright.models.model import Model


def repair_design(
    model: Model, brief: Brief, design: str, feedback: Sequence[str], focus: str | None = None
) -> str | None:
    return ask(model, "repairer", brief.design_in, brief=brief, design=design, feedback=feedback, focus=focus)
