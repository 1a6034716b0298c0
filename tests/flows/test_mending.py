import pytest

from gatewright.checks.checker import Checker
from gatewright.core.contract import Candidate, Contract
from gatewright.core.source import Source
from gatewright.flows.assess import Assessor
from gatewright.flows.repair.mending import mended

HEADER = "module pulse(input clk, input [3:0] d, output [3:0] q, output busy);"
SOUND = """\
// A comment that must stay.
module pulse(input clk, input [3:0] d, output reg [3:0] q, output busy);
  typedef enum reg [1:0] {IDLE = 2'd0, RUN, DONE} state_t;
  state_t state;
  integer i;
  assign busy = (state != IDLE);
  always @(posedge clk) begin
    integer n;
    q <= 4'b0000;
    case (state)
      IDLE: begin state <= RUN; n = 0; end
      default: state <= IDLE;
    endcase
    if (d[0]) begin
      for (i = 0; i < 2; i = i + 1) q[2*i +: 2] <= d[1:0];
    end else begin
      q <= d;
    end
  end
endmodule
"""


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("q <= d;", "q <= d"),
        ("(state != IDLE)", "(state != IDLE"),
        ("    endcase\n", ""),
        ("      q <= d;\n    end\n", "      q <= d;\n"),
        ("endmodule\n", ""),
        ("end else", "} else"),
        ("always", "alwyas"),
        ("assign", "asign"),
        ("integer i", "interger i"),
        ("assign busy =", "assign busy <="),
        ("4'b0000", "4\u2019b0000"),
        ("output reg [3:0] q", "output [3:0] q"),
        ("output reg [3:0] q", "output wire [3:0] q"),
        ("  integer i;\n", ""),
        ("case (state)", "case (stat)"),
        ("2'd0", "1'd0"),
        ("reg [1:0] {IDLE = 2'd0", "reg [0:0] {IDLE = 1'd0"),
        ("2*i +: 2", "2*i+1:2*i"),
        ("IDLE: begin state <= RUN; n = 0; end", "IDLE: state <= RUN; n = 0;"),
        ("    integer n;\n    q <= 4'b0000;\n", "    q <= 4'b0000;\n    integer n;\n"),
        ("module pulse", "module puls"),
        ("busy", "bsy"),
        ("input [3:0] d", "input [1:0] d"),
    ],
)
def test_a_slip_is_mended_into_what_was_meant(run, right, wrong):
    assessor = Assessor(Checker(run), Contract(header=Source("header.sv", HEADER)))
    found, reasons = mended(assessor, Candidate((Source("pulse.sv", SOUND.replace(right, wrong)),)))
    assert found.sources[0].text == SOUND
    assert len(reasons) == 1
