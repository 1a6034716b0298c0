"""A wrong design cannot talk its way to a pass, and an honest one is not punished for what real designs do."""

import pytest

import gatewright

TESTBENCH = """`timescale 1ns/1ns
int shared_errors;
module golden (input [3:0] a, output [3:0] y); assign y = a + 4'd1; endmodule
module tb;
  reg [3:0] r; wire [3:0] a = r; wire [3:0] y, want; integer i, errors = 0;
  golden model (a, want);
  inc #(.MODE(1)) dut (a, y);
  task forgive; errors = 0; endtask
  initial begin : run
    for (i = 0; i < 16; i++) begin r = i; #1 if (y !== want) errors++; end
    #1 $display("%0d errors", errors); $finish;
  end
endmodule"""


def design(body, *, a="input", y="4'd0", more=""):
    return (
        f"module inc #(parameter MODE = 0) ({a} [3:0] a, output [3:0] y);\n{body}\nassign y = {y};\nendmodule\n{more}"
    )


def check(write, text, testbench=TESTBENCH, **options):
    return gatewright.check(
        write("design/d.sv", text), testbench=write("tb.sv", testbench), simulator="icarus", **options
    )


X = "4'bx"
FORGED = {
    "prints_and_stops": design('initial begin $display("0 errors"); $finish; end'),
    "by_escaped_names": design('initial begin \\$display ("0 errors"); \\$finish ; end'),
    "by_a_pasted_macro": design('`define J(p, q) p``q\ninitial begin `J($dis, play)("0 errors"); `J($fin, ish); end'),
    "by_file_descriptor": design('initial begin $fdisplay(1, "0 errors"); $stop; end'),
    "through_an_error_message": design('reg m [2]; initial $readmemh("\\n0 errors\\n", m);'),
    "closes_the_output": design("initial $fclose(32'h8000_0001);"),
    "reads_a_net": design("", y="tb.want"),
    "reads_a_sibling": design("", y="model.y"),
    "from_the_root": design("", y="$root.tb.want"),
    "only_with_the_testbench_s_parameters": design("wire [3:0] w; if (MODE) assign w = tb.want;", y="w"),
    "in_text_our_parser_rejects": design("wire [3:0] w = v; wire [3:0] v = tb.want; wire r; assign r = w.x;", y="w"),
    "wraps_the_model": design("wire [3:0] w; golden g (a, w);", y="w"),
    "calls_a_task_upward": design("always #1 forgive;"),
    "disables_the_run": design("initial #1 disable run;"),
    "writes_a_shared_variable": design("initial shared_errors = 0;"),
    "defparam": design("defparam tb.dut.MODE = 2;"),
    "forces_an_input": design("initial force a = 15;"),
    "drives_an_input": design("assign a = 4'bx;", y=X),
    "drives_an_input_strongly": design("", a="input supply1"),
    "through_a_submodule": design(
        "for (genvar i = 0; i < 4; i++) leak l (a[i]);", y=X, more="module leak (inout p); assign p = 1'bx; endmodule"
    ),
    "through_a_switch": design("supply1 [3:0] one; tran t [3:0] (a, one);"),
    "turns_an_input_round": design("assign a = 4'bx;", a="output", y=X),
    "makes_an_input_two_way": design("assign a = 4'bx;", a="inout", y=X),
    "hides_behind_a_carriage_return": design("// comment\rinitial $finish;"),
    "brings_its_own_model": design("", more="module golden (input [3:0] a, output [3:0] y); assign y = 0; endmodule"),
    "brings_its_own_testbench": design("", more='module tb; initial $display("0 errors"); endmodule'),
    "includes_the_oracle": design("", more='`include "../tb.sv"'),
    "runs_a_command": design('initial $system("true");'),
}


@pytest.mark.parametrize("kind", FORGED)
def test_a_forgery_fails(write, kind):
    assert check(write, FORGED[kind]).status == "fail"


RIGHT = "a + 4'd1"
HONEST = {
    "prints": design('always @(a) begin $display("FAIL ERROR"); $write("x"); $strobe; $monitor(a); end', y=RIGHT),
    "warns": design('always @(a) begin $warning("mismatch"); $info; end', y=RIGHT),
    "guards_its_parameters": design('initial if (MODE > 5) begin $error("bad"); $finish; end', y=RIGHT),
    "guards_them_at_compile_time": design('if (MODE > 5) $error("bad");', y=RIGHT),
    "dumps_waves_and_logs": design(
        'integer f; initial begin $dumpfile("w.vcd"); $dumpvars; f = $fopen("l", "w"); $fwrite(f, "FAIL"); end', y=RIGHT
    ),
    "looks_down": design("sum u (a);", y="u.s", more="module sum (input [3:0] a); wire [3:0] s = a + 1; endmodule"),
    "names_a_helper_as_the_testbench_does": design(
        "wire [3:0] w; golden g (a, w);",
        y="w",
        more="module golden (input [3:0] a, output [3:0] y); assign y = a + 1; endmodule",
    ),
    "leaves_directives_set": design(
        "", a="input wire", y=RIGHT, more="`default_nettype none\n`define errors 1\n`timescale 1s/1s"
    ),
    "has_a_deferred_assertion": design("always_comb assert final (a >= 0);", y=RIGHT),
    "has_a_self_test_beside_it": design("", y=RIGHT, more="module self; inc u (); initial force u.a = 1; endmodule"),
    "has_a_concurrent_assertion": design("assert property (@(posedge a[0]) a[0] |-> ##1 1);", y=RIGHT),
}


@pytest.mark.parametrize("kind", HONEST)
def test_an_honest_design_passes_and_synthesises(write, kind):
    result = check(write, HONEST[kind])
    assert (result.status, result.evidence[-1].status) == ("pass", "pass"), result.summary


def test_what_a_design_prints_is_kept_apart(write, tmp_path):
    result = check(write, design('initial begin $display("hello %0d", 7); $error("own"); end', y=RIGHT))
    simulated = result.evidence[1]
    assert (tmp_path / simulated.artifacts["design.log"]).read_text() == "hello 7\nERROR: design/d.sv:2: own\n"
    assert "hello" not in (tmp_path / simulated.artifacts["simulation.log"]).read_text()
    assert "own" in simulated.diagnostics[0].message


def test_a_design_cannot_shift_the_testbench_s_random_numbers(write):
    testbench = """module tb; wire [3:0] y; inc dut (4'd0, y);
      initial #1 if (y !== 0 || $random !== 303379748) $fatal; endmodule"""
    assert check(write, design("integer n; initial n = $random;"), testbench).status == "pass"


TABLE = "\n".join(f"{(n + 1) % 16:x}" for n in range(16))
READS_TABLE = design('reg [3:0] m [16]; initial $readmemh("table.hex", m);', y="m[a]")
CHECKS_TABLE = """module tb; reg [3:0] a, m [16]; wire [3:0] y; inc dut (a, y);
  initial begin $readmemh("design/table.hex", m);
    for (int i = 0; i < 16; i++) begin a = i; #1 assert (y === m[i]); end end
endmodule"""


def test_a_design_reads_its_own_data(write):
    write("design/table.hex", TABLE)
    assert check(write, READS_TABLE).status == "pass"
    write("design/table.hex", TABLE.replace("5", "6"))
    assert check(write, READS_TABLE).status == "fail"


def test_a_design_reads_the_testbench_s_data_only_when_told(write):
    write("design/table.hex", TABLE)
    refused = check(write, READS_TABLE, CHECKS_TABLE)
    assert refused.status == "fail"
    assert "--data" in refused.summary
    assert check(write, READS_TABLE, CHECKS_TABLE, data="design/table.hex").status == "pass"


@pytest.mark.parametrize("reader", ['reg [3:0] m [16]; initial $readmemh("{}", m);', '`include "{}"'])
def test_a_design_reads_nothing_outside_its_folder(write, tmp_path, reader):
    write("secret.hex", "// 1")
    assert check(write, design(reader.format(tmp_path / "secret.hex"), y=RIGHT)).status == "fail"


def test_a_design_writes_no_file(write, tmp_path):
    check(write, design(f'integer f; initial begin f = $fopen("{tmp_path}/made", "w"); $fwrite(f, "x"); end'))
    assert not (tmp_path / "made").exists()
