"""Decide what a run of cocotb tests says. Only cocotb's file of results can pass, and a design can write no file."""

import re
from collections.abc import Mapping
from pathlib import Path

from gatewright.checks.python_tests.gather import HELD, LISTED, LOGGED, OPEN_PORTS, ROOT
from gatewright.checks.verdict import EXCERPT_LINES, Verdict
from gatewright.core.evidence import Cause, Evidence, Status
from gatewright.hdl.interface import interface
from gatewright.hdl.wiring import Wiring
from gatewright.tools import cocotb, cocotb_vpi
from gatewright.tools.process import Completed

_FRAME = re.compile(r'File "[^"]*/[0-9a-f]{32}/([^"]+)", line (\d+)')
_RAISED = re.compile(r"^\s*((?:\w+\.)*\w*(?:Error|Exception)\b.*)", re.MULTILINE)
# These come of the tests or of what they were given, whatever the design does.
_BROKEN = re.compile(r"(ModuleNotFound|Import|FileNotFound|Permission|Name|Syntax)Error")


def read_results(
    done: Completed, folder: Path, design: str, wired: Wiring, data: Mapping[str, bytes]
) -> tuple[Verdict, tuple[Evidence, ...]]:
    """The verdict, and what each test showed."""
    cases = tuple(map(_evidence, cocotb.results(folder / cocotb_vpi.RESULTS)))
    if done.limit and (failed := re.search(r"cocotb\.regression +\w+\.(.+) failed$", done.output, re.MULTILINE)):
        return Verdict(Status.FAIL, f"{failed[1]} failed, and then the simulation {done.limit}", Cause.MISMATCH), ()
    if done.limit:
        return Verdict(Status.UNKNOWN, f"the simulation {done.limit}", Cause.LIMIT), ()
    written = path.read_text(errors="replace") if (path := folder / cocotb_vpi.WRITTEN).is_file() else ""
    if LISTED in written.splitlines():  # a loop over no files would pass any design
        advice = "but see only the files that a string names; give the others with --data"
        return Verdict(Status.ERROR, f"the cocotb tests list a folder, {advice}"), ()
    for status in (Status.ERROR, Status.FAIL):
        if first := next((each for each in cases if each.status is status), None):
            return Verdict(status, f"{first.name}: {first.summary}", first.cause), cases
    if not cases or done.code:
        return _without_results(done), ()
    if objection := _misdirected(written, design, wired, data):
        return objection, ()
    if skipped := [str(each.name) for each in cases if each.status is not Status.PASS]:
        summary = f"{len(skipped)} of {len(cases)} cocotb tests were skipped, such as {skipped[0]}"
        advice = "to leave them out, choose the others with --test 'NAME only=REGEX'"
        return Verdict(Status.UNKNOWN, f"{summary}; {advice}", Cause.UNREADABLE), cases
    if LOGGED in written.splitlines():
        summary = "the cocotb tests pass, but they logged an error; if that is no failure, log it as a warning"
        return Verdict(Status.UNKNOWN, summary, Cause.UNCHECKED), ()
    if HELD not in written.splitlines():
        return Verdict(
            Status.UNKNOWN, "the cocotb tests pass, but none of their asserts ran and held", Cause.UNCHECKED
        ), ()
    return Verdict(Status.PASS, f"cocotb tests passed: {len(cases)}"), cases


def _evidence(case: cocotb.Case) -> Evidence:
    if case.outcome in ("passed", "skipped"):
        return Evidence(
            "simulate", Status.PASS if case.outcome == "passed" else Status.NOT_RUN, case.outcome, name=case.name
        )
    said = case.message if case.exception == "AssertionError" else f"{case.exception}: {case.message}".strip(": ")
    said = _place(case.traceback) + said
    if case.outcome == "error" or _BROKEN.fullmatch(case.exception):
        return Evidence("simulate", Status.ERROR, said + _advice(said), name=case.name)
    cause = Cause.INTERFACE if "contains no child object named" in said else Cause.MISMATCH
    return Evidence("simulate", Status.FAIL, said or "failed", cause, name=case.name)


def _without_results(done: Completed) -> Verdict:
    if "No tests were discovered" in done.output:
        return Verdict(Status.UNKNOWN, "no cocotb test ran: none is marked @cocotb.test, or chosen", Cause.UNREADABLE)
    if done.code >= 0 and (raised := _RAISED.findall(done.output)):
        said = _place(done.output) + raised[-1]
        if "contains no child object named" in said:
            return Verdict(Status.FAIL, said, Cause.INTERFACE)
        return Verdict(Status.ERROR, f"the cocotb tests cannot start: {said}{_advice(said)}")
    last = tuple(done.output.splitlines()[-EXCERPT_LINES:]) if done.code < 0 else ()
    return Verdict(Status.UNKNOWN, "the simulation ended before cocotb gave its results", Cause.LIMIT, last)


def _misdirected(written: str, design: str, wired: Wiring, data: Mapping[str, bytes]) -> Verdict | None:
    """Tests often read back what they wrote, so a design that could change that would choose its own questions."""
    use = wired.uses[0]
    found = interface(design, use.module, use.parameters)
    directions = {port.name: port.direction for port in found.ports} if found else {}
    for name in re.findall(rf"^{ROOT}\.[^.\n]+\.\\?([^.\[\s]+)", written, re.MULTILINE):
        if directions.get(name) == "output":
            return Verdict(
                Status.FAIL, f"the tests drive '{name}', so the design must make it an input", Cause.TAMPERING
            )
        if name not in directions and OPEN_PORTS in data:
            summary = f"the tests pass, but they write to '{name}', which is not a port"
            return Verdict(
                Status.UNKNOWN, f"{summary}; if that is meant, state the ports with --header", Cause.UNREADABLE
            )
    return None


def _place(traceback: str) -> str:
    return "".join(f"{file}:{line}: " for file, line in _FRAME.findall(traceback)[-1:])


def _advice(said: str) -> str:
    if "ModuleNotFoundError" in said:
        return "; install it beside Gatewright, or give its folder with -I"
    return "; if its name is computed, give it with --data" * ("FileNotFoundError" in said)
