"""`bench score`: judge samples by a suite's own testbenches."""

import logging
import os
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Unpack

from msgspec import json

from gatewright.bench.problem import Suite
from gatewright.bench.samples import Submission, read_samples
from gatewright.bench.suites import read_suite
from gatewright.bench.tally import USUAL_K, Row, ScoreResult, tally
from gatewright.checks.base import Check
from gatewright.checks.batches import OUT_OF_TIME
from gatewright.checks.checker import Checker
from gatewright.checks.cocotb import Harness
from gatewright.checks.sample import NO_DESIGN, Judge
from gatewright.core.errors import InputError
from gatewright.core.evidence import Basis, Cause, Evidence, Limits, Status
from gatewright.core.record import replace
from gatewright.core.run import Run, start_run
from gatewright.core.settings import Options, load_settings
from gatewright.core.source import StrPath

log = logging.getLogger(__name__)

_SUITE_SECONDS = 30  # what VerilogEval allows a simulation
_PROGRESS_SECONDS = 5


def score(
    suite: StrPath, samples: StrPath, *, k: Iterable[int] = (), junit: StrPath | None = None, **options: Unpack[Options]
) -> ScoreResult:
    """Score `samples` on `suite`. Here `out` is a file, which gets one line of JSON for each sample.

    The status says whether every sample was scored, not whether any passed.
    """
    out = options.pop("out", None)
    settings, problems = load_settings(options), read_suite(suite)
    submissions, ks = read_samples(samples, problems), tuple(k)
    fewest, count = min(Counter(each.task_id for each in submissions).items(), key=lambda entry: entry[1])
    if ks and not 1 <= min(ks) <= max(ks) <= count:
        raise InputError(f"-k must be from 1 to {count}, the number of samples for {fewest}")
    require_writable([out, junit], [suite, samples])
    with start_run("bench score", settings) as run:
        rows, broken = judge_samples(run, problems, submissions)
        return run.finish(conclude(run, problems, rows, broken, ks or USUAL_K, out, junit))


def judge_samples(run: Run, suite: Suite, submissions: Sequence[Submission]) -> tuple[list[Row], dict[str, str]]:
    """A row for each submission, in order, and what is wrong with each problem whose own reference fails."""
    positions: dict[str, list[int]] = defaultdict(list)
    for position, each in enumerate(submissions):
        positions[each.task_id].append(position)
    judges = {task_id: suite.problems[task_id].judge for task_id in positions}
    broken = {task_id: judge for task_id, judge in judges.items() if isinstance(judge, str)}
    rows = {
        position: Row(task_id, sample, Status.UNKNOWN, "unsupported_problem", why, model=submissions[position].model)
        for task_id, why in broken.items()
        for sample, position in enumerate(positions[task_id])
    }
    asked: list[tuple[str, int | None]] = []  # each check's problem and sample

    def checks() -> Iterable[Check]:
        for task_id, judge in judges.items():
            if not isinstance(judge, str):
                for sample in (*[None] * bool(judge.reference), *range(len(positions[task_id]))):
                    asked.append((task_id, sample))
                    yield _check(run, judge, None if sample is None else submissions[positions[task_id][sample]].reply)

    told = time.monotonic()
    for index, found in Checker(run).stream(checks(), _limits(run)):
        task_id, sample = asked[index]
        row = _row(task_id, sample or 0, found)
        if sample is not None:
            position = positions[task_id][sample]
            rows[position] = replace(row, model=submissions[position].model)
        elif row.status in (Status.FAIL, Status.UNKNOWN):
            broken[task_id] = f"its own reference does not pass: {row.summary}"
        if time.monotonic() - told > _PROGRESS_SECONDS:
            log.info("Scored %d of %d samples", len(rows), len(submissions))
            told = time.monotonic()
    return [rows[position] for position in range(len(submissions))], dict(sorted(broken.items()))


def _check(run: Run, judge: Judge | Harness, reply: str | None) -> Check:
    return judge.sample(reply, run.settings.seed) if isinstance(judge, Harness) else judge.sample(reply)


def _limits(run: Run) -> Limits:
    limits = run.settings.limits
    return replace(limits, seconds=_SUITE_SECONDS) if limits.seconds == Limits().seconds else limits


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
    return Row(task_id, sample, Status.FAIL if failed else found.status, reason, summary)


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


def require_writable(outputs: Sequence[StrPath | None], inputs: Sequence[StrPath]) -> None:
    taken = [Path(path).resolve() for path in inputs]
    for output in (Path(path) for path in outputs if path is not None):
        if output.resolve() in taken:
            raise InputError(f"{output}: this file is already an input or an output; name another")
        if output.is_dir():
            raise InputError(f"{output}: this is a folder; name a file")
        nearest = next(place for place in (output, *output.absolute().parents) if place.exists())
        if not os.access(nearest, os.W_OK) or not (nearest == output or nearest.is_dir()):
            raise InputError(f"{output}: cannot write here")
        taken.append(output.resolve())


def _write(path: StrPath, content: bytes) -> str:
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(content)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; the verdicts are kept, so run again with another file") from None
    return os.fspath(path)
