"""File lists (`-f list.f`), as simulators read them."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from gatewright.core.errors import InputError
from gatewright.core.fence import is_inside, require_inside
from gatewright.core.project import ALLOW, Bounds, is_within, require_within
from gatewright.core.source import Paths, as_paths, read_source

_Start = Literal["-f", "-F", "either"]  # names start from the working folder, the list's, or whichever has them

# A comment begins only where a word could, since `$ROOT//rtl` and `+define+DELAY=#1` are words.
_WORD = re.compile(r"""(?://|\#).*|/\*(?s:.*?)\*/|\\$|('[^'\n]*'(?!\S)|(?:\\"|"[^"\n]*"|\S)+?(?=\\?$|\s))""", re.M)
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\}|\((\w+)\))")
_JOINED = re.compile(r"(-[ID])(.+)|(--?(?:timescale|top))=(.+)")
# These choose a language level, warnings or timing checks, none of which changes what is checked here.
_IDLE = re.compile(
    r"-(sv|sverilog|sv0[59]|v2k(1|5)?|g20\d\d|full64|64(bit)?|q|quiet|mfcu|-timing|-assert|-?nospecify|W.+)"
    r"|\+(v2k|librescan|liborder|notimingchecks?|nospecify|acc.*|lint=.*|warn=.*|(system)?verilog\w*ext\+.*)"
)
_FOREIGN = {".vhd": "VHDL", ".vhdl": "VHDL", ".c": "C", ".cc": "C++", ".cpp": "C++"}


@dataclass
class FileList:
    files: list[Path] = field(default_factory=list)
    include_dirs: list[Path] = field(default_factory=list)
    defines: list[str] = field(default_factory=list)
    libraries: list[Path] = field(default_factory=list)  # files and folders
    extensions: list[str] = field(default_factory=list)  # of the files in those folders
    timescale: str | None = None
    tops: list[str] = field(default_factory=list)


def read_file_lists(paths: Paths, bounds: Bounds = ()) -> FileList:
    """`bounds` are for lists that a project's file named, rather than the user."""
    found = FileList()
    for path in as_paths(paths):
        _read(path, "either", found, (), bounds)
    return found


def _read(path: Path, start: _Start, found: FileList, parents: tuple[str, ...], bounds: Bounds) -> None:
    def place(word: str, where: str, *, needed: bool = True) -> Path:
        named = _place(word, path, start, where if needed else None)
        if os.path.exists(named):  # noqa: PTH110 (never raises)
            require_within(named, bounds, where)
        return named

    if (real := os.path.realpath(path)) in parents:
        raise InputError(f"{path}: the file list includes itself")
    words = _words(path, bounds)
    for where, word in words:
        joined = _JOINED.fullmatch(word)
        option, value = filter(None, joined.groups()) if joined else (word, "")
        if not joined and option in _WITH_VALUE and not (value := next(words, ("", ""))[1]):
            raise InputError(f"{where}: {option} needs a value")
        values = [value]
        if plus := re.match(r"(\+(?:incdir|define|libext|libdir|timescale))\+", word):
            option, values = plus[1], re.findall(r'(?:"[^"]*"|[^+])+', word[plus.end() :])
        for each in values:
            match option:
                case "-f" | "-F" | "-c" | "-file":
                    _read(place(each, where), "-F" if option == "-F" else "-f", found, (*parents, real), bounds)
                case "+incdir" | "-I" | "-incdir":
                    found.include_dirs += filter(Path.is_dir, [place(each, where, needed=False)])
                case "+define" | "-D" | "-define":
                    found.defines.append(each.replace('\\"', '"'))
                case "-v" | "-y" | "+libdir":
                    found.libraries.append(place(each, where))
                case "+libext" | "-libext":
                    found.extensions.append(each)
                case "+timescale" | "-timescale" | "--timescale":
                    if not re.fullmatch(r"10{0,2} ?[munpf]?s/10{0,2} ?[munpf]?s", each := each.strip('"')):
                        raise InputError(f"{where}: expected a timescale such as 1ns/1ps, not {each}")
                    found.timescale = each
                case "-top" | "--top" | "--top-module":
                    found.tops.append(each)
                case _ if _IDLE.fullmatch(option):
                    pass
                case _ if option.startswith(("-", "+")):
                    raise InputError(f"{where}: {option} is not understood; a list may hold files, {_UNDERSTOOD}")
                case _:
                    if language := _FOREIGN.get(Path(option).suffix.lower()):
                        raise InputError(f"{where}: {option} is {language}, and only Verilog can be checked")
                    found.files.append(place(option, where))


_WITH_VALUE = frozenset(
    "-f -F -c -file -I -incdir -D -define -v -y -libext -timescale --timescale -top --top --top-module".split()  # noqa: SIM905
)
_UNDERSTOOD = "-f, -F, -v, -y, +incdir+, +define+, +libext+, -timescale and -top"


def _words(path: Path, bounds: Bounds) -> Iterator[tuple[str, str]]:
    """Each with its place, as FILE:LINE. A line that names a file is one word, even if it has spaces."""
    text, done = read_source(path, may_be_empty=True).text, 0
    for word in _WORD.finditer(text):
        if word[1] and word.start() >= done:
            where = f"{path}:{text.count(chr(10), 0, word.start()) + 1}"
            rest = re.split(r"\s(?://|#)|\n", text[word.start() : word.start() + 4096])[0].rstrip()
            whole = " " in rest and any(os.path.isfile(at / _name(rest)) for at in (Path(), path.parent))  # noqa: PTH113
            done = word.start() + len(rest) * whole
            yield where, _expanded(rest if whole else word[1], where, bounds)


def _expanded(word: str, where: str, bounds: Bounds) -> str:
    def value(variable: re.Match[str]) -> str:
        name = variable[variable.lastindex or 0]
        if name not in os.environ and not word.startswith(("+define+", "-D")):  # a macro may stand for $display
            raise InputError(f"{where}: the environment variable {name} is not set")
        if bounds and (held := os.getenv(name)) and not (os.path.exists(held) and is_within(held, bounds)):  # noqa: PTH110
            raise InputError(f"{where}: {name} holds no path in the project; {ALLOW}, or give the list with -f")
        return os.environ.get(name, variable[0])

    expanded = _VARIABLE.sub(value, word)
    quoted = len(word) > 1 and word[0] == word[-1] and word[0] in "'\""
    return expanded[1:-1] if quoted else expanded


def _name(word: str) -> str:
    """A list that was written on Windows has backslashes."""
    return os.path.expanduser(word.replace('"', "").replace("\\ ", " ").replace("\\", "/"))  # noqa: PTH111 (never raises)


def _place(word: str, listed_in: Path, start: _Start, where: str | None) -> Path:
    """With no `where`, it need not exist, as simulators pass over an include folder that does not."""
    here, beside = Path(_name(word)), listed_in.parent / _name(word)
    if not (places := list(filter(is_inside, (beside, here) if start == "-F" else (here, beside)))):
        require_inside(here)
    there = list(filter(os.path.exists, places))
    if start == "either" and len({each.resolve() for each in there}) > 1 and here.is_file():
        raise InputError(
            f"{where}: {word} could be {here} or {beside}; name this list in another, "
            "with -f to start from the working folder or -F to start from its own"
        )
    if not there and where:
        advice = "; this name is not UTF-8, so save the list as UTF-8" * ("\ufffd" in word)
        raise InputError(f"{where}: {word}: No such file or directory{advice}")
    return there[-1 if start == "either" else 0] if there else here
