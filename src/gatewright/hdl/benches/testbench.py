"""Read a testbench, and add the probes that tell how its run really ended."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile

from pyslang.syntax import SyntaxKind

from gatewright.core.record import Record
from gatewright.hdl.benches.asides import Aside, find_asides
from gatewright.hdl.benches.comparisons import Comparison, Comparisons
from gatewright.hdl.benches.conditions import is_pure, written
from gatewright.hdl.benches.counters import Count, find_counts
from gatewright.hdl.benches.notes import PROBE, Notes, Probe, is_closed, mark
from gatewright.hdl.benches.processes import Calls, Pace, Process, find_processes, forked_deadlines
from gatewright.hdl.benches.reports import (
    ENDINGS,
    LOOPS,
    Report,
    Role,
    callee,
    condition_of,
    find_reports,
    has_alternative,
    is_print,
    meanings_of,
    other_verdicts,
    strings_of,
    tests_a_counter,
    verdict_choices,
)
from gatewright.hdl.benches.study import BAD_NEWS, GOOD_NEWS, Study
from gatewright.hdl.benches.wording import Meaning, speaks_for_all
from gatewright.hdl.influence import Flow, depends_on, reached
from gatewright.hdl.lex import argument_ends, tokens
from gatewright.hdl.rewrite import Edit, rewrite, wrap
from gatewright.hdl.syntax import Node, ancestors, find, has_syntax_errors, names_in, parse, span

_FLAGS = {
    Role.COMPLAINT: "complained",
    Role.WARNING: "suspected",
    Role.SUSPECT: "suspected",
    Role.SUMMARY: "summarised",
}


class Testbench(Record, frozen=True):
    text: str  # with probes
    notes: int  # how many bits they use
    enders: tuple[Pace, ...]  # of the processes that can end a good run; the probe `ender` counts them from 1
    roles: frozenset[Role]  # of its reports, leaving out a watchdog's alarm
    comparisons: tuple[Comparison, ...]
    counts: tuple[Count, ...]
    asides: tuple[Aside, ...]
    promises_praise: bool  # a complete run prints a line of success
    may_withhold: bool  # it prints a success only on a condition, and otherwise nothing
    summary_is_verdict: bool  # to withhold that is to report a failure
    failure_words: frozenset[str]  # its own, beyond those that everyone uses
    wired: frozenset[str]  # the names in the design's instances
    flows: tuple[Flow, ...]
    copies: tuple[Flow, ...]  # only those flows that carry a value
    judged: frozenset[str]  # the names that decide whether its reports run, or what they say

    def after(self, outputs: frozenset[str]) -> frozenset[str]:
        """The names whose values can depend on these."""
        return reached(self.flows, outputs)


@lru_cache(maxsize=256)
def read_testbench(text: str) -> Testbench:
    tree = parse(text)
    root = tree.root
    study, notes = Study(text, root), Notes()
    wired = study.wired
    reports = find_reports(text, root, wired, Calls(text, root, lambda _, name: is_print(name)).tasks)
    reports = [report for report in reports if not _is_progress(study, report)]
    processes = find_processes(text, root)
    # Where our parser is lost, only the words that the testbench prints are left to go by.
    lost = has_syntax_errors(text)
    counts = () if lost else tuple(find_counts(study, reports, notes))
    asides = list(find_asides(study, frozenset(each.name for each in counts)))
    headings = {span(node) for node, aside in asides if aside.drives}
    reports = [report for report in reports if span(report.statement) not in headings]
    enders, probes = _watch_processes(text, root, processes, reports)
    probes += [Probe(r.statement, _flag(r.statement, _FLAGS[r.role])) for r in reports if r.role in _FLAGS]
    probes += [probe for r in reports if r.role is Role.TALLY for probe in _watch_choices(text, r.statement)]
    probes += [Probe(node, mark(f"aside {at}"), mark("resumes")) for at, (node, _) in enumerate(asides)]

    others = any(process.pace is not Pace.TIMER for process in processes)
    timers = {span(process.node) for process in processes if process.pace is Pace.TIMER and others}
    reports = [r for r in reports if not (r.role in BAD_NEWS and r.check is None and _inside(r.statement, timers))]

    # A success that is printed only on a condition, with nothing to say otherwise, fails by its absence.
    endless = {span(process.node) for process in processes if process.pace is Pace.ENDLESS}
    optional = [r for r in reports if _may_be_withheld(study, r) and not _inside(r.statement, endless)]
    for report in {span(r.check): r for r in optional}.values():
        probes.append(Probe(report.check, f"{PROBE}_withheld = {PROBE}_withheld + 1;"))
        probes.append(Probe(report.statement, f"{PROBE}_withheld = {PROBE}_withheld - 1;"))

    compared = None if lost else Comparisons(study, reports, notes)
    judging = [*optional, *(r for r in reports if r.role is not Role.PRAISE)]
    judged = {name for r in judging for name in depends_on(text, r.statement)}
    return Testbench(
        text=_mark_calls(_insert(text, [probe for probe in probes + notes.probes if not lost and _fits(probe)])),
        notes=notes.count,
        enders=tuple(enders),
        roles=frozenset(r.role for r in reports if not (lost and r.role in _FLAGS)),
        comparisons=tuple(compared.found if compared else ()),
        counts=counts,
        asides=tuple(aside for _, aside in asides),
        promises_praise=any(r.role is Role.PRAISE and r.check is None for r in reports),
        summary_is_verdict=all(tests_a_counter(text, r) or _is_last_word(study, r) for r in optional),
        may_withhold=bool(optional) and not lost,
        failure_words=other_verdicts(text, root),
        wired=wired,
        flows=study.flows,
        copies=study.copies,
        judged=frozenset(judged | (compared.timed if compared else set())),
    )


def _is_progress(study: Study, report: Report) -> bool:
    """Whether it has no word of failure, and only a parameter or a loop's index chooses it, as in `if (VERBOSE)`."""
    text, check = study.text, report.check
    if check is None or check.kind != SyntaxKind.ConditionalStatement or report.role is Role.ALARM:
        return False
    loops = (up for up in ancestors(check) if up.kind == SyntaxKind.ForLoopStatement)
    steps = (step for loop in loops for step in loop.steps if hasattr(step, "sourceRange"))
    indexes = {name for step in steps for name in names_in(text, step)} - study.writes.keys() - study.wired
    names = names_in(text, condition_of(check))
    around = (up for up in ancestors(check) if up.kind == SyntaxKind.ConditionalStatement)
    # Under another test, a neutral print may be that test's complaint.
    harmless = {Meaning.SUCCESS} if any(around) else {Meaning.SUCCESS, Meaning.NEUTRAL}
    prints = bool(find(report.statement, SyntaxKind.StringLiteralExpression))
    fixed = bool(names) and names <= study.constants | indexes and "$" not in text[slice(*span(check.predicate))]
    return fixed and prints and meanings_of(text, report.statement) <= harmless


def _watch_processes(
    text: str, root: Node, processes: list[Process], reports: list[Report]
) -> tuple[list[Pace], list[Probe]]:
    """Note which process ends the run, and how many are still waiting when it does."""
    # From bad news to the end of its block. To finish there is no good run's end.
    failing = {_rest_of_block(r.statement) for r in reports if r.role in BAD_NEWS and r.check is not r.statement}
    failing |= {span(r.branch) for r in reports if r.role in BAD_NEWS and r.branch is not None}
    ending = Calls(text, root, lambda node, name: name in ENDINGS and not _inside(node, failing))
    alarms = [span(r.statement)[0] for r in reports if r.role in (Role.ALARM, Role.COMPLAINT) and r.check is None]
    deadlines = forked_deadlines(text, root, ending, lambda node: any(at in range(*span(node)) for at in alarms))
    enders = []
    expired = mark("expired")
    probes = [Probe(node, "", expired) if node.kind in LOOPS else Probe(node, expired) for node in deadlines]
    for process in processes:
        exits = [node for node in ending.within(process.node) if not _inside(node, failing)]
        if exits:
            enders.append(process.pace)
            probes += [Probe(node, f"{PROBE}_ender = {len(enders)};") for node in exits]
        if process.pace is Pace.SEQUENCE:
            count = f"{PROBE}_{'waiting_enders' if exits else 'waiting'}"
            probes.append(Probe(process.node.statement, f"{count} = {count} + 1;", f"{count} = {count} - 1;"))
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


def _watch_choices(text: str, statement: Node) -> Iterator[Probe]:
    """Icarus prints a chosen string as a number if it has no `%s`, and garbles one that is not ASCII."""
    for choice, bad in verdict_choices(text, statement):
        nested = any(up.kind == SyntaxKind.ConditionalExpression for up in ancestors(choice))
        if not nested and is_pure(text, choice.predicate) and "$strobe" not in callee(text, statement):
            test = f"{'' if bad else '!'}({written(text, choice.predicate)})"
            yield Probe(statement, f"begin if ({test}) {_flag(statement, 'complained')} end")


def _flag(statement: Node, name: str) -> str:
    return mark(name) if is_closed(statement) else f"{PROBE}_{name} = 1;"


def _fits(probe: Probe) -> bool:
    in_member = any(up.kind == SyntaxKind.ImmediateAssertionMember for up in ancestors(probe.statement))
    return not in_member and not (f"{PROBE}_" in probe.before and is_closed(probe.statement))


def _may_be_withheld(study: Study, report: Report) -> bool:
    if report.role not in GOOD_NEWS or report.check is None or has_alternative(report):
        return False
    deciding = depends_on(study.text, report.statement)
    return (
        tests_a_counter(study.text, report)
        or bool(deciding & (study.wired | study.outputs))
        or _is_last_word(study, report)
    )


def _is_last_word(study: Study, report: Report) -> bool:
    """Whether it speaks for the whole run, as "all tests passed" does, and the design's outputs decide it."""
    once = not any(up.kind in LOOPS for up in ancestors(report.statement))
    whole = speaks_for_all(" ".join(strings_of(study.text, report.statement)))
    return once and whole and bool(names_in(study.text, condition_of(report.check)) & study.telling)


def _inside(node: Node, spans: set[tuple[int, int]]) -> bool:
    return any(start <= span(node)[0] < end for start, end in spans)


def _insert(text: str, probes: list[Probe]) -> str:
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
            edits += wrap(token.start, semicolon + 1, mark("finished"))
            if token.text != "$finish_and_return":
                edits.append(Edit(token.start, semicolon, "$finish(0)"))
        elif token.text == "$fopen" and len(ends) == 2 and token.start > packages:
            if text[ends[0].end : ends[1].start].strip() not in ('"r"', '"rb"'):
                continue
            edits.append(Edit(token.start, token.end, f"{PROBE}_open($sformatf"))
            edits.append(Edit(found[index + 1].end, found[index + 1].end, '"%0s", '))
            edits.append(Edit(ends[0].start, ends[1].end, "))"))
    return rewrite(text, edits)
