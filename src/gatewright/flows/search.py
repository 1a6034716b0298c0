"""The versioned search: propose minor versions, check them, and promote the best through a gate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Generic, TypeVar

from gatewright.checks.checker import threads
from gatewright.core.contract import Candidate
from gatewright.core.errors import BudgetError, GatewrightError, InputError
from gatewright.core.evidence import Status
from gatewright.core.record import Record, replace
from gatewright.flows.guide import Guide, as_prompt
from gatewright.flows.step import Step
from gatewright.models.model import Model

MOST_ROUNDS, MOST_WIDTH = 100, 64

V = TypeVar("V")  # what the tools found out about a candidate


class Schedule(Record, frozen=True):
    rounds: int = 5
    width: int = 5  # the most minor versions in a round
    widen: bool = True  # start with one and double; otherwise every round has the full width
    stop_early: bool = True  # at the first promotion

    def __post_init__(self) -> None:
        if not (1 <= self.rounds <= MOST_ROUNDS and 1 <= self.width <= MOST_WIDTH):
            raise InputError(f"--rounds must be from 1 to {MOST_ROUNDS}, and --width from 1 to {MOST_WIDTH}")


@dataclass(frozen=True)
class Version(Generic[V]):
    position: str  # "2.1" is the first minor version of the second round
    candidate: Candidate
    found: V
    score: tuple[float, ...]  # higher is better


@dataclass(frozen=True)
class Strategy(Generic[V]):
    """`propose` gets the model, the version to improve on if it `needs_parent`, and a plan to set it apart."""

    name: str
    propose: Callable[[Model, Version[V] | None, str | None], Candidate | None]
    needs_parent: bool = False
    rounds: range = range(MOST_ROUNDS + 1)  # those in which it is dealt; a costly one waits for the cheap ones to fail


@dataclass(frozen=True)
class Quest(Generic[V]):
    """What makes the search one command's."""

    strategies: Sequence[Strategy[V]]  # dealt to a round's slots in this order; one may appear twice
    plans: Sequence[str]
    evaluate: Callable[[Candidate], V]
    verdict: Callable[[V], tuple[Status, str]]
    score: Callable[[V], tuple[float, ...]]
    gate: Callable[[Version[V]], bool]
    futile: Callable[[Sequence[Version[V]]], str | None] = lambda tried: None  # why more rounds cannot help
    watch: Callable[[Step], None] = lambda step: None  # called from several threads
    guide: Guide[V] | None = None  # gives each attempt its skills
    settle: Callable[[list[Version[V]]], list[Version[V]]] = list  # checks that weigh a round's versions together


@dataclass
class Outcome(Generic[V]):
    major: Version[V] | None = None  # the last to be promoted
    ranked: list[Version[V]] = field(default_factory=list)  # best first
    stopped: str | None = None  # why it ended before its last round, with no promotion


def search(quest: Quest[V], model: Model, schedule: Schedule, start: Version[V] | None = None) -> Outcome[V]:
    """Given the same replies it takes the same steps, which is what lets a run be resumed and replayed."""
    outcome = Outcome(start if start and quest.gate(start) else None, [start] if start else [])
    tried: list[Version[V]] = []
    for number in range(1, schedule.rounds + 1):
        width = min(schedule.width, 2 ** (number - 1)) if schedule.widen else schedule.width
        with threads(width) as each, model.interruptible():
            results = each(partial(_minor, quest, model, outcome.ranked, number), range(width))
        minors = _ranked(quest.settle(_ranked([result for result in results if isinstance(result, Version)])))
        tried += minors
        outcome.ranked = _ranked(minors + outcome.ranked)  # among equals the newest leads, so repairs move on

        better = (minor for minor in minors if outcome.major is None or minor.score > outcome.major.score)
        if promoted := next(filter(quest.gate, better), None):
            outcome.major = promoted
            if schedule.stop_early:
                break
        errors = [result for result in results if isinstance(result, GatewrightError)]
        if fault := next((error for error in errors if not isinstance(error, BudgetError)), None):
            raise fault
        outcome.stopped = str(errors[0]) if errors else quest.futile(tried)
        if outcome.stopped:
            break
    return outcome


def _minor(
    quest: Quest[V], model: Model, ranked: list[Version[V]], number: int, slot: int
) -> Version[V] | GatewrightError | None:
    """An error is returned, not raised: the rest of the round is paid for, and may hold the answer."""
    usable = [each for each in quest.strategies if number in each.rounds and (ranked or not each.needs_parent)]
    dealt = [usable[index % len(usable)] for index in range(slot + 1)]
    strategy = dealt.pop()
    repeat = sum(earlier.name == strategy.name for earlier in dealt)
    parent = ranked[repeat % len(ranked)] if strategy.needs_parent else None
    plan = quest.plans[(number + slot) % len(quest.plans)] if slot and quest.plans else None
    position = f"{number}.{slot + 1}"
    step = partial(Step, position, f"{strategy.name} {parent.position}" if parent else strategy.name)
    skills = quest.guide.skills(parent.found if parent else None, plan) if quest.guide else []
    model = model.at(position).guided_by(as_prompt(skills))
    try:
        quest.watch(step("asking the model"))
        candidate = strategy.propose(model, parent, plan)
        if candidate is None:
            quest.watch(step("the reply held no finished code", Status.NOT_RUN))
            return None
        descent, labels = parent.candidate.digest if parent else None, tuple(each.label for each in skills)
        candidate = replace(candidate, parent=descent, strategy=strategy.name, model=model.name, skills=labels)
        quest.watch(step("checking"))
        found = quest.evaluate(candidate)
    except GatewrightError as error:
        quest.watch(step(str(error), Status.NOT_RUN))
        return error
    status, summary = quest.verdict(found)
    quest.watch(step(summary, status, candidate.digest))
    version = Version(position, candidate, found, quest.score(found))
    if quest.guide:
        quest.guide.note(model.position, candidate, found, status, better=not parent or version.score > parent.score)
    return version


def _ranked(versions: list[Version[V]]) -> list[Version[V]]:
    """Best first, and each text once."""
    distinct: dict[str, Version[V]] = {}
    for version in sorted(versions, key=lambda version: version.score, reverse=True):
        distinct.setdefault(version.candidate.digest, version)
    return list(distinct.values())
