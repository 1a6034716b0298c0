import json
from pathlib import Path

import pytest

import gatewright

TOP = "module top(input a, b, output y);\n  wire n;\n  NAND2 g(a, b, n);\n  assign y = ~n;\nendmodule\n"
CELLS = """\
`celldefine
module UNUSED(output reg y); initial force y = $urandom_range(1); endmodule
module INV(input a, output y); wire [1:0] wide = {a, a}; assign y = ~wide; endmodule
module NAND2(input a, b, output y); INV i(a & b, y); specify (a => y) = 1; endspecify endmodule
`endcelldefine
"""
TESTBENCH = """module tb; reg a, b; wire y; top t(a, b, y);
initial for (int i = 0; i < 4; i++) begin {a, b} = i; #5 if (y !== (a & b)) $error("y"); end endmodule"""


@pytest.fixture(autouse=True)
def files(write):
    write("top.v", TOP), write("vendor/cells.v", CELLS), write("tb.sv", TESTBENCH)


def test_only_the_cells_in_use_are_taken_and_none_is_linted():
    result = gatewright.check("top.v", libraries="vendor/cells.v", testbench="tb.sv")
    assert (result.status, result.evidence[0].summary, result.evidence[-1].status) == ("pass", "no warnings", "pass")


def test_a_folder_offers_files_named_for_their_modules(write):
    write("lib/NAND2.vl", '`include "op.vh"\nmodule NAND2(input a, b, output y); INV i(a `OP b, y); endmodule')
    write("lib/op.vh", "`define OP &")
    write("lib/INV.vl", "module INV(input a, output y); assign y = !a; endmodule")
    write("lib/top.vl", "module top(input a, b, output y); assign y = 0; endmodule")
    write("all.f", "-y lib +libext+.vl\ntop.v")
    assert gatewright.check(file_lists="all.f", testbench="tb.sv").status == "pass"


def test_the_design_s_own_module_stands_in_for_a_cell(write):
    write("inv.v", "module INV(input a, output y); assign y = a; endmodule")
    assert gatewright.check(["top.v", "inv.v"], libraries="vendor/cells.v", testbench="tb.sv").status == "fail"


def test_a_reference_uses_the_cells_too(write):
    write("plain.v", "module top(input a, b, output y); assign y = a & b; endmodule")
    assert gatewright.equiv("plain.v", "top.v", libraries="vendor/cells.v").basis == "proof"


def test_a_library_never_offers_the_reference(write):
    write("golden.v", "module golden(input a, b, output y); assign y = a & b; endmodule")
    write("top.v", "module top(input a, b, output y); golden g(a, b, y); endmodule")
    assert gatewright.check("top.v", libraries=".", reference="golden.v").status == "fail"


def test_a_package_may_be_listed_after_its_user(write):
    write("top.sv", "module top import z::*; (input a, b, output y); assign y = both(a, b); endmodule")
    write("z.sv", "package z; function automatic logic both(logic a, logic b); return a & b; endfunction endpackage")
    result = gatewright.check(["top.sv", "z.sv"], testbench="tb.sv")
    assert (result.status, result.evidence[1].engine) == ("pass", "icarus")


def test_no_fault_is_planted_in_a_cell():
    graded = gatewright.grade("top.v", libraries="vendor/cells.v", testbench="tb.sv")
    assert {each["file"] for each in json.loads(Path(graded.out, "mutants.json").read_text())} == {"top.v"}


def test_a_cell_may_read_its_vendor_s_global_module_and_draw_numbers_of_its_own(write):
    write("lib/glbl.v", "module glbl; reg GSR = 1; initial #2 GSR = 0; endmodule")
    write(
        "lib/NAND2.v",
        """module NAND2(input a, b, output y); reg [7:0] n; always @(a, b) n = $urandom_range(9, 4);
        assign y = glbl.GSR || n < 4 || n > 9 ? 1'bx : !(a & b); endmodule""",
    )
    first = 'initial begin #30; if ($urandom_range(1000) != 571) $error("another sequence"); end endmodule'
    write("tb.sv", TESTBENCH.replace("endmodule", first))
    assert gatewright.check("top.v", libraries="lib", testbench="tb.sv").status == "pass"
