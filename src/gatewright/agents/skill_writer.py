"""The roles that evolve a skill: one proposes it from past failures, and another holds it against them."""

from collections.abc import Sequence
from typing import Literal

from gatewright.agents.asking import ask_json
from gatewright.core.record import Record
from gatewright.guidance.skill import Skill, Task
from gatewright.models.model import Model

MOST_GUIDANCE = 1400  # characters


class Episode(Record, frozen=True):
    """An attempt that did not help, and what became of it."""

    problem: str
    task: Task
    subject: str
    feedback: tuple[str, ...]
    attempt: str | None
    cure: str | None  # the diff to a later attempt that passed


class Draft(Record, frozen=True):
    action: Literal["create", "improve", "skip"]
    reason: str
    evidence: tuple[int, ...] = ()  # episodes, from 1
    name: str = ""
    description: str = ""
    triggers: tuple[str, ...] = ()
    guidance: str = ""


class Review(Record, frozen=True):
    supported: bool
    reason: str


def draft_skill(model: Model, used: Skill | None, episodes: Sequence[Episode], taken: Sequence[str]) -> Draft | None:
    return ask_json(model, "skill_writer", Draft, used=used, episodes=episodes, taken=taken, most=MOST_GUIDANCE)


def review_skill(model: Model, used: Skill | None, episodes: Sequence[Episode], skill: Skill) -> Review | None:
    """It is not given the writer's reasons."""
    return ask_json(model, "skill_verifier", Review, used=used, episodes=episodes, skill=skill)
