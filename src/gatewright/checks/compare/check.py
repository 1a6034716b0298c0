"""The check: look for a proof or a difference, and believe neither until the simulator agrees."""

from collections.abc import Callable, Sequence

from msgspec import json

from gatewright.checks.base import Check
from gatewright.checks.compare import legal
from gatewright.checks.compare.bench import Response, Subject
from gatewright.checks.compare.drive import split
from gatewright.checks.compare.pair import LARGE, Pair, Trial
from gatewright.checks.compare.prove import Finding, Outcome, Prover
from gatewright.checks.compare.stimulus import marathon, stimulus
from gatewright.checks.compare.witness import Witness
from gatewright.checks.netlist import NotLoweredError, lower, specialised
from gatewright.core.contract import InputRules, Parameters
from gatewright.core.errors import InputError
from gatewright.core.evidence import Cause, Diagnostic, Evidence, Figure, Limits, Status
from gatewright.core.record import replace
from gatewright.core.source import Code
from gatewright.hdl.interface import Interface, describe, differences, interface
from gatewright.hdl.lex import tokens, words
from gatewright.hdl.scrutiny.dont_care import attributed_cases, without_hints, writes_z
from gatewright.hdl.syntax import has_syntax_errors, outline, rename_modules
from gatewright.hdl.unit import DESIGN, REFERENCE, SourceError
from gatewright.hdl.wiring import Use
from gatewright.tools import icarus, yosys
from gatewright.tools.install import Package

AGREEING = "agreeing_steps"  # a figure of evidence whose only lack is the proof

_FIRST_SECONDS = 1.5  # most proofs take less; the rest wait until simulation has had its turn
_SHORT_RUN, _LONG_RUN, _MARATHON = 600, 12_000, 200_000  # steps
_WORK = 20_000_000  # steps times gates, for a run
_SHRINKING_RUNS = 24
_EDIT_SECONDS = 4
_SOLVER_REACH, _LARGE_REACH = 3000, 40  # steps; it would not shorten a longer trace in time

_NOT_SHOWN = "their synthesised circuits can differ, but the simulator does not show it"
_UNDEFINED = (
    "for some inputs the reference's '{}' is an x or z that is not a written don't-care, as from a select out of "
    "range, a division by zero or an undriven net; rule those inputs out with --assume"
)
_UNINITIALISED = (
    "the reference has registers that nothing initialises, and the design has none that make it equal by starting at "
    "the same values"
)


class Compare(Check, frozen=True):
    """For two designs that `Compile` has passed. It passes only on proof.

    A difference leaves the artifacts `witness.json`, `witness.vcd` and `witness.sv`.
    """

    stage = "compare"

    design: Code
    top: str
    reference: Code
    reference_top: str
    parameters: Parameters = {}
    rules: InputRules = InputRules()
    seed: int = 0

    def packages(self) -> tuple[Package, ...]:
        return (icarus.PACKAGE, yosys.PACKAGE)

    def run(self, limits: Limits) -> Evidence:
        try:
            found = self._run(limits)
        except InputError as error:
            found = self.evidence(Status.ERROR, str(error))
        except SourceError as error:
            found = self.evidence(Status.FAIL, str(error), cause=Cause.INTERFACE)
        return replace(found, seed=self.seed)

    def _run(self, limits: Limits) -> Evidence:
        wanted = interface(self.reference.text, self.reference_top, self.parameters)
        if wanted is None:
            raise InputError(f"the reference '{self.reference_top}' does not take {describe(self.parameters)}")
        if not any(port.direction != "input" for port in wanted.ports):
            raise InputError(f"the reference '{self.reference_top}' has no outputs, so there is nothing to compare")
        legal.validate(self.rules, wanted)
        design, reference = (
            Subject(replace(code, text=specialised(code.text, top, self.parameters)), top, file)
            for code, top, file in ((self.design, self.top, DESIGN), (self.reference, self.reference_top, REFERENCE))
        )
        if _is_same_text(design, reference) and not outline(design.code.text).undefined:
            return self.evidence(Status.PASS, f"the same text as the reference{_in_force(wanted)}")
        if odd := next((port.name for port in wanted.ports if not port.width), None):
            summary = f"port '{odd}' is not a vector of bits; compare modules that wrap it"
            return self.evidence(Status.UNKNOWN, summary, cause=Cause.UNSUPPORTED)
        found = interface(design.code.text, design.top)
        if found and (said := differences(found, wanted)) and not has_syntax_errors(design.code.text):
            diagnostics = tuple(Diagnostic("error", each) for each in said)
            return self.evidence(Status.FAIL, "; ".join(said), cause=Cause.INTERFACE, diagnostics=diagnostics)
        verdict = _Comparison(self, pair := Pair(design, reference, wanted, self.rules, limits), wanted).decide()
        if verdict.status is Status.PASS and {"unique", "unique0"} & words(design.code.text):
            # Yosys drops a unique item that does what the default does, though it would win over a later one.
            plain = replace(design, code=replace(design.code, text=without_hints(design.code.text)))
            return _Comparison(self, Pair(plain, reference, wanted, self.rules, pair.limits), wanted).decide()
        return verdict


def witness_of(evidence: Evidence) -> Witness | None:
    return json.decode(text, type=Witness) if (text := evidence.artifacts.get("witness.json")) else None


class _Comparison:
    def __init__(self, check: Compare, pair: Pair, wanted: Interface) -> None:
        self._check, self._pair = check, pair
        self._in_force = _in_force(wanted)
        # A model may be told of a failure, so that names only the parameters that the contract sets.
        self._scope = f" (with {describe(check.parameters)})" * bool(check.parameters)
        self._prover: Prover | None = None
        self._outcome = Outcome.UNDECIDED
        self._objection: str | None = None  # a reason to think that agreement in simulation means little
        self._seen: list[str] = []  # the reference's outputs in every simulated step

    def decide(self) -> Evidence:
        """The cheapest way to an answer comes first, and simulation takes turns with the solver."""
        pair, drive, seed = self._pair, self._pair.drive, self._check.seed
        rows = stimulus(drive, seed, _SHORT_RUN)
        suits = not pair.obstacle and (pair.size > LARGE or attributed_cases(pair.design.code.text))
        if suits and (found := self._as_an_edit(rows)):
            return found
        self._prover = pair.prover()
        if found := self._solve(Prover.glance) or self._simulate(rows) or self._prove(_FIRST_SECONDS):
            return found
        unsure = pair.doubts
        if self._outcome is not Outcome.EQUAL or unsure:
            affordable = _WORK // pair.size
            found = self._simulate(stimulus(drive, seed + 1, max(_SHORT_RUN, min(_LONG_RUN, affordable))))
            if not found and drive.clocks and affordable > _LONG_RUN and not self._objection:
                found = self._simulate(marathon(drive, seed, min(_MARATHON, 4 * affordable)))
            if found := found or self._prove(pair.limits.proof - _FIRST_SECONDS):
                return found
        proved = self._outcome is Outcome.EQUAL and not unsure
        if proved and self._prover and not any(row.strip("x") for row in self._seen):
            proved = self._prover.compares_anything()
        return self._passed(bool(self._prover and self._prover.starts_equal)) if proved else self._unproved(unsure)

    def _as_an_edit(self, rows: Sequence[int]) -> Evidence | None:
        """What can be had without the graph for a full proof. A trace that the solver can shorten is left to it."""
        pair = self._pair
        trial = pair.simulate(rows)
        if trial.witness:
            deep = pair.size > LARGE and len(trial.witness.steps) > _LARGE_REACH
            return self._failed(self._shorten(trial)) if deep else None
        if self._trouble(trial) or not any(row.strip("x") for row in trial.expected.rows):
            return None
        if pair.in_lockstep(min(_EDIT_SECONDS, pair.limits.proof)):
            return self._passed(pair.keeps_power_up)
        hunted = pair.hunt(min(_EDIT_SECONDS, pair.limits.proof)) if pair.size > LARGE else None
        return self._failed(hunted) if hunted else None

    def _simulate(self, rows: Sequence[int]) -> Evidence | None:
        trial = self._pair.simulate(rows)
        self._seen += trial.expected.rows
        if not trial.witness:
            return self._trouble(trial)
        trial = self._shorten(trial)
        return self._misread(trial) or self._failed(trial)

    def _misread(self, trial: Trial) -> Evidence | None:
        """Icarus has faults too: a difference that a proof denies, and no x or glitch explains, decides nothing."""
        pair, witness = self._pair, trial.witness
        if not witness or witness.shortest or len(witness.steps) > _SHORT_RUN or not self._prover:
            return None
        last = witness.steps[-1]
        if any(last.design[name].strip("01") for name in witness.outputs) or pair.can_glitch:
            return None
        if pair.doubts or self._prover.confirms(trial.rows[: len(witness.steps)]):
            return None
        if self._outcome is Outcome.UNDECIDED:
            self._outcome = self._prover.decide(min(_FIRST_SECONDS, pair.limits.proof)).outcome
        if self._outcome is not Outcome.EQUAL:
            return None
        return self._check.evidence(
            Status.UNKNOWN,
            f"Icarus and Yosys read this code differently: the circuits are equal, but in Icarus {witness.sentence()}",
            cause=Cause.UNSUPPORTED,
            excerpt=tuple(witness.table()),
        )

    def _prove(self, seconds: float) -> Evidence | None:
        limits = self._pair.limits
        seconds = min(seconds, limits.proof, limits.seconds)
        return self._solve(lambda prover: prover.decide(seconds)) if seconds > 0 else None

    def _solve(self, ask: Callable[[Prover], Finding]) -> Evidence | None:
        """A failure, if the solver finds a difference and the simulator shows it."""
        if self._prover is None or self._outcome is not Outcome.UNDECIDED:
            return None
        finding = ask(self._prover)
        if finding.outcome is Outcome.DIFFERENT:
            trial = self._replay(finding)
            if trial.witness:
                return self._failed(trial)
            if trouble := self._trouble(trial):
                return trouble
            undefined = self._pair.undefined(trial)
            if undefined and self._pair.spread_dont_cares():
                self._prover = self._pair.prover(allow_undefined=self._prover.allows_undefined)
                return self._solve(ask)
            texts = (self._pair.design.code.text, self._pair.reference.code.text)
            alike = undefined and all(same for _, same in undefined) and not any(map(writes_z, texts))
            if alike and not self._prover.allows_undefined and not self._pair.has_steering_x():
                self._prover = self._pair.prover(allow_undefined=True)
                return self._solve(ask)
            self._objection = _UNDEFINED.format(undefined[0][0]) if undefined else _NOT_SHOWN
        elif finding.outcome is Outcome.UNINITIALISED and not all(self._prover.stuck.values()):
            self._objection = _UNINITIALISED
        self._outcome = finding.outcome
        return None

    def _replay(self, finding: Finding) -> Trial:
        pair = self._pair
        apart = _clocks_first(finding.rows, pair.drive.clock_mask)
        trial = pair.run(apart)
        if not trial.witness and (trial.actual.problem or trial.expected.problem):
            return trial
        if not trial.witness and apart != finding.rows:
            trial = pair.run(finding.rows)
        if not trial.witness:
            powered = pair.run(finding.rows, finding.power_up)  # it cannot name the registers of a rewritten design
            trial = trial if powered.actual.problem or powered.expected.problem else powered
        return replace(trial, witness=trial.witness and replace(trial.witness, shortest=finding.shortest))

    def _shorten(self, trial: Trial) -> Trial:
        """The solver's shortest trace, or else what is left after dropping ever smaller parts of this one."""
        assert trial.witness
        pair, rows = self._pair, trial.rows[: len(trial.witness.steps)]
        in_reach = self._outcome is Outcome.UNDECIDED and len(rows) <= _SOLVER_REACH
        finding = in_reach and self._prover and self._prover.shortest(len(rows))
        if finding and (replayed := self._replay(finding)).witness:
            return replayed
        size, start = len(rows) - 1, 0
        for _ in range(min(_SHRINKING_RUNS, _WORK // (pair.size * len(rows)))):
            if start + size >= len(rows):
                size, start = min(size, len(rows)) // 2, 0
            if not size:
                break
            fewer = [*rows[:start], *rows[start + size :]]
            if not fewer[0] & pair.drive.clock_mask and (shorter := pair.run(fewer)).witness:
                trial, rows = shorter, fewer[: len(shorter.witness.steps)]
            else:
                start += size
        return trial

    def _trouble(self, trial: Trial) -> Evidence | None:
        """Evidence that one side could not be simulated."""
        sides: list[tuple[str, Subject, Response, Status]] = [
            ("reference", self._pair.reference, trial.expected, Status.ERROR),
            ("design", self._pair.design, trial.actual, Status.FAIL),
        ]
        for side, subject, response, blame in sides:
            if response.problem is None:
                continue
            problem = response.problem
            if response.cause is Cause.COMPILE and (missing := outline(subject.code.text).undefined):
                problem = replace(problem, message=f"module '{missing[0]}' is not defined; add its file")
            status = blame if response.cause in (Cause.COMPILE, Cause.TAMPERING) else Status.UNKNOWN
            summary = f"the {side} cannot be simulated: {problem.sentence}"
            return self._check.evidence(status, summary, cause=response.cause, diagnostics=(problem,))
        return None

    def _passed(self, starts_equal: bool) -> Evidence:
        rules = self._check.rules
        limited = replace(rules, clocks=()) != InputRules()
        summary = "proved equivalent" + " on legal inputs" * limited + self._in_force
        if starts_equal:
            summary += ", if matching registers that nothing initialises start equal"
        return self._check.evidence(Status.PASS, summary, engine="abc", excerpt=tuple(self._pair.drive.describe()))

    def _failed(self, trial: Trial) -> Evidence:
        assert trial.witness
        witness = replace(trial.witness, parameters=self._check.parameters)
        summary, resets = witness.sentence() + self._scope, self._pair.drive.resets
        asserted = (step.inputs[each.name] == "01"[bool(each.active_high)] for each in resets for step in witness.steps)
        if resets and self._pair.drive.clocks and not any(asserted):
            summary += f", before any reset (--reset {resets[0].name} makes every run begin with one)"
        return self._check.evidence(
            Status.FAIL,
            summary,
            cause=Cause.MISMATCH,
            engine="icarus",
            excerpt=tuple(witness.table()),
            figures={"trace": Figure(len(witness.steps), "steps")},
            artifacts={
                "witness.json": json.encode(witness).decode(),
                "witness.vcd": witness.waveform(),
                "witness.sv": witness.testbench(self._pair.drive, self._check.top),
                **(self._lowered() if trial.actual.lowered else {}),
            },
        )

    def _lowered(self) -> dict[str, str]:
        """The design in a form that Icarus can run with the witness's testbench."""
        check = self._check
        try:
            return {"witness_design.sv": lower(check.design, [Use(check.top, check.parameters)], self._pair.limits)}
        except NotLoweredError:
            return {}

    def _unproved(self, unsure: Sequence[Diagnostic]) -> Evidence:
        pair, outcome, objection, seen = self._pair, self._outcome, self._objection, self._seen
        rows = [split(pair.drive.outputs, row) for row in set(seen)]
        for port in pair.drive.outputs:
            if not objection and not any(row[port.name].strip("x") for row in rows):
                objection = f"the reference never gave '{port.name}' a value in simulation"
        if objection:
            if objection is _NOT_SHOWN and unsure:
                objection += f": {unsure[0].sentence}"
            elif objection is _NOT_SHOWN and {"unique", "priority"} & words(pair.design.code.text):
                objection += "; look for a unique or priority case in the design that matches no item, or several"
            return self._check.evidence(
                Status.UNKNOWN, objection + self._scope, cause=Cause.UNSUPPORTED, diagnostics=tuple(unsure)
            )
        cause, reason = Cause.UNSUPPORTED, pair.obstacle
        if unsure:
            reason = unsure[0].sentence
        elif outcome is Outcome.UNINITIALISED:
            reason = (
                "part of a memory or register of the reference keeps its power-up value, with no match in the design"
            )
        elif outcome is Outcome.RACE:
            reason = "a register's input can change with its own clock edge, so its value depends on a race"
        elif self._prover:
            cause, reason = Cause.LIMIT, "the solver ran out of time (--proof-timeout, --tool-timeout)"
        count = len(seen)
        return self._check.evidence(
            Status.UNKNOWN,
            f"no difference in {count} simulated steps{self._scope}, but no proof: {reason}",
            cause=cause,
            engine="icarus",
            diagnostics=tuple(unsure),
            figures={AGREEING: Figure(count, "steps")},
            excerpt=tuple(pair.drive.describe()),
        )


def _in_force(wanted: Interface) -> str:
    return f" with {describe(wanted.parameters)}" * bool(wanted.parameters)


def _is_same_text(design: Subject, reference: Subject) -> bool:
    """Apart from layout, comments and the name of the top module."""
    texts = [rename_modules(each.code.text, {each.top: "gatewright_top"}) for each in (design, reference)]
    spellings = [[token.text for token in tokens(text.replace("/* synthesis", "synthesis"))] for text in texts]
    return spellings[0] == spellings[1] and design.code.data == reference.code.data


def _clocks_first(rows: Sequence[int], clocks: int) -> list[int]:
    """Easier to read: data that changes together with a rising clock changes in the step after instead."""
    apart = list(rows[:1])
    for row, following in zip(rows[1:], [*rows[2:], None], strict=False):
        if row & ~apart[-1] & clocks and (row ^ apart[-1]) & ~clocks:
            apart.append(apart[-1] & ~clocks | row & clocks)
            if following == row & ~clocks:
                continue
        apart.append(row)
    return apart
