import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatewright.checks.compare.aig import Aig
from gatewright.checks.grade.harmless import Harmless, proved_in
from gatewright.core.evidence import Limits
from gatewright.core.input_rules import read_rules
from gatewright.core.source import Code
from gatewright.hdl.rewrite import Edit

HOLDER = """module top (input clk, rst, put, take, input [7:0] d, output [7:0] q, output busy, output reg [1:0] turn);
  reg full; reg [7:0] word, ticks, table_ [0:2];
  assign q = full ? word ^ table_[turn] : 8'd0;
  assign busy = full && ticks != 8'd12;
  always @(posedge clk) begin
    if (put && !full) begin word <= d; table_[turn] <= d; end
    if (rst) begin full <= 0; turn <= 0; ticks <= 8'd0; end
    else begin
      full <= full ? !take : put;
      ticks <= full ? ticks + 8'd1 : 8'h0;
      case (turn) 0: turn <= 1; 1: turn <= 2; 2: turn <= 0; default: turn <= 2'd0; endcase
    end
  end
endmodule
"""


def is_proved(before, after, design=HOLDER, **rules):
    start = design.index(before)
    edit = Edit(start, start + len(before), after)
    return proved_in(
        Harmless(Code(design), "top", {}, read_rules({"reset": ["rst"], **rules}), (edit,)).run(Limits())
    ) == [0]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("put && !full", "!(!put || full)"),
        ("default: turn <= 2'd0;", "default: turn <= 2'd1;"),  # a state that is never reached
        ("ticks <= 8'd0;", ""),  # a register that differs only while nothing reads it
    ],
)
def test_an_edit_that_changes_no_output_is_proved(before, after):
    assert is_proved(before, after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("ticks + 8'd1", "ticks + 8'd2"),  # it shows some cycles after the registers part
        ("full <= 0;", ""),
        ("turn <= 0; ticks", "turn <= 1; ticks"),
        ("posedge clk", "negedge clk"),
        ("posedge clk", "posedge take"),
        ("posedge clk", "posedge clk or posedge rst"),
        (": 8'd0;", ": 8'bx;"),
        (": 8'd0;", ": 8'bz;"),
        ("table_[turn] :", "table_[turn] ^ table_[3] ^ table_[3] :"),  # an x does not cancel itself
        ("reg full;", "reg full; initial #9 full = 1;"),  # synthesis would not see it
    ],
)
def test_an_edit_that_can_change_an_output_is_not(before, after):
    assert not is_proved(before, after)


def test_an_edit_that_only_illegal_inputs_expose_is_proved_only_under_that_rule():
    assert is_proved("!take", "1'b1", hold=["take=0"])
    assert is_proved("!take", "1'b1", assume=["!take"])
    assert not is_proved("!take", "1'b1")


@given(st.integers(0, 10_000))
@settings(max_examples=60, derandomize=True, deadline=None)
def test_merged_latches_give_the_same_root_until_one_is_about_to_part(seed):
    draw, aig = random.Random(seed), Aig()
    latches = [aig.latch() for _ in range(4)]
    nodes = [*latches, aig.input(), aig.input()]
    for _ in range(10):
        nodes.append(aig.both(*(each ^ draw.getrandbits(1) for each in draw.sample(nodes, 2))))
    aig.next |= {latch: draw.choice(nodes[4:]) ^ draw.getrandbits(1) for latch in latches}
    whole, other = aig.cone([nodes[-1], *nodes[:6]]), Aig()
    root, parting = other.merge(whole, {latches[1]: latches[0]})
    inputs = range(2 * len(latches), 2 * len(latches) + 4, 2)  # they are made just after the three latches that stay
    merged = other.cone([root, parting[latches[1]], *inputs])
    states = [0] * len(whole.next), [0] * len(merged.next)
    for _ in range(12):
        row = [draw.getrandbits(1) for _ in inputs]
        ((wanted, *_), before), ((got, parts, *_), after) = whole.step(row, states[0]), merged.step(row, states[1])
        assert (got, parts) == (wanted, before[0] ^ before[1])
        if parts:
            break
        states = before, after
