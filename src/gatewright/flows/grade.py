"""`grade`: plant small faults in a design, and report how many of them its testbench notices."""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Unpack

from msgspec import json

from gatewright.checks.checker import Checker
from gatewright.checks.grade.clean import Findings, Point
from gatewright.core.contract import Candidate
from gatewright.core.errors import InputError
from gatewright.core.evidence import Basis, Diagnostic, Evidence, Figure, Result, Status
from gatewright.core.record import Record, replace
from gatewright.core.run import Run, start_run
from gatewright.core.settings import Settings
from gatewright.core.source import Paths, StrPath
from gatewright.flows.check import deliver_evidence
from gatewright.flows.grading.grader import SEEDS, BrokenDesignError, Grader
from gatewright.flows.grading.mutants import Counts, Fate, Judgement, count, false_alarm_bound
from gatewright.flows.grading.waivers import Waiver, draft_waivers, read_waivers
from gatewright.flows.request import Arguments, read_request
from gatewright.hdl.benches.marks import find_marks
from gatewright.hdl.editing.catalogue import Family
from gatewright.hdl.unit import DESIGN, locate

MUTANTS, MOST_MUTANTS, MOST_SEEDS = 200, 100_000, 10_000
PROOF_SECONDS = 1.5


class Finding(Record, frozen=True):
    """One mutant: `before` and `after` are its whole line."""

    id: str
    file: str
    line: int
    family: Family
    before: str
    after: str
    fate: Fate
    why: str | None
    detail: str
    exposed_by: str | None = None  # the trace, in a sentence
    trace: tuple[str, ...] = ()  # and as a table
    waveform: str | None = None
    testbench: str | None = None  # one that replays the trace
    waived: str | None = None  # the reason


class GradeResult(Result, frozen=True, kw_only=True):
    score: float | None = None
    gate_score: float | None = None  # what `min_score` is held against
    mutants: Counts = Counts()
    possible: int = 0  # the mutants that the sample was drawn from
    families: dict[Family, Counts] = {}
    survivors: tuple[Finding, ...] = ()
    unresolved: tuple[Finding, ...] = ()
    idle_checks: tuple[str, ...] = ()  # each is FILE:LINE
    idle_tests: tuple[str, ...] = ()
    stale_waivers: tuple[Waiver, ...] = ()
    evidence: tuple[Evidence, ...] = ()


def grade(
    files: Paths = (),
    *,
    mutants: int = MUTANTS,
    min_score: float = 0,
    waivers: StrPath | None = None,
    seeds: int = SEEDS,
    **arguments: Unpack[Arguments],
) -> GradeResult:
    """Grade a `testbench` on up to `mutants` faults planted in the design in `files`."""
    request = read_request(arguments, files)
    if not request.design or not request.contract.testbench:
        raise InputError("name a design and its testbench: gatewright grade FILES --testbench FILE")
    if not (1 <= mutants <= MOST_MUTANTS and 1 <= seeds <= MOST_SEEDS):
        raise InputError(f"--mutants must be from 1 to {MOST_MUTANTS}, and --seeds from 1 to {MOST_SEEDS}")
    if not 0 <= min_score <= 1:
        raise InputError(f"--min-score {min_score:g}: expected a share from 0 to 1, such as 0.9")
    accepted = {} if waivers is None else read_waivers(waivers)
    with start_run("grade", with_short_proofs(request.settings)) as run:
        run.record("contract", request.contract)
        run.record("design", Candidate(request.design))
        try:
            grader = Grader(Checker(run), request.contract, request.design)
        except BrokenDesignError as error:
            return run.finish(GradeResult(status=Status.FAIL, summary=f"no score: {error}"))
        possible = grader.catalogue() if grader.control.status is Status.PASS else []
        sample = possible[:mutants]
        if objection := grader.objection(sample, seeds):
            status, reason = objection
            evidence = deliver_evidence(run, [grader.control])
            return run.finish(GradeResult(status=status, summary=f"no score: {reason}", evidence=evidence))
        found = report(run, grader, grader.judge(sample), accepted, min_score)
        known = {each.name.id for each in possible}
        stale = tuple(waiver for name, waiver in accepted.items() if name not in known)
        return run.finish(replace(found, possible=len(possible), stale_waivers=stale))


def with_short_proofs(settings: Settings) -> Settings:
    """There is a proof for each survivor, so each gets less time unless the user has chosen."""
    return settings.with_defaults(proof_timeout=PROOF_SECONDS)


def report(
    run: Run, grader: Grader, judged: Sequence[Judgement], waivers: Mapping[str, Waiver] = {}, min_score: float = 0
) -> GradeResult:
    """Write the files of a grade, and sum it up."""
    judged = sorted(judged, key=lambda each: each.mutant.edit.start)
    findings = [_finding(run, grader, each, waivers.get(each.mutant.name.id)) for each in judged]
    run.deliver("mutants.json", json.format(json.encode(findings)).decode() + "\n")
    missed = [(j, f) for j, f in zip(judged, findings, strict=True) if f.fate in (Fate.SURVIVED, Fate.UNRESOLVED)]
    if open_names := [judgement.mutant.name for judgement, finding in missed if not finding.waived]:
        run.deliver("waivers.draft.toml", draft_waivers(open_names))
    counts = count(judged)
    gate = counts.killed / held if (held := counts.killed + len(open_names)) else None
    status, summary = _verdict(counts, gate, min_score)
    if status is not Status.FAIL and counts.unresolved and time.time() >= run.deadline:
        status, summary = Status.UNKNOWN, f"the time ran out (--timeout); so far, {summary}"
    checks, tests = idle_parts(grader, judged)
    evidence = [grader.control, *(_clean_evidence(grader.findings) if grader.findings else ())]
    return GradeResult(
        status=status,
        summary=summary,
        basis=None if counts.score is None else Basis.TESTBENCH,
        score=counts.score,
        gate_score=gate,
        mutants=counts,
        families={f: tally for f in Family if (tally := count(j for j in judged if j.mutant.edit.family is f)).total},
        survivors=tuple(each for each in findings if each.fate is Fate.SURVIVED),
        unresolved=tuple(each for each in findings if each.fate is Fate.UNRESOLVED),
        idle_checks=checks,
        idle_tests=tests,
        evidence=deliver_evidence(run, [locate(each, grader.units) for each in evidence]),
    )


def _verdict(counts: Counts, gate: float | None, min_score: float) -> tuple[Status, str]:
    if counts.score is None:
        reason = "no mutant was shown to be a fault" if counts.total else "the design has no logic to mutate"
        return Status.UNKNOWN, f"no score: {reason}"
    summary = f"the testbench noticed {counts.killed} of {counts.faults} faults ({counts.score:.1%})"
    summary += f", with {counts.unresolved} more unresolved" * bool(counts.unresolved)
    if gate is not None and gate < min_score:
        return Status.FAIL, f"{summary}; the gate's {gate:.3f} is below --min-score {min_score:g}"
    return Status.PASS, summary


def _finding(run: Run, grader: Grader, judgement: Judgement, waiver: Waiver | None) -> Finding:
    edit, name, trace = judgement.mutant.edit, judgement.mutant.name, judgement.trace
    detail = locate(Evidence("", Status.PASS, judgement.detail), grader.units).summary
    file, line = grader.units[DESIGN].place(edit.line)
    found = Finding(name.id, file, line, edit.family, name.before, name.after, judgement.fate, judgement.why, detail)
    if trace:
        waveform = run.deliver(f"traces/{name.id}.vcd", trace.waveform)
        replay = run.deliver(f"traces/{name.id}.sv", trace.testbench)
        found = replace(found, exposed_by=trace.sentence, trace=trace.table, waveform=waveform, testbench=replay)
    return replace(found, waived=waiver.reason) if waiver else found


def idle_parts(grader: Grader, judged: Sequence[Judgement]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The checks that never ran, and the tests during which no mutant was first caught."""
    if grader.findings is None:
        return (), ()
    oracle, clean = grader.bench.oracle, grader.findings.clean
    kills = [each.tick for each in judged if each.tick is not None]
    checks, tests = [], []
    for number, mark in enumerate(find_marks(oracle)):
        place = "{}:{}".format(*grader.units[mark.file].place(mark.line))
        if mark.kind == "check" and number not in clean.marks:
            checks.append(place)
        elif mark.kind == "test" and kills and clean.tick not in kills:  # a failure at the end could be any test's
            spans = list(zip(clean.marks.get(number, ()), clean.marks.get(number + 1, ()), strict=False))
            if any(a < b for a, b in spans) and not any(a <= tick <= b for a, b in spans for tick in kills):
                tests.append(place)
    return tuple(dict.fromkeys(checks)), tuple(dict.fromkeys(tests))


def _clean_evidence(findings: Findings) -> Iterator[Evidence]:
    runs = len(findings.seeded) + 1
    bound = false_alarm_bound(runs)
    summary = f"no false alarm under {runs} seeds (at most {bound:.0%} of runs, with 95% confidence)"
    figures = {"false_alarms": Figure(0, "runs", runs), "false_alarm_bound": Figure(bound, "share")}
    figures["precision"] = Figure(1, "share")
    yield Evidence("controls", Status.PASS, summary if runs > 1 else "no false alarm in one run", figures=figures)
    for measure, unit in (("line", "statements"), ("branch", "branches"), ("toggle", "bits"), ("state", "states")):
        if points := [each for each in findings.points if each.measure == measure]:
            covered, size = sum(each.covered for each in points), sum(each.size for each in points)
            holes = tuple(_hole(each) for each in points if each.covered < each.size)
            figures = {"coverage": Figure(covered, unit, size)}
            yield Evidence(measure, Status.PASS, f"{covered} of {size} {unit}", diagnostics=holes, figures=figures)


def _hole(point: Point) -> Diagnostic:
    message = {
        "line": "never run",
        "branch": "never taken" if point.name == "case item" else f"never {point.name}",
        "toggle": f"{point.size - point.covered} bit(s) of {point.name} never both rose and fell",
        "state": f"never {point.name}",
    }[point.measure]
    return Diagnostic("note", message, DESIGN, point.line)
