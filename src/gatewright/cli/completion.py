"""`gatewright completion`."""

import click
from click.shell_completion import get_completion_class

VARIABLE = "_GATEWRIGHT_COMPLETE"

_NOT_PATHS = ("run", "shell")


@click.command("completion", epilog="Example: gatewright completion bash")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def command(shell: str) -> None:
    """Print a script that completes commands, options and files. Save it, and have your shell source it."""
    completer = get_completion_class(shell)
    assert completer
    script = completer(click.get_current_context().find_root().command, {}, "gatewright", VARIABLE).source()
    click.echo(script.replace('string split ","', 'string split -m 1 ","'))  # or fish ends a description at its comma


def offer_paths(command: click.Command) -> None:
    """Only while completing: when a command runs, its flow reads the paths and words the errors."""
    for each in command.params:
        is_file = (each.metavar or "").startswith(("FILE", "LIST", "PATH"))
        is_argument = isinstance(each, click.Argument) and each.name not in _NOT_PATHS
        if each.type is click.STRING and (is_file or is_argument or each.metavar == "DIR"):
            each.type = click.Path(file_okay=each.metavar != "DIR")
