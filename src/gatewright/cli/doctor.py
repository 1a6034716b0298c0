"""`gatewright doctor`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from gatewright.cli import options
from gatewright.cli.show import plain, show, styled
from gatewright.core.evidence import Status

if TYPE_CHECKING:
    from gatewright.flows.doctor import DoctorResult


@click.command("doctor", epilog="Example: gatewright doctor --model anthropic:NAME")
@options.simulator
@click.option("--base-url", metavar="URL", help="The model server's address.")
@options.common
def command(as_json: bool, **arguments: Any) -> None:
    """Try each program, installing it if it is missing, and show the confinement, the ledger and the model."""
    from gatewright.flows.doctor import doctor

    show(doctor(**options.given(arguments)), _details, as_json=as_json)


def _details(result: "DoctorResult") -> Iterator[str]:
    for finding in result.findings:
        state = styled(Status.PASS, "ok  ") if finding.ok else styled(Status.FAIL, "mend")
        yield f"{finding.name:<15} {state} {plain(finding.detail)}"
