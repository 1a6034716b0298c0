"""Other values of a module's parameters, at which a rewrite that fits only the defaults would show."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, islice, zip_longest

from pyslang import SVInt
from pyslang.ast import EvalContext, ExpressionKind, ProceduralBlockKind, StatementKind, SymbolKind
from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from gatewright.core.contract import Parameters
from gatewright.hdl.elaborate import Elaboration, members
from gatewright.hdl.interface import interface_of
from gatewright.hdl.lex import tokens, words
from gatewright.hdl.scrutiny.hazards import can_float
from gatewright.hdl.scrutiny.lint import source_warnings
from gatewright.hdl.syntax import Node, find, specialise

_ENOUGH = 8  # sets, though each parameter gets its first
_MOST_COMPARED = 16  # further sets, for the values that the design itself names
_MOST_FAR, _WORD, _GROWTH = 12, 32, 100  # sets; bits; times the bits of the usual design
_LOOPS = (SyntaxKind.LoopGenerate, SyntaxKind.ForLoopStatement)
_RELATIONS = {  # as each side sees them
    SyntaxKind.LessThanExpression: (operator.lt, operator.gt),
    SyntaxKind.LessThanEqualExpression: (operator.le, operator.ge),
    SyntaxKind.GreaterThanExpression: (operator.gt, operator.lt),
    SyntaxKind.GreaterThanEqualExpression: (operator.ge, operator.le),
}
_EQUALITIES = [kind for kind in SyntaxKind if kind.name.endswith(("EqualityExpression", "InequalityExpression"))]
_STOPS = ("$error", "$fatal", "$finish", "$stop")
_DOUBLED = range(8, 257)  # a smaller value is often an exponent, and a larger one a count of cycles


class Neighbourhood:
    """In each set that it gives, the module elaborates as cleanly as in `base`, and `works`."""

    def __init__(self, text: str, module: str, base: Parameters, works: Callable[[Parameters], bool]) -> None:
        self._text, self._module, self._base, self._works = text, module, base, works
        self._design = self._elaborate(text, {})
        self._known = _faults(self._design, text)

    def nearest(self) -> list[Parameters]:
        """Sets that differ from `base` in one value, and one that differs in all."""
        options = [
            [{name: value} for value in values if self._is_sound({name: value})]
            for name, values in _other_values(self._design, self._text)
        ]
        firsts = {name: value for each in options if each for name, value in each[0].items()}
        together = [firsts] if len(firsts) > 1 and self._is_sound(firsts) else []
        return [self._base | each for each in (*_in_turn(options)[: max(_ENOUGH, len(firsts))], *together)]

    def named_in(self, text: str) -> list[Parameters]:
        """Sets in which a test of a parameter goes the other way, in the design or in a rewrite of it."""
        found = _compared_values(self._elaborate(text, {}))
        named = _in_turn([[{name: value} for value in values] for name, values in found])
        return [self._base | each for each in islice(filter(self._is_sound, named), _MOST_COMPARED)]

    def far(self) -> Iterator[Parameters]:
        """Sets that near ones say little about: flags together, a vector inverted, and a number past a word's width.

        They are only known to elaborate, at a modest size. Whether one `works` is left to whoever finds it to matter.
        """
        loops = {word for each in find(self._design.syntax, *_LOOPS) for word in words(str(each.stopExpr))}
        labels, flags, singles = _labels(self._design), [], []
        for symbol in _open_parameters(self._design):
            if (value := _number(symbol)) is None or symbol.name in labels or symbol.type.isEnum:
                continue
            if value in (0, 1):
                flags += [(symbol.name, each) for each in _written(symbol, [1 - value])]
            width, is_vector = symbol.type.bitWidth, symbol.type.isPackedArray and not symbol.type.isSigned
            if is_vector and width > 1 and symbol.name not in loops:
                singles += [{symbol.name: each} for each in _written(symbol, [value ^ (1 << width) - 1])]
            elif 1 < value <= _WORD:
                singles += [{symbol.name: each} for each in _written(symbol, [_WORD + 1])]
        together = (dict(each) for count in range(2, len(flags) + 1) for each in combinations(flags, count))
        tried = _in_turn([singles, list(islice(together, _MOST_FAR))])[:_MOST_FAR]
        return (self._base | each for each in tried if self._is_modest(self._elaborate(self._text, each)))

    def _is_modest(self, design: Elaboration) -> bool:
        """A range that runs below zero is one whose size has overflowed."""
        (bits, negative), (usual, meant) = _extent(design), _extent(self._design)
        return bits <= _GROWTH * usual and negative <= meant and _faults(design, self._text) <= self._known

    def _is_sound(self, changes: Parameters) -> bool:
        faults = _faults(self._elaborate(self._text, changes), self._text)
        return faults <= self._known and self._works(self._base | changes)

    def _elaborate(self, text: str, changes: Parameters) -> Elaboration:
        return Elaboration(specialise(text, self._module, self._base | changes), [self._module])


def overrides(instance: Node) -> Parameters:
    """The parameters that it is given, each written so that it can be the module's default."""
    enums = (each for each in instance.body.parameters if each.kind == SymbolKind.Parameter and each.type.isEnum)
    names = {each.name: name for each in enums for name, value in _members(each) if value == each.value}
    return {name: names.get(name, value) for name, value in interface_of(instance).overrides.items()}


def _members(symbol: Node) -> list[tuple[str, Node]]:
    """The names and values that a parameter of an enumerated type can take."""
    package = "".join(_words(symbol.syntax.parent.type).rpartition("::")[:2])
    return [(package + each.name, each.value) for each in symbol.type.canonicalType]


def _in_turn(options: list[list[Parameters]]) -> list[Parameters]:
    return [each for rank in zip_longest(*options) for each in rank if each]


def _open_parameters(design: Elaboration) -> list[Node]:
    (top,) = design.root.topInstances
    return [each for each in top.body.parameters if not each.isLocalParam]


def _labels(design: Elaboration) -> set[str]:
    items = find(design.syntax, SyntaxKind.StandardCaseItem)
    return {
        each.getLastToken().valueText for item in items for each in item.expressions if hasattr(each, "getLastToken")
    }


def _extent(design: Elaboration) -> tuple[int, int]:
    """The bits in all its signals, and how many of those have a negative bound."""
    types = [each.type for at in design.instances for each in members(at.body, SymbolKind.Variable, SymbolKind.Net)]
    return sum(each.bitstreamWidth for each in types), sum("-" in str(each) for each in types)


def _other_values(design: Elaboration, text: str) -> Iterator[tuple[str, list[str]]]:
    symbols = _open_parameters(design)
    numbers = {each.name: number for each in symbols if (number := _number(each)) is not None}
    labels = _labels(design)
    strings = list(dict.fromkeys(each.text for each in tokens(text) if each.kind is TokenKind.StringLiteral))
    for symbol in symbols:
        if symbol.kind == SymbolKind.TypeParameter:
            kind = symbol.targetType.type
            yield symbol.name, [f"logic [{kind.bitWidth}:0]"] * kind.isIntegral
        elif symbol.type.isEnum:
            yield symbol.name, [name for name, value in _members(symbol) if value != symbol.value]
        elif symbol.type.isFloating:
            yield symbol.name, [repr(symbol.value.value + 1), repr(symbol.value.value / 2)]
        elif symbol.type.isUnpackedArray:
            yield symbol.name, [_moved(symbol.value.value)]
        elif any(each.text in strings for each in tokens(str(symbol.syntax))):
            yield symbol.name, [each for each in strings if each not in str(symbol.syntax) and len(each) < 40][:3]
        elif (value := numbers.get(symbol.name)) is not None:
            # Two states with one code would make no sense of the module.
            taken = {numbers.get(each) for each in labels} if symbol.name in labels else {value}
            near = dict.fromkeys((value + 1, value - 1, *[2 * value] * (value in _DOUBLED), value // 2))
            legal = [each for each in near if each not in taken and min(value, 0) <= each]
            yield symbol.name, _written(symbol, [each for each in legal if each or value == 1 or symbol.name in labels])


def _moved(value: object) -> str:
    """An array with the lowest bit of each number changed."""
    if isinstance(value, list):
        return "'{" + ", ".join(_moved(each.value) for each in value) + "}"
    return str(int(value) ^ 1) if isinstance(value, SVInt) and not value.hasUnknown else repr(value)


def _written(symbol: Node, values: Iterable[int]) -> list[str]:
    """Those that fit the parameter's type, in that type."""
    width, signed = symbol.type.bitWidth, symbol.type.isSigned
    size = "" if width == 32 and signed else f"{width}'{'s' * signed}d"
    return [f"{'-' * (each < 0)}{size}{abs(each)}" for each in values if -signed << width <= each < 1 << width - signed]


def _compared_values(design: Elaboration) -> Iterator[tuple[str, list[str]]]:
    """Those at which a test such as `MODE == 3` or `WIDTH > 32` goes the other way, here or in a module below."""
    tests = defaultdict(list)
    for name, other, outcome in _tests(design.syntax):
        tests[name].append((other, outcome))
    handed = [(_words(each.expr), each.name.valueText) for each in find(design.syntax, SyntaxKind.NamedParamAssignment)]
    for symbol in _open_parameters(design):
        names, found = [symbol.name], []
        for name in names:  # grows as it is handed down
            names += [inner for outer, inner in handed if outer == name and inner not in names]
        value = _number(symbol)
        for other, outcome in (each for name in names for each in tests[name]):
            if other.kind == SyntaxKind.StringLiteralExpression:
                found.append(other.literal.rawText)
            elif value is not None and symbol.type.isEnum:
                found += [name for name, _ in _members(symbol) if name == _words(other)]
            elif value is not None and (bound := _constant(other, design)) is not None:
                beyond = (at for at in (bound, bound + 1, bound - 1) if outcome(at, bound) != outcome(value, bound))
                found += _written(symbol, islice(beyond, 1))
        yield symbol.name, list(dict.fromkeys(found))


def _tests(syntax: Node) -> Iterator[tuple[str, Node, Callable[[int, int], bool]]]:
    """The text of one side, the other side, and the outcome from their values. Also in branches not generated."""
    for node in find(syntax, *_RELATIONS, *_EQUALITIES):
        relation, mirrored = _RELATIONS.get(node.kind, (operator.eq, operator.eq))
        yield _words(node.left), node.right, relation
        yield _words(node.right), node.left, mirrored
    for item in find(syntax, SyntaxKind.StandardCaseItem):
        selector = item.parent.condition if item.parent.kind == SyntaxKind.CaseGenerate else item.parent.expr
        yield from ((_words(selector), each, operator.eq) for each in item.expressions if hasattr(each, "sourceRange"))


def _words(node: Node) -> str:
    return "".join(each.name for each in tokens(str(node)))


def _constant(node: Node, design: Elaboration) -> int | None:
    """The value of a number, or of a parameter's name."""
    if node.kind in (SyntaxKind.IntegerLiteralExpression, SyntaxKind.IntegerVectorExpression):
        value = node.getLastToken().value
        return None if value.hasUnknown else int(value)
    named = node.kind in (SyntaxKind.IdentifierName, SyntaxKind.ScopedName)
    symbols = (each.body.lookupName(_words(node)) for each in design.instances if named)
    return next((_number(each) for each in symbols if each is not None), None)


def _number(symbol: Node) -> int | None:
    if symbol.kind != SymbolKind.Parameter or not symbol.type.isIntegral or symbol.value.value is None:
        return None
    return None if symbol.value.value.hasUnknown else int(symbol.value.value)


def _faults(design: Elaboration, text: str) -> set[tuple[str | None, int | None]]:
    """Truncation is not one: at some width, most parameterised code cuts a constant."""
    warnings = source_warnings(design, can_float=can_float(text))
    return {*((each.rule, each.line) for each in warnings if each.rule != "width"), *_refusals(design)}


def _refusals(design: Elaboration) -> Iterator[tuple[str, int]]:
    """Each check of its parameters, in an `initial` block, that the design makes and fails."""
    for block in find(design.root, SymbolKind.ProceduralBlock):
        for test in (
            find(block, StatementKind.Conditional) if block.procedureKind == ProceduralBlockKind.Initial else ()
        ):
            value = test.conditions[0].expr.eval(EvalContext(block))
            taken = test.ifTrue if value.isTrue() else test.ifFalse if value.isFalse() else None
            if taken and not find(taken, StatementKind.Conditional):
                calls = find(taken, ExpressionKind.Call)
                yield from (
                    ("refusal", design.place(each.sourceRange.start)[1])
                    for each in calls
                    if each.subroutineName in _STOPS
                )
