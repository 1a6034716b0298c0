"""A small grade of the testbench that a built design has passed, to say how much that pass is worth."""

import time
from copy import copy
from typing import TYPE_CHECKING

from gatewright.checks.checker import Checker
from gatewright.core.contract import Contract
from gatewright.core.errors import GatewrightError
from gatewright.core.evidence import Basis, Evidence, Figure, Status
from gatewright.core.record import replace
from gatewright.core.run import Run
from gatewright.core.source import Source, read_source
from gatewright.flows.grading.grader import Grader
from gatewright.flows.grading.mutants import count

if TYPE_CHECKING:
    from gatewright.flows.build import BuildResult

_MUTANTS, _SECONDS, _WEAK_BELOW = 24, 20, 0.8


def spot_graded(run: Run, contract: Contract, built: "BuildResult") -> "BuildResult":
    """It adds evidence, and a warning to the summary if the pass is weak. The status stays."""
    if built.design is None or built.basis is not Basis.TESTBENCH:
        return built
    brief = copy(run)
    brief.deadline = min(run.deadline, time.time() + _SECONDS)
    try:
        found = _grade(Grader(Checker(brief), contract, [Source(built.design, read_source(built.design).text)]))
    except GatewrightError as error:
        found = Evidence("grade", Status.NOT_RUN, str(error))
    warning = f"; but the pass is weak: {found.summary} (`gatewright grade` shows the rest)"
    summary = built.summary + warning * (found.status is Status.UNKNOWN)
    return replace(built, summary=summary, evidence=(*built.evidence, found))


def _grade(grader: Grader) -> Evidence:
    sample = grader.catalogue()[:_MUTANTS]
    if objection := grader.objection(sample, seeds=1):
        return Evidence("grade", Status.NOT_RUN, objection[1])
    counts = count(grader.estimate(sample))
    if counts.score is None or counts.unresolved > counts.total / 2:
        return Evidence("grade", Status.NOT_RUN, "too few faults could be planted and judged; run `gatewright grade`")
    return Evidence(
        "grade",
        Status.UNKNOWN if counts.score < _WEAK_BELOW else Status.PASS,
        f"the testbench noticed {counts.killed} of {counts.faults} planted faults",
        figures={"score": Figure(counts.killed, "faults", counts.faults)},
    )
