"""`gatewright learn`."""

import click

from gatewright.cli import learn_dataset, learn_judge, learn_outcome


@click.group("learn", epilog="Example: gatewright learn judge data --out judge")
def command() -> None:
    """Turn evidence into training data, and train on it.

    The rewards for TRL and verl are Python functions: see docs/rewards.md.
    """


command.add_command(learn_dataset.command)
command.add_command(learn_judge.command)
command.add_command(learn_outcome.outcome)
command.add_command(learn_outcome.cycle)
