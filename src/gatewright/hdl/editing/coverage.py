"""Probe a design, so that one run tells what a testbench covers and which edits it could never notice."""

from collections.abc import Container, Iterator, Mapping
from functools import partial
from typing import Literal, NamedTuple

from pyslang.syntax import SyntaxKind

from gatewright.core.templates import render_line
from gatewright.hdl.editing.scope import Scope, Span, token_span
from gatewright.hdl.editing.switch import Kind, Site, declaring, find_sites
from gatewright.hdl.lex import line_of, tokens
from gatewright.hdl.rewrite import Edit, rewrite, wrap
from gatewright.hdl.syntax import SUBROUTINES, Node, ancestors, find, parse, span

PREFIX = "gatewright_seen"  # of each line that a probe prints: its number and, for a toggle, a 1 for each bit that did

Measure = Literal["line", "branch", "toggle", "state", "edit"]

_ALWAYS = "1'b1"
_PURE = frozenset({"$signed", "$unsigned", "$clog2", "$bits", "$countones", "$onehot", "$onehot0"})
_NOT_BITS = frozenset({"real", "realtime", "shortreal", "string", "event", "integer", "int"})
_part = partial(render_line, "hdl/templates/coverage.sv.j2", seen=PREFIX)


class Probe(NamedTuple):
    """`test` is tried before the statement at `place` runs, or, if it is `watched`, all the time."""

    measure: Measure
    name: str  # an edit's number, a signal, a state or a branch
    line: int
    place: Span
    test: str
    watched: bool = False


def coverage_probes(text: str, modules: Container[str]) -> list[Probe]:
    tree = parse(text)
    scopes = [Scope(text, text, module) for module in find(tree.root, SyntaxKind.ModuleDeclaration)]
    kinds = (_lines, _branches, _toggles, _states)
    return [probe for scope in scopes if scope.name in modules for kind in kinds for probe in kind(scope)]


def edit_probes(text: str, edits: Mapping[int, Edit]) -> list[Probe]:
    """Until its probe fires, an edit has changed no value. One that cannot be watched in that way has no probe."""
    tree = parse(text)
    closed = [span(node) for node in find(tree.root, *SUBROUTINES)]  # a constant expression may call them
    found = []
    for number, site in find_sites(text, edits).items():
        test = _differs(text, site, edits[number])
        watched = site.kind is Kind.DRIVER
        if not (site.alone or (watched and test == _ALWAYS) or any(a <= site.span[0] < b for a, b in closed)):
            found.append(Probe("edit", str(number), line_of(text, site.span[0]), site.owner, test, watched))
    return found


def probed(text: str, probes: list[Probe]) -> str:
    before: dict[Span, list[tuple[int, Probe]]] = {}
    watchers = []
    for number, probe in enumerate(probes):
        if probe.watched:
            part = "toggle" if probe.measure == "toggle" else "watcher"
            watchers.append(Edit(probe.place[1], probe.place[1], _part(part=part, number=number, test=probe.test)))
        else:
            before.setdefault(probe.place, []).append((number, probe))
    pairs = [wrap(*place, _part(part="tests", probes=each)) for place, each in before.items()]
    flags = declaring(text, _part(part="flags", numbers=[number for each in before.values() for number, _ in each]))
    return rewrite(text, [flags, *(closing for _, closing in pairs), *watchers, *(opening for opening, _ in pairs)])


def _differs(text: str, site: Site, edit: Edit) -> str:
    if site.value is None or not site.value[0] <= edit.start <= edit.end <= site.value[1]:
        return _ALWAYS
    old, new = (site.variant(text, each, site.value) for each in (None, edit))
    sized = "|" if site.target is None else f"($bits({site.target}))'"
    return f"({sized}({old} )) !== ({sized}({new} ))" if _is_pure(old) else _ALWAYS


def _is_pure(expression: str) -> bool:
    words = {token.text for token in tokens(expression)} - _PURE
    return words.isdisjoint({"++", "--", "="}) and not any(word[0] == "$" for word in words)


def _running(scope: Scope, *kinds: object) -> Iterator[tuple[Node, int]]:
    for node in scope.logic(*kinds):
        if not any(up.kind in SUBROUTINES for up in ancestors(node)):
            yield node, line_of(scope.text, span(node)[0])


def _lines(scope: Scope) -> Iterator[Probe]:
    for node, line in _running(scope, SyntaxKind.ExpressionStatement):
        yield Probe("line", "", line, span(node), _ALWAYS)


def _branches(scope: Scope) -> Iterator[Probe]:
    for node, line in _running(scope, SyntaxKind.ConditionalStatement):
        if _is_pure(test := scope.spelled(node.predicate)):
            yield Probe("branch", "true", line, span(node), f"(|({test} )) === 1'b1")
            yield Probe("branch", "false", line, span(node), f"(|({test} )) === 1'b0")
    for node, line in _running(scope, SyntaxKind.StandardCaseItem, SyntaxKind.DefaultCaseItem):
        if node.clause.kind.name.endswith("Statement") and not scope.spelled(node.clause).startswith("$"):
            yield Probe("branch", "case item", line, span(node.clause), _ALWAYS)


def _toggles(scope: Scope) -> Iterator[Probe]:
    declared: dict[str, Node] = {}
    for node in find(scope.module, SyntaxKind.Declarator):
        name, owner = node.name.valueText, node.parent
        at_top = owner.kind == SyntaxKind.ImplicitAnsiPort or owner.parent.kind == SyntaxKind.ModuleDeclaration
        if at_top and name in scope.signals and not len(node.dimensions) and scope.signals[name] not in _NOT_BITS:
            declared.setdefault(name, node)
    for name, node in declared.items():
        yield Probe("toggle", name, line_of(scope.text, span(node)[0]), _end(scope), f"{node.name.rawText} ", True)


def _states(scope: Scope) -> Iterator[Probe]:
    found: dict[tuple[str, str], int] = {}
    for case, line in _running(scope, SyntaxKind.CaseStatement):
        if (subject := scope.spelled(case.expr)) in scope.signals:
            labels = set(scope.labels(case))
            group = next((each for each in scope.states if labels & set(each) and scope.is_machine(each)), [])
            found |= {(subject, state): found.get((subject, state), line) for state in group}
    for (subject, state), line in found.items():
        yield Probe("state", f"{subject} = {state}", line, _end(scope), f"{subject} === {state}", True)


def watching_outputs(text: str, outputs: Mapping[str, list[str]]) -> list[Edit]:
    """Have each instance print its module's position here, its path, the tick and its settled outputs."""
    tree = parse(text)
    places = {node.header.name.valueText: node for node in find(tree.root, SyntaxKind.ModuleDeclaration)}
    ends = [(token_span(places[module].endmodule)[0], names) for module, names in outputs.items()]
    return [Edit(at, at, _part(part="outputs", number=n, names=names)) for n, (at, names) in enumerate(ends) if names]


def _end(scope: Scope) -> Span:
    return (token_span(scope.module.endmodule)[0],) * 2
