"""Prove that a small edit changes no output, at a cost that follows the edit rather than the design.

Both circuits start from the same values. Registers of one name are taken to stay equal, so all logic that the edit does
not touch is made once and drops out of the question. The solver must then show that neither an output nor such a
register is ever the first to differ. A register that can be is given its own copy, and the question is put again.
"""

from gatewright.checks.compare.aig import FALSE, TRUE, Aig, Literal
from gatewright.checks.compare.cells import ZERO, Bit, Logic
from gatewright.checks.compare.circuit import Circuit, Pin, Register
from gatewright.checks.compare.drive import Drive
from gatewright.checks.compare.machine import clock_pins, settle
from gatewright.checks.compare.miter import Stage, initial
from gatewright.core.evidence import Limits
from gatewright.tools import abc

_SECONDS = 1  # what takes the solver longer is seldom proved in this way
_QUESTIONS = 16


def in_lockstep(clean: Circuit, edited: Circuit, legal: Circuit | None, drive: Drive, limits: Limits) -> bool:
    """False only says that no such proof came quickly. Raises Unmodelled."""
    ports = [({*each.inputs.values()}, {*each.outputs}) for each in (clean, edited)]
    if ports[0] != ports[1] or not (clock_pins(clean) | clock_pins(edited)) <= {*drive.clocks}:
        return False
    twins = _Twins(clean, edited, legal, drive)
    whole = twins.aig.cone([twins.wrong, *twins.leaders, *twins.leaders.values()])
    leaders, left = twins.leaders, min(_SECONDS, limits.proof)
    for _ in range(_QUESTIONS):
        aig = Aig()
        wrong, parting = aig.merge(whole, leaders)
        if (target := aig.any([wrong, *parting.values()])) in (FALSE, TRUE):
            return target == FALSE
        question = aig.cone([target])
        answer = abc.solve(question.aiger(), limits, max(left, 0.1), direct=True)
        left -= answer.seconds
        if not answer.run:
            return answer.reachable is False
        replay = aig.cone([wrong, *parting.values()])
        state = [0] * len(replay.next)
        for bits in answer.run:
            given = dict(zip(question.inputs, map(int, bits), strict=False))
            (differs, *parts), state = replay.step([given.get(each, 0) for each in replay.inputs], state)
        parted = {twins.variables[latch] for latch, part in zip(parting, parts, strict=True) if part}
        if differs or not parted:
            return False
        leaders = {latch: leader for latch, leader in leaders.items() if twins.variables[latch] not in parted}
    return False


class _Twins(Stage):
    """An output is `wrong` unless it is x, or z, on both sides or neither, and has the same value even under an x."""

    def __init__(self, clean: Circuit, edited: Circuit, legal: Circuit | None, drive: Drive) -> None:
        super().__init__([each for each in (clean, edited, legal) if each], drive, by_cycle=True)
        aig, starts = self.aig, dict[Pin, Bit]()
        undefined = aig.input(), TRUE

        def start(register: Register) -> Bit:
            if register.initial != "x":
                return initial(register)
            return starts.setdefault((register.variable, register.place), (aig.input(), FALSE))

        old, new = (self._run(each, start, lambda: undefined) for each in (clean, edited))
        apart = {
            pin: aig.any(map(aig.differ, old.outputs[pin] + old.driven[pin], new.outputs[pin] + new.driven[pin]))
            for pin in old.outputs
        }
        self.wrong = aig.any([old.race, new.race, *self._once_defined(clean, apart)])
        self.wrong = aig.both(self.wrong, self._obey(legal, old.outputs))

        namesakes = {(register.variable, register.place): latches for register, latches in old.latches.items()}
        self.leaders: dict[Literal, Literal] = {}  # the clean circuit's latch for each of the edited one's
        self.variables: dict[Literal, str] = {}
        for register, latches in new.latches.items():
            self.leaders |= zip(latches, namesakes.get((register.variable, register.place), ()), strict=False)
            self.variables |= dict.fromkeys(latches, register.variable)

    def _once_defined(self, clean: Circuit, apart: dict[Pin, Literal]) -> list[Literal]:
        """In the first step, an output that only shows a power-up value asks for nothing."""
        aig, pins = self.aig, [pin for pin in apart if apart[pin] != FALSE]
        sources = {net: self._inputs[pin] for net, pin in clean.inputs.items()}
        sources |= {register.held: initial(register) for register in clean.registers}
        first = settle(Logic(aig, lambda: ZERO), clean, sources, [clean.outputs[pin] for pin in pins]) if pins else []
        return [aig.both(apart[pin], aig.either(self._started, x ^ 1)) for pin, (_, x) in zip(pins, first, strict=True)]
