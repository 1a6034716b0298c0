"""Read `--with`, `--style`, `--lint` and `--from`, and refuse what cannot work before any model is asked."""

import shlex
import shutil
from pathlib import Path

from gatewright.core.contract import Contract
from gatewright.core.documents import read_spec
from gatewright.core.errors import InputError
from gatewright.core.record import Record, replace
from gatewright.core.settings import Settings
from gatewright.core.source import Paths, Source, StrPath, as_paths, read_bytes, read_sources, source_of
from gatewright.hdl.library import declared_in

MOST_STYLE, MOST_OLD = 40_000, 200_000  # characters; every prompt carries them
FILE = "{}"  # in a lint command


class Codebase(Record, frozen=True):
    existing: tuple[Source, ...] = ()
    style: str | None = None
    lint: tuple[str, ...] = ()  # a program and its arguments, one of which holds FILE
    old: Source | None = None
    saved: bytes = b""  # the old design as it is on disk


def read_codebase(
    contract: Contract, existing: Paths, style: StrPath | None, old: StrPath | None, settings: Settings
) -> tuple[Contract, Codebase]:
    """The existing files join the contract's libraries, so every check finds them and no candidate holds them."""
    saved = b"" if old is None else read_bytes(old)
    start = None if old is None else source_of(old, saved)
    guide = None if style is None else read_spec(style, settings.spec_encoding)
    oracles = {each.path for each in (*contract.testbench, *contract.reference, contract.header) if each}
    if start and start.path in oracles:
        raise InputError(f"--from {start.name}: the model is shown this file, so it cannot also be an oracle")
    for option, source, most in (("--style", guide, MOST_STYLE), ("--from", start, MOST_OLD)):
        if source and len(source.text) > most:
            raise InputError(f"{option} {source.name}: every prompt carries it, so it may have {most:,} characters")
    # `rtl/*.sv` also names the design that is to change, and may name the oracles.
    files = read_sources((file for path in as_paths(existing) for file in _files_in(path)), placeholders=True)
    files = tuple(each for each in files if each.path not in (*oracles, start and start.path))
    first = tuple(each for each in files if must_come_first(each))
    paths = (*(each.name for each in files if each not in first), *contract.libraries.paths)
    contract = replace(contract, libraries=replace(contract.libraries, paths=paths, first=first))
    return contract, Codebase(files, guide.text if guide else None, _command(settings.lint), start, saved)


def must_come_first(source: Source) -> bool:
    """Nothing instantiates a package, an interface port or a macro, so a library would never be asked for them."""
    return bool(declared_in(source.text, frozenset({"package", "interface"}))) or not declared_in(source.text)


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    visible = path.glob("[!.]*")  # not an editor's lock, or what macOS leaves on a shared disk
    if found := sorted(file for file in visible if file.suffix in (".v", ".sv")):
        return found
    raise InputError(f"--with {path}: the folder has no .v or .sv file")


def _command(lint: str | None) -> tuple[str, ...]:
    try:
        words = shlex.split(lint or "")
    except ValueError as error:
        raise InputError(f"--lint: {str(error).lower()}") from None
    if not words:
        return ()
    if operator := next((word for word in words if word in ("|", "||", "&&", ";", ">", "2>&1")), None):
        raise InputError(f"--lint is not run by a shell, so {operator} has no meaning; put it in a script")
    if (program := shutil.which(Path(words[0]).expanduser() if words[0].startswith("~") else words[0])) is None:
        raise InputError(f"--lint: there is no program '{words[0]}' that can be run")
    return str(program), *words[1:], *[FILE] * all(FILE not in word for word in words[1:])
