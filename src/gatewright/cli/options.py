"""The options that commands share. Each is named as the keyword argument that it becomes."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from gatewright.cli import junit

F = TypeVar("F", bound=Callable[..., Any])


def group(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Leave out those that the user did not give, so that settings can supply them."""
    return {name: value for name, value in options.items() if value is not None and value != ()}


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")

simulator = click.option(
    "--simulator",
    metavar="S",
    help="auto (the default: Icarus, or another engine for legal code that it cannot run), icarus, verilator, "
    "or command:PROGRAM for your own.",
)

running = group(
    click.option("--out", metavar="DIR", help="Folder for the run's files (default: a new one in .gatewright/runs)."),
    click.option("--jobs", type=int, metavar="N", help="Programs to run at once (default: one per core)."),
    click.option("--scheduler", metavar="ADDRESS", help="Run checks on this Dask cluster, such as tcp://HOST:8786."),
    click.option("--seed", type=int, metavar="N", help="Seed for everything random (default: 0)."),
    click.option("--timeout", type=float, metavar="S", help="Limit for the whole command, in seconds."),
    click.option("--tool-timeout", type=float, metavar="S", help="Limit for one program (default: 120)."),
    click.option("--tool-memory", type=int, metavar="MB", help="Memory for one program (default: 4096)."),
    click.option(
        "--model",
        metavar="M",
        help="local[:REPO], hf:FOLDER, openai:NAME, anthropic:NAME, google:NAME, command:PROGRAM, replay:FILE or none.",
    ),
    as_json,
)

common = group(running, junit.option)

preprocessing = group(
    click.option("--top", metavar="MODULE", help="The design's top module, if it is not plain which that is."),
    click.option("-I", "include_dirs", multiple=True, metavar="DIR", help="A folder for `include and data files."),
    click.option("-D", "defines", multiple=True, metavar="NAME[=VALUE]", help="Define a macro."),
    click.option(
        "-v", "-y", "libraries", multiple=True, metavar="PATH", help="A library: a file of cells, or a folder of them."
    ),
)

design = group(
    click.argument("files", nargs=-1),
    click.option(
        "-f", "-F", "file_lists", multiple=True, metavar="LIST", help="A file list, with +incdir+ and +define+."
    ),
)

comparison = group(
    click.option(
        "-P", "--parameters", multiple=True, metavar="NAME=VALUE,...", help="One set of parameters; repeat for each."
    ),
    click.option("--clock", multiple=True, metavar="PORT", help="A clock, if it is not found from the logic."),
    click.option(
        "--reset", multiple=True, metavar="PORT[:high|low][:sync|async]", help="A reset that every run begins with."
    ),
    click.option("--hold", multiple=True, metavar="PORT=NUMBER", help="An input that always has this value."),
    click.option("--one-hot", multiple=True, metavar="PORT,...", help="Inputs in which exactly one bit is 1."),
    click.option(
        "--handshake",
        multiple=True,
        metavar="VALID:READY[:PAYLOAD,...][@CLOCK]",
        help="VALID and its payload hold still until READY.",
    ),
    click.option("--assume", multiple=True, metavar="EXPRESSION", help="Verilog over the ports that is always true."),
    click.option(
        "--proof-timeout", type=float, metavar="S", help="CPU time for one proof (default: 20; 1.5 for a mutant)."
    ),
)

oracle = group(
    click.option(
        "--testbench",
        multiple=True,
        metavar="FILE",
        help="A self-checking testbench, or cocotb tests; repeat for each file.",
    ),
    click.option(
        "--test",
        multiple=True,
        metavar="'NAME [+ARG...] [seeds=1-5]'",
        help="A named run of the testbench; repeat for each.",
    ),
    click.option("--plusarg", "plusargs", multiple=True, metavar="+ARG", help="A plusarg for every run."),
    click.option(
        "--reference", multiple=True, metavar="FILE", help="A design known to be right; repeat for each file."
    ),
    click.option("--header", metavar="FILE", help="The module header that the design must have."),
    click.option("--pass", "passes", metavar="REGEX", help="A line that the testbench prints only when it passes."),
    click.option("--fail", "fails", metavar="REGEX", help="A line that the testbench prints only when it fails."),
    click.option("--data", multiple=True, metavar="FILE", help="A data file that both design and testbench may read."),
    preprocessing,
    simulator,
    comparison,
)
