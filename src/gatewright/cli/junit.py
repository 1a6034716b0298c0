"""`--junit FILE`: whatever a command ends with, also an error, is written there."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from gatewright.core.evidence import Result

_wanted: list[tuple[str, Path]] = []  # an error is shown after click's context has gone


def _remember(context: click.Context, _: click.Parameter, name: str | None) -> None:
    """It empties the file at once, so that an earlier pass never stands for a run that was killed."""
    if name is None or context.resilient_parsing:
        return
    path = Path(name)
    try:
        if path.is_file() and not path.read_bytes().startswith((b"<testsuite", b"<?xml")) and path.stat().st_size:
            raise click.BadParameter(f"{name} exists and is no JUnit file; name another")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"")
    except OSError as error:
        raise click.BadParameter(f"{name}: {error.strerror}") from None
    _wanted[:] = [(context.command_path.partition(" ")[2], path)]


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
