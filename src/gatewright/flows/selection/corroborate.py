"""`build` from a specification alone: sample more designs, choose one, and repair it only on believable evidence."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from dataclasses import replace as changed
from typing import Literal, NamedTuple, TypeVar

from msgspec import structs

from gatewright.agents.repairer import repair_design
from gatewright.checks.checker import Checker
from gatewright.checks.compare.drive import split
from gatewright.checks.survey import survey_rows
from gatewright.core.contract import Candidate, Contract
from gatewright.core.errors import InputError
from gatewright.core.evidence import Basis, Result, Status
from gatewright.core.example import Example, Vector, literal
from gatewright.core.record import Record, replace
from gatewright.core.source import Source, StrPath
from gatewright.flows.assess import Assessment
from gatewright.flows.search import Outcome, Quest, Schedule, Strategy, Version, search
from gatewright.flows.selection import account
from gatewright.flows.selection.advisers import open_advisers
from gatewright.flows.selection.choose import Contest, Effort, Ranking, Standing
from gatewright.flows.selection.questions import (
    Question,
    as_examples,
    deliver_questions,
    read_answers,
    table,
    testbench_for,
)
from gatewright.flows.selection.trials import Mark
from gatewright.flows.step import Step
from gatewright.models.exchange import Usage
from gatewright.models.model import Model

_MOST_REPAIRS, _MOST_TOLD, _STEPS_TOLD, _RECORDED_STEPS = 2, 2, 24, 300

Attempt = Version[Assessment]
R = TypeVar("R", bound=Result)


class Terms(Record, frozen=True):
    """The options of `build` that matter only when it has no oracle."""

    accepted: bool
    answered: tuple[Question, ...]
    judge_model: str | None


class Consensus(Record, frozen=True):
    """The fields of the result that it settles."""

    status: Status
    summary: str
    basis: Basis | None = Basis.CONSENSUS
    confidence: float | None = None
    testbench: str | None = None
    questions: tuple[Question, ...] = ()
    questions_file: str | None = None
    usage: Usage | None = None  # with the judge's


def read_terms(
    contract: Contract, accept: Literal["consensus"] | None, answers: StrPath | None, judge_model: str | None
) -> tuple[Contract, Terms]:
    """With the contract's next version, if there are answers."""
    if accept not in (None, "consensus"):
        raise InputError("--accept takes only consensus")
    if (answers or judge_model) and (contract.testbench or contract.reference):
        raise InputError("--answers and --judge-model are for a build with no --testbench or --reference")
    answered = read_answers(answers)
    return replace(contract, answers=as_examples(answered)), Terms(accept is not None, answered, judge_model)


def settle(result: R, found: Consensus | None) -> R:
    if found is None:
        return result
    fields = {name: value for name, value in structs.asdict(found).items() if value is not None}
    recorded = " (the replies are recorded)" * bool(found.usage and found.usage.recorded)
    return replace(result, **fields | {"summary": found.summary + recorded})


class _Chosen(NamedTuple):
    contest: Contest
    ranking: Ranking
    usage: Usage


@dataclass(frozen=True)
class Corroboration:
    checker: Checker
    contract: Contract
    terms: Terms
    quest: Quest[Assessment]
    model: Model
    stopped: set[str] = dataclasses.field(default_factory=set)  # the caps that cost it samples or advice

    def run(self, outcome: Outcome[Assessment], schedule: Schedule) -> Consensus | None:
        """Choose, and deliver the testbench and the questions that go with the choice."""
        if not (chosen := self.choose(outcome, schedule)):
            return None
        return replace(self._concluded(chosen.contest, chosen.ranking), usage=chosen.usage)

    def choose(self, outcome: Outcome[Assessment], schedule: Schedule) -> _Chosen | None:
        """If there is no oracle and `outcome` holds a first sound design, it is left holding the one to deliver."""
        if self.contract.testbench or self.contract.reference or not outcome.major:
            return None
        fresh = [each for each in self.quest.strategies if not each.needs_parent]
        direct = next((each for each in fresh if each.name == "direct"), fresh[0])
        pool = [outcome.major, *self._round("s", direct, schedule.width - 1)]
        with open_advisers(self.checker.run, self.terms.judge_model, model=self.model) as advisers:
            for repairs in range(_MOST_REPAIRS + 1):
                sources = [
                    Source(each.position, each.candidate.sources[0].text) if each else Source("", "") for each in pool
                ]
                contest = Contest(self.checker, self.contract, sources, (), advisers, Effort())
                if not (ranking := contest.rank(self.contract.answers)).standings:
                    outcome.major = None
                    break
                leader = pool[account.members(contest, ranking.standings[:1])[0]]
                assert leader
                outcome.major, outcome.ranked = leader if ranking.winner else None, [leader]
                told = _contradictions(contest, ranking.standings[0], self.contract.answers)
                if not told or repairs == min(_MOST_REPAIRS, schedule.rounds - 1):
                    break
                if not any(mended := self._round(f"r{repairs + 1}", _mending(contest, leader, told), 1)):
                    break
                pool += mended
        self.stopped.update(advisers.stopped)
        return _Chosen(contest, ranking, advisers.usage())

    def _round(self, name: str, strategy: Strategy[Assessment], width: int) -> list[Attempt | None]:
        """A version for each finished slot, or None if it is unsound. Equal texts are each a vote, so all are kept."""
        steps: dict[str, Step] = {}

        def watch(step: Step) -> None:
            step = replace(step, position=f"{name}.{step.position.partition('.')[2]}")
            steps[step.position] = step
            self.quest.watch(step)

        if width < 1:
            return []
        quest = changed(self.quest, strategies=[strategy], watch=watch, futile=lambda tried: None)
        found = search(quest, self.model.at(name), Schedule(1, width, widen=False, stop_early=False))
        self.stopped.update([found.stopped] if found.stopped else [])
        sound = {each.candidate.digest: each for each in found.ranked if quest.gate(each)}
        return [
            changed(sound[step.candidate], position=step.position) if step.candidate in sound else None
            for step in sorted(steps.values(), key=Step.order)
            if step.candidate
        ]

    def _concluded(self, contest: Contest, ranking: Ranking) -> Consensus:
        if not ranking.standings:
            return Consensus(Status.UNKNOWN, f"nothing was delivered: {contest.field.rejected[0]}", None)
        if not (winner := ranking.winner):
            return Consensus(Status.FAIL, "nothing was delivered: every design contradicts one of your answers")
        field, grounds, every = (
            contest.field,
            account.grounds(contest, ranking),
            [*self.terms.answered, *ranking.questions],
        )
        met = [each for each, missed in zip(contest.examples, contest.misses, strict=True) if not missed[winner.design]]
        examples = [*self.contract.answers, *met, *_undisputed(contest, ranking, self.contract.seed)]
        objection = self.terms.accepted and _objection(contest, ranking, self.contract.answers)
        accepted = self.terms.accepted and not objection
        verdict = f"not accepted, because {objection}" if objection else "accepted" if accepted else "unconfirmed"
        return Consensus(
            Status.PASS if accepted else Status.UNKNOWN,
            f"{verdict}: {grounds}" + "".join(f"; cut short because {cap}" for cap in sorted(self.stopped)[:1]),
            confidence=ranking.confidence,
            testbench=field.checker.run.deliver("testbench.sv", testbench_for(field, examples)) if examples else None,
            questions=ranking.questions,
            questions_file=deliver_questions(field, every) if every else None,
        )


def _objection(contest: Contest, ranking: Ranking, answers: Sequence[Example]) -> str | None:
    """Why there is no consensus to accept."""
    winner = ranking.standings[0]
    own = contest.field.designs[winner.design]
    if any(missed[winner.design] for missed in contest.misses):
        return "it contradicts the specification"
    if own.conduct.signature is None or own.conduct.unknown == 1:
        return "no simulation gave its outputs a value"
    agreed = account.agreeing(contest, ranking) > 1
    checked = contest.examples or any(bits.strip("x") for each in answers for bits in each.steps[-1].outputs.values())
    return None if agreed or checked or Mark.PASS in winner.marks else "no other sample, test or example supports it"


def _mending(contest: Contest, leader: Attempt, told: Sequence[str]) -> Strategy[Assessment]:
    def propose(model: Model, parent: Attempt | None, focus: str | None) -> Candidate | None:
        source = leader.candidate.sources[0]
        text = repair_design(model, contest.brief(), source.text, told)
        return Candidate((replace(source, text=text),)) if text else None

    return Strategy(f"repair {leader.position}", propose)


def _contradictions(contest: Contest, leader: Standing, answers: Sequence[Example]) -> list[str]:
    """Only with the engineer's answers and the specification's own examples: a generated test is too often wrong."""
    told = []
    for example in (*answers, *contest.examples):
        for at, output, got in contest.field.misses(example)[leader.design][:1]:
            wanted = literal(example.steps[at].outputs[output])
            first = max(0, at - _STEPS_TOLD) if contest.field.drive.clocks else at
            trace = table([step.inputs for step in example.steps[first : at + 1]], first)
            told.append(
                [f"By {example.name}, '{output}' is {wanted} in step {at}, but it gives {literal(got)}:", *trace]
            )
    return [line for lines in told[:_MOST_TOLD] for line in lines]


def _undisputed(contest: Contest, ranking: Ranking, seed: int) -> list[Example]:
    """The winner's outputs on seeded inputs, with x wherever a candidate that nothing refutes has another value."""
    field, winner = contest.field, ranking.standings[0].design
    if not field.designs[winner].conduct.signature or any(port.direction == "inout" for port in field.drive.ports):
        return []
    width, rows = len(field.drive.places), survey_rows(field.drive, seed)[:_RECORDED_STEPS]
    inputs = [split(field.drive.inputs, f"{row:0{width}b}") for row in rows]
    seen = field.observe(Example("", tuple(map(Vector, inputs))))
    credible = [each.design for each in ranking.standings if not each.refuted]
    voices = [seen[winner], *(seen[at] for at in credible if not any(missed[at] for missed in contest.misses))]

    def agreed(own: str, *others: str) -> str:
        return own if own in "01" and str(1 - int(own)) not in others else "x"

    steps = tuple(
        Vector(given, {name: "".join(map(agreed, *(each[name] for each in outputs))) for name in outputs[0]})
        for given, *outputs in zip(inputs, *voices, strict=True)
    )
    checks = any(bits.strip("x") for step in steps for bits in step.outputs.values())
    return [Example("what the candidates agree on, which nobody has confirmed", steps)] * checks
