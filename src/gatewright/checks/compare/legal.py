"""The contract's rules for inputs, checked against the ports and turned into one module that watches them."""

from collections.abc import Sequence

from pyslang import LiteralBase
from pyslang.ast import SymbolKind
from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from gatewright.checks.compare.bench import Monitor, Rule
from gatewright.checks.compare.circuit import Circuit
from gatewright.checks.compare.drive import Drive
from gatewright.core.contract import InputRules
from gatewright.core.errors import InputError
from gatewright.core.templates import render
from gatewright.hdl.elaborate import Elaboration
from gatewright.hdl.interface import Interface
from gatewright.hdl.lex import tokens, words
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.hdl.syntax import Node, find, has_syntax_errors, parse, span

TOP = "gatewright_legal"

_FUNCTIONS = frozenset({"$onehot", "$onehot0", "$countones", "$signed", "$unsigned", "$clog2", "$bits"})
_COUNTS = {"$onehot": "(1 == $countones", "$onehot0": "(1 >= $countones"}  # Yosys knows only the long form
_TRIES = 12


def validate(rules: InputRules, interface: Interface) -> None:
    """Raises InputError for a rule that does not fit the ports."""
    ports = {port.name: port for port in interface.ports}
    resets = [reset.name for reset in rules.resets]
    bits = [*rules.clocks, *resets, *(name for each in rules.handshakes for name in (each.valid, each.clock) if name)]
    grouped = [name for group in rules.one_hot for name in group]
    inputs = [*bits, *rules.held, *grouped, *(name for each in rules.handshakes for name in each.payload)]
    readies = [each.ready for each in rules.handshakes]
    for name in (*inputs, *readies):
        if name not in ports:
            raise InputError(f"the rules for inputs name '{name}', but the ports are {', '.join(ports)}")
        if name in inputs and ports[name].direction != "input":
            raise InputError(f"the rules for inputs name '{name}', which is an {ports[name].direction}")
        if name in (*bits, *readies) and ports[name].width != 1:
            raise InputError(f"'{name}' cannot be a clock, reset, valid or ready: it has {ports[name].width} bits")
    for name, value in rules.held.items():
        if name in resets:
            raise InputError(f"'{name}' cannot be both held and a reset, which a run asserts and releases")
        if not 0 <= value < 1 << ports[name].width:
            raise InputError(f"'{name}' cannot be held at {value}: it has {ports[name].width} bits")
    for expression in rules.assumptions:
        _validate_expression(expression)


def monitor(drive: Drive, interface: Interface, reference: str, circuits: Sequence[Circuit]) -> Monitor | None:
    """None if every input is legal. Raises InputError."""
    rules = drive.rules
    # A run begins with the stated resets asserted, until each clock has made the edges that the registers use.
    falls = any(not register.rising for circuit in circuits for register in circuit.registers)
    edges = [(edge, pin) for pin in drive.clocks for edge in ("posedge", "negedge")[: 1 + falls] if rules.resets]
    if not (rules.assumptions or rules.one_hot or rules.handshakes or edges):
        return None
    if len(drive.clocks) != 1 and (vague := next((each for each in rules.handshakes if not each.clock), None)):
        raise InputError(f"name the clock of the handshake, as in {vague.valid}:{vague.ready}@CLOCK")
    used = {t.name: t.text for each in rules.assumptions for t in tokens(each) if t.kind is TokenKind.Identifier}
    declared = Elaboration(reference, [interface.name])
    body = declared.instances[0].body
    # An expression sees the ports' types, and the constants, as the reference declares them.
    typedefs: list[str] = []
    types = {port.name: _spelt(port.type, typedefs) for port in body.portList if port.name in used}
    constants = {
        name: symbol.value.value.toString(LiteralBase.Binary, True)
        for name, spelling in used.items()
        if (symbol := body.lookupName(spelling))
        if symbol.kind in (SymbolKind.Parameter, SymbolKind.EnumValue) and symbol.type.isIntegral
    }
    text = render(
        "checks/compare/templates/legal.sv.j2",
        drive=drive,
        types=types,
        typedefs=typedefs,
        edges=edges,
        constants=constants | {name: value for name, value in interface.parameters.items() if name in used},
    )
    for error in Elaboration(text, [TOP]).errors:
        raise InputError(f"--assume: {error.message}")
    data = ~drive.clock_mask
    masks = [
        *(Rule(drive.mask(*words(expression)) & data, _TRIES) for expression in rules.assumptions),
        *(Rule(drive.mask(*group) & data, _TRIES) for group in rules.one_hot),
        *(Rule(drive.mask(each.valid, *each.payload) & data, 0) for each in rules.handshakes),
        *([Rule(drive.mask(*(reset.name for reset in rules.resets)), 0)] if edges else []),
    ]
    return Monitor(_counting_ones(text), masks)


def _spelt(kind: Node, typedefs: list[str]) -> str:
    """A packed type, without the names that only the reference knows. Those that it needs join `typedefs`."""
    kind, signing = kind.canonicalType, " signed" * kind.isSigned
    dimension = f"[{kind.fixedRange.left}:{kind.fixedRange.right}]"
    if kind.isPackedArray and kind.elementType.bitWidth > 1:
        typedefs.append(_spelt(kind.elementType, typedefs))
        return f"gatewright_type{len(typedefs)} {dimension}"
    if kind.isStruct or kind.isPackedUnion:
        fields = (f"{_spelt(each.type, typedefs)} \\{each.name} ;" for each in kind if each.kind == SymbolKind.Field)
        return f"{'struct' if kind.isStruct else 'union'} packed{signing} {{{' '.join(fields)}}}"
    return f"logic{signing} {dimension}"


def _counting_ones(text: str) -> str:
    tree, edits = parse(text), []
    for call in find(tree.root, SyntaxKind.InvocationExpression):
        (start, middle), (_, end) = span(call.left), span(call)
        if long := _COUNTS.get(text[start:middle]):
            edits += [Edit(start, middle, long), Edit(end, end, ")")]
    return rewrite(text, edits)


def _validate_expression(expression: str) -> None:
    for token in tokens(expression):
        is_call = token.name.startswith("$") and token.name not in _FUNCTIONS
        if is_call or token.kind in (TokenKind.Semicolon, TokenKind.Directive, TokenKind.Unknown):
            raise InputError(f"--assume {expression!r}: {token.text} cannot be used here")
    text = f"module m; assign y = {expression}\n; endmodule"
    tree = parse(text)
    if has_syntax_errors(text) or len(find(tree.root, SyntaxKind.AssignmentExpression)) != 1:
        raise InputError(f"--assume {expression!r}: expected one Verilog expression")
