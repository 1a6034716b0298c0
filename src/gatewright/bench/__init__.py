"""Benchmark suites: `score` judges samples, and `run` has `build` write them first."""

from typing import TYPE_CHECKING

from gatewright.bench.scoring import score
from gatewright.core.lazy import imported

if TYPE_CHECKING:
    from gatewright.bench.picking import pick
    from gatewright.bench.running import run

__all__ = ["pick", "run", "score"]

_HOMES = {"pick": "bench.picking", "run": "bench.running"}  # they bring in the models, which scoring does not need


def __getattr__(name: str) -> object:
    return imported(__name__, name, _HOMES)
