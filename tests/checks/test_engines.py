"""Legal code that Icarus cannot run is not called wrong, and another engine rescues nothing that is."""

import pytest

import gatewright

TESTBENCH = """module tb;
  reg clk = 0; reg [3:0] a; wire [3:0] y; wire [5:0] wide;
  inc dut (clk, a, y);
  inc #(.W(6)) other (.clk, .a({2'b0, a}), .y(wide));
  initial begin
    for (int i = 0; i < 16; i++) begin
      a = i; #1 clk = 1; #1 clk = 0;
      assert (y === a + 4'd1 && wide === a + 6'd1);
    end
    $finish;
  end
endmodule"""


def design(body, more=""):
    header = "module inc #(parameter W = 4) (input clk, input [W-1:0] a, output logic [W-1:0] y);"
    return f"{more}\n{header}\nlogic [W-1:0] n;\n{body}\nalways_ff @(posedge clk) y <= n;\nendmodule\n"


def check(write, text, testbench=TESTBENCH, **options):
    return gatewright.check(write("d.sv", text), testbench=write("tb.sv", testbench), **options)


LEGAL = {
    "inside": design("assign n = a inside {[0:63]} ? a + 1 : 0;"),
    "unique_if": design("always_comb unique if (a[0]) n = a + 1; else n = a | 1;"),
    "break": design(
        "always_comb begin n = a;\nfor (int i = 0; i < W; i++) begin n[i] = !a[i]; if (!a[i]) break; end end"
    ),
    "struct_pattern": design("struct { logic [W-1:0] p, q; } s; assign s = '{p: a, q: 1}; assign n = s.p + s.q;"),
    "unpacked_port_by_typedef": design(
        "pair s; add u (a, s); assign n = s[0];",
        "typedef logic [7:0] pair [1]; module add (input [7:0] a, output pair s); always_comb s[0] = a + 1; endmodule",
    ),
    "interface_port": design(
        "link l (); assign l.v = a; add u (l, n);",
        "interface link; logic [7:0] v; endinterface\n"
        "module add (link l, output [7:0] s); assign s = l.v + 1; endmodule",
    ),
    "unpacked_port": design(
        "logic [7:0] s [1]; add u (a, s); assign n = s[0];",
        "module add (input [7:0] a, output logic [7:0] s [1]); always_comb s[0] = a + 1; endmodule",
    ),
}


@pytest.mark.parametrize("construct", LEGAL)
def test_legal_code_runs_lowered_for_each_parameter_set(write, construct):
    result = check(write, LEGAL[construct])
    assert (result.status, result.evidence[1].engine) == ("pass", "lowered"), result.summary


def test_a_lowered_unique_case_takes_its_first_match(write):
    body = "always_comb unique case (1'b1) a inside {3}: n = a; a[0], !a[0]: n = a + 1; default: n = a; endcase"
    assert check(write, design(body)).status == "fail"


def test_lowering_still_finds_the_bug(write):
    assert check(write, LEGAL["inside"].replace("[0:63]", "[1:63]")).status == "fail"


@pytest.mark.parametrize("stale", ["always @(clk) n = v;", "logic [7:0] t; always @(v) begin t <= v; n <= t; end"])
def test_lowering_does_not_hide_an_incomplete_sensitivity_list(write, stale):
    result = check(write, design(f"wire [7:0] v = a inside {{[0:63]}} ? a + 1 : 0; {stale}"))
    assert result.status == "unknown"
    assert "sensitivity" in [each.rule for each in result.evidence[1].diagnostics]


def test_a_mistake_beside_a_legal_construct_is_the_one_reported(write):
    result = check(write, design("assign n = a inside {1};\nassign n[0] = typo;"))
    assert result.status == "fail"
    assert "d.sv:5: use of undeclared identifier 'typo'" in result.summary


def test_icarus_alone_names_the_construct(write):
    result = check(write, LEGAL["inside"], simulator="icarus")
    assert result.status == "unknown"
    assert 'd.sv:4: "inside" expressions not supported' in result.summary


PLAIN = design("assign n = a + 1;")
NEEDS_VERILATOR = TESTBENCH.replace("a = i;", "if (i inside {99}) break; a = i;")


def test_a_testbench_that_icarus_cannot_run_is_not_called_broken(write, without_verilator):
    result = check(write, PLAIN, NEEDS_VERILATOR)
    assert result.status == "unknown"
    assert "--simulator verilator" in result.summary


def test_verilator_runs_what_icarus_cannot(write, with_verilator):
    results = [check(write, text, NEEDS_VERILATOR) for text in (PLAIN, PLAIN.replace("+ 1", "+ 2"))]
    assert [(each.status, each.evidence[1].engine) for each in results] == [
        ("pass", "verilator"),
        ("fail", "verilator"),
    ]


def test_thorough_agrees_on_a_sound_design(write, with_verilator):
    result = check(write, PLAIN, thorough=True)
    assert result.status == "pass"
    assert [(each.stage, each.status) for each in result.evidence[-2:]] == [("netlist", "pass"), ("verilator", "pass")]


def test_thorough_reports_a_netlist_that_disagrees(write, with_verilator):
    text = design("always @* begin n = a;\n// synthesis translate_off\nn = a + 1;\n// synthesis translate_on\nend")
    assert check(write, text).status == "pass"
    result = check(write, text, thorough=True)
    assert result.status == "unknown"
    assert "the synthesised netlist disagrees" in result.summary
