"""What timing and area need from a Liberty file: cells, pin loads and lookup tables."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import NamedTuple

from gatewright.core.errors import InputError
from gatewright.core.templates import render

_TOKEN = re.compile(r'/\*.*?\*/|//[^\n]*|("[^"]*"|[(){}:;\n]|[^\s(){}:;,"\\]+)|\\\s*\n', re.DOTALL)
_SCALES = {"ps": 1e-3, "ns": 1, "us": 1e3, "ff": 1, "pf": 1e3}  # to ns and to fF
_BUILT_IN = "gatewright"
_FO4 = 0.05  # ns in the built-in library
_SECOND_AXIS = ("total_output_net_capacitance", "related_pin_transition")


class Table(NamedTuple):
    """By the slew at a pin, and then by the load or, for a setup time, the slew of the clock."""

    first: list[float]
    second: list[float]
    rows: list[list[float]]

    def at(self, first: float, second: float) -> float:
        """Linear between the points, and beyond them."""
        (top, bottom, down), (left, right, across) = _between(self.first, first), _between(self.second, second)
        upper, lower = (row[left] + (row[right] - row[left]) * across for row in (self.rows[top], self.rows[bottom]))
        return upper + (lower - upper) * down


class Arc(NamedTuple):
    pin: str
    related: str
    kind: str  # Liberty's timing_type
    sense: str
    tables: dict[str, Table]


class Gate(NamedTuple):
    area: float
    loads: dict[str, tuple[float, float]]  # of each input, rising and falling
    outputs: tuple[str, ...]
    arcs: tuple[Arc, ...]
    stores: bool
    usable: bool

    @property
    def repeats(self) -> bool:
        """Whether it is a buffer or an inverter."""
        return len(self.loads) == len(self.outputs) == len(self.arcs) == 1 and self.arcs[0].kind == "combinational"


class Library(NamedTuple):
    name: str
    gates: dict[str, Gate]
    driver: str  # the smallest buffer, which drives each input port
    femtofarads: float  # in the unit of capacitance
    time: float  # `delay_unit`s in the unit of time
    area_unit: str
    delay_unit: str

    @property
    def port_load(self) -> float:
        """On each output port: four inputs of the smallest buffer."""
        return 4 * max(map(max, self.gates[self.driver].loads.values()))


@cache
def built_in() -> str:
    return render("checks/measure/templates/cells.lib.j2", name=_BUILT_IN, tau=_FO4 / 5)


@lru_cache(maxsize=4)
def read_library(text: str) -> Library:
    """Raises InputError."""
    try:
        root = next(_parse(text).named("library"))
        templates = {each.name: each for each in root.named("lu_table_template")}
        gates = {each.name: _gate(each, templates) for each in root.named("cell")}
        count, unit = root.values.get("capacitive_load_unit", ["1", "pf"])
        time = root.text("time_unit", "1ns").lower()
        femtofarads, nanoseconds = float(count) * _SCALES[unit.lower()], float(time[:-2]) * _SCALES[time[-2:]]
    except (StopIteration, LookupError, ValueError):
        raise InputError("this is not a whole Liberty file with lookup tables for its delays") from None
    buffers = [name for name, gate in gates.items() if gate.usable and gate.repeats and gate.arcs[0].sense[0] == "p"]
    if not buffers or not all(re.fullmatch(r"[\w$.-]+", name) for name in gates):
        raise InputError("the library needs plain names for its cells, and a buffer with timing tables")
    driver = min(buffers, key=lambda name: (gates[name].area, name))
    if root.name == _BUILT_IN:
        return Library(root.name, gates, driver, femtofarads, nanoseconds / _FO4, "NAND2", "FO4")
    return Library(root.name, gates, driver, femtofarads, nanoseconds, "um2", "ns")


@dataclass
class _Group:
    kind: str = ""
    names: list[str] = field(default_factory=list)
    values: dict[str, list[str]] = field(default_factory=dict)
    groups: list["_Group"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.names[0]

    def named(self, *kinds: str) -> Iterator["_Group"]:
        return (each for each in self.groups if each.kind in kinds)

    def text(self, name: str, default: str = "") -> str:
        return self.values.get(name, [default])[0]


def _parse(text: str) -> _Group:
    """A statement ends at a semicolon or, if it is complete, at the end of its line."""
    path, words, depth = [_Group()], list[str](), 0
    last: list[str] = []  # the statement before, which heads a group whose brace has a line of its own
    for token in filter(None, _TOKEN.findall(text)):
        if token == "{":
            kind, *names = words or last
            path[-1].groups.append(group := _Group(kind, names))
            path.append(group)
            words = []
        elif token in ";}" or (token == "\n" and not depth):
            if words:
                path[-1].values[words[0]], last, words = words[1:], words, []
            if token == "}":
                path.pop()
        elif token in "()":
            depth += 1 if token == "(" else -1
        elif token not in ":\n":
            words.append(token.strip('"'))
    (root,) = path
    return root


def _gate(cell: _Group, templates: dict[str, _Group]) -> Gate:
    pins = [(name, pin) for pin in cell.named("pin") for name in pin.names]
    inputs = [(name, pin) for name, pin in pins if pin.text("direction") == "input"]
    arcs = (
        Arc(name, related, each.text("timing_type", "combinational"), each.text("timing_sense", "non_unate"), tables)
        for name, pin in pins
        for each in pin.named("timing")
        if (tables := {table.kind: _table(table, templates) for table in each.groups if "values" in table.values})
        for related in each.text("related_pin").split()
    )
    return Gate(
        area=float(cell.text("area", "0")),
        loads={name: (_load(pin, "rise"), _load(pin, "fall")) for name, pin in inputs},
        outputs=tuple(name for name, pin in pins if pin.text("direction") == "output"),
        arcs=tuple(arcs),
        stores=any(cell.named("ff", "latch")),
        usable=cell.text("dont_use") != "true",
    )


def _load(pin: _Group, edge: str) -> float:
    """The most that it can be."""
    names = (f"{edge}_capacitance_range", f"{edge}_capacitance", "capacitance")
    return float(next((pin.values[name][-1] for name in names if name in pin.values), 0))


def _table(table: _Group, templates: dict[str, _Group]) -> Table:
    template = templates.get(table.name, _Group())
    first, second = (_numbers(table.text(axis, template.text(axis, "0"))) for axis in ("index_1", "index_2"))
    values = _numbers(",".join(table.values["values"]))
    rows = [[values[row * len(second) + column] for column in range(len(second))] for row in range(len(first))]
    if template.text("variable_1") in _SECOND_AXIS:
        return Table(second, first, [list(column) for column in zip(*rows, strict=True)])
    return Table(first, second, rows)


def _numbers(text: str) -> list[float]:
    return [float(each) for each in text.replace(",", " ").replace("\\", " ").split()]


def _between(axis: list[float], value: float) -> tuple[int, int, float]:
    """The two nearest points, and how far `value` lies from one to the other."""
    if len(axis) == 1:
        return 0, 0, 0
    after = min(max(bisect_left(axis, value), 1), len(axis) - 1)
    return after - 1, after, (value - axis[after - 1]) / (axis[after] - axis[after - 1])
