"""`gatewright trace`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from gatewright.cli import options
from gatewright.cli.show import plain, show

if TYPE_CHECKING:
    from gatewright.flows.trace import TraceResult


@click.command("trace", epilog="Example: gatewright trace fifo.sv --testbench fifo_tb.sv --signal count --time 120")
@options.design
@click.option("--signal", metavar="NAME", help="Explain this signal instead, such as count, core.state or mem[3].")
@click.option("--depth", type=int, metavar="N", help="Follow back this many statements, and list them.")
@click.option("--time", type=float, metavar="T", help="Explain the value at this time, in the unit that trace prints.")
@click.option("--wave", metavar="FILE", help="Take the run from this VCD or FST file.")
@click.option("--scope", metavar="PATH", help="The design's instance in that file, if several could be.")
@options.oracle
@options.common
def command(as_json: bool, **arguments: Any) -> None:
    """Show why an output of the design in FILES is wrong, and rank the lines that could be at fault."""
    from gatewright.flows.trace import trace

    show(trace(**options.given(arguments)), _details, as_json=as_json)


def _details(result: "TraceResult") -> Iterator[str]:
    yield from map(plain, result.text.split("\n"))
    yield ""
