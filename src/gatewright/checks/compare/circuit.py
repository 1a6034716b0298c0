"""A Yosys netlist, reduced to the gates and registers that reach its outputs."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import msgspec

from gatewright.checks.compare.aig import Unmodelled
from gatewright.core.walk import reachable

Net = int | str  # a constant is "0", "1", "x" or "z"
Nets = Sequence[Net]
Pin = tuple[str, int]  # a port, and a bit of it counted from the least significant

_INVERTED = {
    "$xnor": "$xor",
    "$reduce_xnor": "$reduce_xor",
    "$logic_not": "$reduce_or",
    "$eq": "$ne",
    "$eqx": "$nex",
    "$lt": "$ge",
    "$gt": "$le",
}
_BITWISE = ("$buf", "$not", "$and", "$or", "$xor")
_SHIFTS = ("$shl", "$sshl", "$shr", "$sshr", "$shift", "$shiftx", "$pow")
_ARITHMETIC = ("$add", "$sub", "$neg", "$mul", "$div", "$mod", "$ne", "$nex", "$ge", "$le")
_AS_THEY_ARE = (
    "$reduce_and",
    "$reduce_or",
    "$reduce_xor",
    "$reduce_bool",
    "$logic_and",
    "$logic_or",
    "$bmux",
    "$demux",
)
_REGISTERS = ("$dff", "$dffe", "$aldff", "$aldffe", "$dlatch")


class _Wire(msgspec.Struct):
    bits: list[Net]
    direction: str = ""
    hide_name: int = 0
    attributes: dict[str, str] = {}


class _Cell(msgspec.Struct):
    type: str
    connections: dict[str, list[Net]]
    parameters: dict[str, str] = {}
    attributes: dict[str, str] = {}

    def flag(self, name: str) -> bool:
        return "1" in self.parameters.get(name, "")


class _Module(msgspec.Struct):
    ports: dict[str, _Wire]
    cells: dict[str, _Cell]
    netnames: dict[str, _Wire]


class _Netlist(msgspec.Struct):
    modules: dict[str, _Module]


class Gate(NamedTuple):
    kind: str
    operands: tuple[Nets, ...]
    outputs: Nets
    signed: bool = False


class Register(NamedTuple):
    """One bit of a flip-flop or, with no `clock`, of a latch.

    `output` is `held`, except while `load` is 1: then it is `loaded`. At a clock edge `held` takes `data`.
    """

    variable: str
    place: int
    initial: str  # "0", "1" or "x"
    held: Net
    output: Net
    load: Net = "0"
    loaded: Net = "0"
    clock: Net | None = None
    rising: bool = True
    data: Net = "0"


class Circuit:
    """Raises Unmodelled."""

    def __init__(self, netlist: str | bytes) -> None:
        (module,) = msgspec.json.decode(netlist, type=_Netlist).modules.values()
        self._wires = module.netnames
        self._names = {
            net: (name, place)
            for name, wire in sorted(module.netnames.items(), key=lambda item: item[0].count("."))
            if not wire.hide_name
            for place, net in enumerate(wire.bits)
        }
        self._initial = {
            net: value
            for wire in module.netnames.values()
            for net, value in zip(wire.bits, reversed(wire.attributes.get("init", "")), strict=False)
            if value in "01"
        }
        self._fresh = count(-1, -1)
        self._drivers: dict[Net, Gate | Register | str] = {}  # a string says why the net cannot be modelled
        self._enables: dict[Net, Net] = {}
        self.inputs: dict[Net, Pin] = {}
        self.outputs: dict[Pin, Net] = {}
        for escaped, port in module.ports.items():
            name = escaped.removeprefix("\\")
            if port.direction == "inout":
                raise Unmodelled(f"port '{name}' is an inout")
            for place, net in enumerate(port.bits):
                if port.direction == "output":
                    self.outputs[name, place] = net
                elif isinstance(net, str) or self.inputs.setdefault(net, (name, place)) != (name, place):
                    raise Unmodelled(f"input '{name}' is also driven from inside")
        for name, cell in module.cells.items():
            self._add_cell(cell, "$branch" if "$procmux" in name else "$mux")
        self.driven = {pin: self._enables.get(self.source(net)[0], "1") for pin, net in self.outputs.items()}  # not z
        self.gates: list[Gate] = []  # each after those that it reads
        self.registers: list[Register] = []
        self._collect()
        self._register_outputs = {register.output for register in self.registers}

    def width(self, variable: str) -> int:
        return len(self._wires[variable].bits) if variable in self._wires else 0

    def source(self, net: Net, *, inverters: bool = False) -> tuple[Net, bool]:
        """The net of which `net` is a copy, and whether an inverted one."""
        inverted, seen = False, set()
        while isinstance(gate := self._drivers.get(net), Gate) and net not in seen and gate.kind in ("$buf", "$not"):
            if gate.kind == "$not" and not inverters:
                break
            seen.add(net)
            net, inverted = gate.operands[0][0], inverted ^ (gate.kind == "$not")
        return net, inverted

    def support(self, nets: Iterable[Net]) -> set[Net]:
        """The inputs and registers' outputs that `nets` are computed from."""
        seen = reachable(nets, lambda net: () if net in self._register_outputs else self._reads(net))
        return seen & (self._register_outputs | self.inputs.keys())

    def _reads(self, net: Net) -> Iterator[Net]:
        if isinstance(gate := self._drivers.get(net), Gate):
            for operand in gate.operands:
                yield from operand

    def _collect(self) -> None:
        done: set[Net] = set()
        roots = [*self.outputs.values(), *self.driven.values()]
        path: dict[Net, Iterator[Net]] = {"": iter(roots)}
        while path:
            net = next(reversed(path))
            wanted = next((operand for operand in path[net] if operand not in done), None)
            if wanted in path:
                loop = [*path][[*path].index(wanted) :]
                name = next((self._names[each][0] for each in loop if each in self._names), "a net")
                raise Unmodelled(f"'{name}' is part of a combinational loop")
            if wanted is not None:
                path[wanted] = self._reads(wanted)
                continue
            del path[net]
            done.add(net)
            match self._drivers.get(net):
                case Gate() as gate:
                    self.gates.append(gate)
                    done.update(each for each in gate.outputs if self._drivers[each] is gate)
                case Register() as register:
                    if register.clock is not None:
                        clock, inverted = self.source(register.clock, inverters=True)
                        register = register._replace(clock=clock, rising=register.rising ^ inverted)
                        roots += (clock, register.data)
                    self.registers.append(register)
                case str() as problem:
                    raise Unmodelled(problem)

    def _drive(self, net: Net, driver: Gate | Register | str) -> None:
        if isinstance(net, str) or net in self.inputs:
            raise Unmodelled("an input or a constant is also driven from inside")
        if net in self._drivers:
            driver = f"'{self._names.get(net, ('a net',))[0]}' has more than one driver"
        self._drivers[net] = driver

    def _gate(self, kind: str, *operands: Nets, into: Nets = (), signed: bool = False) -> Net:
        if any("x" in operand or "z" in operand for operand in operands):  # each is an undriven net of its own
            operands = tuple([next(self._fresh) if net in ("x", "z") else net for net in each] for each in operands)
        gate = Gate(kind, operands, into or [next(self._fresh)], signed)
        for net in gate.outputs:
            self._drive(net, gate)
        return gate.outputs[0]

    def _add_cell(self, cell: _Cell, mux: str) -> None:
        """Bitwise cells are split, since one bit of a vector may depend on another.

        Its kind of `mux` is "$branch" if it stands for an `if` or a `case`.
        """
        if cell.type in _REGISTERS:
            return self._add_register(cell)
        kind, ports = cell.type.replace("$pos", "$buf"), cell.connections
        if not (result := ports.get("Y") or ports.get("Q") or ports.get("DATA") or ports.get("RD_DATA")):
            return None
        if kind in _INVERTED:
            wide = len(result) if kind == "$xnor" else 1
            kind, inverse = _INVERTED[kind], [next(self._fresh) for _ in range(wide)]
            for place, net in enumerate(result):
                self._gate("$not", inverse[place : place + 1] or ["1"], into=[net])
            result = [*inverse]
        operands: list[Nets] = [ports[name] for name in "ABS" if name in ports]
        signed = cell.flag("A_SIGNED") and (kind in _SHIFTS or "B" not in ports or cell.flag("B_SIGNED"))
        width = max(map(len, [result, *operands]))
        if kind in _BITWISE:
            for net, *bits in zip(result, *(_extend(each, width, signed) for each in operands), strict=False):
                self._gate(kind, *([bit] for bit in bits), into=[net])
        elif kind in ("$mux", "$pmux", "$bwmux"):
            low, high, select = operands
            overlap = [self._gate("$overlap", select)] if "parallel_case" in cell.attributes else []
            for place, net in enumerate(result):
                selects = select[place : place + 1] if kind == "$bwmux" else select
                values = [*high[place :: len(result)], *["x"] * len(overlap)]
                self._gate(mux, [low[place]], values, [*selects, *overlap], into=[net])
        elif kind == "$tribuf":
            for net, value in zip(result, ports["A"], strict=True):
                self._enables[self._gate("$mux", ["x"], [value], ports["EN"], into=[net])] = ports["EN"][0]
        elif kind in _SHIFTS and not (kind == "$pow" and cell.flag("B_SIGNED") and ports["B"][-1] != "0"):
            word, amount = operands
            if kind in ("$shift", "$shiftx") and not cell.flag("B_SIGNED"):
                amount = [*amount, "0"]
            word = word if kind == "$shiftx" else _extend(word, len(result), signed)
            self._gate(kind, word, amount, into=result, signed=signed)
        elif kind in _ARITHMETIC:
            operands = [_extend(each, width, signed) for each in operands[:: -1 if kind == "$le" else 1]]
            self._gate(kind.replace("$le", "$ge"), *operands, into=result, signed=signed)
        elif kind in _AS_THEY_ARE:
            self._gate(kind, *operands, into=result)
        else:
            for net in result:
                self._drive(net, f"Yosys's cell {kind} is not modelled")
        return None

    def _add_register(self, cell: _Cell) -> None:
        ports = cell.connections

        def control(name: str, absent: Net) -> Net:
            if name not in ports:
                return absent
            return ports[name][0] if cell.flag(f"{name}_POLARITY") else self._gate("$not", ports[name])

        enable, load = control("EN", "1"), control("ALOAD", "0")
        for place, (output, data) in enumerate(zip(ports["Q"], ports["D"], strict=True)):
            name = self._names.get(output, (f"${output}", 0))
            register = Register(*name, self._initial.get(output, "x"), next(self._fresh), output)
            if "CLK" in ports:
                loaded = ports["AD"][place] if "AD" in ports else "0"
                if enable != "1" or load != "0":
                    data = self._gate("$branch", [output], [data, loaded], [enable, load])
                register = register._replace(
                    load=load, loaded=loaded, clock=ports["CLK"][0], rising=cell.flag("CLK_POLARITY"), data=data
                )
            else:
                register = register._replace(load=enable, loaded=data)
            self._drive(register.held, register)
            self._gate("$mux", [register.held], [register.loaded], [register.load], into=[output])


def _extend(nets: Nets, width: int, signed: bool) -> Nets:
    return [*nets, *[nets[-1] if signed and nets else "0"] * (width - len(nets))]
