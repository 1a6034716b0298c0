"""Designs that are built another way, which a solver alone does not prove in time."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gatewright
from gatewright.checks.compare.aig import Aig
from gatewright.checks.compare.exhaust import exhaust

DIVIDER = """\
module m(input clk, rst, go, input [15:0] n, d, output reg [15:0] quo, rem, output done);
  localparam [1:0] IDLE = 0, BUSY = 1, SIGN = 2, DONE = 3;
  reg [1:0] state; reg [15:0] den; reg [3:0] steps;
  wire [16:0] trial = {rem, quo[15]} - den;
  assign done = state == DONE;
  always @(posedge clk)
    if (rst) state <= IDLE;
    else case (state)
      IDLE: if (go) {state, quo, rem, den, steps} <= {BUSY, n, 16'd0, d, 4'd15};
      BUSY: begin
        {rem, quo} <= {trial[16] ? {rem[14:0], quo[15]} : trial[15:0], quo[14:0], !trial[16]};
        steps <= steps - 1;
        if (steps == 0) state <= SIGN;
      end
      SIGN: {state, quo} <= {DONE, -quo};
      DONE: state <= IDLE;
    endcase
endmodule
"""
RECODED = DIVIDER.replace("SIGN = 2, DONE = 3", "SIGN = 3, DONE = 2")
PRODUCT = "module m(input [9:0] a, b, output [19:0] y);\n  assign y = a * b;\nendmodule\n"
SPLIT = PRODUCT.replace("a * b", "a[4:0] * b + (a[9:5] * b << 5)")


@pytest.mark.parametrize(
    ("design", "reference", "status"),
    [
        (RECODED, DIVIDER, "pass"),
        (RECODED.replace("-quo", "quo == 16'h5a3c ? quo : -quo"), DIVIDER, "not pass"),
        (SPLIT, PRODUCT, "pass"),
    ],
    ids=["recoded states", "recoded states and a rare fault", "split multiplier"],
)
def test_a_restructured_design_is_proved_only_if_it_is_equal(write, design, reference, status):
    result = gatewright.equiv(write("a.sv", design), write("b.sv", reference), proof_timeout=1)
    assert (result.status == "pass") == (status == "pass")


@given(st.lists(st.integers(0, 1), min_size=2, max_size=17))
def test_exhausting_finds_the_one_input_that_matters(bits):
    aig = Aig()
    wanted = {aig.input(): bit for bit in bits}
    root = aig.any(literal ^ bit for literal, bit in wanted.items()) ^ 1
    assert exhaust(aig.cone([root])) == wanted
