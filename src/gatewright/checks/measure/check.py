"""The check: map a design to a library's cells, time it, and trace what costs most back to the source."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import json

from gatewright.checks.base import Check
from gatewright.checks.graph import Graph, Net, read_graph
from gatewright.checks.measure.liberty import Library, built_in, read_library
from gatewright.checks.measure.recipes import FRONTS, MAPPERS, Recipe
from gatewright.checks.measure.timing import Path, Place, Timing, Untimed
from gatewright.checks.netlist import reading
from gatewright.core.contract import Parameters
from gatewright.core.evidence import Cause, Evidence, Figure, Limits, Status
from gatewright.core.record import Record
from gatewright.core.source import Code
from gatewright.core.templates import render
from gatewright.tools import yosys
from gatewright.tools.install import Package
from gatewright.tools.process import Completed, scratch

FIGURES = (
    *("area", "delay", "depth", "cells", "wires", "registers"),
    *("multipliers", "multiplier_bits", "adders", "adder_bits"),
)

_OPERATORS = {"multiplier": ("$mul",), "adder": ("$add", "$sub", "$neg")}
_LISTED = 8
_ARTIFACT = "profile.json"


class Load(Record, frozen=True):
    place: Place
    count: int


class Profile(Record, frozen=True):
    """Where the area and the delay go, costliest first. Lines are those of the preprocessed design."""

    paths: tuple[Path, ...] = ()  # one for each register or port at which some end
    fan_outs: tuple[Load, ...] = ()
    registers: tuple[Load, ...] = ()  # the bits that synthesis kept of each
    lines: tuple[tuple[int, int], ...] = ()  # a line, and the generic gates that it makes
    cells: tuple[tuple[str, int, float], ...] = ()  # a library cell, how many, and their area
    operators: tuple[tuple[str, int], ...] = ()  # such as ("mul_16", 2): the kind and the widest operand or result
    register_area: float = 0


class Measure(Check, frozen=True):
    """It passes only if every cell is one of the library's, so that nothing is counted as free. See `profile_of`."""

    stage = "measure"

    design: Code
    top: str
    parameters: Parameters = {}
    liberty: str | None = None  # its text, which `read_library` has accepted
    recipe: Recipe = Recipe()

    def packages(self) -> tuple[Package, ...]:
        return (yosys.PACKAGE,)

    def files(self, *, figures: bool = False) -> dict[str, str | bytes]:
        """All that Yosys needs to run `recipe.ys`."""
        read, liberty = reading(self.design, self.top, self.parameters, obey_pragmas=True), self.liberty or built_in()
        front, mapper = FRONTS[self.recipe.front], MAPPERS[self.recipe.mapper]
        values = {"read": read.script, "top": self.top, "front": front, "mapper": mapper, "figures": figures}
        return {
            **read.files,
            "recipe.ys": render("checks/measure/templates/recipe.ys.j2", **values),
            "cells.lib": liberty,
            "ports.txt": render("checks/measure/templates/ports.txt.j2", library=read_library(liberty)),
            **({"mapper.abc": f"{mapper}\n"} if mapper else {}),
        }

    def run(self, limits: Limits) -> Evidence:
        library = read_library(self.liberty or built_in())
        with scratch(self.files(figures=True)) as folder:
            if not (done := yosys.run_script(folder, "script recipe.ys\n", limits)).ok:
                return unmeasured(self, done)
            generic, mapped = (read_graph((folder / f"{n}.json").read_bytes(), self.top) for n in ("generic", "mapped"))
            operators = json.decode((folder / "operators.json").read_bytes())["design"].get("num_cells_by_type", {})
        try:
            return self._figures(library, generic, mapped, operators)
        except Untimed as reason:
            return self.evidence(Status.UNKNOWN, f"the design cannot be measured: {reason}", cause=Cause.UNSUPPORTED)

    def _figures(self, library: Library, generic: Graph, mapped: Graph, operators: dict[str, int]) -> Evidence:
        cells = Counter(cell.type for cell in mapped.cells.values())
        if "$_TBUF_" in cells:
            raise Untimed("it has a tri-state driver; make the top a module below the pads")
        if foreign := sorted(cells.keys() - library.gates.keys()):
            raise Untimed(f"'{foreign[0].partition('$')[0] or foreign[0]}' is not a cell of the library")
        registers = _registers(generic, mapped, library)
        paths = Timing(mapped, library, registers).paths()
        areas = sorted(((kind, n, round(n * library.gates[kind].area, 2)) for kind, n in cells.items()), key=_by_last)
        stores = [(count, area) for kind, count, area in areas if library.gates[kind].stores]
        figures = {
            "area": Figure(round(sum(area for *_, area in areas), 2), library.area_unit),
            "delay": Figure(paths[0].delay if paths else 0, library.delay_unit),
            "depth": Figure(max((path.gates for path in paths), default=0), "gates"),
            "cells": Figure(len(generic.cells), "generic cells"),
            "wires": Figure(len(generic.drivers.keys() | generic.port_nets("input").keys()), "bits"),
            "registers": Figure(sum(count for count, _ in stores), "bits"),
            **dict(_arithmetic(operators)),
        }
        lines = Counter(cell.line for cell in generic.cells.values() if cell.line and "Q" not in cell.connections)
        bits = Counter(Place(place.name.partition("[")[0], place.line) for place in registers.values())
        profile = Profile(
            paths=tuple(islice(_distinct(paths), _LISTED)),
            fan_outs=_fan_outs(generic),
            registers=tuple(Load(*each) for each in bits.most_common(3 * _LISTED)),
            lines=tuple((line, count) for line, count in lines.most_common(_LISTED) if line),
            cells=tuple(areas[:_LISTED]),
            operators=tuple((kind[1:], n) for kind, n in operators.items() if kind.rpartition("_")[2].isdigit()),
            register_area=round(sum(area for _, area in stores), 2),
        )
        area, delay = figures["area"], figures["delay"]
        summary = f"area {area.value:g} {area.unit}, delay {delay.value:.4g} {delay.unit}"
        artifacts = {_ARTIFACT: json.encode(profile).decode()}
        return self.evidence(Status.PASS, summary, figures=figures, artifacts=artifacts, engine="yosys")


def profile_of(evidence: Evidence) -> Profile:
    return json.decode(evidence.artifacts[_ARTIFACT], type=Profile)


def unmeasured(check: Check, done: Completed) -> Evidence:
    errors = yosys.errors(done.output)
    if done.limit or not errors:
        return check.evidence(Status.UNKNOWN, f"Yosys {done.limit or 'crashed'}", cause=Cause.LIMIT, engine="yosys")
    summary = f"the design cannot be synthesised: {errors[0].message}"
    return check.evidence(Status.FAIL, summary, cause=Cause.UNSYNTHESISABLE, diagnostics=errors, engine="yosys")


def _by_last(row: tuple[str, int, float]) -> float:
    return -row[-1]


def _registers(generic: Graph, mapped: Graph, library: Library) -> dict[Net, Place]:
    """A cell keeps its name when it is mapped, even if its output is then the register's inverse."""
    places = {}
    for name, cell in mapped.cells.items():
        gate, before = library.gates[cell.type], generic.cells.get(name)
        for net in (net for pin in gate.outputs if gate.stores for net in cell.connections.get(pin, ())):
            bit = generic.names.get(before.connections["Q"][0]) if before else mapped.names.get(net)
            places[net] = Place(str(bit or "a register"), (before or cell).line)
    return places


def _distinct(paths: Iterable[Path]) -> Iterator[Path]:
    seen = set()
    for path in paths:
        if (end := path.end.name.rpartition("[")[0] or path.end.name) not in seen:
            seen.add(end)
            yield path


def _fan_outs(generic: Graph) -> tuple[Load, ...]:
    """Before mapping, which hides them behind buffers and loses their names. Clocks and resets are left out."""
    loads = Counter(
        net
        for cell in generic.cells.values()
        for pin, nets in cell.connections.items()
        if cell.port_directions.get(pin) == "input" and not ("Q" in cell.connections and pin in "CRS")
        for net in nets
        if isinstance(net, int)
    )
    lines = {net: cell.line for net, cell in generic.drivers.items()}
    known = ((net, count) for net, count in loads.most_common() if net in generic.names or lines.get(net))
    return tuple(
        Load(Place(str(generic.names.get(net, "logic")), lines.get(net)), count)
        for net, count in islice(known, _LISTED)
    )


def _arithmetic(operators: dict[str, int]) -> Iterator[tuple[str, Figure]]:
    sized = [(*name.rpartition("_")[::2], count) for name, count in operators.items()]
    for name, kinds in _OPERATORS.items():
        found = [(int(width), count) for kind, width, count in sized if kind in kinds]
        yield f"{name}s", Figure(sum(count for _, count in found), "operators")
        yield f"{name}_bits", Figure(sum(width * count for width, count in found), "bits")
