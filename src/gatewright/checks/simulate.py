"""Run a design under the user's testbench, on a simulator that can run it faithfully."""

from msgspec import json

from gatewright.checks.base import Check
from gatewright.checks.blame import Blame, Fault
from gatewright.checks.engines import BlamedError, Engine, UnsupportedError, attempt
from gatewright.checks.trial import Bench, Trial
from gatewright.checks.verdict import Verdict
from gatewright.core.contract import VerdictRules
from gatewright.core.evidence import Cause, Diagnostic, Evidence, Limits, Status
from gatewright.core.record import digest, replace
from gatewright.core.source import Code
from gatewright.hdl.benches.plusargs import openings
from gatewright.hdl.guard import TamperingError
from gatewright.hdl.lex import words
from gatewright.hdl.scrutiny.hazards import (
    without_temporal_assertions,
)
from gatewright.hdl.separate import separate
from gatewright.hdl.spelling import spelling
from gatewright.hdl.syntax import has_syntax_errors, outline, rename_modules
from gatewright.hdl.unit import DESIGN, REFERENCE, TESTBENCH, SourceError, join
from gatewright.hdl.wiring import instantiates_reference, reference_top, wanted_modules
from gatewright.tools import cocotb_vpi, icarus, verilator, yosys
from gatewright.tools.install import Package

SKIPPED_ASSERTION = "assertion-not-run"
CASES = "cases.json"  # the artifact that lists cocotb tests

_PACKAGES = {"lowered": yosys.PACKAGE, "netlist": yosys.PACKAGE, "verilator": verilator.PACKAGE}
_NOT_FOR_VERILOG = ("seed=", "SEED=", "verilator+")  # a seed also takes effect unread
_controls: dict[str, Trial] = {}


class Simulate(Check, frozen=True):
    stage = "simulate"

    design: Code
    testbench: Code
    reference: Code = Code()
    top: str | None = None
    rules: VerdictRules = VerdictRules()
    engines: tuple[Engine, ...] = ("icarus", "lowered")  # a later one is tried only on what the earlier cannot run
    command: tuple[str, ...] = ()  # the user's own simulator
    occasion: str = ""  # nothing tells when that simulator changes, so its evidence serves only one run

    def packages(self) -> tuple[Package, ...]:
        return (icarus.PACKAGE, *(_PACKAGES[engine] for engine in self.engines if engine in _PACKAGES))

    def family(self) -> Code:
        return self.testbench

    def likeness(self) -> str:
        return digest(spelling(self.design.text), replace(self, design=replace(self.design, text="")))

    def run(self, limits: Limits) -> Evidence:
        if unread := self._unread_plusarg():
            return self.evidence(Status.ERROR, unread)
        obstacles: list[Diagnostic] = []
        for engine in self.engines:
            if engine == "lowered" and obstacles and obstacles[0].file in (TESTBENCH, REFERENCE):
                continue
            try:
                return self._on(engine, limits)
            except UnsupportedError as error:
                obstacles += error.diagnostics
            except BlamedError as error:
                return self._blamed(error.blame)
            except SourceError as error:
                cause = Cause.TAMPERING if isinstance(error, TamperingError) else Cause.COMPILE
                return self.evidence(Status.FAIL, str(error), cause=cause, diagnostics=(error.diagnostic,))
        advice = (
            ""
            if "verilator" in self.engines or cocotb_vpi.LAUNCH in self.testbench.data
            else "; try --simulator verilator"
        )
        summary = f"this is legal, but the simulator cannot run it: {obstacles[0].sentence.rstrip('.')}{advice}"
        return self.evidence(
            Status.UNKNOWN, summary, cause=Cause.UNSUPPORTED, diagnostics=tuple(dict.fromkeys(obstacles))
        )

    def _unread_plusarg(self) -> str | None:
        """With a misspelt plusarg the default test would run, and pass in the name of another."""
        given = self.testbench.data.get(icarus.PLUSARGS)
        if not given or self.command or cocotb_vpi.LAUNCH in self.testbench.data:  # these have readers of their own
            return None
        read = openings(each.text for each in (self.testbench, self.design, self.reference))
        for word in given.decode().split("\n"):
            if not word.startswith((*read, *_NOT_FOR_VERILOG)):
                known = ", ".join(f"+{each}" for each in read[:20]) or "none"
                name = "".join(word.partition("=")[:2])
                return f"nothing reads the plusarg +{name}; the testbench and the design read {known}"
        return None

    def _on(self, engine: Engine, limits: Limits) -> Evidence:
        bench, skipped = self.bench(self.design, engine)
        trial = attempt(bench, engine, limits)
        verdict = self._excused(trial, engine, limits) if trial.verdict.otherwise else trial.verdict
        if verdict.status is not Status.FAIL and (unchecked := [each for each in skipped if each.file != DESIGN]):
            raise UnsupportedError(*unchecked)
        own_errors = (line for line in trial.design_log.splitlines() if line.startswith("ERROR: "))
        warnings = [
            Diagnostic("warning", f"the design itself reports {line}", rule="design-error") for line in own_errors
        ]
        logs = {"simulation.log": trial.log, "design.log": trial.design_log}
        logs[CASES] = json.encode(trial.cases).decode() if trial.cases else ""
        return self.evidence(
            verdict.status,
            verdict.summary,
            cause=verdict.cause,
            diagnostics=(*skipped, *list(dict.fromkeys(warnings))[:5]),
            excerpt=verdict.excerpt,
            artifacts={name: text for name, text in logs.items() if text},
            engine=engine,
        )

    def bench(self, design: Code, engine: Engine) -> tuple[Bench, list[Diagnostic]]:
        """With a warning for each assertion that this engine will not run."""
        texts = {DESIGN: design.text, TESTBENCH: self.testbench.text}
        if instantiates_reference(self.testbench.text, self.reference.text, self.top):
            texts[REFERENCE] = self.reference.text
        skipped = []
        for name in texts if engine not in ("verilator", "command") else ():
            texts[name], lines = without_temporal_assertions(texts[name])
            message = "Icarus Verilog does not run concurrent or deferred assertions"
            skipped += [Diagnostic("warning", message, name, line, SKIPPED_ASSERTION) for line in lines]
        if engine == "lowered" and not {"assert", "$fatal", "$error"}.isdisjoint(words(texts[DESIGN])):
            message = "the design's own assertions do not run once it is lowered"
            skipped.append(Diagnostic("warning", message, DESIGN, 2, SKIPPED_ASSERTION))
        text, oracle = separate(texts.pop(DESIGN), join(texts))
        _require_modules(text, oracle)
        data = {**design.data, **self.testbench.data, **(self.reference.data if REFERENCE in texts else {})}
        return Bench(text, oracle, data, self.rules, self.command), skipped

    def _excused(self, trial: Trial, engine: Engine, limits: Limits) -> Verdict:
        """A run that was cut short stands only if the reference's run ends the same way, at the same time."""
        assert trial.verdict.otherwise
        wanted = self.top or next(iter(wanted_modules(self.testbench.text, self.reference.text)), "")
        golden = reference_top(self.testbench.text, self.reference.text, wanted)
        if golden is None:
            return trial.verdict
        stand_in = replace(self.reference, text=rename_modules(self.reference.text, {golden: wanted}))
        try:
            control = _control(self.bench(stand_in, engine)[0], engine, limits)
        except (SourceError, UnsupportedError, BlamedError):
            return trial.verdict
        endings = [each and replace(each, notes="") for each in (control.ending, trial.ending)]
        if control.verdict.otherwise and endings[0] == endings[1]:
            return trial.verdict.otherwise
        if control.verdict.status is Status.PASS:
            summary = f"{trial.verdict.summary.partition(';')[0]}, which does not happen with the reference"
            return replace(trial.verdict, status=Status.FAIL, summary=summary)
        return trial.verdict

    def _blamed(self, found: Blame) -> Evidence:
        status, cause, lead = {
            Fault.DESIGN: (Status.FAIL, Cause.COMPILE, "the design does not compile"),
            Fault.INTERFACE: (Status.FAIL, Cause.INTERFACE, "the design does not fit the testbench"),
            Fault.ORACLE: (Status.ERROR, Cause.COMPILE, "the testbench or reference does not compile"),
        }[found.fault]
        return self.evidence(
            status, f"{lead}: {found.diagnostics[0].sentence}", cause=cause, diagnostics=found.diagnostics[:20]
        )


def _control(bench: Bench, engine: Engine, limits: Limits) -> Trial:
    """The reference's own run, which every design under one testbench is held against."""
    key = digest(bench, engine)
    if (found := _controls.get(key)) is None:
        found = attempt(bench, engine, limits)
        if found.ending:  # no limit cut it off
            if len(_controls) >= 16:
                _controls.clear()
            _controls[key] = found
    return found


def _require_modules(design: str, oracle: str) -> None:
    wanted, offered = outline(oracle).undefined, outline(design).declared
    missing = [name for name in wanted if name not in offered]
    if not wanted and not has_syntax_errors(oracle):
        raise BlamedError(
            Blame(Fault.ORACLE, (Diagnostic("error", "it instantiates no module that it does not itself declare"),))
        )
    if missing and not has_syntax_errors(design) and not has_syntax_errors(oracle):
        fault = Fault.INTERFACE if len(missing) == len(wanted) else Fault.ORACLE
        message = f"it needs module '{missing[0]}', but the design declares {', '.join(map(repr, offered)) or 'none'}"
        raise BlamedError(Blame(fault, (Diagnostic("error", message),)))
