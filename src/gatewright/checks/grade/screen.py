"""Expose most survivors cheaply, on shared random inputs, so that only the rest need a solver."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec import json

from gatewright.checks.compare.bench import Subject
from gatewright.checks.compare.drive import Drive
from gatewright.checks.compare.pair import LARGE, Pair
from gatewright.checks.compare.stimulus import after_one_reset, marathon, stimulus
from gatewright.checks.compare.witness import Witness
from gatewright.checks.grade.edited import EditedCopies, with_circuits
from gatewright.checks.grade.recording import Recording, replayed, varied
from gatewright.core.evidence import Evidence, Figure, Status
from gatewright.core.record import Record, replace
from gatewright.hdl.interface import describe

SIZE = "size"  # a figure: what one step of this design costs

_TRACES = "traces.json"
_RUNS = (24, 100, 800, 3000, 3000)  # steps; short runs come first, since they give short traces
_WORK = 8_000_000  # steps times gates, for a run
_DEEP_WORK, _LONGEST, _VARIED = 80_000_000, 200_000, 10_000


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
        found = self._expose(pair, dict(copies)) if pair.drive.outputs else ()
        traces = {number: self._trace(witness, pair) for number, witness in found}
        return self.evidence(
            Status.PASS if pair.limits.seconds > 1 else Status.UNKNOWN,
            f"random inputs exposed {len(traces)} of {len(self.edits)} edits",
            figures={SIZE: Figure(pair.size, "gates")},
            artifacts={_TRACES: json.encode(traces).decode()},
        )

    def _expose(self, pair: Pair, pending: dict[int, Subject]) -> Iterator[tuple[int, Witness]]:
        """Those that it exposes leave `pending`."""
        for rows in self._runs(pair):
            for number, witness in _short_witnesses(pair, pending, pair.legalised(rows)).items():
                del pending[number]
                yield number, witness
            if not pending:
                return

    def _runs(self, pair: Pair) -> Iterator[Sequence[int]]:
        for number, steps in enumerate(_RUNS):
            if not number or steps * pair.size <= _WORK:
                yield stimulus(pair.drive, self.seed + number, steps)

    def _trace(self, witness: Witness, pair: Pair) -> Trace:
        witness = replace(witness, parameters=self.parameters)
        sentence = witness.sentence() + f" (with {describe(self.parameters)})" * bool(self.parameters)
        return Trace(sentence, tuple(witness.table()), witness.waveform(), witness.testbench(pair.drive, self.top))


class DeepScreen(Screen, frozen=True):
    """For the few that short runs leave: the testbench's own inputs, runs near those, and runs with a single reset."""

    stage = "deep screen"

    recordings: tuple[Recording, ...] = ()

    def _expose(self, pair: Pair, pending: dict[int, Subject]) -> Iterator[tuple[int, Witness]]:
        yield from super()._expose(pair, pending)
        for number, each in with_circuits(pair, pending) if pair.size > LARGE else ():
            if trial := each.hunt(each.limits.proof):
                assert trial.witness
                yield number, trial.witness

    def _runs(self, pair: Pair) -> Iterator[Sequence[int]]:
        drive, most = pair.drive, min(_LONGEST, _DEEP_WORK // pair.size)
        recorded = [rows for each in self.recordings if (rows := replayed(drive, each, most))]
        if drive.clocks:
            yield after_one_reset(drive, stimulus(drive, self.seed, min(most, _RUNS[-1])))
        yield from recorded
        for rows in recorded:
            if near := varied(drive, rows, self.seed, min(most, max(_VARIED, len(rows)))):
                yield near
        for steps in (most // 10, most) if drive.clocks else ():
            if steps > _VARIED:
                yield marathon(drive, self.seed, steps)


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
        if end - start <= max(start, _RUNS[-1]):  # else it would take long and gain little
            found |= _witnesses(pair, {number: copies[number] for number in numbers}, rows[start:end])
    return found


def _witnesses(pair: Pair, copies: Mapping[int, Subject], rows: Sequence[int]) -> dict[int, Witness]:
    return {number: each for number, each in zip(copies, pair.expose([*copies.values()], rows), strict=True) if each}


def _fresh_start(drive: Drive, rows: Sequence[int]) -> int:
    resets = drive.mask(*(each.name for each in drive.resets))
    asserted = drive.mask(*(each.name for each in drive.resets if each.active_high))
    mask = resets | drive.clock_mask
    fresh = (at for at in range(len(rows) - 2, 0, -1) if rows[at] & mask == asserted)
    return next(fresh, 0) if resets or not drive.clocks else 0
