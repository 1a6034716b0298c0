"""Expose most survivors cheaply, on shared random inputs, so that only the rest need a solver."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec import json

from gatewright.checks.compare.bench import Subject
from gatewright.checks.compare.drive import Drive
from gatewright.checks.compare.pair import Pair
from gatewright.checks.compare.stimulus import stimulus
from gatewright.checks.compare.witness import Witness
from gatewright.checks.grade.edited import EditedCopies
from gatewright.core.evidence import Evidence, Figure, Status
from gatewright.core.record import Record, replace
from gatewright.hdl.interface import describe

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


class Screen(EditedCopies, frozen=True):
    """It proves nothing: an edit with no trace may still be a fault."""

    stage = "screen"

    seed: int = 0

    def examine(self, pair: Pair, copies: dict[int, Subject]) -> Evidence:
        traces: dict[int, Trace] = {}
        for number, steps in enumerate(_RUNS):
            pending = {n: each for n, each in copies.items() if n not in traces}
            if pending and pair.drive.outputs and (not number or steps * pair.size <= _WORK):
                rows = pair.legalised(stimulus(pair.drive, self.seed + number, steps))
                traces |= {n: self._trace(each, pair) for n, each in _short_witnesses(pair, pending, rows).items()}
        return self.evidence(
            Status.PASS if pair.limits.seconds > 1 else Status.UNKNOWN,
            f"random inputs exposed {len(traces)} of {len(self.edits)} edits",
            figures={SIZE: Figure(pair.size, "gates")},
            artifacts={_TRACES: json.encode(traces).decode()},
        )

    def _trace(self, witness: Witness, pair: Pair) -> Trace:
        witness = replace(witness, parameters=self.parameters)
        sentence = witness.sentence() + f" (with {describe(self.parameters)})" * bool(self.parameters)
        return Trace(sentence, tuple(witness.table()), witness.waveform(), witness.testbench(pair.drive, self.top))


def traces_of(evidence: Evidence) -> dict[int, Trace]:
    """By the position of the edit."""
    return json.decode(evidence.artifacts.get(_TRACES, "{}"), type=dict[int, Trace])


def trace_in(compared: Evidence) -> Trace:
    """From a `Compare` that found a difference."""
    return Trace(compared.summary, compared.excerpt, *(compared.artifacts[f"witness.{end}"] for end in ("vcd", "sv")))


def _short_witnesses(pair: Pair, copies: Mapping[int, Subject], rows: Sequence[int]) -> dict[int, Witness]:
    """What came before the last reset is left out, if the difference shows without it."""
    found = _witnesses(pair, copies, rows)
    later = defaultdict[int, list[int]](list)
    for number, witness in found.items():
        if start := _fresh_start(pair.drive, rows[: len(witness.steps)]):
            later[start].append(number)
    for start, numbers in later.items():
        end = max(len(found[number].steps) for number in numbers)
        found |= _witnesses(pair, {number: copies[number] for number in numbers}, rows[start:end])
    return found


def _witnesses(pair: Pair, copies: Mapping[int, Subject], rows: Sequence[int]) -> dict[int, Witness]:
    return {number: each for number, each in zip(copies, pair.expose([*copies.values()], rows), strict=True) if each}


def _fresh_start(drive: Drive, rows: Sequence[int]) -> int:
    resets = drive.mask(*(each.name for each in drive.resets))
    asserted = drive.mask(*(each.name for each in drive.resets if each.active_high))
    fresh = (at for at in range(len(rows) - 2, 0, -1) if rows[at] & (resets | drive.clock_mask) == asserted)
    return next(fresh, 0) if resets or not drive.clocks else 0
