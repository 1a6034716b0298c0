"""`gatewright build`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from gatewright.cli import options
from gatewright.cli.choosing import answers_option, judge_option, question_lines
from gatewright.cli.codebase import change_lines, codebase_options
from gatewright.cli.goals import figure_lines, goal_options
from gatewright.cli.progress import usage_line, watching
from gatewright.cli.show import evidence_lines, plain, show

if TYPE_CHECKING:
    from gatewright.flows.build import BuildResult

_PART = click.Choice(["planner", "plan-checker", "extractor", "graph", "task-coder", "reviewer", "debugger"])

asking_options = options.group(
    click.option("--base-url", metavar="URL", help="The address of a model server, such as vLLM or Ollama."),
    click.option("--max-requests", type=int, metavar="N", help="Cap on requests to the model (default: 40)."),
    click.option("--max-tokens", type=int, metavar="N", help="Cap on tokens, in and out (default: 500000)."),
    click.option("--max-cost", type=float, metavar="USD", help="Cap on cost, for a priced model (default: 5)."),
    click.option(
        "--reply-tokens", type=int, metavar="N", help="Limit on one reply with its thinking (default: 16000)."
    ),
)

skills_dir = click.option("--skills-dir", metavar="DIR", help="A further folder of skills, each NAME/SKILL.md.")
model_options = options.group(
    asking_options,
    click.option(
        "--skills",
        type=click.Choice(["evolved", "fixed", "none"]),
        help="Advice in prompts: with what was learnt (default), only the files, or none.",
    ),
    skills_dir,
)
part_options = options.group(
    click.option(
        "--force", multiple=True, type=_PART, metavar="PART", help=f"Use from the start: {', '.join(_PART.choices)}."
    ),
    click.option("--without", multiple=True, type=_PART, metavar="PART", help="Never use this part."),
)


@click.command("build", epilog="Example: gatewright build fifo.md --testbench fifo_tb.sv --model anthropic:NAME")
@click.argument("spec")
@click.argument("more", nargs=-1, metavar="")
@options.oracle
@codebase_options
@goal_options
@click.option("--rounds", type=int, metavar="R", help="The most rounds of attempts (default: 5).")
@click.option("--width", type=int, metavar="K", help="The most attempts in a round (default: 5).")
@click.option("--widen/--no-widen", default=True, help="Start with one attempt and double (default), or start at K.")
@click.option(
    "--strategy",
    "strategies",
    multiple=True,
    type=click.Choice(["direct", "c_model", "repair"]),
    help="Use only these strategies, dealt in this order (default: all, then planning and debugging).",
)
@part_options
@click.option("--accept", type=click.Choice(["consensus"]), help="With no oracle, pass a design chosen by consensus.")
@answers_option
@options.common
@judge_option
@model_options
def command(as_json: bool, more: tuple[str, ...], **arguments: Any) -> None:
    """Have a model write the design that SPEC describes, and deliver it once the tools accept it.

    SPEC is a text, Markdown, PDF or Word file. If a run is cut off, the same command resumes it.
    """
    from gatewright.flows.build import build

    if more and not arguments["existing"]:
        raise click.UsageError(f"Got unexpected extra argument ({more[0]})")
    if more and arguments["spec"].endswith((".v", ".sv", ".vh", ".svh")):
        raise click.UsageError("Name SPEC before --with and its files")
    arguments["existing"] += more  # the shell has expanded `--with rtl/*.sv`
    with watching() as watch:
        result = build(watch=watch, **options.given(arguments))
    show(result, _details, as_json=as_json)


def _details(result: "BuildResult") -> Iterator[str]:
    yield from evidence_lines(result.evidence)
    yield from () if result.optimized is None else figure_lines(result.optimized)
    yield from change_lines(result.change)
    yield from question_lines(result.questions)
    yield f"{'model':<11} {usage_line(result.usage)}"
    paths = {"design": result.design, "attempt": result.attempt, "testbench": result.testbench}
    paths["unproved"] = None if result.optimized is None else result.optimized.unproved
    paths |= {"questions": result.questions_file, "report": result.report, "files": result.out}
    for name, path in paths.items():
        if path:
            yield f"{name:<11} {plain(path)}"
