"""`check --thorough`: second opinions on a simulation, from the synthesised netlist and from Verilator."""

from gatewright.checks.checker import Checker
from gatewright.checks.engines import Engine
from gatewright.core.evidence import Evidence, Status
from gatewright.core.record import replace
from gatewright.core.source import Code
from gatewright.flows.oracle import Oracle

_OTHERS: dict[Engine, str] = {"netlist": "the synthesised netlist", "verilator": "Verilator"}


def second_opinions(
    checker: Checker, oracle: Oracle, design: Code, top: str, verdict: Evidence
) -> tuple[Evidence, list[Evidence]]:
    """The verdict in their light, and their evidence. They can unsettle a pass, but never rescue a failure."""
    evidence = []
    others = checker.many([oracle.simulation(design, top, (engine,)) for engine in _OTHERS])
    for (engine, name), found in zip(_OTHERS.items(), others, strict=True):
        logs = {f"{engine}-{file}": text for file, text in found.artifacts.items()}
        evidence.append(replace(found, stage=engine, artifacts=logs))
        if {found.status, verdict.status} == {Status.PASS, Status.FAIL}:
            verdict = replace(verdict, summary=f"{verdict.summary}, but {name} disagrees: {found.summary}")
        elif verdict.status is Status.PASS and found.status is not Status.PASS:
            verdict = replace(verdict, summary=f"{verdict.summary}, but {name} could not confirm it: {found.summary}")
    confirmed = verdict.status is not Status.PASS or all(found.status is Status.PASS for found in others)
    return verdict if confirmed else replace(verdict, status=Status.UNKNOWN), evidence
