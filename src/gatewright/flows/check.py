"""`check`: lint, simulate or compare, and synthesise."""

from collections.abc import Sequence
from typing import Unpack

from msgspec import json

from gatewright.checks.checker import Checker
from gatewright.checks.python_tests.gather import is_python
from gatewright.core.contract import Candidate
from gatewright.core.errors import InputError
from gatewright.core.evidence import Evidence, Result
from gatewright.core.record import replace
from gatewright.core.run import Run, start_run
from gatewright.core.source import Paths
from gatewright.flows.assess import Assessor
from gatewright.flows.request import Arguments, read_request


class CheckResult(Result, frozen=True, kw_only=True):
    top: str | None
    evidence: tuple[Evidence, ...]  # each artifact is the path of a file in `out`


def check(files: Paths = (), *, thorough: bool = False, **arguments: Unpack[Arguments]) -> CheckResult:
    """Check the design in `files` against a `testbench`, a `reference` or both.

    With `thorough`, the testbench also runs on the synthesised netlist and on Verilator.
    """
    request = read_request(arguments, files)
    if not request.design:
        raise InputError("name the design's files, or a file list with -f")
    if not request.contract.testbench and (thorough or not request.contract.reference):
        raise InputError("--thorough needs --testbench" if thorough else "give --testbench or --reference")
    if thorough and any(map(is_python, request.contract.testbench)):
        raise InputError("--thorough needs a Verilog testbench: cocotb tests run only on Icarus Verilog")
    with start_run("check", request.settings) as run:
        assessor = Assessor(Checker(run), request.contract, request.design)
        found = assessor.assess(Candidate(request.design), thorough=thorough, crossings=True)
        evidence = deliver_evidence(run, found.evidence)
        return run.finish(
            CheckResult(status=found.status, basis=found.basis, summary=found.summary, top=found.top, evidence=evidence)
        )


def deliver_evidence(run: Run, evidence: Sequence[Evidence]) -> tuple[Evidence, ...]:
    """Write it to the output folder, and return it with each artifact's path in place of its text."""
    delivered = tuple(
        replace(each, artifacts={name: run.deliver(name, text) for name, text in each.artifacts.items()})
        for each in evidence
    )
    run.deliver("evidence.json", json.format(json.encode(delivered)).decode() + "\n")
    return delivered
