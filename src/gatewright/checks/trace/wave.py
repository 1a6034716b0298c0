"""A VCD or FST file, read a signal at a time."""

import mmap
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice, zip_longest
from operator import itemgetter
from pathlib import Path
from typing import Any

import pywellen

from gatewright.core.errors import InputError
from gatewright.tools.process import scratch

# The bits, and which of them are unknown. Of those, an x is 0 in the bits and a z is 1.
Bits = tuple[int, int]

_PART_BYTES = 128 << 20  # the reader holds all of a VCD file in memory, so it gets a long one in parts
_PAGE = 4096  # changes that are compared at once
_UNNAMED = re.compile(r"\bgenblk\d+")
_ONES, _UNKNOWNS = str.maketrans("xzhluw-", "0110000"), str.maketrans("1xzhluw-", "01100111")
_TIME = itemgetter(0)


class Track:
    """One signal's values. A time is a count of the waveform's ticks, and its value is the last in that tick."""

    def __init__(self, parts: Sequence[Any], width: int) -> None:
        self._parts, self.width = [part for part in parts if len(part)], width

    def at(self, time: int) -> Bits:
        for part in reversed(self._parts) if time >= 0 else ():
            if (value := part.value_at(time)) is not None:
                return as_bits(value)
        return 0, (1 << self.width) - 1

    def before(self, time: int) -> Iterator[int]:
        """When it changed, from `time` backwards."""
        for part in reversed(self._parts):
            for index in reversed(range(bisect_right(part, time, key=_TIME))):
                yield part[index][0]

    def after(self, time: int) -> Iterator[int]:
        """When it changed, later than `time`."""
        for part in self._parts:
            for index in range(bisect_right(part, time, key=_TIME), len(part)):
                yield part[index][0]

    def parting(self, other: "Track", end: int) -> int | None:
        """When the two first differ. None if they never do, and perhaps if that is later than `end`."""
        for mine, theirs in zip_longest(self._pages(), other._pages(), fillvalue=list[Any]()):
            if mine != theirs:
                a, b = next((a, b) for a, b in zip_longest(mine, theirs) if a != b)
                return int(min(each[0] for each in (a, b) if each))
            if mine[-1][0] > end:
                break
        return None

    def _pages(self) -> Iterator[list[Any]]:
        slices = (part[start : start + _PAGE] for part in self._parts for start in range(0, len(part), _PAGE))
        changes = chain.from_iterable(slices)
        return iter(lambda: list(islice(changes, _PAGE)), [])


class Wave:
    """Raises InputError if the file is no waveform."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._variables: dict[str, list[Any]] = defaultdict(list)
        with self._reading():
            self.size = path.stat().st_size
            for part in self._parts():
                variables = {each.full_name: each for each in part.all_vars()}
                counts = Counter(map(plain_path, variables))
                for name, variable in variables.items():
                    if counts[plain_path(name)] == 1:  # a replay can work out the others
                        self._variables[plain_path(name)].append(variable)
                scale = part.timescale
        # A tick is ten to this power, in seconds.
        self.exponent: int = (scale.unit.to_exponent() or 0) + len(str(scale.factor)) - 1 if scale else 0

    def names(self) -> Sequence[str]:
        return list(self._variables)

    def track(self, name: str) -> Track | None:
        found = self._variables.get(plain_path(name))
        if not found or not found[0].bitwidth:
            return None
        with self._reading():
            return Track([variable.signal for variable in found], found[0].bitwidth)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"{self._path}: {error.strerror}") from None
        except BaseException as error:  # the reader panics on some damage, and that class cannot be imported
            if not isinstance(error, RuntimeError) and type(error).__name__ != "PanicException":
                raise
            cause = " ".join(str(error).split())
            raise InputError(f"{self._path}: this is not a whole VCD or FST file ({cause})") from None

    def _parts(self) -> Iterator[Any]:
        with self._path.open("rb") as file:
            if self.size <= _PART_BYTES or not file.read(256).lstrip().startswith(b"$"):
                yield pywellen.Waveform(str(self._path), multi_threaded=False)
                return
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
                start = text.find(b"$end", text.find(b"$enddefinitions") + len(b"$end")) + len(b"$end")
                header = text[:start]
                while start < self.size:
                    end = text.find(b"\n#", start + _PART_BYTES) + 1 or self.size
                    file.seek(start)
                    with scratch({"part.vcd": header + b"\n" + file.read(end - start)}) as folder:
                        part = pywellen.Waveform(str(folder / "part.vcd"), multi_threaded=False)
                        next(iter(part.all_vars())).signal  # noqa: B018 (it reads the file, which is about to go)
                    yield part
                    start = end


def as_bits(value: int | str) -> Bits:
    if isinstance(value, int):
        return value, 0
    return int(value.translate(_ONES), 2), int(value.translate(_UNKNOWNS), 2)


def plain_path(path: str) -> str:
    """Tools differ in how they escape names, and in how they number the generate blocks that have none."""
    return _UNNAMED.sub("genblk", path).replace("\\", "").replace(" ", "")


def as_text(value: Bits, width: int) -> str:
    bits, unknown = (f"{each:0{width}b}" for each in value)
    return "".join("xz"[int(bit)] if hidden == "1" else bit for bit, hidden in zip(bits, unknown, strict=True))


class Changes(list[tuple[int, str]]):
    """Times and bits that no file holds, as a part of a `Track`."""

    def value_at(self, time: int) -> str | None:
        index = bisect_right(self, time, key=_TIME)
        return self[index - 1][1] if index else None
