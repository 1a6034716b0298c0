"""An interface as text that a model may be shown: nothing of a reference's logic or a testbench's checks."""

from pyslang.ast import SymbolKind
from pyslang.syntax import SyntaxKind

from gatewright.hdl.elaborate import Elaboration, members
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.hdl.syntax import MODULES, Node, find, outline, parse, span, tokens_of


def header_of(text: str, module: str, name: str) -> str:
    """The header of `module`, renamed to `name`, with the declarations of its ports and what those depend on."""
    tree = parse(text)
    node = next(each for each in find(tree.root, *MODULES) if each.header.name.valueText == module)
    ports = [each for each in node.members if each.kind == SyntaxKind.PortDeclaration]
    needed = {token.name for part in (node.header, *ports) for token in tokens_of(text, part)}
    parameters: list[Node] = []
    for each in reversed([each for each in node.members if each.kind == SyntaxKind.ParameterDeclarationStatement]):
        if any(declarator.name.valueText in needed for declarator in find(each, SyntaxKind.Declarator)):
            parameters.insert(0, each)
            needed |= {token.name for token in tokens_of(text, each)}
    initial_values = (
        Edit(*span(value), "")
        for port in (*find(node.header, SyntaxKind.ImplicitAnsiPort), *ports)
        for value in find(port, SyntaxKind.EqualsValueClause)
    )
    own_name = node.header.name.range
    edits = [*initial_values, Edit(own_name.start.offset, own_name.end.offset, name)]
    return "\n".join(_excerpt(text, part, edits) for part in (node.header, *parameters, *ports))


def connections_of(testbench: str, module: str) -> str | None:
    """What the testbench's instance of `module` shows, as comments: it cannot show directions or formulas."""
    whole = Elaboration(testbench, outline(testbench).roots, allow_undefined=True)
    found = (each for instance in whole.instances for each in members(instance.body, SymbolKind.UninstantiatedDef))
    instance = next((each for each in found if each.definitionName == module), None)
    if instance is None:
        return None
    lines = [f"// The module is named {module}."]
    if names := [each.name.valueText for each in find(instance.syntax.parent, SyntaxKind.NamedParamAssignment)]:
        lines.append(f"// It has the parameters {', '.join(names)}; its widths may depend on them.")
    elif count := len(instance.paramExpressions):
        lines.append(f"// Its first {count} parameters are set by position; its widths may depend on them.")
    for position, (name, connection) in enumerate(zip(instance.portNames, instance.portConnections, strict=False), 1):
        expression = getattr(connection, "expr", None)
        width = f", connected to {expression.type.bitWidth} bit(s)" if expression and expression.type.isIntegral else ""
        symbol = expression.getSymbolReference() if expression else None
        label = f"Port {name}" if name else f"Port {position} by position" + (f" ({symbol.name})" if symbol else "")
        lines.append(f"// {label}{width}.")
    if find(instance.syntax, SyntaxKind.WildcardPortConnection):
        lines.append("// Its ports are connected by name, so they must be named exactly as in the specification.")
    return "\n".join(lines)


def _excerpt(text: str, node: Node, edits: list[Edit]) -> str:
    start, end = span(node)
    inside = (Edit(edit.start - start, edit.end - start, edit.text) for edit in edits if start <= edit.start < end)
    return "\n".join(line.rstrip() for line in rewrite(text[start:end], inside).splitlines() if line.strip())
