"""Run a testbench on the clean design: under other seeds, and once with probes."""

import re
from collections import defaultdict
from contextlib import suppress

from msgspec import json

from gatewright.checks.base import Check
from gatewright.checks.rig import Outcome, Rig, rig_for
from gatewright.checks.trial import Bench, NotBuiltError
from gatewright.core.evidence import Evidence, Limits, Status
from gatewright.core.record import Record
from gatewright.hdl.editing.coverage import PREFIX, Measure, Probe, coverage_probes, edit_probes, probed
from gatewright.hdl.rewrite import Edit
from gatewright.tools import icarus
from gatewright.tools.install import Package

_FINDINGS = "findings.json"
_SEEN = re.compile(rf"{PREFIX} (\d+) ([01]+)$", re.MULTILINE)


class Point(Record, frozen=True):
    """Something that a run can cover. Only a toggle has a `size` other than 1."""

    measure: Measure
    name: str
    line: int
    covered: int
    size: int


class Findings(Record, frozen=True):
    clean: Outcome
    seeded: dict[int, Outcome]
    points: tuple[Point, ...]
    dormant: frozenset[int]  # the positions of edits that never changed a value


class CleanRuns(Check, frozen=True):
    """It is unknown if the testbench cannot be run with marks. Probes that upset the run are left out."""

    stage = "controls"

    bench: Bench
    modules: tuple[str, ...]  # whose coverage is wanted
    edits: tuple[Edit, ...]
    seeds: tuple[int, ...]

    def packages(self) -> tuple[Package, ...]:
        return (icarus.PACKAGE,)

    def run(self, limits: Limits) -> Evidence:
        with rig_for(self.bench) as rig:
            try:
                rig.build(self.bench.design, limits)
                clean = rig.run(limits, survey=True)
                seeded = {seed: rig.run(limits, seed=seed) for seed in self.seeds}
            except NotBuiltError:
                return self.evidence(Status.UNKNOWN, "the testbench cannot be compiled with marks")
            points = self._survey(rig, clean, limits)
        dormant = frozenset(int(each.name) for each in points if each.measure == "edit" and not each.covered)
        found = Findings(clean, seeded, tuple(each for each in points if each.measure != "edit"), dormant)
        timely = all(each.ending for each in (clean, *seeded.values()))
        artifacts = {_FINDINGS: json.encode(found).decode()}
        return self.evidence(Status.PASS if timely else Status.UNKNOWN, "the clean runs ended", artifacts=artifacts)

    def _survey(self, rig: Rig, clean: Outcome, limits: Limits) -> list[Point]:
        design = self.bench.design
        coverage, edits = coverage_probes(design, self.modules), edit_probes(design, dict(enumerate(self.edits)))
        plain = [each for each in coverage if not each.watched]
        for probes in ([*coverage, *edits], [*plain, *edits], coverage, plain):
            with suppress(NotBuiltError):
                rig.build(probed(design, probes), limits)
                found = rig.run(limits)
                if found.ending and (found.verdict, found.ending) == (clean.verdict, clean.ending):
                    return _points(probes, rig.design_log())
        return []


def findings_of(evidence: Evidence) -> Findings | None:
    return json.decode(text, type=Findings) if (text := evidence.artifacts.get(_FINDINGS)) else None


def _points(probes: list[Probe], log: str) -> list[Point]:
    """A point is covered if it is in any instance of its module."""
    bits, sizes = defaultdict[int, int](int), defaultdict[int, int](lambda: 1)
    for found in _SEEN.finditer(log):
        number = int(found[1])
        bits[number] |= int(found[2], 2)
        sizes[number] = max(sizes[number], len(found[2]))
    return [Point(p.measure, p.name, p.line, bits[n].bit_count(), sizes[n]) for n, p in enumerate(probes)]
