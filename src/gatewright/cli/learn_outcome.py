"""`gatewright learn outcome` and `gatewright learn cycle`."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import click

from gatewright.cli import options
from gatewright.cli.build import asking_options
from gatewright.cli.progress import usage_line
from gatewright.cli.show import plain, show

if TYPE_CHECKING:
    from gatewright.learn.forecasting.figures import OutcomeResult
    from gatewright.learn.forecasting.flywheel import CycleResult

_FORECASTS = {
    "brier": "Brier score",
    "usable_calibration": "calibration gap",
    "score_error": "error in score",
    "pairs": "pairs in order",
    "usable_pairs": "usable pairs",
}
_CHOICES = {
    "regret": "regret",
    "near_best": "within 2 points",
    "cost": "cost",
    "cost_with_qualifying": "with qualifying",
}

_pool = options.group(
    click.argument("suite"),
    click.argument("testbenches"),
    click.option("--labels", metavar="FILE", help="Where labels are kept (default: .gatewright/labels.jsonl)."),
    click.option("--mutants", type=int, metavar="N", help="The most faults to plant in a design (default: 40)."),
    click.option("--pass", "passes", metavar="REGEX", help="A line that a testbench prints only when it passes."),
    click.option("--fail", "fails", metavar="REGEX", help="A line that a testbench prints only when it fails."),
    options.simulator,
)


@click.command("outcome", epilog="Example: gatewright learn outcome verilog-eval-v1 testbenches.jsonl")
@_pool
@click.option("--judge-model", metavar="M", help="A model to compare the heads with (default: none).")
@click.option("--judged", type=int, metavar="N", help="Designs for that model, at one request each (default: 36).")
@options.common
@asking_options
def outcome(as_json: bool, **arguments: Any) -> None:
    """Train heads that forecast a testbench's fault campaign, and measure them on held-out design families.

    TESTBENCHES is JSONL with task_id and testbench, for the designs of SUITE. The same command resumes a run.
    """
    from gatewright.learn import outcome

    show(outcome(**options.given(arguments)), _outcome_lines, as_json=as_json)


@click.command("cycle", epilog="Example: gatewright learn cycle verilog-eval-v1 testbenches.jsonl --state flywheel")
@_pool
@click.option("--state", metavar="DIR", help="The frozen split and earlier turns (default: .gatewright/flywheel).")
@click.option("--judge", metavar="M", help="A judge of designs, such as hf:ADAPTER, to challenge --model.")
@click.option("--policy", metavar="M", help="A writer of testbenches, such as hf:ADAPTER, to challenge --model.")
@options.common
@asking_options
def cycle(as_json: bool, **arguments: Any) -> None:
    """Turn the flywheel once: promote a challenger if it wins on frozen designs, and then on sealed faults.

    The challenger is heads retrained on TESTBENCHES, unless --judge or --policy names one. Promotion exits with 0.
    """
    from gatewright.learn import cycle

    show(cycle(**options.given(arguments)), _cycle_lines, as_json=as_json)


def _cycle_lines(result: "CycleResult") -> Iterator[str]:
    turn = result.turn
    yield f"{f'turn {turn.number}':<11} {turn.kind}: {plain(turn.challenger)} against {plain(turn.champion)}"
    for name, each in (("frozen", turn.frozen), ("audit", turn.audit)):
        if each:
            scores = f"score {each.challenger.score:.1%} against {each.champion.score:.1%}"
            alarms = f"false alarms {each.challenger.false_alarms} against {each.champion.false_alarms}"
            yield f"{name:<11} {scores}, {alarms}, on {each.designs} designs of {each.families} families"
    if result.heads:
        yield f"{'heads':<11} {plain(result.heads)}"


def _outcome_lines(result: "OutcomeResult") -> Iterator[str]:
    yield from _table("forecast", result.forecasts, _FORECASTS)
    if result.judged:
        yield from _table(f"on {result.judged['E0 judge'].testbenches} judged", result.judged, _FORECASTS)
    yield from _table("choice", result.choices, _CHOICES)
    yield f"{'figures':<11} in percent, with 95% intervals over {result.families} design families"
    counts = f"{result.usable} usable, {result.false_alarms} false alarms"
    yield f"{'labelled':<11} {result.testbenches} testbenches of {result.designs} designs: {counts}"
    if result.unlabelled:
        yield f"{'no fault':<11} {plain(', '.join(result.unlabelled))}"
    yield f"{'judge':<11} {usage_line(result.usage) if result.usage else 'not run; name one with --judge-model'}"
    yield f"{'labels':<11} {plain(result.labels)}"
    yield f"{'heads':<11} {plain(result.heads)}"


def _table(title: str, rows: Mapping[str, object], columns: Mapping[str, str]) -> Iterator[str]:
    yield f"{title:<14}" + "".join(f"{heading:>20}" for heading in columns.values())
    for name, row in rows.items():
        yield f"{name:<14}" + "".join(f"{getattr(row, field) or '-'!s:>20}" for field in columns)
    yield ""
