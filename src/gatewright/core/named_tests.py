"""Read the options that name a testbench's runs."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated

import msgspec
from msgspec import Meta

from gatewright.core.contract import Test
from gatewright.core.errors import InputError
from gatewright.core.record import Record, replace

GivenTests = str | Mapping[str, object] | Iterable[str | Mapping[str, object]]

MOST_RUNS = 1000

_FORM = "NAME [+PLUSARG...] [seeds=1,2,5-9] [only=REGEX]"


class _Listed(Record, frozen=True, forbid_unknown_fields=True):
    name: Annotated[str, Meta(pattern=r"^\w[\w.-]{0,99}\Z")]
    plusargs: tuple[str, ...] | str = ()
    seeds: tuple[Annotated[int, Meta(ge=0, lt=1 << 31)], ...] = ()
    only: str | None = None
    env: dict[str, str | int] = {}


def read_tests(given: GivenTests, plusargs: str | Iterable[str], known: GivenTests = ()) -> tuple[Test, ...]:
    """One for each seed of each test. A name chooses among the `known` tests, if there are any."""
    common, offered = _plusargs(plusargs), {each.name: each for each in _listed(known)}
    wanted = [_chosen(each, offered) for each in _listed(given)]
    tests = [
        Test(
            each.name if seed is None else f"{each.name}.seed{seed}",
            (*_plusargs(each.plusargs), *common),
            seed,
            each.only,
            {name: str(value) for name, value in each.env.items()},
        )
        for each in wanted
        for seed in dict.fromkeys(each.seeds) or [None]
    ]
    names = [each.name for each in tests]
    if len(names) > MOST_RUNS:
        raise InputError(f"the tests and their seeds make {len(names):,} runs, and the limit is {MOST_RUNS:,}")
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"two tests are named {twice}")
    return tuple(tests or [Test(plusargs=common)] * bool(common))


def _chosen(asked: _Listed, offered: Mapping[str, _Listed]) -> _Listed:
    """The project's test of that name, changed only in what was asked. A run's name, `burst.seed2`, chooses too."""
    run = re.fullmatch(r"(.+)\.seed(\d{1,9})", asked.name)
    if run and run[1] in offered and asked.name not in offered:
        asked = replace(asked, name=run[1], seeds=asked.seeds or (int(run[2]),))
    if (known := offered.get(asked.name)) is None:
        if offered and asked == _Listed(asked.name):
            raise InputError(f"--test {asked.name}: the project's tests are {', '.join(offered)}")
        return asked
    own = _plusargs(asked.plusargs)
    changed = {word.partition("=")[0] for word in own}
    plusargs = (*own, *(word for word in _plusargs(known.plusargs) if word.partition("=")[0] not in changed))
    return _Listed(asked.name, plusargs, asked.seeds or known.seeds, asked.only or known.only, known.env | asked.env)


def _listed(given: GivenTests) -> Iterator[_Listed]:
    for each in [given] if isinstance(given, str | Mapping) else given:
        try:
            found = msgspec.convert(_fields(each) if isinstance(each, str) else each, _Listed)
            re.compile(found.only or "")
        except (msgspec.ValidationError, ValueError, re.error) as error:
            said = f"expected {_FORM}" if isinstance(each, str) else str(error).replace("`$.", "`")
            raise InputError(f"test {each!r}: {said}") from None
        yield found


def _fields(text: str) -> dict[str, object]:
    name, *words = _split(text)
    fields: dict[str, object] = {**dict(word.split("=", 1) for word in words if not word.startswith("+"))}
    if seeds := str(fields.get("seeds", "")):
        spans = [[int(end) for end in span.split("-", 1)] for span in seeds.split(",")]
        if any(span[0] > span[-1] for span in spans):
            raise ValueError(seeds)
        fields["seeds"] = [seed for span in spans for seed in range(span[0], span[-1] + 1)[: MOST_RUNS + 1]]
    return fields | {"name": name, "plusargs": [word for word in words if word.startswith("+")]}


def _split(text: str) -> list[str]:
    """Only double quotes join words: `8'hff` and a regular expression keep their marks."""
    lexer = shlex.shlex(text, posix=True)
    lexer.quotes, lexer.escape, lexer.commenters, lexer.whitespace_split = '"', "", "", True
    return list(lexer)


def _plusargs(given: str | Iterable[str]) -> tuple[str, ...]:
    words = re.split(r"\s+(?=\+)", given.strip()) if isinstance(given, str) else given
    found = tuple(word.removeprefix("+") for word in words)
    if odd := [word for word in found if not word or not word.isprintable()]:
        raise InputError(f"plusarg {odd[0]!r}: expected +NAME or +NAME=VALUE on one line")
    return found
