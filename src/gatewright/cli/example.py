"""`gatewright example`."""

from typing import Any

import click

from gatewright.cli import options
from gatewright.cli.show import plain, show


@click.command("example", epilog="Example: gatewright example fifo_wrap --out my_fifo")
@click.argument("name", required=False)
@click.option("--out", metavar="DIR", help="Where to put it (default: a folder with its name).")
@options.as_json
def command(as_json: bool, **arguments: Any) -> None:
    """Copy a worked example to start from.

    NAME is crc16 (the default), which builds a design from its specification, or fifo_wrap, which grades a testbench.
    """
    from gatewright.flows.example import example

    show(example(**options.given(arguments)), lambda result: map(plain, result.files), as_json=as_json)
