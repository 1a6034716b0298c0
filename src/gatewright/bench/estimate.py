"""Unbiased pass@k, and how far another set of problems might move it."""

import math
from collections.abc import Sequence
from statistics import fmean

_Z = 1.959964  # for 95%


def pass_at(k: int, samples: int, passed: int) -> float:
    """The chance that `k` of the samples, drawn without replacement, include a pass."""
    return 1 - math.comb(samples - passed, k) / math.comb(samples, k)


def interval(scores: Sequence[float]) -> tuple[float, float]:
    """Wilson's interval for the mean, at the number of coin flips that would vary as much as these scores do."""
    mean, count = fmean(scores), len(scores)
    variance = sum((score - mean) ** 2 for score in scores) / max(1, count - 1)
    flips = count * mean * (1 - mean) / variance if variance > 1e-12 else count
    spread = _Z**2 / flips
    half = math.sqrt(spread * mean * (1 - mean) + spread**2 / 4)
    return max(0, (mean + spread / 2 - half) / (1 + spread)), min(1, (mean + spread / 2 + half) / (1 + spread))
