import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gatewright
from gatewright.checks.measure.liberty import built_in
from gatewright.core.errors import InputError
from gatewright.flows.optimize import synthesis_figures
from gatewright.flows.optimize.goal import GOALS, Goal, pareto_front
from gatewright.flows.optimize.outcome import Point
from gatewright.tools import install, yosys

EVALUATORS = Path(__file__).parents[3] / "examples/evaluators"
TWO_ADDERS = """\
// Adds one pair or the other.
module pick(input s, input [7:0] a, b, c, d, output [7:0] y);
  assign y = s ? a + b : c + d;
endmodule
"""
ONE_ADDER = TWO_ADDERS.replace("s ? a + b : c + d", "(s ? a : c) + (s ? b : d)")
WRONG = TWO_ADDERS.replace("s ? a + b : c + d", "a + (s ? b : d)")
CHAIN = "module add(input [7:0] a, b, output [8:0] y);\n  assign y = a + b;\nendmodule\n"
ABOVE = "module top(input s, input [7:0] a, b, c, d, output [7:0] y);\n  pick u(.*);\nendmodule\n"


def bench(condition):
    return f"""module tb;
  reg s; reg [7:0] a, b, c, d; wire [7:0] y;
  pick dut(.*);
  initial begin
    repeat (50) begin
      {{s, a, b, c, d}} = {{$random, $random}}; #1;
      if ({condition} && y !== (s ? a + b : c + d)) $fatal(1, "secret failure");
    end
    $display("All tests passed");
    $finish;
  end
endmodule
"""


@pytest.fixture
def with_yosys(monkeypatch):
    monkeypatch.setenv("PATH", f"{install.require(yosys.PACKAGE).prefix / 'bin'}{os.pathsep}{os.environ['PATH']}")


def test_a_wrong_rewrite_is_explained_to_the_model_and_a_right_one_is_delivered_as_saved(offer, write):
    file = Path(write("pick.sv", TWO_ADDERS.replace("\n", "\r\n")))
    result, steps = offer(file, WRONG, ONE_ADDER, goal="area")
    assert [step.status for step in steps] == ["fail", "pass"]
    assert (result.status, result.basis) == ("pass", "proof")
    assert Path(result.design).read_bytes() == ONE_ADDER.replace("\n", "\r\n").encode()
    assert result.gain == pytest.approx(1 - result.after.area / result.before.area, abs=1e-4)
    assert (result.before.figures["adders"], result.after.figures["adders"]) == (2, 1)
    prompt = Path("prompts/1").read_text()
    assert all(each in prompt for each in ("but should be", "a + (s ? b : d)", "from pick.sv:3 `assign y", "<skill"))


def test_a_rewrite_that_is_no_better_leaves_a_copy_of_the_input(offer):
    result, (step,) = offer(ONE_ADDER, TWO_ADDERS, goal="area")
    assert (result.status, step.status, result.after) == ("pass", "not_run", result.before)
    assert Path(result.design).read_text() == ONE_ADDER


def test_nothing_is_delivered_beyond_a_limit(offer):
    result, _ = offer(TWO_ADDERS, ONE_ADDER, max_area=10)
    assert (result.status, result.design, Path(result.attempt).read_text()) == ("fail", None, ONE_ADDER)


def test_a_smaller_rewrite_that_breaks_a_limit_is_refused_and_the_model_is_told_so(offer, write):
    most = synthesis_figures(write("a.sv", TWO_ADDERS)).size.delay
    result, steps = offer(TWO_ADDERS, ONE_ADDER, TWO_ADDERS, goal="area", max_delay=most)
    assert (result.status, result.diff) == ("pass", None)
    assert all("does not meet --max-delay" in each for each in (steps[0].summary, Path("prompts/1").read_text()))


def test_only_the_named_module_changes(offer, write):
    files = [write("top.sv", ABOVE), write("pick.sv", TWO_ADDERS)]
    result, _ = offer(files, ABOVE.replace("pick u", "pick other") + ONE_ADDER, module="pick", goal="area")
    assert (result.top, result.files[0], Path(result.files[1]).read_text()) == ("top", "top.sv", ONE_ADDER)


def test_a_module_that_others_look_into_cannot_be_proved_alone(write):
    above = ABOVE.replace("pick u(.*);", "pick u(.*, .y()); assign y = u.y;")
    with pytest.raises(InputError, match="name signals inside it"):
        gatewright.optimize(write("a.sv", above + TWO_ADDERS), module="pick", model="none")


def test_held_out_tests_allow_other_behaviour_and_never_reach_a_prompt(offer, write):
    tests = {"testbench": write("tb.sv", bench("0 < s && a == b")), "held_out": write("held.sv", bench("s"))}
    sum_only, nothing = (TWO_ADDERS.replace("s ? a + b : c + d", body) for body in ("a + b", "a << 1"))
    result, steps = offer(TWO_ADDERS, nothing, sum_only, **tests)
    assert ([step.status for step in steps], result.basis) == (["fail", "pass"], "testbench")
    assert "secret" not in Path("prompts/1").read_text()


def test_an_input_that_fails_its_testbench_is_not_optimised(write):
    result = gatewright.optimize(write("a.sv", WRONG), testbench=write("tb.sv", bench("1")), model="none")
    assert (result.status, result.design) == ("fail", None)


def test_with_no_model_a_better_recipe_is_delivered_and_runs(cli, write, with_yosys):
    found = json.loads(cli("optimize", write("a.sv", CHAIN), "--goal", "delay", "--model", "none", "--json").stdout)
    assert (found["status"], found["gain"], found["after"]) == ("pass", 0, found["before"])
    assert found["recipe"]["delay"] == min(each["delay"] for each in found["recipes"]) < found["before"]["delay"]
    script = Path(found["recipe"]["file"])
    subprocess.run(["yosys", "-q", "-s", script.name], cwd=script.parent, check=True)
    assert "nand2_x1" in script.with_name("netlist.v").read_text()


def test_a_second_flow_gives_the_figures(offer, with_yosys):
    result, _ = offer(TWO_ADDERS, ONE_ADDER, goal="area", evaluator=f"{sys.executable} {EVALUATORS / 'ice40.py'}")
    assert (result.after.area_unit, result.after.delay_unit) == ("LUTs", "levels")
    assert 8 <= result.after.area < result.before.area


@pytest.mark.skipif(not shutil.which("sta"), reason="needs OpenSTA")
def test_a_flow_with_opensta_gives_the_figures(offer, write, with_yosys):
    command = f"{sys.executable} {EVALUATORS / 'opensta.py'} {write('cells.lib', built_in())}"
    result, _ = offer(TWO_ADDERS, ONE_ADDER, goal="area", evaluator=command)
    assert (result.after.delay_unit, bool(result.diff)) == ("ns", True)
    assert 0.1 < result.after.delay < 2


def test_an_evaluator_that_finds_a_difference_overrules_the_proof(offer, script):
    result, (step,) = offer(
        TWO_ADDERS, ONE_ADDER, goal="area", evaluator=script("no", "#!/bin/sh\necho '{\"equivalent\": false}'")
    )
    assert (result.diff, step.status) == (None, "fail")


def test_fpga_counts_show_a_multiplier_as_a_dsp_block(write):
    text = (
        "module m(input clk, input [15:0] a, b, output reg [31:0] y);\n  always @(posedge clk) y <= a * b;\nendmodule"
    )
    figures = synthesis_figures(write("m.sv", text), fpga="ice40").size.figures
    assert (figures["dsps"], figures["multipliers"], figures["multiplier_bits"]) == (1, 1, 32)


def test_xilinx_counts_tables_registers_and_dsp_blocks(write):
    text = """module m(input clk, input [7:0] a, b, output [15:0] p, output reg [2:0] y);
      assign p = a * b;
      always @(posedge clk) y <= a[2:0] ^ b[2:0];
    endmodule"""
    figures = synthesis_figures(write("m.sv", text), fpga="xilinx").size.figures
    assert [figures[name] for name in ("luts", "fpga_registers", "dsps", "rams")] == [3, 3, 1, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": "area"}, "expected FIGURE=NUMBER"),
        ({"weights": "speed=1"}, "no figure 'speed'"),
        ({"weights": "area=0,delay=0"}, "at least one"),
        ({"liberty": "a.sv"}, "a.sv: this is not a whole Liberty file"),
        ({"module": "other"}, "declare pick"),
        ({"evaluator": "no-such-program"}, "no program"),
        ({"evaluator": """sh -c 'echo "{\\"area\\": 1, \\"equivalent\\": 0}"'"""}, "only be true or false"),
        ({"evaluator": "echo"}, "does not end with a JSON object"),
    ],
)
def test_bad_options_are_named(write, options, message):
    with pytest.raises(InputError, match=message):
        gatewright.optimize(write("a.sv", TWO_ADDERS), model="none", **options)


def test_a_projects_file_may_set_limits_but_not_an_evaluator(write):
    write("gatewright.toml", "max_area = 5")
    assert gatewright.optimize(write("a.sv", TWO_ADDERS), model="none", recipes=False).status == "fail"
    write("gatewright.toml", 'evaluator = "true"')
    with pytest.raises(InputError, match="may not set 'evaluator'"):
        gatewright.optimize("a.sv", model="none")


SIZES = st.integers(1, 6)


@given(st.lists(st.tuples(SIZES, SIZES), min_size=1))
def test_the_front_holds_just_the_points_that_nothing_beats(sizes):
    best = {one for one in sizes if not any(a <= one[0] and d <= one[1] and (a, d) != one for a, d in sizes)}
    assert [(each.area, each.delay) for each in pareto_front([Point("", *size, 1) for size in sizes])] == sorted(best)


@given(st.tuples(*[st.fixed_dictionaries(dict.fromkeys(GOALS["gemm"], SIZES))] * 2))
def test_no_other_figure_makes_up_for_area_and_delay(pair):
    new, old = pair
    if Goal("gemm", GOALS["gemm"], {}).prefers(new, old):
        assert new["area"] * new["delay"] <= old["area"] * old["delay"]
