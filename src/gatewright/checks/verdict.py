"""Decide what a finished run of a testbench says. When it cannot tell, the answer is unknown."""

import re
from collections import defaultdict

from gatewright.checks.harness import Ending, Printed
from gatewright.core.contract import VerdictRules
from gatewright.core.evidence import Cause, Status
from gatewright.core.record import Record
from gatewright.hdl.benches.comparisons import neglect
from gatewright.hdl.benches.counters import Count
from gatewright.hdl.benches.processes import Pace
from gatewright.hdl.benches.reports import Role
from gatewright.hdl.benches.testbench import Testbench
from gatewright.hdl.benches.wording import Meaning, labels_zero, meaning
from gatewright.hdl.wiring import Wiring

EXCERPT_LINES = 12

_LONGEST_LINE = 2000
_SEVERE = re.compile(r"(?:ERROR|FATAL): \S+:\d+:|%(?:Error|Fatal)|\$readmem file not found")
_VERDICTS = (Role.ALARM, Role.COMPLAINT, Role.WARNING, Role.SUMMARY, Role.TALLY)
_ADVICE = "say how it reports with --pass and --fail"


class Verdict(Record, frozen=True):
    status: Status
    summary: str
    cause: Cause | None = None
    excerpt: tuple[str, ...] = ()
    otherwise: "Verdict | None" = None  # for a run that was cut short: the verdict if that is how it always ends


def read_verdict(
    printed: Printed, ending: Ending | None, testbench: Testbench, wiring: Wiring, rules: VerdictRules
) -> Verdict:
    """`printed` is the testbench's alone. With no `ending`, the run was stopped, and can only have failed."""
    lines = [line[:_LONGEST_LINE].rstrip() for line in printed.text.splitlines() if line.strip()]
    said = _sort_by_meaning(
        lines, _asides(printed, testbench, wiring), testbench, wiring.ports | wiring.observed, rules
    )
    last = tuple(lines[-EXCERPT_LINES:])

    if failures := said[Meaning.FAILURE]:
        return Verdict(
            Status.FAIL, f"the testbench reports: {failures[0].strip()}", Cause.MISMATCH, _around(failures[0], lines)
        )
    if ending is None:
        return Verdict(Status.UNKNOWN, "the simulation crashed", Cause.LIMIT, last)
    if ending.complained and (rules.fails is None or rules.failure_signal):
        return Verdict(Status.FAIL, "a check in the testbench failed", Cause.MISMATCH, _around(None, lines))
    told = rules.passes is not None and any(map(re.compile(rules.passes).search, lines))
    raised = [each for each in testbench.counts if ending.notes[each.raised] == "1" and rules.fails is None]
    counted = _on_count(raised[0], said, ending, last) if raised else None
    if rules.passes is not None and not told:
        verdict = Verdict(Status.FAIL, f"no line matches the pass pattern {rules.passes!r}", Cause.MISMATCH, last)
    elif not told and _withholds_success(said, ending, testbench):
        return Verdict(Status.FAIL, "the testbench withheld its line of success", Cause.MISMATCH, last)
    elif counted and counted.status is Status.FAIL:
        return counted
    elif counted and not told:
        verdict = counted
    elif not told and (reason := _unreadable(said, ending, testbench, wiring, rules)):
        verdict = Verdict(Status.UNKNOWN, reason, Cause.UNREADABLE, last)
    elif not told and rules.fails is None and (reason := _neglect(ending, testbench, wiring)):
        verdict = Verdict(Status.UNKNOWN, reason, Cause.UNCHECKED, last)
    else:
        verdict = Verdict(Status.PASS, "the testbench passes", None, last[-3:])
    reason = _cut_short(said, ending, testbench, told)
    return Verdict(Status.UNKNOWN, reason, Cause.WATCHDOG, last, verdict) if reason else verdict


def _asides(printed: Printed, testbench: Testbench, wiring: Wiring) -> set[str]:
    telling = testbench.after(wiring.observed) if printed.asides else frozenset()
    inputs = _inputs(testbench, wiring)
    found = ((line, testbench.asides[number]) for line, number in printed.asides.items())
    found = ((line, each) for line, each in found if not each.reads & telling and (not each.tally or labels_zero(line)))
    return {line for line, each in found if each.drives is None or each.drives & inputs}


def _inputs(testbench: Testbench, wiring: Wiring) -> frozenset[str]:
    return (testbench.wired | wiring.ports) - wiring.observed


def _neglect(ending: Ending, testbench: Testbench, wiring: Wiring) -> str | None:
    telling = testbench.after(wiring.observed) - _inputs(testbench, wiring)
    return neglect(testbench.comparisons, ending.notes, testbench.copies, wiring.observed, telling)


def _on_count(count: Count, said: dict[Meaning, list[str]], ending: Ending, last: tuple[str, ...]) -> Verdict:
    """A failure was counted, although no line says so in words that we know."""
    counted = f"{count.place}: the testbench counted a failure in '{count.name}'"
    if ending.notes[count.shown] == "1" and not (ending.summarised or said[Meaning.CLEAN_TALLY]):
        return Verdict(Status.FAIL, counted, Cause.MISMATCH, last)
    advice = "the count may wrap, start as x, or be read too early or never"
    return Verdict(Status.UNKNOWN, f"{counted}, but does not report it; {advice}", Cause.UNCHECKED, last)


def _sort_by_meaning(
    lines: list[str], asides: set[str], testbench: Testbench, ports: frozenset[str], rules: VerdictRules
) -> dict[Meaning, list[str]]:
    # "error=1" says nothing if `error` is a port of the design.
    port_value = re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(ports)))})\s*[=:]\s*[01xz]\b")
    said: dict[Meaning, list[str]] = defaultdict(list)
    for line in dict.fromkeys(lines):
        found = meaning(port_value.sub("", line) if ports else line)
        if any(
            word in line and re.search(rf"(?<!\w){re.escape(word)}(?!\w)", line) for word in testbench.failure_words
        ):
            found = Meaning.FAILURE
        if line in asides and found in (Meaning.FAILURE, Meaning.WORRY, Meaning.TIMEOUT):
            found = Meaning.NEUTRAL
        if _SEVERE.search(line) or (rules.fails is not None and re.search(rules.fails, line)):
            found = Meaning.FAILURE
        elif rules.fails is not None and found in (Meaning.FAILURE, Meaning.WORRY):
            continue
        said[found].append(line)
    return said


def _withholds_success(said: dict[Meaning, list[str]], ending: Ending, testbench: Testbench) -> bool:
    left_early = (
        ending.suspected and testbench.promises_praise and not said[Meaning.SUCCESS] and not said[Meaning.CLEAN_TALLY]
    )
    return bool(left_early or (ending.withheld > 0 and testbench.summary_is_verdict))


def _cut_short(said: dict[Meaning, list[str]], ending: Ending, testbench: Testbench, told: bool) -> str | None:
    pace = testbench.enders[ending.ender - 1] if ending.finished and ending.ender else None
    if said[Meaning.TIMEOUT] and not (told and pace is Pace.SEQUENCE):
        return f"the testbench gave up waiting: {said[Meaning.TIMEOUT][0].strip()}"
    if not ending.finished and (ending.waiting_enders or (ending.waiting and not told)):
        return "the simulation ran out of events while the testbench was still waiting"
    if told:
        return None
    if ending.expired or (pace is Pace.TIMER and (ending.waiting or ending.waiting_enders)):
        return f"a timer gave up before the testbench's stimulus was done; if that is intended, {_ADVICE}"
    overtaken = ending.waiting_enders > (pace is Pace.SEQUENCE)
    if pace is Pace.TIMER or not ending.finished:
        overtaken = Pace.ENDLESS in testbench.enders
    if overtaken:
        return f"the run ended before the testbench reached its own $finish; if that is intended, {_ADVICE}"
    return None


def _unreadable(
    said: dict[Meaning, list[str]], ending: Ending, testbench: Testbench, wiring: Wiring, rules: VerdictRules
) -> str | None:
    roles, telling = testbench.roles, testbench.after(wiring.observed)
    shown = any(ending.notes[each.shown] == "1" and each.sources & telling for each in testbench.counts)
    summed_up = bool(ending.summarised or (said[Meaning.CLEAN_TALLY] and Role.TALLY in roles))
    praised = bool(said[Meaning.SUCCESS] or said[Meaning.CLEAN_TALLY])
    can_fail = rules.fails is not None or shown or testbench.may_withhold or not roles.isdisjoint(_VERDICTS)
    checks_outputs = rules.fails is not None or shown or not wiring.observed or testbench.judged & telling
    if not checks_outputs or not (can_fail or (Role.SUSPECT in roles and praised)):
        return f"the testbench has no recognisable check of the design's outputs; if it does check them, {_ADVICE}"
    if said[Meaning.NOTHING_RAN]:
        return f"the testbench checked nothing: {said[Meaning.NOTHING_RAN][0].strip()}"
    if (
        ending.withheld > 0
        or (Role.SUMMARY in roles and not ending.summarised)
        or ((testbench.promises_praise or (testbench.may_withhold and roles.isdisjoint(_VERDICTS))) and not praised)
    ):
        return f"the testbench did not print its line of success; {_ADVICE}"
    if summed_up:
        return None
    if said[Meaning.WORRY] or (ending.suspected and rules.fails is None):
        return f"the testbench's output may or may not report a failure; {_ADVICE}"
    if Role.TALLY in roles and not (praised or shown):
        return f"the testbench did not print its verdict; {_ADVICE}"
    return None


def _around(failure: str | None, lines: list[str]) -> tuple[str, ...]:
    """From just before the first failure, and the end."""
    start = max(0, lines.index(failure) - EXCERPT_LINES // 2) if failure else 0
    head, rest = lines[start : start + EXCERPT_LINES - 3], lines[start + EXCERPT_LINES - 3 :]
    return (*head, *(rest if len(rest) <= 3 else ["...", *rest[-2:]]))
