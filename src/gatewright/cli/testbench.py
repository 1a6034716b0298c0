"""`gatewright testbench`."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from gatewright.cli import grade, options
from gatewright.cli.build import model_options
from gatewright.cli.progress import usage_line, watching
from gatewright.cli.show import plain, show

if TYPE_CHECKING:
    from gatewright.flows.authoring.outcome import TestbenchResult


@click.command("testbench", epilog="Example: gatewright testbench fifo.md --design fifo.sv --testbench fifo_tb.sv")
@click.argument("spec")
@click.argument("more", nargs=-1, metavar="")
@click.option("--design", multiple=True, metavar="FILE...", help="The design to test, and to plant faults in.")
@click.option("-f", "file_lists", multiple=True, metavar="LIST", help="A file list of the design.")
@click.option("--rounds", type=int, metavar="R", help="The most rounds of writing (default: 4).")
@click.option("--width", type=int, metavar="N", help="Versions in a round; a scheduler grades some (default: 1).")
@click.option("--heads", metavar="FILE", help="The scheduler's heads, from `learn outcome` or `learn cycle`.")
@click.option("--critic", is_flag=True, help="Have a critic say why faults were missed, with tests that are run.")
@click.option("--mutants", type=int, metavar="N", help="Faults to show, and again to score on (default: 100).")
@click.option("--cocotb", is_flag=True, help="Deliver a cocotb translation, scored in its own right.")
@options.oracle
@options.common
@model_options
def command(as_json: bool, design: tuple[str, ...], more: tuple[str, ...], **arguments: Any) -> None:
    """Have a model write a testbench for SPEC, or strengthen the one given with --testbench.

    With --design, it improves against the faults that it misses, and is scored on others.
    """
    from gatewright.flows.testbench import testbench

    if more and not design:
        raise click.UsageError(f"{more[0]}: name the design's files after --design")
    with watching() as watch:
        result = testbench(design=design + more, watch=watch, **options.given(arguments))
    show(result, _details, as_json=as_json)


def _details(result: "TestbenchResult") -> Iterator[str]:
    if result.grade is not None:
        yield from grade.details(result.grade)
    for each in result.requirements:
        yield f"{each.id:<11} {plain(each.text)}{'' if each.checked else click.style(' [no check]', fg='yellow')}"
    if blamed := Counter(f"blamed on {each.weak}" if each.weak else "unexplained" for each in result.attributions):
        yield f"{'misses':<11} {', '.join(f'{count} {side}' for side, count in blamed.most_common())}"
    if result.scheduled:
        graded, audits = sum(d.evaluated for d in result.scheduled), sum(d.audit for d in result.scheduled)
        yield f"{'scheduler':<11} {graded} of {len(result.scheduled)} usable versions met the faults, {audits} by audit"
    if result.findings or result.dismissed:
        yield f"{'critic':<11} {len(result.findings)} claim(s) borne out by a test, {len(result.dismissed)} dismissed"
    for dispute in result.disagreements:
        title = "possible design bug" if dispute.possible_bug else "judged the testbench's mistake"
        yield click.style(f"version {dispute.position} failed the design ({title})", bold=True)
        yield from (f"    | {plain(line)}" for line in dispute.output)
        facts = {"the model": dispute.reason, "testbench": dispute.testbench, "waveform": dispute.waveform}
        yield from (f"    {name}: {plain(text)}" for name, text in facts.items() if text)
    if result.usage:
        yield f"{'model':<11} {usage_line(result.usage)}"
    paths = {"testbench": result.testbench, "attempt": result.attempt}
    yield from (f"{name:<11} {plain(path)}" for name, path in paths.items() if path)
