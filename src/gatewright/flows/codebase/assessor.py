"""Hold a candidate to its codebase: it leaves the existing modules as they are, and passes the team's linter."""

import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

from gatewright.agents.asking import Brief
from gatewright.checks.checker import Checker
from gatewright.checks.preprocess import load_oracle
from gatewright.core.contract import Candidate, Contract, Libraries
from gatewright.core.errors import InputError
from gatewright.core.evidence import Cause, Evidence, Status
from gatewright.core.record import replace
from gatewright.core.source import Source
from gatewright.flows.assess import Assessment, Assessor
from gatewright.flows.attempts import RAN, progress
from gatewright.flows.codebase.terms import FILE, Codebase, must_come_first
from gatewright.flows.debugging import oracle_files
from gatewright.flows.repair.edit_search import distance
from gatewright.hdl.editing.splice import as_saved
from gatewright.hdl.header import header_of
from gatewright.hdl.lex import tokens
from gatewright.hdl.library import declared_in
from gatewright.hdl.syntax import has_syntax_errors, outline
from gatewright.tools import process

CONVENTIONS = "conventions"  # the stage

_WHOLE_FILES, _MOST_SHOWN = 12_000, 100_000  # characters
_MOST_LINES = 20
_DEFINITIONS = frozenset({"module", "macromodule", "primitive", "interface", "package", "program"})
_ALTERING = frozenset({"defparam", "bind", "force", "`define", "`undef", "`undefineall"})


class CodebaseAssessor(Assessor):
    """With an empty codebase, it is a plain one."""

    def __init__(self, checker: Checker, contract: Contract, codebase: Codebase) -> None:
        if codebase.existing and contract.testbench and not codebase.old:
            _require_a_gap(checker, contract, codebase)
        super().__init__(checker, contract, [codebase.old] if codebase.old else ())
        self.codebase = codebase
        self.edit_sizes: dict[str, int] = {}  # how far each candidate is from the old design
        self._code = load_oracle(checker, contract, codebase.existing).unit.code.text if codebase.existing else ""
        if has_syntax_errors(self._code):
            raise InputError(f"--with: {self._unparsed()} has a syntax error; `gatewright fix` may mend it")
        self._taken = frozenset(outline(self._code).declared)
        own = declared_in(codebase.old.text) if codebase.old else ()
        if name := next((name for name in (self.top, *own) if name in self._taken), None):
            raise _declared_already(name, codebase)

    def brief(self) -> Brief:
        assert self.contract.spec
        return Brief(self.contract.spec.text, self.top, self.header(), self._offered(), self.codebase.style)

    def assess(self, candidate: Candidate, *, thorough: bool = False, crossings: bool = False) -> Assessment:
        source = candidate.sources[0]
        if self.codebase.old:
            self.edit_sizes[candidate.digest] = distance(Candidate((self.codebase.old,)), candidate)
        if refusal := self._trespass(source.text):
            evidence = Evidence("compile", Status.FAIL, refusal, Cause.COMPILE)
            found = Assessment(candidate.digest, Status.FAIL, None, refusal, (evidence,), self.top)
            self.checker.run.record("candidate", candidate)
        else:
            found = super().assess(candidate, thorough=thorough, crossings=crossings)
            if not self.codebase.lint or progress(found) < RAN:
                return found
            found = replace(found, evidence=(*found.evidence, self._lint(source)))
        self.checker.run.record("assessment", found)
        return found

    def as_saved(self, text: str) -> bytes:
        old = self.codebase.old
        return as_saved(self.codebase.saved, old.text, text) if old else text.encode()

    def _offered(self) -> tuple[Source, ...]:
        """Whole files if they are short, since comments and logic say what a header cannot."""
        shown = self.codebase.existing
        if sum(len(each.text) for each in shown) > _WHOLE_FILES:
            shown = tuple(each if must_come_first(each) else replace(each, text=self._headers(each)) for each in shown)
        if sum(len(each.text) for each in shown) > _MOST_SHOWN:
            raise InputError(
                f"--with: the interfaces pass {_MOST_SHOWN:,} characters; give the inner ones as --library"
            )
        return shown

    def _headers(self, source: Source) -> str:
        """As written if possible, with the comments on the ports."""
        text = self._code if has_syntax_errors(source.text) else source.text
        names = [name for name in outline(text).modules if name in declared_in(source.text)]
        return "\n".join(f"{header_of(text, name, name)}\n  // ...\nendmodule" for name in names)

    def _unparsed(self) -> str:
        return next((each.name for each in self.codebase.existing if has_syntax_errors(each.text)), "a file")

    def _trespass(self, text: str) -> str | None:
        """What the old design does already is the user's own doing."""
        if not (self.codebase.existing or self.codebase.lint):
            return None
        old = self.codebase.old.text if self.codebase.old else ""
        new = _pairs(text) - _pairs(old)
        words = {word for word, _ in new}
        # The linter is not confined, its output goes into a prompt, and a macro can spell `include.
        if self.codebase.lint and (reaching := sorted(words & {"`include", "`define"})):
            return f"the design uses {reaching[0]}, which it may not add; declare what it needs in its modules"
        if taken := sorted(self._taken & declared_in(text, _DEFINITIONS)):
            return f"the design declares '{taken[0]}', which exists already; use it as it is, and leave out its text"
        if self.codebase.existing and (altering := sorted(words & _ALTERING)):
            return f"the design uses {altering[0]}, which could alter the existing modules; use ports and parameters"
        return None

    def _lint(self, source: Source) -> Evidence:
        """Never cached, since its rules live in files that we do not know."""
        run, name = self.checker.run, Path(source.name).name
        limits = run.settings.limits
        seconds = max(0, min(limits.seconds, run.deadline - time.time()))
        with process.scratch({name: self.as_saved(source.text)}) as folder:
            argv = [word.replace(FILE, str(folder / name)) for word in self.codebase.lint]
            done = process.run(argv, Path.cwd(), replace(limits, seconds=seconds), trusted=True)
        if done.ok:
            return Evidence(CONVENTIONS, Status.PASS, "the lint command accepts it")
        output = done.output.replace(str(folder / name), source.name)
        lines = [line.rstrip() for line in output.splitlines() if line.strip()]
        if any(Path(file).name in output.replace(source.name, "") for file in oracle_files(self)):
            lines = [line for line in lines if source.name in line]  # the rest may quote the oracle
        cut_off = done.limit or (f"crashed with signal {-done.code}" if done.code < 0 else None)
        status = Status.UNKNOWN if cut_off else Status.FAIL
        summary = f"the lint command {cut_off or f'exits with status {done.code}'}"
        return Evidence(
            CONVENTIONS, status, summary, excerpt=tuple(lines[:_MOST_LINES]), artifacts={"lint.log": output}
        )


def _require_a_gap(checker: Checker, contract: Contract, codebase: Codebase) -> None:
    """The testbench must want some module that does not exist yet."""
    text = load_oracle(
        checker, replace(contract, libraries=Libraries(first=contract.libraries.first)), contract.testbench
    ).unit.code.text
    declared = {name for each in codebase.existing for name in declared_in(each.text)}
    if (wanted := outline(text).undefined) and declared.issuperset(wanted):
        raise _declared_already(wanted[0], codebase)


def _declared_already(name: str, codebase: Codebase) -> InputError:
    file = next((each.name for each in codebase.existing if name in declared_in(each.text)), "a library")
    return InputError(f"--with: {file} already declares '{name}'; leave it out, or change it with --from")


def _pairs(text: str) -> Counter[tuple[str, str]]:
    return Counter(pairwise([*(token.text for token in tokens(text)), ""]))
