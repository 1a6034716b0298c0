import json
import subprocess
import sys
from pathlib import Path

import pytest

import gatewright
from gatewright.core.errors import InputError

COUNTER = """module counter #(parameter W = 4) (input clk, rst, up, output reg [W-1:0] n);
  {}
endmodule
"""
RIGHT = COUNTER.format("wire secret_step = up; always @(posedge clk) n <= rst ? 0 : n + secret_step;")
SAME = COUNTER.format("always @(posedge clk) if (rst) n <= 0; else if (up) n <= n + 1;")
WRONG = COUNTER.format("always @(posedge clk) if (rst) n <= 0; else if (up) n <= n == 5 ? 0 : n + 1;")
DELAYED = SAME.replace("n <= n + 1", "n <= #1 n + 1")
HIDDEN = "module m (input clk, output y); reg bad; always @(posedge clk) bad <= bad; assign y = bad === 1; endmodule"


def cli(*words):
    return subprocess.run([sys.executable, "-m", "gatewright", *words], capture_output=True, text=True)


def test_proof_names_its_parameters(write):
    found = gatewright.equiv(write("a.sv", SAME), write("b.sv", RIGHT), parameters=[{"W": 2}, "W=8"])
    assert (found.status, found.basis, found.witness) == ("pass", "proof", None)
    assert "W=2" in found.summary and "W=8" in found.summary


def test_every_parameter_set_is_covered(write):
    files = write("a.sv", WRONG), write("b.sv", RIGHT)
    assert gatewright.equiv(*files, parameters="W=2").status == "pass"
    assert gatewright.equiv(*files, parameters=["W=2", "W=3"]).witness.parameters == {"W": "3"}
    testbench = write("tb.sv", "module tb; reg c; counter #(3) u (c, c, c, ); endmodule")
    assert gatewright.equiv(*files, parameters="W=2", testbench=testbench).status == "fail"


def test_the_terminal_shows_a_table_and_the_files(write):
    done = cli("equiv", write("a.sv", WRONG), write("b.sv", RIGHT), "--out", "out")
    assert done.returncode == 1
    rows = {line[:13].strip(): line[13:].split() for line in done.stdout.splitlines()}
    assert rows["n (design)"][-3:] == ["5", "5", "0"] and rows["n (reference)"][-3:] == ["5", "5", "6"]
    assert "out/witness.vcd" in done.stdout
    assert Path("out/witness.vcd").read_text().split()[-5:] == ["b0000", "s3", "b0110", "s4", "#70"]


def test_the_testbench_of_a_witness_stands_alone(write):
    found = gatewright.equiv(write("a.sv", WRONG), write("b.sv", RIGHT), parameters="W=3")
    testbench = found.evidence[0].artifacts["witness.sv"]
    assert [gatewright.check(file, testbench=testbench).status for file in ("a.sv", "b.sv")] == ["fail", "pass"]


def test_the_testbench_sets_power_up_values(write):
    from gatewright.tools import icarus
    from gatewright.tools.process import Limits, scratch

    found = gatewright.equiv(
        write("a.sv", HIDDEN), write("b.sv", "module m (input clk, output y); assign y = 0; endmodule")
    )
    assert found.witness.power_up == {"bad": "1"}
    with scratch() as folder:
        text = Path(found.evidence[0].artifacts["witness.sv"]).read_text() + HIDDEN
        icarus.compile_text(folder, text, ["gatewright_witness"], Limits())
        assert "FAIL: y is 1 but should be 0" in icarus.simulate(folder, Limits()).output


def test_a_design_that_icarus_cannot_run_comes_in_a_form_that_it_can(write):
    from gatewright.tools import icarus
    from gatewright.tools.process import Limits, scratch

    module = "module m #(W = 2) (input [W-1:0] a, output y); assign y = {}; endmodule"
    files = write("a.sv", module.format("a inside {1, 5}")), write("b.sv", module.format("a == 1"))
    artifacts = gatewright.equiv(*files, parameters="W=3").evidence[0].artifacts
    with scratch() as folder:
        text = "".join(Path(artifacts[name]).read_text() for name in ("witness.sv", "witness_design.sv"))
        icarus.compile_text(folder, text, ["gatewright_witness"], Limits())
        assert "FAIL: y is 1 but should be 0" in icarus.simulate(folder, Limits()).output


def test_a_parameter_value_that_breaks_the_reference_is_an_error(write):
    with pytest.raises(InputError, match=r"W=foo.*undeclared"):
        gatewright.equiv(write("a.sv", RIGHT), write("b.sv", RIGHT), parameters="W=foo")


def test_only_check_may_pass_on_simulation(write):
    design, reference = write("a.sv", DELAYED), write("b.sv", RIGHT)
    found = gatewright.equiv(design, reference)
    assert found.status == "unknown" and "a.sv:2" in found.summary
    checked = gatewright.check(design, reference=reference)
    assert (checked.status, checked.basis) == ("pass", "simulation")
    assert [each.stage for each in checked.evidence] == ["lint", "compare", "synthesise"]
    assert gatewright.check(write("c.sv", SAME), reference=reference).basis == "proof"


@pytest.mark.parametrize(
    ("design", "named"),
    [
        (SAME.replace("up", "go"), "port 'up' is missing; port 'go' is not expected"),
        (COUNTER.format("absent u (n);"), "absent"),
        (COUNTER.format("assign n = ;"), "a.sv:2"),
    ],
)
def test_a_design_that_does_not_fit_fails(write, design, named):
    found = gatewright.equiv(write("a.sv", design), write("b.sv", RIGHT))
    assert found.status == "fail" and named in found.summary


@pytest.mark.parametrize(
    ("reference", "options", "named"),
    [
        (COUNTER.format("absent u (n);"), {}, "b.sv:2.*absent"),
        ("module p; endmodule module q; endmodule", {}, "--top"),
        (RIGHT, {"parameters": "DEPTH=2"}, "does not take DEPTH=2"),
        (RIGHT, {"parameters": "W"}, "expected NAME=VALUE"),
        (RIGHT, {"reset": "rst:sometimes"}, "expected PORT"),
        (RIGHT, {"hold": "up=yes"}, "expected a number"),
        (RIGHT, {"assume": "up && !up"}, "no inputs obey"),
    ],
)
def test_a_broken_reference_or_rule_is_the_users_error(write, reference, options, named):
    with pytest.raises(InputError, match=named):
        gatewright.equiv(write("a.sv", SAME), write("b.sv", reference), **options)


def test_build_tells_the_model_the_trace_but_nothing_of_the_reference(write):
    """The scripted model is wrong until it is shown a trace."""
    model = write(
        "model.py",
        "import sys\nprompt = sys.stdin.read()\nopen('prompts.txt', 'a').write(prompt)\n"
        f"print('```verilog\\n' + ({SAME!r} if 'n (reference)' in prompt else {WRONG!r}) + '```')\n",
    )
    spec = write("spec.md", "Count up.")
    command = f"command:{sys.executable} {Path(model).resolve()}"
    found = gatewright.build(spec, reference=write("b.sv", RIGHT), model=command)
    assert (found.status, found.basis) == ("pass", "proof")
    prompts = Path("prompts.txt").read_text()
    assert "'n' is 0 but should be 6" in prompts and "secret_step" not in prompts


def test_shared_cases(shared, monkeypatch, tmp_path):
    monkeypatch.chdir(shared / "cases")
    cases = [case for case in map(json.loads, Path("cases.jsonl").read_text().splitlines()) if case["group"] == "equiv"]
    assert cases
    for case in cases:
        try:
            status = gatewright.equiv(*case["args"][1:], home=tmp_path / "home", proof_timeout=0.5).status
        except InputError:
            status = "error"
        assert status in case["status"], case["name"]
