"""`skills list`, `show`, `diff` and `rollback`: see what is in force, and go back."""

from collections.abc import Sequence
from difflib import get_close_matches, unified_diff
from typing import Unpack

from gatewright.core.errors import InputError
from gatewright.core.evidence import Result, Status
from gatewright.core.record import Record, replace
from gatewright.core.settings import Options, load_settings
from gatewright.evolve.queue import Proposal, Queue
from gatewright.guidance.library import evolved, read_files
from gatewright.guidance.skill import FILE_NAME, Origin, Skill, Task, parse_skill
from gatewright.guidance.store import Revision, Store, Tally, add_revision


class Entry(Record, frozen=True):
    name: str
    version: str
    origin: Origin
    description: str
    tasks: tuple[Task, ...]
    uses: int  # by attempts that the tools could judge
    helped: int


class Edition(Record, frozen=True):
    version: str | None  # None where there was no such skill
    made: str | None
    reason: str


class ListResult(Result, frozen=True, kw_only=True):
    skills: tuple[Entry, ...]
    skipped: tuple[str, ...]
    proposals: tuple[Proposal, ...]


class ShowResult(Result, frozen=True, kw_only=True):
    text: str | None
    skill: Entry | None = None
    history: tuple[Edition, ...] = ()
    proposals: tuple[Proposal, ...] = ()


class DiffResult(Result, frozen=True, kw_only=True):
    diff: str


def list_skills(**options: Unpack[Options]) -> ListResult:
    """The skills in force with their records, the files that were skipped, and every proposal."""
    known = _Catalogue(options)
    entries = tuple(known.entry(known.in_force[name]) for name in sorted(known.in_force))
    skipped, queued = known.files.skipped, sum(each.state == "queued" for each in known.proposals)
    summary = (
        f"{len(entries)} skills" + f"; {len(skipped)} skipped" * bool(skipped) + f"; {queued} queued" * bool(queued)
    )
    return ListResult(status=Status.PASS, summary=summary, skills=entries, skipped=skipped, proposals=known.proposals)


def show(name: str, **options: Unpack[Options]) -> ShowResult:
    """A skill with its history, one version of it as NAME@VERSION, or a proposal by its id."""
    known = _Catalogue(options)
    if proposal := known.proposal(name):
        return ShowResult(status=Status.PASS, summary=proposal.state, text=proposal.text, proposals=(proposal,))
    name, _, version = name.partition("@")
    skill, file = known.version(name, version), known.files.skills.get(name)
    history = [Edition(file.version, None, f"the {file.origin} file")] if file else []
    for revision in (each for each in known.revisions if each.name == name):
        made = parse_skill(revision.text, "evolved").version if revision.text else revision.base
        history.append(Edition(made, revision.made, revision.reason))
    return ShowResult(
        status=Status.PASS,
        summary=skill.label if skill else f"{name} is not in force",
        text=skill.text if skill else None,
        skill=known.entry(skill) if skill else None,
        history=tuple(history),
        proposals=tuple(each for each in known.proposals if each.name == name),
    )


def diff(name: str, old: str | None = None, new: str | None = None, **options: Unpack[Options]) -> DiffResult:
    """Between two versions of a skill, by default the one before and the one in force. Or what a proposal changes."""
    known = _Catalogue(options)
    if proposal := known.proposal(name):
        name = proposal.name or name
        before = known.versions(name).get(proposal.replaces or "") or known.in_force.get(name)
        before, after = before if proposal.replaces else None, proposal.text and parse_skill(proposal.text, "evolved")
    else:
        after, before = known.version(name, new), known.version(name, old) if old else known.line(name)[-2:][0]
    texts, labels = zip(
        *((each.text, each.label) if each else ("", "nothing") for each in (before, after)), strict=True
    )
    lines = unified_diff(texts[0].splitlines(), texts[1].splitlines(), labels[0], labels[1], lineterm="")
    change = "".join(f"{line}\n" for line in lines)
    return DiffResult(status=Status.PASS, summary=" to ".join(labels) if change else "there is no change", diff=change)


def rollback(name: str, *, to: str | None = None, **options: Unpack[Options]) -> Result:
    """Put the version before back in force, or version `to`. Nothing is deleted, and no file is changed."""
    known = _Catalogue(options)
    current, line, file = known.version(name, None), known.line(name), known.files.skills.get(name)
    wanted = known.version(name, to) if to else line[-2:][0]
    if wanted == current:
        raise InputError(f"{name}@{to} is already in force" if to else f"{name} has no earlier version")
    text = wanted.text if wanted and wanted != file else None
    with known.store.transaction(writes=True) as db:
        add_revision(db, Revision(name, text, file.version if file else None, "rolled back"))
    return Result(status=Status.PASS, summary=f"{wanted.label} is in force" if wanted else f"{name} is withdrawn")


class _Catalogue:
    def __init__(self, options: Options) -> None:
        settings = replace(load_settings(options), skills="evolved")
        self.store, self.files = Store(settings.home), read_files(settings)
        self.revisions: Sequence[Revision] = self.store.revisions()
        self.in_force = self.files.holding(evolved(self.files, self.revisions)).skills
        self.proposals = tuple(Queue(self.store, self.files).proposals())
        self._tallies = self.store.tallies()

    def entry(self, skill: Skill) -> Entry:
        tallies = [self._tallies.get((task, skill.label), Tally()) for task in skill.tasks]
        record = sum(each.uses for each in tallies), sum(each.helped for each in tallies)
        return Entry(skill.name, skill.version, skill.origin, skill.description, skill.tasks, *record)

    def proposal(self, name: str) -> Proposal | None:
        return next((each for each in self.proposals if each.id == name), None)

    def versions(self, name: str) -> dict[str, Skill]:
        """All that have ever been in force."""
        found = [parse_skill(each.text, "evolved") for each in self.revisions if each.name == name and each.text]
        return {each.version: each for each in (*found, self.files.skills.get(name)) if each}

    def version(self, name: str, version: str | None) -> Skill | None:
        """With no `version`, the one in force."""
        if not (versions := self.versions(name)):
            if fault := next((each for each in self.files.skipped if f"/{name}/{FILE_NAME}:" in f"/{each}"), None):
                raise InputError(f"{name} is skipped: {fault}")
            close = "".join(f"; did you mean {each}?" for each in get_close_matches(name[:200], self.in_force, 1))
            raise InputError(f"there is no skill {name[:200]!r}{close or '; `gatewright skills list` shows them'}")
        if version and version not in versions:
            raise InputError(f"{name} has no version {version[:200]!r}, only {', '.join(versions)}")
        return versions[version] if version else self.in_force.get(name)

    def line(self, name: str) -> list[Skill | None]:
        """From its file, or from nothing, to the version in force, without those that were rolled back."""
        line = [self.files.skills.get(name)]
        for revision in (each for each in self.revisions if each.name == name):
            step = next(evolved(self.files, [revision]), line[0])
            line = line[: line.index(step) + 1] if step in line else [*line, step]
        return line
