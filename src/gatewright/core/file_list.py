"""File lists (`-f list.f`), as simulators read them."""

import os
import re
import shlex
from pathlib import Path

from gatewright.core.errors import InputError
from gatewright.core.record import Record
from gatewright.core.source import Paths, as_paths, read_source


class FileList(Record, frozen=True):
    files: list[Path] = []
    include_dirs: list[Path] = []
    defines: list[str] = []


def read_file_lists(paths: Paths) -> FileList:
    found = FileList()
    for path in as_paths(paths):
        _read(path, found, ())
    return found


def _read(path: Path, found: FileList, parents: tuple[Path, ...]) -> None:
    if path.resolve() in parents:
        raise InputError(f"{path}: the file list includes itself")
    text = re.sub(r"(?<!\S)//.*|(?<!\S)/\*(?s:.*?)\*/", "", read_source(path).text)
    try:
        words = map(os.path.expandvars, shlex.split(text, comments=True))
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None

    def place(name: str) -> Path:
        """Simulators differ: some start from the list's folder, and some from the working one."""
        return path.parent / name if (path.parent / name).exists() else Path(name)

    for word in words:
        if word in ("-f", "-F"):
            _read(place(next(words, "")), found, (*parents, path.resolve()))
        elif word.startswith("+incdir+"):
            found.include_dirs.extend(place(name) for name in word.split("+")[2:] if name)
        elif word.startswith("+define+"):
            found.defines.extend(name for name in word.split("+")[2:] if name)
        elif word.startswith("-I"):
            found.include_dirs.append(place(word[2:] or next(words, "")))
        elif word.startswith("-D"):
            found.defines.append(word[2:] or next(words, ""))
        elif word.startswith(("-", "+")) and word not in ("-v", "-sv", "-sverilog"):
            raise InputError(f"{path}: {word} is not understood; a list may hold files, -f, +incdir+ and +define+")
        elif not word.startswith("-"):
            found.files.append(place(word))
