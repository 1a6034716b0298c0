"""Make a testbench say when it sees a failure, and tell which outputs each of its checks looks at."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from pyslang.syntax import SyntaxKind

from gatewright.core.record import Record
from gatewright.core.templates import render
from gatewright.hdl.benches.processes import Calls
from gatewright.hdl.benches.reports import Role, callee, find_reports, is_print
from gatewright.hdl.influence import depends_on, flows, reached
from gatewright.hdl.rewrite import Edit, rewrite, wrap
from gatewright.hdl.syntax import Node, ancestors, find, names_in, outline, parse, span

STAMP = "gatewright_stamp"  # begins each line that is printed, and names the count of them

_FAULTS = re.compile(r"err|fail|mismatch|wrong|bad|problem", re.IGNORECASE)
_PRAISE = re.compile(r"pass|success|correct|ok\b|good", re.IGNORECASE)
_SKIPPED = (SyntaxKind.FinalBlock, SyntaxKind.PackageDeclaration, SyntaxKind.ImmediateAssertionMember)
_CHECKS = (SyntaxKind.ConditionalStatement, SyntaxKind.ImmediateAssertStatement)
_LINE = re.compile(rf"{STAMP} (\d+) (\d+) (.*)\n(?=(.*))")


class Stamp(NamedTuple):
    time: int  # in ticks
    check: int
    scope: str
    said: str  # the line that was printed next


class Stamped(Record, frozen=True):
    text: str
    # For each check, the names in its own test and report, and those in the tests around it too.
    names: tuple[tuple[frozenset[str], frozenset[str]], ...]

    def names_any(self, stamp: Stamp, nets: Mapping[str, frozenset[str]]) -> bool:
        return any(names & self.names[stamp.check][1] for names in nets.values())

    def concerns(self, stamp: Stamp, nets: Mapping[str, frozenset[str]]) -> list[str]:
        """Of the ports, given with the testbench's names for them, those that the check names or else depends on."""
        tree, (near, far) = parse(self.text), self.names[stamp.check]
        near |= set(re.findall(r"\w+", "" if stamp.said.startswith(STAMP) else stamp.said))
        found = flows(self.text, tree.root)
        named = [port for port, names in nets.items() if names & near]
        named = named or [port for port, names in nets.items() if names & far]
        return named or [port for port, names in nets.items() if reached(found, names) & far]


def stamp(oracle: str) -> Stamped:
    """Its own waveform is left out, since that could hold a reference's signals."""
    tree = parse(oracle)
    statements = find(tree.root, SyntaxKind.ExpressionStatement)
    designs = [
        n for n in find(tree.root, SyntaxKind.HierarchyInstantiation) if n.type.valueText in outline(oracle).undefined
    ]
    wired = frozenset(name for node in designs for name in names_in(oracle, node))
    reports = find_reports(oracle, tree.root, wired, Calls(oracle, tree.root, lambda _, name: is_print(name)).tasks)
    sure = [each.statement for each in reports if each.role in (Role.ALARM, Role.COMPLAINT)]
    sure += [node for node in statements if _counts_a_fault(oracle, node, wired) or _asserted(oracle, node)]
    if not any(_test_of(node) or _asserted(oracle, node) for node in sure):
        sure += [each.statement for each in reports if each.role is Role.SUSPECT]
    edits = [Edit(*span(node), ";") for node in statements if callee(oracle, node).startswith("$dump")]
    names: list[tuple[frozenset[str], frozenset[str]]] = []
    for node in {span(each): each for each in sure}.values():
        if any(up.kind in _SKIPPED for up in ancestors(node)):
            continue
        test, asserted = _test_of(node), _asserted(oracle, node)
        if asserted or node.kind == SyntaxKind.ExpressionStatement:
            call = render("checks/trace/templates/stamp.sv.j2", stamp=STAMP, check=len(names), asserted=asserted)
            edits += wrap(*span(node), call.replace("\n", " "))
        said = re.findall(r"\w+", oracle[slice(*span(node))])  # in its message too
        names.append((frozenset([*said, *(names_in(oracle, test) if test else ())]), depends_on(oracle, node)))
    return Stamped(rewrite(oracle, edits), tuple(names))


def stamps_in(output: str) -> list[Stamp]:
    return [Stamp(int(time), int(check), *rest) for check, time, *rest in _LINE.findall(output)]


def _test_of(statement: Node) -> Node:
    check = next((up for up in (statement, *ancestors(statement)) if up.kind in _CHECKS), None)
    return check and (check.predicate if check.kind == SyntaxKind.ConditionalStatement else check.expr)


def _asserted(text: str, statement: Node) -> str | None:
    """What must hold for it to report nothing: the test of an assertion, or of `errors = ok ? errors : errors + 1`."""
    if statement.kind == SyntaxKind.ImmediateAssertStatement:
        return text[slice(*span(statement.expr))]
    value = getattr(getattr(statement, "expr", None), "right", None)
    if value is None or value.kind != SyntaxKind.ConditionalExpression:
        return None
    name, test, *arms = (text[slice(*span(n))] for n in (statement.expr.left, value.predicate, value.left, value.right))
    return (test if arms[0] == name else f"!({test})") if _FAULTS.search(name) and name in arms else None


def _counts_a_fault(text: str, statement: Node, wired: frozenset[str]) -> bool:
    """As `errors++`, `errors = errors + 1`, `failed = 1` and `passed = 0` do, under a test."""
    expression = statement.expr
    target = getattr(expression, "operand", None) or getattr(expression, "left", None)
    if target is None or callee(text, statement) or not _test_of(statement):
        return False
    name, value = text[slice(*span(target))], getattr(expression, "right", None)
    written = text[slice(*span(value))].replace(" ", "") if value else ""
    if written in ("0", "1'b0"):
        return bool(_PRAISE.search(name)) and not _FAULTS.search(name) and "count" not in name
    raised = expression.kind.name.endswith("incrementExpression") or written in ("1", "1'b1")
    driven = not names_in(text, target).isdisjoint(wired)  # such as a port named `inject_error`
    return bool(_FAULTS.search(name)) and not driven and (raised or written.startswith(f"{name}+"))
