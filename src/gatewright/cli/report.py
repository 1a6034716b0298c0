"""`gatewright report`."""

from pathlib import Path
from typing import Any

import click

from gatewright.cli import options
from gatewright.cli.show import plain, show


@click.command("report", epilog="Example: gatewright report latest --out fifo.html --open")
@click.argument("run", required=False)
@click.option("--out", metavar="FILE", help="An .html file, or a folder (default: the run's own).")
@click.option("--open", "in_browser", is_flag=True, help="Also open it in your browser.")
@options.as_json
def command(as_json: bool, in_browser: bool, **arguments: Any) -> None:
    """Write one self-contained HTML page for RUN: any part of its id, or `latest` (the default)."""
    from gatewright.flows.report import report

    result = report(**options.given(arguments))
    if in_browser:
        import webbrowser

        webbrowser.open(Path(result.report).resolve().as_uri())
    if as_json:
        show(result, lambda _: (), as_json=True)
    click.echo(plain(result.report))  # with no verdict of its own, which would pass for the run's
