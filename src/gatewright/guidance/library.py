"""The skills in force, and the few of them that one prompt should carry."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from platformdirs import user_config_path

from gatewright.core.documents import prose_of
from gatewright.core.errors import InputError
from gatewright.core.record import Record, replace
from gatewright.core.settings import Settings
from gatewright.core.source import read_bytes
from gatewright.guidance.retrieval import content_words, occurrences
from gatewright.guidance.skill import ALWAYS, FILE_NAME, MOST_BYTES, Origin, Skill, Task, parse_skill
from gatewright.guidance.store import EVERY_ATTEMPT, Revision, Store, Tally

PROJECT_FOLDER = Path("gatewright-skills")
MOST_IN_FOLDER = 500

_OWN = Path(__file__).with_name("skills")
_LEAST_FOR_SECOND, _ROOM = 1.5, 2400  # a second skill needs this score, and to fit in this many characters in all
_WEIGHTS = (1, 3, 2)  # of a trigger in the subject, the feedback and the plan
_PRIOR, _LEAST_STANDING = 3, 0.5


class Library(Record, frozen=True):
    skills: dict[str, Skill] = {}
    tallies: dict[tuple[str, str], Tally] = {}
    skipped: tuple[str, ...] = ()  # each names a file and its fault
    pinned: str | None = None  # a skill on trial, which every prompt of its tasks carries

    def retrieve(self, task: Task, subject: str, feedback: Sequence[str] = (), plan: str | None = None) -> list[Skill]:
        """The best first. `subject` is the specification, or else the design."""
        usable = [each for each in self.skills.values() if task in each.tasks]
        usable = [each for each in usable if self.standing(each, task) >= _LEAST_STANDING]
        found = zip(usable, relevance(usable, subject, feedback, plan), strict=True)
        scores = {each.name: score * self.standing(each, task) for each, score in found if score}
        scores |= {each.name: math.inf for each in usable if each.name == self.pinned}
        chosen = [self.skills[name] for name in sorted(scores, key=lambda name: -scores[name])[:2]]
        fits = sum(len(each.guidance) for each in chosen) <= _ROOM
        return chosen if fits and all(scores[each.name] >= _LEAST_FOR_SECOND for each in chosen) else chosen[:1]

    def standing(self, skill: Skill, task: Task) -> float:
        """Its successes over those that the usual rate would give, so that a weak model counts against no skill."""
        own, every = (self.tallies.get((task, label), Tally()) for label in (skill.label, EVERY_ATTEMPT))
        return (own.helped + _PRIOR) / (own.uses * every.helped / max(1, every.uses) + _PRIOR)

    def holding(self, skills: Iterable[Skill]) -> "Library":
        """These take the place of any with their names, and win ties."""
        new = {each.name: each for each in skills}
        return replace(self, skills=new | self.skills | new)


def relevance(
    skills: Sequence[Skill], subject: str, feedback: Sequence[str] = (), plan: str | None = None
) -> list[float]:
    """0 for a skill that nothing calls for. A description's words are vaguer than triggers, so it takes three."""
    cues = [each.triggers or content_words(f"{each.name} {each.description}") for each in skills]
    places = occurrences({cue for own in cues for cue in own}, (subject, "\n".join(feedback), plan or ""))
    weights = {cue: max((_WEIGHTS[at] for at in found), default=0) for cue, found in places.items()} | {ALWAYS: 3}
    met = [[weights[cue] for cue in own if weights[cue]] for own in cues]
    return [
        sum(found) if skill.triggers else sum(found) / 2 * (len(found) >= min(3, len(own)))
        for skill, own, found in zip(skills, cues, met, strict=True)
    ]


def load_library(settings: Settings, run: str = "") -> Library:
    """The records leave out `run`, so that its own steps, in whatever order, do not change its prompts."""
    if settings.skills == "none":
        return Library()
    files = read_files(settings)
    if settings.skills == "fixed":
        return files
    store = Store(settings.home)
    return replace(files.holding(evolved(files, store.revisions())), tallies=store.tallies(run))


def evolved(files: Library, revisions: Sequence[Revision]) -> Iterator[Skill]:
    """Those in force."""
    for name, revision in {each.name: each for each in revisions}.items():
        if revision.text and revision.base == (files.skills[name].version if name in files.skills else None):
            yield parse_skill(revision.text, "evolved")


def read_files(settings: Settings) -> Library:
    """The user's own come last, so a project, which may be a stranger's, cannot replace one."""
    folders: list[tuple[Path, Origin]] = [(_OWN, "built-in"), (PROJECT_FOLDER, "project")]
    folders.append((user_config_path("gatewright") / "skills", "user"))
    if settings.skills_dir:
        if not Path(settings.skills_dir).is_dir():
            raise InputError(f"{settings.skills_dir}: --skills-dir needs a folder that holds NAME/{FILE_NAME}")
        folders.append((Path(settings.skills_dir), "user"))
    library, skipped = Library(), list[str]()
    for folder, origin in folders:
        found = list(_read_folder(folder, origin, settings.spec_encoding))
        skipped += [each for each in found if isinstance(each, str)]
        library = library.holding(each for each in found if isinstance(each, Skill))
    return replace(library, skipped=tuple(skipped))


def _read_folder(folder: Path, origin: Origin, code_page: str | None) -> Iterator[Skill | str]:
    """A skill, or why it is skipped."""
    places = [folder] if (folder / FILE_NAME).is_file() else sorted(folder.glob("[!.]*/"))
    if len(places) > MOST_IN_FOLDER:
        yield f"{folder}: it holds more than {MOST_IN_FOLDER} skills"
        return
    for place in places:
        try:
            yield _read_skill(place / FILE_NAME, origin, code_page)
        except InputError as error:
            yield f"{place / FILE_NAME}: " * (not str(error).startswith(f"{place / FILE_NAME}:")) + str(error)
        except OSError as error:
            yield f"{place / FILE_NAME}: {error.strerror}"


def _read_skill(file: Path, origin: Origin, code_page: str | None) -> Skill:
    if not file.is_file():
        raise InputError("there is no such file")
    if origin == "project" and not file.resolve().is_relative_to(Path.cwd()):
        raise InputError("a project's skill may not be a link that leaves the project")
    if file.stat().st_size > MOST_BYTES:
        raise InputError(f"a skill may have at most {MOST_BYTES:,} bytes")
    skill = parse_skill(prose_of(file, read_bytes(file), code_page).text, origin)
    if skill.name != file.absolute().parent.name:
        raise InputError(f"its name '{skill.name}' must be that of its folder")
    return skill
