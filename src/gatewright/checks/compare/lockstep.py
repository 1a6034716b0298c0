"""Prove that a small edit changes no output, at a cost that follows the edit rather than the design.

Both circuits start from the same values. Registers of one name are taken to stay equal, so all logic that the edit does
not touch is made once and drops out of the question. The solver must then show that neither an output nor such a
register is ever the first to differ: in any state at all, or else in those that can be reached. A register that can be
is given its own copy, and the question is put again.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from itertools import islice

from gatewright.checks.compare.aig import FALSE, TRUE, Aig, Cone, Literal
from gatewright.checks.compare.cells import ZERO, Bit, Logic, X
from gatewright.checks.compare.circuit import Circuit, Net, Pin, Register
from gatewright.checks.compare.drive import Drive
from gatewright.checks.compare.machine import Behaviour, clock_pins, settle
from gatewright.checks.compare.miter import Stage, initial
from gatewright.core.evidence import Limits
from gatewright.tools import abc

_QUESTIONS = 16
_LANES, _STEPS, _WORK = (1 << 256) - 1, 40, 500_000
_X_SECONDS = 2
_CONTROL_BITS = 15


class Lockstep:
    """Holds any number of edited circuits against one clean one, whose graph they share."""

    def __init__(self, clean: Circuit, legal: Circuit | None, drive: Drive) -> None:
        self._clean, self._legal, self._drive = clean, legal, drive
        self._stages: dict[object, _Twins] = {}
        self._is_plain: bool | None = None

    def proves(self, edited: Circuit, limits: Limits, seconds: float) -> bool:
        """False only says that no such proof came in so many `seconds` of the solver's. Raises Unmodelled."""
        ports = [({*each.inputs.values()}, {*each.outputs}) for each in (self._clean, edited)]
        if ports[0] != ports[1] or not (clock_pins(self._clean) | clock_pins(edited)) <= {*self._drive.clocks}:
            return False
        stage, solver, loose = self._stage(edited, limits), _Solver(limits, seconds), set[str]()
        for _ in range(_QUESTIONS):
            twins = stage.beside(edited, loose)
            if not loose and solver.is_never(twins.aig, twins.target):
                return True
            cone = twins.aig.cone([twins.wrong, *twins.parting.values()])
            first = _first_event(cone, islice(cone.random_run(_LANES), cone.steps_within(_WORK, _STEPS)), _LANES)
            if not first:
                if twins.target == FALSE or solver.control_prevents(stage.blurred(edited, loose) or twins):
                    return True
                answer = solver.ask(question := twins.aig.cone([twins.target]))
                if not answer.run:
                    return answer.reachable is False
                frames = (dict(zip(question.inputs, map(int, bits), strict=False)) for bits in answer.run)
                first = _first_event(cone, ([frame.get(each, 0) for each in cone.inputs] for frame in frames), 1)
            if not first or first[0]:
                return False
            loose |= {variable for variable, parts in zip(twins.parting, first[1:], strict=True) if parts}
        return False

    def _stage(self, edited: Circuit, limits: Limits) -> "_Twins":
        if self._is_plain is None:
            self._is_plain = makes_no_x(self._clean, limits)
        circuits = [each for each in (self._clean, edited, self._legal) if each]
        plain = self._is_plain and makes_no_x(edited, limits)
        key = plain, Stage.timing(circuits, self._drive)
        if key not in self._stages:
            self._stages[key] = _Twins(circuits, self._legal, self._drive, plain=plain)
        return self._stages[key]


def x_can_steer(circuit: Circuit, legal: Circuit | None, drive: Drive, limits: Limits) -> bool:
    """Whether an x that it makes may decide a branch. If so, circuits with the same x's can simulate apart."""
    stage, solver = _Steered(circuit, legal, drive), _Solver(limits, _X_SECONDS)
    return solver.ask(stage.aig.cone([stage.target])).reachable is not False


def _first_event(cone: Cone, run: Iterable[Sequence[int]], lanes: int) -> list[int] | None:
    return next(filter(any, cone.follow(run, lanes)), None)


class _Solver:
    """Its questions share one budget. A short cut gets only half of what is left."""

    def __init__(self, limits: Limits, seconds: float) -> None:
        self._limits, self._left = limits, seconds

    def ask(self, question: Cone, share: float = 1) -> abc.Answer:
        if question.roots[0] in (FALSE, TRUE):
            return abc.Answer(question.roots[0] == TRUE, ("",) * (question.roots[0] == TRUE))
        if self._left <= 0:
            return abc.Answer()
        answer = abc.solve(question.aiger, self._limits, share * self._left, direct=True)
        self._left -= answer.seconds
        return answer

    def is_never(self, aig: Aig, target: Literal) -> bool:
        """Whatever the latches hold."""
        question = aig.cone([target], cut=aig.next)
        seen = _first_event(question, islice(question.random_run(_LANES), 2), _LANES)
        return not seen and self.ask(question, 0.5).reachable is False

    def control_prevents(self, twins: "_Twins") -> bool:
        """Whatever the wide registers hold. Their bits would swamp what there is to learn about the narrow ones."""
        question = twins.aig.cone([twins.target], cut=twins.data)
        return not twins.data.isdisjoint(question.inputs) and self.ask(question, 0.5).reachable is False


def makes_no_x(circuit: Circuit, limits: Limits) -> bool:
    """From inputs and registers that have values. Yosys leaves many an x on paths that no value selects."""
    aig = Aig()
    sources = {net: (aig.input(), FALSE) for net in (*circuit.inputs, *(each.held for each in circuit.registers))}
    wanted = [net for r in circuit.registers for net in (r.output, r.data, r.load, r.clock) if net is not None]
    bits = settle(
        Logic(aig, lambda: X), circuit, sources, [*wanted, *circuit.outputs.values(), *circuit.driven.values()]
    )
    return _Solver(limits, _X_SECONDS).is_never(aig, aig.any(unknown for _, unknown in bits))


class _Steered(Stage):
    def __init__(self, circuit: Circuit, legal: Circuit | None, drive: Drive) -> None:
        super().__init__([each for each in (circuit, legal) if each], drive, by_cycle=True)
        run = self._run(circuit, lambda each: (self.aig.input(), FALSE) if each.initial == "x" else initial(each))
        self.target = self.aig.both(self._obey(legal, run.outputs), run.steered)


class _Twins(Stage):
    """An output is `wrong` unless it is x, or z, on both sides or neither, and has the same value even under an x."""

    def __init__(self, circuits: Sequence[Circuit], legal: Circuit | None, drive: Drive, *, plain: bool) -> None:
        """It runs the first of `circuits`, which is the clean one. If they are `plain`, none makes an x."""
        super().__init__(circuits, drive, by_cycle=True)
        self._clean, self._rules = circuits[0], legal
        self._x: Bit | None = None if plain else (self.aig.input(), TRUE)
        self._starts: dict[Pin, Bit] = {}
        self.data = frozenset[Literal]()  # the latches of wide variables
        self._old = self._behave(self._clean, {}, self._x)
        namesakes = self._old.latches.items()
        self._leaders = {(register.variable, register.place): latches for register, latches in namesakes}
        self.wrong = self.target = FALSE  # the target is that, or any parting
        self.parting: dict[str, Literal] = {}  # whether a variable is about to differ from its namesake

    def beside(self, edited: Circuit, loose: Collection[str]) -> "_Twins":
        """A copy with `edited` in it too. Its variables in `loose` have latches of their own."""
        return self._copy()._with(edited, {r: bits for r, bits in self._paired(edited) if r.variable not in loose}, {})

    def blurred(self, edited: Circuit, loose: Collection[str]) -> "_Twins | None":
        """The same, but a loose variable is an x while it may differ: all that is left to learn is when that is.

        There is none if an x could mean anything else, or reach a clock.
        """
        if not loose or self._x or self._rising is None:
            return None
        stage = self._copy()
        flags = {name: stage.aig.latch() for name in sorted(loose)}
        return stage._with(
            edited, {r: (bit, flags.get(r.variable, FALSE)) for r, (bit, _) in self._paired(edited)}, flags
        )

    def _paired(self, edited: Circuit) -> list[tuple[Register, Bit]]:
        return [(r, bits) for r in edited.registers if (bits := self._leaders.get((r.variable, r.place)))]

    def _copy(self) -> "_Twins":
        other = copy(self)
        other.aig, other._inputs, other._starts = self.aig.copy(), dict(self._inputs), dict(self._starts)
        return other

    def _with(self, edited: Circuit, shared: Mapping[Register, Bit], flags: Mapping[str, Literal]) -> "_Twins":
        aig, following = self.aig, dict(self.aig.next)
        new = self._behave(edited, {register.held: bits for register, bits in shared.items()}, X if flags else self._x)
        apart: dict[str, list[Literal]] = {}
        for register, latches in shared.items():
            bits = [aig.differ(aig.next[each], following[each]) for each in latches[: 1 + bool(self._x)]]
            apart.setdefault(register.variable, []).extend([*bits, *[new.spoilt[register]] * bool(flags)])
        aig.next |= following
        self.data -= {*flags.values()}
        events = [self._wrong(new), *map(aig.any, apart.values())]
        for reset in self._drive.resets:  # an asynchronous one stands between a register and all that reads it
            events = aig.split(events, self._inputs[reset.name, 0][0]) if reset.asynchronous else events
        parting = dict(zip(apart, events[1:], strict=True))
        aig.next |= {flag: parting.pop(name) for name, flag in flags.items()}
        legal = self._obey(self._rules, self._old.outputs)
        self.wrong = aig.both(legal, events[0])
        self.parting = {name: aig.both(legal, parts) for name, parts in parting.items()}
        self.target = aig.any([self.wrong, *self.parting.values()])
        return self

    def _behave(self, circuit: Circuit, reused: Mapping[Net, Bit], x: Bit | None) -> Behaviour:
        run = self._run(circuit, self._start, (lambda: x) if x else None, reused)
        self.data |= {
            bit for r, bits in run.latches.items() if circuit.width(r.variable) > _CONTROL_BITS for bit in bits
        }
        return run

    def _start(self, register: Register) -> Bit:
        if register.initial != "x":
            return initial(register)
        return self._starts.setdefault((register.variable, register.place), (self.aig.input(), FALSE))

    def _wrong(self, new: Behaviour) -> Literal:
        aig, old = self.aig, self._old
        apart = {
            pin: aig.any(map(aig.differ, old.outputs[pin] + old.driven[pin], new.outputs[pin] + new.driven[pin]))
            for pin in old.outputs
        }
        return aig.any([old.race, new.race, *self._once_defined(apart)])

    def _once_defined(self, apart: dict[Pin, Literal]) -> list[Literal]:
        """In the first step, an output that only shows a power-up value asks for nothing."""
        aig, clean, pins = self.aig, self._clean, [pin for pin in apart if apart[pin] != FALSE]
        sources = {net: self._inputs[pin] for net, pin in clean.inputs.items()}
        sources |= {register.held: initial(register) for register in clean.registers}
        first = settle(Logic(aig, lambda: ZERO), clean, sources, [clean.outputs[pin] for pin in pins]) if pins else []
        return [aig.both(apart[pin], aig.either(self._started, x ^ 1)) for pin, (_, x) in zip(pins, first, strict=True)]
