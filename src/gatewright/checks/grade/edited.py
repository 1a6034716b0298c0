"""What the checks that hold many edits against the clean design have in common."""

from collections.abc import Iterator, Mapping

from gatewright.checks.base import Check
from gatewright.checks.compare import legal
from gatewright.checks.compare.aig import Unmodelled
from gatewright.checks.compare.bench import Subject
from gatewright.checks.compare.model import unfilled_circuit
from gatewright.checks.compare.pair import Pair
from gatewright.checks.netlist import specialised
from gatewright.core.contract import InputRules, Parameters
from gatewright.core.errors import InputError
from gatewright.core.evidence import Evidence, Limits, Status
from gatewright.core.record import replace
from gatewright.core.source import Code
from gatewright.hdl.interface import interface
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.hdl.unit import DESIGN, REFERENCE
from gatewright.tools import icarus, yosys
from gatewright.tools.install import Package


class EditedCopies(Check, frozen=True):
    """It is an error if the rules do not fit the design."""

    design: Code
    top: str
    parameters: Parameters
    rules: InputRules
    edits: tuple[Edit, ...]

    def packages(self) -> tuple[Package, ...]:
        return (icarus.PACKAGE, yosys.PACKAGE)

    def examine(self, pair: Pair, copies: dict[int, Subject]) -> Evidence:
        """Both sides of `pair` are the clean design, and `copies` has one for each edit, by its position."""
        raise NotImplementedError

    def run(self, limits: Limits) -> Evidence:
        wanted = interface(self.design.text, self.top, self.parameters)
        if wanted is None or not all(port.width for port in wanted.ports):
            return self.evidence(Status.PASS, "these ports cannot be driven")
        clean = self._subject(self.design.text, REFERENCE)
        try:
            legal.validate(self.rules, wanted)
            pair = Pair(clean, clean, wanted, self.rules, limits)
        except InputError as error:
            return self.evidence(Status.ERROR, str(error))
        texts = (rewrite(self.design.text, [edit]) for edit in self.edits)
        return self.examine(pair, {number: self._subject(text, DESIGN) for number, text in enumerate(texts)})

    def _subject(self, text: str, file: str) -> Subject:
        return Subject(replace(self.design, text=specialised(text, self.top, self.parameters)), self.top, file)


def with_circuits(pair: Pair, copies: Mapping[int, Subject]) -> Iterator[tuple[int, Pair]]:
    """A pair for each copy that can be modelled, if the clean design can."""
    for number, copy in copies.items() if pair.circuits.references else ():
        try:
            circuit = unfilled_circuit(copy, pair.drive.ports, pair.limits)
        except Unmodelled:
            continue
        yield number, pair.beside(copy, circuit)
