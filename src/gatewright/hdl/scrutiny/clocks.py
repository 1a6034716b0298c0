"""Tell from its text alone that a design has at most one clock."""

from pyslang.syntax import SyntaxKind

from gatewright.hdl.syntax import find, outline, parse, tokens_of


def may_have_two_clocks(text: str) -> bool:
    """False if there is no edge, or one module waits for the same edges everywhere."""
    tree = parse(text)
    controls = find(tree.root, SyntaxKind.EventControlWithExpression)
    spelled = {tuple(token.text for token in tokens_of(text, each)) for each in controls}
    edges = [each for each in spelled if "posedge" in each or "negedge" in each]
    in_loop = bool(find(tree.root, SyntaxKind.LoopGenerate))
    return len(edges) > 1 or (bool(edges) and (in_loop or bool(outline(text).instantiated)))
