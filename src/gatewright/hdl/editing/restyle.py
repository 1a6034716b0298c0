"""Rewrite a design so that it does the same, but a simulator takes its events in another order."""

from pyslang.syntax import SyntaxKind

from gatewright.core.templates import render_line
from gatewright.hdl.interface import interface
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.hdl.syntax import MODULES, Node, find, parse, span

_ROOM = 1024  # bits
_PROCESSES = (
    *(SyntaxKind.AlwaysBlock, SyntaxKind.AlwaysCombBlock, SyntaxKind.AlwaysFFBlock, SyntaxKind.AlwaysLatchBlock),
    SyntaxKind.ContinuousAssign,
)


def reordered(text: str) -> str:
    """Each module's processes, moved to its end in reverse order."""
    tree, edits = parse(text), []
    for module in find(tree.root, *MODULES):
        processes = [each for each in module.members if each.kind in _PROCESSES]
        end = module.endmodule.location.offset
        moved = " ".join(_written(text, each) for each in reversed(processes))
        if len(processes) > 1:
            edits += [*(Edit(*span(each), "") for each in processes), Edit(end, end, f" {moved} ")]
    return rewrite(text, edits)


def deferred(text: str, top: str) -> str:
    """Each continuous assignment to an output of `top`, put off until the other events of its instant have run."""
    tree, found, edits = parse(text), interface(text, top), list[Edit]()
    outputs = {port.name: port.width for port in found.ports if port.direction == "output"} if found else {}
    for module in (each for each in find(tree.root, *MODULES) if each.header.name.valueText == top):
        for node in module.members:
            if node.kind == SyntaxKind.ContinuousAssign and len(node.assignments) == 1 and not node.delay:
                target, value = (_written(text, side) for side in (node.assignments[0].left, node.assignments[0].right))
                if width := outputs.get(target):
                    values = {"target": target, "value": value, "number": len(edits), "room": width + _ROOM}
                    edits.append(Edit(*span(node), render_line("hdl/templates/deferred.sv.j2", **values)))
    return rewrite(text, edits)


def _written(text: str, node: Node) -> str:
    return text[slice(*span(node))].replace("\n", " ")
