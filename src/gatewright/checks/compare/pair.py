"""A design and its reference under one set of parameters, ready to be simulated and proved."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from itertools import compress, count, islice, tee
from operator import ne

from gatewright.checks.compare import legal
from gatewright.checks.compare.aig import Unmodelled
from gatewright.checks.compare.bench import (
    Monitor,
    Response,
    Setup,
    Subject,
    alone,
    differing,
    expect,
    legalise,
    respond,
)
from gatewright.checks.compare.circuit import Circuit
from gatewright.checks.compare.drive import find_drive, pins
from gatewright.checks.compare.hunt import Hunt
from gatewright.checks.compare.lockstep import Lockstep, makes_no_x, x_can_steer
from gatewright.checks.compare.miter import Circuits, Miter, PowerUp
from gatewright.checks.compare.model import (
    design_circuit,
    doubts,
    reference_circuits,
    synthesised_circuit,
    unfilled_circuit,
)
from gatewright.checks.compare.prove import Prover
from gatewright.checks.compare.witness import Witness, register_values, steps
from gatewright.checks.netlist import NotLoweredError, elaborate, lower
from gatewright.core.contract import InputRules
from gatewright.core.errors import InputError
from gatewright.core.evidence import Diagnostic, Limits
from gatewright.core.lazy import cached_property
from gatewright.core.record import Record, replace
from gatewright.core.source import Code
from gatewright.hdl.interface import Interface
from gatewright.hdl.scrutiny.dont_care import attributed_cases, writes_z
from gatewright.hdl.scrutiny.hazards import can_turn_x_to_0
from gatewright.hdl.wiring import Use

LARGE = 5000  # gates of both sides, beyond which the graph for a full proof takes seconds to build

_USUAL_SIZE = 1000


class Trial(Record, frozen=True):
    """Both sides on the same rows."""

    rows: Sequence[int]
    actual: Response
    expected: Response
    witness: Witness | None


class Pair:
    """Raises InputError if the rules do not fit the reference."""

    def __init__(
        self, design: Subject, reference: Subject, interface: Interface, rules: InputRules, limits: Limits
    ) -> None:
        self.design, self.reference = design, reference
        self._limits, self._deadline = limits, time.monotonic() + limits.seconds
        self.obstacle: str | None = None  # why there can be no proof
        self._locksteps: dict[object, Lockstep] = {}  # for each way to read the reference; `beside` shares them
        self._steering: dict[Circuit, bool] = {}  # `beside` shares this too
        references: list[Circuit] = []
        circuit = watcher = None
        try:
            references = reference_circuits(reference, interface.ports, limits)
        except Unmodelled as error:
            self.obstacle = f"in the reference, {error}"
        try:
            circuit = design_circuit(design, interface.ports, self.limits)
        except Unmodelled as error:
            self.obstacle = f"in the design, {error}"
        read = [*references[:1], *filter(None, [circuit])]
        unread = [each.code.text for each, found in ((design, circuit), (reference, references)) if not found]
        self.drive = find_drive(interface.ports, rules, read, unread)
        self._monitor = legal.monitor(self.drive, interface, reference.code.text, read)
        if self._monitor:
            code = Code(self._monitor.text)
            try:
                watcher = design_circuit(Subject(code, legal.TOP, "rules.sv"), (), limits)
                if rules.assumptions:  # Icarus cannot run every expression
                    self._monitor = self._monitor._replace(text=lower(code, [Use(legal.TOP, {})], limits))
            except (Unmodelled, NotLoweredError) as error:
                raise InputError(f"--assume: {error}") from None
        self.circuits = Circuits(circuit, references, watcher)
        if self._monitor and (prover := self.prover(with_design=False)):
            if (example := prover.legal_row()) is None:
                raise InputError("no inputs obey all the rules given for them, so there is nothing to compare")
            self._monitor = Monitor(self._monitor.text, self._monitor.rules, example)

    def prover(self, *, allow_undefined: bool = False, with_design: bool = True) -> Prover | None:
        circuits = self.circuits if with_design else self.circuits._replace(design=None)
        if not circuits.references or (with_design and not circuits.design):
            return None
        try:
            return Prover(circuits, self.drive, self.limits, allow_undefined=allow_undefined)
        except Unmodelled as error:
            self.obstacle = str(error)
            return None

    def spread_dont_cares(self) -> bool:
        """Let later provers follow each written x as far as a simulator does. False if that changes nothing."""
        if len(self.circuits.references) > 1 and not self.circuits.unfilled:
            with suppress(Unmodelled):
                unfilled = unfilled_circuit(self.reference, self.drive.ports, self.limits)
                self.circuits = self.circuits._replace(unfilled=unfilled)
                return True
        return False

    @property
    def limits(self) -> Limits:
        """The programs share one limit on time."""
        return replace(self._limits, seconds=max(self._deadline - time.monotonic(), 0.01))

    @property
    def size(self) -> int:
        """Roughly what one step costs a simulator."""
        circuits = [*filter(None, [self.circuits.design]), *self.circuits.references[:1]]
        return len(self.drive.places) + (sum(len(each.gates) for each in circuits) or _USUAL_SIZE)

    @property
    def can_glitch(self) -> bool:
        """Whether logic drives a clock, an asynchronous reset or the enable of a latch."""
        return any(
            circuit.source(net, inverters=True)[0] not in circuit.inputs
            for circuit in filter(None, [self.circuits.design, *self.circuits.references])
            for register in circuit.registers
            for net in (register.clock, register.load)
            if isinstance(net, int)
        )

    @cached_property
    def doubts(self) -> list[Diagnostic]:
        """Why a proof about the circuits might not hold for the sources."""
        circuits = filter(None, [self.circuits.design, *self.circuits.references])
        synchronous = not self.can_glitch and all(r.clock is not None for each in circuits for r in each.registers)
        sides = ((self.design, self.reference), (self.reference, self.design))
        return [each for subject, other in sides for each in doubts(subject, other, synchronous=synchronous)]

    def in_lockstep(self, seconds: float, *, hints: bool = True) -> bool:
        """Whether the two are proved to simulate alike and, with `hints`, to leave a synthesiser the same freedom.

        Inside a circuit a z would look like an x, so there is no such proof for a text that has one.
        """
        sides = (self.reference, self.design)
        if any(writes_z(each.code.text) for each in sides) or any(d.rule != "case-attribute" for d in self.doubts):
            return False
        if hints and attributed_cases(self.design.code.text) - attributed_cases(self.reference.code.text):
            return False  # Yosys does not show every way in which a new promise can be broken
        if self.has_steering_x():
            return False
        proved: list[Circuit] = []
        with suppress(Unmodelled):
            for read in (unfilled_circuit, synthesised_circuit)[: 1 + hints]:
                clean, edited = circuits = [read(each, self.drive.ports, self.limits) for each in sides]
                lockstep = self._locksteps.setdefault(read, Lockstep(clean, self.circuits.legal, self.drive))
                if circuits != proved and not lockstep.proves(edited, self.limits, seconds):
                    return False
                proved = circuits
            return True
        return False

    def has_steering_x(self) -> bool:
        """Whether an x of the reference that is no don't-care may be given a meaning, as `if (x)` is taken as false."""
        with suppress(Unmodelled):
            for each in self.circuits.references[:1]:
                if each not in self._steering:
                    self._steering[each] = not makes_no_x(each, self.limits) and (
                        can_turn_x_to_0(elaborate(self.reference.code.text, self.reference.top, {}))
                        or x_can_steer(each, self.circuits.legal, self.drive, self.limits)
                    )
                return self._steering[each]
        return True

    def hunt(self, seconds: float) -> Trial | None:
        """A run with a witness, from random runs that are made on the graph."""
        with suppress(Unmodelled):
            sides = (self.design, self.reference)
            design, reference = (unfilled_circuit(each, self.drive.ports, self.limits) for each in sides)
            if reference.registers:
                rows = Hunt(design, reference, self.circuits.legal, self.drive).simulated(self.limits, seconds)
                return trial if rows and (trial := self.run(rows)).witness else None
        return None

    @property
    def keeps_power_up(self) -> bool:
        """Whether random runs leave a register of the reference with no value."""
        return not self._reference_alone or bool(self._reference_alone.stuck())

    def beside(self, design: Subject, circuit: Circuit) -> "Pair":
        """The same reference and inputs, with another design."""
        other = copy(self)
        other.design, other.circuits = design, self.circuits._replace(design=circuit)
        vars(other).pop("doubts", None)
        return other

    def simulate(self, rows: Sequence[int]) -> Trial:
        """Run both on `rows`, once these are made legal."""
        return self.run(self.legalised(rows))

    def legalised(self, rows: Sequence[int]) -> Sequence[int]:
        return legalise(self.reference, self.drive, rows, self._monitor, self.limits) if self._monitor else rows

    def run(self, rows: Sequence[int], power_up: PowerUp | None = None) -> Trial:
        """Simulate both. The witness, if there is one, ends at the first difference.

        Given the design's `power_up` values, the reference starts at 0: no value that is compared depends on that.
        """
        starts, zeros = {}, {}
        if power_up is not None:
            registers = self.circuits.references[0].registers
            zeros = register_values(self.reference, {(r.variable, r.place): 0 for r in registers if r.initial == "x"})
            starts = register_values(self.design, power_up)
        expected = expect(self.reference, self.drive, rows, self._monitor, self.limits, zeros)
        actual = alone(self.design, self.drive, rows, self.limits, Setup(power_up=starts))
        witness = self._witness(rows, actual, expected, self.meant(rows, expected.rows), starts)
        return Trial(rows, actual, expected, witness)

    def expose(self, designs: Sequence[Subject], rows: Sequence[int]) -> list[Witness | None]:
        """A witness for each of these designs that `rows` tell from the reference. They share one run."""
        expected = expect(self.reference, self.drive, rows, self._monitor, self.limits, {})
        responses = respond(designs, self.drive, rows, self.limits)
        meant = tee(self.meant(rows, expected.rows), len(designs))
        return [self._witness(rows, got, expected, wanted, {}) for got, wanted in zip(responses, meant, strict=True)]

    def _witness(
        self, rows: Sequence[int], actual: Response, expected: Response, meant: Iterable[str], starts: dict[str, str]
    ) -> Witness | None:
        """`meant` is slow to work out, so it is read no further than the last step that looks wrong."""
        unlike = list(compress(count(), map(ne, actual.rows, expected.rows)))
        last = next((step for step in reversed(unlike) if differing(actual.rows, expected.rows, step)), -1)
        wanted: list[str] = []
        for step, row in enumerate(islice(meant, last + 1)):
            wanted.append(row)
            if row != actual.rows[step] and (places := differing(actual.rows, wanted, step)):
                names = tuple(dict.fromkeys(pins(self.drive.outputs)[place][0] for place in places))
                return Witness(tuple(steps(self.drive, rows, actual.rows, wanted)), names, starts)
        return None

    def undefined(self, trial: Trial) -> list[tuple[str, bool]]:
        """Outputs that end as an x which neither the author nor power-up explains, and whether the design's do too."""
        if not len(trial.rows) == len(trial.actual.rows) == len(trial.expected.rows) or not self._reference_alone:
            return []
        *_, mask = self._reference_alone.masks(trial.rows, self.limits)
        last = zip(pins(self.drive.outputs), mask, trial.expected.rows[-1], trial.actual.rows[-1], strict=True)
        return [
            (name, got == wanted) for (name, _), compared, wanted, got in last if compared == "1" and wanted in "xz"
        ]

    def meant(self, rows: Sequence[int], expected: Sequence[str]) -> Iterator[str]:
        """With an x for all that is not compared: a simulator takes `if (x)` as false, and so hides some of them."""
        if not expected or not self._reference_alone:
            yield from expected
            return
        for row, mask in zip(expected, self._reference_alone.masks(rows[: len(expected)], self.limits), strict=False):
            yield "".join(bit if on == "1" else "x" for bit, on in zip(row, mask, strict=True)) if "0" in mask else row

    @cached_property
    def _reference_alone(self) -> Miter | None:
        try:
            return Miter(Circuits(None, self.circuits.references), self.drive) if self.circuits.references else None
        except Unmodelled:
            return None
