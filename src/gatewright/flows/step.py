"""How a search reports its progress, to the live view and to the ledger."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from gatewright.core.evidence import Status
from gatewright.core.record import Record

if TYPE_CHECKING:
    from gatewright.core.run import Run


class Step(Record, frozen=True):
    """How one minor version stands. It is still under way while it has no status."""

    position: str
    strategy: str
    summary: str
    status: Status | None = None
    candidate: str | None = None

    def order(self) -> list[str]:
        return [part.zfill(8) for part in self.position.split(".")]


def recording(run: "Run", watch: Callable[[Step], None]) -> Callable[[Step], None]:
    """`watch`, with each finished step also kept in the ledger."""

    def record(step: Step) -> None:
        if step.status:
            run.record("step", step)
        watch(step)

    return record
