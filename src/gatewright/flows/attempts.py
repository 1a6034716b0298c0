"""What commands share around their search: weighing an attempt, and keeping its files and replies."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from gatewright.core.contract import Candidate
from gatewright.core.errors import InfrastructureError, InputError
from gatewright.core.evidence import Cause, Status
from gatewright.core.run import Run
from gatewright.core.source import Source, read_bytes, read_source
from gatewright.flows.assess import Assessment, Assessor
from gatewright.hdl.editing.splice import as_saved
from gatewright.models import recording
from gatewright.models.model import Model

MAX_SPEC_BYTES = 1 << 20
NEVER_DELIVERED = ("undriven-output", "tool-dependent")  # lint rules
FOCUSES = ("sequential", "combinational", "mixed")
_PROGRESS = {Cause.TAMPERING: 0, Cause.COMPILE: 1, Cause.INTERFACE: 2}
RAN = len(_PROGRESS)


def require_spec(spec: Source) -> None:
    if len(spec.text.encode()) > MAX_SPEC_BYTES:
        raise InputError(f"{spec.name}: a specification may have at most {MAX_SPEC_BYTES >> 20} MiB")


def deliver_replies(run: Run, model: Model) -> str | None:
    replies = model.replies()
    return run.deliver(recording.FILE_NAME, recording.write_recording(replies)) if replies else None


def deliver_source(run: Run, before: Source, after: Source, mark: str) -> str:
    """A changed file, saved as its author's was, unless that has been edited since it was read."""
    name, content = Path(before.name), after.text.encode()
    if before.path and Path(before.path).is_file() and read_source(before.path).text == before.text:
        content = as_saved(read_bytes(before.path), before.text, after.text)
    return run.deliver(f"{name.stem}{mark}{name.suffix}", content)


def assess(assessor: Assessor, candidate: Candidate) -> Assessment:
    """A fault of the machine is raised, so that it is never held against the attempt."""
    found = assessor.assess(candidate)
    for each in found.evidence:
        if each.status is Status.INFRASTRUCTURE_ERROR:
            raise InfrastructureError(each.summary)
    return found


def progress(found: Assessment) -> int:
    """How far it got, up to `RAN`."""
    return min((_PROGRESS[each.cause] for each in found.evidence if each.cause in _PROGRESS), default=RAN)


def brings_in(rules: Sequence[str], before: Assessment, after: Assessment) -> bool:
    """Whether `after` has more warnings under one of these lint rules."""
    old, new = (Counter(each.rule for stage in side.evidence for each in stage.diagnostics) for side in (before, after))
    return any(new[rule] > old[rule] for rule in rules)


def is_deliverable(found: Assessment) -> bool:
    synthesis = found.stage("synthesise")
    return found.status is Status.PASS and synthesis is not None and synthesis.status is Status.PASS
