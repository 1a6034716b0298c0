"""Where Gatewright keeps things, and how far it trusts what it finds there."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from platformdirs import user_cache_path

from gatewright.core.errors import InputError

DEFAULT_HOME = ".gatewright"


def cache_dir() -> Path:
    return Path(os.getenv("GATEWRIGHT_CACHE") or user_cache_path("gatewright")).absolute()


def seal(home: Path) -> bytes:
    """What evidence in `home` is signed with. The default one may have come with a stranger's project.

    Its ledger could then hold a pass that no tool gave, and its links could lead anywhere.
    """
    if home != Path(DEFAULT_HOME):
        return b""
    if link := next((path for path in (home, *home.glob("*")) if path.is_symlink()), None):
        raise InputError(f"{link} is a link; to keep the ledger in another folder, set GATEWRIGHT_HOME")
    secret, fresh = cache_dir() / "seal", secrets.token_bytes(16)
    if not secret.exists():
        with suppress(OSError):  # another process came first, or else this run trusts only itself
            secret.parent.mkdir(parents=True, exist_ok=True)
            with NamedTemporaryFile(dir=secret.parent, buffering=0) as draft:
                draft.write(fresh)
                secret.hardlink_to(draft.name)  # so that it appears whole
    return secret.read_bytes() if os.access(secret, os.R_OK) else fresh
