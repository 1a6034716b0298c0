"""Try one task with a proposed skill and without it."""

from typing import TypeVar

from gatewright.bench.running import placed, require_unspent
from gatewright.checks.checker import Checker, threads
from gatewright.core.contract import Candidate, Contract
from gatewright.core.errors import InputError
from gatewright.core.evidence import Status
from gatewright.core.record import replace
from gatewright.core.run import Run
from gatewright.evolve.queue import Exercise, Replay, Score
from gatewright.flows.assess import Assessment
from gatewright.flows.authoring.author import Author
from gatewright.flows.builder import Builder
from gatewright.flows.grading.grader import BrokenDesignError
from gatewright.flows.grading.mutants import count
from gatewright.flows.guide import on_trial
from gatewright.flows.optimize.evaluators import read_terms
from gatewright.flows.optimize.job import Optimiser
from gatewright.flows.optimize.trial import Unfit
from gatewright.flows.search import Outcome, Schedule, Version, search
from gatewright.guidance.library import Library, relevance
from gatewright.guidance.skill import Skill, Task, parse_skill
from gatewright.models.model import Model
from gatewright.tools.process import scratch

V = TypeVar("V")

_STRATEGIES = ("repair", "direct")
_AFTER_REPAIR = 0.5
_MUTANTS = 24


class _VoidError(Exception):
    """The replay says nothing of the skill."""


def replay(run: Run, model: Model, library: Library, job: Replay) -> Score:
    """Raises BudgetError, which leaves it in the queue."""
    assert job.proposal.text
    skill, exercise = parse_skill(job.proposal.text, "evolved"), job.exercise
    model = model.at(f"{job.proposal.id}/{exercise.problem}")
    with scratch(exercise.files) as folder:
        contract = placed(exercise.contract, folder)
        try:
            repairs = job.proposal.task == "repair"
            start = _first_failure(on_trial(run, library), model, contract, skill) if repairs else None

            def arm(new: bool) -> float:
                tried = on_trial(run, replace(library.holding([skill]), pinned=skill.name) if new else library)
                asked = model.at("with" if new else "without")
                if job.proposal.task == "testbench":
                    return _write_testbench(tried, asked, contract)
                if job.proposal.task == "optimize":
                    return _optimise(tried, asked, contract, Candidate(exercise.design))
                return _build(tried, asked, contract, start)

            with threads(2) as each:
                with_it, without = each(arm, [True, False])
            if job.proposal.task != "optimize":
                return Score(exercise.name, with_it, without)
            if not (best := max(with_it, without)):
                raise _VoidError("neither way gave a gain")
            return Score(exercise.name, with_it / best, without / best)
        except Unfit as unfit:
            return Score(exercise.name, 0, 0, unfit.found.summary)
        except (InputError, BrokenDesignError, _VoidError) as error:
            if str(error).startswith(f"{model.name}: "):  # not this task's fault: the model cannot be asked
                raise
            return Score(exercise.name, 0, 0, str(error))


def suits(task: Task, exercise: Exercise) -> bool:
    """Whether it has what such a replay takes. A reference is never the design to optimise: the model would see it."""
    if task == "optimize" or exercise.design:
        return task == "optimize" and bool(exercise.design)
    return bool(exercise.contract.reference or (exercise.contract.testbench and task != "testbench"))


def _first_failure(run: Run, model: Model, contract: Contract, skill: Skill) -> Version[Assessment]:
    """Both arms repair the same attempt."""
    quest = Builder(Checker(run), contract).quest(_STRATEGIES)
    outcome = _finished(run, search(quest, model.at("first"), Schedule(1, 1)))
    if outcome.major or not outcome.ranked:
        raise _VoidError("the first attempt left nothing to repair")
    assert quest.guide
    if not relevance([skill], quest.guide.subject, quest.guide.told(outcome.ranked[0].found))[0]:
        raise _VoidError("the first attempt's failure did not call for it")
    return outcome.ranked[0]


def _build(run: Run, model: Model, contract: Contract, start: Version[Assessment] | None) -> float:
    quest = Builder(Checker(run), contract).quest(_STRATEGIES)
    outcome = _finished(run, search(quest, model, Schedule(1 if start else 2, 1), start))
    if outcome.major is None:
        return 0
    return 1 if outcome.major.position == "1.1" else _AFTER_REPAIR


def _write_testbench(run: Run, model: Model, contract: Contract) -> float:
    """One round only, since a second would show the model lines of the reference."""
    author = Author(Checker(run), Contract(contract.spec, seed=contract.seed), contract.reference, _MUTANTS)
    best = _finished(run, author.search(model, Schedule(1, 1), lambda step: None)).major
    return (count(best.found.judged).score or 0) if best and best.found.status is Status.PASS else 0


def _optimise(run: Run, model: Model, contract: Contract, design: Candidate) -> float:
    """The share of the cost that one proved rewrite saves."""
    terms = read_terms(replace(run.settings, goal=contract.goal))
    optimiser = Optimiser(Checker(run), contract, design, terms)
    outcome = optimiser.search(model, Schedule(1, 1))
    require_unspent(run, [outcome.stopped or ""])
    return max(0, 1 - optimiser.cost(outcome.major.found)) if outcome.major else 0


def _finished(run: Run, outcome: Outcome[V]) -> Outcome[V]:
    """A cap, or an oracle that can judge nothing, is not the skill's doing."""
    if outcome.stopped and not outcome.major:
        require_unspent(run, [outcome.stopped])
        raise _VoidError(outcome.stopped)
    return outcome
