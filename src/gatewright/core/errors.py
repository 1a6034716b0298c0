"""Errors, sorted by who must act. Each message is one line that names the cause and the way out."""


class GatewrightError(Exception):
    """The base of every error that Gatewright raises on purpose."""


class InputError(GatewrightError):
    """The user must act: a file, an option or an oracle is unusable."""


class InfrastructureError(GatewrightError):
    """The machine, a program or a model's service failed. It says nothing about the design."""


class BudgetError(GatewrightError):
    """A cap on time, requests, tokens or cost was reached."""
