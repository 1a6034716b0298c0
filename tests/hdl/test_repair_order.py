from gatewright.hdl.editing.repair_order import by_line, is_blunt, likeliest, narrowed

TABLE = "".join(f"  assign codes[{n}] = 8'd{n * 3};\n" for n in range(40))
DESIGN = f"""\
module m(input clk, rst, input [7:0] a, b, output reg y, output reg [7:0] sum);
  wire [7:0] codes [0:39];
  always @(posedge clk)
    if (rst) begin
      y <= 0;
    end else begin
      y <= a;
      sum <= codes[a] - b;
    end
{TABLE}endmodule
"""


def ordered(scores):
    suspicion = by_line(DESIGN, scores)
    return [narrowed(edit) for _, edit in likeliest({0: DESIGN}, lambda _, edit: suspicion(edit))]


def test_a_lone_operator_comes_before_a_table_of_constants_that_is_as_suspect():
    edits = [(each.line, each.after) for each in ordered(dict.fromkeys(range(3, 50), 1))]
    assert edits.index((8, "+")) < min(at for at, (line, _) in enumerate(edits) if line > 9)


def test_a_port_is_offered_the_width_of_what_is_copied_into_it():
    assert (1, "[7:0] y") in [(each.line, each.after) for each in ordered({7: 1})[:40]]


def test_an_initial_value_is_blunt_beside_the_reset_that_was_forgotten():
    edits = {each.after.strip(): each for each in ordered({4: 1})}
    assert is_blunt(edits["sum = 0"]) and not is_blunt(edits["sum <= 0;"])
