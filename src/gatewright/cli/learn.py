"""`gatewright learn`."""

import click


@click.group("learn")
def command() -> None:
    """Turn evidence into training data, and train on it.

    The rewards for TRL and verl are Python functions: see docs/rewards.md.
    """
