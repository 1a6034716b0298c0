"""Where data passes from one clock to another, and whether a synchroniser takes it.

No simulation or proof sees metastability, so this reads the structure of the netlist.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from msgspec import json

from gatewright.checks.base import Check
from gatewright.checks.graph import Bit, Cell, Graph, Net, read_graph
from gatewright.checks.netlist import reading
from gatewright.core.contract import Parameters
from gatewright.core.evidence import Cause, Diagnostic, Evidence, Figure, Limits, Status
from gatewright.core.lazy import cached_property
from gatewright.core.record import Record
from gatewright.core.source import Code
from gatewright.core.templates import render
from gatewright.core.walk import reachable
from gatewright.hdl.unit import DESIGN
from gatewright.tools import yosys
from gatewright.tools.install import Package
from gatewright.tools.process import scratch

RULE = "clock-crossing"

Kind = Literal["synchroniser", "guarded", "single", "logic", "binary"]
_FAULTS = {
    "single": "with no second register to let it settle",
    "logic": "through logic, with no synchroniser",
    "binary": "as a binary count, whose bits do not arrive together; use a Gray code",
}
_COPIES = ("$buf", "$pos", "$not", "$logic_not")
_BITWISE = ("$buf", "$pos", "$not", "$and", "$or", "$xor", "$xnor", "$mux", "$pmux", "$bwmux")
_MIXING = ("$xor", "$xnor", "$add", "$sub", "$mul", "$eq", "$ne", "$lt", "$le", "$gt", "$ge", "$reduce_xor")
_ARTIFACT = "clocking.json"


class Crossing(Record, frozen=True):
    """`guarded` is data that waits for a synchronised signal from the same clock, as in a handshake or a FIFO."""

    source: str  # a register, a memory or, with no `source_clock`, an input port
    destination: str
    source_clock: str | None
    destination_clock: str
    kind: Kind
    bits: int
    stages: tuple[str, ...] = ()  # the registers of a synchroniser, from `destination` on
    line: int | None = None  # of the destination's process

    @property
    def synchronised(self) -> bool:
        return self.kind not in _FAULTS

    def __str__(self) -> str:
        origin = f" ({self.source_clock})" if self.source_clock else ""
        how = _FAULTS.get(self.kind) or (f"through {len(self.stages)} registers" if self.stages else "under a guard")
        return f"'{self.source}'{origin} reaches '{self.destination}' ({self.destination_clock}) {how}"


class Clocking(Record, frozen=True):
    """What a design asks of its clocks, and of the state in which it wakes."""

    crossings: tuple[Crossing, ...] = ()
    widths: dict[str, int] = {}  # of the registers, but not the memories, that the crossings name
    edges: tuple[str, ...] = ()  # such as "posedge clk"
    resets: dict[str, int] = {}  # each input that resets registers asynchronously, and their bits
    derived: int = 0  # clocks and asynchronous resets that come from logic or from registers
    latches: int = 0  # this and the next are bits
    initialised: int = 0


class Crossings(Check, frozen=True):
    """Like lint it fails nothing: each crossing that is not synchronised is a warning. See `clocking_of`."""

    stage = "crossings"

    design: Code
    top: str
    parameters: Parameters = {}

    def packages(self) -> tuple[Package, ...]:
        return (yosys.PACKAGE,)

    def run(self, limits: Limits) -> Evidence:
        read = reading(self.design, self.top, self.parameters, obey_pragmas=True)
        with scratch(read.files) as folder:
            done = yosys.run_script(folder, render("checks/templates/crossings.ys.j2", read=read.script), limits)
            if not done.ok:
                summary = f"Yosys {done.limit or 'cannot read the design'}"
                return self.evidence(Status.UNKNOWN, summary, cause=Cause.LIMIT if done.limit else Cause.UNSUPPORTED)
            found = _Domains(read_graph((folder / "netlist.json").read_bytes(), self.top)).clocking()
        between = [each for each in found.crossings if each.source_clock]
        faults = [each for each in between if not each.synchronised]
        count = f"{len(between) or 'no'} clock crossing{'s' * (len(between) != 1)}"
        return self.evidence(
            Status.PASS,
            f"{count}, {len(faults) or 'all'}{' not' * bool(faults)} synchronised" if between else count,
            diagnostics=tuple(Diagnostic("warning", str(each), DESIGN, each.line or 1, RULE) for each in faults),
            figures={"unsynchronised": Figure(len(faults), "crossings", len(between))},
            artifacts={_ARTIFACT: json.encode(found).decode()},
            engine="yosys",
        )


def clocking_of(evidence: Evidence) -> Clocking | None:
    """Its lines are those of the preprocessed design."""
    return json.decode(text, type=Clocking) if (text := evidence.artifacts.get(_ARTIFACT)) else None


class _Store(NamedTuple):
    """One bit of a flip-flop, or a whole write port of a memory."""

    bit: Bit
    cell: Cell
    output: Net
    data: tuple[Net, ...]

    @property
    def controls(self) -> list[Net]:
        return [net for pin in ("EN", "SRST", "ADDR") for net in self.cell.connections.get(pin, ())]


class _Domains:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._inputs = graph, graph.port_nets("input")
        self._stores = [store for cell in graph.cells.values() for store in self._stores_of(cell)]
        self._by_output: dict[Net, list[_Store]] = defaultdict(list)
        for store in self._stores:
            self._by_output[store.output].append(store)
        self._fed_by = {store.data[0]: store for store in self._stores if "Q" in store.cell.connections}
        self._roots: dict[Net, frozenset[str]] = {}

    def clocking(self) -> Clocking:
        cells = list(self._graph.cells.values())
        controls = {net for cell in cells for pin in ("CLK", "ARST", "ALOAD", "SET", "CLR") for net in _on(cell, pin)}
        derived = {self._origin(net) for net in controls} - self._inputs.keys()
        edges = {
            f"{'posedge' if '1' in store.cell.parameters['CLK_POLARITY'] else 'negedge'} {self._clock_name(store)}"
            for store in self._stores
        }
        crossings = self._crossings()
        named = {name for each in crossings for name in (each.source, each.destination, *each.stages)}
        bits = [store.bit for store in self._stores if isinstance(store.output, int)]
        resets = (self._inputs.get(self._origin(net)) for store in self._stores for net in _on(store.cell, "ARST"))
        return Clocking(
            crossings=crossings,
            widths={bit.name: bit.width for bit in sorted(bits) if bit.name in named},
            edges=tuple(sorted(edges)),
            resets=dict(Counter(port.name for port in resets if port)),
            derived=sum(isinstance(net, int) for net in derived),
            latches=sum(len(cell.connections["Q"]) for cell in cells if "latch" in cell.type),
            initialised=self._initialised(cells),
        )

    def _initialised(self, cells: list[Cell]) -> int:
        """A table that nothing writes is logic."""
        marks = ((wire.bits, wire.attributes.get("init", "")[::-1]) for wire in self._graph.netnames.values())
        nets = {net for bits, init in marks for net, value in zip(bits, init, strict=False) if value in "01"}
        filled = [each for each in cells if each.type.startswith("$meminit") and _memory(each) in self._by_output]
        return len(nets) + sum(bit in ("0", "1") for each in filled for bit in each.connections["DATA"])

    def _crossings(self) -> tuple[Crossing, ...]:
        pairs = list(self._foreign())
        chains = {sink.output: chain for source, sink in pairs if (chain := self._chain(sink, source.output))}
        guarded = self._guarded([(source, sink) for source, sink in pairs if sink.output in chains])
        # One bit of a sum is no count: it may be the top bit of a Gray code.
        sums = {(a.bit, self._domain(b)) for a, b in pairs if b.output in chains and self._is_count(a)}
        across = Counter((bit.name, domain) for bit, domain in sums)
        found: dict[tuple[str, str, str | None, str, Kind, tuple[str, ...]], list[_Store]] = defaultdict(list)
        for source, sink in pairs:
            stages = chains.get(sink.output, ())
            kind: Kind = "single" if self._takes_directly(sink, source.output) else "logic"
            if stages:
                counts = across[source.bit.name, self._domain(sink)] > 1 and self._is_count(source)
                kind = "binary" if counts else "synchroniser"
            elif self._waits(sink, source, guarded[self._domain(source)]):
                kind = "guarded"
            clocks = self._clock_name(source), self._clock_name(sink)
            found[source.bit.name, sink.bit.name, *clocks, kind, stages].append(sink)
        for sink in self._stores:  # an input may be asynchronous, and a constant may be a reset's release
            net = self._origin(sink.data[0])
            port = self._inputs.get(net if isinstance(net, int) else self._origin(next(_on(sink.cell, "ARST"), net)))
            if port and "EN" not in sink.cell.connections and (stages := self._chain(sink, net)):
                found[port.name, sink.bit.name, None, self._clock_name(sink), "synchroniser", stages].append(sink)
        crossings = (
            Crossing(*key[:5], len({sink.bit for sink in sinks}), key[5], sinks[0].cell.line)
            for key, sinks in found.items()
        )
        return tuple(sorted(crossings, key=lambda each: (each.destination, each.source, each.kind)))

    def _foreign(self) -> Iterator[tuple[_Store, _Store]]:
        """Each source and sink whose clocks have no input in common."""
        for domain in {self._domain(store) for store in self._stores}:
            foreign = {net for net, (store, *_) in self._by_output.items() if self._domain(store).isdisjoint(domain)}
            reached = self._downstream(foreign) if domain else set()
            for sink in self._stores if reached else ():
                if self._domain(sink) == domain:
                    sources = self._support([*sink.data, *sink.controls], reached) & foreign
                    yield from ((self._by_output[net][0], sink) for net in sources)

    def _guarded(self, synchronised: list[tuple[_Store, _Store]]) -> dict[frozenset[str], set[Net]]:
        """For each clock, the nets elsewhere that depend on one of its synchronised signals."""
        guarded: dict[frozenset[str], set[Net]] = defaultdict(set)
        for sender, receiver in {(self._domain(source), self._domain(sink)) for source, sink in synchronised}:
            ends = (self._domain(source) == sender and self._domain(sink) == receiver for source, sink in synchronised)
            new = {sink.output for (_, sink), wanted in zip(synchronised, ends, strict=True) if wanted}
            local = [store for store in self._stores if self._domain(store) == receiver]
            while new:
                reached = guarded[sender] = guarded[sender] | self._downstream(new)
                new = {each.output for each in local if not reached.isdisjoint((*each.data, *each.controls))} - reached
        return guarded

    def _waits(self, sink: _Store, source: _Store, guarded: set[Net]) -> bool:
        """A guard enables the sink, or selects on each path to it. In a sum, say, it holds nothing back."""
        if source.output in self._support(sink.controls):
            return False

        def unguarded(net: Net) -> Iterable[Net]:
            reads = self._reads(net)
            return reads if guarded.isdisjoint(reads) or self._graph.drivers[net].type in (*_MIXING, *_COPIES) else ()

        return not guarded.isdisjoint(sink.controls) or source.output not in reachable(sink.data, unguarded)

    def _takes_directly(self, sink: _Store, net: Net) -> bool:
        if "Q" not in sink.cell.connections or self._origin(sink.data[0]) != net:
            return False
        steering = (self._by_output[each][0] for each in self._support(sink.controls) if each in self._by_output)
        return all(self._domain(store) & self._domain(sink) for store in steering)

    def _chain(self, sink: _Store, net: Net) -> tuple[str, ...]:
        """If `sink` takes `net` directly and only a register of its own clock reads it: each register in that row."""
        row = [sink]
        while self._loads[row[-1].output] == 1 and (after := self._fed_by.get(row[-1].output)) and after not in row:
            if self._domain(after) != self._domain(sink):
                break
            row.append(after)
        return tuple(each.bit.name for each in row) if len(row) > 1 and self._takes_directly(sink, net) else ()

    def _is_count(self, store: _Store) -> bool:
        """Whether a sum goes into it, through nothing but multiplexers and registers."""
        drivers = self._graph.drivers

        def copied(net: Net) -> Iterable[Net]:
            if (cell := drivers.get(net)) and cell.type in ("$buf", "$mux", "$pmux"):
                return (each for each in self._reads(net) if each not in cell.connections.get("S", ()))
            return (data for each in self._by_output.get(net, ()) if cell for data in each.data)

        return any(drivers[net].type in ("$add", "$sub") for net in reachable(store.data, copied) if net in drivers)

    def _stores_of(self, cell: Cell) -> Iterator[_Store]:
        pins = cell.connections
        if cell.type.startswith("$memwr") and "1" in cell.parameters["CLK_ENABLE"]:
            yield _Store(Bit(_memory(cell).removeprefix("\\"), 0, 1), cell, _memory(cell), tuple(pins["DATA"]))
        elif "dff" in cell.type:
            for output, data in zip(pins["Q"], pins["D"], strict=True):
                yield _Store(self._graph.names.get(output, Bit("a register", 0, 1)), cell, output, (data,))

    def _clock_name(self, store: _Store) -> str:
        return " and ".join(sorted(self._domain(store))) or "no clock"

    def _domain(self, store: _Store) -> frozenset[str]:
        """The inputs that its clock is made from, so that a gated or divided clock is one with its origin."""
        clock = store.cell.connections["CLK"][0]
        if clock not in self._roots:
            self._roots[clock] = frozenset()
            sources = self._support([clock])
            inherited = (self._domain(each) for net in sources for each in self._by_output.get(net, ()))
            own = frozenset(str(self._inputs[net]) for net in sources if net in self._inputs)
            self._roots[clock] = own or frozenset[str]().union(*inherited)
        return self._roots[clock]

    def _origin(self, net: Net) -> Net:
        """The net of which this is a copy or an inverse."""
        for _ in self._graph.cells:
            cell = self._graph.drivers.get(net)
            if not cell or cell.type not in _COPIES or len(reads := self._reads(net)) != 1:
                break
            net = reads[0]
        return net

    def _reads(self, net: Net) -> list[Net]:
        """What a net is computed from within one cycle."""
        cell = self._graph.drivers.get(net)
        if cell is None or net in self._by_output:
            return []
        pins = cell.connections
        if cell.type.startswith("$memrd"):
            return [_memory(cell), *pins["ADDR"]]
        if cell.type not in _BITWISE:
            return cell.nets("input")
        place, width = pins["Y"].index(net), len(pins["Y"])
        operands = (pins[pin][place::width] or pins[pin][-1:] for pin in "AB" if pin in pins)
        return [*(each for operand in operands for each in operand), *pins.get("S", ())]

    def _support(self, nets: Iterable[Net], within: set[Net] | None = None) -> set[Net]:
        seen = reachable(nets, lambda net: self._reads(net) if within is None or net in within else ())
        inside = seen if within is None else seen & within
        return {net for net in inside if net in self._by_output or net in self._inputs}

    def _downstream(self, nets: Iterable[Net]) -> set[Net]:
        return reachable(nets, lambda net: self._readers.get(net, ()))

    @cached_property
    def _readers(self) -> dict[Net, list[Net]]:
        readers = defaultdict(list)
        for net in self._graph.drivers:
            for source in self._reads(net):
                readers[source].append(net)
        return readers

    @cached_property
    def _loads(self) -> Counter[Net]:
        inside = (net for cell in self._graph.cells.values() for net in cell.nets("input"))
        return Counter([*inside, *self._graph.port_nets("output")])


def _memory(cell: Cell) -> str:
    return cell.parameters["MEMID"]


def _on(cell: Cell, pin: str) -> Iterator[Net]:
    return iter(cell.connections.get(pin, ()))
