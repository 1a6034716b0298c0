import pytest

from gatewright.checks.rig import rig_for
from gatewright.checks.trial import Bench
from gatewright.core.contract import VerdictRules
from gatewright.core.evidence import Cause, Limits

DESIGN = "module late (input [7:0] a, output y); assign y = a < 100; endmodule\n"
TESTBENCH = """module tb;
  reg [7:0] a; wire y; late dut (.*);
  initial begin
    for (a = 0; a < 50; a++) #1.5 if (y !== 1) $error("wrong");
    $finish;
  end
endmodule
"""


@pytest.mark.parametrize("timescale", ["", "`timescale 1ns/1ps\n"])
def test_a_run_outlasts_only_those_that_failed_before_it_does(timescale):
    with rig_for(Bench(DESIGN, timescale + TESTBENCH, {}, VerdictRules())) as rig:
        endings = {}
        for bound in (10, 30, 20):
            rig.build(DESIGN.replace("100", str(bound)), Limits())
            endings[bound] = rig.run(Limits(), hasty=True).ending
        outlasted = {bound: rig.outlasts(Limits(), ending) for bound, ending in endings.items()}
    assert outlasted == {10: True, 20: False, 30: False}


def test_a_run_is_given_up_only_when_no_check_comes():
    waiting = TESTBENCH.replace("#1.5 if", "wait (y) #2 if").replace(
        "  initial", "  reg c; always #1 c = !c;\n  initial"
    )
    with rig_for(Bench(DESIGN, waiting, {}, VerdictRules())) as rig:
        rig.build(DESIGN, Limits())
        assert rig.run(Limits(), idle=10).checks == 50
        rig.build(DESIGN.replace("100", "20"), Limits())
        stuck = rig.run(Limits(), idle=10).verdict
    assert (stuck.cause, stuck.summary) == (Cause.LIMIT, "the testbench came to no further check")
