import pytest

from gatewright.hdl.neighbours import Neighbourhood


def around(parameter, body=""):
    text = f"module m #(parameter {parameter}) (output [7:0] y);\n{body}\nendmodule\n"
    return Neighbourhood(text, "m", {}, lambda parameters: True), text


@pytest.mark.parametrize(
    ("parameter", "values"),
    [
        ("P = 8", ["9", "7", "16", "4"]),
        ("[1:0] P = 3", ["2'd2", "2'd1"]),
        ("real P = 3.0", ["4.0", "1.5"]),
        ("int P [2] = '{2, 5}", ["'{3, 4}"]),
    ],
)
def test_each_kind_of_parameter_has_neighbours(parameter, values):
    assert [each["P"] for each in around(parameter)[0].nearest()] == values


@pytest.mark.parametrize(
    ("body", "values"),
    [
        ("assign y = P == 9 ? 1 : P > 32 ? 2 : 20 <= P ? 3 : P < 2;", ["9", "33", "20", "1"]),
        ("localparam ODD = 'hf; case (P) ODD, 6: assign y = 1; default: assign y = 0; endcase", ["15", "6"]),
        ("s #(.Q(P)) u(y); endmodule module s #(Q = 0) (output [7:0] y); assign y = Q != 12 && Q != 4;", ["12", "5"]),
        ('initial if (P > 100) $fatal(1, "too large");', []),
    ],
)
def test_each_test_of_a_parameter_is_turned_the_other_way(body, values):
    near, text = around("P = 4", body)
    assert sorted(each["P"] for each in near.named_in(text)) == sorted(values)
