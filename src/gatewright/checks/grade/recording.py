"""Borrow a testbench's stimulus: it knows the design's protocol, which random inputs seldom keep to for long."""

import random
from collections.abc import Sequence
from itertools import islice

from msgspec import json

from gatewright.checks.base import Check
from gatewright.checks.compare.drive import Drive
from gatewright.checks.compare.stimulus import reset_cycle
from gatewright.checks.grade.exposure import ports_of, watch
from gatewright.checks.rig import rig_for
from gatewright.checks.trial import Bench, NotBuiltError
from gatewright.core.evidence import Evidence, Limits, Status
from gatewright.hdl.editing.coverage import watching_outputs
from gatewright.hdl.rewrite import rewrite
from gatewright.tools import icarus
from gatewright.tools.install import Package

Recording = str  # a line with one instance's input bits for each time at which one changed

_RECORDINGS = "recordings.json"
_MOST_INSTANCES, _MOST_BITS = 4, 4_000_000
_DEFINED = str.maketrans("xz", "00")
_MOST_VARIATIONS = 32


class Recorded(Check, frozen=True):
    stage = "recorded"

    bench: Bench

    def packages(self) -> tuple[Package, ...]:
        return (icarus.PACKAGE,)

    def run(self, limits: Limits) -> Evidence:
        design, inputs = self.bench.design, ports_of(self.bench, but="output")
        with rig_for(self.bench) as rig:
            try:
                outcome, waves = watch(rig, rewrite(design, watching_outputs(design, inputs)), limits)
            except NotBuiltError:
                return self.evidence(Status.UNKNOWN, "the design's inputs cannot be watched")
        found: dict[str, list[Recording]] = {module: [] for module in inputs}
        for place, changes in waves.items():
            text = "\n".join(map("".join, changes.values()))[:_MOST_BITS].translate(_DEFINED)
            found[list(inputs)[int(place.split()[0])]].append(text)
        status = Status.PASS if outcome.ending else Status.UNKNOWN
        return self.evidence(status, "the inputs were watched", artifacts={_RECORDINGS: json.encode(found).decode()})


def recordings_of(evidence: Evidence, module: str) -> tuple[Recording, ...]:
    found = json.decode(evidence.artifacts.get(_RECORDINGS, "{}"), type=dict[str, list[Recording]])
    return tuple(islice(dict.fromkeys(found.get(module, ())), _MOST_INSTANCES))


def replayed(drive: Drive, recording: Recording, most: int) -> list[int]:
    """After a reset of our own, and with held inputs held. There are no rows if its ports had other widths."""
    width, start = len(drive.places), reset_cycle(drive)
    held = drive.mask(*drive.rules.held)
    lines = (line for line in recording.split()[:most] if len(line) == width and not line.strip("01"))
    rows = [int(line, 2) & ~held | start[0] & held for line in lines]
    ours = drive.clock_mask | drive.mask(*(each.name for each in drive.resets))
    return [*(row & ours | rows[0] & ~ours for row in start), *rows] if rows else []


def varied(drive: Drive, rows: Sequence[int], seed: int, length: int) -> list[int]:
    """Copies of `rows`. In each, some values of the data ports have other bits throughout: another mode or operand."""
    draw, places = random.Random(seed), drive.places
    fixed = {*drive.rules.held, *(name for name, _ in drive.clocks), *(each.name for each in drive.resets)}
    ports = [
        (port.width, places[port.name, 0], drive.mask(port.name)) for port in drive.inputs if port.name not in fixed
    ]
    values = [(port, sorted({row & port[2] for row in rows})) for port in ports]
    values = [(port, seen) for port, seen in values if port[0] > 1 or len(seen) == 1]  # the rest carry the protocol
    found: list[int] = []
    for _ in range(min(_MOST_VARIATIONS, -(-length // len(rows))) if values else 0):
        copy = list(rows)
        for (width, place, mask), seen in values:
            changed = [value for value in seen if draw.random() < 1 / 3]
            flips = {value: (1 << draw.randrange(width) | 1 << draw.randrange(width)) << place for value in changed}
            copy = [row ^ flips.get(row & mask, 0) for row in copy]
        found += copy
    return found[:length]
