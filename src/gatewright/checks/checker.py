"""Answer checks from the ledger, and run those that it cannot answer: here, in worker processes or on a cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from itertools import groupby, islice
from typing import TypeVar

from gatewright.checks.base import Check
from gatewright.checks.batches import Answer, Batch, run_batches, within_deadline
from gatewright.core.evidence import Evidence, Limits
from gatewright.core.run import Run
from gatewright.tools.cluster import cluster
from gatewright.tools.process import stopping
from gatewright.tools.workers import end_workers, local_workers

T = TypeVar("T")
U = TypeVar("U")

_FEW = 24  # fewer checks do not repay the start of worker processes
_BATCH = 64


class Checker:
    """Safe to share between threads."""

    def __init__(self, run: Run) -> None:
        self.run = run

    def one(self, check: Check, limits: Limits | None = None) -> Evidence:
        limits = limits or self.run.settings.limits
        if self.run.settings.scheduler:
            return self.many([check], limits)[0]
        key = check.key()
        if stored := self.run.ledger.evidence(key, limits):
            return stored
        answer = Answer(key, *within_deadline(check, limits, self.run.deadline))
        self._keep([answer])
        return answer.evidence

    def many(self, checks: Sequence[Check], limits: Limits | None = None) -> list[Evidence]:
        """Side by side, with the answers in order."""
        if self.run.settings.scheduler or len(checks) > _FEW:
            found = dict(self.stream(checks, limits))
            return [found[index] for index in range(len(checks))]
        with threads(self.run.settings.workers) as each:
            return each(partial(self.one, limits=limits), checks)

    def stream(self, checks: Iterable[Check], limits: Limits | None = None) -> Iterator[tuple[int, Evidence]]:
        """Each check's position and evidence, as it comes. Checks of one `family` should stand together."""
        limits = limits or self.run.settings.limits
        asked: dict[str, list[int]] = {}  # the positions that wait for each key
        ready: deque[tuple[int, Evidence]] = deque()

        def unknown(numbered: Iterable[tuple[int, Check]]) -> Iterator[tuple[str, Check]]:
            for index, check in numbered:
                if (key := check.key()) in asked:
                    asked[key].append(index)
                elif found := self.run.ledger.evidence(key, limits):
                    ready.append((index, found))
                else:
                    asked[key] = [index]
                    yield key, check

        def batches() -> Iterator[Batch]:
            for _, family in groupby(unknown(enumerate(checks)), key=lambda entry: entry[1].family() or entry[0]):
                while batch := dict(islice(family, _BATCH)):
                    yield batch

        for answers in self._spread(batches(), limits):
            self._keep(answers)
            ready += [(index, answer.evidence) for answer in answers for index in asked.pop(answer.key)]
            while ready:
                yield ready.popleft()
        yield from ready

    def _spread(self, batches: Iterator[Batch], limits: Limits) -> Iterator[list[Answer]]:
        """No worker process is started until a check needs it."""
        settings, local = self.run.settings, set[Executor]()

        def executor() -> Executor:
            if settings.scheduler:
                return cluster(settings.scheduler)
            local.add(workers := local_workers(settings.workers))
            return workers

        def width() -> int:
            return max(1, cluster(settings.scheduler).width()) if settings.scheduler else settings.workers

        try:
            yield from run_batches(batches, executor, width, limits, self.run.deadline)
        except BaseException:
            for workers in local:
                end_workers(workers)
            raise

    def _keep(self, answers: Iterable[Answer]) -> None:
        if ran := [answer for answer in answers if answer.limits.seconds]:
            self.run.ledger.add_evidence(ran)


@contextmanager
def threads(count: int) -> Iterator[Callable[[Callable[[T], U], Sequence[T]], list[U]]]:
    """A parallel `map` for work that runs programs. Ctrl-C ends those programs instead of waiting for them."""
    pool = ThreadPoolExecutor(count)
    try:
        yield lambda function, items: [_awaited(each) for each in [pool.submit(function, item) for item in items]]
    except KeyboardInterrupt:
        with stopping():
            pool.shutdown(cancel_futures=True)
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _awaited(future: Future[U]) -> U:
    """An endless wait would sleep through a signal that the system hands to another thread."""
    while not wait([future], timeout=0.2).done:
        pass
    return future.result()
