"""What a model may be told of an assessment. This is the only way from the tools to a prompt.

A testbench's printed lines and a trace's values at the ports are feedback. A compiler's message about a testbench or
a reference can quote its source, so it is passed on only if it is of a kind that names nothing but the interface.
"""

import re
from collections.abc import Collection, Iterator

from gatewright.core.evidence import Cause, Diagnostic, Evidence, Status
from gatewright.flows.assess import Assessment

_ABOUT_THE_INTERFACE = frozenset(
    {
        *("interface", "PortDoesNotExist", "TooManyPortConnections", "ImplicitNamedPortNotFound"),
        *("ImplicitNamedPortTypeMismatch", "ParameterDoesNotExist", "TooManyParamAssignments", "ParamHasNoValue"),
        *("AssignedToLocalBodyParam", "AssignedToLocalPortParam", "CouldNotResolveHierarchicalPath"),
    }
)
_MOST_DIAGNOSTICS, _MOST_LINES, _LONGEST_LINE = 6, 40, 400


def feedback(found: Assessment, design: str | Collection[str], oracle_files: Collection[str]) -> list[str]:
    """The verdicts first, then the warnings. Where the oracle is kept is left out: some models can open files."""
    design_files = {design} if isinstance(design, str) else set(design)
    assert design_files.isdisjoint(oracle_files)
    ordered = sorted(found.evidence, key=lambda each: each.status is not Status.FAIL)
    lines = [line for each in ordered for line in _lines(each, design_files)]
    if oracle_files:
        place = re.compile(rf"(?<![\w./-])({'|'.join(map(re.escape, oracle_files))}):\d+:? ?")
        lines = [place.sub("", line) for line in lines]
    return [line[:_LONGEST_LINE] for line in lines[:_MOST_LINES]]


def _lines(evidence: Evidence, design_files: Collection[str]) -> Iterator[str]:
    foreign = [each for each in evidence.diagnostics if each.file not in (*design_files, None)]
    told: dict[str, str] = {}
    for each in evidence.diagnostics:
        if line := _told(each, design_files):  # a warning that recurs, as for each delay, would crowd out the others
            told.setdefault(line if each.severity == "error" else each.message, line)
    if evidence.status in (Status.FAIL, Status.UNKNOWN):
        quotes = evidence.cause is Cause.UNSUPPORTED or any(_opening(each) in evidence.summary for each in foreign)
        summary = _in_general(evidence) if quotes else evidence.summary
        repeated = next((line.strip() for line in evidence.excerpt if summary.endswith(f": {line.strip()}")), "")
        yield f"{evidence.stage}: {summary.removesuffix(repeated).rstrip()}"
        yield from evidence.excerpt
    yield from list(told.values())[:_MOST_DIAGNOSTICS]


def _told(diagnostic: Diagnostic, design_files: Collection[str]) -> str | None:
    if diagnostic.file in design_files:
        return str(diagnostic)
    return f"{diagnostic.severity}: {diagnostic.message}" if diagnostic.rule in _ABOUT_THE_INTERFACE else None


def _opening(diagnostic: Diagnostic) -> str:
    return diagnostic.message.rstrip(".")


def _in_general(evidence: Evidence) -> str:
    if evidence.cause is Cause.UNSUPPORTED:
        return "the tools cannot judge this design; use plainer constructs, and reset every register"
    return "the design does not fit the checks; compare its name, ports and parameters with the specification"
