"""`gatewright.skills`: see, evolve and validate the guidance that prompts carry."""

from typing import TYPE_CHECKING

from gatewright.core.lazy import imported
from gatewright.evolve.catalogue import diff, rollback, show
from gatewright.evolve.catalogue import list_skills as list

if TYPE_CHECKING:
    from gatewright.evolve.propose import evolve
    from gatewright.evolve.validate import validate

__all__ = ["diff", "evolve", "list", "rollback", "show", "validate"]

_HOMES = {"evolve": "evolve.propose", "validate": "evolve.validate"}  # slow to import


def __getattr__(name: str) -> object:
    return imported(__name__, name, _HOMES)
