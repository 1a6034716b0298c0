"""`report`: one self-contained HTML page for a run."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Unpack

from msgspec import json

from gatewright.checks.checker import Checker
from gatewright.core.contract import Candidate, Contract
from gatewright.core.errors import GatewrightError, InputError
from gatewright.core.evidence import Cause, Result, Status
from gatewright.core.ledger import Ledger
from gatewright.core.record import replace
from gatewright.core.run import R, Run
from gatewright.core.settings import Options, load_settings
from gatewright.flows.assess import Assessment, Assessor
from gatewright.flows.runs import LATEST, runs
from gatewright.reports.page import FILE_NAME, SIGNATURE, page
from gatewright.reports.story import design_of


class ReportResult(Result, frozen=True, kw_only=True):
    """Its own status says only that the page was written."""

    report: str  # the page's path


def report(run: str | None = None, **options: Unpack[Options]) -> ReportResult:
    """Draw a run, given any part of its id, or else the latest.

    The page goes to `out`, a folder or an .html file, or beside the run's files.
    """
    settings, found = load_settings(options), runs(LATEST if run is None else run, **options)
    assert found.run and found.details
    with closing(Ledger(Path(settings.home))) as ledger:
        past = Run(found.run, replace(settings, out=settings.out or found.runs[0].out), ledger, resumed=False)
        text = _page(past, found.details.result or {})
        if past.out.suffix.lower() in (".html", ".htm") and not past.out.is_dir():
            path = _write(past.out, text)
        else:
            path = past.deliver(FILE_NAME, text)
    summary = f"drew the {found.runs[0].command} run {found.run}"
    return ReportResult(status=Status.PASS, summary=summary, run=found.run, out=str(Path(path).parent), report=path)


def with_report(run: Run, result: R) -> R:
    """For a run that is about to finish with `result`, which has the field `report`."""
    return replace(result, report=run.deliver(FILE_NAME, _page(run, json.decode(json.encode(result)))))


def _page(run: Run, result: dict[str, Any]) -> str:
    entry = next(each for each in run.ledger.runs() if each.id == run.id)
    if result and "suspects" not in result and not run.recorded("diagnosis", dict[str, Any]):
        with suppress(GatewrightError):  # the page is whole without it
            _trace_failure(run, design_of(run.ledger, entry))
    return page(run.ledger, entry, result)


def _trace_failure(run: Run, design: Candidate) -> None:
    """A check records no waveform, to be quick. Included files may have changed since, so it must fail as it did."""
    own = (found for found in run.recorded("assessment", Assessment) if found.candidate == design.digest)
    failure = next((each for found in own for each in found.evidence if each.cause is Cause.MISMATCH), None)
    if failure:
        from gatewright.flows.trace import diagnose  # slow to import, and a build that passes has no use for it

        assessor = Assessor(Checker(run), run.recorded("contract", Contract)[-1], design.sources)
        if failure.summary in assessor.decide(design).summary:
            run.record("diagnosis", diagnose(assessor, design))


def _write(path: Path, text: str) -> str:
    try:
        if path.is_file() and path.stat().st_size and SIGNATURE.encode() not in path.read_bytes():
            raise InputError(f"{path}: this file exists and is no report; name another")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return str(path)
