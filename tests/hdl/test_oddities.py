import pytest

from gatewright.hdl.elaborate import Elaboration
from gatewright.hdl.scrutiny.oddities import oddities

DESIGN = """\
module flip(input [7:0] a, output [7:0] y);
  assign y = a ^ ~a[0];
endmodule
module top(input clk, input rst, input [7:0] d, output reg [7:0] p, q, r, output [7:0] y, output hit);
  localparam KEY = 7'h11;
  wire [7:0] turned, flipped;
  for (genvar i = 0; i < 8; i++)
    assign turned[i] = d[7 - i];
  flip u(turned, flipped);
  assign y = flipped & ~d;
  assign hit = d[7:1] == KEY;
  always @(posedge clk or posedge rst) if (rst) p <= 0; else p <= d >> 1;
  always @(posedge clk or posedge rst) if (rst) q <= 0; else q <= 8'd200;
  always @(posedge clk or posedge rst) if (rst) r <= 0; else r <= q;
endmodule
"""


def found(text, beside=""):
    design = Elaboration(f'{text}\n`line 1 "other.sv" 0\n{beside}', ["tb" if beside else "top"])
    top = next(each for each in design.instances if each.definition.name == "top")
    return {line: each for line, each in oddities(design, top, text).items() if each.weight > 0.3}


def test_plain_code_has_none():
    assert found(DESIGN) == {}


@pytest.mark.parametrize(
    ("right", "wrong", "line", "remark"),
    [
        ("i < 8", "i < 7", 7, "nothing drives 1 of the bits of 'turned'"),
        ("u(turned, flipped)", "u(flipped, turned)", 9, "'turned' has more than one driver"),
        ("& ~d", "& !d", 10, "a test gives one bit here, where there are 8"),
        ("d[7:1] ==", "d ==", 11, "8 bits are compared with 7"),
        ("d >> 1", "d > 1", 12, "a test gives one bit"),
        ("8'd200", "7'd200", 13, "too large"),
        (" or posedge rst) if (rst) r", ") if (rst) r", 14, "in 2 other blocks by an asynchronous reset"),
        ("posedge clk or posedge rst) if (rst) r", "negedge clk or posedge rst) if (rst) r", 14, "by its negedge"),
        ("else r <= q", "else r = q", 14, "'r' is assigned with `=` here"),
        ("else r <= q", "else p <= q", 12, "another block also writes 'p' on posedge clk"),
    ],
)
def test_a_slip_is_the_oddest_line(right, wrong, line, remark):
    odd = found(DESIGN.replace(right, wrong))
    assert max(odd, key=lambda each: odd[each].weight) == line
    assert remark in odd[line].remark


def test_a_pulse_that_lost_its_default_is_odd_where_that_would_stand():
    pulse = """\
module top(input clk, rst, a, b, output reg done);
  always @(posedge clk) if (rst) done <= 0; else begin
    done <= 1'b0;
    if (a) done <= 1;
    if (b) done <= 1'b1;
  end
endmodule
"""
    assert found(pulse) == {}
    assert list(found(pulse.replace("done <= 1'b0;", ""))) == [4]


def test_a_habit_weighs_less_than_a_single_case():
    once = DESIGN.replace("8'd200", "7'd200")
    assert found(once.replace("d >> 1", "7'd201"))[13].weight < found(once)[13].weight


def test_nothing_is_said_of_a_testbench():
    assert found(DESIGN, "module tb;\n  wire [7:0] secret = 2'd200;\n  top dut(.d(secret));\nendmodule\n") == {}
