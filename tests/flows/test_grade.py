import json
import subprocess
from pathlib import Path

import pytest

import gatewright
from gatewright.checks.checker import Checker
from gatewright.core.errors import InputError
from gatewright.flows.grading.grader import Grader
from gatewright.flows.grading.mutants import NEVER_EXERCISED, UNNOTICED, Fate, false_alarm_bound
from gatewright.flows.request import read_request
from gatewright.tools import icarus
from gatewright.tools.install import require

EXAMPLE = Path(__file__).parents[2] / "examples" / "fifo_wrap"
GATES = """module gates (input a, b, output y, z);
  assign y = a & b;
  assign z = a | b;
endmodule
"""
# Widths and signs that a careless run-time switch would change, under a testbench that goes on after a failure.
MIXED = """module mixed (input clk, input [3:0] a, b, input signed [3:0] s, output [3:0] mean, output reg [5:0] y);
  function [3:0] twice(input [3:0] v); twice = v << 1; endfunction
  localparam [3:0] TWO = twice(1);
  wire signed [5:0] wide = s >>> 1;
  assign mean = (a + b + 0) >> 1;
  always @(posedge clk) case (a[1:0])
    0: y <= wide;
    1: if (a > b) y <= a + b; else y <= TWO;
    default: y <= {a[3], b} - 1;
  endcase
endmodule
"""
MIXED_BENCH = """module tb;
  reg clk = 0; reg [3:0] a, b; reg signed [3:0] s; wire [3:0] mean; wire [5:0] y; reg [5:0] want; int seed = 3;
  mixed dut (.*);
  initial begin
    repeat (12) begin
      {a, b, s} = $random(seed); #1 clk = 1; #1;
      if (a[1:0] == 0) want = s >>> 1; else if (a[1:0] != 1) want = {a[3], b} - 1; else want = a > b ? a + b : 2;
      if (y !== want || mean !== (a + b) / 2) $error("wrong");
      clk = 0; #1;
    end
    $finish;
  end
endmodule
"""


def bench(body, check='if (y !== (a & b)) $fatal(1, "y is wrong");'):
    return f"""module tb;
  reg a, b; wire y, z; gates dut (.*);
  task try(input [1:0] v); {{a, b}} = v; #1; {check} #1; endtask
  initial begin
{body}
    $finish;
  end
endmodule
"""


EVERY_INPUT = "for (int i = 0; i < 4; i++) try(i);"


@pytest.fixture
def graded(write):
    def graded(testbench, design=GATES, **options):
        return gatewright.grade(write("gates.sv", design), testbench=write("tb.sv", testbench), jobs=1, **options)

    return graded


def by_line(result):
    return {each.after: each for each in result.survivors}


@pytest.mark.parametrize("case", ["fifo", "mixed"])
def test_verdicts_equal_those_of_one_compile_and_one_full_run_for_each_mutant(case, run, write):
    design, testbench = EXAMPLE / "fifo.sv", EXAMPLE / "counting_tb.sv"
    if case == "mixed":
        design, testbench = write("mixed.sv", MIXED), write("tb.sv", MIXED_BENCH)
    request = read_request({"testbench": testbench}, design)
    grader = Grader(Checker(run), request.contract, request.design)
    mutants, programs = grader.catalogue(), require(icarus.PACKAGE)
    assert grader.objection(mutants) is None
    assert grader.findings.dormant

    def plain(mutant):
        write("mutant.sv", mutant.edit.apply(grader.bench.design))
        if subprocess.run(
            [programs.program("iverilog"), "-g2012", testbench, "mutant.sv"], capture_output=True
        ).returncode:
            return Fate.INVALID
        done = subprocess.run([programs.program("vvp"), "-n", "a.out"], capture_output=True)
        return Fate.KILLED if done.returncode or b"ERROR" in done.stdout else Fate.SURVIVED

    fates = {each.mutant.name: each.fate for each in grader.simulate(mutants)}
    assert fates == {each.name: plain(each) for each in mutants}
    assert {Fate.KILLED, Fate.SURVIVED} <= set(fates.values())


def test_survivors_are_told_apart_by_weak_stimulus_and_weak_checks(graded):
    result = graded(bench("try(0); try(3); try(1);"))
    survivors = by_line(result)
    assert survivors["assign y = a;"].why == NEVER_EXERCISED
    assert survivors["assign z = a & b;"].why == UNNOTICED
    assert (survivors["assign y = a;"].file, survivors["assign y = a;"].line) == ("gates.sv", 2)
    assert result.score == result.mutants.killed / (result.mutants.killed + len(result.survivors))
    assert sum(each.total for each in result.families.values()) == result.mutants.total


def test_a_survivors_trace_fails_the_mutant_and_passes_the_design(graded, write):
    survivor = by_line(graded(bench("try(0); try(3);")))["assign y = a;"]
    mutant = write("mutant.sv", GATES.replace(survivor.before, survivor.after))
    assert gatewright.check(mutant, testbench=survivor.testbench).status == "fail"
    assert gatewright.check("gates.sv", testbench=survivor.testbench).status == "pass"


def test_equivalent_and_unreachable_mutants_are_left_out_of_the_score(graded):
    design = "module gates (input a, b, output y, z);\n  assign y = a & b;\n  assign z = y & a;\nendmodule\n"
    checks = 'if (y !== (a & b) || z !== y) $fatal(1, "wrong");'
    result = graded(bench("try(0); try(1); try(3);", checks), design, assume="b || !a")
    fates = {each["after"]: each["fate"] for each in json.loads(Path(result.out, "mutants.json").read_text())}
    assert (fates["assign z = y;"], fates["assign y = a;"]) == ("equivalent", "unreachable")
    assert result.score == 1


@pytest.mark.parametrize(
    ("testbench", "status", "said"),
    [
        (bench(EVERY_INPUT, 'if (y !== a) $fatal(1, "y is wrong");'), "fail", "fails the clean design"),
        (bench(EVERY_INPUT, ""), "unknown", "no recognisable check"),
        (bench(EVERY_INPUT + ' if ($random % 3 == 0) $fatal(1, "unlucky");'), "fail", "flaky"),
    ],
)
def test_an_unsound_testbench_gets_no_score(graded, testbench, status, said):
    result = graded(testbench)
    assert (result.status, result.score, result.mutants.total) == (status, None, 0)
    assert said in result.summary


def test_a_watchdog_kills_but_our_own_limit_does_not(graded):
    waits = EVERY_INPUT + " while (z !== 1) #1;"
    watchdog = bench(waits).replace("endmodule", 'initial begin #100 $display("timeout"); $finish; end endmodule')
    design = GATES.replace("a | b", "1'b1")
    assert graded(watchdog, design).score == 1
    assert graded(bench(waits), design, min_score=1).status == "fail"
    (endless,) = graded(bench(waits), design).unresolved
    assert (endless.after, "watchdog" in endless.detail) == ("assign z = 1'b0;", True)


def test_idle_checks_idle_tests_and_coverage_are_reported(graded):
    result = graded(bench(f'{EVERY_INPUT}\ntry(3);\nif (a === 0)\nif (z !== b) $fatal(1, "z is wrong");'))
    assert (result.idle_tests, result.idle_checks) == (("tb.sv:6",), ("tb.sv:8",))
    assert result.evidence[-1].figures["coverage"].out_of == 4


def test_coverage_names_what_was_never_reached(write):
    design = """module m (input clk, rst, go, output busy);
      localparam IDLE = 0, RUN = 1; reg state; assign busy = state == RUN;
      always @(posedge clk) if (rst) state <= IDLE; else case (state)
        IDLE: if (go) state <= RUN;
        RUN: state <= IDLE;
      endcase endmodule"""
    testbench = """module tb; reg clk = 0, rst = 1, go = 0; wire busy; m dut (.*); always #1 clk = !clk;
      initial begin #2 rst = 0; #9 if (busy !== 0) $fatal(1, "busy"); $finish; end endmodule"""
    result = gatewright.grade(write("m.sv", design), testbench=write("tb.sv", testbench), mutants=1)
    found = {each.stage: each for each in result.evidence}
    assert [found[name].summary for name in ("line", "branch", "toggle", "state")] == [
        *("1 of 3 statements", "4 of 6 branches", "1 of 5 bits", "1 of 2 states")
    ]
    assert [(each.file, each.line) for each in found["line"].diagnostics] == [("m.sv", 4), ("m.sv", 5)]


def test_waivers_keep_survivors_out_of_the_gate_across_edits(graded, write):
    first = graded(bench(EVERY_INPUT), min_score=0.9)
    assert first.status == "fail"
    draft = Path(first.out, "waivers.draft.toml").read_text()
    with pytest.raises(InputError, match="needs a reason"):
        graded(bench(EVERY_INPUT), waivers=write("waivers.toml", draft))
    waivers = write("waivers.toml", draft.replace('reason = ""', 'reason = "z is a debug output"'))
    moved = graded(bench(EVERY_INPUT), "// moved\n\n" + GATES.replace("a | b", "a|b"), min_score=1, waivers=waivers)
    assert (moved.status, moved.score, moved.stale_waivers) == ("pass", first.score, ())
    changed = graded(bench(EVERY_INPUT), GATES.replace("a | b", "a ^ b"), min_score=1, waivers=waivers)
    assert (changed.status, len(changed.stale_waivers)) == ("fail", len(first.survivors))


def test_a_design_that_icarus_cannot_run_is_graded_on_another_engine(graded):
    design = "module gates (input a, b, output y, z);\n  assign y = {a, b} inside {2'd3};\n  assign z = y;\nendmodule\n"
    result = graded(bench(EVERY_INPUT), design, mutants=1)
    assert (result.evidence[0].engine, result.mutants.total, result.mutants.unresolved) == ("lowered", 1, 0)


def test_the_bound_on_false_alarms_is_the_exact_one():
    assert false_alarm_bound(100) == pytest.approx(0.0295, abs=1e-4)


def test_the_command_shows_a_diff_and_refuses_bad_input(cli, write):
    files = [write("gates.sv", GATES), "--testbench", write("tb.sv", bench(EVERY_INPUT))]
    done = cli("grade", *files, "--min-score", "0.9")
    assert (done.returncode, "  - assign z = a | b;\n  + assign z" in done.stdout) == (1, True)
    done = cli("grade", *files, "--min-score", "90", "--json")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (2, "error")


def test_counting_transfers_misses_a_slip_at_wrap_around_that_a_queue_finds(run, write):
    slip = "if (take) rd <= rd == 2'd3 ? 2'd1 : rd + 2'd1;"
    fates = []
    for name in ("counting_tb.sv", "queue_tb.sv"):
        request = read_request({"testbench": EXAMPLE / name}, EXAMPLE / "fifo.sv")
        grader = Grader(Checker(run), request.contract, request.design)
        mutants = [each for each in grader.catalogue() if each.name.after == slip]
        assert grader.objection(mutants) is None
        fates += [(each.fate, each.why) for each in grader.judge(mutants)]
    assert fates == [(Fate.SURVIVED, UNNOTICED), (Fate.KILLED, None)]


def test_the_examples_repeated_byte_passes_one_testbench_and_fails_the_other(write):
    design = write("repeating.sv", (EXAMPLE / "fifo.sv").read_text().replace("<= din", "<= wr == 3 ? mem[2] : din"))
    found = [gatewright.check(design, testbench=EXAMPLE / name).status for name in ("counting_tb.sv", "queue_tb.sv")]
    assert found == ["pass", "fail"]


@pytest.mark.parametrize("ending", ["$finish", "$fatal"])
def test_a_run_that_the_design_ends_is_no_kill(graded, ending):
    guarded = GATES.replace("endmodule", f"  always @(z) if ({{a, b, z}} === 1) {ending};\nendmodule")
    result = graded(bench("try(0);"), guarded)
    found = json.loads(Path(result.out, "mutants.json").read_text())
    assert {each["fate"] for each in found if "ended the simulation" in each["detail"]} == {"unresolved"}


@pytest.mark.parametrize("slip", ["`UNDEFINED", "a +"])
def test_a_design_that_does_not_compile_is_a_failure(graded, slip):
    result = graded(bench(EVERY_INPUT), GATES.replace("a & b", slip))
    assert (result.status, result.score) == ("fail", None)
    assert "does not compile: gates.sv:2" in result.summary


def test_a_mutant_that_only_a_sleeping_process_exposes_is_a_kill(graded):
    """Probes wake the `always @*` at time 0, and `last` is then never x."""
    design = """module gates (input a, b, output y, z);
  reg last;
  always @* if (b) last = 1'b0; else last = 1'b1;
  assign y = a || last;
  assign z = b;
endmodule
"""
    result = graded(bench('a = 1; #1 if (y !== 1) $fatal(1, "y is wrong");', check=""), design)
    fates = {each["after"]: each["fate"] for each in json.loads((Path(result.out) / "mutants.json").read_text())}
    assert fates["assign y = last;"] == "killed"
