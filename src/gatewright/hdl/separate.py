"""Keep the names of a design and of its oracle apart, although a simulator compiles them as one text."""

from functools import lru_cache

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from gatewright.hdl.lex import tokens, words
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.hdl.syntax import (
    MODULES,
    SUBROUTINES,
    Node,
    find,
    has_syntax_errors,
    outline,
    parse,
    rename_modules,
    span,
    subroutine_name,
    tokens_of,
)


def separate(design: str, oracle: str) -> tuple[str, str]:
    """What both declare alike, as from a shared header, is declared once. Where they differ, the design gives way."""
    tree = parse(design)
    shared = [node for node in _top_level(tree.root) if node.kind not in MODULES]
    if shared:
        oracle_tree = parse(oracle)
        spelled = {_spelling(design, node): node for node in shared}
        repeats = [node for node in _top_level(oracle_tree.root) if spelled.pop(_spelling(oracle, node), None)]
        oracle = rewrite(oracle, (Edit(*span(node), "") for node in repeats))
        # A task outside every module would take the place of one that the testbench finds by looking upward.
        taken = {subroutine_name(node) for node in spelled.values() if node.kind in SUBROUTINES} & visible_names(oracle)
        design = rewrite(design, (Edit(t.start, t.end, f"\\{t.name}_ ") for t in tokens(design) if t.name in taken))
    design, theirs = without_unused_tops(design, oracle), outline(oracle).modules
    return rename_modules(
        design, {name: f"{name}_in_design" for name in outline(design).modules if name in theirs}
    ), oracle


def without_unused_tops(design: str, oracle: str) -> str:
    """A self-test that stands beside the design never runs, so what it does, and what only it uses, is no concern."""
    wanted = set(outline(oracle).undefined)
    unused = set(outline(design).roots) - wanted
    if not unused or wanted.isdisjoint(outline(design).modules) or has_syntax_errors(design):
        return design
    tree = parse(design)
    tops = (node for node in _top_level(tree.root) if node.kind in MODULES and node.header.name.valueText in unused)
    fewer = rewrite(design, (Edit(*span(node), "") for node in tops))
    return design if fewer == design else without_unused_tops(fewer, oracle)


@lru_cache(maxsize=256)
def visible_names(oracle: str) -> frozenset[str]:
    """What a design could reach by a name with no dot in it: modules, subroutines, blocks and shared declarations."""
    if has_syntax_errors(oracle):
        return words(oracle)
    tree = parse(oracle)
    shared = (token for node in _top_level(tree.root) if node.kind not in MODULES for token in tokens_of(oracle, node))
    return frozenset(
        [
            *outline(oracle).declared,
            *(subroutine_name(node) for node in find(tree.root, *SUBROUTINES)),
            *(node.name.valueText for node in find(tree.root, SyntaxKind.NamedBlockClause, SyntaxKind.NamedLabel)),
            *(token.name for token in shared if token.kind is TokenKind.Identifier),
        ]
    )


def _top_level(root: Node) -> list[Node]:
    return list(root.members) if root.kind == SyntaxKind.CompilationUnit else [root]


def _spelling(text: str, node: Node) -> tuple[str, ...]:
    return tuple(token.text for token in tokens_of(text, node))
