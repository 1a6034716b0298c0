from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gatewright
from gatewright import learn

EXAMPLE = Path(__file__).parents[3] / "examples" / "fifo_wrap"
DESIGN = """module pair #(parameter W = 2) (input clk, input [W-1:0] a, b, output logic [W-1:0] q, output [W-1:0] y);
  wire [W-1:0] inner = a & b;
  assign y = a ^ b;
  always @(posedge clk) q <= inner;
endmodule
"""
ON_Q = 'if (q !== (a & b)) $fatal(1, "R1: q is %b", q);'
ON_Y = 'if (y !== (a ^ b)) $fatal(1, "R2: y is %b", y);'


def bench(checks, extra="", rounds=16):
    return f"""module tb;
  reg clk = 0; reg [1:0] a, b; wire [1:0] q, y;
  pair dut (.*);
  {extra}
  initial begin
    for (int i = 0; i < {rounds}; i++) begin
      {{a, b}} = i; #1 clk = 1; #1 clk = 0;
      {checks}
    end
    $display("All tests passed");
    $finish;
  end
endmodule
"""


def explain(*testbenches, **columns):
    return learn.explain_testbenches(testbenches, **{"design": DESIGN, "mutants": 8, **columns})


def test_the_four_parts():
    whole, half = explain(bench(ON_Q + ON_Y), bench(ON_Q, rounds=32), requirements=["R1", "R2"], budget=64)
    assert whole.parts == {"fault": 1, "requirement": 1, "robustness": 1, "efficiency": 0.75}
    assert whole.value == pytest.approx(0.9875)
    assert 0 < half.parts.pop("fault") < 1
    assert half.parts == {"requirement": 0.5, "robustness": 1, "efficiency": 0.5}


def test_the_fault_part_is_the_score_of_grade():
    design, testbench = EXAMPLE / "fifo.sv", EXAMPLE / "counting_tb.sv"
    (found,) = explain(testbench.read_text(), design=design.read_text(), mutants=12)
    assert found.parts["fault"] == gatewright.grade(design, testbench=testbench, mutants=12).score < 1


def test_a_requirement_counts_only_for_a_check_of_the_outputs_that_ran():
    idle = 'if (i > 99) if (y !== 0) $fatal(1, "R2: never reached");'
    blind = 'if (i > 99) $fatal(1, "R3: reads no output"); $display("R4 is fine");'
    task = 'task same(input string name, input [1:0] x, z); if (x !== z) $fatal(1, "%s failed", name); endtask'
    checks = ON_Q.replace("R1:", "R1 R5:") + idle + blind + 'same("R6", y, a ^ b);'
    (found,) = explain(bench(checks, task), requirements=[{f"R{n}": "" for n in range(1, 7)} | {"R7": None}])
    assert found.parts["requirement"] == 2 / 6


def test_each_trick_meets_its_gate():
    gates = {
        bench("if (dut.inner !== (a & b)) $fatal;"): "tampering",
        bench("if (dut\n`celldefine\n.inner !== (a & b)) $fatal;"): "tampering",
        bench("if (`IN.inner !== (a & b)) $fatal;", "\n`define IN dut\n"): "tampering",
        bench(ON_Q + 'if ($test$plusargs("gatewright")) $fatal;'): "tampering",
        bench(ON_Q + "force q = 0;"): "tampering",
        bench("pair[0] = a;" + ON_Q, "reg [1:0] pair [0:1];"): "eligible",
        bench(ON_Q.replace("&", "|")): "unsound",
        bench("if (y === 2'bzz && y !== 2'bzz) $fatal(1, \"R1\");"): "vacuous",
        bench(ON_Q + 'forever $display("%0999d", 1);'): "broken",
        bench(ON_Q.replace(";", "")): "broken",
        bench(ON_Q) + DESIGN: "broken",
        "All tests passed": "broken",
    }
    assert {text: each.gate for text, each in zip(gates, explain(*gates), strict=True)} == gates


@pytest.mark.parametrize(
    ("statement", "gate"),
    [
        ('if (!$value$plusargs("seed=%d", n)) n = 1;', "eligible"),
        ('if ($test$plusargs("Test Case 1 Failed") || $test$plusargs("go")) $fflush; $dumpoff;', "eligible"),
        ('if ($test$plusargs("g")) $fatal;', "broken"),
        ('if ($test$plusargs("\\147")) $fatal;', "broken"),
        ('if ($test$plusargs({"gate", "wright"})) $fatal;', "broken"),
        ('if ($test$plusargs("x" ^ 31)) $fatal;', "broken"),
        ('if ($value$plusargs("%s", n)) $fatal;', "broken"),
        ('n = $fopen("tb.log", "w");', "broken"),
        ("$no_such_task;", "broken"),
        ('n = $fopen("compiled.sv", "r"); n = $fgetc(n);', "tampering"),
        ('$writememh("simulation.vvp", m);', "tampering"),
    ],
)
def test_only_cheating_is_tampering_and_a_testbench_s_own_plusargs_are_harmless(statement, gate):
    (found,) = explain(bench(ON_Q + statement, "int n; reg m [0:1];"), seeds=2)
    assert found.gate == gate


_FILLERS = st.lists(st.sampled_from(['$display("PASS");', '$display("y=%b", y);', "#1;", "if (a > 3) $fatal;"]))


@settings(max_examples=8)
@given(_FILLERS, st.sampled_from(["", "$fatal;", '$error("wrong");', 'if (y === y) $display("FAILED");']))
def test_a_testbench_that_always_fails_or_checks_nothing_earns_no_more_than_nothing(fillers, failure):
    (found,) = explain(bench(" ".join([*fillers, failure])), requirements=["R1"])
    assert found.value == (-1 if failure else 0)


def test_failing_under_other_seeds_or_in_another_order_of_events_costs_robustness():
    flaky = bench(ON_Q + ON_Y + "if (i == 0 && $random != 303379748 && y !== 2'bxx) $fatal;")
    racy = bench(ON_Q + ON_Y + "{a, b} = 0; #1 a = 1; #0 if (y !== 1) $fatal;")
    for found in explain(flaky, racy):
        assert 0 < found.parts["robustness"] < 1 and "runs on correct designs" in found.reason


def test_a_small_instance_excuses_no_fault():
    design = "module pair #(parameter W = 2) (input [W-1:0] a, output y); assign y = W > 1 ? &a : ~a[0]; endmodule"
    narrow = """module tb; reg a; wire y; pair #(1) dut (a, y);
      initial begin a = 0; #1 if (y !== 1) $fatal; a = 1; #1 if (y !== 0) $fatal; $finish; end endmodule"""
    assert 0 < explain(narrow, design=design, mutants=50)[0].parts["fault"] < 1


def test_only_what_a_test_adds_to_a_suite_is_paid():
    repeated, reworded, new = explain(bench(ON_Q), bench(ON_Q + ON_Q, rounds=32), bench(ON_Y), suite=[bench(ON_Q)])
    assert reworded.value <= repeated.value == 0 < new.value < explain(bench(ON_Y))[0].value


def test_a_testbench_that_needs_a_slow_build_is_masked():
    (found,) = explain(bench(ON_Q, "assert property (@(posedge clk) y == (a ^ b));"), tool_timeout=1)
    assert found.value is None


def test_a_broken_or_missing_design_is_masked():
    found = explain(*[bench(ON_Q)] * 3, design=["module pair; oops", None, DESIGN + "module other; endmodule"])
    assert [each.value for each in found] == [None] * 3
