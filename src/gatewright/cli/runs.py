"""`gatewright runs`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from gatewright.cli import options
from gatewright.cli.progress import step_line, usage_line
from gatewright.cli.show import evidence_lines, plain, show, styled

if TYPE_CHECKING:
    from gatewright.flows.runs import PastRun, RunsResult


@click.command("runs", epilog="Example: gatewright runs latest")
@click.argument("run", required=False, metavar="[RUN | prune]")
@click.option("--keep", type=int, metavar="N", help="With prune: spare the newest N runs (default: 20).")
@click.option("--older-than", type=float, metavar="DAYS", help="With prune: also spare runs younger than this.")
@click.option("--dry-run", is_flag=True, default=None, help="With prune: only list what would go.")
@click.option("--limit", type=int, metavar="N", help="How many runs to list (default: 20).")
@options.as_json
def command(as_json: bool, **arguments: Any) -> None:
    """List past runs, the newest first, or show RUN: any part of its id, or `latest`.

    `runs prune` removes old runs, with their files in .gatewright/runs and the evidence from their time.
    """
    from gatewright.flows.prune import prune
    from gatewright.flows.runs import runs

    pruning = options.given({name: arguments.pop(name) for name in ("keep", "older_than", "dry_run")})
    if arguments["run"] == "prune" and arguments["limit"] is None:
        show(prune(**pruning), lambda result: result.removed if "dry_run" in pruning else (), as_json=as_json)
    if pruning or arguments["run"] == "prune":
        raise click.UsageError("`runs prune` takes --keep, --older-than and --dry-run; `runs` takes --limit")
    result = runs(**options.given(arguments))
    if as_json:
        show(result, _lines, as_json=True)
    click.echo("\n".join(_lines(result)))  # with no verdict of its own, which would pass for the run's


def _lines(result: "RunsResult") -> Iterator[str]:
    if result.details is None:
        yield from (f"{run.id}  {run.command:<9} {_status(run)} {plain(run.summary)[:100]}" for run in result.runs)
        yield plain(result.summary)
        return
    (run,), details = result.runs, result.details
    yield f"{'run':<11} {run.id}: {run.command}, started {run.started}"
    if details.inputs:
        yield f"{'inputs':<11} {plain(', '.join(details.inputs))}"
    yield from map(step_line, details.steps)
    yield from evidence_lines(details.evidence)
    if details.usage:
        yield f"{'model':<11} {usage_line(details.usage)}"
    if run.out:
        yield f"{'files':<11} {plain(run.out)}"
    basis = f" (basis: {run.basis})" if run.basis else ""
    yield f"{'result':<11} {_status(run)} {plain(run.summary)}{basis}"


def _status(run: "PastRun") -> str:
    return styled(run.status, f"{run.status:<8}") if run.status else f"{'-':<8}"
