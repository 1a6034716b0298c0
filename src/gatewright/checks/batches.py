"""Run checks in batches on an executor, so that a slow or deadly one costs only itself."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from typing import NamedTuple

from msgspec import json

from gatewright.checks.base import Check, execute, toolchain
from gatewright.core.errors import GatewrightError
from gatewright.core.evidence import Cause, Evidence, Limits, Status
from gatewright.core.record import replace
from gatewright.hdl.unit import DESIGN
from gatewright.tools.workers import or_die_after

# A worker hands back what it has not begun after this long, so that the others can share a batch of slow checks.
_SLICE_SECONDS = 0.5
_PROGRAMS_PER_CHECK = 10  # more than any check runs to their limit

OUT_OF_TIME = "the command's time ran out (--timeout)"

Batch = dict[str, Check]  # by key


class Answer(NamedTuple):
    key: str
    limits: Limits  # those that it really ran under
    evidence: Evidence


def within_deadline(check: Check, limits: Limits, deadline: float) -> tuple[Limits, Evidence]:
    left = max(0, deadline - time.time())
    limits = replace(limits, seconds=min(limits.seconds, left), grace=min(limits.grace, max(0, left - limits.seconds)))
    found = execute(check, limits) if limits.seconds else None
    if found is None or (found.cause is Cause.LIMIT and time.time() >= deadline):
        return replace(limits, seconds=0), out_of_time(check)
    return limits, found


def out_of_time(check: Check) -> Evidence:
    return check.evidence(Status.UNKNOWN, OUT_OF_TIME, cause=Cause.LIMIT)


def run_batch(batch: Batch, limits: Limits, deadline: float) -> tuple[list[Answer], list[list[str]]]:
    """The answers, and the keys that are left, with alike checks together. It runs in a worker."""
    alike: dict[str, list[str]] = {}
    for key, check in batch.items():
        alike.setdefault(check.likeness() or key, []).append(key)
    groups, answers = deque(alike.values()), list[Answer]()
    stop = time.monotonic() + _SLICE_SECONDS
    while groups and (not answers or time.monotonic() < stop):
        shared = None
        for key in groups.popleft():
            ran, found = shared or _contained(batch[key], limits, deadline)
            answers.append(Answer(key, ran, found))
            if not shared and DESIGN.encode() not in json.encode(found):  # alike designs differ in their lines
                shared = ran, found
    return answers, list(groups)


def _contained(check: Check, limits: Limits, deadline: float) -> tuple[Limits, Evidence]:
    try:
        with or_die_after(_PROGRAMS_PER_CHECK * max(limits.seconds, limits.proof)):
            return within_deadline(check, limits, deadline)
    except GatewrightError:
        raise
    except Exception as error:
        return limits, check.evidence(Status.INFRASTRUCTURE_ERROR, f"Gatewright itself failed: {error!r}")


def run_batches(
    batches: Iterator[Batch],
    executor: Callable[[], Executor],
    width: Callable[[], int],
    limits: Limits,
    deadline: float,
) -> Iterator[list[Answer]]:
    """Each check is answered once, in any order. Only a few batches for each worker are drawn ahead."""
    running: dict[Future[tuple[list[Answer], list[list[str]]]], Batch] = {}
    handed_back: deque[Batch] = deque()
    suspects: deque[Batch] = deque()  # under way when a worker died; each now runs alone, to find the one to blame
    alone = False
    try:
        while time.time() < deadline + 2 * _SLICE_SECONDS:
            alone = bool(running and alone) or bool(suspects and not running)
            most = 1 if suspects or alone else 2 * width()
            while len(running) < most:
                queue = suspects or handed_back
                if (batch := queue.popleft() if queue else next(batches, None)) is None:
                    break
                running[_submit(executor(), batch, limits, deadline)] = batch
            if not running:
                return
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                batch = running.pop(future)
                try:
                    answers, left = future.result()
                except BrokenExecutor:
                    if alone and len(batch) == 1:
                        yield _unanswered(batch, limits, _killed_its_worker)
                    else:
                        suspects += _halves(batch, [[key] for key in batch]) if alone else [batch]
                    continue
                handed_back += _halves(batch, left)
                yield [_from_our_toolchain(answer, batch[answer.key]) for answer in answers]
        for queue in (running.values(), handed_back, suspects, batches):  # type: ignore[assignment]
            yield from (_unanswered(batch, replace(limits, seconds=0), out_of_time) for batch in queue)
    finally:
        for future in running:
            future.cancel()


def _submit(
    executor: Executor, batch: Batch, limits: Limits, deadline: float
) -> Future[tuple[list[Answer], list[list[str]]]]:
    try:
        return executor.submit(run_batch, batch, limits, deadline)
    except BrokenExecutor as error:
        failed: Future[tuple[list[Answer], list[list[str]]]] = Future()
        failed.set_exception(error)
        return failed


def _halves(batch: Batch, groups: Sequence[Sequence[str]]) -> list[Batch]:
    return [{key: batch[key] for group in half for key in group} for half in (groups[::2], groups[1::2]) if half]


def _unanswered(batch: Batch, limits: Limits, why: Callable[[Check], Evidence]) -> list[Answer]:
    return [Answer(key, limits, why(check)) for key, check in batch.items()]


def _killed_its_worker(check: Check) -> Evidence:
    return check.evidence(Status.INFRASTRUCTURE_ERROR, "the worker that ran this check died, also when it ran alone")


def _from_our_toolchain(answer: Answer, check: Check) -> Answer:
    """Evidence is kept under a key that names our programs and our code."""
    if answer.evidence.toolchain in ("", toolchain(check.packages())):
        return answer
    summary = "a worker has another version of Gatewright or of a program; install the same on every machine"
    return answer._replace(evidence=check.evidence(Status.INFRASTRUCTURE_ERROR, summary))
