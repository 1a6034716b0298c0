"""The published selectors, as scores over candidates: EAHC (arXiv 2608.22938) and CodeT."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from gatewright.flows.selection.trials import Mark

ALPHA = 0.6  # the execution channel's share

Marks = tuple[Mark, ...]


def pass_rate(marks: Marks) -> float:
    """Among the tests that compiled."""
    return marks.count(Mark.PASS) / max(1, len(marks) - marks.count(Mark.UNBUILT))


def eahc(vectors: Sequence[Marks], judged: Sequence[float], alpha: float = ALPHA) -> list[tuple[float, ...]]:
    """Equal vectors form a cluster. The highest key is that of the best-judged member of the best cluster."""
    sizes, best = Counter(vectors), defaultdict[Marks, float](float)
    for marks, score in zip(vectors, judged, strict=True):
        best[marks] = max(best[marks], score)
    return [
        (
            round(alpha * pass_rate(marks) + (1 - alpha) * best[marks], 9),
            pass_rate(marks),
            best[marks],
            sizes[marks],
            own,
        )
        for marks, own in zip(vectors, judged, strict=True)
    ]


def codet(vectors: Sequence[Marks]) -> list[int]:
    """The number of candidates that pass just the same tests, times the number of those tests."""
    passed = [frozenset(at for at, mark in enumerate(marks) if mark is Mark.PASS) for marks in vectors]
    return [passed.count(each) * len(each) for each in passed]
