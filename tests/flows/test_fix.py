"""Every tool is real. The model is a script that keeps its prompts and gives the replies in turn."""

import json
import os
from pathlib import Path

import pytest

import gatewright
from gatewright.core.errors import InputError

COUNTER = """\
// Counts to nine.
module counter(input clk, input rst, input en, output reg [3:0] count, output wrap);
  assign wrap = en && count == 4'd9;  // only while counting
  always @(posedge clk) begin
    if (rst) begin
      count <= 0;
    end else if (wrap) count <= 0;
    else if (en) count <= count + 1;
  end
endmodule
"""
REFERENCE = """\
module counter(input clk, input rst, input en, output [3:0] count, output wrap);
  reg [3:0] secret;
  assign {count, wrap} = {secret, en & secret == 9};
  always @(posedge clk) secret <= rst | wrap ? 0 : secret + en;
endmodule
"""
TESTBENCH = """\
module tb;
  reg clk = 0, rst = 1, en = 0;
  wire [3:0] count;
  wire wrap;
  integer secret = 0;
  counter dut(clk, rst, en, count, wrap);
  initial begin
    #1 clk = 1; #1 clk = 0; rst = 0;
    for (int i = 0; i < 60; i++) begin
      en = i % 3 != 1; #1;
      if (count !== secret || wrap !== (en && secret == 9)) $fatal(1, "count is %0d in cycle %0d", count, i);
      clk = 1; secret = (secret + en) % 10; #1 clk = 0;
    end
    $display("All tests passed");
    $finish;
  end
endmodule
"""
MODEL = """#!/bin/sh
n=$(ls prompts | wc -l)
cat > prompts/$n
cat replies/$n
"""
WRONG = COUNTER.replace("count + 1", "count - 1")


@pytest.fixture
def fix(write):
    oracles = {"testbench": write("tb.sv", TESTBENCH), "reference": write("golden.sv", REFERENCE)}

    def fix(design, *used, **arguments):
        given = {name: oracles[name] for name in used or ["reference"]}
        return gatewright.fix(write("counter.sv", design), **{"model": "none", "jobs": 1, **given, **arguments})

    return fix


@pytest.fixture
def ask(fix, write):
    def ask(design, *replies, **arguments):
        Path(write("model", MODEL)).chmod(0o755)
        Path("prompts").mkdir()
        for number, reply in enumerate(replies):
            write(f"replies/{number}", reply)
        result = fix(design, "testbench", "reference", **{"model": "command:./model", "max_edits": 0, **arguments})
        return result, [path.read_text() for path in sorted(Path("prompts").iterdir())]

    return ask


def edit(old, new):
    return f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


MEND = edit("else if (en) count <= count - 1;", "else if (en) count <= count + 1;")


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("en && count == 4'd9", "count == 4'd9"),
        ("@(posedge clk)", "@(posedge clk or posedge rst)"),
        ("      count <= 0;\n", "      ;\n"),
    ],
)
def test_a_slip_is_undone_and_proved(fix, right, wrong):
    result = fix(COUNTER.replace(right, wrong))
    assert (result.status, result.basis, result.method, result.usage.requests) == ("pass", "proof", "edit", 0)
    assert "changing 1 line:" in result.summary
    assert gatewright.equiv(result.design, "golden.sv").status == "pass"


def test_a_compile_error_and_two_slips_are_undone_in_turn(fix):
    result = fix(WRONG.replace("4'd9", "4'd8").replace("output reg", "output"))
    assert Path(result.design).read_text() == COUNTER
    assert result.mends == ("declare 'count' as reg",)


def test_the_repaired_file_is_saved_as_the_users_was_and_beside_it(fix):
    def saved(text):
        return text.replace("\n", "\r\n").replace("counting", "c\xf6unting").encode("latin-1")

    result = fix(saved(WRONG), "testbench", out=".")
    assert (result.status, result.basis) == ("pass", "testbench")
    assert (Path(result.design).read_bytes(), Path("counter.sv").read_bytes()) == (saved(COUNTER), saved(WRONG))


def test_macros_enums_and_other_files_do_not_stand_in_the_way(write):
    top = """`define SAME(x) x
module top(input clk, input rst, input go, output busy);
  typedef enum logic {IDLE, RUN} state_t;
  state_t state;
  always_ff @(posedge clk) state <= `SAME(rst) ? IDLE : go ? RUN : state;
  gate gate(state == RUN, go, busy);
endmodule
"""
    gate = "module gate(input a, input b, output y);\n  assign y = a | b;\nendmodule\n"
    files = [write("top.sv", top), write("gate.sv", gate.replace("|", "&"))]
    result = gatewright.fix(files, reference=write("golden.sv", top + gate), model="none", jobs=1)
    assert (Path(result.design).name, Path(result.design).read_text()) == ("gate.sv", gate)
    assert result.files == ("top.sv", result.design)


def test_rival_repairs_show_that_the_testbench_is_weak(write):
    bench = """module tb; reg a, b; wire y; gate dut(a, b, y);
      initial begin a = 1; b = 0; #1 if (y !== 1) $fatal(1, "wrong"); $display("PASS"); end endmodule"""
    design = write("gate.sv", "module gate(input a, input b, output y);\n  assign y = a & b;\nendmodule\n")
    result = gatewright.fix(design, testbench=write("tb.sv", bench), model="none", jobs=1)
    assert result.status == "pass" and "too weak to choose" in result.summary
    assert result.alternatives and all(each.differs and each.diff != result.diff for each in result.alternatives)


SHIFTER = """\
module shifter(input clk, rst, d, output reg [1:0] q);
  always @(posedge clk)
    if (rst) begin
      q[1] <= 0;
      q[0] <= 0;
    end else begin
      q[0] <= d;
      q[1] <= q[0];
    end
endmodule
"""


def test_a_block_of_blocking_assignments_is_changed_as_a_whole(write):
    bench = """module tb; reg clk = 0, rst = 1, d = 0; reg [1:0] want = 0; wire [1:0] q; shifter dut(.*);
      initial begin
        for (int i = 0; i < 12; i++) begin
          #1 clk = 1; want = rst ? 0 : {want[0], d};
          #1 clk = 0; if (q !== want) $fatal(1, "wrong");
          rst = i == 6; d = i % 3 != 1;
        end
        $display("PASS");
      end endmodule"""
    design = write("shifter.sv", SHIFTER.replace("<=", "="))
    result = gatewright.fix(design, testbench=write("tb.sv", bench), model="none", jobs=1)
    assert Path(result.design).read_text() == SHIFTER


def test_a_repair_does_not_bring_in_a_latch(write):
    bench = """module tb; reg clk = 0, en = 0, d = 1; wire q; hold dut(clk, en, d, q);
      initial begin
        #1 en = 1; #1 if (q !== 1) $fatal(1, "late");
        en = 0; #1 d = 0; #1 if (q !== 1) $fatal(1, "lost"); $display("PASS");
      end endmodule"""
    design = "module hold(input clk, en, d, output reg q);\n  always @(posedge clk) if (en) q <= d;\nendmodule\n"
    result = gatewright.fix(write("hold.sv", design), testbench=write("tb.sv", bench), model="none", jobs=1)
    assert (result.status, result.design) == ("fail", None)
    latch = write("latch.sv", design.replace("posedge clk", "*"))
    assert gatewright.check(latch, testbench="tb.sv").status == "pass"


def test_a_design_that_passes_is_left_as_it_is(fix):
    result = fix(COUNTER, "testbench")
    assert (result.status, result.diff, Path(result.design).read_text()) == ("pass", "", COUNTER)


def test_with_no_repair_nothing_is_delivered(fix):
    result = fix(WRONG.replace("output reg", "output"), "testbench", max_edits=0)
    assert (result.status, result.design, Path(result.attempt).name) == ("fail", None, "counter.attempt.sv")


@pytest.mark.parametrize("text", ["hello world", "module", ") end ;", "module counter(input clk); begin int a; end"])
def test_text_that_is_no_design_fails(fix, text):
    result = fix(text, "testbench")
    assert (result.status, result.design) == ("fail", None)


def test_a_testbench_that_checks_nothing_is_not_searched_against(fix, write):
    blind = write("blind.sv", "module tb; wire [3:0] c; wire w; counter dut(1'b0, 1'b0, 1'b0, c, w); endmodule")
    result = fix(WRONG, "testbench", testbench=blind)
    assert (result.status, result.design, result.edits_tried) == ("unknown", None, 0)


def test_the_model_is_not_asked_when_the_tools_succeed(ask):
    result, prompts = ask(WRONG, max_edits=500)
    assert (result.status, result.equivalent, prompts) == ("pass", True, [])


def test_the_debugger_asks_the_tracer_and_then_edits(ask, write):
    broken = edit("else if (en) count <= count - 1;", "else if (en) count <= ;")
    needless = edit("// Counts to nine.", "// Counts to 9.")
    question = '```json\n{"signal": "wrap", "depth": 1}\n```'
    result, prompts = ask(WRONG, question, broken, needless + MEND, spec=write("spec.md", "A decade counter."))
    assert (result.status, result.method, Path(result.design).read_text()) == ("pass", "model", COUNTER)
    assert "A decade counter." in prompts[0] and "<trace>" in prompts[0]
    assert "trace wrap" in prompts[1] and "taken back" in prompts[2]
    assert not any(word in prompt for prompt in prompts for word in ("secret", "golden.sv", "tb.sv"))


def test_an_edit_that_matches_nowhere_is_asked_for_again(ask):
    result, prompts = ask(WRONG, edit("no such line", "x"), MEND)
    assert result.status == "pass" and "match exactly one place" in prompts[1]


def test_a_repair_that_only_the_simulator_sees_is_refused(ask):
    line = "else if (en) count <= count {} 1;"
    hidden = f"`ifdef __ICARUS__\n{line.format('+')}\n`else\n{line.format('-')}\n`endif"
    result, _ = ask(WRONG, edit(line.format("-"), hidden), max_requests=1)
    assert (result.status, result.design) == ("fail", None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"reference": ()}, "--testbench or --reference"),
        ({"max_edits": -1}, "--max-edits"),
        ({"model": "x:y"}, "model"),
    ],
)
def test_bad_input_is_refused(fix, arguments, message):
    with pytest.raises(InputError, match=message):
        fix(WRONG, **arguments)


def test_the_command_prints_the_diff_or_one_object(cli, write):
    arguments = ["fix", write("counter.sv", WRONG), "--reference", write("golden.sv", REFERENCE), "--model", "none"]
    assert "+    else if (en) count <= count + 1;" in cli(*arguments).stdout
    done = cli(*arguments, "--json")
    assert done.returncode == 0 and {"design", "usage", "basis"} < json.loads(done.stdout).keys()


def test_no_more_edits_are_tried_than_were_allowed(fix):
    assert fix(WRONG, max_edits=2).edits_tried == 2


def test_no_model_is_opened_once_the_time_is_up(fix, monkeypatch):
    monkeypatch.setattr("gatewright.flows.fix.open_model", None)
    result = fix(WRONG, "testbench", model="local", timeout=0.001)
    assert result.design is None
    assert result.summary.startswith("nothing was delivered: the time ran out")


def test_a_sound_design_delivered_beside_itself_is_not_written_to(write):
    os.utime(design := write("counter.sv", COUNTER), (0, 0))
    result = gatewright.fix(design, testbench=write("tb.sv", TESTBENCH), model="none", jobs=1, out=".")
    assert (result.status, Path(design).stat().st_mtime) == ("pass", 0)


def test_a_reply_with_the_whole_module_is_taken_and_the_comments_stay(ask):
    def noted(text):
        return text.replace("  always", "\n  // The register.\n  always")

    bare = "\n".join(line.partition("//")[0].strip() for line in COUNTER.split("\n"))
    result, prompts = ask(noted(WRONG), f"It counts down.\n```verilog\n{bare}```")
    assert (Path(result.design).read_text(), len(prompts)) == (noted(COUNTER), 1)


def test_a_testbench_named_among_the_files_is_not_shown_to_the_model(ask):
    _, before = ask(WRONG, MEND, MEND)
    result = gatewright.fix(["./tb.sv", "counter.sv"], testbench="tb.sv", model="command:./model", max_edits=0, jobs=1)
    assert Path(result.design).read_text() == COUNTER
    assert "secret" not in Path("prompts", str(len(before))).read_text()


def repaired(write, right, wrong):
    return gatewright.fix(write("design.sv", wrong), reference=write("golden.sv", right), model="none", jobs=1)


def test_a_slip_that_was_made_again_and_again_is_undone(write):
    rows = "".join(f"    {n}: y = 8'b1{(n * 37 + 5) % 128:07b};\n" for n in range(8))
    right = f"module codes(input [2:0] a, output reg [7:0] y);\n  always @* case (a)\n{rows}  endcase\nendmodule\n"
    result = repaired(write, right, right.replace("8'b1", "8'b"))
    assert Path(result.design).read_text() == right


def test_a_missing_default_is_put_back_after_the_last_item(write):
    right = """\
module steps(input clk, input rst, output reg [1:0] state);
  localparam IDLE = 2'd0, LOAD = 2'd1, RUN = 2'd2, DONE = 2'd3;
  reg [1:0] next;
  always @(posedge clk) state <= rst ? IDLE : next;
  always @*
    if (rst) next = IDLE;
    else if (state == IDLE) next = LOAD;
    else case (state)
      LOAD: next = RUN;
      RUN: next = DONE;  // for one cycle
      default: next = IDLE;
    endcase
endmodule
"""
    result = repaired(write, right, right.replace("      default: next = IDLE;\n", ""))
    assert Path(result.design).read_text() == right


def test_connections_in_the_wrong_order_are_swapped(write):
    right = """\
module less(input [3:0] a, b, output [3:0] y); assign y = a - b; endmodule
module top(input [3:0] p, q, output [3:0] y);
  wire [3:0] gap;
  less one(p, q, gap);
  less two(gap, q, y);
endmodule
"""
    assert Path(repaired(write, right, right.replace("(p, q, gap)", "(p, gap, q)")).design).read_text() == right


def test_of_a_large_design_the_model_sees_the_suspects_and_their_declarations(ask):
    padding = "".join(f"  wire spare{n} = clk;  // {'nothing ' * 8}\n" for n in range(300))
    result, [prompt] = ask(WRONG.replace("  assign wrap", f"{padding}  assign wrap"), MEND)
    assert result.status == "pass"
    assert "output reg [3:0] count" in prompt and "count <= count - 1;" in prompt
    assert "spare100 " not in prompt and len(prompt) < 10_000


def test_a_repair_is_found_although_its_run_is_far_longer_than_the_failing_one(write):
    design = write("m.sv", "module m (input a, output y);\n  assign y = !a;\nendmodule\n")
    testbench = """module tb; reg a = 0; wire y; m dut (.*);
      initial begin repeat (1500000) begin a = !a; #1 if (y !== a) $fatal; end $display("PASS"); end
    endmodule"""
    fixed = gatewright.fix(design, testbench=write("tb.sv", testbench), model="none")
    assert fixed.status == "pass" and "assign y = a;" in Path(fixed.design).read_text()
