"""Look for a difference between large circuits, in a graph that leaves out all that only a proof needs.

There is one reset, at the start, and the clocks never rest. Registers of one name start at one fixed value, so the two
sides stay the same gates until the fault is met. What is found is only a guess until the simulator shows it.
"""

from zlib import crc32

from gatewright.checks.compare.aig import FALSE, TRUE
from gatewright.checks.compare.cells import Bit
from gatewright.checks.compare.circuit import Circuit, Register
from gatewright.checks.compare.drive import Drive
from gatewright.checks.compare.miter import Stage, initial
from gatewright.core.evidence import Limits
from gatewright.tools import abc

_ROUNDS = 30


class Hunt(Stage):
    """Raises Unmodelled."""

    def __init__(self, design: Circuit, reference: Circuit, legal: Circuit | None, drive: Drive) -> None:
        """The reference has its written x's."""
        super().__init__([each for each in (design, reference, legal) if each], drive, by_cycle=True)
        aig, running = self.aig, self._started
        for _ in range(2 * (self._rising is None)):  # until the clocks have made both edges
            later = aig.latch()
            aig.next[later], running = running, later
        self._inputs |= {(each.name, 0): (running ^ bool(each.active_high), FALSE) for each in drive.resets}
        for pin in drive.clocks if len(drive.clocks) == 1 else ():
            level = self._inputs[pin][0]
            self._next_clocks[pin] = level ^ 1, FALSE
            if level in aig.next:
                aig.next[level] = level ^ 1
        expected = self._run(reference, _start).outputs
        actual = self._run(design, lambda register: (_start(register)[0], FALSE), None).outputs
        wrong = aig.any(aig.both(x ^ 1, aig.differ(value, actual[pin][0])) for pin, (value, x) in expected.items())
        self.legal = self._obey(legal, expected)
        self._cone = aig.cone([aig.both(self.legal, wrong)])

    def simulated(self, limits: Limits, seconds: float) -> list[int]:
        """Rows on which they differ, or none, from many random runs at once."""
        run = abc.solve(self._cone.aiger, limits, seconds, rounds=_ROUNDS).run
        return self.trace([dict(zip(self._cone.inputs, map(int, bits), strict=False)) for bits in run])[0]


def _start(register: Register) -> Bit:
    if register.initial != "x":
        return initial(register)
    return crc32(f"{register.variable} {register.place}".encode()) >> 7 & 1, TRUE
