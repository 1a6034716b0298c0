"""Print a result, for a person or as JSON, and exit with its status."""

import errno
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from typing import NoReturn, TypeVar

import click

from gatewright.cli import junit
from gatewright.core.errors import BudgetError, GatewrightError, InputError
from gatewright.core.evidence import Evidence, Result, Status
from gatewright.core.record import to_json

R = TypeVar("R", bound=Result)

_EXIT_STATUS = {Status.PASS: 0, Status.FAIL: 1, Status.ERROR: 2}
_COLOURS = {Status.PASS: "green", Status.FAIL: "red", Status.ERROR: "red", Status.NOT_RUN: None}
_MOST_DIAGNOSTICS = 20
_BAD_PATH = (errno.EACCES, errno.EROFS, errno.ENAMETOOLONG, errno.ELOOP)


def show(result: R, details: Callable[[R], Iterable[str]], *, as_json: bool) -> NoReturn:
    """`details` gives the lines that stand above the verdict. Others' text must pass through `plain`."""
    if junit.is_wanted():
        junit.write(result, click.unstyle("\n".join(details(result))))
    if as_json:
        _print([to_json(result)])
    else:
        basis = f" (basis: {result.basis})" if result.basis else ""
        _print([*details(result), f"{styled(result.status, result.status.upper())}{basis}: {plain(result.summary)}"])
    sys.exit(_EXIT_STATUS.get(result.status, 3))


def show_error(error: Exception, *, as_json: bool) -> NoReturn:
    if isinstance(error, click.ClickException):
        status, summary = Status.ERROR, error.format_message()
    elif isinstance(error, GatewrightError):
        statuses: dict[type, Status] = {InputError: Status.ERROR, BudgetError: Status.UNKNOWN}
        status = next(
            (status for kind, status in statuses.items() if isinstance(error, kind)), Status.INFRASTRUCTURE_ERROR
        )
        summary = str(error)
    elif isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        status, summary = Status.INFRASTRUCTURE_ERROR, "the disk is full; `gatewright runs prune` frees space"
    elif isinstance(error, OSError) and error.filename and error.errno in _BAD_PATH:
        status, summary = Status.ERROR, f"{error.filename}: {error.strerror}"
    else:  # a crash must not exit with 1, which would say that the design failed
        traceback.print_exception(error)
        status, summary = Status.INFRASTRUCTURE_ERROR, f"Gatewright itself failed: {error!r}"
    result = Result(status=status, summary=plain(summary))
    junit.write_error(result)
    if as_json:
        _print([to_json(result)])
    if isinstance(error, click.exceptions.NoArgsIsHelpError):
        click.echo(summary, err=True)
    else:
        click.echo(f"error: {plain(summary)}", err=True)
    sys.exit(_EXIT_STATUS.get(status, 3))


def evidence_lines(evidence: Iterable[Evidence]) -> Iterator[str]:
    for each in evidence:
        engine = f" [{each.engine}]" if each.engine not in (None, "icarus", "yosys") else ""
        summary = "" if each.summary == "not run" else plain(f"{each.name}: " * bool(each.name) + each.summary)
        yield f"{each.stage:<11} {styled(each.status, f'{each.status:<8}')} {summary}{engine}".rstrip()
        diagnostics = [found for found in each.diagnostics if found.file or found.message not in each.summary]
        # One with a place starts its line, where editors and CI services look for it.
        yield from (f"{'    ' * (not found.file)}{plain(str(found))}" for found in diagnostics[:_MOST_DIAGNOSTICS])
        if len(diagnostics) > _MOST_DIAGNOSTICS:
            yield f"    and {len(diagnostics) - _MOST_DIAGNOSTICS} more, listed in evidence.json"
        if each.status is not Status.PASS:
            yield from (f"    | {plain(line)}" for line in each.excerpt)


def styled(status: Status, text: str) -> str:
    return click.style(text, fg=_COLOURS.get(status, "yellow"), bold=status is not Status.NOT_RUN)


def plain(text: str) -> str:
    """One line that cannot control the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", re.sub(r"\x1b\[[\d;]*m", "", text))


def _print(lines: Iterable[str | bytes]) -> None:
    """A reader that leaves early, as `head` does, must not change the exit status."""
    try:
        for line in lines:
            click.echo(line)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
