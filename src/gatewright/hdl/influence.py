"""Which of a text's names can depend on which. It goes by name alone and errs towards dependence."""

from pyslang.syntax import SyntaxKind

from gatewright.core.record import Record
from gatewright.hdl.benches.reports import callee, is_print
from gatewright.hdl.syntax import MODULES, SUBROUTINES, Node, ancestors, find, names_in, outline, subroutine_name

Names = frozenset[str]

_CONDITIONS = ("predicate", "expr", "stopExpr", "timingControl", "propertySpec")
_STATEMENTS = (
    *(SyntaxKind.ExpressionStatement, SyntaxKind.ContinuousAssign, SyntaxKind.ReturnStatement),
    *(SyntaxKind.BlockingEventTriggerStatement, SyntaxKind.NonblockingEventTriggerStatement),
)


class Flow(Record, frozen=True):
    reads: Names
    writes: Names


def flows(text: str, root: Node) -> tuple[Flow, ...]:
    """Nothing flows through a module that is not declared here, such as a testbench's design."""
    subroutines = frozenset(map(subroutine_name, find(root, *SUBROUTINES)))
    ports = {node.header.name.valueText: names_in(text, node.header) for node in find(root, *MODULES)}
    found = [Flow(names_in(text, node), frozenset([node.name.valueText])) for node in find(root, SyntaxKind.Declarator)]
    for node in find(root, SyntaxKind.HierarchyInstantiation, SyntaxKind.PrimitiveInstantiation):
        if node.type.valueText not in outline(text).undefined:
            found.append(Flow(names_in(text, node), names_in(text, node) | ports.get(node.type.valueText, frozenset())))
    for node in find(root, *_STATEMENTS):
        named, reads = names_in(text, node), depends_on(text, node)
        call = callee(text, node) if node.kind == SyntaxKind.ExpressionStatement else ""
        left = getattr(getattr(node, "expr", None), "left", None)
        if is_print(call) or call.startswith(("$dump", "$monitor")):
            continue
        written = names_in(text, left) if left is not None and not call else named
        found.append(Flow(reads, written | (reads & subroutines)))
    return tuple(found)


def depends_on(text: str, statement: Node) -> Names:
    """The names in a statement, in the conditions around it, and that of the subroutine it is in."""
    names = {name for part in (statement, *conditions(statement)) for name in names_in(text, part)}
    return frozenset(names.union(subroutine_name(up) for up in ancestors(statement) if up.kind in SUBROUTINES))


def conditions(statement: Node) -> list[Node]:
    """The tests, case items and events that decide whether it runs, from the inside out."""
    parts = []
    for above in ancestors(statement):
        parts += [getattr(above, attribute, None) for attribute in _CONDITIONS]
        parts += above.expressions if above.kind == SyntaxKind.StandardCaseItem else ()
    return [part for part in parts if hasattr(part, "sourceRange")]


def reached(found: tuple[Flow, ...], start: Names) -> Names:
    names = set(start)
    while more := {name for flow in found if not flow.reads.isdisjoint(names) for name in flow.writes} - names:
        names |= more
    return frozenset(names)
