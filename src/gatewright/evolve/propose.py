"""`skills evolve`: turn past failures into proposals, and verify each against its evidence."""

import re
from collections.abc import Iterable, Sequence
from typing import Unpack

from gatewright.agents.skill_writer import MOST_GUIDANCE, Draft, Episode, draft_skill, review_skill
from gatewright.checks.checker import threads
from gatewright.core.errors import BudgetError, InputError
from gatewright.core.evidence import Result, Status
from gatewright.core.record import digest, replace
from gatewright.core.run import start_run
from gatewright.core.settings import Options, load_settings
from gatewright.evolve.history import Group, groups
from gatewright.evolve.queue import Proposal, Queue
from gatewright.flows.attempts import deliver_replies
from gatewright.flows.runs import find_run
from gatewright.guidance.library import Library, load_library, read_files, relevance
from gatewright.guidance.skill import ALWAYS, Skill, parse_skill, write_skill
from gatewright.guidance.store import Store
from gatewright.models.exchange import Usage
from gatewright.models.model import Model, open_model

GROUPS = 5
_COPIED_WORDS = 10


class EvolveResult(Result, frozen=True, kw_only=True):
    """Its status says only whether the work was finished."""

    proposals: tuple[Proposal, ...]
    usage: Usage


def evolve(
    runs: Iterable[str] = (), *, most: int = GROUPS, publish: bool = False, **options: Unpack[Options]
) -> EvolveResult:
    """Make at most `most` proposals from the failures in these runs, or in all. Those that are verified are queued.

    With `publish`, they come into force at once instead. No evidence is asked about twice.
    """
    settings = replace(load_settings(options), skills="evolved")
    if most < 1:
        raise InputError("--most must be at least 1")
    library, queue = load_library(settings), Queue(Store(settings.home), read_files(settings))
    key = digest("skills evolve", settings.model, settings.base_url)
    with start_run("skills evolve", settings, resume_key=key) as run, open_model(run) as model:
        entries, earlier = run.ledger.runs(), queue.proposals()
        named = [find_run(entries, name) for name in ([runs] if isinstance(runs, str) else runs)]
        found = groups(run.ledger, [each.id for each in named or entries])
        fresh = [each for each in found if all(_id(each) != known.id for known in earlier)]

        def one(group: Group) -> Proposal | BudgetError:
            try:
                return queue.add(_proposal(model.at(_id(group)), group, library, earlier), publish=publish)
            except BudgetError as error:
                return error

        with threads(most) as each, model.interruptible():
            answers = each(one, fresh[:most])
        made, usage = tuple(each for each in answers if isinstance(each, Proposal)), model.usage()
        stopped = next((f"; stopped because {each}" for each in answers if isinstance(each, BudgetError)), "")
        deliver_replies(run, model)
        summary = tally(made) if fresh else "the ledger has no new failure to learn from"
        summary += f"; groups of failures left: {len(fresh) - len(made)}" * (len(fresh) > len(made))
        summary += "; `gatewright skills validate` replays the queue" * any(each.state == "queued" for each in made)
        summary += stopped + " (the replies are recorded)" * usage.recorded
        status = Status.UNKNOWN if stopped else Status.PASS
        return run.finish(EvolveResult(status=status, summary=summary, proposals=made, usage=usage))


def tally(proposals: Sequence[Proposal]) -> str:
    states = [each.state for each in proposals]
    return ", ".join(f"{states.count(state)} {state}" for state in dict.fromkeys(states)) or "no proposal"


def _id(group: Group) -> str:
    return digest(group)[:8]


def _proposal(model: Model, group: Group, library: Library, earlier: Sequence[Proposal]) -> Proposal:
    used = library.skills.get(group.skill or "")
    draft = draft_skill(model, used, group.episodes, sorted(library.skills))
    if draft is None or draft.action == "skip":
        return Proposal(
            _id(group), "skip", "skipped", draft.reason if draft else "no reply held a proposal", group.task
        )
    old = used if draft.action == "improve" else None
    name, replaces = (old.name, old.version) if old else (draft.name, None)
    ancestry = (
        source for each in earlier if each.name == name and each.state == "published" for source in each.sources
    )
    sources = tuple(dict.fromkeys([*(each.problem for each in group.episodes), *ancestry]))
    refused = Proposal(_id(group), draft.action, "refused", "", group.task, name, None, replaces, sources)
    tasks = old.tasks if old else ("design", "repair") if group.task == "design" else (group.task,)
    try:
        skill = parse_skill(write_skill(name, draft.description, tasks, draft.triggers, draft.guidance), "evolved")
    except InputError as error:
        return replace(refused, reason=str(error))
    refused = replace(refused, text=skill.text)
    if objection := _objection(draft, skill, old, group.episodes, library):
        return replace(refused, reason=objection)
    review = review_skill(model, old, [group.episodes[number - 1] for number in sorted(set(draft.evidence))], skill)
    if review and review.supported:
        return replace(refused, state="queued", reason=draft.reason)
    return replace(refused, reason=f"the verifier: {review.reason}" if review else "the verifier gave no verdict")


def _objection(
    draft: Draft, skill: Skill, old: Skill | None, episodes: Sequence[Episode], library: Library
) -> str | None:
    """What can be seen without a model."""
    if not old and (draft.action == "improve" or skill.name in library.skills):
        return "it would replace a skill that these attempts did not use"
    if not draft.evidence or not all(1 <= number <= len(episodes) for number in draft.evidence):
        return "it does not cite the evidence"
    if len(skill.guidance) > max(MOST_GUIDANCE * 1.25, len(old.guidance) if old else 0):
        return f"its guidance has {len(skill.guidance):,} characters, which every prompt would pay for"
    if old and (skill.guidance, skill.triggers) == (old.guidance, old.triggers):
        return "it changes nothing"
    if ALWAYS in skill.triggers and not (old and ALWAYS in old.triggers):
        return "it asks to be in every prompt"
    cited = (episodes[number - 1] for number in draft.evidence)
    if not any(relevance([skill], each.subject, each.feedback)[0] for each in cited):
        return "none of its triggers occurs in the evidence that it cites"
    own = _phrases(skill.guidance) - _phrases(old.guidance if old else "")
    if any(own & _phrases(text or "") for each in episodes for text in (each.subject, each.attempt, each.cure)):
        return "it copies from the task that it came from"
    return None


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return {tuple(words[start : start + _COPIED_WORDS]) for start in range(len(words) - _COPIED_WORDS + 1)}
