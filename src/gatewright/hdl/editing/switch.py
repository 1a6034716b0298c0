"""Build many edits into one design, so that it is compiled once and a run selects one of them."""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from functools import partial

from pyslang.syntax import SyntaxKind

from gatewright.core.record import Record
from gatewright.core.templates import render_line
from gatewright.hdl.editing.scope import ASSIGNMENTS, Span
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.hdl.syntax import DEFINITIONS, Node, ancestors, find, parse, span, tokens_of

PLUSARG = "gatewright_edit"  # `+gatewright_edit=N` selects edit N; without it the design is as written

_STATEMENTS = (SyntaxKind.ExpressionStatement, SyntaxKind.CaseStatement, SyntaxKind.ForLoopStatement)
_part = partial(render_line, "hdl/templates/switch.sv.j2", selected=PLUSARG)


class Kind(Enum):
    STATEMENT = auto()
    CONDITION = auto()  # of an `if`
    DRIVER = auto()  # the right side of a continuous assignment


class Site(Record, frozen=True):
    """A piece of a design for which another can be chosen as it runs."""

    kind: Kind
    span: Span
    owner: Span  # the statement or module item that holds it
    value: Span | None = None  # the expression whose value is all that it contributes, if there is one
    target: str | None = None  # what that value is assigned to
    alone: bool = False  # it is the whole body of a generate construct, so nothing can stand beside it

    def variant(self, text: str, edit: Edit | None = None, within: Span | None = None) -> str:
        """The site, or its part `within`, on one line."""
        start, end = within or self.span
        piece = text[start:end] if edit is None else f"{text[start : edit.start]}{edit.text}{text[edit.end : end]}"
        return piece.replace("\n", " ")


def find_sites(text: str, edits: Mapping[int, Edit]) -> dict[int, Site]:
    """The innermost site of each edit. One to a declaration, an event or a connection has none.

    `text` is preprocessed.
    """
    tree = parse(text)
    sites = sorted(_sites(text, tree.root), key=lambda site: site.span[1] - site.span[0])
    inner = {
        number: next((site for site in sites if site.span[0] <= edit.start and edit.end <= site.span[1]), None)
        for number, edit in edits.items()
    }
    return {number: site for number, site in inner.items() if site}


def switched(text: str, edits: Mapping[int, Edit]) -> str:
    """`edits` are numbered from 1, and each has a site. Every line keeps its number."""
    choices: dict[Site, dict[int, str]] = {}
    for number, site in find_sites(text, edits).items():
        choices.setdefault(site, {})[number] = site.variant(text, edits[number])
    openings, closings = [declaring(text, _part(part="declarations"))], []
    for site, variants in choices.items():
        start, end = site.span
        openings.append(Edit(start, start, _part(part=site.kind.name, variants=variants, target=site.target)))
        closings.append(Edit(end, end, " endcase " if site.kind is Kind.STATEMENT else " )) "))
    return rewrite(text, [*closings, *openings])


def declaring(text: str, declarations: str) -> Edit:
    """Put these where every module can see them."""
    tree = parse(text)
    start = span(find(tree.root, *DEFINITIONS)[0])[0]
    return Edit(start, start, declarations)


def _sites(text: str, root: Node) -> Iterator[Site]:
    def written(node: Node) -> str:
        return text[slice(*span(node))].replace("\n", " ")

    for node in find(root, *_STATEMENTS):
        assigns = node.kind == SyntaxKind.ExpressionStatement and node.expr.kind in ASSIGNMENTS
        if assigns and node.expr.right.kind != SyntaxKind.TimingControlExpression:
            yield Site(Kind.STATEMENT, span(node), span(node), span(node.expr.right), written(node.expr.left))
        elif not find(node, SyntaxKind.NamedBlockClause) and not any(
            up.kind == SyntaxKind.ActionBlock for up in ancestors(node)
        ):
            yield Site(Kind.STATEMENT, span(node), span(node))
    for node in find(root, SyntaxKind.ConditionalStatement):
        chained = tokens_of(text, node)[0].text != "if"  # `unique` and `priority` govern the whole chain
        yield Site(Kind.CONDITION, span(node.predicate), span(node), None if chained else span(node.predicate))
    for node in find(root, SyntaxKind.ContinuousAssign, SyntaxKind.NetDeclaration):
        alone = node.parent.kind not in (*DEFINITIONS, SyntaxKind.GenerateBlock, SyntaxKind.GenerateRegion)
        drivers = [(each.right, written(each.left)) for each in find(node, SyntaxKind.AssignmentExpression)]
        drivers += [
            (each.initializer.expr, f"{each.name.rawText} ")
            for each in find(node, SyntaxKind.Declarator)
            if each.initializer
        ]
        yield from (Site(Kind.DRIVER, span(value), span(node), span(value), name, alone) for value, name in drivers)
