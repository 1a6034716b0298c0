"""What commands share around their search: weighing an attempt, and keeping its files and replies."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import diff_bytes, unified_diff
from io import BytesIO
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
    name = Path(before.name)
    return run.deliver(f"{name.stem}{mark}{name.suffix}", saved_like(before, after.text))


def deliver_patch(run: Run, name: str, old: Sequence[Source], new: Sequence[Source]) -> None:
    """What `patch -p0` needs to turn the user's files into the delivered ones, if they differ."""
    if patch := b"".join(line for a, b in zip(old, new, strict=True) if a.text != b.text for line in _patch(a, b.text)):
        run.deliver(name, patch)


def saved_like(source: Source, text: str) -> bytes:
    """`text` as the author of `source` would have saved it, unless that has been edited since it was read."""
    if source.path and Path(source.path).is_file() and read_source(source.path).text == source.text:
        return as_saved(read_bytes(source.path), source.text, text)
    return text.encode()


def _patch(source: Source, text: str) -> Iterator[bytes]:
    sides = [saved_like(source, each) for each in (source.text, text)]
    if b"\0" in sides[0]:  # no tool patches UTF-16, so it may as well be readable
        sides = [source.text.encode(), text.encode()]
    name = os.fsencode(source.name) + b"\t" * (" " in source.name)
    old, new = (BytesIO(each).readlines() for each in sides)
    for line in diff_bytes(unified_diff, old, new, name, name):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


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
