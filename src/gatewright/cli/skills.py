"""`gatewright skills`."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from gatewright.cli import options
from gatewright.cli.build import asking_options, skills_dir
from gatewright.cli.progress import usage_line
from gatewright.cli.show import plain, show

if TYPE_CHECKING:
    from gatewright.evolve.catalogue import ListResult, ShowResult
    from gatewright.evolve.propose import EvolveResult
    from gatewright.evolve.queue import Proposal

_looking = options.group(skills_dir, options.as_json)
_asking = options.group(options.common, asking_options, skills_dir)


@click.group("skills", epilog="Example: gatewright skills list")
def command() -> None:
    """See and evolve the skills: short advice that goes into the prompts which call for it.

    Add your own as gatewright-skills/NAME/SKILL.md.
    """


@command.command("list", epilog="Example: gatewright skills list --json")
@_looking
def list_skills(as_json: bool, **arguments: Any) -> None:
    """List the skills with their records, and the proposals."""
    from gatewright import skills

    show(skills.list(**options.given(arguments)), _listed, as_json=as_json)


@command.command("show", epilog="Example: gatewright skills show state-machines")
@click.argument("name")
@_looking
def show_skill(as_json: bool, **arguments: Any) -> None:
    """Print a skill and its history. NAME may also be NAME@VERSION, or a proposal's id."""
    from gatewright import skills

    show(skills.show(**options.given(arguments)), _shown, as_json=as_json)


@command.command("diff", epilog="Example: gatewright skills diff state-machines")
@click.argument("name")
@click.argument("old", required=False)
@click.argument("new", required=False)
@_looking
def diff(as_json: bool, **arguments: Any) -> None:
    """Show a skill's last change, that between two of its versions, or what a proposal would change."""
    from gatewright import skills

    show(skills.diff(**options.given(arguments)), lambda result: _lines(result.diff), as_json=as_json)


@command.command("rollback", epilog="Example: gatewright skills rollback state-machines")
@click.argument("name")
@click.option("--to", metavar="VERSION", help="Any version that `skills show` lists (default: the one before).")
@_looking
def rollback(as_json: bool, **arguments: Any) -> None:
    """Put an earlier version of an evolved skill back in force."""
    from gatewright import skills

    show(skills.rollback(**options.given(arguments)), lambda result: (), as_json=as_json)


@command.command("evolve", epilog="Example: gatewright skills evolve --model anthropic:NAME")
@click.argument("runs", nargs=-1)
@click.option("--most", type=int, metavar="N", help="The most proposals, at two requests each (default: 5).")
@click.option("--publish", is_flag=True, help="Put verified proposals in force at once, with no replay.")
@_asking
def evolve(as_json: bool, **arguments: Any) -> None:
    """Propose skills from the failed attempts in RUNS, or in the whole ledger, which the model is shown."""
    from gatewright import skills

    show(skills.evolve(**options.given(arguments)), _evolved, as_json=as_json)


@command.command("validate", epilog="Example: gatewright skills validate tasks/ --model anthropic:NAME")
@click.argument("suite", required=False)
@click.option("--task", "tasks", multiple=True, metavar="ID", help="Only this problem of SUITE; repeat for each.")
@click.option("--replays", type=int, metavar="N", help="Tasks for each proposal, each done both ways (default: 4).")
@_asking
def validate(as_json: bool, **arguments: Any) -> None:
    """Replay queued proposals on tasks that they did not come from, and publish those that hold.

    The tasks are those of SUITE, or else past runs of build and optimize. Several workers may run this at once.
    """
    from gatewright import skills

    show(skills.validate(**options.given(arguments)), _evolved, as_json=as_json)


def _listed(result: "ListResult") -> Iterator[str]:
    width = max(len(each.name) for each in result.skills)
    yield f"{'skill':<{width}}  version   origin    {'helped':>9}  tasks"
    for each in result.skills:
        record = f"{each.helped} of {each.uses}" if each.uses else "-"
        yield f"{each.name:<{width}}  {each.version}  {each.origin:<8}  {record:>9}  {', '.join(each.tasks)}"
    yield from (f"skipped  {plain(fault)}" for fault in result.skipped)
    yield from _proposals(each for each in result.proposals if each.state == "queued")


def _shown(result: "ShowResult") -> Iterator[str]:
    yield from (*_lines(result.text or ""), "")
    for each in result.history:
        yield f"{'version':<9} {each.version or '-':<8}  {plain(each.reason)}" + f" ({each.made})" * bool(each.made)
    yield from _proposals(result.proposals)


def _evolved(result: "EvolveResult") -> Iterator[str]:
    yield from _proposals(result.proposals)
    yield f"{'model':<9} {usage_line(result.usage)}"


def _proposals(proposals: Iterable["Proposal"]) -> Iterator[str]:
    for each in proposals:
        what = f"{each.action} {each.name}: " if each.name else ""
        yield plain(f"{each.state:<9} {each.id}  {what}{each.reason}")
        for score in each.scores:
            yield plain(
                f"    {score.task}: {score.void or f'{score.with_it:.2f} with it, {score.without:.2f} without'}"
            )


def _lines(text: str) -> Iterator[str]:
    return map(plain, text.splitlines())
