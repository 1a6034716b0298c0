"""Run the commands on real projects, as they are and with one line changed in a copy.

Usage: python benchmarks/projects.py FOLDER [--only REGEX]

FOLDER holds checkouts named aes, picorv32, sha256, uart and verilog-axis. The last one's tests import cocotb-test and
cocotbext-axi. Each row starts from an empty ledger, with one job and otherwise the defaults.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

# It adds up 20 to 1 through memory, and then writes the word that picorv32's testbench takes for success.
FIRMWARE = """00000093 01400113 002080b3 3e102e23 3fc02083 fff10113 fe0118e3
075bd1b7 c4318193 001181b3 20000237 00322023 00100073"""
ON_FAULT = ("trace", "fix", "equiv")


class Project(NamedTuple):
    files: str  # patterns
    testbench: str
    faulty: str  # the file in which the first `right` becomes `wrong`
    right: str
    wrong: str
    options: str = ""
    top: str = ""


PROJECTS = {
    "verilog-axis": Project(
        "rtl/axis_register.v",
        "tb/axis_register/test_axis_register.py",
        "axis_register.v",
        "m_axis_tdata_reg <= temp_m_axis_tdata_reg",
        "m_axis_tdata_reg <= s_axis_tdata",
        "-P ID_ENABLE=1,DEST_ENABLE=1",
    ),
    "uart": Project("rtl/uart_rx.v", "test/tb_rx.v", "uart_rx.v", "bit_counter + 1'b1", "bit_counter + 2'd2"),
    "sha256": Project(
        "src/rtl/sha256_*.v", "src/tb/tb_sha256_core.v", "sha256_core.v", "d_reg + t1", "d_reg - t1", top="sha256_core"
    ),
    "aes": Project(
        "src/rtl/aes_*.v",
        "src/tb/tb_aes_core.v",
        "aes_encipher_block.v",
        "round_ctr_reg + 1'b1",
        "round_ctr_reg - 1'b1",
        top="aes_core",
    ),
    "picorv32": Project(
        "picorv32.v",
        "testbench.v",
        "picorv32.v",
        ": reg_op1 + reg_op2;\n\t\t\talu_eq =",
        ": reg_op1 | reg_op2;\n\t\t\talu_eq =",
        "-D COMPRESSED_ISA --plusarg +firmware=firmware.hex",
        "picorv32",
    ),
}
# Further edits for `equiv`, made wherever the text stands.
EDITS = {
    ("sha256", "rewrite"): ("(e_reg & f_reg) ^ ((~e_reg) & g_reg)", "g_reg ^ (e_reg & (f_reg ^ g_reg))"),
    ("aes", "rewrite"): ("gm3 = gm2(op) ^ op", "gm3 = (gm2(op) | op) & ~(gm2(op) & op)"),
    ("picorv32", "rewrite"): ("reg_op1 - reg_op2", "reg_op1 + ~reg_op2 + 32'd1"),
    ("picorv32", "lost carry"): ("reg_op1 + reg_op2;", "{reg_op1[31:12] + reg_op2[31:12], 12'(reg_op1 + reg_op2)};"),
}


def with_fault(project, files, work):
    """The files, with a changed copy in place of one, and the line that changed."""
    original = next(each for each in files if each.name == project.faulty)
    text, copy = original.read_text(), work / original.name
    copy.write_text(text.replace(project.right, project.wrong, 1))
    return [copy if each == original else each for each in files], text.count("\n", 0, text.index(project.right)) + 1


def row(name, command, edit, checkout, work):
    project = PROJECTS[name]
    files = sorted(checkout.glob(project.files))
    faulty, line = with_fault(project, files, work)
    (work / "firmware.hex").write_text("\n".join(FIRMWARE.split()))
    given = [f"--testbench={checkout / project.testbench}", *shlex.split(project.options)]
    given += {"fix": ["--model=none"], "grade": ["--mutants=30"]}.get(command, [])
    if command == "equiv":
        right, wrong = ("".join(each.read_text() for each in side) for side in (files, faulty))
        (work / "reference.v").write_text(right)
        (work / "design.v").write_text(right.replace(*EDITS[name, edit]) if edit else wrong)
        given, faulty = ["reference.v", *[f"--top={project.top}"] * bool(project.top)], ["design.v"]
    argv = [sys.executable, "-m", "gatewright", command, *(faulty if command in ON_FAULT else files), *given]
    started = sum(os.times()[2:4])
    found = json.loads(subprocess.run([*argv, "--json", "--jobs=1"], cwd=work, capture_output=True).stdout)
    seconds, said = sum(os.times()[2:4]) - started, f"{found['status']}: {found['summary']}"
    if command == "trace":
        places = [(Path(each["file"]).name, each["line"]) for each in found.get("suspects", [])]
        said = f"rank {places.index((project.faulty, line)) + 1}" if (project.faulty, line) in places else "no suspect"
    return f"{name} {command} {edit}: {seconds:.1f} CPU s: {said} {found.get('mutants') or found.get('diff') or ''}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="a pattern for 'PROJECT COMMAND'")
    given = parser.parse_args()
    rows = [(name, command, "") for name in PROJECTS for command in ("check", "grade", *ON_FAULT)]
    for name, command, edit in [*rows, *((name, "equiv", edit) for name, edit in EDITS)]:
        if re.search(given.only, f"{name} {command}"):
            with tempfile.TemporaryDirectory() as work:
                print(row(name, command, edit, given.folder.resolve() / name, Path(work)), flush=True)


if __name__ == "__main__":
    main()
