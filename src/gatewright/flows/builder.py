"""The search of `build`: its strategies, its score and its gate."""

import dataclasses
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from gatewright.agents.coder import write_design
from gatewright.agents.modeller import write_c_model
from gatewright.agents.repairer import repair_design
from gatewright.checks.checker import Checker
from gatewright.core.contract import Candidate, Contract
from gatewright.core.errors import InputError
from gatewright.core.evidence import Cause, Evidence, Status
from gatewright.core.record import Record
from gatewright.core.source import Source
from gatewright.flows import planning
from gatewright.flows.assess import Assessment
from gatewright.flows.attempts import FOCUSES, NEVER_DELIVERED, RAN, assess, progress, require_spec
from gatewright.flows.codebase.assessor import CONVENTIONS, CodebaseAssessor
from gatewright.flows.codebase.revision import Revision
from gatewright.flows.codebase.terms import Codebase
from gatewright.flows.debugging import Debugging, oracle_files
from gatewright.flows.feedback import feedback
from gatewright.flows.guide import guide
from gatewright.flows.search import Quest, Strategy, Version
from gatewright.flows.step import Step
from gatewright.models.model import Model

STRATEGIES = ("repair", "direct", "c_model", "repair", "repair")  # as they are dealt to a round's slots
PARTS = (*planning.PARTS, "debugger")
_ESCALATION = 3  # the first round in which the costly strategies are dealt

Attempt = Version[Assessment]


class Parts(Record, frozen=True):
    """The parts of planning and debugging that are used from the start, and those that are never used."""

    force: tuple[str, ...] = ()
    without: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not set(PARTS).issuperset((*self.force, *self.without)):
            raise InputError(f"--force and --without take {', '.join(PARTS)}")
        for part in self.force:
            if needed := next((each for each in (part, *planning.NEEDS.get(part, ())) if each in self.without), None):
                raise InputError(f"--force {part} cannot be given with --without {needed}")


class Judged(Record, frozen=True):
    """An assessment, held to what `build` asks beyond it."""

    status: Status
    summary: str
    deliverable: bool = False


class Builder:
    """One contract's strategies, score and gate. It writes no file, so a campaign can hold many in one run."""

    def __init__(self, checker: Checker, contract: Contract, codebase: Codebase = Codebase()) -> None:  # noqa: B008
        """Raises InputError for a broken oracle, before any model is asked."""
        assert contract.spec
        require_spec(contract.spec)
        self._assessor = assessor = CodebaseAssessor(checker, contract, codebase)
        self._has_oracle = bool(contract.testbench or contract.reference)
        self._brief = assessor.brief()
        self.revision = Revision(assessor, self._brief) if codebase.old else None
        # Messages are told apart by their file's name, so the design cannot have an oracle's.
        self._oracle_files = oracle_files(assessor)
        self._file = codebase.old.name if codebase.old else f"{_stem(assessor.top)}.sv"
        while self._file in (*self._oracle_files, *(each.name for each in codebase.existing)):
            self._file = f"new_{self._file}"

    def quest(
        self,
        strategies: Sequence[str] = STRATEGIES,
        watch: Callable[[Step], None] = lambda step: None,
        parts: Parts = Parts(),  # noqa: B008
    ) -> Quest[Assessment]:
        return Quest(
            strategies=self._strategies(strategies, parts),
            plans=FOCUSES,
            evaluate=partial(assess, self._assessor),
            verdict=lambda found: (self.judge(found).status, self.judge(found).summary),
            score=self._score,
            gate=lambda version: self.judge(version.found).deliverable,
            futile=self._futile,
            watch=watch,
            guide=guide(self._assessor.checker.run, "design", self._brief.spec, self._told),
        )

    def judge(self, found: Assessment) -> Judged:
        synthesis, lint = found.stage("synthesise"), found.stage("lint")
        untested = not self._has_oracle and synthesis is not None and synthesis.status is not Status.NOT_RUN
        if not (found.status is Status.PASS or untested) or synthesis is None or lint is None:
            return Judged(found.status, found.summary)
        passed = f"{found.summary.partition(', but')[0]}, but"
        if synthesis.status is not Status.PASS:
            return Judged(synthesis.status, f"{passed} {synthesis.summary}")
        if unfit := next((each for each in lint.diagnostics if each.rule in NEVER_DELIVERED), None):
            return Judged(Status.FAIL, f"{passed} {unfit.message}")
        if lint.status is not Status.PASS:
            return Judged(Status.UNKNOWN, f"{passed} lint did not finish: {lint.summary}")
        if (conventions := found.stage(CONVENTIONS)) and conventions.status is not Status.PASS:
            return Judged(conventions.status, f"{passed} {conventions.summary}")
        if untested:
            summary = "unconfirmed: the design compiles and synthesises, but nothing has tested what it does"
            return Judged(Status.UNKNOWN, f"{summary}; give --testbench or --reference", deliverable=True)
        return Judged(Status.PASS, found.summary, deliverable=True)

    def file(self, attempt: Attempt, mark: str) -> tuple[str, bytes]:
        """The name and content to deliver."""
        name = Path(self._file if self.revision else f"{_stem(attempt.found.top)}.sv")
        return f"{name.stem}{mark}{name.suffix}", self._assessor.as_saved(attempt.candidate.sources[0].text)

    def named(self, attempt: Attempt) -> Candidate:
        """Under the name that it is delivered with."""
        return Candidate((Source(self.file(attempt, "")[0], attempt.candidate.sources[0].text),))

    def _strategies(self, names: Sequence[str], parts: Parts) -> list[Strategy[Assessment]]:
        """A forced part takes the place of its cheap rival. Otherwise it waits, and a plan is paid for only once."""
        writer = planning.Planning(self._brief, self._compile_errors, parts.without)
        debugging = Debugging(self._assessor, self._brief, lambda found: self.judge(found).deliverable)
        plan = Strategy[Assessment]("plan", lambda model, parent, focus: self._candidate(writer.write(model)))
        debug = Strategy("debug", debugging.debug, needs_parent=True)
        plans, debugs = not set(parts.force).isdisjoint(planning.PARTS), "debugger" in parts.force
        dealt = {
            "direct": plan if plans else Strategy("direct", self._direct),
            "c_model": plan if plans else Strategy("c_model", self._by_c_model),
            "repair": debug if debugs else Strategy("repair", self._repair, needs_parent=True),
        }
        if self.revision:
            dealt |= dict.fromkeys(("direct", "c_model"), Strategy("revise", self.revision.propose))
            dealt |= {} if debugs else {"repair": Strategy("repair", self.revision.propose, needs_parent=True)}
        late = []
        if tuple(names) == STRATEGIES and not (plans or self.revision) and "planner" not in parts.without:
            late.append(dataclasses.replace(plan, rounds=range(_ESCALATION, _ESCALATION + 1)))
        if tuple(names) == STRATEGIES and not debugs and "debugger" not in parts.without:
            late.append(dataclasses.replace(debug, rounds=debug.rounds[_ESCALATION:]))
        return [*late, *(dealt[name] for name in names)]

    def _direct(self, model: Model, parent: Attempt | None, focus: str | None) -> Candidate | None:
        return self._candidate(write_design(model, self._brief, focus))

    def _by_c_model(self, model: Model, parent: Attempt | None, focus: str | None) -> Candidate | None:
        return self._candidate(write_design(model, self._brief, focus, write_c_model(model, self._brief)))

    def _repair(self, model: Model, parent: Attempt | None, focus: str | None) -> Candidate | None:
        assert parent
        told = self._told(parent.found)
        return self._candidate(repair_design(model, self._brief, parent.candidate.sources[0].text, told, focus))

    def _told(self, found: Assessment) -> list[str]:
        return feedback(found, self._file, self._oracle_files)

    def _candidate(self, text: str | None) -> Candidate | None:
        return None if text is None else Candidate((Source(self._file, text),))

    def _compile_errors(self, text: str) -> list[str]:
        found = assess(self._assessor, Candidate((Source(self._file, text),)))
        return self._told(found) if progress(found) < RAN else []

    def _score(self, found: Assessment) -> tuple[float, ...]:
        sound = all(each.cause is not Cause.UNSYNTHESISABLE for each in found.evidence)
        deliverable = self.judge(found).deliverable
        size = self._assessor.edit_sizes.get(found.candidate, 0) * deliverable
        return deliverable, found.status is Status.PASS, progress(found), sound, -size

    def _futile(self, tried: Sequence[Attempt]) -> str | None:
        """A second opinion tells a design that upsets its testbench from a testbench that can judge none."""
        ran = [attempt.found for attempt in tried if attempt.score[2] == RAN]
        if len(ran) >= 2 and all(any(map(self._is_beyond_repair, found.evidence)) for found in ran):
            return "no attempt could be judged"
        return None

    def _is_beyond_repair(self, evidence: Evidence) -> bool:
        in_design = any(each.file == self._file for each in evidence.diagnostics)
        return evidence.cause is Cause.UNREADABLE or (evidence.cause is Cause.UNSUPPORTED and not in_design)


def _stem(top: str | None) -> str:
    """An escaped name, which a model may have chosen, can hold a path."""
    return top if top and top.isidentifier() and len(top) < 200 else "design"
