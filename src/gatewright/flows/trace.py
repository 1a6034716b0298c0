"""`trace`: why an output is wrong."""

from pyslang.syntax import SyntaxKind

from gatewright.checks.compare.check import witness_of
from gatewright.checks.preprocess import load_design
from gatewright.checks.trace.answer import Diagnosis, Question, Suspect
from gatewright.core.contract import Candidate
from gatewright.core.evidence import Cause
from gatewright.flows.assess import Assessor
from gatewright.hdl.influence import depends_on
from gatewright.hdl.interface import interface
from gatewright.hdl.lex import line_of
from gatewright.hdl.syntax import find, names_in, parse, span

__all__ = ["Diagnosis", "Question", "Suspect", "diagnose"]


def diagnose(assessor: Assessor, candidate: Candidate, question: Question = Question()) -> Diagnosis:  # noqa: B008
    """Empty, but for its text, if the design passes or does not run. A bad question is answered in the text."""
    found = assessor.assess(candidate)
    failed = next((each for each in found.evidence if each.cause in (Cause.MISMATCH, Cause.WATCHDOG)), None)
    if failed is None or found.top is None:
        return Diagnosis(text="There is no failing run to trace.")
    unit = load_design(assessor.checker, assessor.contract, candidate.sources, assessor.oracle.private)
    text, witness = unit.code.text, witness_of(failed)
    tree, ports = parse(text), interface(text, found.top)
    outputs = witness.outputs if witness else [p.name for p in (ports.ports if ports else ()) if p.direction != "input"]
    kinds = (SyntaxKind.AssignmentExpression, SyntaxKind.NonblockingAssignmentExpression, SyntaxKind.Declarator)
    wanted, scores = {question.signal} if question.signal else set(outputs), dict[int, float]()
    for depth in range(question.depth or 8):
        for node in find(tree.root, *kinds):
            if node.kind == SyntaxKind.Declarator:
                writes = {node.name.valueText} if node.initializer else set()
            else:
                writes = set(names_in(text, node.left))
            if writes & wanted:
                scores.setdefault(line_of(text, span(node)[0]), 1 / (1 + depth))
                wanted |= depends_on(text, node)
    suspects = tuple(Suspect(*unit.place(line), score) for line, score in sorted(scores.items(), key=lambda e: -e[1]))
    lines = text.split("\n")
    listing = ["{}:{}: {}".format(*unit.place(line), lines[line - 1].strip()) for line in list(scores)[:30]]
    return Diagnosis(
        suspects=suspects,
        output=witness.outputs[0] if witness else None,
        time=len(witness.steps) - 1 if witness else None,
        unit="step" if witness else None,
        text="\n".join(["Lines that the wrong outputs depend on:", *listing]),
    )
