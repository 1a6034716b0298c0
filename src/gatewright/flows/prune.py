"""`runs prune`: remove old runs, with their folders and the evidence from their time."""

import shutil
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Unpack

from gatewright.core.errors import InputError
from gatewright.core.evidence import Result, Status
from gatewright.core.ledger import Ledger
from gatewright.core.run import is_under_way
from gatewright.core.settings import Options, load_settings


class PruneResult(Result, frozen=True, kw_only=True):
    removed: tuple[str, ...] = ()
    freed: int = 0  # bytes


def prune(*, keep: int = 20, older_than: float = 0, dry_run: bool = False, **options: Unpack[Options]) -> PruneResult:
    """Spare the newest `keep` runs, those younger than `older_than` days, and those under way.

    A folder stays if it was chosen with `--out`, or holds a delivered design or testbench, which may be the only copy.
    """
    settings = load_settings(options)
    home = Path(settings.home)
    if keep < 0 or not older_than >= 0:
        raise InputError("--keep and --older-than cannot be negative")
    if not (home / "ledger.sqlite").exists():
        return PruneResult(status=Status.PASS, summary=f"there are no runs in {home}")
    with closing(Ledger(home)) as ledger:
        entries, before = ledger.runs(), _size(home)
        old = tuple(
            entry.id
            for entry in entries[keep:]
            if _days_since(entry.started) >= older_than and not is_under_way(settings, entry.id)
        )
        share = f"{len(old)} of {len(entries)} runs in {home}"
        if dry_run or not old:
            return PruneResult(
                status=Status.PASS, summary=f"{'would remove' if old else 'removed'} {share}", removed=old
            )
        for folder in (home / "runs").glob("*"):  # first, so that a full disk has room for the ledger's journal
            if folder.name in old and not _has_delivered(ledger, folder.name):
                shutil.rmtree(folder, ignore_errors=True)
        ledger.forget(old)
    freed = max(0, before - _size(home))
    summary = f"removed {share}, which freed {freed / 1e6:.1f} MB"
    return PruneResult(status=Status.PASS, summary=summary, removed=old, freed=freed)


def _has_delivered(ledger: Ledger, run: str) -> bool:
    return any(each.get("design") or each.get("testbench") for each in ledger.events(run, "result", dict[str, object]))


def _days_since(started: str) -> float:
    return (datetime.now(UTC) - datetime.fromisoformat(started)).total_seconds() / 86_400


def _size(home: Path) -> int:
    size = 0
    for path in home.rglob("*"):
        with suppress(FileNotFoundError):  # another process's lock or journal has gone since it was listed
            size += path.lstat().st_size
    return size
