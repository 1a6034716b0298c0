"""Find a suitable program, or install it from conda-forge into the user's cache."""

import logging
import os
import re
import shutil
import threading
from functools import cache
from pathlib import Path

from gatewright.core.errors import InfrastructureError
from gatewright.core.home import cache_dir
from gatewright.core.record import Record, digest
from gatewright.tools.process import run, scratch

log = logging.getLogger(__name__)


class Package(Record, frozen=True):
    title: str
    spec: str  # what is asked of conda-forge
    program: str
    version_flag: str
    suitable: str  # matches what a suitable program on PATH prints; the first group is its version
    without: tuple[str, ...] = ()  # dependencies that we never use


class Installed(Record, frozen=True):
    version: str
    prefix: Path

    def program(self, name: str) -> Path:
        return self.prefix / "bin" / name


def find(package: Package) -> Installed | None:
    """Our own copy, else a suitable one on PATH. Once a program has been seen, this runs nothing."""
    prefix = _prefix(package)
    if (prefix / ".complete").is_file():
        return Installed((prefix / ".complete").read_text(), prefix)
    if (found := shutil.which(package.program)) is None:
        return None
    program = Path(found).resolve()
    version = re.search(package.suitable, _version_text(program, package.version_flag))
    return Installed(version[1], program.parent.parent) if version else None


@cache
def require(package: Package) -> Installed:
    return find(package) or _install(package)


def _prefix(package: Package) -> Path:
    return cache_dir() / "programs" / re.sub(r"[^\w.]+", "-", package.spec).strip("-.")


def _version_text(program: Path, flag: str) -> str:
    stat = program.stat()
    note = cache_dir() / "versions" / digest(str(program), stat.st_mtime_ns, stat.st_size)
    if not note.is_file():
        with scratch() as folder:
            text = run([program, flag], folder, readable=[program.parent.parent]).output
        note.parent.mkdir(parents=True, exist_ok=True)
        draft = note.with_suffix(f".{os.getpid()}.{threading.get_ident()}")
        draft.write_text(text)
        draft.rename(note)
    return note.read_text()


def _install(package: Package) -> Installed:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    from filelock import FileLock

    prefix = _prefix(package)
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{prefix}.lock"):
            if found := find(package):  # another process was faster
                return found
            log.info("Installing %s from conda-forge into %s (once)", package.title, prefix)
            shutil.rmtree(prefix, ignore_errors=True)  # the remains of an interrupted attempt
            with ThreadPoolExecutor(1) as thread:  # the caller's thread may already run an event loop
                version = thread.submit(asyncio.run, _download(package, prefix)).result()
            (prefix / ".draft").write_text(version)
            (prefix / ".draft").rename(prefix / ".complete")
    except Exception as error:  # rattler's errors share no base class
        cause = " ".join(str(error).split())[:300]
        raise InfrastructureError(
            f"could not install {package.title} from conda-forge ({cause}); "
            f"check the network, or put a suitable `{package.program}` on PATH"
        ) from error
    return Installed(version, prefix)


async def _download(package: Package, prefix: Path) -> str:
    import rattler

    gateway = rattler.Gateway(cache_dir=cache_dir() / "index")
    solved = await rattler.solve(
        ["conda-forge"], [package.spec], gateway=gateway, virtual_packages=rattler.VirtualPackage.detect()
    )
    available = {record.name.normalized: record for record in solved if record.name.normalized not in package.without}
    records = [available.pop(package.spec.split()[0])]
    for record in records:  # grows as dependencies are met
        names = (dependency.split()[0] for dependency in record.depends)
        records += [available.pop(name) for name in names if name in available]
    log.info("Downloading %d packages, %d MB", len(records), sum(record.size or 0 for record in records) >> 20)
    await rattler.install(records, prefix, cache_dir=cache_dir() / "packages", show_progress=False)
    log.info("Installed %s %s", package.title, records[0].version)
    return str(records[0].version)
