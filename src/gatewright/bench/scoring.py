"""`bench score`: judge samples by a suite's own testbenches."""

import logging
import os
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Unpack

from msgspec import json

from gatewright.bench.problem import Suite
from gatewright.bench.samples import Submission, read_samples
from gatewright.bench.suites import read_suite
from gatewright.bench.tally import USUAL_K, Row, ScoreResult, tally
from gatewright.checks.base import Check
from gatewright.checks.batches import OUT_OF_TIME
from gatewright.checks.checker import Checker
from gatewright.checks.python_tests.with_runner import Cocotb, Harness
from gatewright.checks.sample import NO_DESIGN, Judge, Sample
from gatewright.core.errors import InputError
from gatewright.core.evidence import Basis, Cause, Evidence, Limits, Status
from gatewright.core.record import replace
from gatewright.core.run import Run, start_run
from gatewright.core.settings import Options, load_settings
from gatewright.core.source import StrPath
from gatewright.reports.junit import clear
from gatewright.tools import icarus

log = logging.getLogger(__name__)

_SUITE_SECONDS = 30  # what VerilogEval allows a simulation
_PROGRESS_SECONDS = 5
_STALLED_AT_ONCE = f"{icarus.STALLED} at tick 0,"


def score(
    suite: StrPath,
    samples: StrPath,
    *,
    k: Iterable[int] = (),
    junit: StrPath | None = None,
    thorough: bool = False,
    **options: Unpack[Options],
) -> ScoreResult:
    """Score `samples` on `suite`. Here `out` is a file, which gets one line of JSON for each sample.

    With `thorough`, the second figure also covers legal code with nested loops. The status says whether every
    sample was scored, not whether any passed.
    """
    out = options.pop("out", None)
    settings, problems = load_settings(options), read_suite(suite)
    submissions, ks = read_samples(samples, problems), tuple(k)
    fewest, count = min(Counter(each.task_id for each in submissions).items(), key=lambda entry: entry[1])
    if ks and not 1 <= min(ks) <= max(ks) <= count:
        raise InputError(f"-k must be from 1 to {count}, the number of samples for {fewest}")
    claim_outputs(out, junit, [suite, samples])
    with start_run("bench score", settings) as run:
        rows, broken = judge_samples(run, problems, submissions, thorough=thorough)
        return run.finish(conclude(run, problems, rows, broken, ks or USUAL_K, out, junit))


class _Asked(NamedTuple):
    task_id: str
    sample: int
    position: int | None  # among the submissions; None for the trial of the problem itself


def judge_samples(
    run: Run, suite: Suite, submissions: Sequence[Submission], *, thorough: bool = False
) -> tuple[list[Row], dict[str, str]]:
    """A row for each submission, in order, and what is wrong with each broken problem."""
    positions: dict[str, list[int]] = defaultdict(list)
    for position, each in enumerate(submissions):
        positions[each.task_id].append(position)
    judges: dict[str, Judge | Harness] = {}
    asked: list[_Asked] = []
    rows: dict[int, Row] = {}
    broken: dict[str, str] = {}
    for task_id, own in positions.items():
        if isinstance(judge := suite.problems[task_id].judge, str):
            broken[task_id] = judge
            rows |= {at: Row(task_id, n, Status.UNKNOWN, "unsupported_problem", judge) for n, at in enumerate(own)}
        else:
            judges[task_id] = judge
            asked += [_Asked(task_id, 0, None)] * bool(judge.reference or _empty_module(judge))
            asked += [_Asked(task_id, sample, position) for sample, position in enumerate(own)]

    def check(index: int, again: bool) -> Check:
        judge, position = judges[asked[index].task_id], asked[index].position
        reply = _empty_module(judge) if position is None else submissions[position].reply
        return Cocotb(judge, reply, run.settings.seed) if isinstance(judge, Harness) else Sample(judge, reply, again)

    told = time.monotonic()
    for index, found in run_samples(run, len(asked), check, thorough=thorough):
        entry, row = asked[index], _row(asked[index].task_id, asked[index].sample, found)
        if entry.position is not None:
            rows[entry.position] = row
        elif fault := _fault_of_problem(judges[entry.task_id], row):
            broken[entry.task_id] = fault
        if time.monotonic() - told > _PROGRESS_SECONDS:
            log.info("Scored %d of %d samples", len(rows), len(submissions))
            told = time.monotonic()
    return [replace(rows[at], model=each.model) for at, each in enumerate(submissions)], dict(sorted(broken.items()))


def run_samples(
    run: Run, count: int, check: Callable[[int, bool], Check], *, thorough: bool = False
) -> Iterator[tuple[int, Evidence]]:
    """The evidence of each `check(index, again)`, as it comes. The few that need more patience are run again."""
    waiting = list(range(count))
    for again in (False, True):
        asking, waiting = sorted(waiting), []
        checks = (check(index, again) for index in asking)
        for at, found in Checker(run).stream(checks, _limits(run, patient=again or thorough)):
            if not again and (_STALLED_AT_ONCE in found.summary or (thorough and found.status is Status.NOT_RUN)):
                waiting.append(asking[at])
            else:
                yield asking[at], found


def _empty_module(judge: Judge | Harness) -> str | None:
    """What a problem with no reference is tried with."""
    return f"{judge.header}\nendmodule\n" if isinstance(judge, Judge) and judge.header and not judge.reference else None


def _fault_of_problem(judge: Judge | Harness, row: Row) -> str | None:
    if judge.reference:
        failed = row.status in (Status.FAIL, Status.UNKNOWN)
        return f"its own reference does not pass: {row.summary}" if failed else None
    if row.status is Status.PASS:
        return "its testbench passes a module that drives nothing"
    return row.summary if row.reason == "broken_problem" else None


def _limits(run: Run, *, patient: bool) -> Limits:
    """A design may spend long on filling a table at time 0. Later steps come by the dozen, so each must be short."""
    limits = run.settings.with_defaults(tool_timeout=_SUITE_SECONDS).limits
    return limits if patient else replace(limits, stall=min(limits.stall, limits.seconds / 30))


def _row(task_id: str, sample: int, found: Evidence) -> Row:
    """What the suite's own simulator cannot run, or not in time, has failed."""
    if found.summary == OUT_OF_TIME:
        return Row(task_id, sample, Status.NOT_RUN, "not_run", found.summary)
    if found.engine == "lowered":
        summary = f"Icarus Verilog cannot run this legal code; once Yosys has rewritten it, {found.summary}"
        return Row(task_id, sample, Status.FAIL, Cause.UNSUPPORTED, summary, legal_pass=found.status is Status.PASS)
    if found.status is Status.ERROR:
        return Row(task_id, sample, Status.FAIL, "broken_problem", found.summary)
    failed = found.cause in (Cause.UNSUPPORTED, Cause.LIMIT, Cause.WATCHDOG)
    reason = "no_design" if found.summary == NO_DESIGN else found.cause or found.status
    if found.status is Status.PASS:
        return Row(task_id, sample, Status.PASS)
    summary = found.summary.partition("; try --simulator")[0]
    untried = found.status is Status.NOT_RUN
    return Row(task_id, sample, Status.FAIL if failed else found.status, reason, summary, legal_untried=untried)


def conclude(
    run: Run,
    suite: Suite,
    rows: Sequence[Row],
    broken: dict[str, str],
    ks: Sequence[int],
    out: StrPath | None,
    junit: StrPath | None,
) -> ScoreResult:
    """Write the rows, and total them."""
    lines = json.Encoder().encode_lines(rows)
    scores = run.deliver("scores.jsonl", lines.decode()) if out is None else _write(out, lines)
    if junit is not None:
        from gatewright.bench import junit as xml

        _write(junit, xml.junit(rows))
    scored = {row.task_id: suite.problems[row.task_id].judge for row in rows}
    unchecked = sum(not isinstance(judge, str) and not judge.reference for judge in scored.values())
    missing = [task_id for task_id in suite.problems if task_id not in scored]
    result = tally(rows, ks, broken, suite=suite.kind, unchecked=unchecked, missing=missing, scores=scores)
    return replace(result, basis=Basis.TESTBENCH)


def claim_outputs(out: StrPath | None, junit: StrPath | None, inputs: Sequence[StrPath]) -> None:
    taken = [Path(path).resolve() for path in inputs]
    for output in (Path(path) for path in (out, junit) if path is not None):
        if output.resolve() in taken:
            raise InputError(f"{output}: this file is already an input or an output; name another")
        if output.is_dir():
            raise InputError(f"{output}: this is a folder; name a file")
        nearest = next(place for place in (output, *output.absolute().parents) if place.exists())
        if not os.access(nearest, os.W_OK) or not (nearest == output or nearest.is_dir()):
            raise InputError(f"{output}: cannot write here")
        taken.append(output.resolve())
    if junit is not None:
        clear(Path(junit))


def _write(path: StrPath, content: bytes) -> str:
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(content)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; the verdicts are kept, so run again with another file") from None
    return os.fspath(path)
