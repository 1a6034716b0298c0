"""Judge a model's reply by cocotb tests that bring their own pytest runner."""

import re
from contextlib import suppress
from pathlib import Path

import msgspec

from gatewright.checks.admit import admit
from gatewright.checks.base import Check
from gatewright.checks.compile import Compile
from gatewright.checks.preprocess import load_design
from gatewright.checks.sample import NO_DESIGN, Unrecorded, refused
from gatewright.core.contract import Contract
from gatewright.core.errors import BudgetError
from gatewright.core.evidence import Cause, Evidence, Limits, Status
from gatewright.core.record import Record, digest
from gatewright.core.source import Source
from gatewright.hdl.guard import TamperingError, guard
from gatewright.hdl.reply import extract_design
from gatewright.hdl.syntax import outline
from gatewright.hdl.unit import DESIGN, SourceError
from gatewright.hdl.wiring import Use, Wiring
from gatewright.tools import cocotb, icarus
from gatewright.tools.install import Package
from gatewright.tools.process import scratch


class Harness(Record, frozen=True):
    """Tests and the pytest files that start them, by their paths in a container."""

    files: dict[str, str]
    env: dict[str, str]
    runners: tuple[str, ...]
    design_files: tuple[str, ...]  # where the tests look for the design
    reference: str | None = None

    @property
    def top(self) -> str | None:
        return self.env.get("TOPLEVEL")


class _Files(Record, frozen=True):
    """The form that CVDP asks of a reply with several files."""

    code: list[dict[str, str]]


class Cocotb(Check, frozen=True):
    stage = "simulate"

    harness: Harness
    reply: str | None  # None tries the harness's own reference
    seed: int = 0

    def packages(self) -> tuple[Package, ...]:
        return (icarus.PACKAGE,)

    def key(self) -> str:
        return digest(super().key(), cocotb.version())

    def run(self, limits: Limits) -> Evidence:
        text = self.harness.reference if self.reply is None else self._design_in(self.reply)
        if text is None:
            return self.evidence(Status.FAIL, NO_DESIGN, cause=Cause.COMPILE)
        try:
            with scratch() as folder:
                for name, content in self.harness.files.items():
                    _write(folder / name, cocotb.mounted(content, folder) if name.endswith(".py") else content)
                return self._in(folder.resolve(), text, limits)
        except SourceError as error:
            return refused(self, error)
        except BudgetError as error:
            return self.evidence(Status.UNKNOWN, str(error), cause=Cause.LIMIT)

    def _design_in(self, reply: str) -> str | None:
        with suppress(msgspec.DecodeError):
            files = msgspec.json.decode(reply.strip().strip("`").removeprefix("json"), type=_Files).code
            return "\n".join(text for file in files for name, text in file.items() if name.endswith((".sv", ".v")))
        return extract_design(reply, self.harness.top, None)

    def _in(self, folder: Path, text: str, limits: Limits) -> Evidence:
        first, *others = (folder / name for name in self.harness.design_files)
        given = [path for path in sorted(first.parent.glob("*.*v")) if path.suffix in (".sv", ".v")]
        design = load_design(Unrecorded(limits), Contract(), [Source(DESIGN, text, str(first))]).code
        for name, content in design.data.items():
            (folder / name).write_bytes(content)
        _write(first, re.sub("|".join(design.data) or "(?!)", lambda name: str(folder / name[0]), guard(design.text)))
        for path in others:
            _write(path, "")
        done = cocotb.run_tests(folder, self.harness.runners, self.harness.env, self.seed, limits)
        if done.limit:
            return self.evidence(Status.UNKNOWN, f"the tests {done.limit}", cause=Cause.LIMIT)
        cases = [case for file in sorted(folder.rglob("*result*.xml")) for case in cocotb.results(file)]
        if failed := next((each for each in cases if each.outcome in ("failure", "error")), None):
            summary = f"cocotb reports: {failed.name}: {failed.message or 'failed'}"
            return self.evidence(Status.FAIL, summary, cause=Cause.MISMATCH, seed=self.seed)
        whole = _with_given_modules(design.text, given, limits)
        if done.ok and (passed := sum(each.outcome == "passed" for each in cases)):
            return self._admitted(design.text, whole, passed, limits)
        compiled = Compile(whole, next(iter(outline(design.text).roots), "top")).run(limits)
        if compiled.status is Status.FAIL:
            return self.evidence(Status.FAIL, compiled.summary, cause=Cause.COMPILE)
        return self._not_run(folder, done.output)

    def _admitted(self, design: str, whole: str, passed: int, limits: Limits) -> Evidence:
        """Tests often read the inputs back, so a design must no more drive those than name what is outside it."""
        uses = tuple(Use(root, {}) for root in outline(design).roots)
        try:
            admit(whole, "", Wiring(uses, frozenset(), frozenset(), ()), None, limits)
        except TamperingError:
            raise
        except SourceError as error:
            summary = f"the tests pass, but the design is not legal by itself: {error}"
            return self.evidence(Status.UNKNOWN, summary, cause=Cause.UNREADABLE)
        return self.evidence(Status.PASS, f"cocotb tests passed: {passed}", seed=self.seed)

    def _not_run(self, folder: Path, output: str) -> Evidence:
        logs = "".join(file.read_text(errors="replace") for file in sorted(folder.rglob("*.log"))) + output
        lines = logs.replace(f"{folder}/", "").splitlines()
        said = next((line for line in lines if re.search(r"(?i)error|sorry", line)), "no test ran").strip()[:500]
        if re.search(r"ModuleNotFoundError|ImportError", logs):
            return self.evidence(Status.INFRASTRUCTURE_ERROR, f"the tests need a Python package: {said}")
        return self.evidence(Status.FAIL, f"the tests did not run: {said}", cause=Cause.INTERFACE)


def _with_given_modules(design: str, given: list[Path], limits: Limits) -> str:
    """The design with the files that the problem supplies beside it, if it uses their modules."""
    if not given or not outline(design).undefined:
        return design
    sources = [Source(path.name, path.read_text(), str(path)) for path in given]
    return design + load_design(Unrecorded(limits), Contract(), sources).code.text


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
