"""What an agent is told: the part of each result that decides its next step. What is empty is left out."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

from gatewright.core.evidence import Basis, Evidence, Result, Status
from gatewright.core.record import Record

if TYPE_CHECKING:
    from gatewright.flows.check import CheckResult
    from gatewright.flows.equiv import EquivResult
    from gatewright.flows.fix import FixResult
    from gatewright.flows.grade import GradeResult
    from gatewright.flows.optimize.command import FiguresResult
    from gatewright.flows.pick import PickResult
    from gatewright.flows.trace import TraceResult

_MOST_LINES, _MOST_DIFF_LINES, _LONGEST_LINE = 24, 120, 400
_MOST_TESTS, _MOST_SUSPECTS, _MOST_SURVIVORS = 8, 5, 8

Lines = tuple[str, ...]


class Answer(Record, frozen=True, kw_only=True, omit_defaults=True):
    status: Status
    basis: Basis | None = None
    summary: str
    run: str | None = None

    @classmethod
    def of(cls, result: Any) -> Self:
        raise NotImplementedError

    @classmethod
    def _from(cls, result: Result, **more: Any) -> Self:
        summary = _cut(result.summary, 3 * _LONGEST_LINE)
        return cls(status=result.status, basis=result.basis, summary=summary, run=result.run, **more)


class Checked(Answer, frozen=True, kw_only=True):
    stages: dict[str, str] = {}  # of named tests, only those that did not pass
    messages: Lines = ()
    output: Lines = ()

    @classmethod
    def of(cls, result: "CheckResult") -> Self:
        failed_tests = [each for each in result.evidence if each.name and each.status is not Status.PASS]
        stages = {
            " ".join(filter(None, [each.stage, each.name])): f"{each.status}"
            + f": {_cut(each.summary)}" * (each.summary not in result.summary)
            for each in (*failed_tests[:_MOST_TESTS], *(each for each in result.evidence if not each.name))
            if each.summary != "not run"
        }
        return cls._from(result, stages=stages, messages=_messages(result.evidence), output=_output(result.evidence))


class Compared(Answer, frozen=True, kw_only=True):
    messages: Lines = ()
    trace: Lines = ()
    testbench: str | None = None  # it replays the trace

    @classmethod
    def of(cls, result: "EquivResult") -> Self:
        evidence = result.evidence
        replay = evidence[0].artifacts.get("witness.sv")
        return cls._from(result, messages=_messages(evidence), trace=_output(evidence), testbench=replay)


class Traced(Answer, frozen=True, kw_only=True):
    suspects: Lines = ()
    text: str = ""

    @classmethod
    def of(cls, result: "TraceResult") -> Self:
        suspects = tuple(f"{each.file}:{each.line}" for each in result.suspects[:_MOST_SUSPECTS])
        return cls._from(result, suspects=suspects, text=result.text)


class Fixed(Answer, frozen=True, kw_only=True):
    diff: str | None = None
    files: Lines = ()  # the whole repaired design
    alternatives: Lines = ()

    @classmethod
    def of(cls, result: "FixResult") -> Self:
        others = tuple(_short_diff(each.diff) for each in result.alternatives[:3])
        diff = _short_diff(result.diff) if result.diff else None
        return cls._from(result, diff=diff, files=result.files if diff else (), alternatives=others)


class Survivor(Record, frozen=True, omit_defaults=True):
    at: str
    before: str
    after: str
    why: str | None = None
    testbench: str | None = None  # it exposes the fault


class Graded(Answer, frozen=True, kw_only=True):
    score: float | None = None
    survivors: tuple[Survivor, ...] = ()  # one for each of the first few lines
    messages: Lines = ()

    @classmethod
    def of(cls, result: "GradeResult") -> Self:
        by_line = {f"{each.file}:{each.line}": each for each in result.survivors}
        survivors = tuple(
            Survivor(at, _cut(each.before), _cut(each.after), each.why, each.testbench)
            for at, each in list(by_line.items())[:_MOST_SURVIVORS]
        )
        score = None if result.score is None else round(result.score, 3)
        return cls._from(result, score=score, survivors=survivors, messages=_messages(result.evidence))


class Question(Record, frozen=True):
    text: str
    inputs: Lines
    options: dict[str, Lines]


class Picked(Answer, frozen=True, kw_only=True):
    chosen: str | None = None
    clusters: tuple[Lines, ...] = ()  # best first
    rejected: Lines = ()
    questions: tuple[Question, ...] = ()
    questions_file: str | None = None

    @classmethod
    def of(cls, result: "PickResult") -> Self:
        return cls._from(
            result,
            chosen=result.chosen,
            clusters=tuple(each.members for each in result.clusters),
            rejected=_few([f"{each.candidate}: {each.reason}" for each in result.rejected]),
            questions=tuple(Question(each.text, _few(each.trace()), each.options) for each in result.questions),
            questions_file=result.questions_file if result.questions else None,
        )


class Synthesised(Answer, frozen=True, kw_only=True):
    figures: dict[str, float] = {}  # the summary has their units
    critical_path: str | None = None
    messages: Lines = ()

    @classmethod
    def of(cls, result: "FiguresResult") -> Self:
        if result.size is None:
            return cls._from(result, messages=_messages(result.evidence))
        return cls._from(result, figures=result.size.figures, critical_path=result.size.critical_path)


def _messages(evidence: Iterable[Evidence]) -> Lines:
    found = (found for each in evidence for found in each.diagnostics)
    return _few([*map(str, sorted(found, key=lambda each: each.severity != "error"))])


def _output(evidence: Iterable[Evidence]) -> Lines:
    return _few([line for each in evidence if each.status is not Status.PASS for line in each.excerpt])


def _short_diff(diff: str) -> str:
    """A line is never cut, so that a diff which is all there can be applied."""
    lines = diff.split("\n")
    return "\n".join(lines[:_MOST_DIFF_LINES]) + "\n... (the rest is in fix.diff)" * (len(lines) > _MOST_DIFF_LINES)


def _few(lines: Sequence[str]) -> Lines:
    """The first and the last, since a trace ends with its point."""
    if (spare := len(lines) - _MOST_LINES) > 0:
        lines = [*lines[: _MOST_LINES // 2], f"... ({spare} more)", *lines[-_MOST_LINES // 2 :]]
    return tuple(map(_cut, lines))


def _cut(text: str, longest: int = _LONGEST_LINE) -> str:
    return text if len(text) <= longest else f"{text[:longest]}..."
