"""`doctor`: what works on this machine, and how to mend what does not."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Unpack

from gatewright.core.errors import GatewrightError, InfrastructureError
from gatewright.core.evidence import Limits, Result, Status
from gatewright.core.ledger import Ledger
from gatewright.core.record import Record
from gatewright.core.settings import Options, Settings, load_settings
from gatewright.models.readiness import readiness
from gatewright.tools import icarus, verilator, yosys
from gatewright.tools.confine import confinement
from gatewright.tools.install import Package, find, require
from gatewright.tools.process import Completed, run, scratch

_EMPTY_MODULE = "module probe; endmodule\n"


class Finding(Record, frozen=True):
    name: str
    ok: bool
    detail: str  # its state, or how to mend it


class DoctorResult(Result, frozen=True, kw_only=True):
    findings: tuple[Finding, ...]


def doctor(**options: Unpack[Options]) -> DoctorResult:
    """Try each program, installing it if it is missing, and describe the confinement, the ledger and the model."""
    settings = load_settings(options)
    findings = (
        _finding(icarus.PACKAGE.title, lambda: _program(icarus.PACKAGE, _try_icarus)),
        _finding(yosys.PACKAGE.title, lambda: _program(yosys.PACKAGE, _try_yosys)),
        _finding(verilator.PACKAGE.title, lambda: _verilator(settings)),
        _finding("Confinement", _confinement),
        _finding("Ledger", lambda: _ledger(settings)),
        Finding("Model", *readiness(settings)),
    )
    broken = [finding.name for finding in findings if not finding.ok]
    return DoctorResult(
        status=Status.INFRASTRUCTURE_ERROR if broken else Status.PASS,
        summary=f"needs attention: {', '.join(broken)}" if broken else "everything is ready",
        findings=findings,
    )


def _finding(name: str, describe: Callable[[], str]) -> Finding:
    try:
        return Finding(name, True, describe())
    except GatewrightError as error:
        return Finding(name, False, str(error))


def _program(package: Package, attempt: Callable[[Path], Completed]) -> str:
    installed = require(package)
    with scratch({"probe.sv": _EMPTY_MODULE}) as folder:
        done = attempt(folder)
    if not done.ok:
        said = done.limit or " ".join(done.output.split())[:200]
        raise InfrastructureError(f"the copy in {installed.prefix} does not work ({said}); remove it to get a new one")
    return f"{installed.version} in {installed.prefix}"


def _try_icarus(folder: Path) -> Completed:
    built = icarus.compile_text(folder, _EMPTY_MODULE, ["probe"], Limits())
    return icarus.simulate(folder, Limits()) if built.ok else built


def _try_yosys(folder: Path) -> Completed:
    return yosys.run_script(folder, "read_slang -j 1 probe.sv", Limits())


def _verilator(settings: Settings) -> str:
    installed = require(verilator.PACKAGE) if settings.simulator == "verilator" else find(verilator.PACKAGE)
    if installed is None:
        return "optional and not installed; --simulator verilator installs it (1.2 GB)"
    return f"{installed.version} in {installed.prefix}"


def _confinement() -> str:
    """Tried rather than assumed: a program is asked to read a file outside its folder."""
    with scratch({"secret": "secret"}) as outside, scratch() as folder:
        escaped = run(["/bin/cat", outside / "secret"], folder).ok
    if escaped:
        raise InfrastructureError(
            "programs run under limits, but can read and write your files; "
            "use Linux 5.13 or later with Landlock, or install bubblewrap"
        )
    return f"{confinement()}: programs see only their own folder and have no network"


def _ledger(settings: Settings) -> str:
    home = Path(settings.home)
    if not home.exists():
        return f"will be made in {home} on first use"
    with closing(Ledger(home)) as ledger:
        return f"{len(ledger.runs())} runs in {home}"
