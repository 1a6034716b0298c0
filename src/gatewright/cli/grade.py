"""`gatewright grade`."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from gatewright.cli import options
from gatewright.cli.show import evidence_lines, plain, show
from gatewright.core.evidence import Diagnostic

if TYPE_CHECKING:
    from gatewright.flows.grade import Finding, GradeResult

_SHOWN = 10


@click.command("grade", epilog="Example: gatewright grade fifo.sv --testbench fifo_tb.sv --min-score 0.9")
@options.design
@click.option("--mutants", type=int, metavar="N", help="The most faults to plant (default: 200).")
@click.option("--min-score", type=float, metavar="SHARE", help="Fail below this; unresolved mutants count as missed.")
@click.option("--waivers", metavar="FILE", help="Accepted survivors with their reasons, which --min-score passes over.")
@click.option("--seeds", type=int, metavar="N", help="Seeds to try a random testbench with (default: 10).")
@click.option("--all", "in_full", is_flag=True, help="Show every survivor, each with its trace as a table.")
@options.oracle
@options.common
def command(as_json: bool, in_full: bool, **arguments: Any) -> None:
    """Plant small faults in the design in FILES, and show those that its testbench misses. It needs no model."""
    from gatewright.flows.grade import grade

    show(grade(**options.given(arguments)), partial(details, in_full=in_full), as_json=as_json)


def details(result: "GradeResult", *, in_full: bool = False) -> Iterator[str]:
    if not result.mutants.total:
        yield from evidence_lines(result.evidence)
        return
    yield from _findings(result.survivors, "survivors", in_full)
    yield from _findings(result.unresolved, "unresolved", in_full)
    yield f"{'family':<11} {'noticed':>9} {'recall':>7}"
    for family, counts in result.families.items():
        recall = "-" if counts.score is None else f"{counts.score:.0%}"
        yield f"{family:<11} {f'{counts.killed}/{counts.faults}':>9} {recall:>7}"
    yield ""
    counts = result.mutants
    excluded = [f"{n} {fate}" for fate in counts.__struct_fields__[3:] if (n := getattr(counts, fate))]
    yield f"{'mutants':<11} {counts.total} of {result.possible} possible; excluded: {', '.join(excluded) or 'none'}"
    yield from (f"{each.stage:<11} {each.summary}" for each in result.evidence if each.stage == "controls")
    covered = [f"{each.stage} {each.summary}" for each in result.evidence if "coverage" in each.figures]
    lists = {
        "coverage": ("", covered),
        "idle checks": ("never ran: ", result.idle_checks),
        "idle tests": ("caught nothing new: ", result.idle_tests),
        "waivers": ("match no mutant: ", [f"`{each.after}`" for each in result.stale_waivers]),
    }
    yield from (f"{title:<11} {lead}{plain(', '.join(items))}" for title, (lead, items) in lists.items() if items)
    yield f"{'files':<11} {plain(result.out or '')}"


def _findings(findings: Sequence["Finding"], title: str, in_full: bool) -> Iterator[str]:
    """In short, one for each of the first few lines."""
    open_ones = [each for each in findings if not each.waived]
    by_line = {(each.file, each.line): each for each in open_ones}
    shown = open_ones if in_full else list(by_line.values())[:_SHOWN]
    for each in shown:
        found = Diagnostic("warning", f"mutant {each.why or each.fate}", each.file, each.line)
        yield click.style(plain(str(found)), bold=True) + f" [{each.family}]"
        yield click.style(f"  - {plain(each.before)}", fg="red")
        yield click.style(f"  + {plain(each.after)}", fg="green")
        yield f"  {'in its run:' if each.exposed_by else 'because:'} {plain(each.detail)}"
        if each.exposed_by:
            yield f"  exposed by: {plain(each.exposed_by)} (traces/{each.id}.vcd)"
            yield from (f"    {plain(row)}" for row in each.trace if in_full)
        yield ""
    rest = {"more; --all shows them": len(open_ones) - len(shown), "waived": len(findings) - len(open_ones)}
    if said := "; ".join(f"{number} {what}" for what, number in rest.items() if number):
        yield from (f"{title:<11} {said}", "")
