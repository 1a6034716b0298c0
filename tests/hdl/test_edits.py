from hypothesis import given
from hypothesis import strategies as st

from gatewright.checks.grade.sample import catalogue
from gatewright.hdl.editing.catalogue import Family, small_edits
from gatewright.hdl.syntax import has_syntax_errors

MACHINE = """module m (input clk, rst_n, valid, ready, input signed [3:0] a, b, output reg [3:0] y);
  localparam IDLE = 0, BUSY = 1, DONE = 2;
  reg [1:0] state;
  wire [3:0] sum = a + b;
  wire [3:0] half = sum >>> 1;
  always @(posedge clk or negedge rst_n)
    if (!rst_n) state <= IDLE;
    else case (state)
      IDLE: if (valid && ready) state <= BUSY;
      BUSY: begin y <= a < 4'd7 ? half : sum; $display("%d", a + 1); state <= DONE; end
      DONE: state <= IDLE;
    endcase
endmodule
"""


def afters(text, **options):
    return {(edit.family, edit.diff(text)[1]) for edit in small_edits(text, **options)}


def test_every_family_is_offered_and_every_edit_parses_on_the_same_lines():
    edits = small_edits(MACHINE)
    assert {edit.family for edit in edits} == set(Family)
    for edit in edits:
        assert not has_syntax_errors(edit.apply(MACHINE))
        assert edit.apply(MACHINE).count("\n") == MACHINE.count("\n")


def test_edits_are_named_for_the_mistake():
    assert afters(MACHINE) >= {
        (Family.HANDSHAKE, "IDLE: if (valid) state <= BUSY;"),
        (Family.RESET, "always @(posedge clk)"),
        (Family.RESET, "if (!rst_n) state <= BUSY;"),
        (Family.CLOCK, "always @(negedge clk or negedge rst_n)"),
        (Family.TRANSITION, "DONE: state <= BUSY;"),
        (Family.WIDTH, "reg [0:0] state;"),
    }


def test_no_edit_makes_a_combinational_loop_or_touches_a_print():
    assert not any("= half" in after or "+ half" in after for _, after in afters(MACHINE, lines=[4]))
    assert all('$display("%d", a + 1);' in after for _, after in afters(MACHINE, lines=[10]))


def test_source_keeps_its_comments_macros_and_line_endings():
    text = '`include "/dev/zero"\r\n`define ONE \\\r\n 1\r\nmodule m(input a, output y);\r\n'
    text += "  assign y = /* é */ a & `ONE; // a & b\r\nendmodule\r\n"
    assert text.replace("a & `ONE", "a | `ONE") in [edit.apply(text) for edit in small_edits(text, [5])]


@given(st.integers(0, 1000), st.integers(1, 5))
def test_a_sample_is_stratified_and_outlasts_edits_elsewhere(seed, blank_lines):
    mutants = catalogue(MACHINE, ["m"], seed)
    assert {each.edit.family for each in mutants[: len(Family)]} == set(Family)
    moved = catalogue("\n" * blank_lines + MACHINE.replace(" <= ", "  <=  ") + "module unused; endmodule", ["m"], seed)
    assert [each.name.id for each in moved] == [each.name.id for each in mutants]
    assert len({each.name.id for each in mutants}) == len(mutants)
