"""The workers of a Dask cluster, as an ordinary executor."""

import atexit
import logging
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future
from typing import Any, TypeVar

from gatewright.core.errors import InfrastructureError, InputError

log = logging.getLogger(__name__)

T = TypeVar("T")

_CONNECT_SECONDS = 10
_clusters: dict[str, "Cluster"] = {}
_connecting = threading.Lock()


class Cluster(Executor):
    """Dask gives a lost worker's tasks to another. A task that keeps killing workers fails with BrokenExecutor."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError("--scheduler needs Dask: pip install distributed") from None
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # its tracebacks repeat our errors
        self.address = address
        self._dask: Any = distributed
        try:
            self._dask.comm.get_address_host_port(address)  # or the client would wait on a bad one
            self._client = self._dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except ValueError as error:
            raise InputError(f"--scheduler {address}: {error}; expected tcp://HOST:PORT") from None
        except OSError as error:
            raise InfrastructureError(f"no Dask scheduler answers at {address}: {error}") from None
        atexit.register(self.shutdown)
        self._executor = self._client.get_executor(pure=False)
        if not self.width():
            log.info("Waiting for workers to join the scheduler at %s", address)

    @property
    def connected(self) -> bool:
        return bool(self._client.status == "running")

    def width(self) -> int:
        """How many tasks it can run at once, at present."""
        try:
            return sum(self._client.nthreads().values())
        except (OSError, RuntimeError):
            raise self._lost() from None

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        outer: Future[T] = Future()

        def settle(inner: Future[T]) -> None:
            if not outer.set_running_or_notify_cancel():
                return
            error = self._lost() if inner.cancelled() else inner.exception()
            if error is None:
                outer.set_result(inner.result())
            else:
                outer.set_exception(BrokenExecutor() if isinstance(error, self._dask.KilledWorker) else error)

        if not self.connected:
            raise self._lost()
        inner = self._executor.submit(fn, *args, **kwargs)
        inner.add_done_callback(settle)
        outer.add_done_callback(lambda _: inner.cancel())
        return outer

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Leave the cluster, which goes on for others."""
        self._client.close()

    def _lost(self) -> InfrastructureError:
        return InfrastructureError(f"lost the Dask scheduler at {self.address}; finished checks are kept, so run again")


def cluster(address: str) -> Cluster:
    """One connection serves every thread."""
    with _connecting:
        if address not in _clusters or not _clusters[address].connected:
            _clusters[address] = Cluster(address)
        return _clusters[address]
