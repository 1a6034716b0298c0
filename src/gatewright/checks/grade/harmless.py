"""Prove most equivalent mutants cheaply, so that only the rest need a full comparison."""

from msgspec import json

from gatewright.checks.compare.bench import Subject
from gatewright.checks.compare.pair import Pair
from gatewright.checks.grade.edited import EditedCopies, with_circuits
from gatewright.core.evidence import Evidence, Status

_PROVED = "proved.json"
_HASTY_SECONDS = 0.2


class Harmless(EditedCopies, frozen=True):
    """An edit that it does not prove may still be equivalent."""

    stage = "harmless"

    hasty: bool = False  # many of the edits may still be faults, on which a solver would use up all its time

    def examine(self, pair: Pair, copies: dict[int, Subject]) -> Evidence:
        seconds = min(_HASTY_SECONDS, pair.limits.proof) if self.hasty else pair.limits.proof
        proved = [n for n, each in with_circuits(pair, copies) if each.in_lockstep(seconds, hints=False)]
        return self.evidence(
            Status.PASS if len(proved) == len(copies) else Status.UNKNOWN,  # so that more time asks again
            f"{len(proved)} of {len(copies)} edits change no output",
            artifacts={_PROVED: json.encode(proved).decode()},
        )


def proved_in(evidence: Evidence) -> list[int]:
    """The positions of the edits."""
    return json.decode(evidence.artifacts.get(_PROVED, "[]"), type=list[int])
