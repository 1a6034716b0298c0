"""How much of an FPGA a design takes."""

import json
from typing import NamedTuple

from gatewright.checks.base import Check
from gatewright.checks.measure.check import unmeasured
from gatewright.checks.netlist import reading
from gatewright.core.contract import Parameters
from gatewright.core.evidence import Evidence, Figure, Limits, Status
from gatewright.core.source import Code
from gatewright.core.templates import render
from gatewright.tools import yosys
from gatewright.tools.install import Package
from gatewright.tools.process import scratch

FIGURES = ("luts", "fpga_registers", "dsps", "rams")


class _Family(NamedTuple):
    command: str
    prefixes: tuple[tuple[str, ...], ...]  # of the cells that count toward each of `FIGURES`


FAMILIES = {
    "ice40": _Family("synth_ice40 -dsp", (("SB_LUT",), ("SB_DFF",), ("SB_MAC",), ("SB_RAM", "SB_SPRAM"))),
    "xilinx": _Family(
        "synth_xilinx -flatten -noiopad -nolutram -nosrl", (("LUT", "INV"), ("FD", "LD"), ("DSP",), ("RAMB",))
    ),
}


class MapToFpga(Check, frozen=True):
    stage = "fpga"

    design: Code
    top: str
    parameters: Parameters
    device: str  # one of `FAMILIES`

    def packages(self) -> tuple[Package, ...]:
        return (yosys.PACKAGE,)

    def run(self, limits: Limits) -> Evidence:
        read, family = reading(self.design, self.top, self.parameters, obey_pragmas=True), FAMILIES[self.device]
        script = render("checks/measure/templates/fpga.ys.j2", read=read.script, top=self.top, command=family.command)
        with scratch(read.files) as folder:
            if not (done := yosys.run_script(folder, script, limits)).ok:
                return unmeasured(self, done)
            cells = json.loads((folder / "statistics.json").read_text())["design"].get("num_cells_by_type", {})
        counts = [sum(count for kind, count in cells.items() if kind.startswith(each)) for each in family.prefixes]
        return self.evidence(
            Status.PASS,
            "{}: {} LUTs, {} registers, {} DSP blocks, {} block RAMs".format(self.device, *counts),
            figures={name: Figure(count, "cells") for name, count in zip(FIGURES, counts, strict=True)},
            engine="yosys",
        )
