"""Gather the files that sources name, so that tools need no access to the user's disk."""

import base64
import codecs
import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from gatewright.core.errors import InputError
from gatewright.core.record import Record, replace
from gatewright.core.source import Code, Source, read_bytes, read_source
from gatewright.hdl.lex import Token, tokens, words
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.hdl.syntax import Node, find, parse, tokens_of

MAX_INCLUDED_FILES = 2000

MEMORY_READERS = frozenset({"$readmemh", "$readmemb"})

_READERS = MEMORY_READERS | {"$fopen"}
_FILE_PATTERN = re.compile(r"[\w*-][\w*./-]*\.\w{1,8}")
_WRITTEN = (".vcd", ".fst", ".log")  # by earlier runs, so they are no data
_MOST_COMPUTED_BYTES = 64 << 20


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
        path = reach.resolve(name.replace("\\", "/"), source.folders)  # as written on Windows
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


def computed_data(text: str, reach: Reach) -> dict[str, bytes]:
    """The files that fit a name which `text` puts together, as `{folder, "/in.hex"}` and `"test%0d.hex"` do."""
    if _READERS.isdisjoint(words(text)):
        return {}
    patterns = {
        re.sub(r"\*+", "*", each) for each in _composed(text) if ".." not in each and not each.endswith(_WRITTEN)
    }
    paths: dict[str, Path] = {}
    for pattern in sorted(filter(_FILE_PATTERN.fullmatch, patterns)):
        for folder in reach.search:
            for path in islice(folder.glob(pattern), MAX_INCLUDED_FILES):
                if path.is_file() and reach.allows(path.resolve()):
                    paths.setdefault(path.relative_to(folder).as_posix(), path)
    if sum(path.stat().st_size for path in paths.values()) > _MOST_COMPUTED_BYTES:
        return {}
    return {name: read_data(path) for name, path in sorted(paths.items())}


def _composed(text: str) -> Iterator[str]:
    """Its formats and concatenations, with `*` for each part that is no string and no parameter that holds one."""
    tree = parse(text)
    held: dict[str, str] = {}

    def spelt(node: Node) -> str:
        found = tokens_of(text, node)
        return "*" if len(found) != 1 else found[0].text[1:-1] if _is_string(found[0]) else held.get(found[0].name, "*")

    for declaration in find(tree.root, SyntaxKind.ParameterDeclaration):
        named = find(declaration, SyntaxKind.Declarator)
        held |= {each.name.valueText: spelt(each.initializer.expr) for each in named if each.initializer}
    for node in find(tree.root, SyntaxKind.ConcatenationExpression):
        yield "".join(spelt(each) for each in node.expressions if hasattr(each, "sourceRange"))
    for call in find(tree.root, SyntaxKind.InvocationExpression):
        if (name := tokens_of(text, call)[0].text) in ("$sformatf", "$sformat", "$swrite") and call.arguments:
            parts = [spelt(each) for each in call.arguments.parameters if hasattr(each, "sourceRange")]
            form, *values = parts[name != "$sformatf" :] or [""]
            pieces = re.split(r"%\d*[a-zA-Z]", form)
            yield "".join(piece + value for piece, value in zip(pieces, [*values, ""], strict=False))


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
