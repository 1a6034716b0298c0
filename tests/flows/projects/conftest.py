import pytest

DESIGN = """\
module acc #(parameter W = 8) (input clk, rst, input [W-1:0] d, output logic [W-1:0] sum);
  always_ff @(posedge clk)
    if (rst) sum <= 0;
    else sum <= sum + d;
endmodule
"""
TESTBENCH = """\
module tb #(parameter W = 8);
  logic clk = 0, rst = 1;
  logic [W-1:0] d = 0, sum, total = 0;
  int steps = 3, most = 3;
  acc #(.W(W)) dut (.*);
  initial begin
    if ($value$plusargs("steps=%d", steps)) ;
    if ($value$plusargs("most=%d", most)) ;
    #1 clk = 1; #1 clk = 0; rst = 0;
    repeat (steps) begin
      d = $urandom_range(most);
      total += d;
      if (!$test$plusargs("quiet")) $display("drew %0d of %0d bits", d, W);
      #1 clk = 1; #1 clk = 0;
      if (sum !== total) $error("sum is %0d", sum);
    end
    $finish;
  end
endmodule
"""


@pytest.fixture
def acc(write):
    """Writes `acc.sv` and `tb.sv`. `acc(old, new)` then changes the design."""
    write("acc.sv", DESIGN), write("tb.sv", TESTBENCH)
    return lambda old="", new="", name="acc.sv": write(name, DESIGN.replace(old, new))
