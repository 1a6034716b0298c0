"""`--junit FILE`: whatever a command ends with, also an error, is written there."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gatewright.core.errors import InputError

if TYPE_CHECKING:
    from gatewright.core.evidence import Result

_wanted: list[tuple[str, Path]] = []  # an error is shown after click's context has gone


def _remember(context: click.Context, _: click.Parameter, name: str | None) -> None:
    if name is not None and not context.resilient_parsing:
        from gatewright.reports.junit import clear

        clear(Path(name))
        _wanted[:] = [(context.command_path.partition(" ")[2], Path(name))]


option = click.option(
    "--junit",
    metavar="FILE",
    expose_value=False,
    is_eager=True,
    callback=_remember,
    help="Also write the result as JUnit XML.",
)


def is_wanted() -> bool:
    return bool(_wanted)


def write(result: "Result", details: str) -> None:
    from gatewright.reports.junit import cases_of, junit

    command, path = _wanted.pop()
    path.write_bytes(junit(cases_of(command, result, details)))


def write_error(result: "Result") -> None:
    """Also if click refused the command line before it came to the option, or if `bench` was to write the file."""
    with suppress(OSError, InputError, click.UsageError):  # the error itself must still be shown
        if not _wanted:
            alone = option(click.Command(None, add_help_option=False))
            name = " ".join(["gatewright", *sys.argv[1:2]])
            alone.make_context(name, sys.argv[2:], ignore_unknown_options=True, allow_extra_args=True)
        if _wanted:
            write(result, "")
