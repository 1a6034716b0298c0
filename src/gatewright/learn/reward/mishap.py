"""A broken task or a fault of the machine costs a reward, and never ends a training run."""

from gatewright.core.errors import GatewrightError
from gatewright.rewards.composer import Gate, Ruling


def mishap(error: Exception) -> Ruling:
    foreseen = isinstance(error, GatewrightError | OSError)
    return Ruling(Gate.MASKED, str(error) if foreseen else f"Gatewright itself failed: {error!r}")
