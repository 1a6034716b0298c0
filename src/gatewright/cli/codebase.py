"""The options and output of `build` inside a codebase."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gatewright.cli import options
from gatewright.cli.show import plain

if TYPE_CHECKING:
    from gatewright.flows.codebase.revision import Change

_MOST_LINES = 80

codebase_options = options.group(
    click.option(
        "--with", "existing", multiple=True, metavar="FILES", help="Modules to instantiate, read-only; or their folder."
    ),
    click.option("--style", metavar="FILE", help="Your conventions, for the model to follow."),
    click.option("--lint", metavar="COMMAND", help="Deliver only what this accepts. The file comes last, or as {}."),
    click.option(
        "--from", "old", metavar="FILE", help="Change this design as little as possible, instead of writing one."
    ),
)


def change_lines(change: "Change | None") -> Iterator[str]:
    if change is None:
        return
    lines = change.diff.splitlines()
    yield from map(plain, lines[:_MOST_LINES])
    if len(lines) > _MOST_LINES:
        yield f"and {len(lines) - _MOST_LINES} more lines, in change.diff"
    if change.ports:
        yield f"{'ports':<11} {plain('; '.join(change.ports))}"
    yield f"{'behaviour':<11} {plain(change.summary)}"
    yield from (f"    | {plain(line)}" for line in change.table)
    if change.waveform:
        yield f"{'waveform':<11} {plain(change.waveform)}"
