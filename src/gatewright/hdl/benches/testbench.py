"""Read a testbench, and add the probes that tell how its run really ended."""

from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from gatewright.core.record import Record
from gatewright.hdl.benches.processes import Calls, Pace, Process, find_processes, forked_deadlines
from gatewright.hdl.benches.reports import (
    ENDINGS,
    LOOPS,
    Report,
    Role,
    condition_of,
    find_checks,
    find_reports,
    has_alternative,
    is_print,
    other_verdicts,
    tests_a_counter,
)
from gatewright.hdl.influence import Flow, depends_on, flows, reached
from gatewright.hdl.lex import argument_ends, tokens
from gatewright.hdl.rewrite import Edit, rewrite, wrap
from gatewright.hdl.syntax import Node, ancestors, find, has_syntax_errors, names_in, outline, parse, span, tokens_of

# Probes are variables whose names begin with this. Each run swaps it for a prefix that its design cannot guess.
PROBE = "gatewright_probe"

_FLAGS = {
    Role.COMPLAINT: "complained",
    Role.WARNING: "suspected",
    Role.SUSPECT: "suspected",
    Role.SUMMARY: "summarised",
}
_BAD_NEWS = (Role.ALARM, Role.COMPLAINT, Role.WARNING, Role.SUSPECT, Role.TIMEOUT)
# Scopes in which a statement cannot set a variable of ours. There a flag is printed instead.
_CLOSED = (SyntaxKind.PackageDeclaration, SyntaxKind.FunctionDeclaration)


class Testbench(Record, frozen=True):
    text: str  # with probes
    enders: tuple[Pace, ...]  # of the processes that can end a good run; the probe `ender` counts them from 1
    roles: frozenset[Role]  # of its reports, leaving out a watchdog's alarm
    counts_checks: bool  # the probe `checked` is set by every one of its checks
    promises_praise: bool  # a complete run prints a line of success
    summary_is_verdict: bool  # to withhold a line of success is to report a failure
    failure_words: frozenset[str]  # its own, beyond those that everyone uses
    flows: tuple[Flow, ...]
    judged: frozenset[str]  # the names that decide whether its reports run, or what they say

    def judges(self, outputs: frozenset[str]) -> bool:
        return not self.judged.isdisjoint(reached(self.flows, outputs))


class _Probe(NamedTuple):
    statement: Node
    before: str
    after: str = ""


@lru_cache(maxsize=256)
def read_testbench(text: str) -> Testbench:
    tree = parse(text)
    root = tree.root
    designs = [n for n in find(root, SyntaxKind.HierarchyInstantiation) if n.type.valueText in outline(text).undefined]
    wired = frozenset(name for node in designs for name in names_in(text, node))
    reports = find_reports(text, root, wired, Calls(text, root, lambda _, name: is_print(name)).tasks)
    processes = find_processes(text, root)
    enders, probes = _watch_processes(text, root, processes, reports)
    probes += [_Probe(r.statement, _flag(r.statement, _FLAGS[r.role])) for r in reports if r.role in _FLAGS]

    others = any(process.pace is not Pace.TIMER for process in processes)
    timers = {span(process.node) for process in processes if process.pace is Pace.TIMER and others}
    reports = [r for r in reports if not (r.role in _BAD_NEWS and r.check is None and _inside(r.statement, timers))]
    checks = find_checks(text, root, reports)
    probes += [_Probe(check, _note_check(text, check)) for check in checks]

    # A success that is printed only on a condition, with nothing to say otherwise, fails by its absence.
    endless = {span(process.node) for process in processes if process.pace is Pace.ENDLESS}
    optional = [r for r in reports if _may_be_withheld(text, r, wired) and not _inside(r.statement, endless)]
    for report in {span(r.check): r for r in optional}.values():
        probes.append(_Probe(report.check, f"{PROBE}_withheld = {PROBE}_withheld + 1;"))
        probes.append(_Probe(report.statement, f"{PROBE}_withheld = {PROBE}_withheld - 1;"))

    # Where our parser is lost, only the words that the testbench prints are left to go by.
    lost = has_syntax_errors(text)
    unguarded = any(r.role in (Role.ALARM, Role.COMPLAINT) and r.check is None for r in reports)
    return Testbench(
        text=_mark_calls(_insert(text, [probe for probe in probes if not lost and _fits(probe)])),
        enders=tuple(enders),
        roles=frozenset(r.role for r in reports if not (lost and r.role in _FLAGS)),
        counts_checks=bool(checks) and not (lost or unguarded or any(map(_is_closed, checks))),
        promises_praise=any(r.role is Role.PRAISE and r.check is None for r in reports),
        summary_is_verdict=all(tests_a_counter(text, report) for report in optional),
        failure_words=other_verdicts(text, root),
        flows=flows(text, root),
        judged=frozenset(name for r in reports if r.role is not Role.PRAISE for name in depends_on(text, r.statement)),
    )


def _watch_processes(
    text: str, root: Node, processes: list[Process], reports: list[Report]
) -> tuple[list[Pace], list[_Probe]]:
    """Note which process ends the run, and how many are still waiting when it does."""
    # From bad news to the end of its block. To finish there is no good run's end.
    failing = {_rest_of_block(r.statement) for r in reports if r.role in _BAD_NEWS and r.check is not r.statement}
    failing |= {span(r.branch) for r in reports if r.role in _BAD_NEWS and r.branch is not None}
    ending = Calls(text, root, lambda node, name: name in ENDINGS and not _inside(node, failing))
    alarms = [span(r.statement)[0] for r in reports if r.role in (Role.ALARM, Role.COMPLAINT) and r.check is None]
    deadlines = forked_deadlines(text, root, ending, lambda node: any(at in range(*span(node)) for at in alarms))
    enders = []
    expired = _mark("expired")
    probes = [_Probe(node, "", expired) if node.kind in LOOPS else _Probe(node, expired) for node in deadlines]
    for process in processes:
        exits = [node for node in ending.within(process.node) if not _inside(node, failing)]
        if exits:
            enders.append(process.pace)
            probes += [_Probe(node, f"{PROBE}_ender = {len(enders)};") for node in exits]
        if process.pace is Pace.SEQUENCE:
            count = f"{PROBE}_{'waiting_enders' if exits else 'waiting'}"
            probes.append(_Probe(process.node.statement, f"{count} = {count} + 1;", f"{count} = {count} - 1;"))
    return enders, probes


def _rest_of_block(statement: Node) -> tuple[int, int]:
    """Up to the next wait, since a testbench may report a problem and carry on."""
    while statement.parent.kind == SyntaxKind.TimingControlStatement:
        statement = statement.parent
    start, end = span(statement)
    if statement.parent.kind == SyntaxKind.SequentialBlockStatement:
        later = [item for item in statement.parent.items if span(item)[0] >= end]
        end = max(
            [end, *(span(item)[1] for item in takewhile(lambda i: i.kind == SyntaxKind.ExpressionStatement, later))]
        )
    return start, end


def _note_check(text: str, check: Node) -> str:
    """A comparison that comes out as x, as `!=` does on an undriven output, has checked nothing."""
    condition = tokens_of(text, condition_of(check))
    has_effects = any(
        a.text.startswith(("++", "--", "$")) or (a.kind is TokenKind.Identifier and b.text == "(")
        for a, b in pairwise([*condition, condition[-1]])
    )
    written = text[slice(*span(condition_of(check)))].replace("\n", " ")
    known = "" if has_effects or check.kind != SyntaxKind.ConditionalStatement else f"if (!({written}) !== 1'bx) "
    return f"if (!{PROBE}_checked) begin {known}{PROBE}_checked = 1; end"


def _flag(statement: Node, name: str) -> str:
    return _mark(name) if _is_closed(statement) else f"{PROBE}_{name} = 1;"


def _mark(name: str) -> str:
    return f'$display("{PROBE} {name}");'


def _is_closed(statement: Node) -> bool:
    return any(up.kind in _CLOSED for up in ancestors(statement))


def _fits(probe: _Probe) -> bool:
    in_member = any(up.kind == SyntaxKind.ImmediateAssertionMember for up in ancestors(probe.statement))
    return not in_member and not (f"{PROBE}_" in probe.before and _is_closed(probe.statement))


def _may_be_withheld(text: str, report: Report, wired: frozenset[str]) -> bool:
    if report.role not in (Role.SUMMARY, Role.PRAISE) or report.check is None or has_alternative(report):
        return False
    return tests_a_counter(text, report) or not wired.isdisjoint(depends_on(text, report.statement))


def _inside(node: Node, spans: set[tuple[int, int]]) -> bool:
    return any(start <= span(node)[0] < end for start, end in spans)


def _insert(text: str, probes: list[_Probe]) -> str:
    outermost_first = sorted(probes, key=lambda probe: (span(probe.statement)[0], -span(probe.statement)[1]))
    pairs = [wrap(*span(probe.statement), probe.before, probe.after) for probe in outermost_first]
    return rewrite(text, [*(closing for _, closing in reversed(pairs)), *(opening for opening, _ in pairs)])


def _mark_calls(text: str) -> str:
    """Mark each ending, and each file that cannot be opened. `$stop` would wait for a person, so it finishes."""
    found, edits = tokens(text), []
    packages = text.rfind("endpackage")
    for index, token in enumerate(found):
        ends = argument_ends(found, index) if token.text[0] == "$" else []
        if token.text in ENDINGS:
            semicolon = text.find(";", ends[-1].end if ends else token.end)
            edits += wrap(token.start, semicolon + 1, _mark("finished"))
            if token.text != "$finish_and_return":
                edits.append(Edit(token.start, semicolon, "$finish(0)"))
        elif token.text == "$fopen" and len(ends) == 2 and token.start > packages:
            if text[ends[0].end : ends[1].start].strip() not in ('"r"', '"rb"'):
                continue
            edits.append(Edit(token.start, token.end, f"{PROBE}_open($sformatf"))
            edits.append(Edit(found[index + 1].end, found[index + 1].end, '"%0s", '))
            edits.append(Edit(ends[0].start, ends[1].end, "))"))
    return rewrite(text, edits)
