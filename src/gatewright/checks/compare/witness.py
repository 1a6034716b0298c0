"""A trace on which a design and its reference differ, as a table, a waveform and a testbench."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from pyslang.ast import SymbolKind
from pyslang.parsing import TokenKind

from gatewright.checks.compare.bench import STEP_NS, Subject, differing, starts
from gatewright.checks.compare.drive import Drive, pins, split
from gatewright.checks.compare.miter import PowerUp
from gatewright.core.contract import Parameters
from gatewright.core.record import Record
from gatewright.core.templates import render
from gatewright.hdl.elaborate import Elaboration
from gatewright.hdl.lex import tokens

_SHOWN_STEPS, _SHOWN_BITS = 14, 64
_WAVEFORM_STEPS, _WORTH_A_LOOP = 10_000, 8


class Step(Record, frozen=True):
    """Bits by port, once everything has settled."""

    inputs: dict[str, str]
    design: dict[str, str]
    reference: dict[str, str]  # with x for what is not compared


class Witness(Record, frozen=True):
    """What the simulator showed. The values at the ports are all that it tells of the reference."""

    steps: tuple[Step, ...]
    outputs: tuple[str, ...]  # those that differ in the last step
    power_up: dict[str, str] = {}  # the design's registers, if the difference needs them to start at these values
    parameters: Parameters = {}
    shortest: bool = False

    def sentence(self) -> str:
        last, name = self.steps[-1], self.outputs[0]
        got, wanted = last.design[name], last.reference[name]
        said = f"'{name}' is {spell(got)} but should be {spell(wanted)}"
        if len(got) > _SHOWN_BITS:
            place = differing([got], [wanted], 0)[-1]
            said = f"bit {len(got) - 1 - place} of '{name}' is {got[place]} but should be {wanted[place]}"
        if len(self.steps) > 1 or self.power_up:
            return f"{said} in step {len(self.steps) - 1}" + ", for some power-up values" * bool(self.power_up)
        given = ", ".join(f"{port}={spell(bits)}" for port, bits in last.inputs.items())
        return f"{said} for {given}" if 0 < len(given) <= 80 else said

    def table(self) -> list[str]:
        """A line for each port and a column for each step; of a long trace, the first two steps and the last."""
        numbers = range(len(self.steps))
        shown = numbers if len(numbers) <= _SHOWN_STEPS else [*numbers[:2], None, *numbers[3 - _SHOWN_STEPS :]]

        def line(title: str, scope: str, name: str) -> list[str]:
            return [title, *("..." if at is None else spell(getattr(self.steps[at], scope)[name]) for at in shown)]

        lines = [["step", *("..." if at is None else str(at) for at in shown)]]
        lines += [line(name, "inputs", name) for name in self.steps[0].inputs]
        lines += [line(f"{name} ({side})", side, name) for name in self.outputs for side in ("design", "reference")]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        table = ["  ".join([title.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]) for title, *cells in lines]
        values = [f"{name}={spell(bits)}" for name, bits in self.power_up.items()]
        return table + [f"at power-up: {', '.join(values[:8])}{', ...' * (len(values) > 8)}"] * bool(values)

    def waveform(self) -> str:
        """In the VCD format. Of a very long trace, the end."""
        scopes = Step.__struct_fields__
        signals = [(scope, name) for scope in scopes for name in getattr(self.steps[0], scope)]
        first = max(0, len(self.steps) - _WAVEFORM_STEPS)
        values = [[getattr(step, scope)[name] for scope, name in signals] for step in self.steps[first:]]
        template = "checks/compare/templates/witness.vcd.j2"
        return render(template, signals=signals, values=values, first=first, step_ns=STEP_NS)

    def testbench(self, drive: Drive, top: str) -> str:
        return render(
            "checks/compare/templates/witness.sv.j2",
            witness=self,
            drive=drive,
            top=top,
            identifier=_identifier,
            starts=starts(drive),
            loops=_loops([starts(drive), *(step.inputs for step in self.steps)]),
            step_ns=STEP_NS,
        )


def _loops(inputs: Sequence[dict[str, str]]) -> Iterator[tuple[int, Sequence[dict[str, str]]]]:
    """How often to repeat some steps, and their inputs after those of the step before. Steady cycles make one loop."""
    at = 1
    while at < len(inputs):
        end = at + 1
        while end < len(inputs) and inputs[end] == inputs[end - 2]:
            end += 1
        times = (end - at) // 2
        times, length = (times, 2) if times >= _WORTH_A_LOOP else (1, 1)
        yield times, inputs[at - 1 : at + length]
        at += times * length


def steps(drive: Drive, rows: Sequence[int], actual: Sequence[str], expected: Sequence[str]) -> Iterator[Step]:
    inputs, outputs, width = drive.inputs, drive.outputs, len(pins(drive.inputs))
    given, shown = cache(lambda row: split(inputs, f"{row:0{width}b}")), cache(partial(split, outputs))
    return map(Step, map(given, rows), map(shown, actual), map(shown, expected))


def register_values(design: Subject, power_up: PowerUp) -> dict[str, str]:
    """Bits by hierarchical name, with a name for each word of an array."""
    elaborated = Elaboration(design.code.text, [design.top])
    values = {}
    for variable in dict.fromkeys(variable for variable, _ in power_up):
        symbol = "$" not in variable and elaborated.instances[0].body.lookupName(variable)
        if not symbol or symbol.kind != SymbolKind.Variable:
            continue
        names, kind = [variable], symbol.type.canonicalType
        while kind.isUnpackedArray:
            left, right = kind.fixedRange.left, kind.fixedRange.right
            indexes = range(right, left + 1) if left >= right else range(right, left - 1, -1)
            names, kind = [f"{name}[{index}]" for name in names for index in indexes], kind.elementType.canonicalType
        for word, name in enumerate(names):
            places = range(word * kind.bitWidth, (word + 1) * kind.bitWidth)
            if any((variable, place) in power_up for place in places):
                values[name] = "".join(str(power_up.get((variable, place), "x")) for place in reversed(places))
    return values


def _identifier(name: str) -> str:
    return name if [token.kind for token in tokens(name)] == [TokenKind.Identifier] else f"\\{name} "


def spell(bits: str) -> str:
    """Hexadecimal, unless only some bits are x or z. Of a long number, the end."""
    if len(bits.lstrip("0")) > _SHOWN_BITS and bits.strip("x"):
        return f"...{spell(bits[-_SHOWN_BITS // 2 :])}"
    if set(bits) <= {"0", "1"}:
        return f"{int(bits, 2):x}" if int(bits, 2) < 10 else f"'h{int(bits, 2):x}"
    return bits[0] if len(set(bits)) == 1 else f"'b{bits}"
