"""`gatewright equiv`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from gatewright.cli import options
from gatewright.cli.show import plain, show

if TYPE_CHECKING:
    from gatewright.flows.equiv import EquivResult


@click.command("equiv", epilog="Example: gatewright equiv fifo_small.sv fifo.sv -P DEPTH=4 -P DEPTH=16")
@options.design
@click.option("--reference", multiple=True, metavar="FILE", help="A file of the reference; repeat for each.")
@click.option("--testbench", multiple=True, metavar="FILE", help="Also cover the parameter sets that this one uses.")
@options.preprocessing
@options.comparison
@options.common
def command(as_json: bool, files: tuple[str, ...], **arguments: Any) -> None:
    """Prove a design equal to a reference, or show the shortest trace on which they differ.

    FILES are the design's files and then, unless --reference is given, the reference.
    """
    from gatewright.flows.equiv import equiv

    last = len(files) - (not arguments["reference"])
    show(equiv(files[:last], files[last:], **options.given(arguments)), _details, as_json=as_json)


def _details(result: "EquivResult") -> Iterator[str]:
    for evidence in result.evidence:
        yield from map(plain, evidence.excerpt)
        yield from (plain(str(each)) for each in evidence.diagnostics if each.message not in evidence.summary)
        for title, name in (
            ("waveform", "witness.vcd"),
            ("testbench", "witness.sv"),
            ("for Icarus", "witness_design.sv"),
        ):
            if name in evidence.artifacts:
                yield f"{title:<10} {evidence.artifacts[name]}"
