"""Find a slow module in an oracle that can be swapped for a recording of itself without any verdict changing."""

from collections.abc import Iterable

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from gatewright.core.record import Record
from gatewright.hdl.benches.reports import LOOPS
from gatewright.hdl.lex import tokens
from gatewright.hdl.syntax import MODULES, Node, find, has_syntax_errors, outline, parse, span, tokens_of

_PROCESSES = (SyntaxKind.AlwaysBlock, SyntaxKind.AlwaysFFBlock, SyntaxKind.AlwaysCombBlock)
_PLAIN_MEMBERS = (*_PROCESSES, SyntaxKind.DataDeclaration, SyntaxKind.ParameterDeclarationStatement)
# With none of these, a module calls nothing, waits for nothing but its processes' events, and names nothing outside.
_BARRED = frozenset({".", "#", "##", "->", "->>", "fork", "wait", "force", "assign", "disable", "inout", "ref", "::"})
_PURE = frozenset({"$signed", "$unsigned", "$bits", "$clog2"})
_WRITES = tuple(
    kind
    for name, kind in SyntaxKind.__members__.items()
    if name.endswith(("AssignmentExpression", "crementExpression"))
)
_CONNECTIONS = (SyntaxKind.ContinuousAssign, SyntaxKind.NetDeclaration, SyntaxKind.NamedPortConnection)
_EVENTS = (SyntaxKind.EventControl, SyntaxKind.EventControlWithExpression)
# Ways to follow a value from instant to instant that cannot be traced by names alone.
_UNTRACEABLE = (
    *(SyntaxKind.ImplicitEventControl, SyntaxKind.AlwaysCombBlock, SyntaxKind.AlwaysLatchBlock),
    *(SyntaxKind.WaitStatement, SyntaxKind.OrderedPortConnection, SyntaxKind.ProceduralAssignStatement),
    SyntaxKind.ProceduralForceStatement,
)


class Machine(Record, frozen=True):
    """One clocked process alone reads the module's inputs and writes its outputs, with non-blocking assignments.

    So the outputs after an edge depend only on the inputs that this process has seen at the edges so far.
    """

    text: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    process: int  # where it begins in `text`
    body: tuple[int, int]
    helpers: tuple[tuple[int, int], ...]  # the other processes


def find_machine(oracle: str) -> Machine | None:
    """Only a module with a loop is taken: without one, it runs as fast as its recording would."""
    tree = parse(oracle)
    root: Node = tree.root
    if has_syntax_errors(oracle) or root.kind != SyntaxKind.CompilationUnit:
        return None
    if any(member.kind not in MODULES for member in root.members):  # it could be shared with the module
        return None
    for module in root.members:
        if find(module, *LOOPS) and (found := _machine(oracle, module)) and _is_only_sampled(oracle, module, found):
            return found
    return None


def _machine(text: str, module: Node) -> Machine | None:
    words = {token.text for token in tokens_of(text, module)}
    if any(member.kind not in _PLAIN_MEMBERS for member in module.members) or not _BARRED.isdisjoint(words):
        return None
    calls = [node.expr for node in find(module, SyntaxKind.ExpressionStatement) if node.expr.kind not in _WRITES]
    calls += [node for node in find(module, SyntaxKind.InvocationExpression) if str(node.left).strip() not in _PURE]
    if calls or any(word[0] in "$\\" for word in words - _PURE):
        return None
    ports: dict[str, list[str]] = {"input": [], "output": []}
    direction = ""
    for port in find(module.header, SyntaxKind.ImplicitAnsiPort):
        direction = port.header.direction.valueText or direction
        if direction not in ports or len(port.declarator.dimensions):
            return None
        ports[direction].append(port.declarator.name.valueText)
    readers = [member for member in module.members if not _names(text, [member]).isdisjoint(ports["input"])]
    if len(readers) != 1 or not ports["output"] or readers[0].kind not in _PROCESSES:
        return None
    process, timed = readers[0], readers[0].statement
    if timed.kind != SyntaxKind.TimingControlStatement or timed.timingControl.kind not in _EVENTS:
        return None
    if not _names(text, [timed.timingControl]) <= set(ports["input"]) or "@" in str(timed.statement):
        return None
    for write in find(module, *_WRITES):
        target = write.operand if write.kind.name.endswith("crementExpression") else write.left
        in_turn = write.kind == SyntaxKind.NonblockingAssignmentExpression and _is_inside(write, process)
        if not in_turn and not _names(text, [target]).isdisjoint(ports["output"]):
            return None
    start, end = span(module)
    body, *helpers = (
        (span(node)[0] - start, span(node)[1] - start)
        for node in (timed.statement, *(m for m in module.members if m.kind in _PROCESSES and span(m) != span(process)))
    )
    inputs, outputs = map(tuple, ports.values())
    return Machine(text[start:end], inputs, outputs, span(process)[0] - start, body, tuple(helpers))


def _is_only_sampled(text: str, module: Node, machine: Machine) -> bool:
    """Whether it is used once, and nothing outside looks into it or could see its outputs glitch as they settle."""
    tree, found = parse(text), outline(text)

    def outside(*kinds: object) -> list[Node]:
        return [node for node in find(tree.root, *kinds) if not _is_inside(node, module)]

    instantiations = outside(SyntaxKind.HierarchyInstantiation)
    uses = [node for node in instantiations if node.type.valueText == module.header.name.valueText]
    instances = [instance for node in uses for instance in find(node, SyntaxKind.HierarchicalInstance)]
    if len(instances) != 1 or not instances[0].decl or len(instances[0].decl.dimensions) or outside(*_UNTRACEABLE):
        return False
    if uses[0].parent.kind not in MODULES or uses[0].parent.header.name.valueText not in found.roots:
        return False
    if sum(token.name == instances[0].decl.name.valueText for token in tokens(text)) > 1:
        return False
    designs = [node for node in instantiations if node.type.valueText in found.undefined]
    connected = {port.name.valueText for node in designs for port in find(node, SyntaxKind.NamedPortConnection)}
    links, reached = [_names(text, [node]) for node in outside(*_CONNECTIONS)], set(machine.outputs)
    while more := [names for names in links if names & reached and not names <= reached]:
        reached.update(*more)
    watched = _names(text, outside(*_EVENTS)).union(machine.inputs)
    return reached.isdisjoint(watched) and connected <= {*machine.inputs, *machine.outputs}


def _is_inside(node: Node, outer: Node) -> bool:
    return span(outer)[0] <= span(node)[0] < span(outer)[1]


def _names(text: str, nodes: Iterable[Node]) -> set[str]:
    return {token.name for node in nodes for token in tokens_of(text, node) if token.kind is TokenKind.Identifier}
