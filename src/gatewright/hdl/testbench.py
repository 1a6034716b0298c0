"""Read a testbench, and add the probes that tell how its run really ended."""

from functools import lru_cache
from typing import NamedTuple

from pyslang.syntax import SyntaxKind

from gatewright.core.record import Record
from gatewright.hdl.influence import Flow, depends_on, flows, reached
from gatewright.hdl.lex import argument_ends, tokens
from gatewright.hdl.processes import Calls, Pace, Process, find_processes
from gatewright.hdl.reports import ENDINGS, Report, Role, find_reports, has_alternative, is_print, tests_a_counter
from gatewright.hdl.rewrite import Edit, rewrite, wrap
from gatewright.hdl.syntax import Node, ancestors, find, has_syntax_errors, names_in, outline, parse, span, tokens_of

# Probes are variables whose names begin with this. Each run swaps it for a prefix that its design cannot guess.
PROBE = "gatewright_probe"

_FLAGS = {Role.COMPLAINT: "complained", Role.SUSPECT: "suspected", Role.SUMMARY: "summarised"}
_FAILING = (Role.ALARM, Role.COMPLAINT)
# Scopes in which a statement cannot set a probe.
_CLOSED = (SyntaxKind.PackageDeclaration, SyntaxKind.FunctionDeclaration, SyntaxKind.ImmediateAssertionMember)


class Ender(Record, frozen=True):
    """A process that can end the run without having reported a failure."""

    pace: Pace
    announces: bool  # it also prints a success or a tally


class Testbench(Record, frozen=True):
    text: str  # with probes
    enders: tuple[Ender, ...]  # the probe `ender` counts these from 1
    roles: frozenset[Role]  # of its reports, leaving out a watchdog's alarm
    counts_checks: bool  # the probe `checked` is set by every one of its checks
    promises_praise: bool  # a complete run prints a line of success
    summary_is_verdict: bool  # to withhold a line of success is to report a failure
    flows: tuple[Flow, ...]
    judged: frozenset[str]  # the names that decide whether its reports run, or what they say

    def judges(self, outputs: frozenset[str]) -> bool:
        return not self.judged.isdisjoint(reached(self.flows, outputs))


class _Probe(NamedTuple):
    statement: Node
    before: str
    after: str = ""


@lru_cache(maxsize=16)
def read_testbench(text: str) -> Testbench:
    tree = parse(text)
    root = tree.root
    designs = [n for n in find(root, SyntaxKind.HierarchyInstantiation) if n.type.valueText in outline(text).undefined]
    wired = frozenset(name for node in designs for name in names_in(text, node))
    reports = find_reports(text, root, wired, Calls(text, root, lambda _, name: is_print(name)).tasks)
    processes = find_processes(text, root)
    enders, probes = _watch_processes(text, root, processes, reports)

    others = any(process.pace is not Pace.TIMER for process in processes)
    timers = {span(process.node) for process in processes if process.pace is Pace.TIMER and others}
    reports = [r for r in reports if not (r.role is Role.ALARM and r.check is None and _inside(r.statement, timers))]
    checks = [report.check for report in reports if report.role in (*_FAILING, Role.SUSPECT)]
    probes += [_Probe(r.statement, f"{PROBE}_{_FLAGS[r.role]} = 1;") for r in reports if r.role in _FLAGS]
    probes += [
        _Probe(check, f"{PROBE}_checked = 1;") for check in {span(c): c for c in checks if c is not None}.values()
    ]
    # A success that is printed only on a condition, with nothing to say otherwise, fails by its absence.
    endless = {span(process.node) for process in processes if process.pace is Pace.ENDLESS}
    optional = [r for r in reports if _may_be_withheld(text, r, wired) and not _inside(r.statement, endless)]
    for report in {span(r.check): r for r in optional}.values():
        probes.append(_Probe(report.check, f"{PROBE}_withheld = {PROBE}_withheld + 1;"))
        probes.append(_Probe(report.statement, f"{PROBE}_withheld = {PROBE}_withheld - 1;"))

    def probed(node: Node | None) -> bool:
        return (
            node is not None and not has_syntax_errors(text) and not any(up.kind in _CLOSED for up in ancestors(node))
        )

    return Testbench(
        text=_mark_endings(_insert(text, [probe for probe in probes if probed(probe.statement)])),
        enders=tuple(enders),
        roles=frozenset(r.role for r in reports if r.role not in _FLAGS or probed(r.statement) or r.role in _FAILING),
        counts_checks=bool(checks) and all(map(probed, checks)),
        promises_praise=any(r.role is Role.PRAISE and r.check is None for r in reports),
        summary_is_verdict=all(tests_a_counter(text, report) for report in optional),
        flows=flows(text, root),
        judged=frozenset(name for r in reports if r.role is not Role.PRAISE for name in depends_on(text, r.statement)),
    )


def _watch_processes(
    text: str, root: Node, processes: list[Process], reports: list[Report]
) -> tuple[list[Ender], list[_Probe]]:
    """Note which process ends the run, and how many are still waiting when it does."""
    failing = {span(report.branch) for report in reports if report.role in _FAILING and report.branch is not None}
    cheering = {span(report.statement) for report in reports if report.role in (Role.SUMMARY, Role.TALLY)}
    cheering |= {span(r.statement) for r in reports if r.role is Role.PRAISE and _ends_next(text, r.statement)}
    announcing = Calls(text, root, lambda node, _: span(node) in cheering)
    ending = Calls(text, root, lambda node, name: name in ENDINGS and not _inside(node, failing))
    enders, probes = [], []
    for process in processes:
        exits = [node for node in ending.within(process.node) if not _inside(node, failing)]
        if exits:
            enders.append(Ender(process.pace, bool(announcing.within(process.node))))
            probes += [_Probe(node, f"{PROBE}_ender = {len(enders)};") for node in exits]
        if process.pace is Pace.SEQUENCE:
            count = f"{PROBE}_{'waiting_enders' if exits else 'waiting'}"
            probes.append(_Probe(process.node.statement, f"{count} = {count} + 1;", f"{count} = {count} - 1;"))
    return enders, probes


def _may_be_withheld(text: str, report: Report, wired: frozenset[str]) -> bool:
    if report.role not in (Role.SUMMARY, Role.PRAISE) or report.check is None or has_alternative(report):
        return False
    return tests_a_counter(text, report) or not wired.isdisjoint(depends_on(text, report.statement))


def _ends_next(text: str, statement: Node) -> bool:
    return not ENDINGS.isdisjoint(token.text for token in tokens_of(text, statement.parent))


def _inside(node: Node, spans: set[tuple[int, int]]) -> bool:
    return any(start <= span(node)[0] < end for start, end in spans)


def _insert(text: str, probes: list[_Probe]) -> str:
    outermost_first = sorted(probes, key=lambda probe: (span(probe.statement)[0], -span(probe.statement)[1]))
    pairs = [wrap(*span(probe.statement), probe.before, probe.after) for probe in outermost_first]
    return rewrite(text, [*(closing for _, closing in reversed(pairs)), *(opening for opening, _ in pairs)])


def _mark_endings(text: str) -> str:
    """A printed mark works in every scope. `$stop` would wait for a person, so it becomes `$finish`."""
    found, edits = tokens(text), []
    for index, token in enumerate(found):
        if token.text in ENDINGS:
            ends = argument_ends(found, index)
            semicolon = text.find(";", ends[-1].end if ends else token.end)
            edits += wrap(token.start, semicolon + 1, f'$display("{PROBE} finished");')
            if token.text != "$finish_and_return":
                edits.append(Edit(token.start, semicolon, "$finish(0)"))
    return rewrite(text, edits)
