"""`gatewright optimize`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from gatewright.cli import options
from gatewright.cli.build import model_options
from gatewright.cli.goals import figure_lines, goal_options
from gatewright.cli.progress import usage_line, watching
from gatewright.cli.show import evidence_lines, plain, show

if TYPE_CHECKING:
    from gatewright.flows.optimize.outcome import OptimizeResult


@click.command("optimize", epilog="Example: gatewright optimize fifo.sv --goal area --liberty cells.lib")
@options.design
@goal_options
@click.option("--module", metavar="NAME", help="Change only this module, and prove it on its own.")
@click.option("--spec", metavar="FILE", help="The specification, for the model to read.")
@click.option("--rounds", type=int, metavar="R", help="Rounds of rewrites (default: 3).")
@click.option("--width", type=int, metavar="K", help="The most rewrites in a round (default: 2).")
@click.option("--recipes/--no-recipes", default=None, help="Search synthesis recipes too (default: with --model none).")
@options.oracle
@options.common
@model_options
def command(as_json: bool, **arguments: Any) -> None:
    """Make the design in FILES smaller or faster, prove that it does the same, and write it to a new file.

    With --model none, it leaves the design alone and searches for a better synthesis recipe.
    """
    from gatewright.flows.optimize import optimize

    with watching() as watch:
        result = optimize(watch=watch, **options.given(arguments))
    show(result, _details, as_json=as_json)


def _details(result: "OptimizeResult") -> Iterator[str]:
    yield from evidence_lines(result.evidence)
    yield from figure_lines(result)
    if result.usage.requests:
        yield f"{'model':<11} {usage_line(result.usage)}"
    paths = {"design": result.design, "attempt": result.attempt, "unproved": result.unproved}
    paths |= {"recipe": result.recipe.file if result.recipe else None, "report": result.report, "files": result.out}
    for name, path in paths.items():
        if path:
            yield f"{name:<11} {plain(path)}"
