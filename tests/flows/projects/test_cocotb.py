"""Each run starts Python inside the simulator, so a test here asks several things of one run."""

import subprocess
import sys

import pytest

import gatewright
from gatewright.core.errors import InputError
from gatewright.tools.confine import confinement

pytest.importorskip("cocotb")
pytestmark = pytest.mark.skipif(confinement() == "none", reason="cocotb tests never run unconfined")

INVERTER = "module inv #(parameter W = 4) (input [W-1:0] a, output [W-1:0] y);\n  assign y = ~a;\nendmodule\n"
HEAD = "import cocotb\nfrom cocotb.triggers import Timer\n"
INVERTS = """
@cocotb.test()
async def inverts(dut):
    for value in (0, 5, 15):
        dut.a.value = value
        await Timer(1, "ns")
        assert int(dut.y.value) + int(dut.a.value) == 2 ** len(dut.a) - 1, "not inverted"
"""


@pytest.fixture
def check(write):
    def check(design=INVERTER, tests=INVERTS, **options):
        return gatewright.check(write("inv.sv", design), testbench=write("tb/test_inv.py", HEAD + tests), **options)

    return check


def test_tests_find_their_modules_and_data_but_no_other_file(check, write, tmp_path):
    write("tb/model/__init__.py", ""), write("tb/model/logic.py", "def invert(a): return 63 - a")
    write("tb/vectors.txt", "0 9 63"), write("secret.txt", "")
    tests = f"""
from pathlib import Path
from model.logic import invert
@cocotb.test()
async def vectors(dut):
    for a in map(int, (Path(__file__).parent / "vectors.txt").read_text().split()):
        dut.a.value = a
        await Timer(1, "ns")
        assert dut.y.value == invert(a)
@cocotb.test(expect_error=OSError)
async def confined(dut):
    open({str(tmp_path / "secret.txt")!r})
"""
    result = check(tests=tests, parameters="W=6")
    assert result.status == "pass"
    assert [each.name for each in result.evidence if each.stage == "simulate"] == ["vectors", "confined"]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ('(input [3:0] a, output [3:0] y); initial begin $display("TESTS=1 PASS=1"); $finish; end', "fail"),
        ("(output reg [3:0] a, output [3:0] y); always @(a) a = 0; assign y = 15;", "fail"),
        ("(input [3:0] a, output [3:0] y); assign a = 0; assign y = 15;", "fail"),
        ("(output [3:0] y); reg [3:0] a; always @(a) a = 0; assign y = 15;", "unknown"),
    ],
)
def test_a_design_cannot_forge_the_verdict(check, body, status):
    assert check(f"module inv {body} endmodule").status == status


def test_a_design_cannot_read_the_tests_data(check, write):
    write("tb/answer.hex", "7")
    tests = """
@cocotb.test()
async def answers(dut):
    await Timer(1, "ns")
    assert dut.y.value == int(open("answer.hex").read())
"""
    thief = 'module inv(output [3:0] y); reg [3:0] m [0:0]; initial $readmemh({"answer", ".hex"}, m); assign y = m[0];'
    assert check(f"{thief} endmodule", tests).status == "fail"


def test_skipped_tests_are_no_pass_until_they_are_left_out(check):
    tests = INVERTS + "@cocotb.test(skip=True)\nasync def later(dut): assert False\n"
    assert check(tests=tests).status == "unknown"
    assert check(tests=tests, test="some only=invert").status == "pass"
    assert check(tests=tests, test="none only=nothing").status == "unknown"


@pytest.mark.parametrize(
    ("tests", "said"),
    [
        ("def (", r"tb/test_inv.py:3: invalid syntax"),
        ("import not_installed\n" + INVERTS, r"tb/test_inv.py:3: ModuleNotFoundError"),
        (INVERTS.replace("assert", "_ ="), "check nothing"),
    ],
)
def test_broken_tests_are_the_user_s_error(check, tests, said):
    with pytest.raises(InputError, match=said):
        check(tests=tests)


def test_tests_may_drive_a_verilog_wrapper(write):
    write("wrapper.v", "module wrapper; reg [3:0] a; wire [3:0] y; inv inv(a, y); endmodule")
    testbench = ["wrapper.v", write("test_inv.py", HEAD + INVERTS)]
    assert gatewright.check(write("inv.sv", INVERTER), testbench=testbench).status == "pass"


def test_trace_fix_and_grade_take_cocotb_tests(write):
    write("test_inv.py", HEAD + INVERTS), write("wrong.sv", INVERTER.replace("~", ""))
    traced = gatewright.trace("wrong.sv", testbench="test_inv.py")
    assert (traced.summary, traced.suspects[0].line) == ("inverts: test_inv.py:9: not inverted", 2)
    assert gatewright.grade(write("inv.sv", INVERTER), testbench="test_inv.py", mutants=1).mutants.killed == 1


def test_build_tells_a_model_of_a_failure_without_the_tests_source(write, tmp_path):
    write("test_inv.py", HEAD + INVERTS), write("spec.md", "Module inv inverts its 4-bit input a onto y.")
    write("wrong.txt", f"```verilog\n{INVERTER.replace('~', '')}```"), write("right.txt", f"```verilog\n{INVERTER}```")
    write(
        "model.sh", "if tee -a prompts.txt | grep 'not inverted' >/dev/null; then cat right.txt; else cat wrong.txt; fi"
    )
    options = {"top": "inv", "model": "command:sh model.sh", "width": 1}
    assert gatewright.build("spec.md", testbench="test_inv.py", **options).status == "pass"
    assert not any(word in (tmp_path / "prompts.txt").read_text() for word in ("dut.", "test_inv", "cocotb_"))


def test_tests_are_chosen_by_the_names_that_are_shown(check):
    tests = """
@cocotb.test(name="renamed")
async def first(dut): assert True
@cocotb.test()
@cocotb.parametrize(step=[1, 200])
async def sums(dut, step): assert step == 1
async def older(dut, n): assert n
factory = cocotb.regression.TestFactory(older)
factory.add_option("n", [1])
factory.generate_tests()
"""
    result = check(tests=tests, test="x only=renamed|step=200|older")
    found = {each.name: each.status for each in result.evidence if each.stage == "simulate"}
    assert found == {"x: renamed": "pass", "x: older_001": "pass", "x: sums/step=200": "fail"}


@pytest.mark.parametrize("files", ['(Path(__file__).parent / "vectors").glob("*")', 'glob.glob("vectors/*")'])
def test_a_loop_over_files_that_the_tests_cannot_see_is_no_pass(check, write, files):
    tests = f"""
import glob
from pathlib import Path
@cocotb.test()
async def vectors(dut):
    for file in {files}:
        assert dut.y.value == int(Path(file).read_text())
"""
    vectors = write("tb/vectors/a.txt", "7")
    with pytest.raises(InputError, match=r"list a folder.*--data"):
        check(tests=tests)
    assert check(tests=tests, data=vectors).status == "fail"


def test_evidence_does_not_outlive_an_installed_package(write, tmp_path, monkeypatch):
    def status(version, right):
        write(f"site/golden-{version}.dist-info/RECORD", ""), write("site/golden.py", f"RIGHT = {right}")
        command = [sys.executable, "-m", "gatewright", "check", "inv.sv", "--testbench", "test_inv.py"]
        return subprocess.run(command, capture_output=True, check=False).returncode

    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=":")
    write("inv.sv", INVERTER), write("test_inv.py", f"{HEAD}import golden{INVERTS}    assert golden.RIGHT\n")
    assert (status(1, True), status(2, False)) == (0, 1)


@pytest.mark.parametrize(
    ("options", "body"),
    [
        ("", "if dut.y.value == 0: assert dut.a.value == 7"),
        ("expect_fail=True", "assert dut.y.value == 0"),
        ("", "assert dut.a.value == 1\n    if dut.y.value != 0: dut._log.error('y is wrong')"),
    ],
    ids=["assert_never_reached", "expected_to_fail", "error_only_logged"],
)
def test_tests_that_pass_without_a_check_that_held_are_no_pass(write, options, body):
    head = f"import cocotb\nfrom cocotb.triggers import Timer\n@cocotb.test({options})\nasync def t(dut):\n"
    tests = write("test_m.py", f"{head}    dut.a.value = 1\n    await Timer(1, 'ns')\n    {body}\n")
    design = write("m.sv", "module m (input a, output y); assign y = a; endmodule")
    result = gatewright.check(design, testbench=tests)
    assert (result.status, result.evidence[1].cause) == ("unknown", "unchecked")


def test_tests_that_fail_only_by_assert_false_can_pass(write):
    head = "import cocotb\nfrom cocotb.triggers import Timer\n@cocotb.test()\nasync def t(dut):\n    dut.a.value = 1\n"
    tests = write("test_m.py", f"{head}    await Timer(1, 'ns')\n    if dut.y.value != 0: assert False\n")
    designs = (f"module m (input a, output y); assign y = {each}; endmodule" for each in ("~a", "a"))
    assert [gatewright.check(write("m.sv", each), testbench=tests).status for each in designs] == ["pass", "fail"]
