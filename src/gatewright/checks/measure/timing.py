"""Static timing of a mapped netlist: from inputs and registers, to outputs and registers.

Clocks are ideal, wires have no load, and a latch ends a path as a flip-flop does.
"""

from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from gatewright.checks.graph import Cell, Graph, Net
from gatewright.checks.measure.liberty import Arc, Library
from gatewright.core.record import Record

_EDGES = ("rise", "fall")
_LAUNCHES = ("rising_edge", "falling_edge")


class Untimed(Exception):
    """The message says why the netlist has no delay."""


class Place(Record, frozen=True):
    """A register or a port. Only a register has a line."""

    name: str
    line: int | None = None


class Path(Record, frozen=True):
    start: Place
    end: Place
    delay: float
    gates: int


class _Arrival(NamedTuple):
    time: float
    start: Net
    gates: int


class Timing:
    """Raises Untimed."""

    def __init__(self, graph: Graph, library: Library, places: dict[Net, Place]) -> None:
        """`places` names the output of each register."""
        self._graph, self._library = graph, library
        self._places = {net: Place(str(bit)) for net, bit in graph.port_nets("input").items()} | places
        self._loads: dict[tuple[Net, int], float] = defaultdict(float)
        self._arrivals: dict[tuple[Net, int], _Arrival] = {}
        self._slews: dict[tuple[Net, int], float] = defaultdict(float)
        self._weigh()
        self._drive_inputs()
        arcs: dict[Net, list[tuple[Arc, Net | None]]] = defaultdict(list)
        for cell, arc in self._arcs():
            if arc.kind in _LAUNCHES:
                arcs[_net(cell, arc.pin)].append((arc, None))
            elif arc.kind.startswith("combinational") and not library.gates[cell.type].stores:
                arcs[_net(cell, arc.pin)].append((arc, _net(cell, arc.related)))
        order = TopologicalSorter({net: [source for _, source in each if source] for net, each in arcs.items()})
        try:
            for net in order.static_order():
                for arc, source in arcs.get(net, ()):
                    self._follow(arc, source, net)
        except CycleError:
            raise Untimed("it has a combinational loop") from None

    def paths(self) -> list[Path]:
        """The slowest to each endpoint, slowest first."""
        worst: dict[Place, Path] = {}
        for end, net, edge, setup in self._endpoints():
            if arrival := self._arrivals.get((net, edge)):
                delay = round((arrival.time + setup) * self._library.time, 4)
                if end not in worst or delay > worst[end].delay:
                    worst[end] = Path(self._place(arrival.start), end, delay, arrival.gates)
        return sorted(worst.values(), key=lambda path: (-path.delay, path.end.name))

    def _endpoints(self) -> Iterator[tuple[Place, Net, int, float]]:
        for net, bit in self._graph.port_nets("output").items():
            yield from ((Place(str(bit)), net, edge, 0) for edge in range(2))
        for cell, arc in self._arcs():
            if arc.kind.startswith("setup"):
                outputs = (_net(cell, pin) for pin in self._library.gates[cell.type].outputs)
                net, end = _net(cell, arc.pin), self._place(next((each for each in outputs if each in self._places), 0))
                for edge, name in enumerate(_EDGES):
                    if table := arc.tables.get(f"{name}_constraint"):
                        yield end, net, edge, table.at(self._slews[net, edge], 0)

    def _place(self, net: Net) -> Place:
        return self._places.get(net, Place("a register"))

    def _arcs(self) -> Iterator[tuple[Cell, Arc]]:
        for cell in self._graph.cells.values():
            yield from ((cell, arc) for arc in self._library.gates[cell.type].arcs if cell.connections.get(arc.pin))

    def _weigh(self) -> None:
        for edge in range(2):
            for cell in self._graph.cells.values():
                for pin, load in self._library.gates[cell.type].loads.items():
                    self._loads[_net(cell, pin), edge] += load[edge]
            for port in self._graph.ports.values():
                for net in port.bits if port.direction != "input" else ():
                    self._loads[net, edge] += self._library.port_load

    def _drive_inputs(self) -> None:
        """As with a driving cell in SDC, an input is late by what its load adds to that cell's delay."""
        tables = self._library.gates[self._library.driver].arcs[0].tables
        for net in self._graph.port_nets("input"):
            for edge, name in enumerate(_EDGES):
                delay, load = tables[f"cell_{name}"], self._loads[net, edge]
                self._arrivals[net, edge] = _Arrival(delay.at(0, load) - delay.at(0, 0), net, 0)
                self._slews[net, edge] = tables[f"{name}_transition"].at(0, load)

    def _follow(self, arc: Arc, source: Net | None, net: Net) -> None:
        """With no `source`, the arc starts at a clock."""
        for edge, name in enumerate(_EDGES):
            if f"cell_{name}" not in arc.tables:
                continue
            load = self._loads[net, edge]
            for cause in {"positive_unate": [edge], "negative_unate": [1 - edge]}.get(arc.sense, [0, 1]):
                before = _Arrival(0, net, -1) if source is None else self._arrivals.get((source, cause))
                if before is None:
                    continue
                slew = 0 if source is None else self._slews[source, cause]
                time = before.time + arc.tables[f"cell_{name}"].at(slew, load)
                if (net, edge) not in self._arrivals or time > self._arrivals[net, edge].time:
                    self._arrivals[net, edge] = _Arrival(time, before.start, before.gates + 1)
                self._slews[net, edge] = max(self._slews[net, edge], arc.tables[f"{name}_transition"].at(slew, load))


def _net(cell: Cell, pin: str) -> Net:
    return next(iter(cell.connections.get(pin, ())), "x")
