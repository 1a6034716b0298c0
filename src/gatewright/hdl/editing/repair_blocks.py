"""Repairs to the shape of a process: its timing, its kind of assignment and the statements that it lacks.

Unlike the rest of the catalogue, these may span lines and add some.
"""

from collections import defaultdict
from collections.abc import Iterator

from pyslang.syntax import SyntaxKind

from gatewright.hdl.editing.mistakes import edges
from gatewright.hdl.editing.repair_rules import PROCESSES, is_clocked, together, written_by
from gatewright.hdl.editing.scope import ASSIGNMENTS, Family, Proposal, Scope, token_span
from gatewright.hdl.editing.splice import indent_at
from gatewright.hdl.rewrite import Edit
from gatewright.hdl.syntax import Node, ancestors, find, span


def timing(scope: Scope) -> Iterator[Proposal]:
    """What a process waits for, and whether its assignments block or are delayed."""
    for process in scope.logic(*PROCESSES):
        blocking, nonblocking = (
            _operators(process, kind, new) for kind, new in zip(ASSIGNMENTS, ("<=", "="), strict=True)
        )
        yield from together(scope, Family.CLOCK, blocking)
        yield from together(scope, Family.CLOCK, nonblocking)
        if (control := getattr(process.statement, "timingControl", None)) is None:
            continue
        events = find(control, SyntaxKind.SignalEventExpression)
        always = [Edit(*token_span(process.keyword), "always"), Edit(*span(control), "@(*)")]
        if is_clocked(process):
            yield from together(scope, Family.CLOCK, [*always, *nonblocking]) if _feeds_forward(scope, process) else ()
        elif events:
            yield from together(scope, Family.CLOCK, always)
        for event in events:
            name = scope.spelled(event.expr)
            for edge in ("posedge", "negedge") if scope.signals.get(name) == "" else ():
                yield Proposal(Family.CLOCK, span(event), f"{edge} {name}")
    for node in find(scope.module, SyntaxKind.TimingControlExpression):
        yield Proposal(Family.CLOCK, (span(node)[0], span(node.expr)[0]), "")
    resets = [Edit(*each.span, each.after) for each in edges(scope) if each.family is Family.RESET]
    for longer in (False, True):
        same = [each for each in resets if (len(each.text) > each.end - each.start) is longer]
        yield from together(scope, Family.RESET, same) if len(same) > 1 else ()


def branches(scope: Scope) -> Iterator[Proposal]:
    """An `else` too many or too few, and the wrong kind of `case`."""
    for node in scope.logic(SyntaxKind.ConditionalStatement):
        if node.parent.kind == SyntaxKind.ElseClause:
            yield Proposal(Family.CONDITION, (span(node.parent)[0], span(node)[0]), "")
    for block in scope.logic(SyntaxKind.SequentialBlockStatement):
        for first, second in zip(block.items, list(block.items)[1:], strict=False):
            if first.kind == second.kind == SyntaxKind.ConditionalStatement:
                yield Proposal(Family.CONDITION, token_span(second.ifKeyword), "else if")
    for node in scope.logic(SyntaxKind.CaseStatement):
        if "?" in scope.spelled(node):
            yield Proposal(Family.CONDITION, token_span(node.caseKeyword), "casez")


def declared_widths(scope: Scope) -> Iterator[Proposal]:
    """A signal is declared with another width than one that is copied into it."""
    given = defaultdict[str, list[str]](list)
    for node in scope.logic(*ASSIGNMENTS):
        given[scope.spelled(node.left)].append(scope.signals.get(scope.spelled(node.right), ""))
    for node in find(scope.module, SyntaxKind.Declarator):
        name, owner = node.name.valueText, node.parent
        kind = getattr(getattr(owner, "header", None), "dataType", None) or getattr(owner, "type", None)
        if name not in scope.signals or kind is None or len(find(owner, SyntaxKind.Declarator)) > 1:
            continue
        ranges = [span(each) for each in getattr(kind, "dimensions", ())]
        for shape in (each for each in given[name] if each.startswith("[") and " " not in each):
            if shape != scope.signals[name] and len(ranges) < 2:
                place, after = (ranges[0], shape) if ranges else (token_span(node.name), f"{shape} {name}")
                yield Proposal(Family.WIDTH, place, after)


def initial_values(scope: Scope) -> Iterator[Proposal]:
    clocked = {
        name for process in scope.logic(*PROCESSES) if is_clocked(process) for name in written_by(scope, process)
    }
    declared = find(scope.module, SyntaxKind.Declarator)
    bare = [
        each for each in declared if each.name.valueText in clocked and not each.initializer and not each.dimensions
    ]
    zeroed = [Edit(*span(each), f"{scope.spelled(each)} = 0") for each in bare]
    for edits in (*([each] for each in zeroed), zeroed):
        yield from together(scope, Family.RESET if scope.resets else Family.CONSTANT, edits)


def missing_assignments(scope: Scope) -> Iterator[Proposal]:
    """A reset value, a default, or the assignment that one branch forgot."""
    for process in scope.logic(*PROCESSES):
        statements = _statements(scope, process)
        blocks = find(process, SyntaxKind.SequentialBlockStatement)
        for block in (each for each in blocks if len(each.items)):
            own = [each for each in block.items if each.kind == SyntaxKind.ExpressionStatement]
            assigned = {name for each in own for name in written_by(scope, each)}
            first = next((each for each in block.items if each.kind != SyntaxKind.DataDeclaration), block.items[0])
            for name, statement in statements:
                if name not in assigned:
                    yield _first_statement(scope, block, first, statement)
        for node in find(process, SyntaxKind.ConditionalStatement):
            for name, statement in statements if node.elseClause is None else ():
                if name in written_by(scope, node):
                    end = span(node)[1]
                    yield Proposal(Family.DROPPED, (end - 1, end), f"{scope.text[end - 1]} else {statement}")
        for case in (each for each in find(process, SyntaxKind.CaseStatement) if len(each.items)):
            labels = {scope.spelled(item).partition(":")[0].strip() for item in case.items}
            unused = [name for group in scope.states if labels.intersection(group) for name in group]
            for label in (each for each in dict.fromkeys(["default", *unused]) if each not in labels):
                yield from (_last_item(scope, case, f"{label}: {statement}") for _, statement in statements)


def _statements(scope: Scope, process: Node) -> list[tuple[str, str]]:
    """Simple assignments to what the process drives, written as it writes them."""
    found: dict[str, str] = {}
    for node in find(process, *ASSIGNMENTS):
        name, value = scope.spelled(node.left), node.right
        if name not in scope.signals or node.parent.kind != SyntaxKind.ExpressionStatement:
            continue
        value = value.expr if value.kind == SyntaxKind.TimingControlExpression else value
        head, written = scope.text[span(node)[0] : span(value)[0]], scope.spelled(value)
        named = next((group for group in scope.states if written in group), None)
        values = named or (["1'b0", "1'b1"] if scope.signals[name] == "" else ["0"])
        values = [written, *values] if written.isidentifier() and written not in scope.signals else values
        held = [
            each for each, shape in scope.signals.items() if named and shape == scope.signals[name] and each != name
        ]
        found |= {f"{' '.join(head.split())} {each};": name for each in (*values, *held[:2])}
    return [(name, statement) for statement, name in found.items()]


def _first_statement(scope: Scope, block: Node, first: Node, statement: str) -> Proposal:
    """It spans what leads to the block too, since a trace can only blame that for a statement that is not there."""
    end = span(first)[0]
    start = end if block.parent.kind == SyntaxKind.SequentialBlockStatement else span(block.parent)[0]
    gap = " " if (indent := indent_at(scope.text, end)) is None else f"\n{indent}"
    return Proposal(scope.unless_reset(block, Family.DROPPED), (start, end), f"{scope.text[start:end]}{statement}{gap}")


def _last_item(scope: Scope, case: Node, item: str) -> Proposal:
    """It spans the whole `case`, whose first line is the one that a trace blames when no item matches."""
    start, end = span(case)[0], span(case.items[-1])[1]
    end += len(rest) if (rest := scope.text[end:].partition("\n")[0]).lstrip().startswith("//") else 0
    indent = indent_at(scope.text, span(case.items[-1])[0])
    gap = " " if indent is None and end == span(case.items[-1])[1] else f"\n{indent or ''}"
    return Proposal(Family.TRANSITION, (start, end), f"{scope.text[start:end]}{gap}{item}")


def _operators(process: Node, kind: SyntaxKind, new: str) -> list[Edit]:
    statements = (node for node in find(process, kind) if node.parent.kind == SyntaxKind.ExpressionStatement)
    return [Edit(*token_span(node.operatorToken), new) for node in statements]


def _feeds_forward(scope: Scope, process: Node) -> bool:
    """Without its clock, a process that reads what it writes would be a loop."""
    read = (
        node.identifier.valueText
        for node in find(process, SyntaxKind.IdentifierName, SyntaxKind.IdentifierSelectName)
        if not any(up.kind in ASSIGNMENTS and span(up)[0] == span(node)[0] for up in ancestors(node))
    )
    written = set(written_by(scope, process))
    others = (each for each in scope.logic(*PROCESSES, SyntaxKind.ContinuousAssign) if not is_clocked(each))
    fed = [name for each in others if written & scope.names(each) for name in written_by(scope, each)]
    return written.union(fed).isdisjoint(read)
