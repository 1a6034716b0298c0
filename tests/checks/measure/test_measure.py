import re
import shutil
import subprocess

import pytest

from gatewright.checks.base import execute
from gatewright.checks.measure.check import Measure, profile_of
from gatewright.checks.measure.liberty import built_in, read_library
from gatewright.core.errors import InputError
from gatewright.core.evidence import Limits
from gatewright.core.source import Code
from gatewright.tools import install, yosys

ACCUMULATOR = """\
module m(input clk, input [7:0] a, output reg [7:0] total);
  reg [7:0] held;
  always @(posedge clk) held <= a;
  always @(posedge clk) total <= total + held;
endmodule
"""
TIMING = """
read_liberty cells.lib; read_verilog netlist.v; link_design m
create_clock -name clock -period 100 clk
set_input_delay 0 -clock clock a*; set_output_delay 0 -clock clock [all_outputs]
set_driving_cell -lib_cell {driver} a*; set_load {load} [all_outputs]
report_checks -format end -digits 4
"""


def measure(text, **options):
    return execute(Measure(Code(text), "m", **options), Limits())


def test_the_units_are_one_nand_gate_and_one_inverter_that_drives_four():
    library = read_library(built_in())
    assert library.gates["nand2_x1"].area == 1
    assert library.gates["inv_x1"].arcs[0].tables["cell_rise"].at(0, 4) * library.time == pytest.approx(1)


def test_a_path_between_registers_has_clock_to_output_and_setup():
    body = "reg p, q; always @(posedge clk) {p, q} <= {a, p}; assign y = !q;"
    found = measure(f"module m(input clk, a, output y); {body} endmodule")
    path = profile_of(found).paths[0]
    assert (path.start.name, path.end.name, path.gates, path.delay) == ("p", "q", 0, pytest.approx((10 + 1 + 5) / 5))


def test_the_slowest_path_and_the_costliest_line_are_traced_to_the_source():
    profile = profile_of(measure(ACCUMULATOR))
    assert (profile.paths[0].end.name[:6], profile.paths[0].end.line, profile.lines[0][0]) == ("total[", 4, 4)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (
            "(* blackbox *) module b(input a, output y); endmodule module m(input a, output y); b u(a, y); endmodule",
            "'b' is not a cell",
        ),
        ("module m(input a, b, output y); wire t = !(y & a); assign y = !(t & b); endmodule", "loop"),
    ],
)
def test_what_has_no_area_or_no_delay_is_not_measured(text, reason):
    found = measure(text)
    assert (found.status, found.figures) == ("unknown", {})
    assert reason in found.summary


def test_a_library_reads_the_same_in_another_layout():
    other = built_in().replace(" {\n", "\r\n/* a { comment */ {\r\n").replace(";\n", "\n").replace('", "', '", \\\n "')
    assert read_library(other) == read_library(built_in())


def test_a_library_that_is_cut_short_is_refused():
    with pytest.raises(InputError, match="not a whole Liberty file"):
        read_library(built_in()[:5000])


@pytest.mark.skipif(not shutil.which("sta"), reason="needs OpenSTA")
def test_the_delay_agrees_with_opensta_on_a_real_library(shared, write):
    liberty = next((shared / "data/liberty").glob("*.lib")).read_text()
    check, library = Measure(Code(ACCUMULATOR), "m", liberty=liberty), read_library(liberty)
    for name, text in check.files().items():
        write(name, text)
    subprocess.run([install.require(yosys.PACKAGE).program("yosys"), "-q", "-s", "recipe.ys"], check=True)
    write("cells.lib", re.sub(r"default_wire_load.*", "", liberty))
    script = write("timing.tcl", TIMING.format(driver=library.driver, load=library.port_load))
    report = subprocess.run(["sta", "-exit", script], capture_output=True, text=True).stdout
    slack = min(map(float, re.findall(r"([\d.]+) \(MET\)", report)))
    assert execute(check, Limits()).figures["delay"].value == pytest.approx(100 - slack, rel=0.02)
