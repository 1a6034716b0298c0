"""`fix`: the smallest repair that passes. Tools try first, and a model only if they find none."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Unpack

from gatewright.agents.asking import Brief
from gatewright.checks.checker import Checker
from gatewright.checks.compare.check import Compare
from gatewright.checks.preprocess import load_design
from gatewright.core.contract import Candidate
from gatewright.core.errors import InputError
from gatewright.core.evidence import Cause, Evidence, Result, Status
from gatewright.core.record import Record, digest, replace
from gatewright.core.run import Run, start_run
from gatewright.core.source import Paths, Source, StrPath
from gatewright.flows.assess import Assessment, Assessor
from gatewright.flows.attempts import (
    FOCUSES,
    NEVER_DELIVERED,
    RAN,
    assess,
    brings_in,
    deliver_patch,
    deliver_replies,
    deliver_source,
    is_deliverable,
    progress,
    require_spec,
)
from gatewright.flows.check import deliver_evidence
from gatewright.flows.debugging import Debugging, diff
from gatewright.flows.guide import guide
from gatewright.flows.repair.edit_search import EditSearch, Repair, trimmed, whole_contract
from gatewright.flows.repair.mending import mended
from gatewright.flows.repair.one_module import ModuleAssessor
from gatewright.flows.request import Arguments, read_request
from gatewright.flows.search import Quest, Schedule, Strategy, Version, search
from gatewright.flows.step import Step
from gatewright.models.choice import choose
from gatewright.models.exchange import Usage
from gatewright.models.model import open_model

_QUICK_PROOF = 3  # seconds to tell two repairs apart


class Alternative(Record, frozen=True):
    """Another repair that passes, and is not proved to behave as the delivered one."""

    diff: str
    differs: str | None  # how, if a trace shows it


class FixResult(Result, frozen=True, kw_only=True):
    design: str | None  # the path of the repaired file; of the first, if several were changed
    files: tuple[str, ...] = ()  # the whole repaired design: new files, and the user's own that were left alone
    attempt: str | None = None  # if nothing was delivered: the design as far as it was made to compile
    diff: str | None = None
    method: str | None = None  # "mend", "edit" or "model": the last stage that was needed
    mends: tuple[str, ...] = ()
    edits_tried: int = 0
    alternatives: tuple[Alternative, ...] = ()
    equivalent: bool | None = None  # to the reference, if there is one and a proof or a trace says
    top: str | None
    evidence: tuple[Evidence, ...]
    usage: Usage
    replies: str | None = None


def fix(
    files: Paths = (),
    *,
    spec: StrPath | None = None,
    module: str | None = None,
    max_edits: int = 6000,
    search_time: float = 120,
    rounds: int = 3,
    width: int = 2,
    watch: Callable[[Step], None] = lambda step: None,
    **arguments: Unpack[Arguments],
) -> FixResult:
    """Repair the design in `files` until it passes a `testbench`, a `reference` or both. The files are not changed.

    With `module`, nothing outside that module is edited.
    """
    request = read_request(arguments, files, spec)
    settings, contract, schedule = request.settings, request.contract, Schedule(rounds, width)
    if not request.design:
        raise InputError("name the design's files, or a file list with -f")
    if not (contract.testbench or contract.reference):
        raise InputError("give --testbench or --reference")
    if max_edits < 0 or not search_time > 0:
        raise InputError("--max-edits must not be negative, and --search-time must be above 0")
    if contract.spec:
        require_spec(contract.spec)
    asks = choose(settings).kind != "none"
    key = digest("fix", request.design, contract, module, schedule, settings.model, settings.base_url)
    with start_run("fix", settings, resume_key=key) as run:
        given = (Checker(run), contract, request.design)
        job = _Job(ModuleAssessor(*given, module) if module else Assessor(*given), Candidate(request.design), watch)
        job.mend()
        if max_edits:
            job.edit(max_edits, search_time)
        if asks:
            job.ask(schedule)
        return run.finish(job.deliver())


class _Job:
    """Each stage does nothing once there is a repair."""

    def __init__(self, assessor: Assessor, original: Candidate, watch: Callable[[Step], None]) -> None:
        self._assessor, self._original, self._watch = assessor, original, watch
        self._run = assessor.checker.run
        self._start, self._found = original, whole_contract(assessor, original)
        self._repairs: list[Repair] = []
        self._mends: list[str] = []
        self._method: str | None = None
        self._stopped: str | None = None
        self._replies: str | None = None
        self._tried, self._usage = 0, Usage.of("none", [])
        self._report("0.1", "check", self._found.summary, self._found.status)
        self._accept_start()

    @property
    def _is_open(self) -> bool:
        """An oracle that can judge nothing would not know a repair."""
        decisive = self._found.stage("synthesise") if self._found.status is Status.PASS else self._found
        unjudged = decisive is not None and decisive.status is Status.UNKNOWN and not self._fails_to_end
        return not self._repairs and not unjudged

    @property
    def _is_late(self) -> bool:
        return time.time() >= self._run.deadline

    @property
    def _fails_to_end(self) -> bool:
        hangs = (
            each.stage == "simulate" and each.cause in (Cause.WATCHDOG, Cause.LIMIT) for each in self._found.evidence
        )
        return any(hangs)

    def mend(self) -> None:
        if self._is_open and progress(self._found) < RAN:
            candidate, reasons = mended(self._assessor, self._original)
            if reasons and progress(found := assess(self._assessor, candidate)) > progress(self._found):
                self._start, self._found, self._mends, self._method = candidate, found, reasons, "mend"
                self._report("0.2", "mend", f"{'; '.join(reasons)}: {found.summary}", found.status)
                self._accept_start()

    def edit(self, most: int, seconds: float) -> None:
        if self._is_open and progress(self._found) == RAN and self._found.status is not Status.PASS:
            self._report("0.3", "edit", "tracing the failure")
            edits = EditSearch(self._assessor, self._start, self._found)
            self._repairs = edits.run(
                most, seconds, lambda tried: self._report("0.3", "edit", f"{tried:,} edits tried")
            )
            self._tried, self._method = edits.tried, "edit"
            status = Status.PASS if self._repairs else Status.FAIL
            self._report("0.3", "edit", f"{edits.tried:,} edits tried; repairs found: {len(self._repairs)}", status)

    def ask(self, schedule: Schedule) -> None:
        if not self._is_open or self._is_late:
            return
        self._found, spec = assess(self._assessor, self._start), self._assessor.contract.spec
        debugging = Debugging(self._assessor, Brief(spec.text if spec else ""), self._accepts)
        subject = spec.text if spec else "\n".join(each.text for each in debugging.own(self._original))
        quest: Quest[Assessment] = Quest(
            strategies=[Strategy("debug", debugging.debug, needs_parent=True)],
            plans=FOCUSES,
            evaluate=lambda candidate: assess(self._assessor, candidate),
            verdict=self._verdict,
            score=lambda found: (self._accepts(found), found.status is Status.PASS, progress(found)),
            gate=lambda version: self._accepts(version.found),
            watch=self._record,
            guide=guide(self._run, "repair", subject, partial(debugging.told, self._start)),
        )
        with open_model(self._run) as model:
            outcome = search(quest, model, schedule, Version("0", self._start, self._found, quest.score(self._found)))
            self._usage, self._replies = model.usage(), deliver_replies(self._run, model)
        self._stopped, self._method = outcome.stopped, "model"
        passing = (each for each in outcome.ranked if self._accepts(each.found))
        self._repairs = sorted((self._repair(each.candidate, each.found) for each in passing), key=Repair.rank)

    def deliver(self) -> FixResult:
        run, original = self._run, self._original
        best = trimmed(self._assessor, self._start, self._repairs[0]) if self._repairs else None
        found = best.found if best else self._found if self._is_late else assess(self._assessor, self._start)
        result = FixResult(
            status=found.status,
            basis=found.basis,
            summary=found.summary,
            design=None,
            mends=tuple(self._mends),
            edits_tried=self._tried,
            top=found.top,
            evidence=deliver_evidence(run, found.evidence),
            usage=self._usage,
            replies=self._replies,
        )
        recorded = " (the replies are recorded)" * self._usage.recorded
        if best is None:
            attempt = _write(run, original.sources, self._start.sources, ".attempt")
            if found.status is Status.PASS and (synthesis := found.stage("synthesise")):
                result = replace(result, status=synthesis.status, basis=None)
            summary = f"nothing was delivered: {self._why_not()}; {found.summary}{recorded}"
            return replace(result, summary=summary, attempt=next(iter(attempt.values()), None))
        paths = _write(run, original.sources, best.candidate.sources, "") or {
            0: deliver_source(run, original.sources[0], original.sources[0], "")
        }
        change, alternatives = diff(original.sources, best.candidate.sources), self._alternatives(best)
        deliver_patch(run, "fix.diff", original.sources, best.candidate.sources)
        return replace(
            result,
            summary=_summary(best, change, alternatives) + recorded,
            design=next(iter(paths.values())),
            files=tuple(paths.get(file, source.name) for file, source in enumerate(original.sources)),
            diff=change,
            method=self._method,
            alternatives=alternatives,
            equivalent=best.equivalent,
        )

    def _accepts(self, found: Assessment) -> bool:
        """A model's repair may not bring in a fault that no test would show."""
        return is_deliverable(found) and not brings_in(NEVER_DELIVERED, self._found, found)

    def _verdict(self, found: Assessment) -> tuple[Status, str]:
        refused = found.status is Status.PASS and not self._accepts(found)
        return (Status.FAIL, f"not fit to deliver: {found.summary}") if refused else (found.status, found.summary)

    def _why_not(self) -> str:
        if self._is_late:
            return "the time ran out (--timeout)"
        if not self._is_open:
            return "the checks cannot tell whether the design is wrong"
        if self._method == "model":
            return (
                f"stopped because {self._stopped}"
                if self._stopped
                else "neither the tools nor the model found a repair"
            )
        tried = f"none of {self._tried:,} small edits repairs it" if self._tried else "the tools found no repair"
        return f"{tried}, and --model is none"

    def _alternatives(self, best: Repair) -> tuple[Alternative, ...]:
        """Once a reference confirms the repair, there is nothing left to choose."""
        assessor, contract, top = self._assessor, self._assessor.contract, best.found.top
        assert top
        others = [each.candidate for each in self._repairs[1:] if not best.equivalent]
        chosen, *codes = (
            load_design(assessor.checker, contract, each.sources, assessor.oracle.private).code
            for each in (best.candidate, *others)
        )
        found = []
        limits = replace(self._run.settings.limits, proof=min(self._run.settings.proof_timeout, _QUICK_PROOF))
        for candidate, code in zip(others, codes, strict=True):
            for parameters in assessor.parameter_sets(chosen.text, top):
                rival = Compare(code, top, chosen, top, parameters, contract.inputs, contract.seed)
                if (evidence := assessor.checker.one(rival, limits)).status is not Status.PASS:
                    differs = evidence.summary.replace("but should be", "where the delivered one gives")
                    change = diff(self._original.sources, candidate.sources, context=0)
                    found.append(Alternative(change, differs if evidence.status is Status.FAIL else None))
                    break
        return tuple(found)

    def _accept_start(self) -> None:
        if is_deliverable(self._found):
            self._repairs = [self._repair(self._start, self._found)]

    def _repair(self, candidate: Candidate, found: Assessment) -> Repair:
        return Repair.of(self._assessor, self._start, candidate, found)

    def _report(self, position: str, stage: str, summary: str, status: Status | None = None) -> None:
        self._record(Step(position, stage, summary, status))

    def _record(self, step: Step) -> None:
        if step.status:
            self._run.record("step", step)
        self._watch(step)


def _summary(best: Repair, change: str, alternatives: Sequence[Alternative]) -> str:
    if not change:
        return f"there is nothing to repair: {best.found.summary}"
    body = [line[0] for line in change.split("\n") if line and not line.startswith(("+++ ", "--- "))]
    lines = max(body.count("+"), body.count("-"))
    summary = f"repaired by changing {lines} line{'s' * (lines != 1)}: {best.found.summary}"
    if best.equivalent is False:
        summary += ", but the repair still differs from the reference"
    if alternatives:
        summary += f"; {len(alternatives) + 1} different repairs pass, so the checks are too weak to choose among them"
    return summary


def _write(run: Run, old: Sequence[Source], new: Sequence[Source], mark: str) -> dict[int, str]:
    """The path of each file that was changed, by its place."""
    pairs = enumerate(zip(old, new, strict=True))
    return {
        file: deliver_source(run, before, after, mark) for file, (before, after) in pairs if before.text != after.text
    }
