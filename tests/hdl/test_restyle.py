import pytest

import gatewright
from gatewright.hdl.editing.restyle import deferred, reordered

DESIGN = """module m (input clk, a, input [3:0] b, output out, output [4:0] sum, output reg q);
  assign out = ~a;
  assign sum = (b + b) >> 1;
  always @(posedge clk) q <= out;
endmodule
"""
BENCH = """module tb; reg clk = 0, a; reg [3:0] b; wire out, q; wire [4:0] sum; m dut (.*);
  initial for (int i = 0; i < 32; i++) begin
    {a, b} = i; #1 clk = 1; #1 clk = 0;
    if ({out, sum, q} !== {~a, 1'b0, b, ~a}) $fatal;
  end
endmodule
"""


@pytest.mark.parametrize("rewritten", [reordered(DESIGN), deferred(DESIGN, "m")], ids=["reordered", "deferred"])
def test_a_rewrite_differs_and_does_the_same(write, rewritten):
    assert rewritten != DESIGN
    assert gatewright.check(write("m.sv", rewritten), testbench=write("tb.sv", BENCH)).status == "pass"
