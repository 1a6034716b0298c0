"""Judge a model's reply in one check, so that all the work on it runs in a worker and is kept under one key."""

from functools import lru_cache
from pathlib import PurePath

from pyslang.syntax import SyntaxKind

from gatewright.checks.base import Check, execute
from gatewright.checks.engines import Engine
from gatewright.checks.preprocess import load_design
from gatewright.checks.simulate import Simulate
from gatewright.core.contract import Contract, VerdictRules
from gatewright.core.errors import BudgetError, GatewrightError
from gatewright.core.evidence import Cause, Evidence, Limits, Status
from gatewright.core.record import Record, digest, replace
from gatewright.core.source import Code, Source
from gatewright.hdl.benches.reports import LOOPS
from gatewright.hdl.guard import TamperingError
from gatewright.hdl.reply import extract_design
from gatewright.hdl.spelling import spelling
from gatewright.hdl.syntax import find, parse, rename_modules
from gatewright.hdl.unit import DESIGN, SourceError, Unit, locate
from gatewright.hdl.wiring import reference_top, wanted_modules
from gatewright.tools import icarus, yosys
from gatewright.tools.install import Package
from gatewright.tools.process import scratch

NO_DESIGN = "the reply holds no finished module"

Files = tuple[tuple[str, bytes], ...]

_LOOPS = (*LOOPS, SyntaxKind.LoopGenerate)
_ENGINES: tuple[Engine, ...] = ("icarus", "lowered")


class Judge(Record, frozen=True):
    """A testbench with all that it needs, and no path."""

    testbench: Source
    reference: Source | None = None
    files: Files = ()  # what these two include or read
    top: str | None = None
    header: str | None = None  # what a body alone is put under
    rules: VerdictRules = VerdictRules()


class Unrecorded(Record, frozen=True):
    """Runs the steps of a check whose own evidence is kept."""

    limits: Limits

    def one(self, check: Check) -> Evidence:
        return execute(check, self.limits)


class Sample(Check, frozen=True):
    stage = "simulate"

    judge: Judge
    reply: str | None  # None tries the judge's own reference
    thorough: bool = False  # also lower a design with nested loops, which can take a hundred times the usual

    def packages(self) -> tuple[Package, ...]:
        return (icarus.PACKAGE, yosys.PACKAGE)

    def family(self) -> Judge:
        return self.judge

    def likeness(self) -> str | None:
        top = top_for(self.judge)  # it tells which of a reply's modules is the design
        design = top and self.reply and _design_in(self.reply, top, self.judge.header)
        return digest(self.judge, self.thorough, spelling(design)) if design else None

    def run(self, limits: Limits) -> Evidence:
        try:
            return self._run(limits)
        except BudgetError as error:
            return self.evidence(Status.UNKNOWN, str(error), cause=Cause.LIMIT)

    def _run(self, limits: Limits) -> Evidence:
        try:
            blank = _simulation(self.judge, limits)
        except SourceError as error:
            return self.evidence(Status.ERROR, f"the testbench or reference does not compile: {error}")
        if self.reply is None:
            golden = reference_top(blank.testbench.text, blank.reference.text, blank.top)
            if not golden or not blank.top:
                return self.evidence(Status.ERROR, "it is not plain which module of the reference is to be tested")
            design = replace(blank.reference, text=rename_modules(blank.reference.text, {golden: blank.top}))
            return _brief(replace(blank, design=design).run(limits))
        text = _design_in(self.reply, blank.top, self.judge.header)
        if text is None:
            return self.evidence(Status.FAIL, NO_DESIGN, cause=Cause.COMPILE)
        name = f"design{PurePath(self.judge.testbench.name).suffix}"
        try:
            unit = load_design(Unrecorded(limits), Contract(), [Source(name, text)])
        except SourceError as error:
            found = refused(self, error)
            return replace(found, summary=found.summary.replace(f"{name}:", f"{DESIGN}:"))
        later = not self.thorough and _has_nested_loops(unit.code.text)
        found = _brief(replace(blank, design=unit.code, engines=_ENGINES[:1] if later else _ENGINES).run(limits))
        if later and found.cause is Cause.UNSUPPORTED:
            found = replace(found, status=Status.NOT_RUN)
        return locate(found, {DESIGN: _named(unit)}) if DESIGN in found.summary else found


def top_for(judge: Judge) -> str | None:
    """None if the testbench cannot be read, which a run will report."""
    try:
        return judge.top or _simulation(judge, Limits()).top
    except (SourceError, GatewrightError, OSError):
        return None


def refused(check: Check, error: SourceError) -> Evidence:
    if isinstance(error, TamperingError):
        return check.evidence(Status.FAIL, str(error), cause=Cause.TAMPERING)
    return check.evidence(Status.FAIL, f"the design does not compile: {error}", cause=Cause.COMPILE)


_design_in = lru_cache(maxsize=128)(extract_design)


@lru_cache(maxsize=256)  # a trainer comes back to its tasks
def _simulation(judge: Judge, limits: Limits) -> Simulate:
    """All but the design. The oracle is read as a design is, since a suite may be a stranger's."""
    with scratch(dict(judge.files)) as folder:
        testbench, reference = (
            load_design(
                Unrecorded(limits), Contract(), [replace(source, path=str(folder.resolve() / source.name))]
            ).code
            if source
            else Code()
            for source in (judge.testbench, judge.reference)
        )
    top = judge.top or next(iter(wanted_modules(testbench.text, reference.text)), None)
    return Simulate(Code(), testbench, reference, top, judge.rules, _ENGINES)


def _has_nested_loops(design: str) -> bool:
    tree = parse(design)
    return any(len(find(loop, *_LOOPS)) > 1 for loop in find(tree.root, *_LOOPS))


def _named(unit: Unit) -> Unit:
    return replace(unit, origins=tuple(replace(origin, file=DESIGN) for origin in unit.origins))


def _brief(found: Evidence) -> Evidence:
    """A million samples should not leave a million logs."""
    return Evidence(found.stage, found.status, found.summary, found.cause, engine=found.engine)
