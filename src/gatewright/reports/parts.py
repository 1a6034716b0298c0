"""The parts of a command's result that have a drawing of their own. They are known by field name and shape."""

from contextlib import suppress
from typing import Any

import msgspec

from gatewright.checks.compare.witness import Witness
from gatewright.core.evidence import Basis, Evidence, Status
from gatewright.core.record import Record
from gatewright.models.exchange import Usage

_INNER_RESULTS = ("grade", "optimized")  # of a written testbench, and of a build with a goal


class Suspect(Record, frozen=True):
    file: str
    line: int
    score: float


class Mutant(Record, frozen=True):
    file: str
    line: int
    family: str
    before: str
    after: str
    fate: str
    why: str | None
    detail: str
    exposed_by: str | None = None
    trace: tuple[str, ...] = ()
    waived: str | None = None


class Cluster(Record, frozen=True):
    members: tuple[str, ...]
    score: float
    tests: tuple[int, ...] = ()
    judge: float | None = None
    notes: tuple[str, ...] = ()


class Question(Record, frozen=True):
    text: str
    output: str
    steps: tuple[dict[str, str], ...]
    options: dict[str, tuple[str, ...]] = {}
    model_answer: str | None = None


class Alternative(Record, frozen=True):
    diff: str
    differs: str | None


class Revision(Record, frozen=True):
    diff: str
    summary: str
    witness: Witness | None = None  # its reference is the old design


class Point(Record, frozen=True):
    area: float
    delay: float
    name: str = ""
    area_unit: str = ""
    delay_unit: str = ""
    critical_path: str | None = None


class Parts(Record, frozen=True):
    status: Status | None = None
    basis: Basis | None = None
    summary: str = "It is still under way, was cut off, or ended in an error."
    top: str | None = None
    evidence: tuple[Evidence, ...] = ()
    usage: Usage | None = None
    diff: str | None = None
    change: Revision | None = None
    alternatives: tuple[Alternative, ...] = ()
    suspects: tuple[Suspect, ...] = ()
    unit: str | None = None  # this and `text` are a trace's
    text: str = ""
    mutants: dict[str, int] = {}
    families: dict[str, dict[str, int]] = {}
    survivors: tuple[Mutant, ...] = ()
    unresolved: tuple[Mutant, ...] = ()
    score: float | None = None
    chosen: str | None = None
    confidence: float | None = None
    clusters: tuple[Cluster, ...] = ()
    questions: tuple[Question, ...] = ()
    before: Point | None = None
    after: Point | None = None
    points: tuple[Point, ...] = ()
    recipes: tuple[Point, ...] = ()


def split(result: dict[str, Any]) -> tuple[Parts, dict[str, Any]]:
    """The parts, and the rest. A field of another shape than expected is in the rest, so any result can be shown."""
    rest = dict(result)
    for inner in _INNER_RESULTS:
        if isinstance(rest.get(inner), dict):
            rest = {name: value for name, value in rest.pop(inner).items() if name in Parts.__struct_fields__} | rest
    known = {}
    for field in msgspec.structs.fields(Parts):
        with suppress(KeyError, msgspec.ValidationError):
            known[field.name] = msgspec.convert(rest[field.name], field.type)
            del rest[field.name]
    return Parts(**known), rest
