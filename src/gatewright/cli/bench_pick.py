"""`gatewright bench pick`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from gatewright.cli import options
from gatewright.cli.build import asking_options
from gatewright.cli.choosing import judge_option
from gatewright.cli.progress import usage_line
from gatewright.cli.show import plain, show

if TYPE_CHECKING:
    from gatewright.bench.comparison import Comparison

_ROW = "{:<16}{:>6}{:>17}{:>12}{:>11}{:>17}"


@click.command("pick", epilog="Example: gatewright bench pick verilog-eval-v1 pool.jsonl --testbenches tests.jsonl")
@click.argument("suite")
@click.argument("samples")
@click.option("--testbenches", metavar="FILE", help="Generated tests, as JSONL with task_id and testbench.")
@click.option("--first", type=int, metavar="N", help="Choose among the first N samples of a problem (default: 10).")
@click.option("--tests", type=int, metavar="N", help="Tests for each problem (default: 5).")
@click.option("--votes", type=int, metavar="N", help="The judge's votes on each behaviour (default: 3).")
@click.option("--questions", type=int, metavar="N", help="The most questions for the model on a problem (default: 2).")
@click.option("--task", "tasks", multiple=True, metavar="ID", help="Only this problem; repeat for each.")
@options.common
@judge_option
@asking_options
def command(as_json: bool, **arguments: Any) -> None:
    """Compare ways to choose among SAMPLES without the testbenches of SUITE, which only score each choice.

    No model is asked unless one is named. The caps hold for the whole run; the same command resumes it.
    """
    from gatewright.bench import pick

    show(pick(**options.given(arguments)), _details, as_json=as_json)


def _details(result: "Comparison") -> Iterator[str]:
    yield _ROW.format("selector", "passes", "95% interval", "gap closed", "p vs ours", f"on {result.disputed} disputed")
    for name, each in result.selectors.items():
        interval = f"{each.interval[0]:.1%} to {each.interval[1]:.1%}"
        chance = "-" if name == "ours" else f"{each.p_value:.4f}"
        yield _ROW.format(
            name, _share(each.pass_rate), interval, _share(each.gap_closed), chance, _share(each.on_disputed)
        )
    yield ""
    for reason in dict.fromkeys(result.not_run.values()):
        yield f"{'not run':<16}{', '.join(name for name, own in result.not_run.items() if own == reason)}: {reason}"
    if result.false_accept is not None or result.false_reject is not None:
        yield f"{'tests':<16}false accept {_share(result.false_accept)}, false reject {_share(result.false_reject)}"
    for own in result.calibration:
        yield f"{'confidence':<16}{own.confidence:.0%} claimed and {own.right:.0%} right, in {own.problems} problems"
    if result.usage.requests:
        yield f"{'model':<16}{usage_line(result.usage)}"
    yield f"{'picks':<16}{plain(result.picks)}"


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"
