"""Compare a design with the contract's reference under each parameter set, and sum up the evidence."""

from collections.abc import Sequence

from gatewright.checks.checker import Checker
from gatewright.checks.compare.check import AGREEING, Compare
from gatewright.checks.compile import Compile
from gatewright.checks.netlist import elaborate
from gatewright.core.contract import Parameters
from gatewright.core.errors import InputError
from gatewright.core.evidence import Basis, Evidence, Status
from gatewright.core.record import replace
from gatewright.core.source import Code
from gatewright.flows.oracle import Oracle
from gatewright.hdl.interface import describe, interface
from gatewright.hdl.syntax import outline
from gatewright.hdl.unit import DESIGN, REFERENCE, locate

_WORST_FIRST = (Status.ERROR, Status.FAIL, Status.INFRASTRUCTURE_ERROR, Status.UNKNOWN, Status.PASS)


def require_sound_reference(checker: Checker, oracle: Oracle) -> None:
    """Raises InputError, so that a broken reference is never held against a design."""
    text = oracle.reference.text
    if oracle.golden is None:
        roots = ", ".join(outline(text).roots) or "none"
        raise InputError(f"name the reference's top module with --top; those that nothing instantiates: {roots}")
    found = locate(checker.one(Compile(text, oracle.golden)), {DESIGN: oracle.units[REFERENCE]})
    if found.status is Status.FAIL:
        raise InputError(f"the reference does not compile: {found.diagnostics[0].sentence}")
    if found.status is not Status.PASS:
        raise InputError(f"the reference cannot be used: {found.summary}")
    for parameters in oracle.contract.parameters:
        if interface(text, oracle.golden, parameters) is None:
            raise InputError(f"the reference '{oracle.golden}' does not take {describe(parameters)}")
        errors = elaborate(text, oracle.golden, parameters).errors
        if errors and not elaborate(text, oracle.golden, {}).errors:
            raise InputError(f"the reference does not compile with {describe(parameters)}: {errors[0].message}")


def compare(checker: Checker, oracle: Oracle, design: Code, top: str, sets: Sequence[Parameters]) -> Evidence:
    """It passes only if there is a proof for every set."""
    assert oracle.golden
    rules, seed = oracle.contract.inputs, oracle.contract.seed
    found = checker.many([Compare(design, top, oracle.reference, oracle.golden, each, rules, seed) for each in sets])
    worst = min(found, key=lambda each: (_WORST_FIRST.index(each.status), AGREEING in each.figures))
    if worst.status is Status.PASS:
        worst = replace(worst, summary="; ".join(each.summary for each in found))
    return replace(worst, seconds=round(sum(each.seconds for each in found), 3))


def accept_simulation(evidence: Evidence) -> Evidence:
    """Let it pass if only the proof is missing."""
    return replace(evidence, status=Status.PASS, cause=None) if AGREEING in evidence.figures else evidence


def basis_of(evidence: Evidence) -> Basis | None:
    """A difference is always one that the simulator showed."""
    if evidence.status is Status.PASS and AGREEING not in evidence.figures:
        return Basis.PROOF
    return Basis.SIMULATION if evidence.status is Status.PASS or "witness.json" in evidence.artifacts else None
