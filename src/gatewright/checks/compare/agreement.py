"""How much of a wrong design's behaviour is right."""

from gatewright.checks.compare.bench import Subject, differing
from gatewright.checks.compare.check import Compare
from gatewright.checks.compare.pair import Pair
from gatewright.checks.compare.stimulus import stimulus
from gatewright.core.evidence import Evidence, Figure, Limits, Status
from gatewright.hdl.interface import interface
from gatewright.hdl.unit import DESIGN, REFERENCE

RIGHT = "right_steps"

_STEPS = 600


class Agreement(Compare, frozen=True):
    """The steps of a random run on which every output has the reference's value. It decides no status."""

    stage = "agreement"

    def _run(self, limits: Limits) -> Evidence:
        if (wanted := interface(self.reference.text, self.reference_top)) is None:
            return self.evidence(Status.NOT_RUN, "the reference's ports cannot be read")
        sides = Subject(self.design, self.top, DESIGN), Subject(self.reference, self.reference_top, REFERENCE)
        pair = Pair(*sides, wanted, self.rules, limits)
        trial = pair.simulate(stimulus(pair.drive, self.seed, _STEPS))
        actual, expected = trial.actual.rows, trial.expected.rows
        right = sum(not differing(actual, expected, step) for step in range(min(len(actual), len(expected))))
        figures = {RIGHT: Figure(right, "steps", len(expected))} if expected else {}
        return self.evidence(Status.UNKNOWN, f"{right} of {len(expected)} steps agree", figures=figures)
