"""A design and its reference side by side in one graph, with a signal that is 1 where they differ.

The design's registers start at any value. The reference's start at x, and an output is compared wherever the reference
then gives 0 or 1. That would hide a register that stays x for ever, so `stuck` finds those, to be started equal.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from gatewright.checks.compare.aig import FALSE, TRUE, Aig, Cone, Literal
from gatewright.checks.compare.cells import ONE, ZERO, Bit, Logic, X
from gatewright.checks.compare.circuit import Circuit, Net, Pin, Register
from gatewright.checks.compare.drive import Drive, pins
from gatewright.checks.compare.machine import Behaviour, behave, only_edge
from gatewright.core.evidence import Limits
from gatewright.core.lazy import cached_property
from gatewright.tools import abc

# The value of each of the graph's inputs in one step. Those left out are 0.
Frame = Mapping[Literal, int]
# What registers hold at power-up, by variable and bit.
PowerUp = dict[Pin, int]

_LANES = (1 << 1024) - 1
_FLUSH_STEPS, _FLUSH_WORK = 200, 2_000_000
_WORTH_ABC = 200_000  # steps times gates


class Circuits(NamedTuple):
    design: Circuit | None
    references: Sequence[Circuit]  # two if it has a written x, which is 0 in one of them and 1 in the other
    legal: Circuit | None = None
    unfilled: Circuit | None = None  # the reference with its written x's, if all that they spoil is a don't-care


class Stage:
    """A graph in which circuits run on the same inputs. Unless it is `by_cycle`, one step is one row of a trace."""

    def __init__(self, circuits: Sequence[Circuit], drive: Drive, *, by_cycle: bool) -> None:
        self.aig = aig = Aig()
        self.legal = TRUE
        self._drive, self._free = drive, dict[Pin, Literal]()  # the design's power-up values
        self._started = aig.latch()
        aig.next[self._started] = TRUE
        rising, level_sensitive = self.timing(circuits, drive)
        self._rising = rising if by_cycle else None
        self._connect(level_sensitive)

    @staticmethod
    def timing(circuits: Sequence[Circuit], drive: Drive) -> tuple[bool | None, bool]:
        """All that a stage takes from its circuits: their `only_edge`, and whether a level can change a register."""
        level_sensitive = any(register.load != "0" for circuit in circuits for register in circuit.registers)
        return only_edge(circuits, set(drive.clocks)), level_sensitive

    def _connect(self, level_sensitive: bool) -> None:
        aig, held = self.aig, self._drive.rules.held
        self._inputs: dict[Pin, Bit] = {
            (name, bit): (held[name] >> bit & 1 if name in held else aig.input(), FALSE)
            for name, bit in self._drive.places
            if (name, bit) not in self._drive.clocks
        }
        self._next_clocks: dict[Pin, Bit] = {}
        for pin in self._drive.clocks:
            if self._rising is None:
                level, following = aig.latch(), aig.input()
                aig.next[level] = following
            else:  # a step is a whole cycle; one without an edge matters only to latches and asynchronous resets
                level = FALSE if self._rising else TRUE
                following = aig.input() if level_sensitive else level ^ 1
            self._inputs[pin], self._next_clocks[pin] = (level, FALSE), (following, FALSE)

    def _run(
        self,
        circuit: Circuit,
        start: Callable[[Register], Bit],
        undefined: Callable[[], Bit] | None = lambda: X,
        reused: Mapping[Net, Bit] = {},
    ) -> Behaviour:
        logic = Logic(self.aig, undefined)
        return behave(logic, circuit, self._inputs, self._next_clocks, self._started, start, reused)

    def _obey(self, legal: Circuit | None, outputs: Mapping[Pin, Bit]) -> Literal:
        """Whether a step is legal. Call it once every other circuit has run."""
        if not legal:
            return TRUE
        aig = self.aig
        self._inputs |= outputs
        obeyed = aig.any(aig.either(*kept) ^ 1 for kept in self._run(legal, initial).outputs.values()) ^ 1
        # An illegal step changes nothing. Unlike ending the run, this keeps equal registers equal.
        aig.next = {latch: aig.choose(obeyed, latch, value) for latch, value in aig.next.items()}
        return obeyed

    def trace(self, frames: Sequence[Frame]) -> tuple[list[int], PowerUp]:
        """The rows of inputs, and the design's power-up values, of a run that ABC found."""
        places, clock_mask = self._drive.places, self._drive.clock_mask
        signals = [self._inputs[pin][0] for pin in places] + [bit[0] for bit in self._next_clocks.values()]
        cone = self.aig.cone([self.legal, *signals])
        steps = cone.follow([frame.get(literal, 0) for literal in cone.inputs] for frame in frames)
        rows: list[int] = []
        power_up, level = None, 0
        for frame, (legal, *values) in zip(frames, steps, strict=True):
            if not legal:
                continue
            power_up = power_up or {pin: frame.get(literal, 0) for pin, literal in self._free.items()}
            row = sum(value << place for value, place in zip(values, places.values(), strict=False))
            rows.append(row & ~clock_mask | level)
            if rows[-1] != row:  # the clock returns to where it can make its edge
                rows.append(row)
            level = sum(
                value << places[pin] for pin, value in zip(self._next_clocks, values[len(places) :], strict=True)
            )
        return rows, power_up or {}


class Miter(Stage):
    def __init__(
        self,
        circuits: Circuits,
        drive: Drive,
        equal: Collection[str] = (),
        arbitrary: Collection[Pin] = (),
        *,
        allow_undefined: bool = False,
    ) -> None:
        """The reference's variables named in `equal` start as their matches in the design do, and its bits in
        `arbitrary` at any value.

        With `allow_undefined`, the design is to be x where the reference has an x that nobody wrote. With no design,
        one step is one row of a trace.
        """
        design, references, legal, unfilled = circuits
        super().__init__([each for each in (design, *references, legal) if each], drive, by_cycle=bool(design))
        aig = self.aig
        self._free = {
            (register.variable, register.place): aig.input()
            for register in (design.registers if design else ())
            if register.initial == "x"
        }
        starts = {(r.variable, r.place): initial(r)[0] for r in (design.registers if design else ())} | self._free
        self.matches = _matches(references[0], design) if design else {}
        anything = {pin: aig.input() for pin in sorted(arbitrary)}
        self.unwritten: set[Pin] = set()  # the reference's bits that `stuck` never saw get a value

        def reference_start(register: Register) -> Bit:
            if value := anything.get((register.variable, register.place)):
                return value, FALSE
            match = starts.get((self.matches.get(register.variable, ""), register.place))
            if register.initial != "x" or match is None:
                return initial(register)
            return match, FALSE if register.variable in equal else TRUE  # under an x, the match only helps the solver

        # An x that nobody wrote may be any value, so that no design can agree with it.
        runs = [self._run(each, reference_start, lambda: (aig.input(), FALSE)) for each in references]
        self._unknown = [pair for run in runs for pair in run.unknown.items()]
        expected = {pin: _agreed(aig, [run.outputs[pin] for run in runs]) for pin in runs[0].outputs}
        driven = {pin: _agreed(aig, [run.driven[pin] for run in runs]) for pin in expected}
        self.compared = {pin: aig.either(expected[pin][1], driven[pin][1]) ^ 1 for pin in expected}
        copies = [*runs, *([self._run(references[0], reference_start)] if allow_undefined or unfilled else [])]
        loose = copies[-1].outputs
        for pin, (_, unknown) in self._run(unfilled, reference_start).outputs.items() if unfilled else ():
            self.compared[pin] = aig.both(self.compared[pin], aig.either(unknown ^ 1, loose[pin][1]))
        self.differs = FALSE
        if design:
            actual = self._run(design, lambda r: (starts[r.variable, r.place], FALSE))
            wrong = []
            for pin, (value, unknown) in actual.outputs.items():
                other = aig.either(unknown, aig.differ(value, expected[pin][0]))
                other = aig.choose(loose[pin][1], other, unknown ^ 1) if allow_undefined else other
                floats = aig.either(actual.driven[pin][1], aig.differ(actual.driven[pin][0], driven[pin][0]))
                wrong.append(aig.both(self.compared[pin], aig.either(floats, aig.both(driven[pin][0], other))))
            self.differs = aig.any(wrong)
            runs.append(actual)

        self.legal = self._obey(legal, expected)
        self.differs = aig.both(self.legal, self.differs)
        self.race = aig.both(self.legal, aig.any(run.race for run in runs))
        self.compares = aig.both(self.legal, aig.any(self.compared.values()))
        # For a latch of the reference: the design's latch of the same name, and whether the first is about to be x.
        self.twins: dict[Literal, tuple[Literal, Literal]] = {}
        named = {(r.variable, r.place): held[0] for r, held in runs[-1].latches.items()} if design else {}
        for register, (value, unknown) in (each for run in copies for each in run.latches.items()):
            names = (register.variable, self.matches.get(register.variable, ""))
            if twin := next(filter(None, (named.get((name, register.place)) for name in names)), None):
                self.twins[value] = twin, aig.next[unknown] ^ (reference_start(register)[1] == TRUE)
        self.goes_on = aig.both(self.legal, self._started)

    def stuck(self) -> dict[str, bool]:
        """The reference's variables that still hold an x in the best of many random runs.

        Each comes with whether some of it got a value, as in a memory too large to be filled in those runs.
        """
        unknown = [((r.variable, r.place), literal) for r, literal in self._unknown if literal != FALSE]
        if not any(register.initial == "x" for register, _ in self._unknown):
            return {}
        cone = self.aig.cone([literal for _, literal in unknown])
        for values in cone.follow(
            islice(cone.random_run(_LANES), cone.steps_within(_FLUSH_WORK, _FLUSH_STEPS)), _LANES
        ):
            best, stuck = _LANES, set()
            for value, ((name, _), _) in sorted(zip(values, unknown, strict=True), key=lambda at: at[0].bit_count()):
                if best & ~value:
                    best &= ~value
                else:
                    stuck.add(name)
            if not stuck:
                break
        self.unwritten = {pin for value, (pin, _) in zip(values, unknown, strict=True) if value == _LANES}
        written = {pin[0] for pin, _ in unknown if pin not in self.unwritten}
        return {name: name in written for name in stuck}

    def masks(self, rows: Sequence[int], limits: Limits) -> Iterator[str]:
        """For each row, a 1 for each output bit that is compared. The miter must have no design."""
        cone, width = self._comparing, len(self._drive.places)
        picks, pairs = self._feed(cone, rows)
        slowly = ("".join(map(str, bits)) for bits in cone.follow([pair >> at & 1 for at in picks] for pair in pairs))
        done = _WORTH_ABC // (len(cone.gates) + 1) if picks else len(rows)
        yield from islice(slowly, done)
        stepped = done
        while done < len(rows):  # a reader seldom wants them all
            part, pick = pairs[: max(8 * done, 256)], itemgetter(*picks)
            lines = {pair: "".join(pick(f"{pair:0{2 * width + 1}b}"[::-1])) for pair in set(part)}
            if (found := abc.simulate(cone.aiger, [lines[pair] for pair in part], limits)) is None:
                yield from islice(slowly, done - stepped, None)
                return
            yield from found[done:]
            done = len(part)

    def differs_on(self, rows: Sequence[int]) -> bool:
        """Whether these rows show a difference. It may miss one that needs a power-up value or a brief reset."""
        cone = self.aig.cone([self.differs])
        picks, pairs = self._feed(cone, rows)
        if self._rising is not None:
            clock, width = self._drive.clock_mask, len(self._drive.places)
            edge = clock << width if self._rising else clock
            pairs = [pair for pair in pairs[:-1] if pair & (clock | clock << width) == edge] + pairs[-1:]
        return any(differs for (differs,) in cone.follow([pair >> at & 1 for at in picks] for pair in pairs))

    def _feed(self, cone: Cone, rows: Sequence[int]) -> tuple[list[int], list[int]]:
        """The place of each of the cone's inputs in a row that is joined with the next, and the rows so joined."""
        places = self._drive.places
        width = len(places)
        sources = {self._inputs[pin][0]: place for pin, place in places.items()}
        sources |= {bit[0]: width + places[pin] for pin, bit in self._next_clocks.items()}
        pairs = [row | following << width for row, following in zip(rows, [*rows[1:], 0], strict=True)]
        return [sources.get(literal, 2 * width) for literal in cone.inputs], pairs

    @cached_property
    def _comparing(self) -> Cone:
        return self.aig.cone([self.compared[pin] for pin in pins(self._drive.outputs)])


def initial(register: Register) -> Bit:
    return {"0": ZERO, "1": ONE, "x": X}[register.initial]


def _agreed(aig: Aig, copies: Sequence[Bit]) -> Bit:
    """An x if the value depends on a written x."""
    first, last = copies[0], copies[-1]
    return first[0], aig.any((first[1], last[1], aig.differ(first[0], last[0])))


def _matches(reference: Circuit, design: Circuit) -> dict[str, str]:
    """Variables of one width, by name or else in order. A wrong match can cost a proof, but cannot give a false one."""
    wanted, offered = (
        {register.variable: circuit.width(register.variable) for register in circuit.registers}
        for circuit in (reference, design)
    )
    matches = {name: name for name, width in wanted.items() if offered.get(name) == width}
    spare = [name for name in offered if name not in matches]
    for name, width in wanted.items():
        if name not in matches and (match := next((each for each in spare if offered[each] == width), None)):
            matches[name] = match
            spare.remove(match)
    return matches
