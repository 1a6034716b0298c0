"""A circuit in time. One step of the graph is one row of a trace, and then the clock edges that begin the next.

In a row, the registers' new values and the new data inputs take effect together, as they do when a testbench drives
its inputs with non-blocking assignments. Latches, asynchronous resets and clocks made by registers then settle.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from gatewright.checks.compare.aig import FALSE, TRUE, Literal, Unmodelled
from gatewright.checks.compare.cells import ONE, ZERO, Bit, Logic, invert
from gatewright.checks.compare.circuit import Circuit, Gate, Net, Pin, Register

Values = dict[Net, Bit]

_MAX_DERIVED_CLOCKS = 64


class Behaviour(NamedTuple):
    outputs: dict[Pin, Bit]
    driven: dict[Pin, Bit]  # 0 where the output is z
    unknown: dict[Register, Literal]  # whether it holds an x
    race: Literal  # the outcome depends on the order in which a simulator runs its processes
    latches: dict[Register, Bit]  # where the graph keeps it
    spoilt: dict[Register, Literal]  # whether it is about to hold an x
    steered: Literal  # an x decides a branch or a clock edge, so a simulator can have values where this has x


def clock_pins(circuit: Circuit) -> set[Pin]:
    clocks = circuit.support({register.clock for register in circuit.registers if register.clock is not None})
    return {circuit.inputs[net] for net in clocks if net in circuit.inputs}


def only_edge(circuits: Iterable[Circuit], clocks: set[Pin]) -> bool | None:
    """Whether it is the rising one, if all that the circuits can see of `clocks` is one edge of one of them."""
    edges = set()
    for circuit in circuits:
        flops = [register for register in circuit.registers if register.clock is not None]
        edges |= {(circuit.inputs.get(flop.clock or 0), flop.rising) for flop in flops}
        if _following(circuit, clocks) or any(
            circuit.inputs.get(net) in clocks for net in (*circuit.outputs.values(), *(flop.data for flop in flops))
        ):
            return None
    return next((rising for pin, rising in edges if {pin} == clocks), None) if len(edges) == 1 else None


def settle(logic: Logic, circuit: Circuit, sources: Mapping[Net, Bit], wanted: Iterable[Net]) -> list[Bit]:
    """The values of `wanted`, given those of the inputs and what the registers hold."""
    values: Values = {"0": ZERO, "1": ONE, **sources}
    _evaluate(logic, circuit.gates, values)
    return [_read(logic, values, net) for net in wanted]


def behave(
    logic: Logic,
    circuit: Circuit,
    inputs: Mapping[Pin, Bit],
    next_clocks: Mapping[Pin, Bit],
    started: Literal,
    power_up: Callable[[Register], Bit],
    reused: Mapping[Net, Bit] = {},
) -> Behaviour:
    """`started` is 0 in the first step only, where the registers hold what `power_up` says.

    Latches that are `reused` take their next values from this circuit, in place of those that they had.
    """
    aig = logic.aig
    latches: dict[Net, Bit] = {}
    values: Values = {"0": ZERO, "1": ONE} | {net: inputs[pin] for net, pin in circuit.inputs.items()}

    def remember(net: Net, first: Bit) -> Bit:
        value, unknown = latches[net] = reused.get(net) or (aig.latch(), aig.latch() if logic.has_x else FALSE)
        return _starting(logic, started, value, first[0]), _starting(logic, started, unknown, first[1])

    starts = {register: power_up(register) for register in circuit.registers}
    values |= {register.held: remember(register.held, first) for register, first in starts.items()}
    _evaluate(logic, circuit.gates, values)
    flops = [(register, register.clock) for register in circuit.registers if register.clock is not None]
    if varying := next((flop for flop, _ in flops if _read(logic, values, flop.loaded)[0] > TRUE), None):
        raise Unmodelled(f"'{varying.variable}' is reset asynchronously to a value that is not constant")

    clocks = dict.fromkeys(clock for _, clock in flops)
    derived = [clock for clock in clocks if circuit.support([clock]) - circuit.inputs.keys()]
    if len(derived) > _MAX_DERIVED_CLOCKS:
        raise Unmodelled(f"more than {_MAX_DERIVED_CLOCKS} clocks are made by registers")
    starts_by_net = {register.held: first for register, first in starts.items()} | {c: values[c] for c in derived}
    seen = {clock: remember(clock, values[clock]) for clock in derived}
    race = FALSE
    for rounds_left in range(len(derived), -1, -1):
        edges = {flop: _edge(logic, flop, seen[clock], values[clock]) for flop, clock in flops if clock in seen}
        edges = {flop: edge for flop, edge in edges.items() if edge != ZERO}
        if not edges or not rounds_left:
            race = aig.any(aig.both(value, unknown ^ 1) for value, unknown in edges.values())
            break
        seen = {clock: values[clock] for clock in derived}
        values |= {
            f.held: logic.choose(edge, values[f.output], _read(logic, values, f.data)) for f, edge in edges.items()
        }
        _evaluate(logic, circuit.gates, values)

    outputs = {pin: _read(logic, values, net) for pin, net in circuit.outputs.items()}
    driven = {pin: _read(logic, values, net) for pin, net in circuit.driven.items()}
    before = {net: _read(logic, values, net) for flop, clock in flops for net in (clock, flop.data)}
    after = values | {register.held: values[register.output] for register in circuit.registers}
    after |= {net: next_clocks[pin] for net, pin in circuit.inputs.items() if pin in next_clocks}
    _evaluate(logic, _following(circuit, set(next_clocks)), after)
    following = {register.held: after[register.output] for register in circuit.registers}
    following |= {clock: after[clock] for clock in derived}
    for flop, clock in flops:
        edge = _edge(logic, flop, before[clock], after[clock])
        following[flop.held] = logic.choose(edge, after[flop.output], after[flop.data])
        race = aig.either(race, aig.both(edge[0], aig.differ(before[flop.data][0], after[flop.data][0])))
    for net, pair in latches.items():
        for latch, value, first in zip(pair, following[net], starts_by_net[net], strict=True):
            if latch != FALSE:
                aig.next[latch] = value ^ (first == TRUE)
    unknown = {each: values[each.output][1] for each in circuit.registers}
    kept = {each: latches[each.held] for each in circuit.registers}
    spoilt = {each: following[each.held][1] for each in kept}
    steered = aig.any(sorted(logic.tested.union(before[clock][1] for clock in clocks)))
    return Behaviour(outputs, driven, unknown, race, kept, spoilt, steered)


def _starting(logic: Logic, started: Literal, latch: Literal, first: Literal) -> Literal:
    """A latch of the graph starts at 0, so one that should start at 1 is stored inverted."""
    return latch ^ first if first <= TRUE else logic.aig.choose(started, first, latch)


def _edge(logic: Logic, flop: Register, before: Bit, after: Bit) -> Bit:
    if before == after:
        return ZERO
    return logic.both(invert(before), after) if flop.rising else logic.both(before, invert(after))


def _following(circuit: Circuit, pins: set[Pin]) -> list[Gate]:
    """The gates that a change of `pins` reaches."""
    reached, gates = {net for net, pin in circuit.inputs.items() if pin in pins}, []
    for gate in circuit.gates if reached else ():
        if not all(map(reached.isdisjoint, gate.operands)):
            reached.update(gate.outputs)
            gates.append(gate)
    return gates


def _read(logic: Logic, values: Values, net: Net) -> Bit:
    """A net that has no value is an x or is not driven. The latter is z, so it gets the other value under the x."""
    if net not in values:
        bit = logic.undefined()
        values[net] = invert(bit) if bit[1] and isinstance(net, int) and net >= 0 else bit
    return values[net]


def _evaluate(logic: Logic, gates: Iterable[Gate], values: Values) -> None:
    for kind, operands, outputs, signed in gates:
        words = [[values.get(net) or _read(logic, values, net) for net in operand] for operand in operands]
        result = logic.cell(kind, words, len(outputs), signed)
        for place, net in enumerate(outputs):
            values[net] = result[place] if place < len(result) else ZERO
