"""Find a short sum of products that fits what an output was seen to do, and put it where the output is assigned."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pyslang.syntax import SyntaxKind

from gatewright.core.contract import Parameters
from gatewright.hdl.editing.scope import Family, Proposal, Scope
from gatewright.hdl.elaborate import Elaboration
from gatewright.hdl.syntax import Node, ancestors, span, specialise

_WIDEST = 16
_MOST_TERMS = 8  # a longer sum is a table of the answers, and no repair


class Column(NamedTuple):
    """One bit of a port. Bit N of each mask is its state in step N."""

    ones: int
    zeros: int


def learned(top: str, inputs: Mapping[str, Column], outputs: Mapping[str, Column], scope: Scope) -> Iterator[Proposal]:
    """A rule of the catalogue, once all but `scope` is given. Columns are named as Verilog names their bits."""
    for node in scope.logic(SyntaxKind.AssignmentExpression) if scope.name == top else ():
        wanted = outputs.get(scope.spelled(node.left).replace(" ", ""))

        if wanted and _is_unconditional(node) and (found := sum_of_products(inputs, wanted)):
            yield Proposal(Family.CONDITION, span(node.right), found)


def bit_names(text: str, top: str, parameters: Parameters) -> dict[tuple[str, int], str]:
    """How the module writes each bit of its narrow ports, by the port's name and the bit's place from the right."""
    design, names = Elaboration(specialise(text, top, parameters), [top]), {}
    for port in (port for instance in design.root.topInstances for port in instance.body.portList):
        if (width := port.type.bitWidth) == 1:
            names[port.name, 0] = port.name
        elif width <= _WIDEST:
            left, right = port.type.fixedRange.left, port.type.fixedRange.right
            names |= {(port.name, n): f"{port.name}[{right + n if left > right else right - n}]" for n in range(width)}
    return names


def sum_of_products(inputs: Mapping[str, Column], wanted: Column) -> str | None:
    """The shorter of a sum for the ones and a product for the zeros. None if the inputs do not settle it briefly."""
    literals = {
        f"{sign}{name}": steps for name, column in inputs.items() for sign, steps in zip(("", "~"), column, strict=True)
    }
    forms = []
    if (terms := _cover(literals, wanted.ones, wanted.zeros)) is not None:
        forms.append(_written(terms, " & ", " | ", "1'b1", "1'b0"))
    if (terms := _cover(literals, wanted.zeros, wanted.ones)) is not None:
        inverted = [[each[1:] if each[0] == "~" else f"~{each}" for each in term] for term in terms]
        forms.append(_written(inverted, " | ", " & ", "1'b0", "1'b1"))
    return min(forms, key=len, default=None)


def _cover(literals: Mapping[str, int], on: int, off: int) -> list[list[str]] | None:
    """Greedily, as Espresso expands: each term grows from one step that is not yet covered."""
    terms: list[list[str]] = []
    left = on
    while left and len(terms) < 2 * _MOST_TERMS:
        true = [name for name, steps in literals.items() if steps & left & -left]
        if _holds(literals, true) & off:
            return None
        orders = (sorted(true, key=lambda name: (literals[name] & steps).bit_count()) for steps in (on, left, off))
        grown = [_expanded(literals, order[::way], off) for order in orders for way in (1, -1)]
        terms.append(max(grown, key=lambda term: ((_holds(literals, term) & left).bit_count(), -len(term))))
        left &= ~_holds(literals, terms[-1])
    for term in list(terms):
        rest = on
        for other in terms:
            rest &= -1 if other is term else ~_holds(literals, other)
        if not rest:
            terms.remove(term)
    return None if left or len(terms) > _MOST_TERMS else [[name for name in literals if name in term] for term in terms]


def _expanded(literals: Mapping[str, int], term: Sequence[str], off: int) -> list[str]:
    kept = list(term)
    for name in term:
        if not _holds(literals, fewer := [each for each in kept if each != name]) & off:
            kept = fewer
    return kept


def _holds(literals: Mapping[str, int], term: Sequence[str]) -> int:
    steps = -1
    for name in term:
        steps &= literals[name]
    return steps


def _written(terms: Sequence[Sequence[str]], inner: str, outer: str, empty_term: str, no_terms: str) -> str:
    spelt = (inner.join(term) or empty_term for term in terms)
    return outer.join(f"({each})" if inner in each and len(terms) > 1 else each for each in spelt) or no_terms


def _is_unconditional(statement: Node) -> bool:
    kinds = [up.kind for up in ancestors(statement)]
    return SyntaxKind.ConditionalStatement not in kinds and SyntaxKind.CaseStatement not in kinds
