"""`gatewright learn judge`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from gatewright.cli import options
from gatewright.cli.show import plain, show

if TYPE_CHECKING:
    from gatewright.learn.tuning import TuneResult


@click.command("judge", epilog="Example: gatewright learn judge data --out judge")
@click.argument("data")
@click.option("--role", type=click.Choice(["judge", "critic", "repair"]), help="What to teach (default: judge).")
@click.option("--base", metavar="REPO|FOLDER", help="The model to start from (default: Qwen/Qwen3-4B-Instruct-2507).")
@click.option("--epochs", type=float, metavar="N", help="Passes over the examples (default: 2).")
@click.option("--steps", type=int, metavar="N", help="Updates, in place of --epochs.")
@click.option("--batch", type=int, metavar="N", help="Examples in an update (default: 8).")
@click.option("--rank", type=int, metavar="R", help="The adapter's rank (default: 16).")
@click.option("--learning-rate", type=float, metavar="RATE", help="At the start; it falls to 0 (default: 0.0002).")
@click.option("--max-length", type=int, metavar="TOKENS", help="A longer example is left out (default: 4096).")
@click.option("--trials", type=int, metavar="N", help="Held-out examples to measure on (default: 100).")
@options.common
def command(as_json: bool, **arguments: Any) -> None:
    """Fine-tune a judge or a critic with LoRA. The result loads as --judge-model or --model.

    DATA is a folder that `learn dataset` wrote, or one file of examples.
    """
    from gatewright.learn import judge

    show(judge(**options.given(arguments)), _details, as_json=as_json)


def _details(result: "TuneResult") -> Iterator[str]:
    left_out = f"; {result.too_long} longer than --max-length were left out" * bool(result.too_long)
    yield f"{'training':<11} {result.steps} steps over {result.trained_on} examples{left_out}"
    yield f"{'model':<11} {plain(result.model or '')}"
