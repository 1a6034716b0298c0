"""Hold a model's testbench to the design's ports, so that it can notice a fault only by what the design does."""

from itertools import pairwise

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from gatewright.hdl.guard import HARMLESS
from gatewright.hdl.lex import line_of, tokens
from gatewright.hdl.reports import ENDINGS
from gatewright.hdl.syntax import find, outline, parse

_REACHING = frozenset({"force", "bind", "defparam", "$readmemh", "$readmemb", "$test$plusargs", "$value$plusargs"})
_ALLOWED = ("$display", "$write", "$strobe", "$monitor", "$error", "$warning", "$info", "$random", "$urandom")
_ALSO_ALLOWED = frozenset({"$dumpfile", "$dumpvars", "$timeformat", *ENDINGS})


def trespass(testbench: str) -> str | None:
    """The first thing that preprocessed text does which it may not."""
    tree, designs = parse(testbench), outline(testbench).undefined
    if len(designs) > 1:
        return f"a testbench may instantiate only the design's top module, not {', '.join(designs)}"
    uses = (node for node in find(tree.root, SyntaxKind.HierarchyInstantiation) if node.type.valueText in designs)
    inside = set(designs) - {each.name.valueText for each in find(tree.root, SyntaxKind.Declarator)}  # a queue `fifo`
    inside |= {each.name.valueText for use in uses for each in find(use, SyntaxKind.InstanceName)}
    for token, following in pairwise(tokens(testbench)):
        name = token.name
        called = name.startswith("$") and name != "$" and not name.startswith(_ALLOWED) and name not in _ALSO_ALLOWED
        selects = following.text in (".", "[") or following.kind is TokenKind.Directive  # which may hide the dot
        peeks = name in inside and selects and token.kind is TokenKind.Identifier
        ours = token.kind is TokenKind.Identifier and name.startswith("gatewright")
        if peeks or ours or name in _REACHING or (called and not HARMLESS.fullmatch(name)):
            what = f"look inside '{name}'" if peeks else f"use {name}"
            return f"line {line_of(testbench, token.start)}: a testbench may not {what}"
    return None


def strings_in(testbench: str) -> str:
    return " ".join(token.text for token in tokens(testbench) if token.kind is TokenKind.StringLiteral)
