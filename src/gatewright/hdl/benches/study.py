"""What the readers of one testbench's checks, counters and headings all need to know."""

from collections import defaultdict
from collections.abc import Iterator

from pyslang.syntax import SyntaxKind

from gatewright.hdl.benches.conditions import target
from gatewright.hdl.benches.plusargs import READERS
from gatewright.hdl.benches.reports import Report, Role, callee
from gatewright.hdl.influence import Flow, Names, flows, reached
from gatewright.hdl.syntax import (
    MODULES,
    SUBROUTINES,
    Node,
    ancestors,
    find,
    names_in,
    outline,
    span,
    subroutine_name,
    tokens_of,
)

BAD_NEWS = (Role.ALARM, Role.COMPLAINT, Role.WARNING, Role.SUSPECT, Role.TIMEOUT)
GOOD_NEWS = (Role.SUMMARY, Role.PRAISE)

_READING = (SyntaxKind.ExpressionStatement, SyntaxKind.ConditionalPredicate, SyntaxKind.Declarator)


class Study:
    """The design is not at hand, so any net of it that the testbench does not assign is taken for an output."""

    def __init__(self, text: str, root: Node) -> None:
        self.text, self.root, self.flows = text, root, flows(text, root)
        self.routines = {subroutine_name(node): node for node in find(root, *SUBROUTINES)}
        self.writes: dict[str, list[Node]] = defaultdict(list)
        self.calls: dict[str, list[Node]] = defaultdict(list)
        for node in find(root, SyntaxKind.ExpressionStatement):
            if name := target(text, node):
                self.writes[name].append(node)
            else:
                self.calls[callee(text, node)].append(node)
        instances = find(root, SyntaxKind.HierarchyInstantiation)
        designs = [node for node in instances if node.type.valueText in outline(text).undefined]
        self.wired = frozenset(name for node in designs for name in names_in(text, node))
        self.constants = _declared(root, SyntaxKind.ParameterDeclaration)
        local = (node for node in find(root, SyntaxKind.Declarator) if routine_of(node) is not node)
        self.settings = (self.constants | _from_plusargs(text, root)) - {node.name.valueText for node in local}
        started = {node.name.valueText for node in find(root, SyntaxKind.Declarator) if node.initializer}
        self.outputs = self.wired.union(*map(_implied, designs)) - self.writes.keys() - started
        self.copies = tuple(self._copies())
        self.telling = reached(self.flows, self.outputs)

    def with_tasks(self, node: Node) -> list[Node]:
        """It, and the tasks that it calls, directly or not."""
        found, seen = [node], set[str]()
        for each in found:  # grows
            names = {callee(self.text, call) for call in find(each, SyntaxKind.ExpressionStatement)} - seen
            found += (self.routines[name] for name in sorted(names) if name in self.routines)
            seen |= names
        return found

    def _copies(self) -> Iterator[Flow]:
        """Where values go: unlike `flows`, not where they only decide, nor into a task's inputs."""
        text, giving = self.text, {"output", "inout", "ref"}
        for node in find(
            self.root, SyntaxKind.Declarator, SyntaxKind.ContinuousAssign, SyntaxKind.HierarchyInstantiation
        ):
            names = names_in(text, node)
            if node.kind == SyntaxKind.Declarator:
                yield Flow(names, frozenset([node.name.valueText]))
            elif node.kind == SyntaxKind.ContinuousAssign or node.type.valueText not in outline(text).undefined:
                yield Flow(names, names)
        yield from (
            Flow(names_in(text, node), frozenset([name])) for name, nodes in self.writes.items() for node in nodes
        )
        for name, nodes in self.calls.items():
            body = self.routines.get(name)
            if not name.startswith("$") and (body is None or giving & {token.text for token in tokens_of(text, body)}):
                inside = names_in(text, body) if body else frozenset()
                yield from (Flow(names_in(text, node) | inside, names_in(text, node)) for node in nodes)


def routine_of(statement: Node) -> Node:
    """The task, function or process that it is in."""
    return next(
        (up for up in ancestors(statement) if up.kind in SUBROUTINES or up.kind.name.endswith("Block")), statement
    )


def failing_values(reports: list[Report]) -> dict[tuple[int, int], bool]:
    """For each `if` and assertion whose reports tell, the value of its condition that is the bad one."""
    votes = defaultdict(set)
    for report in reports:
        if report.check is not None and report.role in (*BAD_NEWS, *GOOD_NEWS):
            taken = report.branch is not None and report.branch.kind != SyntaxKind.ElseClause
            votes[span(report.check)].add(taken == (report.role in BAD_NEWS))
    return {place: values.pop() for place, values in votes.items() if len(values) == 1}


def _implied(instance: Node) -> Names:
    """What `.*` may connect."""
    module = next((up for up in ancestors(instance) if up.kind in MODULES), None)
    if module is None or not find(instance, SyntaxKind.WildcardPortConnection):
        return frozenset()
    own = [each for each in module.members if each.kind in (SyntaxKind.NetDeclaration, SyntaxKind.DataDeclaration)]
    scalars = (node for each in own for node in find(each, SyntaxKind.Declarator) if not len(node.dimensions))
    return frozenset(node.name.valueText for node in scalars)


def _from_plusargs(text: str, root: Node) -> Names:
    calls = (node for node in find(root, SyntaxKind.SystemName) if node.systemIdentifier.valueText in READERS)
    owners = (next((up for up in ancestors(call) if up.kind in _READING), call) for call in calls)
    return frozenset(name for each in owners for name in names_in(text, each))


def _declared(root: Node, kind: SyntaxKind) -> Names:
    return frozenset(node.name.valueText for each in find(root, kind) for node in find(each, SyntaxKind.Declarator))
