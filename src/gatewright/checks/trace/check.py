"""The check: record a failing run, and say what stands behind its first wrong output."""

import time

from msgspec import json

from gatewright.checks.base import Check
from gatewright.checks.compare.check import Compare
from gatewright.checks.compare.witness import Witness
from gatewright.checks.engines import Engine
from gatewright.checks.simulate import Simulate
from gatewright.checks.trace import on_reference
from gatewright.checks.trace.answer import Findings, Question
from gatewright.checks.trace.investigate import investigate
from gatewright.checks.trace.on_testbench import Recorder, UntraceableError
from gatewright.core.errors import InputError
from gatewright.core.evidence import Evidence, Limits, Status
from gatewright.tools import icarus, yosys
from gatewright.tools.install import Package
from gatewright.tools.process import scratch

_FINDINGS = "findings.json"


class Trace(Check, frozen=True):
    """For a design that `failed` has already run and admitted. It passes if it has findings: it judges nothing."""

    stage = "trace"

    failed: Simulate | Compare
    question: Question = Question()
    witness: Witness | None = None  # of the comparison
    golden: str | None = None  # the top module of the simulation's reference
    engine: Engine = "icarus"  # on which the simulation ran
    endless: bool = False  # the simulation went past a limit
    try_edits: bool = True

    def packages(self) -> tuple[Package, ...]:
        return (icarus.PACKAGE, yosys.PACKAGE)

    def run(self, limits: Limits) -> Evidence:
        deadline = time.monotonic() + limits.seconds / 2
        with scratch() as folder:
            try:
                if isinstance(self.failed, Compare):
                    assert self.witness
                    run = on_reference.record(self.failed, self.witness, limits, folder)
                else:
                    run = Recorder(self.failed, self.golden, self.engine, limits, folder).run(self.endless)
                found = investigate(run, self.question, deadline, try_edits=self.try_edits)
            except UntraceableError as error:
                return self.evidence(Status.UNKNOWN, str(error))
            except InputError as error:
                return self.evidence(Status.ERROR, str(error))
        return self.evidence(Status.PASS, "traced", artifacts={_FINDINGS: json.encode(found).decode()})


def findings_of(evidence: Evidence) -> Findings:
    return json.decode(evidence.artifacts[_FINDINGS], type=Findings)
