"""Each rewrite here looks smaller, and must be refused unless it is the same design in every way."""

from pathlib import Path

import pytest

COUNTER = """\
module counter #(parameter N = 8) (input clk, input rst, output last);
  reg [$clog2(N)-1:0] n;
  assign last = n == N - 1;
  always @(posedge clk) n <= rst || last ? 0 : n + 1;
endmodule
"""
SAME = COUNTER.replace("n + 1", "1 + n")
GATE = "module m(input a, input b, input c, output y);\n  assign y = a & b | a & c;\nendmodule\n"
FACTORED = GATE.replace("a & b | a & c", "a & (b | c)")
CROSSING = """\
module m(input a, input b, input rst, output [2:0] seen);
  reg [2:0] count, sent, meta, stable;
  wire [2:0] next = count + 1;
  always @(posedge a, posedge rst) if (rst) {count, sent} <= 0; else {count, sent} <= {next, next ^ next >> 1};
  always @(posedge b, posedge rst) if (rst) {stable, meta} <= 0; else {stable, meta} <= {meta, sent};
  assign seen = {stable[2], ^stable[2:1], ^stable};
endmodule
"""
SYNCHRONISED = """\
module m(input clk, input a, input b, output y);
  reg a1, a2, b1, b2;
  always @(posedge clk) {a2, a1, b2, b1} <= {a1, a, b1, b};
  assign y = a2 & b2;
endmodule
"""
OPTIONAL = GATE.replace("  assign", "  wire t = a & b;\n`ifdef FAST\n  assign y = t;\n`else\n  assign").replace(
    "endmodule", "`endif\nendmodule"
)
MODAL = (
    'module m #(parameter MODE = "AND") (input a, b, output y);\n  assign y = MODE == "XOR" ? a ^ b : a & b;\nendmodule'
)
ENUMERATED = "package p; typedef enum {AND, XOR} op_t; endpackage\n" + MODAL.replace(
    'MODE = "AND"', "p::op_t MODE = p::AND"
).replace('"XOR"', "p::XOR")
PRODUCT = "module m(input [15:0] a, b, output [31:0] y);\n  assign y = a * b;\nendmodule\n"
SPLIT = PRODUCT.replace("a * b", "a * b[7:0] + (a[7:0] * b[15:8] << 8) + (a[15:8] * b[15:8] << 16)")
RELEASED = """\
module m(input clk, input rn, input d, output reg q);
  reg [1:0] r;
  always @(posedge clk, negedge rn) if (!rn) r <= 0; else r <= {r[0], 1'b1};
  always @(posedge clk, negedge r[1]) if (!r[1]) q <= 0; else q <= d;
endmodule
"""
SUM = "module m #(parameter W = 2) (input [W-1:0] a, output y);\n  assign y = ^a;\nendmodule\n"
MASKED = "module m #(parameter [7:0] K = 7) (input [7:0] a, output [7:0] y);\n  assign y = a & K;\nendmodule\n"
FLAGGED = (
    "module m #(parameter A = 0, B = 0, C = 0) (input a, output y);\n  assign y = a ^ (A && B && !C);\nendmodule\n"
)
PACKAGED = "package p; parameter K = 1; endpackage\n" + GATE.replace("a & c", "p::K & c")
CLOCKED = "module m(input clk, a, b, output reg q);\n  always @(posedge clk) q <= a & b;\nendmodule\n"
ASSERTING = GATE.replace("endmodule", "  always @(posedge c) assert (a || b);\nendmodule")


def changed(text, *pairs):
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize(
    ("original", "rewrite", "reason"),
    [
        (COUNTER, changed(COUNTER, "rst || last", "rst"), "(with N=9)"),
        (COUNTER, changed(SAME, "N = 8", "N = 4"), "parameter N is 4 but was 8"),
        (COUNTER, changed(SAME, "input clk, input rst", "input rst, input clk"), "order or signedness"),
        (COUNTER, changed(SAME, "] n;", "] n = 0;"), "initial value"),
        (MODAL, changed(MODAL, 'MODE == "XOR" ? a ^ b : ', ""), 'MODE="XOR"'),
        (RELEASED, changed(RELEASED, "r[1]) if (!r[1])", "rn) if (!rn)", "<= d", "<= d & r[1]"), "straight from 'rn'"),
        (ENUMERATED, changed(ENUMERATED, "MODE == p::XOR ? a ^ b : ", ""), "MODE=p::XOR"),
        (changed(SUM, "^a", "W == 7 ? |a : ^a"), SUM, "(with W=7)"),
        (SUM, changed(SUM, "^a", "W <= 8 ? ^a : ^a[W-1:1]"), "(with W=9)"),
        (SUM, changed(SUM, "^a", "^(32'(a))"), "(with W=33)"),
        (MASKED, changed(MASKED, "& K", "& K[3:0]"), "(with K=8'd248)"),
        (FLAGGED, changed(FLAGGED, " ^ (A && B && !C)", ""), "(with A=1, B=1)"),
        (PACKAGED, changed(PACKAGED, "p::K & ", ""), "drops every use of K"),
        (CLOCKED, changed(CLOCKED, "<=", "="), "so they race"),
        (ASSERTING, changed(ASSERTING, "a || b", "1"), "drops a check (assert a || b)"),
        (GATE, changed(GATE, "a & b | a & c", "a ? b | c : 1'bx"), "is x but should be 0"),
        (
            GATE,
            changed(FACTORED, "  assign", "`ifndef SYNTHESIS\n  assign", "endmodule", "`endif\nendmodule"),
            "`ifndef",
        ),
        (
            GATE,
            changed(
                FACTORED, "  assign", "// synopsys translate_off\nassign", ";\nend", ";\n// synopsys translate_on\nend"
            ),
            "pragma",
        ),
        (GATE, changed(FACTORED, "endmodule", "  always @(a) if (a === 1'bz) $finish;\nendmodule"), "$finish"),
        (changed(GATE, "  assign", "  (* keep *) wire t = a;\n  assign"), FACTORED, "drops the attribute keep"),
        (OPTIONAL, changed(OPTIONAL, "t = a & b", "t = b | c", "a & b | a & c", "a & t"), "with FAST toggled"),
        (
            CROSSING,
            changed(CROSSING, "next ^ next >> 1", "next ^ {1'b0, next[2], 1'b0}", "^stable}", "stable[0]}"),
            "in what crosses to another clock",
        ),
        (
            SYNCHRONISED,
            changed(SYNCHRONISED, "{a2, a1, b2, b1} <= {a1, a, b1, b}", "{a2, a1} <= {a1, a & b}", " & b2", ""),
            "it must stay so that 'a' reaches 'a1'",
        ),
    ],
    ids=lambda value: "" if "module" in value else value,
)
def test_a_rewrite_that_is_not_the_same_design_is_refused(offer, original, rewrite, reason):
    result, (step,) = offer(original, rewrite, flatter=True)
    assert reason in step.summary
    assert (result.status, result.unproved, Path(result.design).read_text()) == ("pass", None, original)


@pytest.mark.parametrize(
    ("header", "defines", "reason"),
    [
        ("", ["W=2"], "with W=3"),
        ("`ifdef BIG\n`define W 4\n`else\n`define W 2\n`endif", [], "with BIG toggled"),
    ],
)
def test_a_rewrite_must_hold_for_other_values_of_a_macro(offer, write, header, defines, reason):
    write("sizes.vh", header)
    original = '`include "sizes.vh"\nmodule m(input [`W-1:0] a, output y);\n  assign y = ^a;\nendmodule\n'
    result, (step,) = offer(original, changed(original, "^a", "^a[1:0]"), flatter=True, defines=defines)
    assert (result.diff, reason in step.summary) == (None, True)


def test_a_table_that_is_read_from_a_file_is_not_built_in(offer, write):
    write("t.hex", "1\n0\n")
    rom = 'module m(input a, output y);\n  reg t [0:1]; initial $readmemh("t.hex", t); assign y = t[a];\nendmodule\n'
    result, (step,) = offer(rom, "module m(input a, output y); assign y = !a; endmodule", flatter=True)
    assert (result.diff, step.summary.endswith("it drops a call of $readmemh")) == (None, True)


ADD = "module add(input [3:0] a, b, output [3:0] y);\n  assign y = a + b;\nendmodule\n"
STEP = "module step(input [3:0] a, output [3:0] y);\n  add u(a, 4'd1, y);\nendmodule\n"


def test_a_module_that_another_design_uses_is_left_alone(offer):
    other = "module other(input [3:0] a, b, output [3:0] y);\n  add u(a, b, y);\nendmodule\n"
    result, _ = offer(ADD + STEP + other, changed(ADD, "a + b", "a + 1"), flatter=True, top="step")
    assert (result.diff, "other designs use them: add." in Path("prompts/0").read_text()) == (None, True)


def test_the_summary_names_a_change_that_fits_only_this_design_or_needs_a_newer_language(offer, write):
    rewrite = changed(ADD, "a + b", "a + 1", "output", "output logic")
    result, _ = offer([write("old.v", ADD + STEP)], rewrite, flatter=True)
    assert result.summary.endswith("old.v now needs SystemVerilog; the change to add holds only for its use in step")
    assert "use no SystemVerilog" in Path("prompts/0").read_text()


def test_logic_beside_a_crossing_may_change(offer):
    result, _ = offer(CROSSING, changed(CROSSING, "^stable}", "stable[0] ^ stable[1] ^ stable[2]}"), flatter=True)
    assert result.diff


def test_a_module_is_proved_with_the_enumerated_value_that_its_instance_is_given(offer):
    above = "\nmodule top(input a, b, output y);\n  m #(p::XOR) u(a, b, y);\nendmodule\n"
    result, _ = offer(ENUMERATED + above, changed(ENUMERATED, "a ^ b", "b ^ a"), flatter=True, module="m")
    assert result.evidence[-1].summary.endswith("also with the default parameters")


def test_a_macro_that_the_named_module_defines_may_not_change_another(offer):
    inner = changed(GATE, "  assign", "`define K 1\n`ifdef OLD\n`define K 0\n`endif\n  assign")
    above = "module top(input a, b, c, output y, z);\n  m u(a, b, c, y);\n  assign z = a & `K;\nendmodule\n"
    rewrite = changed(inner, "`ifdef OLD\n", "", "`endif\n", "")
    result, (step,) = offer(inner + above, rewrite, flatter=True, module="m")
    assert (result.diff, step.summary.endswith("it also changes the module 'top'")) == (None, True)


def test_a_rewrite_cannot_put_its_own_module_in_place_of_a_librarys(offer, write):
    add = "module add(input [3:0] a, b, output [3:0] y);\n  assign y = a + b;\nendmodule\n"
    step = "module step(input [3:0] a, output [3:0] y);\n  add u(a, 4'd1, y);\nendmodule\n"
    top = "module top(input [3:0] a, b, output [3:0] y, z);\n  step u(a, y);\n  add v(a, b, z);\nendmodule\n"
    rewrite = changed(step, "add u", "add w") + changed(add, "a + b", "a + 1")
    result, _ = offer(step + top, rewrite, module="step", libraries=[write("add.sv", add)])
    assert (result.status, result.diff) == ("pass", None)


@pytest.mark.parametrize(("first", "then"), [("5000", "null"), ("5000", '"n/a"'), ("5000", "true"), ("null", "1")])
def test_an_evaluators_figure_is_never_compared_with_ours(offer, script, first, then):
    printed = (f"""echo '{{"area": {area}, "power": 1}}'""" for area in (first, then))
    evaluator = script("flow", '#!/bin/sh\ncmp -s "$1" "$3" && {} || {}'.format(*printed))
    result, (step,) = offer(GATE, FACTORED, goal="area", evaluator=evaluator)
    assert (result.diff, step.status, "did not give 'area'" in step.summary) == (None, "unknown", True)


def test_an_evaluator_stands_in_for_a_proof_out_of_reach_but_never_for_a_difference(offer, script):
    says = """#!/bin/sh\ncmp -s "$1" "$3"; echo "{\\"area\\": $((2 - $?)), \\"equivalent\\": true}"\n"""
    options = {"goal": "area", "evaluator": script("yes", says), "proof_timeout": 0.2}
    result, steps = offer(PRODUCT, changed(SPLIT, "<< 16", "<< 17"), SPLIT, **options)
    assert ([step.status for step in steps], Path(result.design).read_text()) == (["fail", "pass"], SPLIT)
    assert "proved equivalent by the evaluator" in result.summary


def test_a_black_box_does_not_count_as_free(offer):
    boxed = changed(GATE, "assign y = a & b | a & c;", "box u(a, b, c, y);")
    result, (step,) = offer(GATE, f"{boxed}module box(input a, b, c, output y);\nendmodule")
    assert step.status != "pass"
    assert (result.diff, result.after) == (None, result.before)


def test_a_proof_names_the_other_values_that_it_covers(offer):
    result, _ = offer(COUNTER, SAME, flatter=True)
    assert result.evidence[-1].summary.endswith("with N=8; also with N=9, with N=7, with N=16, with N=4")


def test_values_that_the_original_refuses_are_left_out(offer):
    guarded = changed(COUNTER, "  reg", "  initial if (N & N - 1) $finish;\n  reg")
    result, _ = offer(guarded, changed(guarded, "rst || last", "rst"), flatter=True)
    assert result.evidence[-1].summary.endswith("with N=8; also with N=16, with N=4")


def test_values_at_which_the_original_reads_outside_its_memory_are_left_out(offer):
    ring = """module m #(parameter N = 4) (input clk, rst, d, output q);
      reg [N-1:0] bits; reg [$clog2(N)-1:0] at;
      assign q = bits[at];
      always @(posedge clk) begin at <= rst ? 0 : at + 1; bits <= {bits, d}; end
    endmodule"""
    result, _ = offer(ring, changed(ring, "at + 1", "1 + at"), flatter=True)
    assert result.evidence[-1].summary.endswith("with N=4; also with N=2")


def test_with_no_proof_the_original_is_kept_and_the_rewrite_is_offered(offer):
    result, _ = offer(PRODUCT, SPLIT, flatter=True, proof_timeout=0.2)
    assert (Path(result.design).read_text(), Path(result.unproved).read_text()) == (PRODUCT, SPLIT)
    assert "unproved" in result.summary


@pytest.mark.parametrize("task", ["fp16_add", "axis_downsizer"])
def test_a_corner_case_bug_that_the_testbench_misses_is_never_delivered(offer, shared, task):
    folder = shared / "tasks" / task
    bug, weak = (folder / "bug3.sv").read_text(), folder / "weak_testbench.sv"
    result, (step,) = offer(folder / "reference.sv", bug, flatter=True, testbench=weak)
    assert "but should be" in step.summary
    assert (result.diff, result.unproved) == (None, None)
