"""How a search reports its progress, to the live view and to the ledger."""

from gatewright.core.evidence import Status
from gatewright.core.record import Record


class Step(Record, frozen=True):
    """How one minor version stands. It is still under way while it has no status."""

    position: str
    strategy: str
    summary: str
    status: Status | None = None
    candidate: str | None = None

    def order(self) -> list[str]:
        return [part.zfill(8) for part in self.position.split(".")]
