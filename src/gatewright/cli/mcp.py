"""`gatewright mcp`."""

import os
from pathlib import Path

import click


@click.command("mcp", epilog="Example: gatewright mcp")
@click.argument("folder", type=click.Path(exists=True, file_okay=False), default=".")
@click.option("--skill", is_flag=True, help="Print the SKILL.md that teaches an agent these tools, and exit.")
def command(folder: str, skill: bool) -> None:
    """Serve check, trace, fix, equiv, grade, pick and synthesise to a coding agent, over stdin and stdout.

    A call can use only the files in FOLDER (default: the working folder), and never asks a model.
    """
    if skill:
        click.echo((Path(__file__).parents[1] / "server" / "SKILL.md").read_text("utf-8"), nl=False)
        return
    from gatewright.server.serve import serve

    os.chdir(folder)
    serve()
