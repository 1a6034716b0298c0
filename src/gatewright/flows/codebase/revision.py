"""`build --from`: edit an existing design to meet a changed specification, and show how its behaviour changed."""

from typing import Literal

from gatewright.agents.asking import Brief
from gatewright.agents.reviser import revise_design
from gatewright.checks.compare.check import witness_of
from gatewright.checks.compare.drive import find_drive
from gatewright.checks.compare.witness import Witness
from gatewright.checks.preprocess import load_design
from gatewright.core.contract import Candidate, Parameters, Reset
from gatewright.core.errors import InputError
from gatewright.core.evidence import Evidence, Status
from gatewright.core.record import Record, replace
from gatewright.core.source import Code
from gatewright.core.templates import render
from gatewright.flows.assess import Assessment
from gatewright.flows.attempts import assess, deliver_patch
from gatewright.flows.codebase.assessor import CodebaseAssessor
from gatewright.flows.compare import compare, require_sound_reference
from gatewright.flows.debugging import diff, oracle_files
from gatewright.flows.feedback import feedback
from gatewright.flows.oracle import Oracle
from gatewright.flows.search import Version
from gatewright.hdl.header import header_of
from gatewright.hdl.interface import Interface, differences, interface
from gatewright.hdl.syntax import rename_modules
from gatewright.models.model import Model

_WAS = "the_old_design"
_WORDING = {"but should be": "where it was", " (design)": " (new)   ", " (reference)": " (old)      "}


class Change(Record, frozen=True):
    diff: str
    behaviour: Literal["same", "differs", "unknown"]  # at the old ports; "same" only on proof
    summary: str
    ports: tuple[str, ...] = ()  # how they changed
    witness: Witness | None = None  # its `design` is the new one, and its `reference` the old
    table: tuple[str, ...] = ()
    waveform: str | None = None
    tested: bool | None = None  # whether the oracle tells the two apart, if there is one


class Revision:
    def __init__(self, assessor: CodebaseAssessor, brief: Brief) -> None:
        """Raises InputError if the old design, or an oracle, is broken."""
        assert assessor.codebase.old
        self._assessor, self._old = assessor, assessor.codebase.old
        alone = replace(assessor.contract, testbench=(), tests=(), header=None, parameters=(), reference=(self._old,))
        self._was = Oracle(assessor.checker, replace(alone, top=assessor.top))
        try:
            require_sound_reference(assessor.checker, self._was)
        except InputError as error:
            raise InputError(f"--from: {str(error).replace('the reference', 'the old design')}") from None
        self._brief = replace(brief, top=brief.top or self._was.golden)
        self._before = assess(assessor, Candidate((self._old,)))
        self._has_oracle = bool(assessor.contract.testbench or assessor.contract.reference)

    def propose(self, model: Model, parent: Version[Assessment] | None, focus: str | None) -> Candidate | None:
        source, found = (parent.candidate.sources[0], parent.found) if parent else (self._old, self._before)
        told = feedback(found, source.name, oracle_files(self._assessor) - {source.name})
        # The old design's warnings are not this change's business.
        told = told if parent or found.status is Status.FAIL else []
        so_far = diff([self._old], [source], context=0)
        edited = revise_design(model, self._brief, source, so_far, told, focus)
        return Candidate((edited,)) if edited else None

    def change(self, delivered: Version[Assessment]) -> Change:
        assessor, run, top = self._assessor, self._assessor.checker.run, delivered.found.top
        assert top and self._was.golden
        text = diff([self._old], delivered.candidate.sources)
        if not text:
            return Change("", "same", "the design is unchanged")
        deliver_patch(run, "change.diff", [self._old], delivered.candidate.sources)
        code = load_design(
            assessor.checker, assessor.contract, delivered.candidate.sources, assessor.oracle.private
        ).code
        new, old = interface(code.text, top), interface(self._was.reference.text, self._was.golden)
        said = differences(new, old) if new and old else []
        ports = tuple(line.replace("is not expected", "is new").replace("is missing", "is gone") for line in said)
        ports = tuple(line.replace("but should have", "and had").replace("but should be", "and was") for line in ports)
        tested = self._before.status is not Status.PASS if self._has_oracle else None
        change = Change(text, "unknown", "its ports changed, so the two cannot be compared", ports, tested=tested)
        if not (new and old) or differences(_only(new, old), old):
            return change
        found = self._compare(code, new, old)
        if found.status is Status.PASS:
            return replace(change, behaviour="same", summary=f"no output of the old design changes: {found.summary}")
        if not (witness := witness_of(found)):
            return replace(change, summary=f"the comparison with the old design is undecided: {found.summary}")
        return replace(
            change,
            behaviour="differs",
            summary=_reworded(witness.sentence()),
            witness=witness,
            table=tuple(map(_reworded, witness.table())),
            waveform=run.deliver("change.vcd", witness.waveform()),
        )

    def _compare(self, code: Code, new: Interface, old: Interface) -> Evidence:
        """The old design is put behind the new header: it ignores new inputs, and leaves new outputs open."""
        assessor, was = self._assessor, self._was
        sets = assessor.parameter_sets(code.text, new.name)
        if len(new.ports) > len(old.ports) or any(name not in old.parameters for each in sets for name in each):
            shared: Parameters = {name: name for each in sets for name in each if name in old.parameters}
            wrapper = render(
                "flows/codebase/templates/old_design.sv.j2",
                header=header_of(code.text, new.name, new.name),
                old=old,
                inner=_WAS,
                parameters=shared,
                outputs=[p.name for p in new.ports if p not in _only(new, old).ports and p.direction == "output"],
            )
            was.reference = replace(was.reference, text=rename_modules(was.reference.text, {old.name: _WAS}) + wrapper)
            was.golden = new.name
        found, rules = compare(assessor.checker, was, code, new.name, sets), was.contract.inputs
        if rules.resets or not ((witness := witness_of(found)) and witness.power_up):
            return found
        # A trace from reset tells a reader more than a shorter one from odd power-up values.
        resets = tuple(Reset(each.name) for each in find_drive(new.ports, rules, (), ()).resets)
        was.contract = replace(was.contract, inputs=replace(rules, resets=resets))
        from_reset = compare(assessor.checker, was, code, new.name, sets) if resets else found
        return from_reset if witness_of(from_reset) else found


def _only(new: Interface, old: Interface) -> Interface:
    """Without the ports that are new."""
    return replace(new, ports=tuple(port for port in new.ports if port.name in {each.name for each in old.ports}))


def _reworded(line: str) -> str:
    for said, meant in _WORDING.items():
        line = line.replace(said, meant)
    return line
