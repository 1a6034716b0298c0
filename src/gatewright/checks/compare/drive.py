"""How a module is driven: the place of each port in a row of a trace, and which inputs are clocks and resets."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from gatewright.checks.compare.aig import Aig
from gatewright.checks.compare.cells import Logic
from gatewright.checks.compare.circuit import Circuit, Pin
from gatewright.checks.compare.machine import clock_pins, settle
from gatewright.core.contract import InputRules, Reset
from gatewright.core.errors import InputError
from gatewright.core.record import Record, replace
from gatewright.hdl.interface import Port
from gatewright.hdl.lex import tokens

_CLOCK_NAME = re.compile(r"(\w+_|[a-z])?(clk|clock)(\d*|_i|_in)", re.IGNORECASE)
_RESET_NAME = re.compile(r"(\w+_|[a-z]{0,2})(rst|reset)\d*_?[nbl]?(_?i|_in)?", re.IGNORECASE)
_ACTIVE_LOW = re.compile(r"n_?r.*|.*(t|\d|_)[nbl](_?i|_in)?", re.IGNORECASE)
_EDGES = ("posedge", "negedge", "edge")
_LANES = 256


class Drive(Record, frozen=True):
    """A row of inputs is one integer, and a row of outputs a string of 0, 1, x and z. The first port is leftmost."""

    ports: tuple[Port, ...]
    clocks: tuple[Pin, ...] = ()
    resets: tuple[Reset, ...] = ()
    rules: InputRules = InputRules()

    @property
    def inputs(self) -> list[Port]:
        return [port for port in self.ports if port.direction != "output"]

    @property
    def outputs(self) -> list[Port]:
        return [port for port in self.ports if port.direction != "input"]

    @property
    def places(self) -> dict[Pin, int]:
        """The number of each input bit in a row."""
        return {pin: place for place, pin in enumerate(reversed(pins(self.inputs)))}

    def mask(self, *names: str) -> int:
        """The bits of these input ports in a row."""
        return sum(1 << place for (name, _), place in self.places.items() if name in names)

    @property
    def clock_mask(self) -> int:
        return sum(1 << place for pin, place in self.places.items() if pin in self.clocks)

    def describe(self) -> list[str]:
        widths = {port.name: port.width for port in self.ports}
        said = [f"clock {name}" + f"[{bit}]" * (widths[name] > 1) for name, bit in self.clocks]
        for reset in self.resets:
            kind = "asynchronous" if reset.asynchronous else "synchronous"
            said.append(f"reset {reset.name} ({kind}, active {'high' if reset.active_high else 'low'})")
        return said


def pins(ports: Sequence[Port]) -> list[Pin]:
    """From left to right."""
    return [(port.name, bit) for port in ports for bit in reversed(range(port.width))]


def split(ports: Sequence[Port], bits: str) -> dict[str, str]:
    """A row's bits by port."""
    values, start = {}, 0
    for port in ports:
        values[port.name], start = bits[start : start + port.width], start + port.width
    return values


def find_drive(ports: Sequence[Port], rules: InputRules, circuits: Sequence[Circuit], unread: Sequence[str]) -> Drive:
    """Resets are judged by the first of `circuits`. `unread` is the text of each design that has no circuit."""
    single = [port.name for port in ports if port.direction == "input" and port.width == 1]
    stated = {reset.name: reset for reset in rules.resets}
    named = [name for name in single if _RESET_NAME.fullmatch(name) and name not in rules.clocks]
    clocks = {(name, 0) for name in rules.clocks}.union(*map(clock_pins, circuits))
    if unread:
        edges = {after.name for text in unread for edge, after in pairwise(tokens(text)) if edge.text in _EDGES}
        guessed = [name for name in single if _CLOCK_NAME.fullmatch(name) or (name in edges and not circuits)]
        clocks.update((name, 0) for name in guessed if name not in named and name not in stated)
    if clocks and all(name in rules.held for name, _ in clocks):
        raise InputError(f"--hold {min(clocks)[0]} leaves no clock running, so no register could ever change")
    free = [name for name in single if (name, 0) not in clocks and name not in rules.held]
    found = _resets(circuits[0], free, [*stated, *named]) if circuits else {}
    resets = []
    for name in stated or [name for name in free if name in found or name in named]:
        reset = found.get(name, Reset(name, not _ACTIVE_LOW.fullmatch(name), False))
        given = stated.get(name, reset)
        resets.append(
            replace(
                reset,
                active_high=reset.active_high if given.active_high is None else given.active_high,
                asynchronous=reset.asynchronous if given.asynchronous is None else given.asynchronous,
            )
        )
    return Drive(tuple(ports), tuple(sorted(pin for pin in clocks if pin[0] not in rules.held)), tuple(resets), rules)


def _resets(circuit: Circuit, names: Sequence[str], expected: Sequence[str]) -> dict[str, Reset]:
    """An input is a reset if one of its values gives registers the same next value, whatever else is the case."""
    flops = [register for register in circuit.registers if register.clock is not None]
    if not flops or not names:
        return {}
    aig = Aig()
    logic = Logic(aig, lambda: (aig.input(), 0))
    sources = {net: logic.undefined() for net in (*circuit.inputs, *(each.held for each in circuit.registers))}
    controls = {pin[0]: sources[net][0] for net, pin in circuit.inputs.items() if pin[0] in names}
    wanted = [net for flop in flops for net in (flop.data, flop.load)]
    cone = aig.cone([*controls.values(), *(value for value, _ in settle(logic, circuit, sources, wanted))])
    draw, lanes = random.Random(0).getrandbits, (1 << _LANES) - 1
    values, _ = cone.step([draw(_LANES) for _ in cone.inputs], [0] * len(cone.next), lanes)
    data, loads = Counter(values[len(controls) :: 2]), set(values[len(controls) + 1 :: 2])
    forced: Counter[Reset] = Counter()
    for name, high in zip(controls, values, strict=False):
        for active_high, active in ((True, high), (False, high ^ lanes)):
            reset = Reset(name, active_high, any(load & active == active and load != lanes for load in loads))
            fixed = (bits for bits in data if bits & active in (0, active))
            forced[reset] = sum(data[bits] for bits in fixed if bits & ~active not in (0, lanes ^ active))
    resets: dict[str, Reset] = {}
    unexplained = not any(count for reset, count in forced.items() if reset.name in expected)
    for rank, (reset, count) in enumerate(forced.most_common()):
        obvious = rank == 0 and unexplained and count > max(1, len(flops) // 2)
        if reset.asynchronous or obvious or (count and reset.name in expected):
            resets.setdefault(reset.name, reset)
    return resets
