"""A flat Yosys netlist as a graph of cells, with the way back to the design's names and lines."""

import re
from typing import NamedTuple

import msgspec

from gatewright.core.lazy import cached_property
from gatewright.hdl.unit import DESIGN

Net = int | str  # a constant is "0", "1", "x" or "z"

_LINE = re.compile(rf"{re.escape(DESIGN)}:(\d+)")


class Wire(msgspec.Struct):
    bits: list[Net]
    direction: str = ""
    hide_name: int = 0
    attributes: dict[str, str] = {}


class Cell(msgspec.Struct, eq=False):
    type: str
    connections: dict[str, list[Net]]
    port_directions: dict[str, str] = {}
    parameters: dict[str, str] = {}
    attributes: dict[str, str] = {}

    @property
    def line(self) -> int | None:
        found = _LINE.search(self.attributes.get("src", ""))
        return int(found[1]) or None if found else None

    def nets(self, direction: str) -> list[Net]:
        """Only for Yosys's own cells, whose ports it knows."""
        pins = (pin for pin, way in self.port_directions.items() if way == direction)
        return [net for pin in pins for net in self.connections[pin]]


class Bit(NamedTuple):
    name: str
    place: int  # counted from the least significant
    width: int

    def __str__(self) -> str:
        return f"{self.name}[{self.place}]" if self.width > 1 else self.name


class Graph(msgspec.Struct, dict=True):
    """Registers have their own names only if `templates/mark_registers.ys.j2` ran before the design was flattened."""

    ports: dict[str, Wire]
    cells: dict[str, Cell]
    netnames: dict[str, Wire]

    @cached_property
    def names(self) -> dict[Net, Bit]:
        """Of a net's names, that of its register; else that of its input port; else the outermost."""
        inputs = {name for name, port in self.ports.items() if port.direction == "input"}
        named = [(name, wire) for name, wire in self.netnames.items() if not wire.hide_name]
        named.sort(key=lambda each: ("register" in each[1].attributes, each[0] in inputs, -each[0].count(".")))
        return {net: Bit(name, place, len(wire.bits)) for name, wire in named for place, net in enumerate(wire.bits)}

    @cached_property
    def drivers(self) -> dict[Net, Cell]:
        return {net: cell for cell in self.cells.values() for net in cell.nets("output")}

    def port_nets(self, direction: str) -> dict[Net, Bit]:
        return {
            net: Bit(name, place, len(port.bits))
            for name, port in self.ports.items()
            if port.direction in (direction, "inout")
            for place, net in enumerate(port.bits)
            if isinstance(net, int)
        }


class _Netlist(msgspec.Struct):
    modules: dict[str, Graph]


def read_graph(netlist: bytes, top: str) -> Graph:
    return msgspec.json.decode(netlist, type=_Netlist).modules[top]
