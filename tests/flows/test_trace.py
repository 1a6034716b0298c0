"""`trace` on real simulations."""

import json
import subprocess

import pytest

from gatewright.checks.checker import Checker
from gatewright.checks.trace import wave
from gatewright.checks.trace.report import MOST_CHARACTERS
from gatewright.core.contract import Candidate
from gatewright.core.errors import InputError
from gatewright.core.run import start_run
from gatewright.flows.assess import Assessor
from gatewright.flows.request import read_request
from gatewright.flows.trace import Question, diagnose, trace
from gatewright.tools import icarus
from gatewright.tools.install import require

# The line of the fault reaches the output through a function, a generate block, an instance, a memory and two cycles.
DESIGN = """\
module lane(input [3:0] a, output [3:0] y);
  function automatic [3:0] bump(input [3:0] v);
    return v + 4'd1;
  endfunction
  assign y = bump(a);
endmodule
module store(input clk, input rst, input put, input [7:0] d, output logic [7:0] q, output logic [3:0] beats);
  typedef enum logic [1:0] {IDLE, WAIT, SHOW} state_t;
  state_t state;
  logic [7:0] mem [0:3];
  logic [1:0] at;
  wire [7:0] bumped;
  for (genvar i = 0; i < 2; i++) begin : g
    lane u(d[4*i +: 4], bumped[4*i +: 4]);
  end
  always @(posedge clk) beats <= rst ? 0 : beats + 1;
  always @(posedge clk)
    if (rst) begin state <= IDLE; at <= 0; q <= 0; end
    else case (state)
      IDLE: if (put) begin
        mem[at] <= bumped;
        state <= WAIT;
      end
      WAIT: state <= SHOW;
      default: begin q <= mem[at]; at <= at + 1; state <= IDLE; end
    endcase
endmodule
"""
FAULTY = DESIGN.replace("v + 4'd1", "v - 4'd1")
TESTBENCH = """\
`timescale 1ns/1ps
module tb;
  reg clk = 0, rst = 1, put = 0;
  reg [7:0] d = 0, secret_sum;
  wire [7:0] result;
  wire [3:0] beats;
  integer errors = 0;
  store dut(.clk, .rst, .put, .d, .q(result), .beats);
  always #5 clk = ~clk;
  initial begin
    @(negedge clk) rst = 0;
    repeat (4) begin
      d = d + 8'h12; put = 1; secret_sum = d + 8'h11;
      @(negedge clk) put = 0;
      repeat (3) @(negedge clk);
      CHECK
    end
    $display("%0d errors", errors);
    $finish;
  end
endmodule
"""
FATAL = 'if (result !== secret_sum) $fatal(1, "no good");'


@pytest.fixture
def files(write):
    def files(design=FAULTY, check=FATAL):
        return write("store.sv", design), write("tb.sv", TESTBENCH.replace("CHECK", check))

    return files


@pytest.fixture
def dumped(files, write):
    def dumped(form):
        design, testbench = files(check="")
        write("dump.sv", 'module dump; initial begin $dumpfile("run.out"); $dumpvars(0, tb); end endmodule\n')
        program = require(icarus.PACKAGE).program
        subprocess.run([program("iverilog"), "-g2012", testbench, design, "dump.sv"], check=True)
        subprocess.run([program("vvp"), "a.out", f"-{form}"], check=True, capture_output=True)
        return design

    return dumped


def lines(found):
    return [each.line for each in found.suspects]


@pytest.mark.parametrize(
    "check",
    [
        FATAL,
        "if (result !== secret_sum) errors++;",
        "errors = result === secret_sum ? errors : errors + 1;",
        "assert (result === secret_sum);",
    ],
)
def test_a_testbench_that_names_no_signal_or_time_leads_to_the_line(files, check):
    design, testbench = files(check=check)
    found = trace(design, testbench=testbench)
    assert (found.status, found.output, found.time, found.unit) == ("fail", "q", 50, "ns")
    assert lines(found)[0] == 3
    assert 16 not in lines(found)  # another output's logic


def test_a_reference_gives_the_right_value_and_the_time_it_was_first_missed(files, write):
    design, testbench = files()
    reference = write("reference.sv", DESIGN.replace("bumped", "hidden_name"))
    found = trace(design, testbench=testbench, reference=reference)
    assert found.text.startswith("'q' is 1 at 35 ns, but should be 'h23.")
    assert lines(found)[0] == 3
    assert "mem[0]" in found.text and "SHOW" in found.text
    assert "hidden_name" not in found.text and "secret_sum" not in found.text


def test_a_reference_alone_is_enough(files, write):
    found = trace(files()[0], reference=write("reference.sv", DESIGN), reset=["rst"])
    assert (found.status, found.output, found.unit) == ("fail", "q", "step")
    assert lines(found)[0] == 3


def test_a_testbench_that_only_drives_is_traced_against_the_reference(files, write):
    design, testbench = files(check="")
    write(testbench, TESTBENCH.replace("CHECK", "").replace('$display("%0d errors", errors);', ""))
    found = trace(design, testbench=testbench, reference=write("reference.sv", DESIGN))
    assert (found.status, lines(found)[0]) == ("unknown", 3)


def test_a_testbench_that_misses_the_fault_does_not_hide_what_the_reference_shows(write):
    right = "module gate(input a, b, output y);\n  assign y = a & b;\nendmodule\n"
    bench = """module tb; reg a = 1, b = 1; wire y; gate dut(.*);
      initial begin #1 if (y !== 1) $fatal(1, "wrong"); $display("PASS"); end endmodule"""
    design = write("gate.sv", right.replace("&", "|"))
    found = trace(design, testbench=write("tb.sv", bench), reference=write("right.sv", right))
    assert (found.output, lines(found)[0]) == ("y", 2)


def test_a_run_that_never_ends_is_traced_for_as_long_as_the_reference_takes(files, write):
    design, testbench = files(check="wait (result === secret_sum);")
    found = trace(design, testbench=testbench, reference=write("reference.sv", DESIGN), tool_timeout=3)
    assert (found.status, found.time) == ("unknown", 35)
    assert 3 in lines(found) and 16 not in lines(found)


def test_a_condition_that_lacks_a_term_is_found(write):
    text = "module m(input clk, en, stall, input [3:0] d, output logic [3:0] y = 0);\nwire [3:0] e = d ^ 5;\n"
    text += "always @(posedge clk)\nif (en && !stall)\ny <= e;\nendmodule\n"
    found = trace(write("m.sv", text.replace(" && !stall", "")), reference=write("reference.sv", text))
    assert lines(found)[0] == 4 and "`(en && !stall)` for `en`" in found.text


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("at <= 0; ", "", "store.sv:11: 'at' has not been given a value since power-up"),
        ("q <= mem[at]", "q <= mem[at + 3'd4]", "store.sv:25: an index out of range"),
        ("assign y = bump(a);", "", "store.sv:1: nothing drives 'g[0].u.y'"),
        ("v + 4'd1", "v / 4'd0", "store.sv:3: a division by zero"),
    ],
)
def test_it_says_where_an_x_was_born(files, old, new, said):
    design, testbench = files(DESIGN.replace(old, new))
    assert f"The x was born at {said}" in trace(design, testbench=testbench, time=50).text


def test_a_question_follows_another_signal_to_a_depth(files):
    design, testbench = files()
    near = trace(design, testbench=testbench, signal="mem[0]", time=20, depth=1)
    assert near.text.startswith("'mem[0]' is 1 at 20 ns.")
    assert 21 in lines(near) and 3 not in lines(near)
    assert 3 in lines(trace(design, testbench=testbench, signal="mem[0]", time=20, depth=6))


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ({"signal": "stat"}, "no such signal .* state"),
        ({"signal": "y"}, r"say which, such as g\[0\].u.y"),
        ({"signal": "mem[4]"}, "run from 0 to 3"),
        ({"time": 9000}, "the run lasts from 0 to 50 ns"),
        ({"time": float("nan")}, "must be a number"),
        ({"depth": 0}, "at least 1"),
        ({"wave": "store.sv", "signal": "q"}, "not a whole VCD or FST"),
        ({"wave": "absent.vcd", "signal": "q"}, "No such file"),
    ],
)
def test_a_bad_question_is_refused_with_the_way_out(files, question, said):
    design, testbench = files()
    with pytest.raises(InputError, match=said):
        trace(design, testbench=testbench, **question)


def test_a_model_is_told_of_its_bad_question(files, run):
    design, testbench = files()
    request = read_request({"testbench": testbench}, design)
    assessor = Assessor(Checker(run), request.contract, request.design)
    assert "no such signal" in diagnose(assessor, Candidate(request.design), Question("secret_sum")).text


@pytest.mark.parametrize("form", ["vcd", "fst"])
def test_an_existing_waveform_is_traced(dumped, write, form):
    design = dumped(form)
    asked = trace(design, wave="run.out", signal="q", time=50_000)
    assert (asked.status, asked.text.partition("\n")[0]) == ("unknown", "'q' is 1 at 50000 ps.")
    found = trace(design, wave="run.out", reference=write("reference.sv", DESIGN))
    assert (found.output, found.time) == ("q", 35_000)
    assert 3 in lines(found) and 16 not in lines(found)


def test_a_waveform_read_in_parts_gives_the_same_answer(dumped, monkeypatch):
    design = dumped("vcd")
    whole = trace(design, wave="run.out", signal="q", depth=8)
    monkeypatch.setattr(wave, "_PART_BYTES", 200)
    assert trace(design, wave="run.out", signal="q", depth=8).text == whole.text


def test_a_damaged_waveform_is_refused(dumped, tmp_path):
    design = dumped("vcd")
    with (tmp_path / "run.out").open("a") as file:
        file.write("b101 zzzz\n")
    with pytest.raises(InputError, match="not a whole VCD"):
        trace(design, wave="run.out", signal="q")


def test_a_waveform_of_another_version_is_noticed(dumped, write):
    said = "store.sv:5 are not what its inputs give"
    assert said not in trace(dumped("vcd"), wave="run.out", signal="q", depth=8).text
    assert said in trace(write("store.sv", DESIGN), wave="run.out", signal="q", depth=8).text


@pytest.mark.parametrize(
    ("right", "old", "new", "line", "remark"),
    [
        ("always @(a or b)\n y = a & b;", " or b", "", 2, "did not wake"),
        ("localparam W = 5;\nwire [W-1:0] s = a + b;\nassign y = s >> 1;", "W = 5", "W = 4", 2, ""),
    ],
)
def test_a_line_that_computes_nothing_can_be_at_fault(write, right, old, new, line, remark):
    text = f"module m(input [3:0] a, b, output logic [3:0] y);\n{right}\nendmodule\n"
    found = trace(write("m.sv", text.replace(old, new)), reference=write("reference.sv", text))
    assert line in lines(found)[:2] and remark in found.text


def test_code_that_icarus_cannot_run_is_traced(write):
    text = "module m(input [3:0] a, output y, z);\nassign z = a[0];\nassign y = a inside {1, [4:6]};\nendmodule\n"
    found = trace(write("m.sv", text.replace("4:6", "4:7")), reference=write("reference.sv", text))
    assert lines(found) == [3]


def test_the_answer_stays_short_for_a_large_design(write):
    name = "a_signal_with_a_very_long_name_indeed_number"
    chain = "".join(f"wire [63:0] {name}_{n + 1} = {name}_{n} * 3 + a;\n" for n in range(300))
    text = f"module m(input [63:0] a, output [63:0] y);\nwire [63:0] {name}_0 = a;\n{chain}"
    text += f"assign y = {name}_300;\nendmodule\n"
    bench = "module tb; reg [63:0] a; wire [63:0] y; m m(a, y);\ninitial begin repeat (20) #1 a = {2{$random}};\n"
    bench += '#1 if (y !== 0) $fatal(1, "wrong"); end endmodule\n'
    found = trace(write("m.sv", text), testbench=write("tb.sv", bench), signal="y", depth=200)
    assert found.suspects and 1000 < len(found.text) < MOST_CHARACTERS


def test_the_command_exits_as_check_does(files, write, cli):
    design, testbench = files(DESIGN)
    passed = cli("trace", design, "--testbench", testbench, "--json")
    assert (passed.returncode, json.loads(passed.stdout)["suspects"]) == (0, [])
    write(design, DESIGN.replace("assign y = bump(a);", "assign y = bump(b);"))
    broken = cli("trace", design, "--testbench", testbench, "--json")
    assert (broken.returncode, json.loads(broken.stdout)["suspects"][0]["line"]) == (1, 5)


def without_edits(write, right, wrong):
    request = read_request({"reference": write("golden.sv", right)}, write("design.sv", wrong))
    with start_run("trace", request.settings) as run:
        return diagnose(Assessor(Checker(run), request.contract, request.design), Candidate(request.design))


def test_the_branch_that_leaves_a_register_unset_comes_before_the_lines_that_copy_it(write):
    right = """\
module hold(input clk, input rst, input put, input [3:0] d, output [3:0] q);
  reg [3:0] kept;
  assign q = kept;
  always @(posedge clk)
    if (rst) kept <= 0;
    else if (put) kept <= d;
endmodule
"""
    found = without_edits(write, right, right.replace("kept <= 0", ""))
    assert found.suspects[0].line == 5
    assert "gives 'kept' no value" in found.text


def test_odd_code_leads_among_lines_that_always_run(write):
    stages = "".join(f"  assign s[{n + 1}] = {{s[{n}][6:0], s[{n}][7]}} ^ (~s[{n}] & d);\n" for n in range(12))
    right = f"module mix(input [7:0] a, d, output [7:0] y);\n  wire [7:0] s [0:12];\n  assign s[0] = a;\n{stages}"
    right += "  assign y = s[12];\nendmodule\n"
    found = without_edits(write, right, right.replace("~s[1]", "!s[1]"))
    assert found.suspects[0].line == 5
    assert "a test gives one bit here, where there are 8" in found.text


def test_a_module_that_has_a_signal_of_its_own_name_is_traced(write):
    design = "module m(input a, output y);\nwire m = !a;\nassign y = m;\nendmodule\n"
    testbench = "module tb; reg a = 1; wire y; m dut(a, y); initial #1 if (y !== 1) $error; endmodule"
    result = trace(write("m.sv", design), testbench=write("tb.sv", testbench))
    assert 2 in [each.line for each in result.suspects], result.summary


def test_the_table_ends_with_the_values_that_the_check_saw(write):
    design = write("m.sv", "module m(input [1:0] a, output [1:0] y); assign y = a; endmodule")
    body = "initial begin a = 0; #1 a = 1; #1 if (y !== 2) $error; a = 3; end"
    result = trace(
        design, testbench=write("tb.sv", f"module tb; reg [1:0] a; wire [1:0] y; m m(a, y); {body} endmodule")
    )
    table = [line.split() for line in result.text.split("\n\n")[-1].splitlines()]
    assert table == [["ticks", "0", "1"], ["y", "0", "1"], ["a", "0", "1"]]
