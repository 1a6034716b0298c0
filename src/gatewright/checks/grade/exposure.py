"""Tell weak stimulus from weak checks: see whether a survivor's outputs were ever wrong under the testbench."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from msgspec import json

from gatewright.checks.base import Check
from gatewright.checks.rig import Outcome, Rig, rig_for
from gatewright.checks.trial import Bench, NotBuiltError
from gatewright.core.evidence import Evidence, Limits, Status
from gatewright.core.record import Record
from gatewright.hdl.editing.coverage import PREFIX, watching_outputs
from gatewright.hdl.interface import interface
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.tools import icarus
from gatewright.tools.install import Package

_SIGHTINGS = "sightings.json"

_Waves = dict[str, dict[int, list[str]]]  # the outputs of each instance, at each tick when one changed


class Difference(Record, frozen=True):
    instance: str
    output: str
    tick: int
    observed: str
    expected: str


class Sighting(Record, frozen=True):
    outcome: Outcome  # of the mutant compiled by itself and run in full
    difference: Difference | None  # the first


class Exposure(Check, frozen=True):
    stage = "exposure"

    bench: Bench
    edits: tuple[Edit, ...]

    def packages(self) -> tuple[Package, ...]:
        return (icarus.PACKAGE,)

    def run(self, limits: Limits) -> Evidence:
        design, outputs = self.bench.design, ports_of(self.bench, but="input")
        watchers = watching_outputs(design, outputs)
        with rig_for(self.bench) as rig:
            try:
                runs = (watch(rig, rewrite(design, [*watchers, *edit]), limits) for edit in [(), *zip(self.edits)])
                _, clean = next(runs)
                found = [Sighting(outcome, _first_difference(clean, waves, outputs)) for outcome, waves in runs]
            except NotBuiltError:
                return self.evidence(Status.UNKNOWN, "the design's outputs cannot be watched")
        status = Status.PASS if all(each.outcome.ending for each in found) else Status.UNKNOWN
        return self.evidence(status, "the outputs were watched", artifacts={_SIGHTINGS: json.encode(found).decode()})


def sightings_of(check: Exposure, evidence: Evidence) -> Sequence[Sighting | None]:
    text = evidence.artifacts.get(_SIGHTINGS)
    return json.decode(text, type=list[Sighting]) if text else [None] * len(check.edits)


def ports_of(bench: Bench, *, but: str) -> dict[str, list[str]]:
    """For each module that the testbench uses, its ports of all directions `but` one."""
    found = {use.module: interface(bench.design, use.module, use.parameters) for use in bench.wiring().uses}
    return {
        name: [p.name for p in each.ports if p.direction != but and p.width] for name, each in found.items() if each
    }


def watch(rig: Rig, design: str, limits: Limits) -> tuple[Outcome, _Waves]:
    rig.build(design, limits)
    outcome = rig.run(limits)
    lines = (line.partition(f"{PREFIX} ")[2].split() for line in rig.design_log().splitlines())
    rows = sorted((row for row in lines if len(row) > 3 and row[2].isdecimal()), key=itemgetter(0, 1))
    return outcome, {
        " ".join(place): {int(row[2]): row[3:] for row in each} for place, each in groupby(rows, itemgetter(0, 1))
    }


def _first_difference(clean: _Waves, mutant: _Waves, outputs: dict[str, list[str]]) -> Difference | None:
    names = list(outputs.values())
    firsts = (next(_differences(place, waves, mutant.get(place, {}), names), None) for place, waves in clean.items())
    return min(filter(None, firsts), key=lambda each: each.tick, default=None)


def _differences(
    place: str, clean: dict[int, list[str]], mutant: dict[int, list[str]], names: list[list[str]]
) -> Iterator[Difference]:
    """Where the clean design gives x, no check could tell."""
    module, instance = place.split()
    expected: list[str] = []
    observed: list[str] = []
    for tick in sorted(clean.keys() | mutant.keys()) if clean != mutant else ():
        expected, observed = clean.get(tick, expected), mutant.get(tick, observed)
        for name, wanted, got in zip(names[int(module)], expected, observed, strict=False):
            if wanted != got and any(a not in (b, "x") for a, b in zip(wanted, got, strict=False)):
                yield Difference(instance, name, tick, got, wanted)
