"""Answer checks from the ledger, and run those that it cannot answer."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from gatewright.checks.base import Check, execute
from gatewright.core.evidence import Cause, Evidence, Limits, Status
from gatewright.core.record import replace
from gatewright.core.run import Run
from gatewright.tools.process import kill_all

T = TypeVar("T")
U = TypeVar("U")


class Checker:
    """Safe to share between threads."""

    def __init__(self, run: Run) -> None:
        self.run = run

    def one(self, check: Check, limits: Limits | None = None) -> Evidence:
        limits = limits or self.run.settings.limits
        key = check.key()
        if stored := self.run.ledger.evidence(key, limits):
            return stored
        left = self.run.deadline - time.time()
        if left <= 0:
            return check.evidence(Status.UNKNOWN, "the command's time ran out (--timeout)", cause=Cause.LIMIT)
        limits = replace(limits, seconds=min(limits.seconds, left))
        found = execute(check, limits)
        self.run.ledger.add_evidence([(key, limits, found)])
        return found

    def many(self, checks: Sequence[Check]) -> list[Evidence]:
        """Side by side, with the answers in order."""
        with threads(self.run.settings.workers) as each:
            return each(self.one, checks)


@contextmanager
def threads(count: int) -> Iterator[Callable[[Callable[[T], U], Sequence[T]], list[U]]]:
    """A parallel `map` for work that runs programs. Ctrl-C ends those programs instead of waiting for them."""
    pool = ThreadPoolExecutor(count)
    try:
        yield lambda function, items: list(pool.map(function, items))
    except KeyboardInterrupt:
        pool.shutdown(wait=False, cancel_futures=True)
        kill_all()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
