"""`trace`: why an output is wrong."""

from math import isfinite
from pathlib import Path
from typing import Unpack, cast

from gatewright.checks.checker import Checker
from gatewright.checks.compare.bench import Subject
from gatewright.checks.compare.check import Compare, witness_of
from gatewright.checks.compare.witness import Witness
from gatewright.checks.engines import Engine
from gatewright.checks.netlist import specialised
from gatewright.checks.preprocess import load_design
from gatewright.checks.trace import on_wave
from gatewright.checks.trace.answer import Diagnosis, Question, Suspect
from gatewright.checks.trace.check import Trace, findings_of
from gatewright.checks.trace.investigate import investigate
from gatewright.checks.trace.report import report
from gatewright.core.contract import Candidate, Parameters
from gatewright.core.errors import InputError
from gatewright.core.evidence import Cause, Evidence, Result, Status
from gatewright.core.record import replace
from gatewright.core.run import start_run
from gatewright.core.source import Paths, StrPath
from gatewright.flows.assess import Assessment, Assessor
from gatewright.flows.request import Arguments, read_request
from gatewright.hdl.elaborate import Elaboration
from gatewright.hdl.interface import interface_of, top_of
from gatewright.hdl.lex import line_of
from gatewright.hdl.unit import REFERENCE, SourceError, Unit

__all__ = ["Diagnosis", "Question", "Suspect", "TraceResult", "diagnose", "trace"]

_DID_NOT_RUN = (Cause.COMPILE, Cause.INTERFACE, Cause.TAMPERING, Cause.UNSUPPORTED, Cause.LIMIT)
_SMALL = 20_000  # characters
_QUICK_PROOF, _QUICK_RUN = 1.5, 20  # seconds


class TraceResult(Result, frozen=True, kw_only=True):
    suspects: tuple[Suspect, ...]  # best first
    output: str | None  # the first wrong one, if it is known which
    time: float | None
    unit: str | None
    text: str


def trace(
    files: Paths = (),
    *,
    signal: str | None = None,
    depth: int | None = None,
    time: float | None = None,
    wave: StrPath | None = None,
    scope: str | None = None,
    **arguments: Unpack[Arguments],
) -> TraceResult:
    """Rank the lines of the design in `files` that could make it fail its `testbench` or differ from its `reference`.

    `signal`, `depth` and `time` ask about another value of the same run. With `wave`, the run is that VCD or FST
    file, in which the design is the instance `scope`.
    """
    request, question = read_request(arguments, files), Question(signal, depth, time)
    contract = request.contract
    if not request.design:
        raise InputError("name the design's files, or a file list with -f")
    if depth is not None and depth < 1:
        raise InputError(f"--depth {depth}: it must be at least 1")
    if time is not None and not isfinite(time):
        raise InputError(f"--time {time}: it must be a number")
    if wave is None and not contract.testbench and not contract.reference:
        raise InputError("give --testbench or --reference, or --wave with --signal")
    if wave is None and scope:
        raise InputError("--scope needs --wave")
    if wave is not None and not contract.reference and not signal:
        raise InputError("--wave needs --signal, or --reference to tell which output is wrong")
    with start_run("trace", request.settings) as run:
        assessor, candidate = Assessor(Checker(run), contract, request.design), Candidate(request.design)
        verdict = assessor.decide(candidate) if contract.testbench or contract.reference else None
        if wave is None or (verdict and _cause(verdict) in (Cause.COMPILE, Cause.INTERFACE)):
            assert verdict
            found = _diagnose(assessor, candidate, verdict, question, try_edits=True)
        else:
            found = _from_wave(assessor, candidate, question, Path(wave), scope)
        return run.finish(
            TraceResult(
                status=verdict.status if verdict else Status.UNKNOWN,
                basis=verdict.basis if verdict else None,
                summary=verdict.summary if verdict else "a waveform alone does not tell whether the design is right",
                **{
                    name: getattr(found, name)
                    for name in found.__struct_fields__
                    if name in TraceResult.__struct_fields__
                },
            )
        )


def diagnose(assessor: Assessor, candidate: Candidate, question: Question = Question()) -> Diagnosis:  # noqa: B008
    """For a search that tries edits itself, so none are tried here. A bad question is answered in the text."""
    verdict = assessor.decide(candidate)
    try:
        return _diagnose(assessor, candidate, verdict, question, try_edits=False)
    except InputError as error:
        return Diagnosis(text=str(error))


def _diagnose(
    assessor: Assessor, candidate: Candidate, verdict: Assessment, question: Question, *, try_edits: bool
) -> Diagnosis:
    oracle, contract, cause = assessor.oracle, assessor.contract, _cause(verdict)
    endless = cause is Cause.LIMIT and bool(contract.testbench and oracle.golden)
    if (cause in _DID_NOT_RUN and not endless) or verdict.top is None or verdict.status is Status.INFRASTRUCTURE_ERROR:
        ports = _odd_ports(assessor, candidate, verdict.top) if cause is Cause.INTERFACE and verdict.top else []
        places = enumerate(dict.fromkeys([*ports, *_named_lines(verdict, assessor)]), 1)
        suspects = tuple(Suspect(*place, round(1 / rank, 3)) for rank, place in places)
        return Diagnosis(suspects=suspects, text="The design did not run to a verdict, so there is nothing to trace.")
    decided, top = verdict.evidence[0], verdict.top
    # A testbench that judges nothing still gives inputs on which to compare with a reference.
    suspicious = verdict.status is Status.FAIL or cause is Cause.WATCHDOG or bool(cause and oracle.golden)
    unit, witness, found = _load(assessor, candidate), witness_of(decided), None
    if not witness and contract.testbench and (suspicious or question.signal):
        engine = cast(Engine, decided.engine or "icarus")
        simulation = oracle.simulation(unit.code, top)
        check = Trace(simulation, question, golden=oracle.golden, engine=engine, endless=endless, try_edits=try_edits)
        if (traced := _run(assessor, check)).status is not Status.PASS:
            return Diagnosis(text=f"The run cannot be traced: {traced.summary}.")
        found = findings_of(traced)
    # The reference alone may show what the testbench's inputs do not, and shows it in a shorter run.
    is_open = not (found and found.leads) or (not found.is_mended and len(unit.code.text) < _SMALL)
    if try_edits and is_open and contract.testbench and oracle.golden and question == Question():
        witness = _witness(assessor, unit, top)
    if witness:
        traced = _run(
            assessor, Trace(_compare(assessor, unit, top, witness.parameters), question, witness, try_edits=try_edits)
        )
        if traced.status is Status.PASS:
            found = found.merged(findings_of(traced)) if found else findings_of(traced)
        elif not found:
            return Diagnosis(text=f"The run cannot be traced: {traced.summary}.")
    return report(found, unit, candidate.sources) if found else Diagnosis(text="There is no failing run to trace.")


def _run(assessor: Assessor, check: Trace) -> Evidence:
    if (found := assessor.checker.one(check)).status is Status.ERROR:
        raise InputError(found.summary)
    return found


def _compare(assessor: Assessor, unit: Unit, top: str, parameters: Parameters) -> Compare:
    oracle, contract = assessor.oracle, assessor.contract
    assert oracle.golden
    return Compare(unit.code, top, oracle.reference, oracle.golden, parameters, contract.inputs, contract.seed)


def _witness(assessor: Assessor, unit: Unit, top: str) -> Witness | None:
    """A difference that is quick to find."""
    limits = assessor.checker.run.settings.limits
    brief = replace(limits, proof=min(limits.proof, _QUICK_PROOF), seconds=min(limits.seconds, _QUICK_RUN))
    check = _compare(assessor, unit, top, assessor.parameter_sets(unit.code.text, top)[0])
    return witness_of(assessor.checker.one(check, brief))


def _from_wave(
    assessor: Assessor, candidate: Candidate, question: Question, wave: Path, scope: str | None
) -> Diagnosis:
    oracle, contract = assessor.oracle, assessor.contract
    parameters = contract.parameters[0] if contract.parameters else {}
    try:
        unit = _load(assessor, candidate)
        top = assessor.top or top_of(unit.code.text, oracle.golden)
        if top is None:
            raise InputError("name the design's top module with --top")
        if contract.testbench:
            bench = oracle.simulation(unit.code, top).bench(unit.code, "icarus")[0]
            run = on_wave.read(wave, scope, bench.design, top, bench.oracle)
        else:
            run = on_wave.read(wave, scope, specialised(unit.code.text, top, parameters), top)
        if oracle.golden:
            text = specialised(
                oracle.reference.text, oracle.golden, parameters or interface_of(run.design.top).overrides
            )
            reference = Subject(replace(oracle.reference, text=text), oracle.golden, REFERENCE)
            run = on_wave.against(run, reference, contract.inputs, assessor.checker.run.settings.limits)
    except SourceError as error:
        raise InputError(str(error)) from None
    return report(investigate(run, question), unit, candidate.sources)


def _load(assessor: Assessor, candidate: Candidate) -> Unit:
    return load_design(assessor.checker, assessor.contract, candidate.sources, assessor.oracle.private)


def _cause(verdict: Assessment) -> Cause | None:
    return next((each.cause for each in verdict.evidence if each.cause), None)


def _named_lines(verdict: Assessment, assessor: Assessor) -> list[tuple[str, int]]:
    """The design's lines at which a compiler has pointed."""
    others = {origin.file for unit in assessor.oracle.units.values() for origin in unit.origins}
    errors = [each for evidence in verdict.evidence for each in evidence.diagnostics if each.severity == "error"]
    return [(each.file, each.line) for each in errors if each.file and each.line and each.file not in others]


def _odd_ports(assessor: Assessor, candidate: Candidate, top: str) -> list[tuple[str, int]]:
    """Where the design declares ports that are not as they should be."""
    unit, wanted = _load(assessor, candidate), assessor.oracle.interface({})
    shapes = {(port.name, port.direction, port.width) for port in wanted.ports} if wanted else set()
    whole = Elaboration(unit.code.text, [top])
    return [
        unit.place(line_of(unit.code.text, (getattr(symbol, "internalSymbol", None) or symbol).location.offset))
        for instance in whole.instances[:1]
        for symbol, port in zip(instance.body.portList, interface_of(instance).ports, strict=True)
        if shapes and (port.name, port.direction, port.width) not in shapes
    ]
