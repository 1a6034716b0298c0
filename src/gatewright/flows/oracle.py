"""A contract's testbench, reference and header, read once and ready for any number of candidates."""

import re
from collections.abc import Sequence
from pathlib import Path

from gatewright.checks.checker import Checker
from gatewright.checks.engines import Engine
from gatewright.checks.preprocess import load_oracle
from gatewright.checks.simulate import Simulate
from gatewright.core.contract import Contract, Parameters
from gatewright.core.errors import InputError
from gatewright.core.record import replace
from gatewright.core.source import Code, Source
from gatewright.hdl.header import connections_of, header_of
from gatewright.hdl.interface import Interface, interface, top_of
from gatewright.hdl.lex import words
from gatewright.hdl.syntax import has_syntax_errors, outline
from gatewright.hdl.unit import REFERENCE, TESTBENCH, SourceError, Unit
from gatewright.hdl.wiring import reference_top, wanted_modules
from gatewright.tools import verilator
from gatewright.tools.install import find


class Oracle:
    def __init__(self, checker: Checker, contract: Contract, design: Sequence[Source] = ()) -> None:
        """`design` is given if its files are the user's, since a testbench may include them."""
        self.contract = contract
        self.engines = _engines(checker.run.settings.simulator)
        self.units: dict[str, Unit] = {}
        self.private: frozenset[Path] = frozenset()
        _require_patterns(contract)
        for name, sources in ((TESTBENCH, contract.testbench), (REFERENCE, contract.reference)):
            if sources:
                loaded = load_oracle(checker, contract, sources, design if name == TESTBENCH else ())
                self.units[name] = loaded.unit
                self.private |= loaded.private
                _require_a_module(loaded.unit.code.text, sources[0].name)
        self.testbench, self.reference = (
            self.units[n].code if n in self.units else Code() for n in (TESTBENCH, REFERENCE)
        )
        self._header = _read_header(checker, contract)
        self.wanted = wanted_modules(self.testbench.text, self.reference.text, contract.top)
        if contract.top and self.wanted and contract.top not in self.wanted:
            raise InputError(f"--top {contract.top}: the testbench instantiates {', '.join(self.wanted)} instead")
        # The name that a design's top module must have, if anything settles it.
        self.top = contract.top or (self.wanted[0] if len(self.wanted) == 1 else top_of(self._header))
        self.golden = reference_top(self.testbench.text, self.reference.text, self.top)

    def simulation(self, design: Code, top: str | None, engines: tuple[Engine, ...] | None = None) -> Simulate:
        return Simulate(design, self.testbench, self.reference, top, self.contract.rules, engines or self.engines)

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
        return connections_of(self.testbench.text, self.top) if self.top and self.testbench.text else None


def _engines(simulator: str) -> tuple[Engine, ...]:
    if simulator != "auto":
        return (simulator,)
    return ("icarus", "lowered", "verilator") if find(verilator.PACKAGE) else ("icarus", "lowered")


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
