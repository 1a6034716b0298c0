import pytest

import gatewright

DESIGN = """\
module flop(input clk, d, output reg q); always @(posedge clk) q <= d; endmodule
module cross_over(input a_clk, b_clk, d, output q);
  wire a, b;
  flop launch(a_clk, d, a), first(b_clk, a, b);
  {}
endmodule
"""


@pytest.mark.parametrize(
    ("last", "remark"),
    [("flop second(b_clk, b, q);", ""), ("assign q = b;", ", but the design has 1 clock crossing, 1 not synchronised")],
)
def test_only_an_unsynchronised_crossing_is_flagged(write, last, remark):
    testbench = """module tb; reg a = 0, b = 0; wire q; cross_over c(a, b, 1'b1, q);
    initial begin repeat (8) begin #1 a = !a; #1 b = !b; end if (q !== 1) $error("q"); end endmodule"""
    result = gatewright.check(write("d.v", DESIGN.format(last)), testbench=write("tb.v", testbench))
    assert result.summary == f"the testbench passes{remark}"
    [crossings] = [each for each in result.evidence if each.stage == "crossings"]
    assert [each.rule for each in crossings.diagnostics] == ["clock-crossing"] * bool(remark)


@pytest.mark.parametrize(
    ("code", "alarms"), [("{next[3], next[3:1] ^ next[2:0]}", 0), ("next ^ next >> 1", 0), ("next", 1)]
)
def test_a_pointer_may_cross_in_gray_code_however_that_is_written(write, code, alarms):
    design = write(
        "d.v",
        f"""module pointer(input a, b, output reg [3:0] y); reg [3:0] count, sent, x; wire [3:0] next = count + 1;
        always @(posedge a) begin count <= next; sent <= {code}; end
        always @(posedge b) {{y, x}} <= {{x, sent}}; endmodule""",
    )
    [crossings] = [each for each in gatewright.check(design, reference=design).evidence if each.stage == "crossings"]
    assert len(crossings.diagnostics) == alarms


@pytest.mark.parametrize(
    ("taken", "alarms"),
    [
        ("if (go) y <= x;", 0),
        ("y <= go ? x : 4'd5 + y;", 0),
        ("y <= x & {4{go}};", 0),
        ("y <= x + go;", 1),
        ("y <= x ^ go;", 1),
    ],
)
def test_a_synchronised_signal_guards_only_the_data_that_it_holds_back(write, taken, alarms):
    design = write(
        "d.v",
        f"""module m(input a, b, input [4:0] d, output reg [3:0] y); reg [3:0] x; reg sent, met, go;
        always @(posedge a) {{sent, x}} <= d;
        always @(posedge b) begin {{go, met}} <= {{met, sent}}; {taken} end endmodule""",
    )
    [crossings] = [each for each in gatewright.check(design, reference=design).evidence if each.stage == "crossings"]
    assert len(crossings.diagnostics) == alarms
