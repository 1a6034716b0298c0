"""Clocked testbenches, each run on a right design and on one that gives its checks nothing to work on."""

import pytest

import gatewright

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
