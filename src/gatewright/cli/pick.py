"""`gatewright pick`."""

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from gatewright.cli import options
from gatewright.cli.build import asking_options
from gatewright.cli.choosing import answers_option, judge_option, question_lines
from gatewright.cli.progress import usage_line
from gatewright.cli.show import plain, show
from gatewright.core.errors import InputError

if TYPE_CHECKING:
    from gatewright.flows.pick import PickResult
    from gatewright.flows.selection.questions import Question


@click.command("pick", epilog="Example: gatewright pick attempts/*.sv --spec fifo.md --model none")
@click.argument("candidates", nargs=-1, required=True)
@click.option("--spec", required=True, metavar="FILE", help="The specification, as text, Markdown, PDF or Word.")
@click.option("--header", metavar="FILE", help="The module header (default: the candidates' commonest ports).")
@click.option("--evidence-testbench", multiple=True, metavar="FILE", help="A test that may be wrong; repeat for each.")
@click.option("--pass", "passes", metavar="REGEX", help="A line that those tests print only when they pass.")
@click.option("--fail", "fails", metavar="REGEX", help="A line that those tests print only when they fail.")
@answers_option
@click.option("--method", type=click.Choice(["consensus", "eahc"]), help="Ours (the default), or the published one.")
@click.option("--tests", type=int, metavar="N", help="Have the model write tests until there are N (default: 5).")
@click.option("--votes", type=int, metavar="N", help="The judge's votes on each behaviour (default: 3).")
@click.option("--questions", type=int, metavar="N", help="The most questions to raise at a time (default: 2).")
@click.option(
    "--corpus", multiple=True, metavar="DIR", help="More example testbenches for the model that writes tests."
)
@click.option(
    "--prove/--no-prove", default=None, help="Have a solver part look-alikes (default: if they are few or large)."
)
@click.option("--clock", multiple=True, metavar="PORT", help="A clock, if it is not found from the logic.")
@click.option("--reset", multiple=True, metavar="PORT[:high|low]", help="A reset, if its name does not show it.")
@click.option("--hold", multiple=True, metavar="PORT=NUMBER", help="An input that always has this value.")
@click.option("--one-hot", multiple=True, metavar="PORT,...", help="Inputs in which exactly one bit is 1.")
@options.preprocessing
@options.common
@judge_option
@asking_options
def command(as_json: bool, **arguments: Any) -> None:
    """Choose the candidate that most likely meets a specification, when no testbench can be trusted.

    CANDIDATES are files with one whole design each, or folders of them. At a terminal, it asks you where the leading
    candidates differ.
    """
    from gatewright.flows.pick import pick

    if not as_json and sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty():
        arguments["ask"] = _ask
    show(pick(**options.given(arguments)), _details, as_json=as_json)


def _ask(question: "Question") -> str | None:
    click.echo("\n".join(question_lines([question])), err=True)
    while reply := click.prompt("A number, 'open' if any will do, or Enter to skip", "", show_default=False, err=True):
        try:
            question.bits(reply)
        except InputError as error:
            click.echo(plain(str(error)), err=True)
        else:
            return str(reply)
    return None


def _details(result: "PickResult") -> Iterator[str]:
    if result.clusters:
        yield f"{'score':<6} {'tests':<6} {'judge':<6} candidates"
    for cluster in result.clusters:
        tests = f"{cluster.tests.count(1)}/{ran}" if (ran := len(cluster.tests) - cluster.tests.count(-1)) else "-"
        judge = "-" if cluster.judge is None else f"{cluster.judge:.0%}"
        yield f"{cluster.score:<6.2f} {tests:<6} {judge:<6} {plain(' '.join(cluster.members))}"
        yield from [f"{'':<21}  {'; '.join(cluster.notes)}"] * bool(cluster.notes)
    yield from _labelled("unusable", (f"{each.candidate}: {each.reason}" for each in result.rejected))
    yield from _labelled("left out", (f"{each.name}: {each.problem}" for each in result.tests if each.problem))
    yield from question_lines(result.questions)
    if result.questions:
        yield from _labelled("questions", [f"{result.questions_file} (fill in the answers, and give it as --answers)"])
    yield from _labelled("testbench", filter(None, [result.testbench]))
    yield from _labelled("model", [usage_line(result.usage)] * bool(result.usage.requests))


def _labelled(label: str, lines: Iterable[str]) -> Iterator[str]:
    return (f"{label:<11} {plain(line)}" for line in lines)
