"""Gather the files that sources name, so that tools need no access to the user's disk."""

import base64
import codecs
import hashlib
import os
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from pyslang.parsing import TokenKind

from gatewright.core.errors import InputError
from gatewright.core.record import Record, replace
from gatewright.core.source import Code, Source, read_bytes, read_source
from gatewright.hdl.lex import Token, tokens, words
from gatewright.hdl.rewrite import Edit, rewrite

MAX_INCLUDED_FILES = 2000

_READERS = frozenset({"$readmemh", "$readmemb", "$fopen"})


class Reach(Record, frozen=True):
    """Where a name is looked up, and what it may turn out to be."""

    search: tuple[Path, ...]
    inside: tuple[Path, ...] | None = None  # the folders and files that may be read; None for any
    never: frozenset[Path] = frozenset()
    trusted: tuple[Path, ...] = ()  # libraries, whose own files may include what is beside them

    def resolve(self, name: str, beside: Iterable[Path] = ()) -> Path | None:
        paths = (folder / name for folder in (*beside, *self.search))
        return next((path.resolve() for path in paths if os.path.isfile(path)), None)  # noqa: PTH113 (never raises)

    def allows(self, path: Path) -> bool:
        return path not in self.never and (self.inside is None or any(map(path.is_relative_to, self.inside)))


class Gathered(Record, frozen=True):
    """Sources and all that they include, under flat names that say nothing of where they were."""

    files: dict[str, str]
    names: dict[str, str]  # the user's name for each flat one, also for a file that is missing
    modules: frozenset[Path]  # those of the files that declare a module


def gather(sources: Sequence[Source], reach: Reach, compiled_elsewhere: frozenset[Path] = frozenset()) -> Gathered:
    """The first files are `sources`, in order. Including one of `compiled_elsewhere` includes nothing."""
    queue = list(sources)
    flat = {Path(source.path): f"{index}.sv" for index, source in enumerate(sources) if source.path}
    files: dict[str, str] = {}
    names: dict[str, str] = {}

    def flat_name(name: str, source: Source) -> str | None:
        path = reach.resolve(name, source.folders)
        own = tuple(each for each in reach.trusted if source.path and Path(source.path).is_relative_to(each))
        if path is None or not (reach.allows(path) or replace(reach, inside=own).allows(path)):
            return None
        if path not in flat:
            if len(queue) > MAX_INCLUDED_FILES:
                raise InputError(f"{source.name}: more than {MAX_INCLUDED_FILES} included files")
            flat[path] = f"{len(queue)}.sv"
            shown = os.path.relpath(path)
            queue.append(Source(shown, "") if path in compiled_elsewhere else read_source(shown, may_be_empty=True))
        return flat[path]

    for index, source in enumerate(queue):  # grows as includes are met
        found = tokens(source.text) if "`" in source.text else ()
        operands = [after for token, after in pairwise(found) if token.text == "`include"]
        indirect = any(token.kind is not TokenKind.StringLiteral for token in operands)
        defined = [
            value for token, value in zip(found, found[2:], strict=False) if indirect and token.text == "`define"
        ]
        edits = [Edit(token.start, token.end, "`pragma") for token in found if token.text == "`line"]
        for token in filter(_is_string, [*operands, *defined]):
            name = flat_name(token.text[1:-1], source)
            if name is None and token in operands:
                names[name := f"missing-{len(names)}.sv"] = token.text[1:-1]
            if name:
                edits.append(Edit(token.start, token.end, f'"{name}"'))
        files[f"{index}.sv"], names[f"{index}.sv"] = rewrite(source.text, edits), source.name
    return Gathered(files, names, frozenset(path for path, name in flat.items() if "module" in words(files[name])))


def attach_data(code: Code, reach: Reach, shared: Sequence[Path] = ()) -> tuple[Code, frozenset[Path]]:
    """Carry the data files that `code` names, and return their paths too.

    Each gets a name made from its content, which a design that was not handed the name cannot guess. The name keeps
    its length, because it may be stored in a register. The `shared` files also keep their own names, which
    is how a name that is computed finds them.
    """
    if "$" not in code.text or _READERS.isdisjoint(words(code.text)):
        return code, frozenset()
    found, edits, paths = tokens(code.text), [], set()
    data = under_own_names(shared, reach.search)
    for index, token in enumerate(found):
        callee = found[index - 2].text if index > 1 else ""
        if not _is_string(token) or (callee.startswith("$") and callee not in _READERS):
            continue
        written = token.text[1:-1].encode().decode("unicode_escape", "replace").encode("latin-1", "replace")
        path = reach.resolve(os.fsdecode(written))
        if path is not None and reach.allows(path):
            name = secret_name(content := read_data(path), len(written))
            data[name] = content
            paths.add(path)
            edits.append(Edit(token.start, token.end, f'"{name}"'))
    return replace(code, text=rewrite(code.text, edits), data=data), frozenset(paths)


def secret_name(content: bytes, length: int) -> str:
    return base64.b32encode(hashlib.shake_128(content).digest(160)).decode()[: min(length, 200)]


def under_own_names(paths: Sequence[Path], folders: Sequence[Path]) -> dict[str, bytes]:
    """Each file by its name from each of the folders that hold it."""
    names = ((os.path.relpath(path, folder), path) for path in paths for folder in folders)
    return {name: read_data(path) for name, path in names if not name.startswith("..")}


def read_data(path: Path) -> bytes:
    content = read_bytes(path)
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if path.suffix.lower() in (".hex", ".mem", ".txt") and (wide or (b"\r" in content and b"\n" not in content)):
        return read_source(path, may_be_empty=True).text.encode()
    return content if b"\0" in content else content.removeprefix(codecs.BOM_UTF8)


def _is_string(token: Token) -> bool:
    return token.kind is TokenKind.StringLiteral
