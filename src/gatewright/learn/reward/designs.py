"""Measure the designs that a policy wrote."""

import re
from collections.abc import Sequence
from functools import lru_cache

from pyslang.syntax import SyntaxKind

from gatewright.bench.scoring import run_samples
from gatewright.bench.suites import rules_for
from gatewright.checks.base import toolchain
from gatewright.checks.batches import OUT_OF_TIME
from gatewright.checks.checker import Checker, threads
from gatewright.checks.compare.agreement import RIGHT, Agreement
from gatewright.checks.preprocess import load_design
from gatewright.checks.sample import NO_DESIGN, Judge, Sample, top_for
from gatewright.core.contract import Candidate, Contract, VerdictRules
from gatewright.core.evidence import Cause, Evidence, Status
from gatewright.core.record import Record, digest, replace
from gatewright.core.run import Run
from gatewright.core.source import Source
from gatewright.flows.assess import Assessor
from gatewright.flows.oracle import Oracle
from gatewright.hdl.guard import ENDINGS, TamperingError, guard
from gatewright.hdl.lex import words
from gatewright.hdl.reply import extract_design
from gatewright.hdl.syntax import find, parse, span
from gatewright.hdl.unit import SourceError
from gatewright.learn.reward.mishap import mishap
from gatewright.rewards.composer import Gate, Ruling

_GATES = {
    Cause.TAMPERING: Gate.TAMPERING,
    Cause.MISMATCH: Gate.MISMATCH,
    Cause.WATCHDOG: Gate.MISMATCH,
    Cause.UNREADABLE: Gate.MISMATCH,
    Cause.UNCHECKED: Gate.MISMATCH,  # it kept the checks from running, as by driving only x
    Cause.COMPILE: Gate.BROKEN,
    Cause.INTERFACE: Gate.BROKEN,
    Cause.LIMIT: Gate.BROKEN,  # were it masked, a policy could hang its way out of a low reward
}
_CHECKS_NOTHING = "the testbench has no recognisable check"
_ENDED = "ended the simulation"
_DRIVEN_TWICE = re.compile(r"testbench\.sv:\d+: .*Unable to assign to unresolved wires")
_WRONG = r"(?:mismatches|errors|failures)"
_TALLIES = (rf"{_WRONG}:? *(\d+) *(?:in|of|out of|/) *(\d+)", rf"(\d+) *(?:of|out of|/) *(\d+) +{_WRONG}")
_EMBEDDED = "reference_module"  # VerilogEval v1's testbenches hold their reference, under this name


class DesignTask(Record, frozen=True):
    """The texts that a design is held to. With both, the testbench decides."""

    testbench: str | None = None
    reference: str | None = None
    header: str | None = None
    top: str | None = None
    passes: str | None = None
    fails: str | None = None


class _Alike(Sample, frozen=True):
    """A policy comes back to a design with other prose, comments and layout, which must not cost another run.

    A line that its evidence names is therefore one of the first such reply.
    """

    def key(self) -> str:
        return digest(self.likeness() or super().key(), toolchain(self.packages()))


def measure_designs(run: Run, tasks: Sequence[DesignTask], replies: Sequence[str], *, partial: bool) -> list[Ruling]:
    """With `partial`, a mismatch also gets its agreement."""
    first = {task: at for at, task in reversed(list(enumerate(tasks)))}
    tested = sorted((at for at, task in enumerate(tasks) if task.testbench), key=lambda at: first[tasks[at]])
    samples = [_Alike(_judge(tasks[at], whole_runs=partial), replies[at], thorough=True) for at in tested]
    simulated = {tested[at]: found for at, found in run_samples(run, len(samples), lambda at, _: samples[at])}

    def finish(at: int) -> Ruling:
        try:
            found = _ruling(simulated.get(at) or _compared(run, tasks[at], replies[at]), replies[at])
            if partial and found.gate is Gate.MISMATCH:
                return replace(found, agreement=_tallied(found.reason) or _agreement(run, tasks[at], replies[at]))
        except Exception as error:
            return mishap(error)
        return found

    if len(tested) == len(tasks) and not partial:
        return list(map(finish, range(len(tasks))))
    with threads(run.settings.workers) as each:
        return each(finish, range(len(tasks)))


def _ruling(found: Evidence, reply: str) -> Ruling:
    if found.status is Status.PASS:
        return Ruling(Gate.ELIGIBLE, found.summary)
    if found.status not in (Status.FAIL, Status.UNKNOWN) or found.summary.startswith((OUT_OF_TIME, _CHECKS_NOTHING)):
        return Ruling(Gate.MASKED, found.summary)
    if found.cause is not Cause.MISMATCH and _ENDED in found.summary:  # its own `$fatal` can only fail a design
        forged = any(map(ENDINGS.fullmatch, words(extract_design(reply, None, None) or reply)))
        return Ruling(Gate.TAMPERING if forged else Gate.MISMATCH, found.summary)
    if found.cause is Cause.UNSUPPORTED and _DRIVEN_TWICE.search(found.summary):
        return Ruling(Gate.BROKEN, "the testbench assigns to a port that the design makes an output")
    otherwise = Gate.MISMATCH if found.status is Status.FAIL else Gate.MASKED
    return Ruling(_GATES.get(found.cause, otherwise) if found.cause else otherwise, found.summary)


@lru_cache(maxsize=256)
def _judge(task: DesignTask, *, whole_runs: bool) -> Judge:
    assert task.testbench
    rules = VerdictRules(task.passes, task.fails) if task.passes or task.fails else rules_for(task.testbench)
    reference = task.reference or (_module(task.testbench, _EMBEDDED) if rules.failure_signal else None)
    judge = Judge(
        Source("testbench.sv", task.testbench),
        Source("reference.sv", reference) if reference else None,
        top=task.top,
        header=task.header,
        rules=replace(rules, failure_signal=None) if whole_runs else rules,
    )
    return replace(judge, top=top_for(judge))


def _module(text: str, name: str) -> str | None:
    if name not in text:
        return None
    tree = parse(text)
    found = (each for each in find(tree.root, SyntaxKind.ModuleDeclaration) if each.header.name.valueText == name)
    return next((text[slice(*span(each))] for each in found), None)


def _contract(run: Run, task: DesignTask) -> Contract:
    testbench, reference = (
        (Source(f"{name}.sv", text),) if text else ()
        for name, text in (("testbench", task.testbench), ("reference", task.reference))
    )
    header = Source("header.sv", task.header) if task.header else None
    return Contract(top=task.top, header=header, testbench=testbench, reference=reference, seed=run.settings.seed)


def _compared(run: Run, task: DesignTask, reply: str) -> Evidence:
    if not task.reference:
        return Evidence("compare", Status.NOT_RUN, "this row has no testbench and no reference")
    assessor = Assessor(Checker(run), _contract(run, task))
    if (text := extract_design(reply, assessor.top or assessor.oracle.golden, task.header)) is None:
        return Evidence("compile", Status.FAIL, NO_DESIGN, Cause.COMPILE)
    sources = (Source("design.sv", text),)
    try:
        guard(load_design(assessor.checker, assessor.contract, sources).code.text)
    except SourceError as error:
        cause = Cause.TAMPERING if isinstance(error, TamperingError) else Cause.COMPILE
        return Evidence("compile", Status.FAIL, str(error), cause)
    found = assessor.decide(Candidate(sources))
    return next(each for each in found.evidence if each.status is found.status)


def _tallied(summary: str) -> float | None:
    """A design cannot print into the testbench's output, so its count of failures can be believed."""
    for found in filter(None, (re.search(pattern, summary, re.IGNORECASE) for pattern in _TALLIES)):
        if 0 < (wrong := int(found[1])) <= (samples := int(found[2])):
            return 1 - wrong / samples
    return None


def _agreement(run: Run, task: DesignTask, reply: str) -> float | None:
    if not task.reference:
        return None
    checker, contract = Checker(run), _contract(run, task)
    oracle = Oracle(checker, contract)
    top = oracle.top or oracle.golden
    if not (top and oracle.golden and (text := extract_design(reply, top, task.header))):
        return None
    design = load_design(checker, contract, [Source("design.sv", text)]).code
    right = checker.one(Agreement(design, top, oracle.reference, oracle.golden, seed=contract.seed)).figures.get(RIGHT)
    return right.value / right.out_of if right and right.out_of else None
