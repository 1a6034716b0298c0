"""Try every input of a circuit with no latches. That settles small multipliers and dividers, on which solvers stall."""

from gatewright.checks.compare.aig import Cone, Literal

_TOGETHER = 14  # inputs whose values all fit side by side in one integer
_GATES_PER_SECOND, _MOST_GATES = 1_500_000, 30_000


def seconds_to_exhaust(cone: Cone) -> float:
    if cone.next or len(cone.gates) > _MOST_GATES or len(cone.inputs) > 4 * _TOGETHER:
        return float("inf")
    return (len(cone.gates) << max(0, len(cone.inputs) - _TOGETHER)) / _GATES_PER_SECOND


def exhaust(cone: Cone) -> dict[Literal, int] | None:
    """Inputs for which the root is 1, if there are any."""
    low = min(_TOGETHER, len(cone.inputs))
    lanes, high = (1 << (1 << low)) - 1, range(len(cone.inputs) - low)
    # In lane n, the input at each place has that bit of n.
    columns = [lanes // ((1 << (1 << place)) + 1) << (1 << place) for place in range(low)]
    for rest in range(1 << len(high)):
        (root,), _ = cone.step([*columns, *(lanes * (rest >> place & 1) for place in high)], (), lanes)
        if root:
            number = rest << low | root.bit_length() - 1
            return {literal: number >> place & 1 for place, literal in enumerate(cone.inputs)}
    return None
