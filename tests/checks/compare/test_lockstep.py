import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatewright.checks.compare.aig import Aig
from gatewright.checks.grade.harmless import Harmless, proved_in
from gatewright.checks.grade.sample import catalogue
from gatewright.checks.grade.screen import Screen, traces_of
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


def is_proved(before, after, design=HOLDER, hasty=False, **rules):
    start = design.index(before)
    edit = Edit(start, start + len(before), after)
    check = Harmless(Code(design), "top", {}, read_rules({"reset": ["rst"], **rules}), (edit,), hasty)
    return proved_in(check.run(Limits())) == [0]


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


def engine(draw):
    """Wide registers that are loaded before they are read, unless the draw has left a way round that."""
    pick = draw.choice
    return f"""module top (input clk, rst, go, input [15:0] d, output reg [15:0] q, output done);
  reg [1:0] state; reg [15:0] a, b;
  assign done = state == 2'd2 && {pick(["go", "a[0]"])};
  always @(posedge clk{pick(["", " or posedge rst"])})
    if (rst) begin state <= 2'd0; a <= 16'd0; b <= 16'd0; q <= 16'd0; end
    else case (state)
      2'd0: if (go) begin a <= d; b <= {pick(["~d", "~d", "b ^ d", "a"])}; state <= 2'd1; end
      2'd1: begin a <= a + b; if (d[0]) state <= 2'd2; end
      2'd2: begin q <= {pick(["a", "a & b", "a[d[4:0]]"])}; state <= 2'd0; end
      default: b <= 16'd1;
    endcase
endmodule
"""


@pytest.mark.parametrize("seed", range(3))
def test_of_a_designs_mutants_just_those_are_proved_that_simulation_does_not_expose(seed):
    design = engine(random.Random(seed))
    mutants = [each.edit for each in catalogue(design, ["top"], seed)]
    resets = [each for each in mutants if each.family == "reset"]
    edits = tuple(each.edit for each in dict.fromkeys([*resets[:5], *mutants[:3]]))
    given = Code(design), "top", {}, read_rules({"reset": ["rst"]}), edits
    proved, exposed = proved_in(Harmless(*given).run(Limits())), traces_of(Screen(*given).run(Limits()))
    assert set(proved) == set(range(len(edits))) - set(exposed)


def test_a_lost_reset_is_proved_harmless_without_solving_the_arithmetic_behind_it():
    design = """module top (input clk, rst, go, input [23:0] d, output reg [23:0] q);
      reg busy; reg [23:0] a;
      always @(posedge clk or posedge rst) if (rst) begin busy <= 0; a <= 0; q <= 0; end
        else if (busy) begin q <= q + (a ^ d) + a; busy <= go; end else if (go) begin a <= d; busy <= 1; end
    endmodule"""
    assert is_proved("a <= 0;", "", design)
    assert not is_proved("a <= 0;", "", design.replace("a <= d;", "if (d != 24'h5a5a5a) a <= d;"), hasty=True)


@given(st.integers(0, 10_000))
@settings(max_examples=60, derandomize=True, deadline=None)
def test_a_split_on_an_input_keeps_every_function(seed):
    draw, aig = random.Random(seed), Aig()
    nodes = [aig.latch(), *(aig.input() for _ in range(3))]
    for _ in range(12):
        nodes.append(aig.both(*(each ^ draw.getrandbits(1) for each in draw.sample(nodes, 2))))
    cone = aig.cone([*nodes[:4], *nodes[-3:], *aig.split(nodes[-3:], nodes[1])], cut=aig.next)
    values, _ = cone.step([0xAAAA, 0xCCCC, 0xF0F0, 0xFF00], [], 0xFFFF)
    assert values[4:7] == values[7:]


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
