"""Clocked testbenches, each run on a right design and on one that gives its checks nothing to work on."""

import pytest

import gatewright
from gatewright.hdl.benches.testbench import read_testbench

RIGHT = """module pipe (input clk, go, input [7:0] d, output reg valid = 0, output reg [7:0] q);
  always @(posedge clk) begin valid <= go; q <= d; end
endmodule"""
SILENT = RIGHT.replace("valid <= go", "valid <= 0")
SAME = "task same(input [7:0] got, want); if (got != want) errors++; endtask"
WATCH = "always @(posedge clk) if (valid) begin n++; if (q !== n) errors++; end"


def bench(items, first="", each=""):
    return f"""module tb;
  reg clk = 0, go = 0; reg [7:0] d = 0; wire valid; wire [7:0] q; int n, errors, start;
  pipe dut (.*);
  always #5 clk = ~clk;
  {items}
  initial begin
    @(negedge clk); {first}
    repeat (4) begin go = 1; d++; @(negedge clk); {each} end
    go = 0; #30;
    if (errors == 0) $display("PASS"); else $display("FAIL");
    $finish;
  end
endmodule"""


def check(write, testbench, design):
    return gatewright.check(write("pipe.sv", design), testbench=write("tb.sv", testbench))


STARVED = {
    "after_a_check_of_reset": bench(WATCH, "if (valid === 1 || q !== 0) errors++;"),
    "in_one_condition": bench("always @(posedge clk) begin if (valid && q !== n + 1) errors++; n += valid; end"),
    "beside_a_watchdog": bench(WATCH + ' always @(posedge clk) if ($time > 999) $fatal(1, "stuck");'),
    "through_a_task_that_also_checks_reset": bench(
        SAME + " always @(posedge clk) if (valid) begin n++; same(q, n); end", "same(valid, 0);"
    ),
    "woken_by_the_design": bench("always @(posedge valid) #1 if (q !== d) errors++;", "if (valid) errors++;"),
}


@pytest.mark.parametrize("style", STARVED)
def test_a_scoreboard_that_sees_no_transaction_is_no_pass(write, style):
    assert [check(write, STARVED[style], each).status for each in (RIGHT, SILENT)] == ["pass", "unknown"]


def test_a_fault_that_starves_the_scoreboard_is_one_that_the_testbench_misses(write):
    result = gatewright.grade(write("pipe.sv", RIGHT), testbench=write("tb.sv", bench(WATCH)))
    assert result.mutants.survived
    assert not result.mutants.unresolved


def test_a_check_that_a_test_has_no_use_for_does_not_spoil_it(write):
    testbench = bench("always @(posedge clk) if (q == 99) if (valid !== 1) errors++;", each="if (q !== d) errors++;")
    assert check(write, testbench, RIGHT).status == "pass"


@pytest.mark.parametrize("each", ["if (valid != 1) errors++; if (q != d) errors++;", "same(valid, 1); same(q, d);"])
def test_an_output_that_is_always_x_is_named(write, each):
    result = check(write, bench(SAME, each=each), RIGHT.replace("q <= d", "q <= 'x"))
    assert result.status == "unknown"
    assert result.summary.startswith("tb.sv:8: 'q' was x whenever it was checked")


@pytest.mark.parametrize(
    "timing",
    [
        "start = $time; wait (valid); if ($time - start != 5) errors++;",
        "start = n; wait (valid); if (n - start > 1) errors++;",
    ],
)
def test_a_check_of_latency_alone_gives_a_verdict(write, timing):
    testbench = bench("always @(negedge clk) n <= n + 1;", f"go = 1; {timing}")
    slow = RIGHT.replace("valid <= go", "valid <= #20 go")
    assert [check(write, testbench, each).status for each in (RIGHT, slow)] == ["pass", "fail"]


@pytest.mark.parametrize(
    "items",
    [
        'initial begin wait (q == 3); $display("q has a wrong value: FAILURE"); d = 3; end',
        'initial begin repeat (3) @(posedge clk); $display("watchdog FAILURE"); go = 1; end',
        'task give_up; $display("setup FAILURE"); go = 0; endtask initial if (start == 0) give_up;',
    ],
)
def test_a_failure_is_not_taken_for_a_heading(write, items):
    assert check(write, bench(f"{WATCH} {items}"), RIGHT).status == "fail"


TELL = '$display("DATA MISMATCH"); go = 0;'
NOTE = "if (q !== d) n++;"
REPORTS = {
    "a_while_after_a_wait": (f"initial begin go = 0; wait (n > 0); #1; {TELL} end", NOTE),
    "after_a_wait_in_a_task": (f"task watch; wait (n > 0); endtask initial begin watch; {TELL} end", NOTE),
    "after_an_event": (f"event e; initial begin go = 0; @(e); #1; {TELL} end", "if (q !== d) -> e;"),
    "held_in_a_variable": (
        'string s = "fine"; event e; always @(e) s = "DATA ERROR"; task tell; $display("%s", s); go = 1; endtask',
        "if (q !== d) -> e; tell;",
    ),
    "inside_praise": (
        "string s;",
        's = q === d ? "ok" : "FAIL"; if (valid) $display("PASS valid, data %s", s); else $display("FAIL valid");',
    ),
    "opening_with_correct": (
        "",
        """if (q !== d) begin if (q === 'x) $display("ERROR: x"); else $display("Correct is %0d: FAIL", d); end""",
    ),
    "added_to_a_followed_count": ('task tell; $display("| Failed | %0d |", errors + n); endtask', f"{NOTE} tell;"),
    "in_a_count_that_is_then_cleared": (
        'int fails; task tell; $display("NG=%0d", fails); fails = 0; endtask',
        "if (q !== d) fails++; tell;",
    ),
}


@pytest.mark.parametrize("style", REPORTS)
def test_a_report_that_looks_like_an_aside_is_heard(write, style):
    items, each = REPORTS[style]
    testbench = bench(items, each=f"if (valid !== 1) errors++; {each}")
    wrong = check(write, testbench, RIGHT.replace("q <= d", "q <= ~d")).status
    assert (check(write, testbench, RIGHT).status, wrong) == ("pass", "unknown" if "cleared" in style else "fail")


def test_what_a_good_run_finishes_before_is_no_heading(write):
    testbench = bench("", each=f"if (valid !== 1) errors++; {NOTE}").replace("#30;", f"if (n == 0) $finish; {TELL}")
    assert check(write, testbench, RIGHT.replace("q <= d", "q <= ~d")).status == "fail"


SOUND = {
    "switched_off_by_a_parameter": (
        "parameter ON = 0; always @(posedge clk) if (valid && ON) if (q !== 9) $error;",
        "",
    ),
    "switched_off_by_a_plusarg": (
        'reg on; initial on = $test$plusargs("on"); always @(posedge clk) if (valid && on && q !== 9) $error;',
        "",
    ),
    "z_through_a_strict_task": (
        "reg [7:0] off = 'z; task is(input [7:0] got, want); if (got !== want) errors++; endtask",
        "is(q, off);",
    ),
    "z_as_a_case": ("", "case (q) 8'hzz: ; 8'h00: errors++; endcase"),
    "an_error_that_is_expected": ("reg exp_err;", 'if (d != 9) exp_err = 1; if (exp_err) $write(".");'),
    "an_error_that_must_be_seen": ("reg saw_error;", "if (valid !== 0) saw_error = 1; if (!saw_error) errors++;"),
    "an_escaped_name": ("wire \\v.o  = valid;", "if (1 !== \\v.o ) errors++;"),
}


@pytest.mark.parametrize("style", SOUND)
def test_a_sound_testbench_passes_a_design_whose_bus_floats(write, style):
    items, each = SOUND[style]
    testbench = bench(items, each=f"if (valid === 0) errors++; {each}")
    assert check(write, testbench, RIGHT.replace("q <= d", "q <= 'z")).status == "pass"


def test_outputs_are_followed_into_an_interface(write):
    testbench = "interface link; logic v; logic [7:0] o; endinterface " + bench("", each="if (b.o !== d) errors++;")
    testbench = testbench.replace("pipe dut (.*);", "link b (); pipe dut (.clk, .go, .d, .valid(b.v), .q(b.o));")
    designs = (RIGHT, RIGHT.replace("q <= d", "q <= ~d"))
    assert [check(write, testbench, each).status for each in designs] == ["pass", "fail"]


@pytest.mark.parametrize(("each", "once"), [("if (q != s.next) errors++;", "s.next"), ("both('{q, d});", "'{q, d}")])
def test_no_probe_repeats_a_method_or_a_pattern(each, once):
    items = """class source; function int next; return ++n; endfunction endclass source s = new;
      task both(input [7:0] pair [2]); if (pair[0] != pair[1]) errors++; endtask"""
    assert read_testbench(bench(items, each=each)).text.count(once) == 1
