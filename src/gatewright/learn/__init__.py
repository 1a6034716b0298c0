"""Train on the evidence. Each function loads on first use, and only those that train need the `learn` extra."""

from typing import TYPE_CHECKING

from gatewright.core.lazy import imported

if TYPE_CHECKING:
    from gatewright.learn.export.command import dataset
    from gatewright.learn.forecasting.flywheel import cycle
    from gatewright.learn.forecasting.study import outcome
    from gatewright.learn.reward.trainers import (
        compute_score,
        design_reward,
        explain_designs,
        explain_testbenches,
        testbench_reward,
    )
    from gatewright.learn.tuning import judge

_HOMES = {
    "compute_score": "learn.reward.trainers",
    "cycle": "learn.forecasting.flywheel",
    "dataset": "learn.export.command",
    "design_reward": "learn.reward.trainers",
    "explain_designs": "learn.reward.trainers",
    "explain_testbenches": "learn.reward.trainers",
    "judge": "learn.tuning",
    "outcome": "learn.forecasting.study",
    "testbench_reward": "learn.reward.trainers",
}

__all__ = [
    "compute_score",
    "cycle",
    "dataset",
    "design_reward",
    "explain_designs",
    "explain_testbenches",
    "judge",
    "outcome",
    "testbench_reward",
]


def __getattr__(name: str) -> object:
    return imported(__name__, name, _HOMES)
