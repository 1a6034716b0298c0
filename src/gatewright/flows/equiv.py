"""`equiv`: prove a design equal to a reference, or give a trace on which they differ."""

from typing import Unpack

from gatewright.checks.checker import Checker
from gatewright.checks.compare.check import witness_of
from gatewright.checks.compare.witness import Witness
from gatewright.core.contract import Candidate
from gatewright.core.errors import InputError
from gatewright.core.evidence import Evidence, Result
from gatewright.core.run import start_run
from gatewright.core.source import Paths, as_paths
from gatewright.flows.assess import Assessor
from gatewright.flows.check import deliver_evidence
from gatewright.flows.request import Arguments, read_request


class EquivResult(Result, frozen=True, kw_only=True):
    top: str | None
    witness: Witness | None
    evidence: tuple[Evidence, ...]  # each artifact is the path of a file in `out`


def equiv(design: Paths = (), golden: Paths = (), /, **arguments: Unpack[Arguments]) -> EquivResult:
    """Compare `design` with a reference, given second or as `reference`. It passes only on proof.

    A `testbench` is not run: it only adds the parameter sets that it uses.
    """
    arguments["reference"] = [*as_paths(golden), *as_paths(arguments.get("reference", ()))]
    request = read_request(arguments, design)
    if not request.design or not request.contract.reference:
        raise InputError("name a design and a reference: gatewright equiv DESIGN REFERENCE")
    with start_run("equiv", request.settings) as run:
        found = Assessor(Checker(run), request.contract, request.design).prove(Candidate(request.design))
        return run.finish(
            EquivResult(
                status=found.status,
                basis=found.basis,
                summary=found.summary,
                top=found.top,
                witness=witness_of(found.evidence[0]),
                evidence=deliver_evidence(run, found.evidence),
            )
        )
