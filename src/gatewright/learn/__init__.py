"""Train on the evidence. Each function loads on first use, and only those that train need the `learn` extra."""

from importlib import import_module

# The module that holds each.
_HOMES: dict[str, str] = {}

__all__: list[str] = []


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'gatewright.learn' has no attribute {name!r}")
    return getattr(import_module(f"gatewright.learn.{_HOMES[name]}"), name)
