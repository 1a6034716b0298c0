"""`build --goal`: go on from the design that was built, in the same run and under the same caps."""

from typing import TYPE_CHECKING

from gatewright.core.contract import Candidate, Contract
from gatewright.core.errors import InputError
from gatewright.core.evidence import Basis, Status
from gatewright.core.record import Record, replace
from gatewright.core.run import Run
from gatewright.core.settings import Settings
from gatewright.core.source import Paths, Source, read_sources
from gatewright.flows.assess import Assessment
from gatewright.flows.optimize.command import improve
from gatewright.flows.optimize.evaluators import Terms, read_terms
from gatewright.flows.optimize.job import SCHEDULE
from gatewright.flows.optimize.outcome import OptimizeResult
from gatewright.flows.optimize.trial import Scope
from gatewright.flows.search import Quest
from gatewright.flows.step import Step
from gatewright.models.model import Model

if TYPE_CHECKING:
    from gatewright.flows.build import BuildResult

_PREFIX = "o"  # of its steps' positions
_COUNTS = ("requests", "input_tokens", "output_tokens", "cut_off")


class Aim(Record, frozen=True):
    terms: Terms
    held_out: tuple[Source, ...]


def read_aim(settings: Settings, held_out: Paths) -> Aim | None:
    """A limit or a weight asks for the search as a goal does."""
    tests = read_sources(held_out)
    if settings.goal or settings.weights or settings.max_area or settings.max_delay:
        return Aim(read_terms(settings), tests)
    if tests:
        raise InputError("--held-out needs --goal")
    return None


def pursue(
    run: Run, contract: Contract, aim: Aim, built: Candidate, quest: Quest[Assessment], model: Model
) -> OptimizeResult:
    """A rewrite must also meet all that `quest` asked of the built design."""
    wanted, _ = quest.verdict(quest.evaluate(built))

    def veto(candidate: Candidate) -> str | None:
        status, summary = quest.verdict(quest.evaluate(candidate))
        return None if status is wanted else summary

    def watch(step: Step) -> None:
        quest.watch(replace(step, position=_PREFIX + step.position))

    scope, own = Scope(None, aim.held_out, veto), model.at(_PREFIX)
    result = improve(run, replace(contract, goal=aim.terms.goal.name), built, aim.terms, scope, own, SCHEDULE, watch)
    return replace(result, usage=own.usage())


def with_gain(built: "BuildResult", found: OptimizeResult, aim: Aim) -> "BuildResult":
    """A design that cannot be measured is still delivered, unless something was demanded of it."""
    told = replace(built, before=found.before, after=found.after, optimized=found)
    if built.confidence is not None:  # the choice counted its requests before these were made
        spent, more = built.usage, found.usage
        counts = {name: getattr(spent, name) + getattr(more, name) for name in _COUNTS}
        told = replace(told, usage=replace(spent, **counts, cost=spent.cost and spent.cost + (more.cost or 0)))
    if not found.design and (found.before or aim.held_out or aim.terms.goal.limits):
        status = Status.FAIL if found.status is Status.FAIL else Status.UNKNOWN
        attempt = found.attempt or built.design
        return replace(told, status=status, basis=None, summary=found.summary, design=None, attempt=attempt)
    stages = {each.stage for each in found.evidence if found.diff}
    kept = tuple(each for each in built.evidence if each.stage not in stages)
    return replace(
        told,
        basis=Basis.TESTBENCH if found.basis is Basis.TESTBENCH else built.basis,
        summary=f"{built.summary}; {found.summary}",
        design=found.design or built.design,
        evidence=(*found.evidence, *kept) if found.diff else built.evidence,
    )
