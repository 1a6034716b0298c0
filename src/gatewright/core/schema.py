"""The format of an SQLite file: create it in a new one, and refuse one from a newer release."""

import sqlite3
from pathlib import Path

from gatewright.core.errors import InputError


def require_schema(db: sqlite3.Connection, path: Path, schema: Path, version: int, *, otherwise: str) -> None:
    """`otherwise` is what a user who cannot upgrade can do."""
    (found,) = db.execute("PRAGMA user_version").fetchone()
    if found > version:
        raise InputError(f"{path}: written by a newer Gatewright; upgrade, or {otherwise}")
    if found == 0:
        db.executescript(f"BEGIN IMMEDIATE; {schema.read_text()} PRAGMA user_version = {version}; COMMIT;")
