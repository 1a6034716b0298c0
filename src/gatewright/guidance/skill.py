"""A skill: a SKILL.md file in the Agent Skills format, with the tasks and words that call for it."""

import re
from functools import lru_cache
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, field

from gatewright.core.errors import InputError
from gatewright.core.record import Record, digest

Task = Literal["design", "repair", "testbench", "optimize"]
Origin = Literal["built-in", "project", "user", "evolved"]
Name = Annotated[str, Meta(pattern=r"\A[a-z0-9]+(-[a-z0-9]+)*\Z", max_length=64)]

FILE_NAME = "SKILL.md"
MOST_BYTES = 20_000  # about the 5,000 tokens that the format recommends
ALWAYS = "*"
TASKS: tuple[Task, ...] = ("design", "repair", "testbench", "optimize")

_LAYOUT = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)


class Skill(Record, frozen=True):
    name: str
    description: str
    guidance: str
    tasks: tuple[Task, ...]
    triggers: tuple[str, ...]  # phrases; with none, the description's words stand in
    text: str  # the whole file
    origin: Origin

    @property
    def version(self) -> str:
        return digest(self.text)[:8]

    @property
    def label(self) -> str:
        return f"{self.name}@{self.version}"


class _Metadata(Record, frozen=True):
    tasks: str = field(name="gatewright-tasks", default="")
    triggers: str = field(name="gatewright-triggers", default="")


class _FrontMatter(Record, frozen=True):
    """Other fields are for other readers of the format."""

    name: Name
    description: Annotated[str, Meta(pattern=r"\S", max_length=1024)]
    metadata: _Metadata = _Metadata()


@lru_cache(maxsize=1024)
def parse_skill(text: str, origin: Origin) -> Skill:
    """Raises InputError with what is wrong."""
    import yaml

    if len(text.encode()) > MOST_BYTES:
        raise InputError(f"a skill may have at most {MOST_BYTES:,} bytes")
    if not (parts := _LAYOUT.fullmatch(text)):
        raise InputError("expected a name and a description between two lines of ---")
    try:
        front = msgspec.convert(yaml.load(parts[1], yaml.BaseLoader), _FrontMatter)  # this loader makes only strings
        tasks = msgspec.convert(front.metadata.tasks.replace(",", " ").split(), tuple[Task, ...])
        msgspec.json.encode(front)  # an escape in YAML can spell half a character
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(_fault(error)) from None
    if not parts[2].strip():
        raise InputError("it has no guidance below its front matter")
    triggers = dict.fromkeys(" ".join(each.lower().split()) for each in front.metadata.triggers.split(","))
    description = " ".join(front.description.split())
    return Skill(front.name, description, parts[2].strip(), tasks or TASKS, tuple(filter(None, triggers)), text, origin)


def write_skill(name: str, description: str, tasks: tuple[Task, ...], triggers: tuple[str, ...], guidance: str) -> str:
    import yaml

    front = _FrontMatter(name, description, _Metadata(" ".join(tasks), ", ".join(triggers)))
    head = yaml.safe_dump(msgspec.to_builtins(front), sort_keys=False, allow_unicode=True, width=110)
    return f"---\n{head}---\n\n{guidance.strip()}\n"


def _fault(error: Exception) -> str:
    said = " ".join(str(getattr(error, "problem", None) or error).split()).replace("`$.", "`")
    if said.endswith("`name`") and "missing" not in said:
        return "its name must be up to 64 lower-case letters, digits and single hyphens"
    if said.startswith("Invalid enum"):
        return f"gatewright-tasks takes {', '.join(TASKS)}"
    return f"its front matter is not valid: {said[:200]}"
