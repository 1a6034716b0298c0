"""Give an enum's variables its base type, since Icarus will not assign them through `?:`."""

from pyslang.syntax import SyntaxKind

from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.hdl.syntax import find, parse, span


def with_plain_enums(text: str) -> str:
    """The members keep their names and values, and every line its number."""
    if "enum" not in text:
        return text
    tree, edits = parse(text), list[Edit]()
    for node in find(tree.root, SyntaxKind.EnumType):
        base, end = " ".join(text[slice(*span(node.baseType))].split()) if node.baseType else "int", span(node)[1]
        again = "typedef " * (node.parent.kind == SyntaxKind.TypedefDeclaration)
        edits.append(Edit(end, end, f" gatewright_enum{len(edits)}; {again}{base} "))
    return rewrite(text, edits)
