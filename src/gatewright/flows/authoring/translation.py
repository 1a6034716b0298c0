"""Have a finished testbench translated into cocotb, and score the translation on faults that no model has seen."""

from collections.abc import Sequence

from gatewright.agents.asking import Brief
from gatewright.agents.bench_writer import write_cocotb
from gatewright.checks.checker import Checker
from gatewright.checks.grade.sample import Mutant
from gatewright.checks.python_tests.with_runner import Cocotb, Harness
from gatewright.core.errors import BudgetError
from gatewright.core.evidence import Cause, Status
from gatewright.core.record import Record
from gatewright.core.templates import render
from gatewright.flows.grading.mutants import sound
from gatewright.models.model import Model

TESTS, RUNNER = "cocotb_tests.py", "test_runner.py"

_ATTEMPTS = 3


class Translation(Record, frozen=True):
    files: dict[str, str]  # empty if no attempt passed the design
    summary: str
    score: float | None = None


def translate(
    checker: Checker, model: Model, brief: Brief, testbench: str, design: str, faults: Sequence[Mutant]
) -> Translation:
    """`design` is preprocessed, and `faults` are those of its mutants that are known to be real."""
    runner = render("checks/templates/cocotb_runner.py.j2", top=brief.top, module=TESTS[:-3], runner=RUNNER)

    def run(files: dict[str, str], text: str) -> Cocotb:
        env = {"DESIGN": "/code/design.sv"}
        return Cocotb(Harness(files, env, (RUNNER,), ("code/design.sv",), text), None, checker.run.settings.seed)

    attempt, fault = None, None
    for number in range(1, _ATTEMPTS + 1):
        try:
            attempt = write_cocotb(model.at(f"cocotb{number}"), brief, testbench, attempt, fault)
        except BudgetError as error:
            attempt, fault = None, str(error)
        if attempt is None:
            break
        files = {TESTS: attempt, RUNNER: runner}
        if (control := sound(checker.one(run(files, design)))).status is not Status.PASS:
            fault = f"it fails a design that the testbench passes: {control.summary}"
            continue
        found = checker.many([run(files, each.edit.apply(design)) for each in faults])
        killed = sum(sound(each).cause is Cause.MISMATCH for each in found)
        if killed:
            return Translation(files, f"in cocotb it notices {killed} of {len(found)}", killed / len(found))
        fault = "it notices none of the faults planted in the design"
    return Translation({}, f"no cocotb translation was accepted: {fault or 'no reply held one'}")
