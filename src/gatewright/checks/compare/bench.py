"""Run designs on rows of inputs in Icarus, and record their outputs in four values."""

from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pyslang.syntax import SyntaxKind

from gatewright.checks.compare.drive import Drive, pins, split
from gatewright.checks.netlist import NotLoweredError, elaborate, lower
from gatewright.core.evidence import Cause, Diagnostic, Limits
from gatewright.core.record import Record, digest, replace
from gatewright.core.source import Code
from gatewright.core.templates import render
from gatewright.hdl.guard import TamperingError, guard, may_name_outside
from gatewright.hdl.scrutiny.hazards import (
    has_shared_combinational_variable,
    has_unpacked_port,
    hazards,
    without_temporal_assertions,
)
from gatewright.hdl.syntax import MODULES, find, outline, parse, rename_modules
from gatewright.hdl.unit import DESIGN, SourceError, join
from gatewright.hdl.wiring import Use
from gatewright.tools import icarus
from gatewright.tools.process import scratch

STEP_NS = 5  # from one row to the next

_STALL_SECONDS = 1


class Subject(Record, frozen=True):
    """A design whose parameters already have their values. `file` is its name in messages."""

    code: Code
    top: str
    file: str = DESIGN


class Response(Record, frozen=True):
    """The outputs after each row. If they end early, `problem` and `cause` say why."""

    rows: tuple[str, ...] = ()
    problem: Diagnostic | None = None
    cause: Cause | None = None
    lowered: str = ""  # the text that ran, if Yosys had to rewrite it

    @property
    def signature(self) -> str:
        """Equal for designs that behaved alike."""
        return digest(self.rows)


class Rule(NamedTuple):
    """To mend a row that breaks it, the inputs in `mask` are drawn up to `tries` times, then left as they were."""

    mask: int
    tries: int


class Monitor(NamedTuple):
    """The module that tells whether inputs are legal, and one row that is."""

    text: str
    rules: Sequence[Rule]
    example: int = 0


class Setup(NamedTuple):
    """What a bench does for one design besides driving it."""

    monitor: Monitor | None = None  # each row gains a last bit, which is 0 if it is illegal
    repair: bool = False  # mend the illegal rows, and record the inputs instead of the outputs
    power_up: Mapping[str, str] = {}  # bits by hierarchical name
    waveform: Path | None = None  # where to put a VCD file of all its signals


_recent = deque[tuple[str, Response]](maxlen=8)


def respond(subjects: Sequence[Subject], drive: Drive, rows: Sequence[int], limits: Limits) -> list[Response]:
    """The designs share one run. If one of them spoils it, or could see another, it gets a run of its own."""
    responses: dict[int, Response] = {}
    together = {index: each for index, each in enumerate(subjects) if len(subjects) > 1 and _keeps_to_itself(each)}
    while len(together) > 1:
        renamed = [_renamed(subject, index) for index, subject in together.items()]
        shared, width = _run(renamed, drive, rows, limits, Setup()), len(pins(drive.outputs))
        for place, index in enumerate(together if shared.problem is None else ()):
            responses[index] = Response(tuple(row[place * width : (place + 1) * width] for row in shared.rows))
        blamed = [
            i for i, each in zip(together, renamed, strict=True) if shared.problem and shared.problem.file == each.file
        ]
        together = {index: each for index, each in together.items() if blamed and index not in blamed}
    return [
        responses.get(index) or alone(subject, drive, rows, limits, Setup()) for index, subject in enumerate(subjects)
    ]


def alone(subject: Subject, drive: Drive, rows: Sequence[int], limits: Limits, setup: Setup) -> Response:
    """Legal code that Icarus cannot run is first rewritten by Yosys."""
    found = Response(problem=Diagnostic("error", "Icarus cannot run this code"), cause=Cause.COMPILE)
    if not _misleads_icarus(subject):
        found = _run([subject], drive, rows, limits, setup)
        if found.cause is not Cause.COMPILE:
            return found
    design = elaborate(subject.code.text, subject.top, {}, subject.file)
    if design.errors:
        return found if found.problem and found.problem.file else replace(found, problem=design.errors[0])
    if not any(each.rule == "sensitivity" for each in hazards(design)):  # rewriting would hide such a fault
        with suppress(NotLoweredError):
            text = lower(subject.code, [Use(subject.top, {})], limits)
            found = replace(_run([replace(subject, code=Code(text))], drive, rows, limits, setup), lowered=text)
    return replace(found, cause=Cause.UNSUPPORTED) if found.cause is Cause.COMPILE else found


def legalise(reference: Subject, drive: Drive, rows: Sequence[int], monitor: Monitor, limits: Limits) -> list[int]:
    """`rows`, changed where they break a rule. A rule may depend on the reference's outputs."""
    mended = _remembered(reference, drive, rows, limits, Setup(monitor, repair=True))
    return [int(row, 2) for row in mended.rows] or list(rows)


def expect(
    reference: Subject,
    drive: Drive,
    rows: Sequence[int],
    monitor: Monitor | None,
    limits: Limits,
    power_up: Mapping[str, str],
) -> Response:
    """The reference's outputs, up to the first illegal row."""
    found = _remembered(reference, drive, rows, limits, Setup(monitor, power_up=power_up))
    if monitor is None:
        return found
    end = next((step for step, row in enumerate(found.rows) if row[-1] == "0"), None)
    return replace(found, rows=tuple(row[:-1] for row in found.rows[:end]))


def _remembered(reference: Subject, drive: Drive, rows: Sequence[int], limits: Limits, setup: Setup) -> Response:
    """Mutants, repairs and rewrites are held to one reference on the same rows, one after another."""
    key = digest(reference, drive, [f"{row:x}" for row in rows], repr(setup))
    if found := dict(_recent.copy()).get(key):
        return found
    found = alone(reference, drive, rows, limits, setup)
    if not found.problem:
        _recent.append((key, found))
    return found


def differing(actual: Sequence[str], expected: Sequence[str], step: int) -> list[int]:
    """The places in a step's row where the design lacks the reference's value. An x there asks for nothing."""
    if step >= min(len(actual), len(expected)) or actual[step] == expected[step]:
        return []
    return [place for place, bit in enumerate(expected[step]) if bit not in ("x", actual[step][place])]


def starts(drive: Drive) -> dict[str, str]:
    """Each input before the first row: a clock is 0 without having made an edge, and the rest is x."""
    return split(drive.inputs, "".join("0" if pin in drive.clocks else "x" for pin in pins(drive.inputs)))


def _misleads_icarus(subject: Subject) -> bool:
    text = subject.code.text
    return has_unpacked_port(text) or (
        text.count("always_comb") > 1 and has_shared_combinational_variable(elaborate(text, subject.top, {}))
    )


def _keeps_to_itself(subject: Subject) -> bool:
    text = subject.code.text
    tree = parse(text)
    members = [member for unit in find(tree.root, SyntaxKind.CompilationUnit) for member in unit.members]
    shares = subject.code.data or outline(text).undefined or any(member.kind not in MODULES for member in members)
    return not (shares or may_name_outside(text, frozenset()) or _misleads_icarus(subject))


def _renamed(subject: Subject, index: int) -> Subject:
    names = {name: f"{name}_{index}_of_many" for name in outline(subject.code.text).modules}
    return Subject(Code(rename_modules(subject.code.text, names)), names[subject.top], f"design{index}.sv")


def _run(subjects: Sequence[Subject], drive: Drive, rows: Sequence[int], limits: Limits, setup: Setup) -> Response:
    parts = {}
    for subject in subjects:
        try:
            text = guard(without_temporal_assertions(subject.code.text)[0])
        except SourceError as error:
            cause = Cause.TAMPERING if isinstance(error, TamperingError) else Cause.UNSUPPORTED
            return Response((), replace(error.diagnostic, file=subject.file), cause)
        parts[subject.file] = "`resetall\n`timescale 1ns/1ps\n" + join({subject.file: text})
    bench = render(
        "checks/compare/templates/bench.sv.j2",
        drive=drive,
        tops=[subject.top for subject in subjects],
        length=len(rows),
        step_ns=STEP_NS,
        starts=starts(drive),
        **setup._asdict(),
    )
    with scratch({**subjects[0].code.data, "gatewright.hex": "".join(f"{row:x}\n" for row in rows)}) as folder:
        text = "".join(parts.values()) + join({"bench.sv": bench})
        done = icarus.compile_text(folder, text, ["gatewright_bench"], limits)
        if done.ok:
            limits = replace(limits, stall=min(limits.stall, _STALL_SECONDS))
            done = icarus.simulate(folder, limits, waveform=bool(setup.waveform))
        if setup.waveform and (folder / "dump.vcd").exists():
            (folder / "dump.vcd").replace(setup.waveform)
        seen = folder / "gatewright.txt"
        if not seen.exists() and not done.limit:
            errors = (
                each for each in icarus.diagnostics(done.output) if each.severity == "error" and each.file in parts
            )
            return Response((), next(errors, Diagnostic("error", "Icarus cannot compile this code")), Cause.COMPILE)
        outputs = tuple(seen.read_text().split("\n")[:-1]) if seen.exists() else ()
    if done.limit:
        return Response(outputs, Diagnostic("error", f"the simulation {done.limit}"), Cause.LIMIT)
    if len(outputs) < len(rows):
        return Response(outputs, Diagnostic("error", f"it ended the simulation in step {len(outputs)}"), Cause.WATCHDOG)
    return Response(outputs)
