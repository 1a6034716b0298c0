"""`gatewright.skills`: see, evolve and validate the guidance that prompts carry."""

from importlib import import_module
from typing import TYPE_CHECKING

from gatewright.evolve.catalogue import diff, rollback, show
from gatewright.evolve.catalogue import list_skills as list

if TYPE_CHECKING:
    from gatewright.evolve.propose import evolve
    from gatewright.evolve.validate import validate

__all__ = ["diff", "evolve", "list", "rollback", "show", "validate"]

_SLOW_TO_IMPORT = {"evolve": "propose", "validate": "validate"}


def __getattr__(name: str) -> object:
    if name not in _SLOW_TO_IMPORT:
        raise AttributeError(f"module 'gatewright.skills' has no attribute {name!r}")
    return getattr(import_module(f"gatewright.evolve.{_SLOW_TO_IMPORT[name]}"), name)
