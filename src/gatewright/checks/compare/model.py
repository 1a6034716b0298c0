"""Read a design into a circuit, and say where that circuit might not behave as the source simulates."""

from gatewright.checks.compare.aig import Unmodelled
from gatewright.checks.compare.bench import Subject
from gatewright.checks.compare.circuit import Circuit
from gatewright.checks.netlist import elaborate, reading
from gatewright.core.evidence import Diagnostic, Limits
from gatewright.core.record import replace
from gatewright.core.templates import render
from gatewright.hdl.dont_care import as_simulated, fill_dont_cares
from gatewright.hdl.hazards import hazards
from gatewright.hdl.lex import line_of, tokens
from gatewright.hdl.races import races
from gatewright.hdl.unit import SourceError
from gatewright.tools import yosys
from gatewright.tools.process import scratch

# Yosys never sees these calls, although they change a variable.
_SIDE_EFFECTS = ("$sscanf", "$sformat", "$swrite", "$value$plusargs", "$deposit", "$fscanf", "$fread")
_HIDDEN = "/* synthesis translate_off */"


def design_circuit(design: Subject, limits: Limits) -> Circuit:
    """Raises Unmodelled."""
    return _circuit(design, as_simulated(design.code.text, keep_hints=True), limits)


def reference_circuits(reference: Subject, limits: Limits) -> list[Circuit]:
    """One circuit or, if it has don't-cares, one for each way to fill them. Raises Unmodelled."""
    texts = fill_dont_cares(as_simulated(reference.code.text, keep_hints=False))
    return [_circuit(reference, text, limits) for text in texts]


def doubts(subject: Subject) -> list[Diagnostic]:
    """A proof about the circuit counts for the source only if there are none."""
    text = subject.code.text
    design = elaborate(text, subject.top, {}, subject.file)
    found = [*hazards(design), *races(design)]
    dropped = [(token.start, token.name) for token in tokens(text) if token.name.startswith(_SIDE_EFFECTS)]
    dropped += [(text.index(_HIDDEN), "what follows translate_off")] if _HIDDEN in text else []
    return found + [
        Diagnostic("warning", f"synthesis leaves out {what}", subject.file, line_of(text, offset))
        for offset, what in dropped
    ]


def _circuit(subject: Subject, text: str, limits: Limits) -> Circuit:
    for error in elaborate(text, subject.top, {}, subject.file).errors:
        raise Unmodelled(error.sentence)
    try:
        read = reading(replace(subject.code, text=text), subject.top, {}, file=subject.file, memories=False)
    except SourceError as error:
        raise Unmodelled(str(error)) from None
    with scratch(read.files) as folder:
        done = yosys.run_script(folder, render("checks/compare/templates/circuit.ys.j2", read=read.script), limits)
        if done.ok:
            return Circuit((folder / "netlist.json").read_bytes())
    if done.limit:
        raise Unmodelled(f"Yosys {done.limit}")
    found = next(iter(yosys.errors(done.output)), Diagnostic("error", "it crashed"))
    raise Unmodelled(replace(found, message=f"Yosys cannot read it: {found.message}").sentence)
