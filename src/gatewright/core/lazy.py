"""Attributes that are worked out, or imported, on first use."""

import functools
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from importlib import import_module
from typing import Any, TypeVar

T_co = TypeVar("T_co", covariant=True)


class cached_property(functools.cached_property[T_co]):
    """Python 3.11's has one lock for all instances, so a thread that waits for a program would stop the others."""

    def __init__(self, func: Callable[[Any], T_co]) -> None:
        super().__init__(func)
        self.lock = nullcontext()


def imported(module: str, name: str, homes: Mapping[str, str]) -> object:
    """For a module's `__getattr__`. `homes` gives the module of Gatewright that holds each name."""
    if name not in homes:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return getattr(import_module(f"gatewright.{homes[name]}"), name)
