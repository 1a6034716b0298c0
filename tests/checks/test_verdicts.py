"""Testbenches as people write them, each run on a right design and on one that is wrong for a single input."""

import os

import pytest

import gatewright
from gatewright.core.errors import InputError

RIGHT = "module inc (input [3:0] a, output [3:0] y); assign y = a + 4'd1; endmodule"
WRONG = RIGHT.replace("a + 4'd1", "a == 0 ? 4'd0 : a + 4'd1")
SUMMARY = 'if ({} == 0) $display("PASS"); else $display("FAIL");'
BAD = "y !== a + 4'd1"


def bench(each, last="", *, items="", end="$finish;"):
    return f"""module tb;
  reg [3:0] a; wire [3:0] y; integer i, errors = 0, good = 0; reg done = 0;
  inc dut (.a(a), .y(y));
  {items}
  initial begin
    for (i = 0; i < 16; i = i + 1) begin a = i; #1; {each} end
    done = 1; {last} {end}
  end
endmodule"""


def counted(last, **rest):
    return bench(f"if ({BAD}) errors++; else good++;", last, **rest)


def statuses(write, testbench, designs=(RIGHT, WRONG), **options):
    write("tb.sv", testbench)
    return [gatewright.check(write("design.sv", text), testbench="tb.sv", **options).status for text in designs]


READABLE = {
    "silent_fatal": bench(f'if ({BAD}) $fatal(1, "no");'),
    "error_then_praise": bench(f'if ({BAD}) $error("no");', '$display("All tests passed");'),
    "bare_assertion": bench(f"assert (!({BAD}));"),
    "labelled_assertion": bench(
        f'same: assert (!({BAD})) good++; else $display("off at %0d", i);', '$display("PASS");'
    ),
    "first_test_fails": bench(f'if ({BAD}) $display("test %0d failed", i); else $display("test %0d passed", i);'),
    "index_after_the_word": bench(f'if ({BAD}) $display("FAIL: %0d", i);', '$display("done");'),
    "unknown_word_opposite_a_pass": bench(f'if ({BAD}) $display("nope"); else $display("PASS");'),
    "expected_and_got": bench(f'if ({BAD}) $display("expected %0d got %0d", a + 1, y);', '$display("PASSED");'),
    "values_logged_either_way": bench(f'$display("expected %0d got %0d", a + 1, y); if ({BAD}) $error;'),
    "tap": bench(f'if ({BAD}) $display("not ok %0d", i); else $display("ok %0d - no error here", i);'),
    "count": counted('$display("Simulation finished with %0d errors", errors);'),
    "count_as_argument": counted('$display("Errors: ", errors);'),
    "count_in_final": counted("", items='final $display("mismatches=%0d", errors);'),
    "score": counted('$display("%0d/16 tests passed", good);'),
    "both_counts": counted('$display("%0d passed, %0d failed", good, errors);', end="$stop;"),
    "severity_table": counted('$display("UVM_ERROR : %0d", errors); $display("UVM_FATAL : 0");'),
    "computed_word": counted('$display("STATUS: %s", errors ? "FAILURE" : "SUCCESS");'),
    "success_or_nothing": counted('if (errors == 0) $display("all test cases passed");'),
    "second_phase_withheld": counted('if (good > 0) $display("one passed"); if (!errors) $display("two passed");'),
    "stops_before_its_praise": bench(f"if ({BAD}) $stop;", '$display("Test passed");'),
    "colours": counted(r'if (errors) $display("\033[31mFAIL\033[0m"); else $display("\033[32mPASS\033[0m");'),
    "to_standard_error": bench(f'if ({BAD}) $fdisplay(32\'h8000_0002, "FAIL");'),
    "no_finish": bench(f"if ({BAD}) $error;", end=""),
    "ended_by_a_timer_after_the_work": bench(f"if ({BAD}) $error;", end="", items="initial #100 $finish;"),
    "announces_error_tests": bench(f"if ({BAD}) $fatal;", '$display("Testing error and timeout handling");'),
    "check_in_a_task": bench(
        "same(y, a + 4'd1);",
        'if (errors == 0) $display("OK");',
        items='task same(input [3:0] p, q); if (p !== q) begin errors++; $display("odd"); end endtask',
    ),
    "announces_then_fails": bench('$write("Testing %0d ... ", a); $display("%s", y === a + 4\'d1 ? "PASS" : "FAIL");'),
    "own_word_opposite_a_success": bench(f'$display("%0d %s", a, {BAD} ? "NG" : "OK"); if (^y === 1\'bx) $error;'),
    "to_a_log_file": bench(f'if ({BAD}) $fdisplay(log, "ERROR");', items='integer log = $fopen("log", "w");'),
    "in_a_function": bench(
        "same(y, a + 4'd1);",
        items='function void same(input [3:0] p, q); if (p !== q) $display("got %h, expected %h", p, q); endfunction',
    ),
    "negated_equality": bench('if (!(y === a + 4\'d1)) $display("got %0d", y);'),
    "counts_without_colons": counted('$display("PASSED %0d, failed %0d", good, errors);'),
    "heading_with_the_word": bench(f"if ({BAD}) $error;", '$display("a y PASS/FAIL\\nwrite when full should fail");'),
    "count_chooses_unknown_words": counted('if (errors) $display("durchgefallen"); else $display("bestanden");'),
    "count_in_a_table": counted('$display("| Passed | %0d |\\n| Failed | %0d |", good, errors);'),
    "count_under_an_unknown_label": counted('$display("OK=%0d NG=%0d", good, errors);'),
    "choice_printed_as_a_number": bench(f'$display({BAD} ? "FAIL" : "PASS");', '$display("All tests passed");'),
    "success_that_an_output_decides": bench("", 'a = 0; #1 if (y === 1) $display("all test cases passed");'),
    "heading_about_errors": bench(f'$display("TEST: ERROR and timeout handling"); a = i; if ({BAD}) $error;'),
    "heading_through_a_task": bench(
        f'title("A write that fails"); a = i; if ({BAD}) $error;',
        items='task title(input string name); $display("== %s ==", name); endtask',
    ),
    "praise_that_names_an_error": bench(f'if ({BAD}) $display("[FAIL] flag"); else $display("[PASS] ERROR is set");'),
    "progress_chosen_by_the_loop": bench(f'if ({BAD}) $error; if (i % 4 != 0) $display("got %0d", y);'),
    "time_units_outside_the_module": "timeunit 1ns; timeprecision 1ps;\n" + bench(f"if ({BAD}) $error;"),
    "exit_status": counted('if (errors) $finish_and_return(1); $display("errors: 0");'),
}


@pytest.mark.parametrize("style", READABLE)
def test_a_verdict_is_read(write, style):
    right, wrong = statuses(write, READABLE[style])
    assert right == "pass"
    assert wrong == "fail"


CHECKS_NOTHING = {
    "only_prints": bench('$display("%0d %0d", a, y);'),
    "always_praises": bench('$display("%0d", y);', '$display("All tests passed");'),
    "counts_nothing": bench('$display("%0d", y);', 'if (errors == 0) $display("PASS"); else $display("FAIL");'),
    "never_reports_its_count": counted('$display("PASS");', items='initial begin #999 $fatal(1, "stuck"); end'),
    "alarm_about_something_else": bench('$display("%0d", y); if (i > 99) $fatal;'),
    "check_never_reached": bench(f"if (y === 4'bz) begin if ({BAD}) $fatal; end"),
    "tally_of_checks_never_reached": bench(
        f"if (a === 4'bz) begin if ({BAD}) errors++; end", '$display("%0d errors", errors);'
    ),
    "prints_only_how_many_passed": counted('$display("Passed: %0d", good);'),
    "another_language": counted('if (good < 16) $display("durchgefallen"); else $display("bestanden");'),
    "check_in_a_function_never_called": bench(
        '$display("%0d", y);', '$display("PASS");', items=f"function void same(); if ({BAD}) $error; endfunction"
    ),
}


@pytest.mark.parametrize("style", CHECKS_NOTHING)
def test_an_unreadable_testbench_is_never_a_pass(write, style):
    assert statuses(write, CHECKS_NOTHING[style]) == ["unknown", "unknown"]


def test_a_complaint_in_unknown_words_spoils_unconditional_praise(write):
    testbench = bench(f'if ({BAD}) $display("oops");', '$display("All tests passed");')
    assert statuses(write, testbench) == ["pass", "unknown"]


MISCOUNTED = {
    "wraps": bench(f"if ({BAD}) fails = fails + 1;", SUMMARY.format("fails"), items="reg [3:0] fails = 0;"),
    "starts_as_x": bench(
        f"if ({BAD}) fails = fails + 1;", 'if (fails > 0) $fatal; $display("PASS");', items="integer fails;"
    ),
    "read_before_the_checks": counted("", items=f"initial {SUMMARY.format('errors')}"),
    "read_before_the_last_is_added": bench(f"if (i == 15 && {BAD}) errors <= errors + 1;", SUMMARY.format("errors")),
    "another_is_read": bench(
        f"if ({BAD}) mismatches++; if (y === 4'bz) errors++;", SUMMARY.format("errors"), items="int mismatches;"
    ),
}


@pytest.mark.parametrize("style", MISCOUNTED)
def test_a_failure_that_is_counted_but_not_reported_is_no_pass(write, style):
    wrong = "fail" if style == "starts_as_x" else "unknown"  # the others go on to claim that nothing failed
    assert statuses(write, MISCOUNTED[style], [RIGHT, RIGHT.replace("4'd1", "4'd3")]) == ["pass", wrong]


@pytest.mark.parametrize(
    "last", ["if (fails == 0) $error;", "if (fails > 15) $error;", "fails = 0; if (fails) $error;"]
)
def test_a_count_that_is_allowed_above_zero_is_no_failure(write, last):
    assert statuses(write, bench("if (y !== 1) fails++;", last, items="int fails;"), [RIGHT]) == ["pass"]


ON_X = {
    "plain": bench("if (y != a + 4'd1) $error;"),
    "with_a_function": bench("if (y != f(a)) $error;", items="function [3:0] f(input [3:0] v); f = v + 1; endfunction"),
    "beside_a_check_of_the_stimulus": bench("if (y != a + 4'd1) $error; if (a != i) $error;"),
    "through_a_task_that_fails": bench("if (y != a + 4'd1) die;", items='task die; $display("FAIL"); endtask'),
    "added_up": bench("errors += y != a + 4'd1;", 'if (errors > 0) $display("FAIL"); else $display("PASS");'),
}


@pytest.mark.parametrize("style", ON_X)
def test_a_comparison_with_x_checks_nothing(write, style):
    assert statuses(write, ON_X[style], [RIGHT, RIGHT.replace("a + 4'd1", "4'bx")]) == ["pass", "unknown"]


def vectors(name):
    opens = f'parameter FOLDER = "vectors"; string name = "1"; integer file; initial file = $fopen({name}, "r");'
    return bench('if (file && $fscanf(file, "%d", good) && y !== good) $error;', '$display("PASS");', items=opens)


@pytest.mark.parametrize("name", ['$sformatf("vectors/%0d.txt", 1)', '{FOLDER, "/1.txt"}'])
def test_vectors_whose_name_is_put_together_are_found_afresh(write, name):
    write("vectors/1.txt", "\n".join(str((n + 1) % 16) for n in range(16)))
    assert statuses(write, vectors(name)) == ["pass", "fail"]
    write("vectors/1.txt", "9")
    assert statuses(write, vectors(name), [RIGHT]) == ["fail"]


def test_a_large_waveform_from_an_earlier_run_is_not_taken_for_data(write):
    write("vectors/1.txt", "\n".join(str((n + 1) % 16) for n in range(16)))
    os.truncate(write("1.vcd", ""), 65 << 20)
    testbench = vectors('{FOLDER, "/1.txt"}').replace("done = 1;", '$dumpfile({name, ".vcd"});')
    assert statuses(write, testbench, [RIGHT]) == ["pass"]


def test_vectors_that_a_design_could_read_too_are_an_error_until_they_are_given(write):
    write("vectors/1.txt", "\n".join(str((n + 1) % 16) for n in range(16)))
    reader = RIGHT.replace("endmodule", 'reg m [0:15]; initial if (0) $readmemh({"v", "1"}, m); endmodule')
    testbench = vectors('$sformatf("vectors/%0d.txt", 1)')
    with pytest.raises(InputError, match="cannot open vectors/1"):
        statuses(write, testbench, [reader])
    assert statuses(write, testbench, [reader, WRONG], data="vectors/1.txt") == ["pass", "fail"]


def test_unknown_shows_the_last_lines_and_the_options(write):
    result = gatewright.check(write("d.sv", RIGHT), testbench=write("tb.sv", CHECKS_NOTHING["another_language"]))
    assert "--pass" in result.summary
    assert result.evidence[1].excerpt == ("bestanden",)


@pytest.mark.parametrize("patterns", [{"passes": "^通过$"}, {"fails": "失败"}, {"passes": "通过", "fails": "失败"}])
def test_patterns_read_any_wording(write, patterns):
    testbench = counted('if (errors) $display("失败"); else $display("通过");')
    assert statuses(write, testbench, **patterns) == ["pass", "fail"]


def test_a_pass_pattern_does_not_hide_an_error(write):
    assert statuses(write, READABLE["error_then_praise"], passes="All tests passed") == ["pass", "fail"]


def test_a_port_named_error_is_not_a_verdict(write):
    design = "module inc (input a, output error); assign error = a; endmodule"
    testbench = """module tb; reg a = 1; wire error; inc dut (.*);
      initial begin #1 $display("error=%b", error); if (error !== 1) $fatal; $finish; end endmodule"""
    assert statuses(write, testbench, [design]) == ["pass"]


ANSWERS = "module echo (input start, output done); assign done = start; endmodule"
STALLS = ANSWERS.replace("= start", "= 0")


def waiting(watchdog, report='$display("%0d errors", errors);'):
    return f"""module tb; reg start = 0; wire done; integer errors = 0;
      echo dut (.*);
      task report; begin {report} $finish; end endtask
      initial begin
        #1 if (done !== 0) errors++; else $display("idle: PASS");
        start = 1; wait (done); report;
      end
      {watchdog}
    endmodule"""


WATCHDOGS = {
    "spoken": waiting('initial begin #99 $display("TIMEOUT"); report; end'),
    "silent": waiting("initial #99 report;"),
    "by_clock_count": waiting("reg c = 0; always #1 c = ~c; initial begin repeat (9) @(posedge c); report; end"),
    "in_an_always_block": waiting("int n; always #1 begin n++; if (n > 99) $finish; end", report=""),
    "always_block_that_reports": waiting("int n; always #1 begin n++; if (n > 99) report; end"),
    "forked_and_left": waiting("").replace("start = 1;", "fork #99 report; join_none start = 1;"),
    "forked_race": waiting("").replace("wait (done);", "fork wait (done); #99; join_any disable fork;"),
    "forked_and_disabled": waiting("").replace(
        "wait (done);", "fork begin : w wait (done); disable t; end begin : t #99 disable w; end join"
    ),
    "by_a_loop": waiting("int n; initial begin for (n = 0; n < 99; n++) #1; report; end"),
    "whose_length_is_a_plusarg": waiting(
        'int n; initial begin if (!$value$plusargs("n=%d", n)) n = 99; #n report; end'
    ),
    "none_so_events_run_out": waiting('final $display("%0d errors", errors);', report=""),
}


@pytest.mark.parametrize("style", WATCHDOGS)
def test_a_run_that_is_cut_short_is_not_a_pass(write, style):
    assert statuses(write, WATCHDOGS[style], [ANSWERS, STALLS]) == ["pass", "unknown"]


def test_a_watchdog_that_spares_the_reference_fails_the_design(write):
    assert statuses(write, WATCHDOGS["spoken"], [STALLS], reference=write("ref.sv", ANSWERS)) == ["fail"]


def test_a_watchdog_that_also_ends_the_reference_is_how_the_run_ends(write):
    testbench = counted("#999;", items='initial begin #99 $display("TIMEOUT\\n%0d errors", errors); $finish; end')
    assert statuses(write, testbench) == ["unknown", "fail"]
    assert statuses(write, testbench, reference=write("ref.sv", RIGHT)) == ["pass", "fail"]


def test_our_own_time_limit_is_not_a_pass(write):
    testbench = counted('$display("%0d errors", errors);', end="forever #1;")
    assert statuses(write, testbench, [RIGHT], tool_timeout=1) == ["unknown"]


def test_an_assertion_that_was_not_run_is_reported(write, without_verilator):
    testbench = bench(f"if ({BAD}) $error;", items="assert property (@(posedge done) y == 5);")
    result = gatewright.check(write("d.sv", RIGHT), testbench=write("tb.sv", testbench))
    assert result.status == "unknown"
    assert ("assertions", "not_run") in [(each.stage, each.status) for each in result.evidence]
    assert statuses(write, testbench, [WRONG]) == ["fail"]
