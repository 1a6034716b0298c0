"""One row for each sample, and the totals over them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from gatewright.bench.estimate import interval, pass_at
from gatewright.core.evidence import Result, Status
from gatewright.core.record import Record

USUAL_K = (1, 5, 10, 20, 50, 100)


class Row(Record, frozen=True, omit_defaults=True, gc=False):
    task_id: str
    sample: int  # counted from 0 within its problem
    status: Status  # on the suite's own simulator
    reason: str | None = None
    summary: str = ""
    legal_pass: bool = False  # Icarus cannot run it, but it is legal and passes once Yosys has rewritten it
    legal_untried: bool = False  # the same, except that only `thorough` would find out whether it passes
    model: str | None = None


class Totals(Record, frozen=True):
    problems: int
    pass_at: dict[str, float]
    intervals: dict[str, tuple[float, float]]  # 95%, over problems


class ProblemScore(Record, frozen=True):
    task_id: str
    samples: int
    passed: int
    legal_passed: int  # with those that Icarus cannot run
    reasons: dict[str, int]


class ScoreResult(Result, frozen=True, kw_only=True):
    suite: str
    samples: int
    pass_at: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    without_broken: Totals
    with_legal: Totals  # also crediting legal SystemVerilog that Icarus rejects
    legal_untried: int  # samples that `with_legal` may yet gain with `thorough`
    by_model: dict[str, Totals]
    reasons: dict[str, int]
    broken: dict[str, str]  # what is wrong with each such problem
    unchecked: int  # problems that come without a reference
    missing: tuple[str, ...]  # problems with no sample, which no total counts
    problems: tuple[ProblemScore, ...]
    scores: str  # the path of the rows


def by_problem(rows: Sequence[Row]) -> list[ProblemScore]:
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        groups[row.task_id].append(row)
    return [
        ProblemScore(
            task_id,
            samples=len(group),
            passed=sum(row.status is Status.PASS for row in group),
            legal_passed=sum(row.status is Status.PASS or row.legal_pass for row in group),
            reasons=reasons(group),
        )
        for task_id, group in groups.items()
    ]


def reasons(rows: Sequence[Row]) -> dict[str, int]:
    return dict(Counter(row.reason for row in rows if row.reason).most_common())


def totals(problems: Sequence[ProblemScore], ks: Sequence[int], *, legal: bool = False) -> Totals:
    """A `k` above some problem's number of samples has no unbiased estimate, and is left out."""
    fewest = min((problem.samples for problem in problems), default=0)
    scores = {
        str(k): [pass_at(k, each.samples, each.legal_passed if legal else each.passed) for each in problems]
        for k in sorted(ks)
        if k <= fewest
    }
    return Totals(
        len(problems), {k: fmean(each) for k, each in scores.items()}, {k: interval(each) for k, each in scores.items()}
    )


def tally(
    rows: Sequence[Row],
    ks: Sequence[int],
    broken: Mapping[str, str],
    *,
    suite: str,
    unchecked: int,
    missing: Sequence[str],
    scores: str,
) -> ScoreResult:
    problems, models = by_problem(rows), defaultdict[str, list[Row]](list)
    for row in rows:
        if row.model:
            models[row.model].append(row)
    every = totals(problems, ks)
    unsettled = Counter(row.status for row in rows if row.status not in (Status.PASS, Status.FAIL))
    status = next((each for each in (Status.INFRASTRUCTURE_ERROR, Status.NOT_RUN) if each in unsettled), Status.PASS)
    remarks = [
        *(f"pass@1 is {figure:.1%} over {len(problems)} problems" for k, figure in every.pass_at.items() if k == "1"),
        f"samples: {len(rows)}",
        *(f"{each}, counted as not passing: {count}" for each, count in unsettled.items()),
        *([f"broken problems: {len(broken)}"] if broken else []),
        *([f"problems with no sample: {len(missing)}"] if missing else []),
    ]
    return ScoreResult(
        status=Status.UNKNOWN if status is Status.NOT_RUN else status,
        summary="; ".join(remarks),
        suite=suite,
        samples=len(rows),
        pass_at=every.pass_at,
        intervals=every.intervals,
        without_broken=totals([each for each in problems if each.task_id not in broken], ks),
        with_legal=totals(problems, ks, legal=True),
        legal_untried=sum(row.legal_untried for row in rows),
        by_model={model: totals(by_problem(own), ks) for model, own in models.items()},
        reasons=reasons(rows),
        broken=dict(broken),
        unchecked=unchecked,
        missing=tuple(missing),
        problems=tuple(problems),
        scores=scores,
    )
