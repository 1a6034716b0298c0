"""Measure a testbench that a policy wrote: the gates first, then its campaign of faults."""

from collections.abc import Sequence
from copy import copy

from gatewright.agents.test_writer import testbench_in
from gatewright.checks.batches import OUT_OF_TIME
from gatewright.checks.census import CYCLES, Census
from gatewright.checks.checker import Checker
from gatewright.checks.compile import Compile
from gatewright.checks.grade.sample import Mutant
from gatewright.checks.preprocess import load_design
from gatewright.checks.variants import GROUP
from gatewright.core.contract import Contract
from gatewright.core.errors import BudgetError, InputError
from gatewright.core.evidence import Cause, Evidence, Status
from gatewright.core.record import Record, replace
from gatewright.core.run import Run
from gatewright.core.settings import Count
from gatewright.core.source import Code, Source
from gatewright.flows.grade import MUTANTS, with_short_proofs
from gatewright.flows.grading.grader import SEEDS, Grader
from gatewright.flows.grading.mutants import Fate, edits_of, sound
from gatewright.flows.oracle import Oracle
from gatewright.hdl.benches.black_box import trespass
from gatewright.hdl.editing.restyle import deferred, reordered
from gatewright.hdl.editing.switch import find_sites, switched
from gatewright.hdl.interface import top_of
from gatewright.hdl.syntax import rename_modules
from gatewright.hdl.unit import SourceError
from gatewright.learn.reward.mishap import mishap
from gatewright.models.exchange import Reply
from gatewright.rewards.composer import Campaign, Gate, Ruling

BUDGET = 50_000  # cycles, as `gatewright testbench` allows its own

_CLEAN_SECONDS = 10
_GATES = {
    Cause.MISMATCH: Gate.UNSOUND,
    Cause.UNREADABLE: Gate.VACUOUS,
    Cause.UNCHECKED: Gate.VACUOUS,
    Cause.UNSUPPORTED: Gate.MASKED,
}


class TestbenchTask(Record, frozen=True):
    design: str | None = None  # a correct one
    reference: str | None = None  # another, which a good testbench also passes
    top: str | None = None
    requirements: tuple[str, ...] = ()
    suite: tuple[str, ...] = ()  # the testbenches that the design already has
    budget: Count = BUDGET
    mutants: Count = MUTANTS
    seeds: Count = SEEDS


def measure_testbench(run: Run, task: TestbenchTask, reply: str) -> Ruling | Campaign:
    if not task.design:
        return Ruling(Gate.MASKED, "this row has no design")
    try:
        return _Examination(_brisk(run), task).of(reply)
    except Exception as error:
        return mishap(error)


def _brisk(run: Run) -> Run:
    """A testbench runs once for each mutant, so a slow one would hold up the whole batch."""
    view = copy(run)
    view.settings = with_short_proofs(run.settings.with_defaults(tool_timeout=_CLEAN_SECONDS))
    return view


class _Examination:
    """Raises InputError for a broken design. Once that is known to be sound, what goes wrong is the testbench's."""

    def __init__(self, run: Run, task: TestbenchTask) -> None:
        self._checker, self._task = Checker(run), task
        self._sources = [Source("design.sv", task.design or "")]
        self._design, self._top = self._correct(self._sources[0], "design")
        self._others: list[Code] = []
        if task.reference:
            code, top = self._correct(Source("reference.sv", task.reference), "reference")
            self._others.append(replace(code, text=rename_modules(code.text, {top: self._top})))

    def _correct(self, source: Source, role: str) -> tuple[Code, str]:
        try:
            code = load_design(self._checker, Contract(), [source]).code
            top = top_of(code.text, self._task.top)
        except SourceError as error:
            raise InputError(f"this row's {role} does not compile: {error}") from None
        if top is None:
            raise InputError(f"it is not plain which module of this row's {role} is its top; give `top`")
        if (found := sound(self._checker.one(Compile(code.text, top)))).status is not Status.PASS:
            raise InputError(f"this row's {role} cannot be used: {found.summary}")
        return code, top

    def of(self, reply: str) -> Ruling | Campaign:
        if (text := testbench_in(Reply("", "", reply))) is None:
            return Ruling(Gate.BROKEN, "the reply holds no finished testbench")
        # The design's own parameters are always among those proved, or a tiny instance would excuse most faults.
        testbench, seed = (Source("testbench.sv", text),), self._checker.run.settings.seed
        contract = Contract(testbench=testbench, parameters=({},), seed=seed)
        try:
            oracle = Oracle(self._checker, contract)
            if oracle.wanted != (self._top,):
                return Ruling(Gate.BROKEN, f"it must instantiate '{self._top}', and declare every other module itself")
            if refusal := trespass(oracle.testbench.text):
                return Ruling(Gate.TAMPERING if refusal.cheats else Gate.BROKEN, refusal.reason)
            grader = Grader(self._checker, contract, self._sources)
        except (InputError, SourceError, BudgetError) as error:
            return Ruling(Gate.MASKED if str(error) == OUT_OF_TIME else Gate.BROKEN, str(error))
        if grader.control.status is not Status.PASS:
            return _refused(grader.control)
        return self._campaign(grader, oracle)

    def _campaign(self, grader: Grader, oracle: Oracle) -> Campaign:
        sample = grader.catalogue()[: self._task.mutants]
        grader.objection(sample, self._task.seeds)  # kills are judged under the first seed, which passes
        seeded = grader.findings.seeded.values() if grader.findings else ()
        rewritten = self._on_rewrites(oracle, sample)
        passes = [True, *(each.verdict.status is Status.PASS for each in seeded), *rewritten]
        judged = grader.judge(sample)
        killed = [each.mutant for each in judged if each.fate is Fate.KILLED]
        survived = [each.mutant for each in judged if each.fate is Fate.SURVIVED]
        if not all(rewritten):  # it may be noticing how mutants are built, and not what they do
            apart = self._failing(oracle, [self._with(each.edit.apply(self._design.text)) for each in killed])
            survived += [each for each, fails in zip(killed, apart, strict=True) if not fails]
            killed = [each for each, fails in zip(killed, apart, strict=True) if fails]
        found = Campaign(
            killed=frozenset(each.name.id for each in killed),
            survived=frozenset(each.name.id for each in survived),
            unresolved=sum(each.fate is Fate.UNRESOLVED for each in judged),
            mutants=len(judged),
            clean_runs=len(passes),
            clean_passes=sum(passes),
        )
        return self._counted(found, grader) if grader.control.engine == "icarus" else found

    def _on_rewrites(self, oracle: Oracle, sample: Sequence[Mutant]) -> list[bool]:
        """Whether it passes each equivalent design that the simulator can run."""
        text, edits = self._design.text, dict(enumerate(edits_of(sample[:GROUP]), 1))
        idle = switched(text, {number: edits[number] for number in find_sites(text, edits)})
        designs = [*map(self._with, sorted({reordered(text), deferred(text, self._top), idle} - {text})), *self._others]
        checks = [oracle.simulation(each, self._top, ("icarus",)) for each in designs]
        found = map(sound, self._checker.many([*checks, oracle.simulation(self._design, self._top, ("lowered",))]))
        unrun = (Cause.UNSUPPORTED, Cause.COMPILE, Cause.INTERFACE)
        return [each.status is Status.PASS for each in found if each.cause not in unrun]

    def _failing(self, oracle: Oracle, designs: Sequence[Code]) -> list[bool]:
        found = map(sound, self._checker.many([oracle.simulation(each, self._top) for each in designs]))
        return [each.cause in (Cause.MISMATCH, Cause.WATCHDOG) for each in found]

    def _counted(self, campaign: Campaign, grader: Grader) -> Campaign:
        """A testbench that upsets the counters earns nothing for these parts: to drop them would pay it."""
        census = sound(self._checker.one(Census(grader.bench, self._top, self._task.requirements)))
        spent = census.figures[CYCLES].value / self._task.budget if census.status is Status.PASS else 1
        wanted, checked = frozenset(self._task.requirements), frozenset(census.excerpt)
        return replace(campaign, requirements=wanted, checked=checked, spent=spent)

    def _with(self, text: str) -> Code:
        return replace(self._design, text=text)


def _refused(control: Evidence) -> Ruling:
    slow_build = control.cause is Cause.LIMIT and control.summary.startswith("Verilator")  # as nearly all of its are
    if slow_build or control.summary == OUT_OF_TIME:
        return Ruling(Gate.MASKED, control.summary)
    gate = _GATES.get(control.cause, Gate.BROKEN) if control.cause else Gate.BROKEN
    return Ruling(gate, "it fails the correct design: " * (gate is Gate.UNSOUND) + control.summary)
