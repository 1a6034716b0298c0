"""Blocking assignments in clocked processes, whose effect on other processes depends on which of them runs first."""

from collections import defaultdict

from pyslang.ast import ArgumentDirection, EdgeKind, ExpressionKind, StatementKind, SymbolKind, TimingControlKind

from gatewright.core.evidence import Diagnostic
from gatewright.hdl.elaborate import Elaboration, members
from gatewright.hdl.hazards import reads, targets
from gatewright.hdl.syntax import Node, find

_EDGES = (EdgeKind.PosEdge, EdgeKind.NegEdge, EdgeKind.BothEdges)


def races(design: Elaboration) -> list[Diagnostic]:
    blocks = [each for instance in design.instances for each in members(instance.body, SymbolKind.ProceduralBlock)]
    clocked = [block for block in blocks if _is_clocked(block)]
    early = [(block, each) for block in clocked for each in _assignments(block.body) if not each.isNonBlocking]
    if not early:
        return []
    feeds = _feeds(design, [block for block in blocks if block not in clocked])
    readers = {block: set(reads(block.body)) - _counters(block) for block in clocked}
    found = {}
    for block, assignment in early:
        for variable in targets(assignment.left):
            reached = [variable]
            for signal in reached:  # grows as it goes
                reached += feeds[signal].difference(reached)
            others = (readers[other] for other in clocked if other != block)
            if variable not in _counters(block) and any(not read.isdisjoint(reached) for read in others):
                text = f"'{variable.name}' is assigned with = at a clock edge and read by another process, so they race"
                found[variable] = Diagnostic("warning", text, *design.place(assignment.sourceRange.start), "race")
    return list(found.values())


def _is_clocked(block: Node) -> bool:
    return any(event.edge in _EDGES for event in find(block.body, TimingControlKind.SignalEvent))


def _assignments(node: Node) -> list[Node]:
    """Those in `node`, and in the tasks and functions that it calls."""
    called = [node]
    for caller in called:  # grows as calls are met
        calls = {call.subroutine for call in find(caller, ExpressionKind.Call) if not call.isSystemCall}
        called += calls.difference(called[1:])
    return [each for caller in called for each in find(caller, ExpressionKind.Assignment)]


def _counters(block: Node) -> set[Node]:
    """A loop sets its counter before it reads it, so processes may share one."""
    loops = find(block.body, StatementKind.ForLoop)
    starts = (each for loop in loops for each in loop.initializers if each.kind == ExpressionKind.Assignment)
    return {variable for start in starts for variable in targets(start.left)}


def _feeds(design: Elaboration, combinational: list[Node]) -> dict[Node, set[Node]]:
    """For each signal, those that follow it without waiting for a clock."""
    feeds: dict[Node, set[Node]] = defaultdict(set)
    bodies = [block.body for block in combinational]
    for instance in design.instances:
        bodies += [each.assignment for each in members(instance.body, SymbolKind.ContinuousAssign)]
        links = [(reads(net.initializer), [net]) for net in members(instance.body, SymbolKind.Net) if net.initializer]
        for gate in members(instance.body, SymbolKind.PrimitiveInstance):
            signals = [signal for each in gate.portConnections for signal in reads(each)]
            links.append((signals, signals))
        for connection in instance.portConnections:
            if connection.expression is not None and connection.port.kind == SymbolKind.Port:
                outer, inner = reads(connection.expression), [connection.port.internalSymbol]
                links.append((outer, inner) if connection.port.direction == ArgumentDirection.In else (inner, outer))
        for sources, sinks in links:
            for source in sources:
                feeds[source].update(sinks)
    for body in bodies:
        written = {variable for each in _assignments(body) for variable in targets(each.left)}
        for source in reads(body):
            feeds[source].update(written)
    return feeds
