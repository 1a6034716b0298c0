"""Take a run from a waveform that the user already has."""

from heapq import merge
from itertools import groupby, islice
from pathlib import Path

from gatewright.checks.compare.bench import Setup, Subject, alone
from gatewright.checks.compare.drive import find_drive
from gatewright.checks.trace.design import Design, scopes_of
from gatewright.checks.trace.observe import Expected, Run, clock_for, compare, first_wrong
from gatewright.checks.trace.on_reference import expected_outputs
from gatewright.checks.trace.wave import Wave, plain_path
from gatewright.core.contract import InputRules
from gatewright.core.errors import InputError
from gatewright.core.evidence import Limits
from gatewright.hdl.elaborate import Elaboration
from gatewright.hdl.interface import interface_of
from gatewright.hdl.syntax import Node, outline

MOST_STEPS = 1_000_000  # that a reference is given


def read(path: Path, scope: str | None, text: str, top: str, oracle: str = "") -> Run:
    """An `oracle`, if the waveform is of its run, tells where the design is and what its parameters were."""
    wave = Wave(path)
    whole = Elaboration(f"{text}\n{oracle}", outline(oracle).roots or [top])
    found: dict[str, Node] = {}
    for instance in (each for each in whole.instances if each.definition.name == top):
        fitting = scopes_of(instance, wave, scope or "")
        own = plain_path(scope or instance.hierarchicalPath)
        found |= dict.fromkeys(
            [each for each in fitting if f".{each}".endswith(f".{own}")] or fitting * (not oracle), instance
        )
    if not found:
        raise InputError(f"{path}: no scope {f'named {scope} ' if scope else ''}has all the ports of '{top}'")
    if len(found) > 1:
        raise InputError(f"{path}: '{top}' could be any of {', '.join(islice(found, 6))}; name one with --scope")
    [(name, instance)] = found.items()
    design = Design(whole, instance, text, wave, name)
    if odd := next(
        (each for each in (*design.inputs, *design.outputs) if each.symbol.type.isIntegral and not each.track), None
    ):
        raise InputError(
            f"{path}: '{odd.name}' is not {odd.width} bits wide there; give the design's parameters with -P"
        )
    end = max(
        (next(each.track.before(2**63), 0) for each in (*design.inputs, *design.outputs) if each.track), default=0
    )
    return Run(design, clock_for(wave.exponent, wave.exponent), end)


def against(run: Run, reference: Subject, rules: InputRules, limits: Limits) -> Run:
    """The reference's ports are taken from the waveform if it ran there too. Otherwise it is given the same inputs."""
    design = run.design
    expected = _recorded(design, reference.top) or _simulated(design, reference, rules, limits)
    if (first := first_wrong(design, expected, run.end)) is None:
        return run._replace(expected=expected)
    failures, passes = compare(design, expected, first, run.end)
    return run._replace(failures=failures, passes=passes, expected=expected)


def _recorded(design: Design, golden: str) -> Expected:
    beside = [each for each in design.whole.instances if each.definition.name == golden and each != design.top]
    if len(beside) != 1 or golden == design.top.definition.name:
        return {}
    prefix = design.scope.removesuffix(plain_path(design.top.hierarchicalPath)) + beside[0].hierarchicalPath
    tracks = {each: design.wave.track(f"{prefix}.{each.name}") for each in design.outputs if each.track}
    return {each: track for each, track in tracks.items() if track} if all(tracks.values()) else {}


def _simulated(design: Design, reference: Subject, rules: InputRules, limits: Limits) -> Expected:
    """An input that is x is given as 0. Data that changes in the same tick as a clock changes after it."""
    drive = find_drive(interface_of(design.top).ports, rules, [], [design.text])
    named = {each.name: each.track for each in (*design.inputs, *design.outputs)}
    tracks = [track for port in drive.inputs if (track := named.get(port.name))]
    times = [time for time, _ in islice(groupby(merge(*(each.after(-1) for each in tracks))), MOST_STEPS + 1)] or [0]
    if len(times) > MOST_STEPS:
        raise InputError(
            f"--wave: a reference is given at most {MOST_STEPS:,} changes of the inputs; use --signal without it"
        )
    rows = [0] * len(times)
    for track in tracks:
        rows = [row << track.width | track.at(time)[0] for row, time in zip(rows, times, strict=True)]
    response = alone(reference, drive, rows, limits, Setup())
    if response.problem:
        raise InputError(f"the reference cannot be run on the waveform's inputs: {response.problem.sentence}")
    return expected_outputs(design, drive, response.rows, times)
