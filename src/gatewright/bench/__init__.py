"""Benchmark suites: `score` judges samples, and `run` has `build` write them first."""

from typing import TYPE_CHECKING

from gatewright.bench.scoring import score

if TYPE_CHECKING:
    from gatewright.bench.picking import pick
    from gatewright.bench.running import run

__all__ = ["pick", "run", "score"]


def __getattr__(name: str) -> object:
    if name == "pick":
        from gatewright.bench.picking import pick

        return pick
    if name != "run":
        raise AttributeError(f"module 'gatewright.bench' has no attribute {name!r}")
    from gatewright.bench.running import run  # it brings in the models, which scoring does not need

    return run
