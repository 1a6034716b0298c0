"""Follow a testbench's count of failures, which may wrap, start as x, be read too early or be printed in any words."""

import re
from collections.abc import Iterator

from pyslang.syntax import SyntaxKind

from gatewright.core.record import Record
from gatewright.hdl.benches.conditions import EQUAL, UNEQUAL, Term, number, target, ways, written
from gatewright.hdl.benches.notes import Notes, is_closed, place_of
from gatewright.hdl.benches.reports import (
    ASSERTIONS,
    COUNTER,
    FAULT,
    Report,
    condition_of,
    guard_of,
    is_print,
    runs_on_difference,
)
from gatewright.hdl.benches.study import Study, failing_values
from gatewright.hdl.influence import Names, depends_on
from gatewright.hdl.syntax import Node, find, names_in, span

# As `data_errors` and `fail_count` are, and `errors_injected` is not.
_OF_FAILURES = re.compile(
    r"(err(or)?|fail(ed|ure)?|mism(atch)?|wrong|bad)(e?s)?_?(count|cnt|num|flag|total|tests|cases)?$", re.I
)
_PLAIN = (SyntaxKind.AssignmentExpression, SyntaxKind.NonblockingAssignmentExpression)


class Count(Record, frozen=True):
    name: str
    place: str
    sources: Names  # what decides whether it is raised
    raised: int  # the note that it was, and was not cleared before it was shown
    shown: int  # the note that it was printed, or chose what to print


def counters_of(study: Study) -> Names:
    """The variables that are only ever given constants, or added to."""
    return frozenset(
        name for name, nodes in study.writes.items() if all(_step(study.text, name, node) for node in nodes)
    ).difference(study.wired)


def find_counts(study: Study, reports: list[Report], notes: Notes) -> Iterator[Count]:
    """A count of failures is named as one, rises when values differ, and is meant to stay at 0."""
    text, failing = study.text, failing_values(reports)
    prints = [node for name, nodes in study.calls.items() if is_print(name) for node in nodes]
    for name in sorted(filter(FAULT.search, counters_of(study))):
        steps = [(node, _step(text, name, node)) for node in study.writes[name]]
        raises = [node for node, step in steps if step == "raise"]
        on_difference = [node for node in raises if (by := guard_of(node))[0] and runs_on_difference(text, *by)]
        if not on_difference or any(step not in ("raise", "clear") or is_closed(node) for node, step in steps):
            continue
        sources = frozenset(each for node in raises for each in depends_on(text, node)) - {name}
        if "exp" in name.lower() and sources.isdisjoint(study.telling):  # a model's `expected_error`
            continue
        tests, wanted = _tests(study, name, failing)
        shows = [node for node in prints if name in names_in(text, node)]
        passive = (condition_of(test) for test in tests if not _assigns(text, test))  # not `if (!saw_error) errors++`
        explained = [span(node) for node in (*study.writes[name], *shows, *passive)]
        uses = (
            span(node)[0] for node in find(study.root, SyntaxKind.IdentifierName) if node.identifier.valueText == name
        )
        plain = _OF_FAILURES.search(name) and all(any(low <= at < high for low, high in explained) for at in uses)
        if True in wanted or not (wanted or plain):
            continue
        raised, shown, kept = notes.new(), notes.new(), notes.new()
        for node, step in steps:
            notes.set(raised, node, kept if step == "clear" else 0)
        for node in (*shows, *(test for test in tests if find(test, SyntaxKind.SystemName))):
            if not is_closed(node):
                notes.set(shown, node)
                notes.set(kept, node, raised)
        yield Count(name, place_of(text, on_difference[0]), sources, raised, shown)


def _tests(study: Study, name: str, failing: dict[tuple[int, int], bool]) -> tuple[list[Node], set[bool]]:
    """The statements that only ask whether it is 0, and whether any report wants it to be above 0, or not to be."""
    text, tests, wanted = study.text, [], set()
    for check in find(study.root, SyntaxKind.ConditionalStatement, *ASSERTIONS):
        if name in names_in(text, condition_of(check)):
            bad = failing.get(span(check))
            found = [_is_above_zero(text, name, way[0]) if len(way) == 1 else None for way in ways(check, bool(bad))]
            tests += [check] * (len(found) == 1 and found[0] is not None)
            wanted |= {not above for above in found if above is not None and bad is not None}
    return tests, wanted


def _assigns(text: str, node: Node) -> bool:
    return any(target(text, each) for each in find(node, SyntaxKind.ExpressionStatement))


def _is_above_zero(text: str, name: str, term: Term) -> bool | None:
    """Whether the term asks for the count to be above 0, or for it to be 0. None if it asks something else."""
    node = term.node
    if node.kind in (*EQUAL, *UNEQUAL, SyntaxKind.GreaterThanExpression) and number(text, node.right) == "0":
        above, node = term.value == (node.kind not in EQUAL), node.left
    else:
        above = term.value
    return above if _is(text, node, name) else None


def _is(text: str, node: Node, name: str) -> bool:
    return written(text, node).partition("[")[0].rpartition(".")[2] == name


def _step(text: str, name: str, statement: Node) -> str | None:
    """What an assignment does to a counter; None if it is no counter's."""
    expression = statement.expr
    whole = "[" not in written(text, getattr(expression, "left", expression))
    if expression.kind.name.endswith("crementExpression"):
        return "raise" if "increment" in expression.kind.name else "other"
    value, adds = expression.right, expression.kind == SyntaxKind.AddAssignmentExpression
    if expression.kind in _PLAIN and value.kind == SyntaxKind.AddExpression and _is(text, value.left, name):
        value, adds = value.right, True
    digits = number(text, value)
    if (adds and (digits or COUNTER.search(name))) or (digits and expression.kind in _PLAIN):
        return "raise" if digits == "1" else "clear" if digits == "0" and whole and not adds else "other"
    return None
