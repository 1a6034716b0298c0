"""The execution channel: testbenches that nobody vouches for, and what each says of each design."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from gatewright.checks.checker import Checker
from gatewright.checks.preprocess import load_design
from gatewright.checks.simulate import Simulate
from gatewright.core.contract import Contract, VerdictRules
from gatewright.core.evidence import Cause, Evidence, Status
from gatewright.core.record import Record, replace
from gatewright.core.source import Code, Source
from gatewright.flows.selection.field import Field, capped, require_run
from gatewright.hdl.benches.wording import Meaning, meaning
from gatewright.hdl.unit import TESTBENCH, SourceError, Unit, locate
from gatewright.hdl.wiring import wanted_modules

_SECONDS, _STALL_SECONDS, _OUTPUT_MB = 5, 0.5, 1
_CHANCES = 2  # a test is dropped once it has been broken or endless on this many designs, and has judged none
_UNBUILT = (Cause.COMPILE, Cause.INTERFACE, Cause.UNSUPPORTED)


class Mark(IntEnum):
    PASS = 1
    FAIL = 0
    UNBUILT = -1


class Outcome(NamedTuple):
    mark: Mark
    complaints: int = 0  # lines that report a failure


class Probe(Record, frozen=True):
    """An untrusted testbench."""

    name: str
    unit: Unit | None
    problem: str | None = None


def load_probes(checker: Checker, contract: Contract, sources: Iterable[Source]) -> list[Probe]:
    """They are read as designs are, so one that a model wrote can name no file."""
    probes = []
    for source in sources:
        try:
            probes.append(Probe(source.name, load_design(checker, contract, [source])))
        except SourceError as error:
            probes.append(Probe(source.name, None, f"it does not compile: {error}"))
    return probes


def tested_module(probes: Iterable[Probe]) -> str | None:
    names = Counter(name for probe in probes if probe.unit for name in wanted_modules(probe.unit.code.text, ""))
    return max(names, key=names.__getitem__, default=None)


class Trials:
    """Runs a test on a design when first asked to."""

    def __init__(self, field: Field, probes: Sequence[Probe], rules: VerdictRules) -> None:
        self.probes = probes
        self.dropped = {at: probe.problem for at, probe in enumerate(probes) if probe.problem}
        self._field, self._rules = field, rules
        self._limits = replace(capped(field.checker, _SECONDS), stall=_STALL_SECONDS, output_mb=_OUTPUT_MB)
        self._sound: set[int] = set()

    def vectors(self, designs: Sequence[int], *, lower: bool = True) -> dict[int, list[Outcome]]:
        """Each design's outcome in each test. Unless `lower`, what Icarus cannot run as written is unbuilt."""
        columns = [self.column(test, designs, lower=lower) for test in range(len(self.probes))]
        return {design: [column[at] for column in columns] for at, design in enumerate(designs)}

    def column(self, test: int, designs: Sequence[int], *, lower: bool = True) -> list[Outcome]:
        chosen = [self._field.designs[index] for index in designs]
        return self.run(test, [each.runnable if lower else each.code for each in chosen])

    def run(self, test: int, designs: Sequence[Code]) -> list[Outcome]:
        unit, found = self.probes[test].unit, list[Evidence]()
        for part in (designs[:_CHANCES], designs[_CHANCES:]):
            if unit is None or test in self.dropped:
                break
            checks = [Simulate(code, unit.code, Code(), self._field.top, self._rules, ("icarus",)) for code in part]
            found += map(require_run, self._field.checker.many(checks, self._limits))
            silent = (Cause.LIMIT, Cause.UNREADABLE, Cause.UNCHECKED)
            if not all(each.status is Status.ERROR or each.cause in silent for each in found):
                self._sound.add(test)
            elif found and test not in self._sound:
                self.dropped[test] = locate(found[0], {TESTBENCH: unit}).summary
        return [Outcome(Mark.UNBUILT)] * len(designs) if test in self.dropped else list(map(_outcome, found))


def _outcome(found: Evidence) -> Outcome:
    if found.status is Status.PASS:
        return Outcome(Mark.PASS)
    if found.status is Status.ERROR or found.cause in _UNBUILT:
        return Outcome(Mark.UNBUILT)
    lines = Counter(found.artifacts.get("simulation.log", "").splitlines())
    said = (count for line, count in lines.items() if meaning(line[:400]) in (Meaning.FAILURE, Meaning.WORRY))
    return Outcome(Mark.FAIL, sum(said))
