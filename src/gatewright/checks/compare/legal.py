"""The contract's rules for inputs, checked against the ports and turned into one module that watches them."""

from collections.abc import Sequence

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
from gatewright.hdl.syntax import find, has_syntax_errors, parse

TOP = "gatewright_legal"

_FUNCTIONS = frozenset({"$onehot", "$onehot0", "$countones", "$signed", "$unsigned", "$clog2", "$bits"})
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
    used = {word for expression in rules.assumptions for word in words(expression)}
    declared = Elaboration(reference, [interface.name])
    # An expression numbers the bits of a port as the reference does.
    ranges = {port.name: port.type.fixedRange for port in declared.instances[0].body.portList}
    text = render(
        "checks/compare/templates/legal.sv.j2",
        drive=drive,
        ranges=ranges,
        edges=edges,
        parameters={name: value for name, value in interface.parameters.items() if name in used},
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
    return Monitor(text, masks)


def _validate_expression(expression: str) -> None:
    for token in tokens(expression):
        is_call = token.name.startswith("$") and token.name not in _FUNCTIONS
        if is_call or token.kind in (TokenKind.Semicolon, TokenKind.Directive, TokenKind.Unknown):
            raise InputError(f"--assume {expression!r}: {token.text} cannot be used here")
    text = f"module m; assign y = {expression}\n; endmodule"
    tree = parse(text)
    if has_syntax_errors(text) or len(find(tree.root, SyntaxKind.AssignmentExpression)) != 1:
        raise InputError(f"--assume {expression!r}: expected one Verilog expression")
