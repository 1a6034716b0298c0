"""What counts as better: weights on figures, and limits."""

import math
from collections.abc import Mapping, Sequence
from typing import Protocol, TypeVar

from gatewright.core.errors import InputError
from gatewright.core.record import Record
from gatewright.core.settings import Settings

Figures = Mapping[str, float]

GOALS = {
    "area": {"area": 1.0},
    "delay": {"delay": 1.0},
    "balanced": {"area": 1.0, "delay": 1.0},
    "gemm": {"area": 1.0, "delay": 1.0, "multiplier_bits": 0.1, "adder_bits": 0.1, "depth": 0.1},
}
_NOISE = 0.005  # a smaller gain is no reason to change a design
_MOST_WEIGHT = 100


class Goal(Record, frozen=True):
    name: str
    weights: dict[str, float]
    limits: dict[str, float]

    def __str__(self) -> str:
        return " x ".join(name if weight == 1 else f"{name}^{weight:g}" for name, weight in self.weights.items())

    def cost(self, figures: Figures, base: Figures) -> float:
        """The product of each figure's ratio to `base`, raised to its weight. So the input costs 1."""
        return math.prod(_ratio(figures[name], base[name]) ** weight for name, weight in self.weights.items())

    def broken(self, figures: Figures) -> list[str]:
        return [name for name, most in self.limits.items() if figures[name] > most]

    def overrun(self, figures: Figures) -> str:
        """The limits that are broken, as options."""
        return " and ".join(f"--max-{name} {self.limits[name]:g}" for name in self.broken(figures))

    def score(self, figures: Figures, base: Figures) -> tuple[float, float]:
        """Higher is better: first the nearer to the limits, and then the cheaper."""
        excess = sum(figures[name] / self.limits[name] - 1 for name in self.broken(figures))
        return -excess, -self.cost(figures, base)

    def prefers(self, figures: Figures, base: Figures) -> bool:
        """A gain in other figures never makes up for a loss in the area and delay that the goal weighs."""
        if self.broken(figures) or self.broken(base):
            return self.score(figures, base)[0] > self.score(base, base)[0]
        main = Goal(self.name, {name: self.weights.get(name, 0) for name in ("area", "delay")}, {})
        return self.cost(figures, base) < 1 - _NOISE and main.cost(figures, base) <= 1


def read_goal(settings: Settings) -> Goal:
    name = settings.goal or "balanced"
    weights = dict(GOALS[name])
    for term in settings.weights.split(",") if settings.weights else ():
        figure, _, weight = (part.strip() for part in term.partition("="))
        try:
            weights[figure] = float(weight)
        except ValueError:
            raise InputError(f"--weights {term}: expected FIGURE=NUMBER, such as area=2,delay=1") from None
    if not all(0 <= each <= _MOST_WEIGHT for each in weights.values()) or not any(weights.values()):
        raise InputError(f"--weights: each must be from 0 to {_MOST_WEIGHT}, and at least one above 0")
    limits = {"area": settings.max_area, "delay": settings.max_delay}
    return Goal(name, {key: each for key, each in weights.items() if each}, {k: v for k, v in limits.items() if v})


class _Sized(Protocol):
    @property
    def area(self) -> float: ...

    @property
    def delay(self) -> float: ...


P = TypeVar("P", bound=_Sized)


def pareto_front(points: Sequence[P]) -> tuple[P, ...]:
    """Those that no other beats in area or delay without losing in the other, smallest first."""
    front: list[P] = []
    for point in sorted(points, key=lambda each: (each.area, each.delay)):
        if not front or point.delay < front[-1].delay:
            front.append(point)
    return tuple(front)


def _ratio(value: float, base: float) -> float:
    """A count may be 0."""
    return value / base if value and base else (value + 1) / (base + 1)
