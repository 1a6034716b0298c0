"""A ranking as a command reports it."""

from collections.abc import Sequence

from gatewright.core.record import Record
from gatewright.flows.selection import consensus
from gatewright.flows.selection.choose import Contest, Ranking, Standing
from gatewright.flows.selection.trials import Mark


class Cluster(Record, frozen=True):
    members: tuple[str, ...]  # best first
    score: float
    tests: tuple[int, ...]  # for each test: 1 passed, 0 failed, -1 did not run
    judge: float | None  # the share of Yes
    notes: tuple[str, ...]  # on its first member


class Rejected(Record, frozen=True):
    candidate: str
    reason: str


class EvidenceTest(Record, frozen=True):
    name: str
    passed_by: int  # candidates
    problem: str | None  # why it was left out


def members(contest: Contest, standings: Sequence[Standing]) -> list[int]:
    return [member for each in standings for member in contest.field.designs[each.design].members]


def clusters(contest: Contest, ranking: Ranking) -> tuple[Cluster, ...]:
    """A score is EAHC's own, or else the cluster's share of the odds."""
    groups = ranking.clusters()
    scores = [group[0].score for group in groups]
    if ranking.standings and ranking.standings[0].signs:
        scores = consensus.shares([None if group[0].refuted else group[0].score for group in groups])
    return tuple(
        Cluster(
            tuple(contest.names[member] for member in members(contest, group)),
            round(score, 3),
            tuple(map(int, group[0].marks)),
            group[0].judge,
            _notes(contest, group[0]),
        )
        for group, score in zip(groups, scores, strict=True)
    )


def evidence_tests(contest: Contest, ranking: Ranking) -> tuple[EvidenceTest, ...]:
    return tuple(
        EvidenceTest(
            probe.name,
            len(members(contest, [each for each in ranking.standings if each.marks[at] is Mark.PASS])),
            contest.trials.dropped.get(at),
        )
        for at, probe in enumerate(contest.trials.probes if ranking.standings else ())
    )


def agreeing(contest: Contest, ranking: Ranking) -> int:
    """The candidates that neither the stimulus nor a test told from the winner, with itself."""
    cluster = ranking.clusters()[0]
    alike = next(group for group in contest.behaviours if cluster[0].design in group)
    return len(members(contest, [each for each in cluster if each.design in alike]))


def grounds(contest: Contest, ranking: Ranking) -> str:
    """What the winner's place rests on, in a phrase."""
    winner = ranking.winner
    assert winner
    field, ran = contest.field, len(winner.marks) - winner.marks.count(Mark.UNBUILT)
    count = agreeing(contest, ranking)
    said = [f"{count} of {field.size} candidates behave so" if count > 1 else "no other candidate behaves as it does"]
    said += [f"it passes {winner.marks.count(Mark.PASS)} of {ran} unverified tests"] * bool(ran)
    if winner.signs and contest.examples:
        met = sum(not missed[winner.design] for missed in contest.misses)
        said.append(f"it meets {met} of {len(contest.examples)} examples in the specification")
    said += [f"confidence {ranking.confidence:.0%}"] if ranking.confidence is not None else []
    return "; ".join(said + [f"open questions: {len(ranking.questions)}"] * bool(ranking.questions))


def _notes(contest: Contest, standing: Standing) -> tuple[str, ...]:
    design = contest.field.designs[standing.design]
    conduct, compared = design.conduct, zip(contest.examples, contest.misses, strict=True) if standing.signs else ()
    return (
        *["contradicts your answer"] * standing.refuted,
        *(f"contradicts {example.name}" for example, missed in compared if missed[standing.design]),
        *["no engine here can simulate it"] * (conduct.signature is None),
        *["Icarus Verilog cannot run it as written"] * bool(conduct.rewritten),
        *[f"{conduct.unknown:.0%} of its output bits are x or z"] * (conduct.unknown >= 0.05),
        *["its reset is not of the kind specified"] * design.other_reset,
        *["its ports are in another order"] * design.reordered,
        *(f"lint: {rule}" for rule in conduct.warnings),
    )
