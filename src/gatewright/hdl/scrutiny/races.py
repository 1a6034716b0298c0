"""Where the order of blocking assignments makes a simulator see other values than a synthesised circuit has."""

from collections import defaultdict

from pyslang.ast import (
    ArgumentDirection,
    ExpressionKind,
    ProceduralBlockKind,
    StatementKind,
    SymbolKind,
    TimingControlKind,
    VariableLifetime,
)
from pyslang.syntax import SyntaxKind

from gatewright.core.evidence import Diagnostic
from gatewright.hdl.elaborate import Elaboration, members
from gatewright.hdl.rewrite import Edit, rewrite, wrap
from gatewright.hdl.scrutiny.hazards import reads, targets
from gatewright.hdl.syntax import EDGES, Node, find, span

_ONCE = (ProceduralBlockKind.Initial, ProceduralBlockKind.Final)
_LOOPS = (StatementKind.ForLoop, StatementKind.ForeachLoop, StatementKind.WhileLoop, StatementKind.RepeatLoop)


def races(design: Elaboration, *, with_outputs: bool = False) -> list[Diagnostic]:
    """`with_outputs` takes it that a process outside reads each port at the same edge."""
    blocks = [each for instance in design.instances for each in members(instance.body, SymbolKind.ProceduralBlock)]
    clocked = [block for block in blocks if _is_clocked(block)]
    early = [(block, each) for block in clocked for each in _assignments(block.body) if not each.isNonBlocking]
    if not early:
        return []
    feeds = _feeds(design, [block for block in blocks if block not in clocked])
    readers = {block: set(reads(block.body)) - _counters(block) for block in clocked}
    if with_outputs:
        ports = (port for top in design.root.topInstances for port in top.body.portList)
        readers[None] = {port.internalSymbol for port in ports if port.kind == SymbolKind.Port}
    found = {}
    for block, assignment in early:
        for variable in targets(assignment.left):
            reached = [variable]
            for signal in reached:  # grows as it goes
                reached += feeds[signal].difference(reached)
            others = (read for other, read in readers.items() if other is not block)
            if variable not in _counters(block) and any(not read.isdisjoint(reached) for read in others):
                text = f"'{variable.name}' is assigned with = at a clock edge and read by another process, so they race"
                found[variable] = Diagnostic("warning", text, *design.place(assignment.sourceRange.start), "race")
    return list(found.values())


def never_woken(design: Elaboration) -> list[Diagnostic]:
    """An `always @*` waits for a change before it first runs, and gets none if it reads only what it assigns."""
    found = []
    for block in (each for instance in design.instances for each in members(instance.body, SymbolKind.ProceduralBlock)):
        if block.body.kind == StatementKind.Timed and block.body.timing.kind == TimingControlKind.ImplicitEvent:
            written = {variable for each in _assignments(block.body) for variable in targets(each.left)}
            start, end = span(block.body)
            read = [*reads(block.body), *(each.symbol for each in find(block.body, ExpressionKind.HierarchicalValue))]
            if written and all(each in written or start <= each.location.offset < end for each in read):
                text = "this always @* reads no signal, so simulation never runs it; use assign or always_comb"
                found.append(Diagnostic("warning", text, *design.place(block.location), "sensitivity"))
    return found


def poison_old_values(text: str, top: str) -> str:
    """Begin each combinational process by setting to x the variables that it might read before it has assigned them.

    A simulator reads what the last run left there, and a synthesiser what this run will leave.
    """
    design, edits = Elaboration(text, [top]), {}
    for block in (each for instance in design.instances for each in members(instance.body, SymbolKind.ProceduralBlock)):
        if block.procedureKind in _ONCE or _is_clocked(block):
            continue
        body = block.body.stmt if block.body.kind == StatementKind.Timed else block.body
        start, end = span(body)
        edits[start] = wrap(start, end)
        for variable in sorted(_read_early(body) - _counters(block), key=lambda each: each.location.offset):
            name, place = f"\\{variable.name} ", start
            if start <= variable.location.offset < end:  # declared inside: it can be set once the declarations end
                scope = variable.syntax.parent.parent
                if variable.lifetime != VariableLifetime.Static or scope.kind != SyntaxKind.SequentialBlockStatement:
                    continue
                place = next(span(item)[0] for item in scope.items if item.kind.name.endswith("Statement"))
            poison = f"{name} = '{{default: 'x}}; " if variable.type.isUnpackedArray else f"{{{name}}} = 'x; "
            edits[start].append(Edit(place, place, poison))
    return rewrite(text, (edit for group in edits.values() if len(group) > 2 for edit in group))


def _read_early(body: Node) -> set[Node]:
    """The variables with a read that an assignment can follow."""
    writes = [each for each in find(body, ExpressionKind.Assignment) if not each.isNonBlocking]
    loops = [span(loop) for loop in find(body, *_LOOPS)]
    last: dict[Node, int] = {}
    for write in writes:
        end = max([span(write)[1], *(stop for start, stop in loops if start <= span(write)[0] < stop)])
        last |= {variable: max(end, last.get(variable, 0)) for variable in targets(write.left)}
    lefts = [part for each in writes for part in getattr(each.left, "operands", [each.left])]
    written = {span(left)[0] for left in lefts}
    named = find(body, ExpressionKind.NamedValue)
    return {each.symbol for each in named if span(each)[0] not in written and span(each)[0] < last.get(each.symbol, 0)}


def _is_clocked(block: Node) -> bool:
    return any(event.edge in EDGES for event in find(block.body, TimingControlKind.SignalEvent))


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
