"""Delays that change no settled value, and calls that end a simulation."""

from collections import defaultdict

from pyslang import TimeUnit
from pyslang.ast import EvalContext, ExpressionKind, StatementKind, SymbolKind, TimingControlKind
from pyslang.syntax import SyntaxKind

from gatewright.hdl.elaborate import Elaboration, members
from gatewright.hdl.guard import ENDINGS
from gatewright.hdl.influence import conditions
from gatewright.hdl.scrutiny.hazards import DELAYS, targets
from gatewright.hdl.syntax import EDGES, Node, ancestors, find, parse, span, tokens_of

_WAITS = (SyntaxKind.TimingControlStatement, SyntaxKind.TimingControlExpression, SyntaxKind.WaitStatement)


def has_only_register_delays(design: Elaboration) -> bool:
    """Whether every delay is that of a `q <= #1 d` in a clocked process, of 1 ns at most.

    All assignments to one register must wait alike: a later one would lose to an earlier one that waits longer.
    """
    short, waits = dict[tuple[int, int], bool](), defaultdict(set)
    for instance in design.instances:
        for block in members(instance.body, SymbolKind.ProceduralBlock):
            for assignment in find(block.body, ExpressionKind.Assignment) if _is_clocked(block) else ():
                wait = _nanoseconds(assignment, instance)
                for register in targets(assignment.left):
                    waits[register].add(wait)
                if assignment.timingControl:  # a parameter can make it another delay in each instance
                    place = span(assignment.timingControl)
                    short[place] = short.get(place, True) and 0 < (wait or 0) <= 1
    for task in find(design.root, SymbolKind.Subroutine):  # a delay in one is never short
        for assignment in find(task, ExpressionKind.Assignment):
            for register in targets(assignment.left):
                waits[register].add(0)
    alike = all(len(each) == 1 for each in waits.values())
    return alike and all(short.get(span(node)) for node in find(design.syntax, *DELAYS))


def endings(text: str) -> dict[tuple[str, ...], int]:
    """Where the design may call `$finish` or its kin after time 0, by the words of the conditions around the call."""
    tree, found = parse(text), {}
    for call in find(tree.root, SyntaxKind.ExpressionStatement) if ENDINGS.search(text) or "$fatal" in text else ():
        name = tokens_of(text, call)[0].name
        once = any(up.kind == SyntaxKind.InitialBlock and not find(up, *_WAITS) for up in ancestors(call))
        if (ENDINGS.fullmatch(name) or name == "$fatal") and not once:
            found[tuple(token.text for part in conditions(call) for token in tokens_of(text, part))] = span(call)[0]
    return found


def _is_clocked(block: Node) -> bool:
    events = find(block.body.timing, TimingControlKind.SignalEvent) if block.body.kind == StatementKind.Timed else []
    return bool(events) and all(event.edge in EDGES for event in events)


def _nanoseconds(assignment: Node, instance: Node) -> float | None:
    """0 for no delay, and None for one that is not a constant on a non-blocking assignment."""
    timing = assignment.timingControl
    if timing is None:
        return 0
    if timing.kind != TimingControlKind.Delay or not assignment.isNonBlocking:
        return None
    value, scale = timing.expr.eval(EvalContext(instance)), instance.definition.timeScale.base
    if not value or value.hasUnknown():
        return None
    units = {TimeUnit.Nanoseconds: 1, TimeUnit.Picoseconds: 1e-3, TimeUnit.Femtoseconds: 1e-6}
    return float(value.convertToReal().value * scale.magnitude.value * units.get(scale.unit, 1e3))
