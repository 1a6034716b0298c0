"""Read a state machine that a specification draws with arrows or sets out as a table, and walk through it."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gatewright.core.contract import Reset
from gatewright.core.example import Vector, bits_of

_ARROW = re.compile(r"(\w+) *(?:\(([^()]*)\))? *--([^()/>]*?)(?:\(([^()]*)\)|/([^()>]*?))? *-+> *(\w+)")
_SETTING = re.compile(r"(\w+) *==? *([\w']+)")
_WALKS, _CYCLES = 8, 16

Widths = Mapping[str, int]


class Transition(NamedTuple):
    source: str
    guard: dict[str, str]  # bits by input
    outputs: dict[str, str]  # in the cycle before it is taken
    target: str


def transitions(lines: Sequence[str], inputs: Widths, outputs: Widths) -> tuple[int, list[Transition]]:
    """With the line on which they begin. There are none unless they account for every one of `inputs`."""
    arrows = {at: arrow for at, line in enumerate(lines) if (arrow := _ARROW.fullmatch(line))}
    readings = [(min(arrows), list(_drawn(list(arrows.values()), inputs, outputs)))] if arrows else []
    readings += [(at, list(_tabled(lines, at, inputs, outputs))) for at, line in enumerate(lines) if "|" in line]
    for at, found in readings:
        if found and {name for each in found for name in each.guard} == set(inputs):
            return at, found
    return 0, []


def walk(found: Sequence[Transition], spec: str, inputs: Widths, clock: str, reset: Reset) -> Iterator[Vector]:
    """Seeded walks from reset. One ends where the transitions do not settle what comes next."""
    draw = random.Random(0)
    active, idle = ("1", "0") if reset.active_high else ("0", "1")
    states = "|".join(dict.fromkeys(each.source for each in found))
    stated = re.search(rf"(?i:\breset)[^.|]{{0,200}}?\b(?:state|to|into|is) ({states})\b", spec)

    def cycle(given: dict[str, str], level: str, wanted: dict[str, str]) -> list[Vector]:
        given = given | {reset.name: level}
        return [Vector(given | {clock: "0"}, wanted), Vector(given | {clock: "1"})]

    for _ in range(_WALKS):
        state = stated[1] if stated else found[0].source
        yield from cycle({name: "0" * width for name, width in inputs.items()}, active, {})
        for _ in range(_CYCLES):
            given = {name: f"{draw.getrandbits(width):0{width}b}" for name, width in inputs.items()}
            taken = [each for each in found if each.source == state and each.guard.items() <= given.items()]
            if len(taken) != 1:
                break
            yield from cycle(given, idle, taken[0].outputs)
            state = taken[0].target


def _drawn(arrows: Sequence[re.Match[str]], inputs: Widths, outputs: Widths) -> Iterator[Transition]:
    """As in `IDLE (busy=0) --go=1--> RUN` and `IDLE --go=1 / ack=1--> RUN`."""
    for arrow in arrows:
        if (guard := _settings(arrow[3], inputs)) is not None:
            shown = (_settings(text or "", outputs) or {} for text in (arrow[2], arrow[4] or arrow[5]))
            yield Transition(arrow[1], guard, next(shown) | next(shown), arrow[6])


def _tabled(lines: Sequence[str], at: int, inputs: Widths, outputs: Widths) -> Iterator[Transition]:
    """A row for each state, a column for each condition such as `next state, go=1`, and columns for the outputs."""
    first, *titles = re.split(r"[|,](?! *\w+ *=)", lines[at].strip("|"))
    guards = [_settings(",".join(each[0] for each in _SETTING.finditer(title)), inputs) for title in titles]
    if "state" not in first.lower() or not any(guards):
        return
    for line in lines[at + 1 : at + 1000]:
        source, *cells = (cell.strip() for cell in re.split(r"[|,]", line.strip("|")))
        if not source.strip("-:") and "-" in source:
            continue
        if len(cells) != len(titles) or not re.fullmatch(r"\w+", source):
            return
        shown = {}
        for title, guard, cell in zip(titles, guards, cells, strict=True):
            named = [name for name in outputs if name in re.findall(r"\w+", title)]
            named = named or [*outputs] * ("output" in title.lower())
            if not guard and len(named) == 1 and (bits := _bits(cell, outputs[named[0]])):
                shown[named[0]] = bits
        yield from (Transition(source, guard, shown, cell) for guard, cell in zip(guards, cells, strict=True) if guard)


def _settings(text: str, widths: Widths) -> dict[str, str] | None:
    """`a=1, b=0`, or a bare value if there is only one port to have it. None for anything else."""
    found = {}
    for part in filter(None, map(str.strip, re.split(r",|&&?|\band\b", text))):
        named = _SETTING.fullmatch(part)
        name, value = named.groups() if named else (next(iter(widths)) if len(widths) == 1 else "", part)
        if name not in widths or not (bits := _bits(value, widths[name])):
            return None
        found[name] = bits
    return found


def _bits(text: str, width: int) -> str | None:
    return bits_of(text, width, 2 if len(text) == width and not text.strip("01") else 10)
