"""The `gatewright` program: find the command, and turn what it raises into a message and an exit status."""

import io
import logging
import signal
import sys
from importlib import import_module
from typing import TYPE_CHECKING, NoReturn

import click

from gatewright.core.lifetime import whole_process
from gatewright.core.version import __version__

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# Each is the `command` of the module with its name. They load on demand, to keep start-up short.
COMMANDS = {
    "build": "Have a model write a design from its specification, and check it.",
    "check": "Lint, simulate or compare, and synthesise a design.",
    "trace": "Show why an output is wrong, and rank the lines that could be at fault.",
    "equiv": "Prove two designs equal, or show a trace on which they differ.",
    "grade": "Plant faults in a design, and show those that its testbench misses.",
    "fix": "Find the smallest repair of a design that passes its checks.",
    "pick": "Choose among designs when no testbench can be trusted.",
    "testbench": "Have a model write or strengthen a testbench, and score it.",
    "optimize": "Make a design smaller or faster, and prove that it does the same.",
    "bench": "Score samples on a benchmark suite, or run build over one.",
    "learn": "Turn evidence into training data, and train on it.",
    "skills": "See and evolve the advice that goes into prompts.",
    "runs": "List past runs, or show one.",
    "report": "Draw a run as one HTML page.",
    "mcp": "Serve these tools to a coding agent.",
    "example": "Copy a worked example to start from.",
    "doctor": "Show what works on this machine, and how to mend the rest.",
    "completion": "Print the script that completes commands in your shell.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"gatewright.cli.{cmd_name}").command
        for each in _with_subcommands(command):
            if each.epilog and not each.epilog.startswith("\b"):
                each.epilog = f"\b\n{each.epilog}"  # an example that is not wrapped can be pasted
            if ctx.resilient_parsing:
                import_module("gatewright.cli.completion").offer_paths(each)
        return command

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        """Click would load every command for its help."""
        from click.shell_completion import CompletionItem

        names = [CompletionItem(name, help=text) for name, text in COMMANDS.items() if name.startswith(incomplete)]
        return names + click.Command.shell_complete(self, ctx, incomplete)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


def _with_subcommands(command: click.Command) -> list[click.Command]:
    inner = command.commands.values() if isinstance(command, click.Group) else ()
    return [command, *(each for subcommand in inner for each in _with_subcommands(subcommand))]


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, message="gatewright %(version)s")
def gatewright() -> None:
    """Turn a written specification into Verilog that comes with evidence.

    Exit status: 0 pass, 1 fail, 2 bad usage or input, 3 unknown or a fault of the machine.
    """


@whole_process()
def main() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal's code page may lack a letter that a testbench prints
        sys.stdout.reconfigure(errors="replace")
    progress = logging.getLogger("gatewright")
    progress.addHandler(logging.StreamHandler())
    progress.setLevel(logging.INFO)
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) is signal.SIG_DFL:
            signal.signal(ending, signal.default_int_handler)
    try:
        sys.exit(gatewright.main(prog_name="gatewright", standalone_mode=False))
    except click.Abort:
        sys.exit(130)
    except Exception as error:
        from gatewright.cli.show import show_error

        show_error(error, as_json="--json" in sys.argv)
