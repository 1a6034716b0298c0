"""`testbench`: have a model write or strengthen a testbench, and score it on faults that it was never shown."""

from collections.abc import Callable
from typing import Unpack

from gatewright.checks.checker import Checker
from gatewright.checks.python_tests.gather import is_python
from gatewright.core.contract import Candidate
from gatewright.core.errors import InputError
from gatewright.core.evidence import Status
from gatewright.core.record import digest, replace
from gatewright.core.run import start_run
from gatewright.core.source import Paths, StrPath
from gatewright.flows.attempts import deliver_replies
from gatewright.flows.authoring.author import Author
from gatewright.flows.authoring.outcome import TestbenchResult, deliver
from gatewright.flows.grade import MOST_MUTANTS, with_short_proofs
from gatewright.flows.grading.grader import BrokenDesignError
from gatewright.flows.request import Arguments, read_request
from gatewright.flows.search import Schedule
from gatewright.flows.step import Step
from gatewright.models.choice import require_model
from gatewright.models.model import open_model
from gatewright.rewards.heads import load_predictor
from gatewright.tools import cocotb as cocotb_tool

ROUNDS, MUTANTS = 4, 100


def testbench(
    spec: StrPath,
    *,
    design: Paths = (),
    rounds: int = ROUNDS,
    width: int = 1,
    heads: StrPath | None = None,
    critic: bool = False,
    mutants: int = MUTANTS,
    cocotb: bool = False,
    watch: Callable[[Step], None] = lambda step: None,
    **arguments: Unpack[Arguments],
) -> TestbenchResult:
    """Write a testbench for `spec`, or improve a given `testbench`. With a `design`, it is graded in each round."""
    request = read_request(arguments, design, spec, project=False)
    settings, contract, schedule = (
        request.settings,
        request.contract,
        Schedule(rounds, width, widen=False, stop_early=False),
    )
    require_model(settings)
    if contract.reference:
        raise InputError("give the design to test with --design; a model is shown some of its lines")
    if any(map(is_python, contract.testbench)):
        raise InputError("only a Verilog testbench can be improved; `gatewright grade` scores cocotb tests")
    if not 1 <= mutants <= MOST_MUTANTS:
        raise InputError(f"--mutants must be from 1 to {MOST_MUTANTS}")
    if cocotb and not (request.design and cocotb_tool.version()):
        raise InputError("--cocotb needs --design, to try the translation on")
    if (width > 1 or critic) and not request.design:
        raise InputError("--width and --critic need --design, to plant faults in")
    if heads and width == 1:
        raise InputError("--heads chooses among the versions of a round, so it needs a --width above 1")
    predictor = load_predictor(heads) if width > 1 else None
    key = digest(
        "testbench",
        contract,
        request.design,
        schedule,
        mutants,
        cocotb,
        critic,
        predictor,
        settings.model,
        settings.base_url,
        settings.skills,
    )
    with start_run("testbench", with_short_proofs(settings), resume_key=key) as run, open_model(run) as model:
        run.record("contract", contract)
        run.record("design", Candidate(request.design))
        try:
            author = Author(Checker(run), contract, request.design, mutants)
        except BrokenDesignError as error:
            summary = f"nothing was delivered: {error}"
            return run.finish(TestbenchResult(status=Status.FAIL, summary=summary, usage=model.usage()))
        outcome = author.search(model, schedule, watch, predictor, critic=critic)
        found = deliver(author, outcome, model, cocotb=cocotb)
        usage = model.usage()
        summary = found.summary + " (the replies are recorded)" * usage.recorded
        return run.finish(replace(found, summary=summary, usage=usage, replies=deliver_replies(run, model)))
