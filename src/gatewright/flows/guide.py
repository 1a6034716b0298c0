"""Skills in a search: which go into each attempt's prompts, and the history that they evolve from."""

import logging
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from gatewright.core.contract import Candidate
from gatewright.core.evidence import Status
from gatewright.core.record import Record, digest
from gatewright.core.run import Run
from gatewright.core.templates import render
from gatewright.guidance.library import Library, load_library
from gatewright.guidance.skill import Skill, Task
from gatewright.guidance.store import Store

log = logging.getLogger(__name__)

V = TypeVar("V")

# A run reads its skills once, however many searches it holds. The flag says whether they leave a history.
_libraries: WeakKeyDictionary[Run, tuple[Library, bool]] = WeakKeyDictionary()


class Lesson(Record, frozen=True):
    """How one attempt went. It holds only what a model may be told."""

    position: str
    task: Task
    problem: str  # the same for every attempt at one subject
    candidate: str
    parent: str | None
    skills: tuple[str, ...]
    helped: bool  # it passed, and beat its parent if it had one
    feedback: tuple[str, ...]


@dataclass(frozen=True)
class Guide(Generic[V]):
    run: Run
    library: Library
    task: Task  # an attempt at a "design" that has a parent is a "repair"
    subject: str
    told: Callable[[V], Sequence[str]]
    learns: bool

    def skills(self, parent: V | None, plan: str | None) -> list[Skill]:
        feedback = () if parent is None else self.told(parent)
        return self.library.retrieve(self._task(parent is not None), self.subject, feedback, plan)

    def note(self, position: str, candidate: Candidate, found: V, status: Status, *, better: bool) -> None:
        """What the tools could not judge teaches nothing, and a recording was not written from these skills."""
        no_gain = self.task == "optimize" and status is Status.NOT_RUN  # it was measured, and not worth a proof
        judged = no_gain or status in (Status.PASS, Status.FAIL)
        if not (self.learns and judged) or (candidate.model or "").startswith("replay:"):
            return
        task, helped = self._task(candidate.parent is not None), better and status is Status.PASS
        names = problem_id(self.subject), candidate.digest, candidate.parent
        self.run.record("lesson", Lesson(position, task, *names, candidate.skills, helped, tuple(self.told(found))))
        if self.run.settings.skills == "evolved":
            Store(self.run.settings.home).add_use(self.run.id, position, task, candidate.skills, helped=helped)

    def _task(self, has_parent: bool) -> Task:
        return "repair" if self.task == "design" and has_parent else self.task


def guide(run: Run, task: Task, subject: str, told: Callable[[V], Sequence[str]]) -> Guide[V]:
    """`subject` is the specification, or else the design. `told` gives what a model may be told of an attempt."""
    if run not in _libraries:
        _libraries[run] = (library := load_library(run.settings, run.id)), True
        for fault in library.skipped:
            log.warning("Skipping the skill %s", "".join(char if char.isprintable() else " " for char in fault))
    library, learns = _libraries[run]
    if learns:
        run.record("subject", subject)
    return Guide(run, library, task, subject, told, learns)


def on_trial(run: Run, library: Library) -> Run:
    """The same run, but its searches draw on this library and leave no history."""
    _libraries[other := copy(run)] = library, False
    return other


def problem_id(subject: str) -> str:
    return digest(subject.split())[:12]


def as_prompt(skills: Sequence[Skill]) -> str:
    return render("agents/prompts/skills.md.j2", skills=skills) if skills else ""
