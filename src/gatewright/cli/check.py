"""`gatewright check`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from gatewright.cli import options
from gatewright.cli.show import evidence_lines, show

if TYPE_CHECKING:
    from gatewright.flows.check import CheckResult


@click.command("check", epilog="Example: gatewright check fifo.sv --testbench fifo_tb.sv")
@options.design
@options.oracle
@click.option("--thorough", is_flag=True, help="Also run the testbench on the netlist and on Verilator (installs it).")
@options.common
def command(as_json: bool, **arguments: Any) -> None:
    """Lint, simulate or compare, and synthesise the design in FILES."""
    from gatewright.flows.check import check

    show(check(**options.given(arguments)), _details, as_json=as_json)


def _details(result: "CheckResult") -> Iterator[str]:
    yield from evidence_lines(result.evidence)
    yield f"{'files':<11} {result.out}"
