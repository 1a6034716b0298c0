"""Prove most equivalent mutants cheaply, so that only the rest need a full comparison."""

from contextlib import suppress

from msgspec import json

from gatewright.checks.compare.aig import Unmodelled
from gatewright.checks.compare.bench import Subject
from gatewright.checks.compare.circuit import Circuit
from gatewright.checks.compare.lockstep import in_lockstep
from gatewright.checks.compare.model import unfilled_circuit
from gatewright.checks.compare.pair import Pair
from gatewright.checks.grade.edited import EditedCopies
from gatewright.core.evidence import Evidence, Status
from gatewright.hdl.scrutiny.dont_care import writes_z

_PROVED = "proved.json"


class Harmless(EditedCopies, frozen=True):
    """An edit that it does not prove may still be equivalent."""

    stage = "harmless"

    def examine(self, pair: Pair, copies: dict[int, Subject]) -> Evidence:
        clean = _circuit(pair, pair.reference)
        proved = [number for number, copy in copies.items() if clean and _is_harmless(pair, clean, copy)]
        return self.evidence(
            Status.PASS if len(proved) == len(copies) else Status.UNKNOWN,  # so that more time asks again
            f"{len(proved)} of {len(copies)} edits change no output",
            artifacts={_PROVED: json.encode(proved).decode()},
        )


def proved_in(evidence: Evidence) -> list[int]:
    """The positions of the edits."""
    return json.decode(evidence.artifacts.get(_PROVED, "[]"), type=list[int])


def _circuit(pair: Pair, subject: Subject) -> Circuit | None:
    """As it simulates. Inside a circuit, a z would look like an x."""
    with suppress(Unmodelled):
        return None if writes_z(subject.code.text) else unfilled_circuit(subject, pair.drive.ports, pair.limits)
    return None


def _is_harmless(pair: Pair, clean: Circuit, copy: Subject) -> bool:
    if not (edited := _circuit(pair, copy)) or pair.beside(copy, edited).doubts:
        return False
    with suppress(Unmodelled):
        return in_lockstep(clean, edited, pair.circuits.legal, pair.drive, pair.limits)
    return False
