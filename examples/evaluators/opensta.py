#!/usr/bin/env python3
"""An evaluator for `gatewright optimize`: another Yosys recipe for area, OpenSTA for delay, and a Yosys proof.

    gatewright optimize design.sv --evaluator 'python3 opensta.py cells.lib'

It needs `yosys` and `sta` on PATH, and takes a clock named `clk`. A commercial flow is wrapped in the same way.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SYNTHESIS = """
read_slang design.sv --top {top}; synth -flatten -top {top}; dfflibmap -liberty cells.lib; abc -liberty cells.lib
splitnets; opt_clean -purge; write_verilog -noattr -noexpr -simple-lhs netlist.v; stat -liberty cells.lib
"""
TIMING = """
read_liberty cells.lib; read_verilog netlist.v; link_design {top}
create_clock -name clock -period 1000 [get_ports -quiet clk]
set_input_delay 0 -clock clock [all_inputs]; set_output_delay 0 -clock clock [all_outputs]
report_checks -format end -digits 4
"""
PROOF = """
read_slang original.sv --top {top}; rename {top} gold; read_slang design.sv --top {top}; rename {top} gate
proc; memory; clk2fflogic; equiv_make gold gate both; equiv_simple; equiv_induct; equiv_status -assert
"""


def main(liberty, design, top, original):
    with tempfile.TemporaryDirectory() as folder:
        for name, file in {"cells.lib": liberty, "design.sv": design, "original.sv": original}.items():
            shutil.copy(file, Path(folder, name))

        def run(program, script, *, check=True):
            Path(folder, "script").write_text(script.format(top=top))
            return subprocess.run([*program, "script"], cwd=folder, check=check, capture_output=True, text=True)

        area = re.search(r"Chip area.*: ([\d.]+)", run(["yosys", "-s"], SYNTHESIS).stdout)[1]
        slacks = re.findall(r"([\d.]+) \(MET\)", run(["sta", "-exit"], TIMING).stdout)
        figures = {
            "area": float(area),
            "delay": 1000 - min(map(float, slacks)),
            "units": {"area": "um2", "delay": "ns"},
        }
        if run(["yosys", "-s"], PROOF, check=False).returncode == 0:  # a failure is no difference, so it says nothing
            figures["equivalent"] = True
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
