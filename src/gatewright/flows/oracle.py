"""A contract's testbench, reference and header, read once and ready for any number of candidates."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from gatewright.checks.checker import Checker
from gatewright.checks.engines import Engine
from gatewright.checks.preprocess import load_design, load_oracle, oracle_reach, search_path
from gatewright.checks.python_tests.gather import TIMESCALE, PythonTests, gather_tests, is_python
from gatewright.checks.simulate import Simulate
from gatewright.core.contract import Contract, Parameters, VerdictRules
from gatewright.core.errors import InputError
from gatewright.core.evidence import Status
from gatewright.core.record import replace
from gatewright.core.source import Code, Source, as_paths
from gatewright.flows.regression import runs_of, worst
from gatewright.hdl.benches.plusargs import READERS
from gatewright.hdl.files import MEMORY_READERS, computed_data
from gatewright.hdl.header import connections_of, header_of
from gatewright.hdl.interface import Interface, interface, top_of
from gatewright.hdl.lex import words
from gatewright.hdl.syntax import has_syntax_errors, outline
from gatewright.hdl.unit import REFERENCE, TESTBENCH, Origin, SourceError, Unit
from gatewright.hdl.wiring import reference_top, wanted_modules
from gatewright.tools import site, verilator
from gatewright.tools.install import find


class Oracle:
    def __init__(self, checker: Checker, contract: Contract, design: Sequence[Source] = ()) -> None:
        """`design` is given if its files are the user's, since a testbench may include them."""
        self.contract, self._checker = contract, checker
        self.units: dict[str, Unit] = {}
        self.private: frozenset[Path] = frozenset()
        _require_patterns(contract)
        python = self._read_python([each for each in contract.testbench if is_python(each)])
        self.has_python = python is not None
        self._command = _command(simulator := checker.run.settings.simulator, self.has_python)
        self.engines = ("command",) if self._command else _engines(simulator, self.has_python)
        timed = replace(contract, timescale=contract.timescale or TIMESCALE) if python else contract
        verilog = [each for each in contract.testbench if not is_python(each)]
        for name, sources in ((TESTBENCH, verilog), (REFERENCE, contract.reference)):
            if sources:
                loaded = load_oracle(checker, timed, sources, design if name == TESTBENCH else ())
                self.units[name] = loaded.unit
                self.private |= loaded.private
                _require_a_module(loaded.unit.code.text, sources[0].name)
        written, self.reference = (self.units[n].code if n in self.units else Code() for n in (TESTBENCH, REFERENCE))
        self._header = _read_header(checker, contract)
        self._shows_ports = bool(verilog)
        self.runs = runs_of(contract, written, python, self._python_top(design) if python and not verilog else None)
        self.testbench = self.runs[0].code
        self._computed = computed_data(written.text, oracle_reach(contract, verilog))
        self.private = self.private.union(*(each.files for each in self.runs))
        if python:
            self.units.setdefault(TESTBENCH, Unit(self.testbench, (Origin(1, contract.testbench[0].name, 1),)))
        self.wanted = wanted_modules(self.testbench.text, self.reference.text, contract.top)
        if contract.top and self.wanted and contract.top not in self.wanted:
            raise InputError(f"--top {contract.top}: the testbench instantiates {', '.join(self.wanted)} instead")
        # The name that a design's top module must have, if anything settles it.
        self.top = contract.top or (self.wanted[0] if len(self.wanted) == 1 else top_of(self._header))
        self.golden = reference_top(self.testbench.text, self.reference.text, self.top)

    def simulations(self, design: Code, top: str | None, engines: tuple[Engine, ...] | None = None) -> list[Simulate]:
        """One for each of `runs`."""
        curious = any(each.files for each in self.runs) and not words(design.text).isdisjoint(READERS)
        check = Simulate(design, self.testbench, self.reference, top, self.contract.rules, engines or self.engines)
        if "command" in check.engines:
            check = replace(check, command=self._command, occasion=self._checker.run.id)
        codes = [each.bare if curious else each.code for each in self.runs]
        if self._computed and words(design.text).isdisjoint(MEMORY_READERS):  # it could guess these files' names
            codes = [replace(each, data=self._computed | each.data) for each in codes]
        return [replace(check, testbench=each) for each in codes]

    def simulation(self, design: Code, top: str | None, engines: tuple[Engine, ...] | None = None) -> Simulate:
        """The one that decides. If there are several, they are run until the design fails one."""
        checks = self.simulations(design, top, engines)
        found = []
        for check in checks if len(checks) > 1 else ():
            found.append(self._checker.one(check))
            if found[-1].status is Status.FAIL:
                break
        return checks[worst(found) if found else 0]

    def _read_python(self, sources: Sequence[Source]) -> PythonTests | None:
        if not sources:
            return None
        if self.contract.rules != VerdictRules():
            raise InputError("--pass and --fail are for a Verilog testbench: cocotb gives its own verdict")
        found = gather_tests(sources, search_path(self.contract, sources), as_paths(self.contract.data))
        self.private |= found.private
        for module, source in zip(found.modules, sources, strict=True):
            self.units[f"{module}.py"] = Unit(Code(source.text), (Origin(1, source.name, 1),))
        return found

    def _python_top(self, design: Sequence[Source]) -> str:
        """cocotb tests do not name the module that they test."""
        if top := self.contract.top or top_of(self._header) or top_of(self.reference.text):
            return top
        try:
            text = load_design(self._checker, self.contract, design, self.private).code.text if design else ""
            roots = outline(text).roots
        except SourceError:
            return "top"  # the design's own check will say what is wrong with it
        if len(roots) != 1 and not (design and (has_syntax_errors(text) or not roots)):
            raise InputError(
                f"name the module that the cocotb tests drive with --top{': ' * bool(roots)}{', '.join(roots)}"
            )
        return next(iter(roots), "top")

    def interface(self, parameters: Parameters) -> Interface | None:
        """The ports that a design must have, where a header or a reference states them."""
        if module := top_of(self._header, self.top):
            return interface(self._header, module, parameters)
        return interface(self.reference.text, self.golden, parameters) if self.golden else None

    def header(self) -> str | None:
        """The interface as text that is safe to show a model."""
        if self.contract.header:
            return self.contract.header.text.strip()
        if self.golden:
            return header_of(self.reference.text, self.golden, self.top or self.golden)
        return connections_of(self.testbench.text, self.top) if self.top and self._shows_ports else None


def _command(simulator: str, has_python: bool) -> tuple[str, ...]:
    if has_python and simulator not in ("auto", "icarus"):
        raise InputError(f"--simulator {simulator}: cocotb tests run only on Icarus Verilog")
    return site.command_of(simulator) if simulator.startswith("command:") else ()


def _engines(simulator: str, has_python: bool) -> tuple[Engine, ...]:
    if simulator != "auto":
        return (cast(Engine, simulator),)
    return ("icarus", "lowered", "verilator") if not has_python and find(verilator.PACKAGE) else ("icarus", "lowered")


def _require_a_module(text: str, name: str) -> None:
    try:
        if not outline(text).modules:
            raise InputError(f"{name}: the file declares no module")
    except SourceError as error:
        raise InputError(f"{name}: {error}") from None


def _read_header(checker: Checker, contract: Contract) -> str:
    if (source := contract.header) is None:
        return ""
    if "endmodule" not in words(source.text):
        source = replace(source, text=f"{source.text}\nendmodule\n")
    text = load_oracle(checker, contract, [source]).unit.code.text
    if has_syntax_errors(text) or not outline(text).modules:
        raise InputError(f"{source.name}: expected a module header, such as `module name (input a, output y);`")
    return text


def _require_patterns(contract: Contract) -> None:
    for option, pattern in (("--pass", contract.rules.passes), ("--fail", contract.rules.fails)):
        try:
            if pattern is not None and re.search(pattern, ""):
                raise InputError(f"{option} {pattern!r}: this pattern matches every line")
        except re.error as error:
            raise InputError(f"{option} {pattern!r}: not a regular expression ({error})") from None
