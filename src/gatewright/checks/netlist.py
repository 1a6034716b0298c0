"""The one way to read a design into Yosys, and to get plain Verilog back out."""

import re
from collections.abc import Sequence

from pyslang.ast import ExpressionKind

from gatewright.core.contract import Parameters
from gatewright.core.evidence import Limits
from gatewright.core.record import Record, replace
from gatewright.core.source import Code
from gatewright.core.templates import render
from gatewright.hdl.elaborate import Elaboration
from gatewright.hdl.interface import describe, interface
from gatewright.hdl.scrutiny.dont_care import as_simulated
from gatewright.hdl.scrutiny.hazards import for_synthesis
from gatewright.hdl.syntax import find, outline, packages_of, rename_modules, specialise
from gatewright.hdl.unit import DESIGN, SourceError, join
from gatewright.hdl.wiring import Use
from gatewright.tools import yosys
from gatewright.tools.process import scratch


class Reading(Record, frozen=True):
    """The files to put in Yosys's folder, and the commands that read them."""

    files: dict[str, str | bytes]
    script: str


class NotLoweredError(Exception):
    """Why a design could not be turned into plain Verilog."""


def elaborate(text: str, top: str, parameters: Parameters, file: str = DESIGN) -> Elaboration:
    """The design alone. Raises SourceError if it lacks one of the parameters."""
    return Elaboration(join({file: specialised(text, top, parameters)}), [top])


def specialised(text: str, top: str, parameters: Parameters) -> str:
    try:
        return specialise(text, top, parameters)
    except KeyError as missing:
        raise SourceError(f"module '{top}' has no parameter {missing}") from None


def reading(
    design: Code,
    top: str,
    parameters: Parameters,
    *,
    file: str = DESIGN,
    obey_pragmas: bool = False,
    memories: bool = True,
    lenient: bool = False,
) -> Reading:
    """Unless `obey_pragmas`, Yosys also reads what `translate_off` hides, as a simulator does.

    Without `memories`, an array is a row of plain registers and a table is plain logic.
    `lenient` chooses Yosys's older reader.
    """
    if not re.fullmatch(r"[A-Za-z_][\w$]*", top):
        raise SourceError(f"the top module needs a plain name, not '{top}'")
    text = for_synthesis(specialised(design.text, top, parameters))
    elaborated = Elaboration(text, [top])
    standard = not lenient and not elaborated.errors
    keep_hierarchy = standard and not find(elaborated.root, ExpressionKind.HierarchicalValue)
    if not standard and not obey_pragmas:
        text = text.replace("/* synthesis translate_", "/* ")
    script = render(
        "checks/templates/read.ys.j2",
        top=top,
        file=file,
        standard=standard,
        keep_hierarchy=keep_hierarchy,
        obey_pragmas=obey_pragmas,
        memories=memories,
    )
    return Reading({**design.data, file: text}, script)


def lower(
    design: Code, uses: Sequence[Use], limits: Limits, *, gates: bool = False, keep: frozenset[str] = frozenset()
) -> str:
    """Plain Verilog that stands for the design in each of `uses`: word-level logic, or with `gates` its netlist.

    Packages named in `keep` are carried over. Raises NotLoweredError.
    """
    parts = [packages_of(design.text, keep)]
    for top in dict.fromkeys(use.module for use in uses):
        sets = [use.parameters for use in uses if use.module == top]
        variants = [interface(design.text, top, parameters) for parameters in sets]
        if any(variant is None or not all(port.width for port in variant.ports) for variant in variants):
            raise NotLoweredError(f"a port of '{top}' is an interface or an unpacked array")
        for index, parameters in enumerate(sets):
            text = _lower_one(design, top, parameters, limits, gates)
            parts.append(rename_modules(text, {top: f"{top}_lowered_{index}"}))
        parts.append(render("checks/templates/lowered.sv.j2", top=top, sets=sets, variants=variants))
    return "\n".join(parts)


def _lower_one(design: Code, top: str, parameters: Parameters, limits: Limits, gates: bool) -> str:
    if not gates:  # a `unique` case that breaks its promise must still take its first match
        design = replace(design, text=as_simulated(design.text, keep_hints=False))
    read = reading(design, top, parameters, obey_pragmas=gates)
    with scratch(read.files) as folder:
        done = yosys.run_script(
            folder, render("checks/templates/lower.ys.j2", read=read.script, top=top, gates=gates), limits
        )
        if not done.ok:
            cause = done.limit or "said: " + "".join(map(str, yosys.errors(done.output)[:1]))
            raise NotLoweredError(f"with {describe(parameters)}, Yosys {cause}")
        text = (folder / "lowered.sv").read_text()
    if cells := outline(text).undefined:
        raise NotLoweredError(f"Yosys has no Verilog form for {cells[0]}")
    return text
