import pytest

from gatewright.checks import tape
from gatewright.checks.simulate import Simulate
from gatewright.core.contract import VerdictRules
from gatewright.core.evidence import Limits
from gatewright.core.source import Code
from gatewright.hdl.benches.machine import find_machine

ORACLE = """
module golden(input clk, input [7:0] d, output reg [7:0] q = 0);
  reg [7:0] mirror = 0;
  always @(q) for (int i = 0; i < 8; i++) mirror[i] = q[7 - i];
  always @(posedge clk) begin repeat (2000) q <= 8'bx; q <= mirror + d; end
endmodule
module tb;
  reg clk = 0, stalled = 0; reg [7:0] d = 1; wire [7:0] want, got; int errors;
  golden good(.clk, .d, .q(want));
  unit dut(.clk, .d, .q(got));
  always #5 clk = ~clk;
  initial begin
    repeat (20) begin
      #9 stalled = got === 8'bz;
      #1 if (got !== want) errors++;
      d = d + 3 + stalled;
    end
    $display("Mismatches: %0d in 20 samples", errors);
    $finish;
  end
endmodule
"""
UNIT = """module unit(input clk, input [7:0] d, output [7:0] q);
  reg [7:0] r = 0;
  always @(posedge clk) r <= {r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7]} + d;
  %s
endmodule
"""


def test_a_slow_reference_is_played_back_unless_the_stimulus_changes(monkeypatch):
    tapes = []
    monkeypatch.setattr(tape, "find_machine", lambda oracle: tapes.append(oracle) or find_machine(oracle))

    def status(body):
        rules = VerdictRules("^Mismatches: 0 ", "^Mismatches: [1-9]")
        return Simulate(Code(UNIT % body), Code(ORACLE), rules=rules, engines=("icarus",)).run(Limits()).status

    def playing():
        return bool(tape.tape_for(tapes[0]).reel.files)

    assert (status("assign q = ~r;"), playing()) == ("fail", False)
    assert (status("assign q = r;"), playing()) == ("pass", True)
    assert (status("assign q = r | 0;"), playing()) == ("pass", True)
    assert (status("assign q = $time > 190 ? ~r : r;"), playing()) == ("fail", True)
    assert (status("assign q = r +;"), playing()) == ("fail", True)
    # This design is right too, but it makes the testbench choose other inputs.
    floating = "reg off = 0; initial begin #16 off = 1; #3 off <= 0; end assign q = off ? 8'bz : r;"
    assert (status(floating), playing()) == ("pass", False)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("q <= mirror + d", "q = mirror + d"),
        ("q <= mirror + d", "q <= #1 mirror + d"),
        ("q <= mirror + d", "q <= mirror + $random"),
        ("q <= mirror + d", "q <= mirror + tb.errors"),
        ("= q[7 - i]", "= d[7 - i]"),
        ("  always #5", "  always @(want) errors = errors;\n  always #5"),
        ("  always #5", "  wire same = got == want;\n  always @(negedge same) errors++;\n  always #5"),
        ("errors++", "errors += good.mirror"),
        ("  unit dut", "  golden again(.clk, .d, .q());\n  unit dut"),
    ],
)
def test_a_reference_that_a_recording_could_not_stand_for_is_left_alone(old, new):
    assert find_machine(ORACLE)
    assert old in ORACLE
    assert find_machine(ORACLE.replace(old, new)) is None
