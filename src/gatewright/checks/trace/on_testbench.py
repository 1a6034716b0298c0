"""Record a design under the user's testbench, and a reference in its place if there is one."""

import os
import re
import time
from collections.abc import Sequence
from functools import partial
from itertools import islice, zip_longest
from math import sqrt
from pathlib import Path
from typing import NamedTuple

from pyslang.ast import ArgumentDirection, ExpressionKind

from gatewright.checks.engines import BlamedError, Engine
from gatewright.checks.harness import MONITOR, assemble
from gatewright.checks.netlist import NotLoweredError, lower
from gatewright.checks.simulate import Simulate
from gatewright.checks.trace.design import Design, ports, scopes_of
from gatewright.checks.trace.events import Variable
from gatewright.checks.trace.observe import (
    Clock,
    Expected,
    Run,
    clock_for,
    compare,
    first_wrong,
    guess,
    moments_before,
    onset,
)
from gatewright.checks.trace.stamps import STAMP, Stamp, stamp, stamps_in
from gatewright.checks.trace.wave import Wave, plain_path
from gatewright.core.evidence import Cause, Limits, Status
from gatewright.core.record import replace
from gatewright.core.source import Code
from gatewright.core.templates import render
from gatewright.hdl.elaborate import Elaboration
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.hdl.syntax import MODULES, Node, find, outline, parse, rename_modules
from gatewright.hdl.unit import SourceError
from gatewright.tools import icarus
from gatewright.tools.process import scratch

_DUMP, _DUMPER = "gatewright_dump", "gatewright_dumper gatewright_dumper ()"
_MORE_FAILURES = 256  # with a reference, the run goes on for this many
_FURTHER = 400  # changes of the inputs for which a retry goes on past the failure
_MOST_CONFIRMED, _CONFIRMING_SECONDS = 12, 4  # runs of the whole testbench, and the time for all of them
_START_COST = 20_000  # of starting a compiler and a simulator, in changes of value
_PER_SECOND = 250_000  # changes of value; a busy testbench shows in no waveform of the design
_UNCONFIRMED, _LATER = 0.6, 0.5


class UntraceableError(Exception):
    """Why a run could not be recorded."""


class _Recording(NamedTuple):
    stamps: list[Stamp]
    end: int
    wave: Wave | None


class Recorder:
    """Raises UntraceableError."""

    def __init__(self, simulation: Simulate, golden: str | None, engine: Engine, limits: Limits, folder: Path) -> None:
        assert simulation.top
        self._simulation, self._top, self._golden = simulation, simulation.top, golden
        self._engine, self._limits, self._folder = engine, limits, folder
        self._bench = simulation.bench(simulation.design, "icarus")[0]
        self._stamped = stamp(self._bench.oracle)
        self._whole = Elaboration(f"{self._bench.design}\n{self._bench.oracle}", outline(self._bench.oracle).roots)
        self._tick, self._right_end = "", 0
        self._confirmed, self._confirming = 0, float(_CONFIRMING_SECONDS)

    def run(self, endless: bool) -> Run:
        """If the run is `endless`, it is given as long as the reference's takes."""
        right = self._reference(None) if endless else None
        if endless and not right:
            raise UntraceableError("the simulation does not end, with the design or with the reference")
        most_stamps = _MORE_FAILURES if self._golden else 1
        started = os.times().children_user
        stamps, end, wave = self._record(self._simulation.design, "design.vcd", most_stamps, right and right.end)
        assert wave
        effort = max(wave.size // 8, (os.times().children_user - started) * _PER_SECOND)
        designs = self._designs(wave, stamps[0].scope if stamps else "")
        scale = designs[0].top.parentScope.timeScale
        timed = "`timescale" in self._bench.oracle
        clock = clock_for(_exponent(str(scale.base)), wave.exponent) if timed else Clock("ticks", 1)
        reported = stamps[0].time if stamps else end
        run = Run(designs[0], clock, end)
        right = right or self._reference(end + 1)
        self._right_end = right.end if right else 0
        for design in designs if right else ():
            assert right and right.wave
            expected, alike = _ports(design, right.wave, min(end, right.end))
            named = {each: expected[each] for each in self._concerned(design, stamps) if each in expected}
            # A failure that is only reported as the run ends does not say which difference it means.
            timely = stamps and (stamps[0].time < end or self._stamped.names_any(stamps[0], _nets(design)))
            first = onset(design, named, min(reported, alike)) if timely else None
            if (first := first_wrong(design, expected, alike) if first is None else first) is not None:
                failures, passes = compare(design, expected, first, alike)
                run = Run(design, clock, end, failures, passes, expected)
                break
        if not run.failures and (stamps or not right):
            sure = bool(stamps) and self._stamped.names_any(stamps[0], _nets(run.design))
            failures, passes = guess(run.design, self._concerned(run.design, stamps), reported, sure=sure)
            run = run._replace(failures=failures, passes=passes)
        if not run.failures or self._engine != "icarus" or not (stamps or run.expected):
            return run
        failed = reported if stamps else run.failures[0].samples[0].time
        recent = list(islice(moments_before(run.design, failed), 20))
        until = 3 * failed + _FURTHER * max(1, (failed - recent[-1]) // max(1, len(recent) - 1))
        until = until if stamps else min(until, end)
        cost = int(effort * max(failed, 1) / max(end, 1))
        retry = partial(self._retry, run=run, stamped=bool(stamps), failed=failed, until=until)
        return run._replace(retry=lambda texts: list(map(retry, texts)), cost=cost + _START_COST)

    def _retry(self, text: str, run: Run, stamped: bool, failed: int, until: int) -> float:
        """A failure that comes much later is probably another. Only the testbench's whole verdict earns 1."""
        code = replace(self._simulation.design, text=text)
        try:
            stamps, end, wave = self._record(code, None if stamped else "retry.vcd", 1, until, ports_only=True)
        except UntraceableError:
            return 0
        again = stamps[0].time if stamps else None
        if wave:
            design = Design(self._whole, run.design.top, "", wave, run.design.scope)
            wanted = {design.variable(each.symbol): track for each, track in run.expected.items()}
            again = first_wrong(
                design, {each: track for each, track in wanted.items() if each.track}, min(end, run.end)
            )
            if again is None and end < min(until, self._right_end):  # the testbench gave up before it could show
                again = end
        if again is not None:
            return _LATER * sqrt(max(0, (again - failed) / (until - failed or 1)))
        if wave or self._confirmed == _MOST_CONFIRMED or self._confirming <= 0:
            return 0.9 if wave else _UNCONFIRMED
        started, limits = time.monotonic(), replace(self._brief, seconds=_CONFIRMING_SECONDS / 2)
        found = replace(self._simulation, design=code).run(limits)
        self._confirmed, self._confirming = self._confirmed + 1, self._confirming - (time.monotonic() - started)
        return 1 if found.status is Status.PASS else _LATER * (found.cause is not Cause.WATCHDOG)

    @property
    def _brief(self) -> Limits:
        return replace(self._limits, seconds=min(self._limits.seconds, 10), stall=0.2)

    def _reference(self, until: int | None) -> _Recording | None:
        """Only its ports are recorded."""
        if not self._golden:
            return None
        reference = self._simulation.reference
        stand_in = replace(reference, text=rename_modules(reference.text, {self._golden: self._top}))
        for lowered in (False, True):
            try:
                return self._record(stand_in, "reference.vcd", 0, until, ports_only=True, lowered=lowered)
            except UntraceableError:
                continue
        return None

    def _designs(self, wave: Wave, scope: str) -> list[Design]:
        """Each instance of the design, beginning with the one nearest to the check in `scope`."""
        found = []
        for instance in self._whole.instances:
            if instance.definition.name == self._top and (
                scopes := scopes_of(instance, wave, instance.hierarchicalPath)
            ):
                found.append(Design(self._whole, instance, self._bench.design, wave, scopes[0]))
        if not found:
            raise UntraceableError("the design's signals are not in the simulator's waveform")
        levels = plain_path(scope).split(".")
        return sorted(found, key=lambda each: [a != b for a, b in zip_longest(each.scope.split("."), levels)])

    def _concerned(self, design: Design, stamps: Sequence[Stamp]) -> list[Variable]:
        """Several checks may fail at once. Those that name few outputs say the most."""
        nets = _nets(design)
        checks = [each for each in stamps if each.time == stamps[0].time]
        groups = [group for check in checks if (group := self._stamped.concerns(check, nets))]
        names = {name for group in groups if len(group) == min(map(len, groups)) for name in group}
        return [each for each in design.outputs if each.name in names] or design.outputs

    def _record(
        self,
        design: Code,
        file: str | None,
        most_stamps: int,
        until: int | None = None,
        *,
        ports_only: bool = False,
        lowered: bool | None = None,
    ) -> _Recording:
        limits = self._brief if most_stamps == 1 and until is not None else self._limits
        try:
            bench = self._simulation.bench(design, "icarus")[0]
            text = bench.design
            if self._engine != "icarus" if lowered is None else lowered:
                text = lower(Code(text, bench.data), bench.wiring().uses, limits)
            oracle = self._stamped.text if bench.oracle == self._bench.oracle else stamp(bench.oracle).text
            harness = assemble(_with_dump(text, self._top) if file else text, oracle)
        except (SourceError, BlamedError, NotLoweredError) as error:
            raise UntraceableError("Icarus Verilog cannot run the design") from error
        instance = next((each for each in self._whole.instances if each.definition.name == self._top), None)
        names = [port.name for port in ports(instance) if port.type.isIntegral] if instance and ports_only else []
        dumped = ", ".join(f"\\{name} " for name in names)
        text = render(
            "checks/trace/templates/recorder.sv.j2",
            harness=harness.replace(f"initial {_DUMP}", f"initial $dumpvars(0, {dumped})" if names else _DUMPER),
            top=self._top,
            stamp=STAMP,
            most_stamps=most_stamps,
            until=until,
            tick=self._tick,
        )
        with scratch(bench.data) as folder:
            if not icarus.compile_text(
                folder, text, [*outline(oracle).roots, MONITOR, "gatewright_recorder"], limits
            ).ok:
                raise UntraceableError("Icarus Verilog cannot run the design with its testbench")
            done = icarus.simulate(folder, limits, waveform=bool(file))
            ended = re.search(rf"{STAMP} end (\d+)", done.output)
            if done.limit or not ended or (file and not (folder / "dump.vcd").exists()):
                raise UntraceableError(f"the simulation {done.limit or 'left no waveform'}")
            wave = Wave((folder / "dump.vcd").replace(self._folder / file)) if file else None
        if wave and not self._tick:
            own = clock_for(wave.exponent, wave.exponent)
            self._tick = f"{round(1 / own.ticks)}{own.unit}"
        return _Recording(stamps_in(done.output), int(ended[1]), wave)


def _ports(design: Design, right: Wave, end: int) -> tuple[Expected, int]:
    """The reference's outputs, and the last tick up to which both had the same inputs."""
    path = design.top.hierarchicalPath
    tracks = {each: right.track(f"{path}.{each.name}") for each in (*design.inputs, *design.outputs) if each.track}
    expected = {each: track for each in design.outputs if (track := tracks.get(each)) and track.width == each.width}
    partings = [each.track.parting(track, end) for each in design.inputs if each.track and (track := tracks.get(each))]
    differing = [tick for tick in partings if tick is not None]
    # A testbench that answers an output at once changes an input in the tick in which that output went wrong.
    return expected, min([end, *differing])


def _with_dump(design: str, top: str) -> str:
    """The call itself is put in later, since a design's own `$dumpvars` is dropped."""
    tree = parse(design)
    ends = [node.endmodule.location.offset for node in find(tree.root, *MODULES) if node.header.name.valueText == top]
    return rewrite(design, (Edit(end, end, f" initial {_DUMP}; ") for end in ends))


def _nets(design: Design) -> dict[str, frozenset[str]]:
    """The names under which the testbench knows each output."""
    return {
        each.port.name: frozenset([each.port.name, *_names(each.expression)])
        for each in design.top.portConnections
        if getattr(each.port, "direction", ArgumentDirection.In) != ArgumentDirection.In and each.expression
    }


def _names(expression: Node) -> list[str]:
    return [each.symbol.name for each in find(expression, ExpressionKind.NamedValue)]


def _exponent(time: str) -> int:
    """Of a unit such as `10ns`."""
    digits = time.rstrip("munpfs ")
    return len(digits) - 1 - 3 * ("s", "ms", "us", "ns", "ps", "fs").index(time[len(digits) :].strip())
