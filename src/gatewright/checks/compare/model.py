"""Read a design into a circuit, and say where that circuit might not behave as the source simulates."""

from collections import deque
from collections.abc import Iterator, Sequence

from pyslang.syntax import SyntaxKind

from gatewright.checks.compare.aig import Unmodelled
from gatewright.checks.compare.bench import Subject
from gatewright.checks.compare.circuit import Circuit
from gatewright.checks.compare.drive import pins
from gatewright.checks.netlist import elaborate, reading
from gatewright.core.evidence import Diagnostic, Limits
from gatewright.core.record import digest, replace
from gatewright.core.templates import render
from gatewright.hdl.interface import Port
from gatewright.hdl.lex import line_of, tokens
from gatewright.hdl.scrutiny.dont_care import as_simulated, as_synthesised, fill_dont_cares, unknown_items
from gatewright.hdl.scrutiny.effects import side_effects
from gatewright.hdl.scrutiny.hazards import hazards
from gatewright.hdl.scrutiny.races import never_woken, poison_old_values, races
from gatewright.hdl.scrutiny.timing import endings, has_only_register_delays
from gatewright.hdl.syntax import Node, find, parse, span
from gatewright.hdl.unit import SourceError
from gatewright.tools import yosys
from gatewright.tools.process import scratch

# Yosys never sees these calls, although they change a variable.
_SIDE_EFFECTS = ("$sscanf", "$sformat", "$swrite", "$value$plusargs", "$deposit", "$fscanf", "$fread")
_IGNORED = ("wait", "highz0", "highz1")
_ASSERTIONS = (SyntaxKind.ActionBlock, SyntaxKind.ImmediateAssertStatement, SyntaxKind.ImmediateAssumeStatement)
_WRITES = [kind for kind in SyntaxKind if kind.name.endswith(("AssignmentExpression", "crementExpression"))]
_MAX_NETLIST_MB = 64
_HIDDEN, _SHOWN = "/* synthesis translate_off */", "/* synthesis translate_on */"
_WATCHERS = (
    *(SyntaxKind.AlwaysBlock, SyntaxKind.AlwaysCombBlock, SyntaxKind.AlwaysFFBlock, SyntaxKind.InitialBlock),
    *(SyntaxKind.ConcurrentAssertionMember, SyntaxKind.PropertyDeclaration, SyntaxKind.ImmediateAssertStatement),
    *(SyntaxKind.ConditionalStatement, SyntaxKind.ExpressionStatement),
)
_LISTS = (SyntaxKind.ModuleDeclaration, SyntaxKind.GenerateBlock, SyntaxKind.SequentialBlockStatement)

_recent = deque[tuple[str, Circuit]](maxlen=8)


def design_circuit(design: Subject, ports: Sequence[Port], limits: Limits) -> Circuit:
    """Raises Unmodelled."""
    return _circuit(design, as_simulated(design.code.text, keep_hints=True), ports, limits)


def reference_circuits(reference: Subject, ports: Sequence[Port], limits: Limits) -> list[Circuit]:
    """One circuit or, if it has don't-cares, one for each way to fill them. Raises Unmodelled."""
    texts = fill_dont_cares(as_simulated(reference.code.text, keep_hints=False))
    return [_circuit(reference, text, ports, limits) for text in texts]


def unfilled_circuit(reference: Subject, ports: Sequence[Port], limits: Limits) -> Circuit:
    """With its don't-cares left as x. Raises Unmodelled."""
    return _circuit(reference, as_simulated(reference.code.text, keep_hints=False), ports, limits)


def synthesised_circuit(subject: Subject, ports: Sequence[Port], limits: Limits) -> Circuit:
    """With an x wherever a case breaks a promise that it makes to a synthesiser. Raises Unmodelled."""
    return _circuit(subject, as_synthesised(subject.code.text), ports, limits)


def doubts(subject: Subject, other: Subject, *, synchronous: bool) -> list[Diagnostic]:
    """A proof about the circuit counts for the source only if there are none.

    Where only clocks from outside make anything happen (`synchronous`), it does not matter how late registers change.
    """
    text = subject.code.text
    design = elaborate(text, subject.top, {}, subject.file)
    found = [*hazards(design), *races(design), *never_woken(design), *side_effects(design)]
    if synchronous and any(each.rule == "delay" for each in found) and has_only_register_delays(design):
        found = [each for each in found if each.rule != "delay"]
    dropped = [(token.start, token.name) for token in tokens(text) if token.name.startswith(_SIDE_EFFECTS)]
    tree = parse(text)
    calls = [each for each in find(tree.root, SyntaxKind.ExpressionStatement) if text[span(each)[0]] == "$"]
    for node in (*find(tree.root, *_ASSERTIONS), *calls):
        if find(node, *_WRITES):
            dropped.append((span(node)[0], "this statement, which assigns a variable"))
    dropped += [(offset, "this case item, which only an x or z matches") for offset in unknown_items(text)]
    dropped += [(token.start, token.text) for token in tokens(text) if token.text in _IGNORED]
    dropped += [(offset, "what follows translate_off") for offset in _hidden_logic(text)]
    shared = endings(other.code.text)
    dropped += [(at, "this call, which can end the run") for when, at in endings(text).items() if when not in shared]
    return found + [
        Diagnostic("warning", f"synthesis leaves out {what}", subject.file, line_of(text, offset))
        for offset, what in dropped
    ]


def _hidden_logic(text: str) -> Iterator[int]:
    """Each `translate_off` that hides anything but whole statements and processes which only watch the design."""
    tree = parse(text)
    watchers = [span(node) for node in find(tree.root, *_WATCHERS) if _HIDDEN in text and _only_watches(text, node)]
    end = 0
    while (start := text.find(_HIDDEN, end)) >= 0:
        end = start + len(text[start:].partition(_SHOWN)[0])
        whole = [range(first, last) for first, last in watchers if start <= first and last <= end]
        if any(start <= token.start < end and not any(token.start in each for each in whole) for token in tokens(text)):
            yield start


def _only_watches(text: str, node: Node) -> bool:
    statements = find(node, SyntaxKind.ExpressionStatement)
    calls = find(node, SyntaxKind.InvocationExpression)
    return (
        node.parent.kind in _LISTS
        and not find(node, *_WRITES, SyntaxKind.DisableStatement, SyntaxKind.JumpStatement, SyntaxKind.ReturnStatement)
        and all(
            text[span(each)[0]] == "$" and "$readmem" not in text[slice(*span(each))] for each in statements + calls
        )
    )


def _circuit(subject: Subject, text: str, ports: Sequence[Port], limits: Limits) -> Circuit:
    """One text is often read for several purposes, and one reference for many designs."""
    key = digest(text, subject.top, subject.code.data, ports)
    found = dict(_recent.copy()).get(key) or _read(subject, text, ports, limits)
    _recent.append((key, found))
    return found


def _read(subject: Subject, text: str, ports: Sequence[Port], limits: Limits) -> Circuit:
    for error in elaborate(text, subject.top, {}, subject.file).errors:
        raise Unmodelled(error.sentence)
    text = poison_old_values(text, subject.top)
    try:
        read = reading(replace(subject.code, text=text), subject.top, {}, file=subject.file, memories=False)
    except SourceError as error:
        raise Unmodelled(str(error)) from None
    with scratch(read.files) as folder:
        done = yosys.run_script(folder, render("checks/compare/templates/circuit.ys.j2", read=read.script), limits)
        netlist = folder / "netlist.json"
        if done.ok and netlist.stat().st_size > _MAX_NETLIST_MB << 20:
            raise Unmodelled(f"the netlist is larger than the limit of {_MAX_NETLIST_MB} MB")
        if done.ok:
            circuit = Circuit(netlist.read_bytes())
            if lost := set(pins(ports)).difference(circuit.inputs.values(), circuit.outputs):
                raise Unmodelled(f"Yosys reads port '{min(lost)[0]}' differently")
            return circuit
    if done.limit:
        raise Unmodelled(f"Yosys {done.limit}")
    errors = (each for each in yosys.errors(done.output) if not each.message.startswith(("Abort ", "Assert ")))
    found = next(errors, Diagnostic("error", "it crashed"))
    raise Unmodelled(replace(found, message=f"Yosys cannot read it: {found.message}").sentence)
