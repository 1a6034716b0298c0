from hypothesis import given
from hypothesis import strategies as st

from gatewright.hdl.guard import guard
from gatewright.hdl.header import connections_of, header_of
from gatewright.hdl.interface import interface
from gatewright.hdl.lex import line_of, tokens
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.hdl.unit import SourceError, join, plain_unit

PIECES = ["a", "\\b//c ", " ", "\n", "// é $finish\n", "/* \n */", '"s\\"//é"', "8'hx", "(", ")", ",", ";", "$display"]
PIECES += ["$finish", "\\$stop ", "$fwrite", "$error", "$dumpvars", "$random"]
verilog = st.lists(st.sampled_from(PIECES), max_size=30).map(" ".join)


@given(verilog)
def test_plain_text_is_ascii_with_every_token_on_its_own_line(text):
    unit = plain_unit(join({"0.sv": text}), {"0.sv": "mine.sv"})
    plain = unit.code.text
    assert plain.isascii()
    assert [(token.kind, ("mine.sv", line_of(text, token.start))) for token in tokens(text)] == [
        (token.kind, unit.place(line_of(plain, token.start))) for token in tokens(plain)
    ]


@given(verilog)
def test_a_guarded_text_cannot_print_or_finish(text):
    text = plain_unit(join({"0.sv": text}), {"0.sv": ""}).code.text
    try:
        guarded = guard(text)
    except SourceError:
        return
    found = [token.name for token in tokens(guarded)]
    assert not {"$display", "$finish", "$stop", "$error", "$dumpvars", "$random"} & set(found)
    for index, name in enumerate(found):
        assert name not in ("$fdisplay", "$fwrite") or found[index + 1 : index + 3] == ["(", "0"]
    assert guarded.count("\n") == text.count("\n")


@given(verilog, st.lists(st.tuples(st.integers(0, 99), st.integers(0, 9), st.sampled_from(["", "x"]))))
def test_edits_keep_the_number_of_lines(text, places):
    edits = [Edit(start, start + length, new) for start, length, new in places]
    assert rewrite(text, edits).count("\n") == text.count("\n")


def test_parameters_of_any_kind_can_be_set():
    text = "module m #(W = 1, type T = bit) (input [W-1:0] a, output T y); endmodule"
    found = interface(text, "m", {"W": "5", "T": "logic signed [2:0]"})
    assert [(port.width, port.signed) for port in found.ports] == [(5, False), (3, True)]
    assert interface(text, "m", {"OTHER": "1"}) is None


def test_a_header_shows_nothing_but_the_interface():
    reference = """module golden (a, y); parameter W = 4, V = W; parameter SECRET = 3;
      input [V:1] a; output reg y = 1; always @* y = a == SECRET; endmodule"""
    assert header_of(reference, "golden", "top").split() == (
        [
            "module",
            "top",
            "(a,",
            "y);",
            "parameter",
            "W",
            "=",
            "4,",
            "V",
            "=",
            "W;",
            "input",
            "[V:1]",
            "a;",
            "output",
            "reg",
            "y",
            ";",
        ]
    )


def test_a_testbench_shows_only_its_connections():
    said = connections_of("module tb; reg [3:0] r; wire w; m #(.N(2)) u (.a(r), .y(w)); wire secret; endmodule", "m")
    assert "parameters N" in said
    assert "Port a, connected to 4 bit(s)" in said
    assert "secret" not in said
