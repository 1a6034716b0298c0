"""`gatewright fix`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from gatewright.cli import options
from gatewright.cli.build import model_options
from gatewright.cli.progress import usage_line, watching
from gatewright.cli.show import evidence_lines, plain, show

if TYPE_CHECKING:
    from gatewright.flows.fix import FixResult

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command("fix", epilog="Example: gatewright fix fifo.sv --testbench fifo_tb.sv --model none")
@options.design
@options.oracle
@click.option(
    "--spec", metavar="FILE", help="The specification, as text, Markdown, PDF or Word, for the model to read."
)
@click.option("--module", metavar="NAME", help="Edit only this module.")
@click.option("--max-edits", type=int, metavar="N", help="The most small edits to try; 0 for none (default: 6000).")
@click.option("--search-time", type=float, metavar="S", help="Limit on trying small edits (default: 120).")
@click.option("--rounds", type=int, metavar="R", help="The most rounds of debugging by the model (default: 3).")
@click.option("--width", type=int, metavar="K", help="The most attempts in a round (default: 2).")
@options.common
@model_options
def command(as_json: bool, **arguments: Any) -> None:
    """Find the smallest repair of the design in FILES that passes, and write it to a new file.

    The tools try first, at no cost in tokens. The model is asked only if they find no repair.
    """
    from gatewright.flows.fix import fix

    with watching() as watch:
        result = fix(watch=watch, **options.given(arguments))
    show(result, _details, as_json=as_json)


def _details(result: "FixResult") -> Iterator[str]:
    yield from evidence_lines(result.evidence)
    if result.diff:
        yield from ("", *_coloured(result.diff), "")
    for each in result.alternatives:
        yield f"This also passes; {plain(each.differs or 'it is not proved to behave the same')}:"
        yield from (*(f"    {line}" for line in _coloured(each.diff)), "")
    if result.usage.requests:
        yield f"{'model':<11} {usage_line(result.usage)}"
    for name, path in (("design", result.design), ("attempt", result.attempt), ("files", result.out)):
        if path:
            yield f"{name:<11} {plain(path)}"


def _coloured(diff: str) -> Iterator[str]:
    return (click.style(plain(line.expandtabs()), fg=_COLOURS.get(line[:1])) for line in diff.rstrip("\n").split("\n"))
