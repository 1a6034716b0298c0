"""The steps of a choice, cheapest first: behaviour, the specification's examples, tests, the judge, questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from gatewright.checks.checker import Checker
from gatewright.core.contract import Contract
from gatewright.core.errors import InputError
from gatewright.core.example import Example, literal
from gatewright.core.lazy import cached_property
from gatewright.core.record import Record, replace
from gatewright.core.source import Source
from gatewright.flows.selection import consensus, published
from gatewright.flows.selection.advisers import Advisers
from gatewright.flows.selection.field import gather, is_exhaustive
from gatewright.flows.selection.questions import OPEN, Question, question_between, require_fit
from gatewright.flows.selection.trials import Mark, Outcome, Trials, load_probes, tested_module
from gatewright.hdl.header import header_of
from gatewright.hdl.spec.examples import examples_in

if TYPE_CHECKING:
    from gatewright.agents.asking import Brief

Method = Literal["consensus", "eahc"]

_MOST_TESTS, _MOST_VOTES, _MOST_QUESTIONS = 100, 15, 10


class Effort(Record, frozen=True):
    method: Method = "consensus"
    tests: int = 5  # the model writes as many as were not given
    votes: int = 3
    questions: int = 2
    prove: bool | None = None

    def __post_init__(self) -> None:
        if self.method not in ("consensus", "eahc"):
            raise InputError("--method must be consensus or eahc")
        for name, most in (("tests", _MOST_TESTS), ("votes", _MOST_VOTES), ("questions", _MOST_QUESTIONS)):
            if not 0 <= getattr(self, name) <= most:
                raise InputError(f"--{name} must be from 0 to {most}")


class Standing(Record, frozen=True):
    """One of the field's designs, and where it stands."""

    design: int
    cluster: object  # equal within a cluster
    score: float
    marks: published.Marks
    judge: float | None
    signs: consensus.Signs | None
    refuted: bool  # it contradicts an answer of the engineer's


@dataclass(frozen=True)
class Ranking:
    standings: list[Standing]  # best first
    questions: tuple[Question, ...] = ()

    def clusters(self) -> list[list[Standing]]:
        found: dict[object, list[Standing]] = {}
        for each in self.standings:
            found.setdefault((each.cluster, each.refuted), []).append(each)
        return list(found.values())

    @property
    def winner(self) -> Standing | None:
        return next((each for each in self.standings if not each.refuted), None)

    @property
    def confidence(self) -> float | None:
        return round(consensus.confidence(self.winner.signs), 2) if self.winner and self.winner.signs else None


class Contest:
    """The facts about one set of candidates, each gathered when a method first needs it."""

    def __init__(
        self,
        checker: Checker,
        contract: Contract,
        candidates: Sequence[Source],
        tests: Sequence[Source],
        advisers: Advisers,
        effort: Effort,
    ) -> None:
        assert contract.spec and not contract.testbench and not contract.reference
        self._contract, self._spec, self._advisers, self._effort = contract, contract.spec.text, advisers, effort
        self.names = [source.name for source in candidates]
        self._given = load_probes(checker, contract, tests)
        self.field = gather(checker, contract, candidates, tested_module(self._given), effort.prove)
        self.behaviours = self.field.behaviours()
        self.written: list[Source] = []  # the tests that the model wrote

    def rank(self, answers: Sequence[Example] = ()) -> Ranking:
        if not self.field.designs:
            return Ranking([])
        refuted: set[int] = set()
        for answer in answers:
            require_fit(self.field, answer)
            refuted.update(index for index, missed in enumerate(self.field.misses(answer)) if missed)
        if self._effort.method == "eahc":
            ranking = self._by_eahc(refuted)
            return Ranking(ranking.standings, self._questions(ranking, answers))
        ranking = self.by_consensus(refuted)
        questions = tuple(map(self._answered_by_model, self._questions(ranking, answers)))
        if advice := [each.example(each.bits(each.model_answer)) for each in questions if each.model_answer]:
            ranking = self.by_consensus(refuted, advice=advice)
        return Ranking(ranking.standings, questions)

    def brief(self) -> "Brief":
        from gatewright.agents.asking import Brief

        stated, field = self._contract.header, self.field
        header = (
            stated.text if stated else header_of(field.designs[self.behaviours[0][0]].code.text, field.top, field.top)
        )
        return Brief(self._spec, field.top, header)

    @cached_property
    def examples(self) -> list[Example]:
        drive = self.field.drive
        return examples_in(self._spec, drive.ports, list(dict.fromkeys(name for name, _ in drive.clocks)), drive.resets)

    @cached_property
    def misses(self) -> list[list[list[tuple[int, str, str]]]]:
        """By example, and then by design."""
        return [self.field.misses(example) for example in self.examples]

    @cached_property
    def trials(self) -> Trials:
        if len(self.behaviours) > 1 or self._effort.method == "eahc":
            self.written = self._advisers.tests(self.brief, self._effort.tests - len(self._given))
        written = load_probes(self.field.checker, self._contract, self.written)
        return Trials(self.field, [*self._given, *written], self._contract.rules)

    @cached_property
    def opinions(self) -> dict[int, float | None]:
        """By design. One design is judged for each behaviour, and none if there is only one."""
        speakers = [self.field.designs[group[0]].code for group in self.behaviours]
        shares = self._advisers.opinions(self.brief, speakers, self._effort.votes * (len(speakers) > 1))
        return {index: share for group, share in zip(self.behaviours, shares, strict=True) for index in group}

    @cached_property
    def marks(self) -> dict[int, published.Marks]:
        """Every test on every design, as the published methods run them."""
        vectors = self.trials.vectors(range(len(self.field.designs)), lower=False)
        return {index: tuple(each.mark for each in vector) for index, vector in vectors.items()}

    def by_consensus(
        self, refuted: frozenset[int] | set[int] = frozenset(), *, advice: Sequence[Example] = (), judged: bool = True
    ) -> Ranking:
        """`advice` is a model's answers, which weigh in but settle nothing."""
        if not self.field.designs:
            return Ranking([])
        field, vectors, standings = self.field, self._vectors, []
        against = [self.field.misses(each) for each in advice]
        all_signs = consensus.signs(field, vectors, self.misses)
        for index in (index for group in self.behaviours for index in group):
            opinion = self.opinions[index] if judged else None
            score = consensus.score(all_signs[index], opinion, sum(bool(missed[index]) for missed in against))
            marks = tuple(each.mark for each in vectors[index])
            cluster = field.designs[index].behaviour, marks, tuple(bool(missed[index]) for missed in self.misses)
            standings.append(Standing(index, cluster, score, marks, opinion, all_signs[index], index in refuted))
        return Ranking(sorted(standings, key=lambda each: (each.refuted, -each.score)))

    @cached_property
    def _vectors(self) -> dict[int, list[Outcome]]:
        """A design is taken to fare as the first of its behaviour does, unless that could hide a better one.

        That is so if the leading behaviour fails a test, whose stimulus may reach what ours did not. In a
        scrutinised field, nothing is taken for granted.
        """
        field, trials = self.field, self.trials
        if field.scrutinised and not is_exhaustive(field.drive):
            return trials.vectors(range(len(field.designs)))
        spoken = trials.vectors([group[0] for group in self.behaviours])
        vectors = {index: list(spoken[group[0]]) for group in self.behaviours for index in group}
        found = consensus.signs(field, vectors, self.misses)
        first, *rest = max(self.behaviours, key=lambda group: consensus.score(found[group[0]]))
        if not is_exhaustive(field.drive):
            rest = [index for index in rest if field.designs[index].conduct.portable]
            for test in (test for test, outcome in enumerate(spoken[first]) if outcome.mark is Mark.FAIL):
                for index, outcome in zip(rest, trials.column(test, rest), strict=True):
                    if outcome.mark is Mark.PASS:
                        vectors[index][test] = outcome
        return vectors

    def _by_eahc(self, refuted: set[int]) -> Ranking:
        designs = self.field.designs
        marks, shares = self.marks, self._advisers.opinions(self.brief, [d.code for d in designs], self._effort.votes)
        owners = [index for index, design in enumerate(designs) for _ in design.members]
        found = published.eahc([marks[index] for index in owners], [shares[index] or 0 for index in owners])
        keys = dict(zip(owners, found, strict=True))
        order = sorted(keys, key=lambda index: (index not in refuted, keys[index]), reverse=True)
        return Ranking([Standing(i, marks[i], keys[i][0], marks[i], shares[i], None, i in refuted) for i in order])

    def _questions(self, ranking: Ranking, answers: Sequence[Example]) -> tuple[Question, ...]:
        """One for each of the nearest rivals that an earlier question does not already tell from the leader."""
        if not (winner := ranking.winner):
            return ()
        designs, asked = self.field.designs, list[Question]()
        leader, settled = designs[winner.design], [[step.inputs for step in each.steps] for each in answers]
        rivals: dict[str, int] = {}
        for each in ranking.standings:
            if not each.refuted and not leader.conduct.satisfies[each.design]:
                rivals.setdefault(designs[each.design].behaviour, each.design)
        for rival in list(rivals.values())[: self._effort.questions]:
            pair = {self.names[designs[index].members[0]] for index in (winner.design, rival)}
            if all(any(pair <= set(names) for names in each.options.values()) for each in asked):
                found = question_between(self.field, winner.design, rival, self.names, self._contract.seed)
                asked += [found] if found and list(found.steps) not in settled else []
        return tuple(asked)

    def _answered_by_model(self, question: Question) -> Question:
        bits = self._advisers.answer(self.brief, question.trace(), question.output, question.width)
        return replace(question, model_answer=bits and (OPEN if "x" in bits else literal(bits)))
