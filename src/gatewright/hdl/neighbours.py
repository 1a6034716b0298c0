"""Other values of a module's parameters, at which a rewrite that fits only the defaults would show."""

from collections.abc import Callable, Iterator
from itertools import zip_longest

from pyslang.ast import EvalContext, ExpressionKind, ProceduralBlockKind, StatementKind, SymbolKind
from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from gatewright.core.contract import Parameters
from gatewright.hdl.elaborate import Elaboration
from gatewright.hdl.hazards import can_float
from gatewright.hdl.interface import interface_of
from gatewright.hdl.lex import tokens
from gatewright.hdl.lint import source_warnings
from gatewright.hdl.syntax import Node, find, specialise

_ENOUGH = 8  # sets, though each parameter gets its first
_STOPS = ("$error", "$fatal", "$finish", "$stop")
_DOUBLED = range(8, 257)  # a smaller value is often an exponent, and a larger one a count of cycles


def neighbours(text: str, module: str, base: Parameters, works: Callable[[Parameters], bool]) -> list[Parameters]:
    """Sets that differ from `base` in one value, and one that differs in all. In each, the module elaborates as
    cleanly as in `base`, and `works`.
    """
    design = Elaboration(specialise(text, module, base), [module])
    known = _faults(design, text)

    def is_sound(changes: Parameters) -> bool:
        other = Elaboration(specialise(text, module, base | changes), [module])
        return not _faults(other, text) - known and works(base | changes)

    options = [
        [{name: value} for value in values if is_sound({name: value})] for name, values in _other_values(design, text)
    ]
    ranked = [each for rank in zip_longest(*options) for each in rank if each]
    firsts = {name: value for each in options if each for name, value in each[0].items()}
    together = [firsts] if len(firsts) > 1 and is_sound(firsts) else []
    return [base | each for each in (*ranked[: max(_ENOUGH, len(firsts))], *together)]


def _other_values(design: Elaboration, text: str) -> Iterator[tuple[str, list[str]]]:
    (top,) = design.root.topInstances
    written = interface_of(top).parameters
    symbols = [each for each in top.body.parameters if each.name in written]
    numbers = {each.name: number for each in symbols if (number := _number(each)) is not None}
    items = find(design.syntax, SyntaxKind.StandardCaseItem)
    labels = {
        each.getLastToken().valueText for item in items for each in item.expressions if hasattr(each, "getLastToken")
    }
    strings = list(dict.fromkeys(each.text for each in tokens(text) if each.kind is TokenKind.StringLiteral))
    for symbol in symbols:
        if symbol.kind == SymbolKind.TypeParameter:
            kind = symbol.targetType.type
            yield symbol.name, [f"logic [{kind.bitWidth}:0]"] * kind.isIntegral
        elif any(each.text in strings for each in tokens(str(symbol.syntax))):
            yield symbol.name, [each for each in strings if each not in str(symbol.syntax) and len(each) < 40][:3]
        elif (value := numbers.get(symbol.name)) is not None:
            # Two states with one code would make no sense of the module.
            taken = {numbers.get(each) for each in labels} if symbol.name in labels else {value}
            near = dict.fromkeys((value + 1, value - 1, *[2 * value] * (value in _DOUBLED), value // 2))
            bits = symbol.type.bitWidth - symbol.type.isSigned
            legal = [each for each in near if each not in taken and min(value, 0) <= each < 1 << bits]
            legal = [each for each in legal if each or value == 1 or symbol.name in labels]
            plain = symbol.type.bitWidth == 32 and symbol.type.isSigned
            size = "" if plain else f"{symbol.type.bitWidth}'{'s' * symbol.type.isSigned}d"
            yield symbol.name, [f"{'-' * (each < 0)}{size}{abs(each)}" for each in legal]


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
