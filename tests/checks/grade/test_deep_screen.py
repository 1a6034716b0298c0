import pytest

import gatewright
from gatewright.checks.grade.recording import Recorded, recordings_of
from gatewright.checks.grade.screen import DeepScreen, traces_of
from gatewright.checks.trial import Bench
from gatewright.core.contract import VerdictRules
from gatewright.core.evidence import Limits
from gatewright.core.input_rules import read_rules
from gatewright.core.source import Code
from gatewright.hdl.rewrite import Edit, rewrite

LOCK = """module lock (input clk, rst, mode, input [31:0] key, output reg [2:0] y);
  reg [11:0] n;
  wire fits = key == 32'h8f1d_1d09 && n == 40;
  always @(posedge clk) if (rst) {n, y} <= 0; else begin
    n <= n + 1;
    y <= {fits, fits && mode, n == 4000};
  end
endmodule
"""
TESTBENCH = """module tb; reg clk = 0, rst = 1, mode = 0; reg [31:0] key = 32'h8f1d_1d09; wire [2:0] y;
  lock dut (.*); always #1 clk = !clk;
  initial begin #2 rst = 0; #100 if (y[0] !== 0) $fatal(1, "y is wrong"); $finish; end
endmodule
"""


@pytest.fixture(autouse=True)
def shorter_runs(monkeypatch):
    monkeypatch.setattr("gatewright.checks.grade.screen._LONGEST", 20_000)


def exposed(*terms, **rules):
    edits = tuple(Edit(LOCK.index(term), LOCK.index(term) + len(term) - 1, "1'b0") for term in terms)
    recordings = recordings_of(Recorded(Bench(LOCK, TESTBENCH, {}, VerdictRules())).run(Limits()), "lock")
    check = DeepScreen(Code(LOCK), "lock", {}, read_rules({"reset": ["rst"], **rules}), edits, 0, recordings)
    return {rewrite(LOCK, [edits[number]]): trace for number, trace in traces_of(check.run(Limits())).items()}


def test_the_testbenchs_inputs_expose_a_fault_and_so_do_those_in_another_mode():
    assert len(exposed("fits,", "fits && mode,")) == 2


@pytest.mark.parametrize("rule", [{"hold": ["mode=0"]}, {"assume": ["!mode"]}])
def test_borrowed_inputs_keep_to_the_rules(rule):
    (mutant,) = exposed("fits,", "fits && mode,", **rule)
    assert "fits && mode" in mutant


def test_a_long_wait_has_a_short_testbench_that_fails_only_the_mutant(write):
    ((mutant, trace),) = exposed("n == 4000}").items()
    assert trace.testbench.count("\n") < 50
    replay = write("replay.sv", trace.testbench)
    found = [gatewright.check(write("lock.sv", each), testbench=replay).status for each in (LOCK, mutant)]
    assert found == ["pass", "fail"]


@pytest.mark.parametrize("rule", [{"hold": "soft_reset=0"}, {"assume": "!soft_reset"}])
def test_an_input_that_a_rule_fixes_is_not_taken_for_a_reset(tmp_path, rule):
    design, testbench = tmp_path / "flop.sv", tmp_path / "tb.sv"
    design.write_text("""module flop (input clk, soft_reset, output reg q);
      always @(posedge clk) if (soft_reset) q <= 0; else q <= 1;
    endmodule""")
    testbench.write_text("""module tb; reg clk = 0, soft_reset = 0; wire q; flop dut (.*);
      initial begin #1 clk = 1; #1 if (q !== 1) $fatal(1, "q is wrong"); $finish; end
    endmodule""")
    found = gatewright.grade(design, testbench=testbench, home=tmp_path, jobs=1, **rule)
    assert found.mutants.unreachable
