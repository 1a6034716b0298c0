"""Expose most survivors cheaply, on shared random inputs, so that only the rest need a solver."""

from collections.abc import Sequence
from copy import copy

from msgspec import json

from gatewright.checks.base import Check
from gatewright.checks.compare import legal
from gatewright.checks.compare.bench import Subject, differing, respond
from gatewright.checks.compare.pair import Pair
from gatewright.checks.compare.stimulus import stimulus
from gatewright.checks.compare.witness import Witness
from gatewright.checks.netlist import specialised
from gatewright.core.contract import InputRules, Parameters
from gatewright.core.errors import InputError
from gatewright.core.evidence import Evidence, Figure, Limits, Status
from gatewright.core.record import Record, replace
from gatewright.core.source import Code
from gatewright.hdl.interface import describe, interface
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.hdl.unit import DESIGN, REFERENCE
from gatewright.tools import icarus, yosys
from gatewright.tools.install import Package

SIZE = "size"  # a figure: what one step of this design costs

_TRACES = "traces.json"
_RUNS = (24, 100, 800, 3000, 3000)  # steps; short runs come first, since they give short traces
_WORK = 8_000_000  # steps times gates, for a run


class Trace(Record, frozen=True):
    """Legal inputs on which a mutant's output is wrong."""

    sentence: str
    table: tuple[str, ...]
    waveform: str
    testbench: str


class Screen(Check, frozen=True):
    """It proves nothing: an edit with no trace may still be a fault."""

    stage = "screen"

    design: Code
    top: str
    parameters: Parameters
    rules: InputRules
    edits: tuple[Edit, ...]
    seed: int = 0

    def packages(self) -> tuple[Package, ...]:
        return (icarus.PACKAGE, yosys.PACKAGE)

    def run(self, limits: Limits) -> Evidence:
        wanted = interface(self.design.text, self.top, self.parameters)
        if wanted is None or not all(port.width for port in wanted.ports):
            return self.evidence(Status.PASS, "these ports cannot be driven")
        clean = self._subject(self.design.text, REFERENCE)
        try:
            legal.validate(self.rules, wanted)
            pair = Pair(clean, clean, wanted, self.rules, limits)
        except InputError as error:
            return self.evidence(Status.ERROR, str(error))
        pending = {n: self._subject(rewrite(self.design.text, [edit]), DESIGN) for n, edit in enumerate(self.edits)}
        traces: dict[int, Trace] = {}
        for number, steps in enumerate(_RUNS):
            if pending and pair.drive.outputs and (not number or steps * pair.size <= _WORK):
                traces |= self._expose(pair, pending, stimulus(pair.drive, self.seed + number, steps))
                pending = {n: each for n, each in pending.items() if n not in traces}
        return self.evidence(
            Status.PASS if pair.limits.seconds > 1 else Status.UNKNOWN,
            f"random inputs exposed {len(traces)} of {len(self.edits)} edits",
            figures={SIZE: Figure(pair.size, "gates")},
            artifacts={_TRACES: json.encode(traces).decode()},
        )

    def _subject(self, text: str, file: str) -> Subject:
        return Subject(replace(self.design, text=specialised(text, self.top, self.parameters)), self.top, file)

    def _expose(self, pair: Pair, mutants: dict[int, Subject], rows: Sequence[int]) -> dict[int, Trace]:
        clean, traces = pair.simulate(rows), {}
        responses = respond(list(mutants.values()), pair.drive, clean.rows, pair.limits)
        for (number, mutant), response in zip(mutants.items(), responses, strict=True):
            steps = (step for step in range(len(response.rows)) if differing(response.rows, clean.expected.rows, step))
            if response.rows != clean.expected.rows and (step := next(steps, None)) is not None:
                apart = copy(pair)  # its circuits are the clean design's, and only the reference's are used
                apart.design = mutant
                if witness := _witness(apart, clean.rows[: step + 1]):
                    traces[number] = self._trace(replace(witness, parameters=self.parameters), pair)
        return traces

    def _trace(self, witness: Witness, pair: Pair) -> Trace:
        sentence = witness.sentence() + f" (with {describe(self.parameters)})" * bool(self.parameters)
        return Trace(sentence, tuple(witness.table()), witness.waveform(), witness.testbench(pair.drive, self.top))


def traces_of(evidence: Evidence) -> dict[int, Trace]:
    """By the position of the edit."""
    return json.decode(evidence.artifacts.get(_TRACES, "{}"), type=dict[int, Trace])


def trace_in(compared: Evidence) -> Trace:
    """From a `Compare` that found a difference."""
    return Trace(compared.summary, compared.excerpt, *(compared.artifacts[f"witness.{end}"] for end in ("vcd", "sv")))


def _witness(pair: Pair, rows: Sequence[int]) -> Witness | None:
    """What came before the last reset is left out, if the difference shows without it."""
    drive = pair.drive
    resets = drive.mask(*(each.name for each in drive.resets))
    asserted = drive.mask(*(each.name for each in drive.resets if each.active_high))
    fresh = (at for at in range(len(rows) - 2, 0, -1) if rows[at] & (resets | drive.clock_mask) == asserted)
    start = next(fresh, 0) if resets or not drive.clocks else 0
    return (pair.run(rows[start:]).witness if start else None) or pair.run(rows).witness
