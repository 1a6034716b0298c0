"""What each selector scored on each problem, and how they compare."""

import random
from collections.abc import Sequence
from statistics import fmean, quantiles

from gatewright.core.evidence import Basis, Result, Status
from gatewright.core.record import Record
from gatewright.flows.selection.consensus import Signs, confidence
from gatewright.models.exchange import Usage

_DRAWS, _BINS = 2000, 5
_FROM_GENERATOR = ("logprob", "code_reviewer", "embedding")
_FROM_JUDGE = ("eahc_judge", "eahc")


class Ranked(Record, frozen=True):
    signs: Signs
    passes: bool  # on the suite's own simulator
    right: bool  # also crediting legal code that it cannot run


class Picked(Record, frozen=True):
    task_id: str
    scores: dict[str, float]  # by selector: the chance that its choice passes
    disputed: bool  # the usable candidates behave in more than one way
    on_right: tuple[int, ...]  # the generated tests' passes and failures on right candidates
    on_wrong: tuple[int, ...]
    ranked: tuple[Ranked, ...]  # by tools alone, best first
    untested: tuple[Ranked, ...]  # and without the tests


class Selector(Record, frozen=True):
    pass_rate: float
    interval: tuple[float, float]  # 95%, by bootstrap over problems
    gap_closed: float | None  # from random to the oracle
    on_disputed: float | None
    p_value: float  # that it and ours differ by chance: two-sided, flipping the signs of paired differences


class Bin(Record, frozen=True):
    problems: int
    confidence: float
    right: float


class Comparison(Result, frozen=True, kw_only=True):
    problems: int
    disputed: int
    selectors: dict[str, Selector]
    not_run: dict[str, str]  # why, for each selector that is missing
    false_accept: float | None  # the share of the tests' verdicts on wrong candidates that are passes
    false_reject: float | None
    calibration: tuple[Bin, ...]  # of our choice by tools alone
    picks: str  # the path of a line of JSON for each problem
    usage: Usage


def compare(picked: Sequence[Picked], path: str, usage: Usage, seed: int) -> Comparison:
    names = [name for name in picked[0].scores if all(name in each.scores for each in picked)]
    columns = {name: [each.scores[name] for each in picked] for name in names}
    floor, gap = fmean(columns["random"]), fmean(columns["oracle"]) - fmean(columns["random"])
    selectors = {
        name: Selector(
            fmean(column),
            bootstrap(column, seed),
            (fmean(column) - floor) / gap if gap > 1e-9 else None,
            _mean([score for score, each in zip(column, picked, strict=True) if each.disputed]),
            paired_p(column, columns["ours"], seed),
        )
        for name, column in columns.items()
    }
    reasons = dict.fromkeys(_FROM_JUDGE, "no model was named") | dict.fromkeys(
        _FROM_GENERATOR, "the samples lack its score"
    )
    (accepted, caught), (kept, rejected) = (
        map(sum, zip(*side, strict=True)) for side in ([e.on_wrong for e in picked], [e.on_right for e in picked])
    )
    ours = selectors["ours"]
    closed = (
        "" if ours.gap_closed is None else f", which closes {ours.gap_closed:.0%} of the gap from random to the oracle"
    )
    return Comparison(
        status=Status.PASS,
        basis=Basis.TESTBENCH,
        summary=f"our choice passes on {ours.pass_rate:.1%} of {len(picked)} problems{closed}"
        + " (the replies are recorded)" * usage.recorded,
        problems=len(picked),
        disputed=sum(each.disputed for each in picked),
        selectors=selectors,
        not_run={name: reason for name, reason in reasons.items() if name not in selectors},
        false_accept=accepted / (accepted + caught) if accepted + caught else None,
        false_reject=rejected / (kept + rejected) if kept + rejected else None,
        calibration=calibration([(confidence(won.signs), won.right) for each in picked for won in each.ranked[:1]]),
        picks=path,
        usage=usage,
    )


def bootstrap(scores: Sequence[float], seed: int) -> tuple[float, float]:
    draw = random.Random(seed)
    cuts = quantiles((fmean(draw.choices(scores, k=len(scores))) for _ in range(_DRAWS)), n=40)
    return cuts[0], cuts[-1]


def paired_p(these: Sequence[float], those: Sequence[float], seed: int) -> float:
    draw, gaps = random.Random(seed), [a - b for a, b in zip(these, those, strict=True) if a != b]
    flipped = (sum(gap if draw.getrandbits(1) else -gap for gap in gaps) for _ in range(_DRAWS))
    return (1 + sum(abs(total) >= abs(sum(gaps)) - 1e-9 for total in flipped)) / (1 + _DRAWS)


def calibration(claims: Sequence[tuple[float, bool]]) -> tuple[Bin, ...]:
    bins = [[each for each in claims if min(int(each[0] * _BINS), _BINS - 1) == n] for n in range(_BINS)]
    return tuple(Bin(len(own), fmean(c for c, _ in own), fmean(r for _, r in own)) for own in bins if own)


def _mean(scores: Sequence[float]) -> float | None:
    return fmean(scores) if scores else None
