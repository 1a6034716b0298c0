"""Verilog as a syntax tree. The parser recovers from errors, so a tree exists for any preprocessed text."""

from bisect import bisect_left
from collections.abc import Container, Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter
from typing import Any

from pyslang import Bag, SourceManager
from pyslang.ast import EdgeKind
from pyslang.parsing import ParserOptions, TokenKind
from pyslang.syntax import SyntaxKind, SyntaxTree

from gatewright.core.contract import Parameters
from gatewright.core.record import Record
from gatewright.hdl.lex import Token, one_byte_each, tokens
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.hdl.unit import SourceError

# A node's attributes depend on its kind, which the parser's type hints cannot express.
Node = Any

_START = attrgetter("start")

MAX_NESTING = 2500  # much more would overflow the parser's stack
EDGES = (EdgeKind.PosEdge, EdgeKind.NegEdge, EdgeKind.BothEdges)
MODULES = (SyntaxKind.ModuleDeclaration, SyntaxKind.ProgramDeclaration)
DEFINITIONS = (*MODULES, SyntaxKind.InterfaceDeclaration, SyntaxKind.PackageDeclaration, SyntaxKind.UdpDeclaration)
SUBROUTINES = (SyntaxKind.TaskDeclaration, SyntaxKind.FunctionDeclaration)


class Outline(Record, frozen=True):
    """Names in source order."""

    modules: tuple[str, ...]
    declared: tuple[str, ...]  # modules, interfaces, packages and primitives
    instantiated: tuple[str, ...]

    @property
    def roots(self) -> tuple[str, ...]:
        return tuple(name for name in self.modules if name not in self.instantiated)

    @property
    def undefined(self) -> tuple[str, ...]:
        return tuple(name for name in self.instantiated if name not in self.declared)


@lru_cache(maxsize=64)
def parse(text: str) -> SyntaxTree:
    """A node is valid only while its tree is held."""
    options = ParserOptions()
    options.maxRecursionDepth = MAX_NESTING
    try:
        return SyntaxTree.fromText(one_byte_each(text), SourceManager(), options=Bag([options]))
    except RuntimeError:
        raise SourceError(f"the text nests more than {MAX_NESTING} levels deep") from None


def find(node: Node, *kinds: object) -> list[Node]:
    """The nodes of these kinds at or below `node`, outermost first. It also searches an elaborated design."""
    found: list[Node] = []
    node.visit(lookup_table=dict.fromkeys(kinds, found.append))
    return found


def ancestors(node: Node) -> Iterator[Node]:
    while (node := node.parent) is not None:
        yield node


def span(node: Node) -> tuple[int, int]:
    where = node.sourceRange
    return where.start.offset, where.end.offset


def tokens_of(text: str, node: Node) -> tuple[Token, ...]:
    found = tokens(text)
    start, end = span(node)
    return found[bisect_left(found, start, key=_START) : bisect_left(found, end, key=_START)]


def names_in(text: str, node: Node) -> frozenset[str]:
    """The lexer also takes the digits of `4'hf` for a name."""
    found = tokens_of(text, node)
    digits = {token for base, token in pairwise(found) if base.kind is TokenKind.IntegerBase}
    return frozenset(token.name for token in found if token.kind is TokenKind.Identifier and token not in digits)


def subroutine_name(subroutine: Node) -> str:
    return str(subroutine.prototype.name.getLastToken().valueText)


def name_token(definition: Node) -> Node:
    return definition.name if definition.kind == SyntaxKind.UdpDeclaration else definition.header.name


@lru_cache(maxsize=64)
def outline(text: str) -> Outline:
    tree = parse(text)
    definitions = [(node.kind, name_token(node).valueText) for node in find(tree.root, *DEFINITIONS)]
    instantiated = (
        node.type.valueText
        for node in find(tree.root, SyntaxKind.HierarchyInstantiation)
        if not any(up.kind in MODULES and up.header.name.valueText == node.type.valueText for up in ancestors(node))
    )
    return Outline(
        modules=tuple(name for kind, name in definitions if kind in MODULES),
        declared=tuple(name for _, name in definitions),
        instantiated=tuple(dict.fromkeys(instantiated)),
    )


def packages_of(text: str, names: Container[str] | None = None) -> str:
    """The text of its packages, or of those in `names`."""
    tree = parse(text)
    found = find(tree.root, SyntaxKind.PackageDeclaration)
    return "\n".join(text[slice(*span(node))] for node in found if names is None or node.header.name.valueText in names)


def rename_modules(text: str, names: Mapping[str, str]) -> str:
    """Rename modules and interfaces where they are declared and where they are instantiated."""
    if not names:
        return text
    tree = parse(text)
    places = [node.type for node in find(tree.root, SyntaxKind.HierarchyInstantiation)]
    for node in find(tree.root, *DEFINITIONS):
        label = node.endBlockName if node.kind == SyntaxKind.UdpDeclaration else node.blockName
        places += [name_token(node), *([label.name] if label else [])]
    return rewrite(
        text,
        (
            Edit(place.range.start.offset, place.range.end.offset, f"\\{names[place.valueText]} ")
            for place in places
            if place.valueText in names
        ),
    )


def specialise(text: str, module: str, parameters: Parameters) -> str:
    """Make `parameters` the module's defaults, so that no tool needs them on its command line.

    Raises KeyError with the name of a parameter that the module does not have.
    """
    if not parameters:
        return text
    tree = parse(text)
    edits: dict[str, tuple[int, int]] = {}
    for declaration in find(tree.root, SyntaxKind.ParameterDeclaration, SyntaxKind.TypeParameterDeclaration):
        owner = next((up for up in ancestors(declaration) if up.kind in MODULES), None)
        if owner is not None and owner.header.name.valueText == module:
            for node in find(declaration, SyntaxKind.Declarator, SyntaxKind.TypeAssignment):
                default = node.initializer if node.kind == SyntaxKind.Declarator else node.assignment
                edits.setdefault(node.name.valueText, span(default) if default else (span(node)[1],) * 2)
    return rewrite(text, (Edit(*edits[name], f" = {value}") for name, value in parameters.items()))


def without_later_keywords(text: str) -> str:
    """Escape names such as `do` and `bit`, if only as Verilog-2005 does the text parse."""
    if not has_syntax_errors(text):
        return text
    older = f'`begin_keywords "1364-2005"\n{text}\n`end_keywords\n'
    if has_syntax_errors(older):
        return text
    tree, shift = parse(older), older.index("\n") + 1
    names = {token.location.offset - shift for token in find(tree.root, TokenKind.Identifier)}
    keywords = (token for token in tokens(text) if token.start in names and token.kind is not TokenKind.Identifier)
    return rewrite(text, (Edit(token.start, token.end, f"\\{token.text} ") for token in keywords))


def has_syntax_errors(text: str) -> bool:
    return any(diagnostic.isError() for diagnostic in parse(text).diagnostics)
