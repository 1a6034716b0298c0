"""The catalogue's other half: edits that put back what a mistake left out, and so only a repair needs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from weakref import WeakKeyDictionary

from pyslang.syntax import SyntaxKind

from gatewright.hdl.editing.scope import ASSIGNMENTS, Family, Proposal, Scope, Span, token_span
from gatewright.hdl.editing.splice import splice
from gatewright.hdl.rewrite import Edit
from gatewright.hdl.syntax import Node, ancestors, find, span, tokens_of

PROCESSES = (SyntaxKind.AlwaysBlock, SyntaxKind.AlwaysFFBlock, SyntaxKind.AlwaysCombBlock)
NAMES = (SyntaxKind.IdentifierName, SyntaxKind.IdentifierSelectName)

_AND = (SyntaxKind.LogicalAndExpression, SyntaxKind.BinaryAndExpression)
_OR = (SyntaxKind.LogicalOrExpression, SyntaxKind.BinaryOrExpression)
_SUMS = (SyntaxKind.AddExpression, SyntaxKind.SubtractExpression)
_SHIFTS = (SyntaxKind.LogicalShiftLeftExpression, SyntaxKind.LogicalShiftRightExpression)
_ORDERS = (SyntaxKind.LessThanExpression, SyntaxKind.GreaterThanExpression)
_COMPARISONS = (
    *(*_ORDERS, SyntaxKind.LessThanEqualExpression, SyntaxKind.GreaterThanEqualExpression),
    *(SyntaxKind.EqualityExpression, SyntaxKind.InequalityExpression),
)
_NEGATIONS = (SyntaxKind.UnaryLogicalNotExpression, SyntaxKind.UnaryBitwiseNotExpression)
_LITERALS = (SyntaxKind.IntegerLiteralExpression, SyntaxKind.IntegerVectorExpression)
_SIMPLE = (*NAMES, *_LITERALS, SyntaxKind.ParenthesizedExpression, SyntaxKind.ConcatenationExpression)
_CONFUSED = {"<": "<<", ">": ">>", "<<": "<", ">>": ">>>", "!": "~", "~": "!", "&&": "&", "||": "|", "+": "^"}
_BASES = {"b": (2, "b"), "o": (8, "o"), "d": (10, "d"), "h": (16, "x")}
_NEAREST = 24  # signals tried at one place
_NARROW = 16  # a literal up to this wide has each bit flipped
_READERS = WeakKeyDictionary[Scope, dict[str, set[str]]]()


def negations(scope: Scope) -> Iterator[Proposal]:
    for node in (*_operands(scope), *_values(scope)):
        if node.kind not in (*_NEGATIONS, *_LITERALS):
            logical = node.parent.kind.name.startswith("Logical")
            yield Proposal(Family.OPERATOR, span(node), f"{'!' if logical else '~'}{_grouped(scope, node)}")


def confusions(scope: Scope) -> Iterator[Proposal]:
    """Operators that look alike, operands or connections in the wrong order, and brackets in the wrong place."""
    for node in scope.logic(*_ORDERS, *_SHIFTS, *_NEGATIONS, *_AND, *_OR, *_SUMS):
        if other := _CONFUSED.get(node.operatorToken.rawText):
            yield Proposal(Family.OPERATOR, token_span(node.operatorToken), other)
    for node in scope.logic(*_COMPARISONS):
        for other in ("==", "<", "<=", ">", ">=") if node.parent.kind != SyntaxKind.ForLoopStatement else ():
            yield Proposal(Family.OPERATOR, token_span(node.operatorToken), other)
    pairs = [(node.left, node.right) for node in scope.logic(SyntaxKind.SubtractExpression)]
    pairs = [(left, right) for left, right in pairs if right.kind not in _LITERALS]
    pairs += [pair for node in scope.logic(SyntaxKind.ConcatenationExpression) for pair in pairwise(_parts(node))]
    for instance in scope.logic(SyntaxKind.HierarchicalInstance):
        pairs += pairwise(each.expr for each in list(instance.connections)[::2] if getattr(each, "expr", None))
    for left, right in pairs:
        between = scope.text[span(left)[1] : span(right)[0]]
        swapped = f"{scope.spelled(right)}{between}{scope.spelled(left)}"
        yield Proposal(Family.OPERATOR, (span(left)[0], span(right)[1]), swapped)
    for node in scope.logic(*_AND, *_OR):
        if node.left.kind == SyntaxKind.ParenthesizedExpression and (inner := node.left.expression).kind in _AND + _OR:
            yield Proposal(Family.OPERATOR, span(node), _regrouped(scope, inner.left, inner, inner.right, node, 1))
        if node.right.kind == SyntaxKind.ParenthesizedExpression and node.right.expression.kind in _AND + _OR:
            inner = node.right.expression
            yield Proposal(Family.OPERATOR, span(node), _regrouped(scope, node.left, node, inner.left, inner, 0))


def offsets(scope: Scope) -> Iterator[Proposal]:
    """A value, an index or a bound is off by one, or a select takes too little or too much."""
    for node in (each for each in find(scope.module, *_SUMS) if not _is_step(each)):
        yield Proposal(Family.CONSTANT, span(node), scope.spelled(node.left))
    bounds = [each for node in scope.logic(SyntaxKind.SimpleRangeSelect) for each in (node.left, node.right)]
    bounds += [node.expr for node in scope.logic(SyntaxKind.BitSelect)]
    bounds += [node.right for node in find(scope.module, *_COMPARISONS)]
    bounds += [node for call in scope.logic(SyntaxKind.OrderedArgument) for node in find(call, *NAMES)[:1]]
    for node in (*bounds, *(each for each in _values(scope) if not _is_flag(scope, each))):
        written = scope.spelled(node)
        if written.isdecimal():
            yield from (Proposal(Family.CONSTANT, span(node), str(abs(int(written) + by))) for by in (1, -1))
        elif node.kind not in _LITERALS and not any(written in group for group in scope.states):
            written = written if node.kind in _SUMS else _grouped(scope, node)
            yield from (Proposal(Family.CONSTANT, span(node), f"{written} {sign} 1") for sign in "+-")
    for node in scope.logic(SyntaxKind.IdentifierSelectName):
        if node.selectors[-1].selector is not None and node.selectors[-1].selector.kind != SyntaxKind.BitSelect:
            yield Proposal(Family.WIDTH, span(node.selectors[-1]), "")
    for node in (side for each in scope.logic(*_COMPARISONS) for side in (each.left, each.right)):
        top, _, bottom = scope.signals.get(name := scope.spelled(node), "").strip("[]").partition(":")
        if top.isdecimal() and bottom == "0":
            yield from (Proposal(Family.WIDTH, span(node), f"{name}[{n}]") for n in (f"{top}:1", f"{int(top) - 1}:0"))
    for node in find(scope.module, SyntaxKind.DataDeclaration, SyntaxKind.NetDeclaration):
        for select in find(node.type, SyntaxKind.SimpleRangeSelect)[:1]:
            top = scope.spelled(select.left)
            wider = str(int(top) + 1) if top.isdecimal() else top.removesuffix("1").rstrip().removesuffix("-").rstrip()
            yield Proposal(Family.WIDTH, span(select.left), wider)


def literals(scope: Scope) -> Iterator[Proposal]:
    """Any one bit, the base or the size of a number is wrong."""
    for node in scope.logic(*_LITERALS):
        for other in _other_literals(scope.spelled(node)):
            yield Proposal(Family.CONSTANT, span(node), other)


def states(scope: Scope) -> Iterator[Proposal]:
    for node in scope.logic(SyntaxKind.IdentifierName):
        name = scope.spelled(node)
        for other in dict.fromkeys(other for group in scope.states if name in group for other in group):
            yield Proposal(Family.TRANSITION, span(node), other)


def signals(scope: Scope) -> Iterator[Proposal]:
    """Any other signal of the same shape, none at all, or any other bit of a short vector."""
    for node in _values(scope):
        if node.kind in NAMES and node.identifier.valueText in scope.signals:
            yield Proposal(Family.CONSTANT, span(node), "0")
        if node.kind in _LITERALS and (target := _target(scope, node)) in scope.signals:
            for other in _readable(scope, node, scope.signals[target])[:4]:
                yield Proposal(Family.SIGNAL, span(node), other)
    for node in scope.logic(*NAMES):
        name = node.identifier.valueText
        if name not in scope.signals or not _is_read(node):
            continue
        for other in _readable(scope, node, scope.signals[name]):
            yield Proposal(Family.SIGNAL, token_span(node.identifier), other)
        if _is_bit(node):
            yield from (Proposal(Family.SIGNAL, span(node), other) for other in _readable(scope, node, ""))
            yield from (Proposal(Family.SIGNAL, span(node), other) for other in _other_bits(scope, node))


def repeated(scope: Scope) -> Iterator[Proposal]:
    """One wrong name or select that an expression has more than once."""
    for value in _values(scope):
        names = find(value, *NAMES)
        places = defaultdict[tuple[str, str], list[Span]](list)
        for node in names:
            places["name", node.identifier.valueText].append(token_span(node.identifier))
            for select in getattr(node, "selectors", ()):
                places["select", scope.spelled(select)].append(span(select))
        for (kind, word), spans in places.items():
            others = [""] if kind == "select" else _readable(scope, value, scope.signals.get(word, "none"))
            for other in others if len(spans) > 1 else ():
                yield from together(scope, Family.SIGNAL, [Edit(*each, other) for each in spans])


def missing_terms(scope: Scope) -> Iterator[Proposal]:
    """The inverse of a forgotten side of an and or an or."""
    tests = scope.logic(SyntaxKind.ConditionalStatement, SyntaxKind.ConditionalExpression)
    whole = [node.predicate.conditions[0].expr for node in tests]
    whole += [node for node in _values(scope) if node.kind not in _LITERALS and _is_flag(scope, node)]
    for node in (*whole, *_operands(scope)):
        outer, written = node.parent.kind, scope.spelled(node)
        bitwise = outer.name.startswith("Binary") or node.kind.name.startswith("Binary")
        both, either, negation = ("&", "|", "~") if bitwise else ("&&", "||", "!")
        for operator, same, loose in ((both, _AND, _OR), (either, _OR, ())):
            if outer in same or not _is_flag(scope, node):  # the whole chain is offered the same term
                continue
            base = f"({written})" if node.kind in (*loose, SyntaxKind.ConditionalExpression) else written
            for term in (*_readable(scope, node, ""), *(_other_bits(scope, node) if _is_bit(node) else ())):
                for after in (f"{base} {operator} {term}", f"{base} {operator} {negation}{term}"):
                    yield Proposal(Family.CONDITION, span(node), f"({after})" if outer in _AND + _OR else after)
    for node in scope.logic(SyntaxKind.ConcatenationExpression):
        for part in (each for each in _parts(node) if _is_bit(each) and _is_read(each)):
            for term in _other_bits(scope, part):
                yield from (Proposal(Family.CONDITION, span(part), f"{scope.spelled(part)} {op} {term}") for op in "|^")


def together(scope: Scope, family: Family, edits: Sequence[Edit]) -> Iterator[Proposal]:
    """Several changes as one proposal, since a part of them would show no progress."""
    if edits:
        start, end = min(each.start for each in edits), max(each.end for each in edits)
        shifted = (Edit(each.start - start, each.end - start, each.text) for each in edits)
        yield Proposal(family, (start, end), splice(scope.text[start:end], shifted))


def written_by(scope: Scope, node: Node) -> list[str]:
    """The signals that are assigned at or below `node`."""
    names = (name for each in find(node, *ASSIGNMENTS) for name in _assigned(scope, each))
    return list(dict.fromkeys(names))


def _assigned(scope: Scope, assignment: Node) -> list[str]:
    parts = _parts(assignment.left) if assignment.left.kind == SyntaxKind.ConcatenationExpression else [assignment.left]
    return [name for part in parts if (name := part.getFirstToken().valueText) in scope.signals]


def _parts(concatenation: Node) -> list[Node]:
    return list(concatenation.expressions)[::2]  # the rest are commas


def _operands(scope: Scope) -> list[Node]:
    return [side for node in scope.logic(*_AND, *_OR) for side in (node.left, node.right) if side.kind != node.kind]


def _values(scope: Scope) -> list[Node]:
    """All that is assigned, with each arm of a `?:` on its own."""
    found = [node.right for node in scope.logic(*ASSIGNMENTS)]
    found += [node.expr for node in scope.logic(SyntaxKind.EqualsValueClause)]
    for node in found:  # grows
        found += [node.left, node.right] if node.kind == SyntaxKind.ConditionalExpression else []
    return [node for node in found if node.kind != SyntaxKind.ConditionalExpression]


def _target(scope: Scope, node: Node) -> str | None:
    """The signal that the expression is assigned to, as it is written."""
    for up in ancestors(node):
        if up.kind in ASSIGNMENTS:
            return scope.spelled(up.left)
        if up.kind == SyntaxKind.Declarator:
            return str(up.name.valueText)
    return None


def _is_flag(scope: Scope, node: Node) -> bool:
    """Whether it is likely to be one bit wide, or used as if it were."""
    if any(up.kind == SyntaxKind.ConditionalPredicate for up in ancestors(node)):
        return True
    target = _target(scope, node) or ""
    return scope.signals.get(target) == "" or (target.endswith("]") and ":" not in target)


def _is_step(node: Node) -> bool:
    """Of a loop, which would never end without it."""
    owner = node.parent.parent if node.parent.kind in ASSIGNMENTS else node
    return owner.kind in (SyntaxKind.LoopGenerate, SyntaxKind.ForLoopStatement)


def _is_bit(node: Node) -> bool:
    selected = node.kind == SyntaxKind.IdentifierSelectName and node.selectors[-1].selector
    return bool(selected) and node.selectors[-1].selector.kind == SyntaxKind.BitSelect


def _is_read(node: Node) -> bool:
    while node.parent.kind == SyntaxKind.ConcatenationExpression:
        node = node.parent
    return not (node.parent.kind in ASSIGNMENTS and span(node.parent.left) == span(node))


def _grouped(scope: Scope, node: Node) -> str:
    return scope.spelled(node) if node.kind in _SIMPLE else f"({scope.spelled(node)})"


def _regrouped(scope: Scope, a: Node, first: Node, b: Node, second: Node, rightwards: int) -> str:
    one, two = first.operatorToken.rawText, second.operatorToken.rawText
    x, y, z = map(scope.spelled, (a, b, second.right))
    return f"{x} {one} ({y} {two} {z})" if rightwards else f"({x} {one} {y}) {two} {z}"


def _other_bits(scope: Scope, node: Node) -> list[str]:
    select = node.selectors[-1]
    index, stem = scope.spelled(select.selector), scope.text[span(node)[0] : span(select)[0]]
    if not index.isdecimal():
        return []
    top = scope.signals.get(stem, "")[1:].partition(":")[0]
    near = range(max(0, int(index) - 4), min(int(index) + 4, int(top) if top.isdecimal() else int(index) + 1) + 1)
    return [f"{stem}[{other}]" for other in near if other != int(index)]


def _other_literals(literal: str) -> Iterator[str]:
    size, tick, rest = literal.replace(" ", "").partition("'")
    if not tick:
        if len(bits := literal.replace("_", "")) > 1 and set(bits) <= {"0", "1"}:
            yield f"{len(bits)}'b{literal}"
        yield from ("0", "1", str(int(literal) * 2), str(int(literal) // 2)) if literal.isdecimal() else ()
        return
    letter, digits = rest[:1].lower(), rest[1:]
    if letter not in _BASES or not size.isdecimal():
        return
    (base, form), width, bare = _BASES[letter], int(size), digits.replace("_", "")
    try:
        value = int(bare, base)
    except ValueError:  # it has x, z or ? digits
        yield from (f"{size}'{letter}{digits.lower().replace('x', bit)}" for bit in "01")
        return
    if value >> width:
        yield f"{value.bit_length()}'{rest}"
    if letter != "b" and len(bare) > 1 and set(bare) <= {"0", "1"}:
        yield f"{size}'b{digits}"
    flips = (value ^ 1 << bit for bit in range(width)) if width <= _NARROW else ()
    for other in (0, (1 << min(width, 256)) - 1, *flips, *(range(1 << width) if width <= 3 else ())):
        if other != value:
            spelt = iter(f"{other:0{len(bare) if base != 10 else 1}{form}}")
            yield (
                f"{size}'{rest[0]}"
                + "".join(each if each == "_" else next(spelt, "") for each in digits)
                + "".join(spelt)
            )


def _readable(scope: Scope, node: Node, shape: str) -> list[str]:
    """Signals of this shape that can be read here without closing a combinational loop, the likeliest first."""
    inner = (SyntaxKind.ConditionalStatement, SyntaxKind.Declarator, *ASSIGNMENTS)
    owner = next((up for up in ancestors(node) if up.kind in inner), node)
    driven = {owner.name.valueText} if owner.kind == SyntaxKind.Declarator else set(written_by(scope, owner))
    barred = _clocks(scope).union(() if is_clocked(node) else _downstream(_readers(scope), driven))
    near = " ".join(sorted(scope.names(owner)))
    usable = [name for name, own in scope.signals.items() if own == shape and name not in barred]
    return sorted(usable, key=lambda name: -SequenceMatcher(None, name, near).find_longest_match().size)[:_NEAREST]


def is_clocked(node: Node) -> bool:
    process = next((up for up in (node, *ancestors(node)) if up.kind in PROCESSES), None)
    control = process and getattr(process.statement, "timingControl", None)
    return bool(control) and any(each.edge.rawText for each in find(control, SyntaxKind.SignalEventExpression))


def _clocks(scope: Scope) -> frozenset[str]:
    named = (name for name in scope.signals if name.lower() in ("clk", "clock"))
    return scope.timing.union(named).difference(*(scope.names(each.predicate) for each in scope.resets))


def _readers(scope: Scope) -> dict[str, set[str]]:
    """For each signal, those that follow it with no clock between."""
    if scope in _READERS:
        return _READERS[scope]
    found = defaultdict[str, set[str]](set)
    for node in find(scope.module, *ASSIGNMENTS, SyntaxKind.Declarator):
        if node.kind == SyntaxKind.Declarator or not is_clocked(node):
            targets = [node.name.valueText] if node.kind == SyntaxKind.Declarator else _assigned(scope, node)
            tests = (getattr(up, "predicate", None) or getattr(up, "expr", None) for up in ancestors(node))
            for token in (token for part in (node, *filter(None, tests)) for token in tokens_of(scope.plain, part)):
                found[token.name].update(targets)
    return _READERS.setdefault(scope, dict(found))


def _downstream(readers: dict[str, set[str]], names: Iterable[str]) -> set[str]:
    reached = list(names)
    for name in reached:  # grows
        reached += readers.get(name, set()).difference(reached)
    return set(reached)
