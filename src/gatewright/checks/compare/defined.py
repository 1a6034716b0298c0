"""Whether a design works at all with some parameters, as far as can be told with no oracle."""

from gatewright.checks.compare.bench import Subject
from gatewright.checks.compare.check import Compare
from gatewright.checks.compare.pair import Pair
from gatewright.checks.compare.stimulus import after_one_reset, stimulus
from gatewright.checks.netlist import specialised
from gatewright.core.evidence import Cause, Evidence, Limits, Status
from gatewright.core.record import replace
from gatewright.hdl.interface import interface
from gatewright.hdl.unit import DESIGN, REFERENCE

_STEPS = 1500


class Defined(Compare, frozen=True):
    """It fails if a random run of the reference breaks off, or shows an x that is no don't-care and no power-up."""

    stage = "defined"

    def _run(self, limits: Limits) -> Evidence:
        top, code = self.reference_top, self.reference
        code = replace(code, text=specialised(code.text, top, self.parameters))
        wanted = interface(code.text, top)
        if wanted is None or not all(port.width for port in wanted.ports):
            return self.evidence(Status.NOT_RUN, "its ports cannot be driven")
        pair = Pair(Subject(code, top, DESIGN), Subject(code, top, REFERENCE), wanted, self.rules, limits)
        trial = pair.simulate(after_one_reset(pair.drive, stimulus(pair.drive, self.seed, _STEPS)))
        seen = trial.expected
        if seen.problem:
            return self.evidence(Status.UNKNOWN if seen.cause is Cause.LIMIT else Status.FAIL, seen.problem.sentence)
        asked = pair.meant(trial.rows, [row.replace("x", "?") for row in seen.rows])
        if not pair.obstacle and any("?" in row for row in asked):
            return self.evidence(Status.FAIL, "an output is undefined, as from a select out of range")
        return self.evidence(Status.PASS, "every output is defined")
