"""Read past failures from the ledger, grouped by the skill that each attempt leant on most."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from gatewright.agents.skill_writer import Episode
from gatewright.core.contract import Candidate
from gatewright.core.ledger import Ledger
from gatewright.core.record import Record, replace
from gatewright.flows.debugging import diff
from gatewright.flows.guide import Lesson, problem_id
from gatewright.guidance.skill import Task

_MOST_EPISODES = 4


class Group(Record, frozen=True):
    skill: str | None
    task: Task
    episodes: tuple[Episode, ...]  # one for each problem; those that show a cure first, and then the newest


def groups(ledger: Ledger, runs: Sequence[str]) -> list[Group]:
    """`runs` are the newest first. The groups in which most problems failed come first."""
    found: defaultdict[tuple[str | None, Task], list[Episode]] = defaultdict(list)
    for run in runs:
        for lesson, episode in _failures(ledger, run):
            found[next((label.partition("@")[0] for label in lesson.skills), None), lesson.task].append(episode)
    distinct = {key: _one_for_each_problem(episodes) for key, episodes in found.items()}
    ranked = sorted(distinct, key=lambda key: (-len(distinct[key]), key[1], key[0] or ""))
    return [Group(*key, distinct[key][:_MOST_EPISODES]) for key in ranked]


def _one_for_each_problem(episodes: Sequence[Episode]) -> tuple[Episode, ...]:
    kept: dict[str, Episode] = {}
    for episode in sorted(episodes, key=lambda each: each.cure is None):
        kept.setdefault(episode.problem, episode)
    return tuple(kept.values())


def _failures(ledger: Ledger, run: str) -> Iterator[tuple[Lesson, Episode]]:
    lessons = sorted(ledger.events(run, "lesson", Lesson), key=lambda each: each.position)
    if all(each.helped for each in lessons):
        return
    subjects = {problem_id(text): text for text in ledger.events(run, "subject", str)}
    sources = {each.digest: each.sources for each in ledger.events(run, "candidate", Candidate)}
    passed = {each.problem: sources.get(each.candidate, ()) for each in lessons if each.helped}
    for lesson in (each for each in lessons if not each.helped):
        own, later = sources.get(lesson.candidate, ()), passed.get(lesson.problem, ())
        # The user's own files may include a testbench, so of those only the lines that a model changed are shown.
        written = "\n".join(each.text for each in own if each.path is None)
        before, after = ([replace(each, name="design") for each in side] for side in (own, later))
        cure = diff(before, after, context=0) if len(own) == len(later) else None
        told = subjects[lesson.problem], lesson.feedback, written or None, cure or None
        yield lesson, Episode(lesson.problem, lesson.task, *told)
