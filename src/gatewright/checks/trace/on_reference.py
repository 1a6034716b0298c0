"""Record a design on generated inputs: those on which it differs from its reference, their like, and random ones."""

import random
from collections.abc import Sequence
from itertools import compress, pairwise
from pathlib import Path

from gatewright.checks.compare.bench import STEP_NS, Response, Setup, Subject, alone, differing, respond
from gatewright.checks.compare.check import Compare
from gatewright.checks.compare.drive import Drive, split
from gatewright.checks.compare.pair import Pair
from gatewright.checks.compare.stimulus import stimulus
from gatewright.checks.compare.witness import Witness
from gatewright.checks.netlist import specialised
from gatewright.checks.trace.design import Design, scopes_of
from gatewright.checks.trace.observe import Clock, Expected, Run, compare
from gatewright.checks.trace.on_testbench import UntraceableError
from gatewright.checks.trace.wave import Changes, Track, Wave
from gatewright.core.evidence import Limits
from gatewright.core.record import replace
from gatewright.hdl.elaborate import Elaboration
from gatewright.hdl.interface import interface
from gatewright.hdl.unit import DESIGN, REFERENCE

_NEAR_STEPS, _RANDOM_STEPS = 300, 300
_MOST_VARIANTS = 40
_WORK = 8_000_000  # steps times gates
_MENDS = 0.1  # the gain of an edit that mends the witness, whatever it breaks


def record(check: Compare, witness: Witness, limits: Limits, folder: Path) -> Run:
    """Raises UntraceableError."""
    wanted = interface(check.reference.text, check.reference_top, check.parameters)
    assert wanted
    subject, reference = (
        Subject(replace(code, text=specialised(code.text, top, check.parameters)), top, file)
        for code, top, file in ((check.design, check.top, DESIGN), (check.reference, check.reference_top, REFERENCE))
    )
    pair = Pair(subject, reference, wanted, check.rules, limits)
    drive, setup = pair.drive, Setup(power_up=witness.power_up)
    rows = [int("".join(step.inputs[port.name] for port in drive.inputs) or "0", 2) for step in witness.steps]
    right = ["".join(step.reference[port.name] for port in drive.outputs) for step in witness.steps]
    if not witness.power_up and len(rows) < min(4 * _NEAR_STEPS, (affordable := _WORK // pair.size) // 2):
        trial = pair.simulate([*rows, *_variants(drive, rows, check.seed), *_random(drive, check.seed)][:affordable])
        if list(trial.rows[: len(rows)]) == rows and len(trial.expected.rows) > len(rows):
            right = list(pair.meant(trial.rows, trial.expected.rows))
            rows = list(trial.rows[: len(right)])
    actual = alone(subject, drive, rows, limits, setup._replace(waveform=folder / "design.vcd")).rows
    if len(actual) < len(witness.steps):
        raise UntraceableError("the simulation ended before the difference")
    whole, wave = Elaboration(subject.code.text, [check.top]), Wave(folder / "design.vcd")
    if not whole.instances or not (scopes := scopes_of(whole.instances[0], wave)):
        raise UntraceableError("the design's signals are not in the simulator's waveform")
    design = Design(whole, whole.instances[0], subject.code.text, wave, scopes[0])
    nanosecond = 10 ** (-9 - wave.exponent)
    clock = Clock("step", STEP_NS * nanosecond, nanosecond * bool(witness.power_up))
    expected, end = (
        expected_outputs(design, drive, right, [clock.tick(n - 1) + 1 for n in range(len(right))]),
        clock.tick(len(actual) - 1),
    )
    starts = _episodes(drive, rows) if design.has_state else range(len(rows))
    resets = [clock.tick(start) for start in starts] if drive.resets else []
    failures, passes = compare(design, expected, clock.tick(len(witness.steps) - 1), end, resets)
    before = _progress(actual, right, starts)
    brief = replace(limits, seconds=min(limits.seconds, 5), stall=0.2)

    shown = len(witness.steps)

    def responses(subjects: Sequence[Subject], length: int) -> list[Response]:
        if witness.power_up:
            return [alone(each, drive, rows[:length], brief, setup) for each in subjects]
        return respond(subjects, drive, rows[:length], brief) if subjects else []

    def retry(texts: Sequence[str]) -> list[float]:
        """Most edits do not even mend the witness, which is short."""
        changed = [replace(subject, code=replace(subject.code, text=text)) for text in texts]
        mends = [_progress(each.rows, right[:shown], [0]) == [1] for each in responses(changed, shown)]
        whole = iter(responses(list(compress(changed, mends)), len(rows)))
        return [max(_MENDS, _gain(before, _progress(next(whole).rows, right, starts))) if each else 0 for each in mends]

    return Run(design, clock, end, failures, passes, expected, retry, wave.size // 40)


def expected_outputs(design: Design, drive: Drive, rows: Sequence[str], times: Sequence[int]) -> Expected:
    changes = {port.name: Changes() for port in drive.outputs}
    for time, row in zip(times, rows, strict=False):
        for name, bits in split(drive.outputs, row).items():
            if not changes[name] or changes[name][-1][1] != bits:
                changes[name].append((time, bits))
    return {each: Track([changes[each.name]], each.width) for each in design.outputs if each.track}


def _variants(drive: Drive, rows: Sequence[int], seed: int) -> list[int]:
    """The witness with a few bits changed. Runs that almost fail say the most about what it takes to."""
    draw, fixed = random.Random(seed), drive.clock_mask | drive.mask(*(each.name for each in drive.resets))
    fixed |= drive.mask(*drive.rules.held, *(name for group in drive.rules.one_hot for name in group))
    ports = [[1 << place for (name, _), place in drive.places.items() if name == port.name] for port in drive.inputs]
    ports = [free for bits in ports if (free := [bit for bit in bits if not bit & fixed])]
    opening = stimulus(drive, seed, 3)[:3] if drive.clocks and drive.resets else []
    found = []
    for _ in range(
        min(_MOST_VARIANTS, max(_NEAR_STEPS // (len(rows) + len(opening)), min(6, 4 * _NEAR_STEPS // len(rows))))
        if ports
        else 0
    ):
        variant = list(rows)
        for _ in range(draw.randint(1, 3)):
            bit, start = draw.choice(draw.choice(ports)), draw.randrange(len(rows))
            for step in range(start, draw.choice((min(start + 2, len(rows)), len(rows)))):
                variant[step] ^= bit
        found += [*opening, *variant]
    return found


def _random(drive: Drive, seed: int) -> list[int]:
    rows = stimulus(drive, seed, _RANDOM_STEPS)
    return rows if len(rows) <= _RANDOM_STEPS else random.Random(seed).sample(rows, _RANDOM_STEPS)


def _episodes(drive: Drive, rows: Sequence[int]) -> list[int]:
    """The steps at which a run begins afresh: a clock has risen with every reset asserted."""
    resets = drive.mask(*(each.name for each in drive.resets))
    asserted = drive.mask(*(each.name for each in drive.resets if each.active_high))
    steps = enumerate(pairwise(rows), 1) if resets else ()
    return [0, *(step for step, (old, new) in steps if old & resets == asserted and new & ~old & drive.clock_mask)]


def _progress(actual: Sequence[str], right: Sequence[str], starts: Sequence[int]) -> list[float]:
    """For each episode, the share of its steps that come before the first wrong one."""
    found = []
    for start, end in pairwise([*starts, len(right)]):
        wrong = (step for step in range(start, end) if step >= len(actual) or differing(actual, right, step))
        found.append((next(wrong, end) - start) / (end - start))
    return found


def _gain(before: Sequence[float], after: Sequence[float]) -> float:
    """The share of the failures that went away, less for each episode that got worse."""
    pairs = list(zip(before, after, strict=True))
    failing = sum(old < 1 for old in before)
    mended = sum(1 if new == 1 else (new - old) / (1 - old) / 2 for old, new in pairs if new > old)
    broken = sum(new < old for old, new in pairs)
    return mended / failing * (mended / (mended + 2 * broken)) ** 2 if mended else 0
