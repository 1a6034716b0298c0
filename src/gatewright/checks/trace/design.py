"""What a replay needs to know of a design before it starts: its variables, and the processes that write each."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from itertools import accumulate
from typing import Any

from pyslang.ast import ArgumentDirection as Direction
from pyslang.ast import ExpressionKind as Expression
from pyslang.ast import ProceduralBlockKind, StatementKind, SymbolKind, TimingControlKind, UnaryOperator

from gatewright.checks.trace.events import Site, Variable
from gatewright.checks.trace.wave import Wave, plain_path
from gatewright.core.lazy import cached_property
from gatewright.hdl.elaborate import Elaboration, members
from gatewright.hdl.syntax import EDGES, Node, find

NAMES = (Expression.NamedValue, Expression.HierarchicalValue)
SELECTS = (Expression.ElementSelect, Expression.RangeSelect, Expression.MemberAccess)
SIGNALS = (SymbolKind.Net, SymbolKind.Variable)
STEPS = {
    UnaryOperator.Preincrement: 1,
    UnaryOperator.Postincrement: 1,
    UnaryOperator.Predecrement: -1,
    UnaryOperator.Postdecrement: -1,
}
LOADS = ("$readmemh", "$readmemb")

_JUMPS = (StatementKind.Return, StatementKind.Break, StatementKind.Continue, StatementKind.Disable)


class Timing(Enum):
    ALWAYS = auto()  # it follows all that it reads
    LISTED = auto()  # it runs on the events in its list
    ONCE = auto()  # at the start


class Process:
    """`body` is a statement or an expression. An expression's value goes to the symbol `target`, if there is one.

    A port's connection takes its value from the symbol `source`.
    """

    def __init__(self, timing: Timing, body: Node, target: Node = None, source: Node = None) -> None:
        self.timing, self.body, self.target, self.source = timing, body, target, source
        self.control: Node = None  # the list of events
        self.events: list[Node] = []
        self.is_clocked = False


class Design:
    """One instance and all below it. `text` is the design's own, with which the elaborated text begins."""

    def __init__(self, whole: Elaboration, top: Node, text: str, wave: Wave, scope: str) -> None:
        self.whole, self.top, self.text, self.wave, self.scope = whole, top, text, wave, scope
        self._starts = list(accumulate((len(line) + 1 for line in text.split("\n")), initial=0))
        self._variables: dict[Node, Variable] = {}
        self._sites: dict[Node, Site | None] = {}
        self._targets: dict[Node, dict[Variable, list[Node]]] = {}
        self._jumps: dict[Node, bool] = {}
        self.plans: dict[Node, Any] = {}  # how each expression is evaluated

    @cached_property
    def inputs(self) -> list[Variable]:
        return [self.variable(port.internalSymbol) for port in ports(self.top) if port.direction == Direction.In]

    @cached_property
    def outputs(self) -> list[Variable]:
        return [self.variable(port.internalSymbol) for port in ports(self.top) if port.direction != Direction.In]

    @cached_property
    def has_state(self) -> bool:
        """Whether it has a clock. A latch is not seen."""
        return any(process.is_clocked for processes in self.writers.values() for process in processes)

    def variable(self, symbol: Node) -> Variable:
        if (found := self._variables.get(symbol)) is None:
            if symbol.kind == SymbolKind.ModportPort and symbol.internalSymbol:
                return self.variable(symbol.internalSymbol)
            name, width = relative_name(self.top, symbol), width_of(symbol.type)
            track = self.wave.track(f"{self.scope}.{name}") if symbol.type.isIntegral else None
            in_call = symbol.parentScope.isProceduralContext and symbol.kind == SymbolKind.FormalArgument
            usable = track is not None and track.width == width and not in_call
            found = self._variables[symbol] = Variable(symbol, name, width, track if usable else None)
        return found

    def site(self, node: Node) -> Site | None:
        """None for what stands outside the design's text."""
        if node not in self._sites:
            if hasattr(node, "sourceRange"):
                start, end = node.sourceRange.start.offset, node.sourceRange.end.offset
            else:
                start = end = node.location.offset
            inside = 0 < start < len(self.text)
            self._sites[node] = Site(bisect_right(self._starts, start), start, end) if inside else None
        return self._sites[node]

    def targets(self, node: Node) -> dict[Variable, list[Node]]:
        """What a statement may write, with the expressions that name it."""
        if node not in self._targets:
            found = self._targets[node] = defaultdict(list)  # stored first, since a task may call itself
            for each in find(node, Expression.Assignment, Expression.UnaryOp, Expression.Call):
                if each.kind == Expression.Call and not each.isSystemCall:
                    for variable, places in list(self.targets(each.subroutine.body).items()):
                        found[variable] += places
                elif each.kind == Expression.Assignment or getattr(each, "op", None) in STEPS:
                    for part in parts_of(each.left if each.kind == Expression.Assignment else each.operand):
                        if symbol := root_of(part):
                            found[self.variable(symbol)].append(part)
        return self._targets[node]

    def jumps(self, statement: Node) -> bool:
        if statement not in self._jumps:
            self._jumps[statement] = bool(find(statement, *_JUMPS))
        return self._jumps[statement]

    def reads(self, node: Node) -> list[Variable]:
        return [self.variable(each.symbol) for each in find(node, *NAMES) if each.symbol.kind in SIGNALS]

    @cached_property
    def writers(self) -> dict[Variable, list[Process]]:
        found = defaultdict(list)
        for process in _processes(self.top):
            for variable in [self.variable(process.target)] if process.target else self.targets(process.body):
                found[variable].append(process)
        return dict(found)


def ports(instance: Node) -> list[Node]:
    return [port for port in instance.body.portList if port.kind == SymbolKind.Port and port.internalSymbol]


def relative_name(top: Node, symbol: Node) -> str:
    return plain_path(symbol.hierarchicalPath.removeprefix(f"{top.hierarchicalPath}."))


def width_of(kind: Node) -> int:
    return int(kind.bitWidth or kind.bitstreamWidth or 1)


def parts_of(target: Node) -> Iterator[Node]:
    """The members of a concatenation that is assigned to, lowest first."""
    if target.kind == Expression.Concatenation:
        for operand in reversed(list(target.operands)):
            yield from parts_of(operand)
    else:
        yield target


def root_of(target: Node) -> Node:
    while target.kind in SELECTS:
        target = target.value
    return target.symbol if target.kind in NAMES else None


def _processes(instance: Node) -> Iterator[Process]:
    kinds = (SymbolKind.ContinuousAssign, SymbolKind.ProceduralBlock, SymbolKind.Instance, SymbolKind.PrimitiveInstance)
    for member in members(instance.body, *kinds, *SIGNALS):
        match member.kind:
            case SymbolKind.ContinuousAssign:
                yield Process(Timing.ALWAYS, member.assignment)
            case SymbolKind.ProceduralBlock if member.procedureKind != ProceduralBlockKind.Final:
                yield _block(member)
            case SymbolKind.PrimitiveInstance:
                yield Process(Timing.ALWAYS, member)
            case SymbolKind.Instance:
                yield from _connections(member)
                yield from _processes(member)
            case SymbolKind.Net | SymbolKind.Variable if member.initializer:
                timing = Timing.ALWAYS if member.kind == SymbolKind.Net else Timing.ONCE
                yield Process(timing, member.initializer, target=member)
    for port in ports(instance):
        if port.direction != Direction.In and port.initializer:
            yield Process(Timing.ONCE, port.initializer, target=port.internalSymbol)


def _connections(instance: Node) -> Iterator[Process]:
    for connection in instance.portConnections:
        port, expression = connection.port, connection.expression
        if port.kind == SymbolKind.Port and port.internalSymbol and expression:
            if port.direction == Direction.In:
                yield Process(Timing.ALWAYS, expression, target=port.internalSymbol)
            else:
                yield Process(Timing.ALWAYS, expression, source=port.internalSymbol)


def _block(block: Node) -> Process:
    body = block.body
    if block.procedureKind == ProceduralBlockKind.Initial:
        return Process(Timing.ONCE, body)
    while body.kind == StatementKind.Block:
        body = body.body
    control = body.timing if body.kind == StatementKind.Timed else None
    if control is None or control.kind not in (TimingControlKind.SignalEvent, TimingControlKind.EventList):
        return Process(Timing.ALWAYS, body)
    found = Process(Timing.LISTED, body.stmt)
    found.control, found.events = control, find(control, TimingControlKind.SignalEvent)
    found.is_clocked = any(event.edge in EDGES for event in found.events)
    return found


def scopes_of(instance: Node, wave: Wave, below: str = "") -> list[str]:
    """The waveform's scopes that have all of the instance's ports, and the most of its other signals."""
    names, prefix = set(wave.names()), below and f"{plain_path(below)}."
    wanted = [relative_name(instance, port.internalSymbol) for port in ports(instance) if port.type.isIntegral]
    inner = [relative_name(instance, each) for each in members(instance.body, *SIGNALS)]
    scopes = dict.fromkeys(name.rpartition(".")[0] for name in wave.names() if name.startswith(prefix))
    fitting = [scope for scope in scopes if all(f"{scope}.{name}" in names for name in wanted)]
    counts = {scope: sum(f"{scope}.{name}" in names for name in inner) for scope in fitting}
    return [scope for scope in fitting if counts[scope] == max(counts.values())]
