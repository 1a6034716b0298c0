"""Constructs that simulate differently from the circuit that a synthesiser makes of them, and those that tools drop."""

from collections.abc import Iterator
from itertools import pairwise

from pyslang.ast import (
    ExpressionKind,
    ProceduralBlockKind,
    StatementKind,
    SymbolKind,
    TimingControlKind,
    VariableLifetime,
)
from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from gatewright.core.evidence import Diagnostic
from gatewright.hdl.elaborate import Elaboration, members
from gatewright.hdl.lex import line_of, tokens, words
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.hdl.syntax import EDGES, Node, ancestors, find, names_in, parse, span, tokens_of

DELAYS = (SyntaxKind.DelayControl, SyntaxKind.Delay3)
_SHARING = frozenset({"bufif0", "bufif1", "notif0", "notif1", "pullup", "pulldown", "weak0", "weak1", "tran", "inout"})
_TYPE_QUERIES = ("$bits", "$size", "$left", "$right", "$low", "$high")
_SELECTS = (ExpressionKind.ElementSelect, ExpressionKind.RangeSelect, ExpressionKind.MemberAccess)
_SIGNALS = (SymbolKind.Net, SymbolKind.Variable)
_TEMPORAL = (SyntaxKind.AssertPropertyStatement, SyntaxKind.AssumePropertyStatement, SyntaxKind.ExpectPropertyStatement)
_TEMPORAL_SUPPORT = (
    *(SyntaxKind.CoverPropertyStatement, SyntaxKind.CoverSequenceStatement, SyntaxKind.RestrictPropertyStatement),
    *(SyntaxKind.PropertyDeclaration, SyntaxKind.SequenceDeclaration, SyntaxKind.DefaultDisableDeclaration),
)


def hazards(design: Elaboration) -> list[Diagnostic]:
    """Where there are none, running the synthesised circuit says the same as running the source."""
    found = []
    for instance in design.instances:
        for block in members(instance.body, SymbolKind.ProceduralBlock, SymbolKind.ContinuousAssign):
            said = _stale_values(block)
            found += [Diagnostic("warning", text, *design.place(block.location), "sensitivity") for text in said]
    for node in find(design.syntax, *DELAYS):
        found.append(
            Diagnostic("warning", "synthesis ignores this delay", *design.place(node.sourceRange.start), "delay")
        )
    for function in find(design.root, SymbolKind.Subroutine):
        for variable in find(function, SymbolKind.Variable):
            if variable.lifetime == VariableLifetime.Static and variable.initializer is not None:
                text = f"'{variable.name}' is static, so simulation initialises it once and synthesis at every call"
                found.append(Diagnostic("warning", text, *design.place(variable.location), "static"))
    for node in find(design.syntax, SyntaxKind.AttributeSpec):
        if node.name.valueText in ("full_case", "parallel_case"):
            text = f"only synthesis obeys {node.name.valueText}"
            found.append(Diagnostic("warning", text, *design.place(node.sourceRange.start), "case-attribute"))
    return list(dict.fromkeys(found))


def without_temporal_assertions(text: str) -> tuple[str, list[int]]:
    """Take out the concurrent and deferred assertions, which Icarus rejects or skips in silence; say on which lines."""
    if not any(word in text for word in ("assert", "assume", "property", "sequence", "expect", "clocking")):
        return text, []
    tree = parse(text)
    immediate = find(tree.root, SyntaxKind.ImmediateAssertStatement, SyntaxKind.ImmediateAssumeStatement)
    checks = [*find(tree.root, *_TEMPORAL), *(node for node in immediate if node.delay)]
    edits = [Edit(*span(node.label), "") for node in immediate if node.label and not node.delay]  # nor has it labels
    clockings = [node for node in find(tree.root, SyntaxKind.ClockingDeclaration) if not len(node.items)]
    for node in (*checks, *clockings, *find(tree.root, *_TEMPORAL_SUPPORT)):
        is_member = node.parent.kind in (SyntaxKind.ConcurrentAssertionMember, SyntaxKind.ImmediateAssertionMember)
        edits.append(Edit(*span(node), "initial " * is_member + "begin end" * node.kind.name.endswith("Statement")))
    return rewrite(text, edits), sorted(line_of(text, span(node)[0]) for node in checks)


def for_synthesis(text: str) -> str:
    """Take out what every synthesiser ignores: printing, assertions and delays inside ordinary logic."""
    text, _ = without_temporal_assertions(text)
    tree, edits = parse(text), []
    for node in find(tree.root, SyntaxKind.ExpressionStatement):
        first = tokens_of(text, node)[0].text
        if first.startswith("$") and not first.startswith(("$readmem", "$unit", "$cast")):
            edits.append(Edit(*span(node), "begin end"))
    for node in find(tree.root, SyntaxKind.InvocationExpression):
        if tokens_of(text, node)[0].text == "$fopen":
            edits.append(Edit(*span(node), "0"))
    for node in find(tree.root, *DELAYS):
        waits = [up.timingControl.kind for up in ancestors(node) if up.kind == SyntaxKind.TimingControlStatement]
        if node.parent.kind != SyntaxKind.TimingControlStatement or any(kind not in DELAYS for kind in waits):
            edits.append(Edit(*span(node), " "))
    return rewrite(text, edits)


def can_float(text: str) -> bool:
    """Whether it has any means to let go of a wire, without which two drivers on one are never intended."""
    numbers = (
        f"{base.text}{digits.text * (base.kind is TokenKind.IntegerBase)}" for base, digits in pairwise(tokens(text))
    )
    return not _SHARING.isdisjoint(words(text)) or any(each[0] == "'" and "z" in each.lower() for each in numbers)


def can_turn_x_to_0(design: Elaboration) -> bool:
    """Whether a signal of four states is converted to a type of two, which Yosys takes for a plain copy."""
    return any(
        not each.type.isFourState and any(signal.type.isFourState for signal in reads(each.operand))
        for each in find(design.root, ExpressionKind.Conversion)
    )


def has_unpacked_port(text: str) -> bool:
    tree = parse(text)
    ports = find(tree.root, SyntaxKind.ImplicitAnsiPort, SyntaxKind.PortDeclaration)
    in_modules = (
        port for port in ports if not any(up.kind.name.startswith(("Task", "Function")) for up in ancestors(port))
    )
    arrays = {node.name.valueText for node in find(tree.root, SyntaxKind.TypedefDeclaration) if len(node.dimensions)}
    return any(
        not arrays.isdisjoint(names_in(text, port))
        or any(len(node.dimensions) for node in find(port, SyntaxKind.Declarator))
        for port in in_modules
    )


def has_shared_combinational_variable(design: Elaboration) -> bool:
    """Whether two combinational blocks each drive a part of one variable."""
    for instance in design.analysed:
        for variable in members(instance.body, SymbolKind.Variable):
            blocks = {driver.containingSymbol for driver in design.analysis.getDrivers(variable)}
            if sum(getattr(block, "procedureKind", None) == ProceduralBlockKind.AlwaysComb for block in blocks) > 1:
                return True
    return False


def _stale_values(block: Node) -> Iterator[str]:
    """The signals that a combinational process reads without being woken by them."""
    if block.kind == SymbolKind.ContinuousAssign:
        body, listed = block.assignment, _signals(block.assignment)
    elif block.procedureKind in (ProceduralBlockKind.AlwaysComb, ProceduralBlockKind.AlwaysLatch):
        body, listed = block.body, reads(block.body)
    elif block.procedureKind == ProceduralBlockKind.Always and block.body.kind == StatementKind.Timed:
        body, events = block.body.stmt, find(block.body.timing, TimingControlKind.SignalEvent)
        if any(event.edge in EDGES for event in events):
            return
        whole = [event.expr.symbol for event in events if event.expr.kind == ExpressionKind.NamedValue]
        listed = whole if events else _signals(body)
    else:
        return
    written: dict[Node, int] = {}
    for assignment in find(body, ExpressionKind.Assignment):
        for target in () if assignment.isNonBlocking else targets(assignment.left):
            written[target] = min(start := assignment.sourceRange.start.offset, written.get(target, start))
    assigned = {symbol for each in find(body, ExpressionKind.Assignment) for symbol in targets(each.left)}
    delayed = [each for each in find(body, ExpressionKind.Assignment) if each.isNonBlocking]
    assigned -= {symbol for each in delayed for symbol in _signals(each.right)} - written.keys()
    declared = {statement.symbol for statement in find(body, StatementKind.VariableDeclaration)}
    for symbol in dict.fromkeys(reads(body)):
        if symbol not in listed and symbol not in assigned and symbol not in declared and not _is_local(symbol):
            yield f"'{symbol.name}' is read here but is not in the sensitivity list, so simulation and synthesis differ"
    for node in _values(body) if block.kind == SymbolKind.ProceduralBlock else ():
        if node.sourceRange.start.offset < written.get(node.symbol, 0) and node.symbol not in declared:
            yield f"'{node.symbol.name}' is read before this block assigns it, so simulation sees its old value"


def targets(left: Node) -> list[Node]:
    if left.kind == ExpressionKind.Concatenation:
        return [symbol for operand in left.operands for symbol in targets(operand)]
    while left.kind in _SELECTS:
        left = left.value
    return [left.getSymbolReference()]


def _is_local(symbol: Node) -> bool:
    return bool(
        symbol.declaredType and symbol.syntax and symbol.syntax.parent.kind == SyntaxKind.ForVariableDeclaration
    )


def _signals(node: Node) -> list[Node]:
    return [each.symbol for each in _values(node) if each.symbol.kind in _SIGNALS]


def _values(node: Node) -> list[Node]:
    """The names whose value is used: `$bits` and its kin look only at the type."""
    queries = [call for call in find(node, ExpressionKind.Call) if call.subroutineName in _TYPE_QUERIES]
    named = find(node, ExpressionKind.NamedValue, ExpressionKind.HierarchicalValue)
    return [each for each in named if not any(span(call)[0] <= span(each)[0] < span(call)[1] for call in queries)]


def reads(node: Node) -> list[Node]:
    """Signals named in `node`, and those that the functions it calls read from outside themselves."""
    found, called = _signals(node), [node]
    for caller in called:  # grows as calls are met
        for call in find(caller, ExpressionKind.Call):
            if not call.isSystemCall and call.subroutine not in called[1:]:
                called.append(function := call.subroutine)
                inside = f"{function.hierarchicalPath}."
                assigned = [s for each in find(function, ExpressionKind.Assignment) for s in targets(each.left)]
                found += [
                    s for s in _signals(function) if not s.hierarchicalPath.startswith(inside) and s not in assigned
                ]
    return found
