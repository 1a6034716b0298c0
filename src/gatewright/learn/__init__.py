"""Train on the evidence. Each function loads on first use, and only those that train need the `learn` extra."""

from importlib import import_module
from typing import TYPE_CHECKING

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

# The module that holds each.
_HOMES = {
    "compute_score": "reward.trainers",
    "cycle": "forecasting.flywheel",
    "dataset": "export.command",
    "design_reward": "reward.trainers",
    "explain_designs": "reward.trainers",
    "explain_testbenches": "reward.trainers",
    "judge": "tuning",
    "outcome": "forecasting.study",
    "testbench_reward": "reward.trainers",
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
    if name not in _HOMES:
        raise AttributeError(f"module 'gatewright.learn' has no attribute {name!r}")
    return getattr(import_module(f"gatewright.learn.{_HOMES[name]}"), name)
