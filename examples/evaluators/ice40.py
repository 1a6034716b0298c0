#!/usr/bin/env python3
"""An evaluator for `gatewright optimize`: area in LUTs and delay in LUT levels, from Yosys's iCE40 flow.

    gatewright optimize design.sv --evaluator 'python3 ice40.py'

It needs `yosys` on PATH. Gatewright adds the design's file, its top module and the original's file as arguments.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

design, top = Path(sys.argv[1]), sys.argv[2]
script = f"read_slang {design.name} --top {top}; synth_ice40 -nocarry; delete t:SB_DFF* t:SB_RAM*; stat; ltp"
log = subprocess.run(["yosys", "-p", script], cwd=design.parent, check=True, capture_output=True, text=True).stdout
luts, levels = re.findall(r"(\d+) +SB_LUT4", log) or [0], re.findall(r"length=(\d+)", log)
print(json.dumps({"area": int(luts[-1]), "delay": int(levels[-1]), "units": {"area": "LUTs", "delay": "levels"}}))
