import json
import subprocess

import pytest

import gatewright
from gatewright.core.errors import InputError

DESIGN = "module inc (input [3:0] a, output [3:0] y);\n  assign y = a + 4'd1;\nendmodule\n"
TESTBENCH = """module tb;
  reg [3:0] a; wire [3:0] y;
  inc dut (.a(a), .y(y));
  initial for (int i = 0; i < 16; i++) begin a = i; #1 assert (y === a + 4'd1); end
endmodule
"""


@pytest.fixture
def check(write):
    def check(design=DESIGN, testbench=TESTBENCH, **options):
        return gatewright.check(write("inc.sv", design), testbench=write("tb.sv", testbench), **options)

    return check


def test_each_stage_leaves_evidence(check, tmp_path):
    result = check()
    assert (result.status, result.basis, result.top) == ("pass", "testbench", "inc")
    stored = json.loads((tmp_path / result.out / "evidence.json").read_text())
    assert [(each["stage"], each["status"]) for each in stored] == [
        ("lint", "pass"),
        ("simulate", "pass"),
        ("synthesise", "pass"),
    ]


def test_a_repeated_check_runs_no_program_even_from_another_folder(check, write, monkeypatch):
    design = "`define ONE 4'd1\n" + DESIGN.replace("4'd1", "`ONE + typo")
    check()
    check(design)
    monkeypatch.setattr(subprocess, "Popen", None)
    assert check().status == "pass"
    assert "moved/other.sv:3" in gatewright.check(write("moved/other.sv", design), testbench="tb.sv").summary


def test_a_changed_include_is_not_answered_from_the_ledger(check, write):
    design = '`include "step.vh"\n' + DESIGN.replace("4'd1", "`STEP")
    write("inc/step.vh", "`define STEP 1")
    assert check(design, include_dirs="inc").status == "pass"
    write("inc/step.vh", "`define STEP 2")
    assert check(design, include_dirs="inc").status == "fail"


def test_messages_point_at_the_user_s_file_and_line(write):
    write("body.vh", "// one\n/* two\n three */ assign y = missing;\n")
    files = [
        write("first.sv", "module other; endmodule\n"),
        write("my design.sv", DESIGN.replace("  assign y = a + 4'd1;", '`include "body.vh"')),
    ]
    result = gatewright.check(files, testbench=write("tb.sv", TESTBENCH))
    assert result.summary == "the design does not compile: body.vh:3: use of undeclared identifier 'missing'"


def test_a_design_that_cannot_be_synthesised_takes_its_status_from_simulation(check):
    result = check(
        "module inc (input [3:0] a, output reg [3:0] y); initial forever begin y = a + 1; @(a); end endmodule"
    )
    assert (result.status, result.evidence[-1].status) == ("pass", "fail")
    assert "cannot be synthesised" in result.summary


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + DESIGN.replace("\n", "\r\n").encode(),
        ("// note\n" + DESIGN).replace("\n", "\r").encode(),
        ("// 加一\n" + DESIGN).encode("gbk"),
        ("/* é */ " + DESIGN).encode("latin-1"),
        DESIGN.rstrip().encode() + b" // no newline",
    ],
)
def test_a_file_as_people_save_it_gives_the_same_result(check, saved):
    assert check(saved).status == "pass"


def test_a_verilog_2005_name_may_be_a_later_keyword(write):
    design = DESIGN.replace("assign y = a + 4'd1;", "wire [3:0] do = a + 4'd1; assign y = do;")
    assert gatewright.check(write("inc.v", design), testbench=write("tb.sv", TESTBENCH)).status == "pass"


def test_a_testbench_may_include_the_design_and_share_its_header(check, write):
    write("types.svh", "`ifndef T\n`define T\ntypedef logic [3:0] nibble;\n`endif")
    design = '`include "types.svh"\n' + DESIGN.replace("output [3:0]", "output nibble")
    testbench = '`include "types.svh"\n`include "inc.sv"\n' + TESTBENCH.replace("reg [3:0] a", "nibble a")
    assert check(design, testbench).status == "pass"


def test_file_lists_nest_and_carry_folders_and_macros(write):
    write("rtl/inc.sv", '`include "e.vh"\n' + DESIGN.replace("4'd1", "`STEP"))
    write("rtl/include/e.vh", "")
    write("rtl/files.f", "// the design\n+incdir+include\ninc.sv\n")
    write("all.f", "+define+STEP=1 -f rtl/files.f\ntb.sv")
    assert gatewright.check(file_lists="all.f", testbench=write("tb.sv", TESTBENCH)).status == "pass"


@pytest.mark.parametrize(
    ("design", "said"),
    [
        (DESIGN.replace("inc", "other"), "it needs module 'inc', but the design declares 'other'"),
        (DESIGN.replace(" y", " z"), "tb.sv:3: port 'y' does not exist in 'inc'"),
        (DESIGN.replace(";\nendmodule", "\nendmodule"), "inc.sv:2: expected ';'"),
        (DESIGN.replace("a +", "a\u00a0+"), "inc.sv:2: the character '\\xa0' (U+00A0)"),
        (DESIGN.replace("4'd1", "`ONE"), "inc.sv:2: macro ONE undefined"),
        ('\n`include "gone.vh"\n' + DESIGN, 'inc.sv:2: cannot include "gone.vh"'),
        (DESIGN + DESIGN, "duplicate definition of 'inc'"),
        (DESIGN + "/* open", "never closed"),
        pytest.param(DESIGN.replace("4'd1", "(" * 5000 + "1" + ")" * 5000), "levels deep", id="deep"),
        ("// nothing yet\n", "the design declares none"),
    ],
)
def test_a_design_that_does_not_compile_or_fit_fails(check, design, said):
    result = check(design)
    assert result.status == "fail"
    assert said in result.summary


def test_a_long_chain_of_choices_is_no_trouble(check):
    chain = "".join(f"a == {n} ? {(n + 1) % 16} : " for n in range(1100))
    assert check(DESIGN.replace("a + 4'd1", chain + "0")).status == "pass"


def test_code_that_depends_on_the_tool_is_a_warning(check):
    result = check(DESIGN.replace("  assign", "`ifndef SYNTHESIS\nassign").replace("endmodule", "`endif\nendmodule"))
    assert [(each.rule, each.file, each.line) for each in result.evidence[0].diagnostics] == [
        ("tool-dependent", "inc.sv", 2)
    ]


def test_ports_must_match_the_header(check, write):
    result = check(header=write("h.sv", "module inc (input [3:0] a, output [4:0] y);"))
    assert (result.status, result.summary) == (
        "fail",
        "the ports of 'inc' differ: port 'y' has width 4 but should have 5",
    )


@pytest.mark.parametrize(
    ("testbench", "said"),
    [
        (TESTBENCH.replace("4'd1);", "4'd1)"), "tb.sv:4: expected"),
        (TESTBENCH.replace("a = i;", "a = j;"), "tb.sv:4: use of undeclared identifier 'j'"),
        (TESTBENCH.replace("inc dut", "clock c (); inc dut"), "it needs module 'clock'"),
        (TESTBENCH.replace("inc dut (.a(a), .y(y));", ""), "instantiates no module"),
        (TESTBENCH.replace("reg [3:0] a;", 'reg [3:0] a, m [2]; initial $readmemh("gone.hex", m);'), "gone.hex"),
    ],
)
def test_a_broken_testbench_is_the_user_s_error(check, testbench, said):
    with pytest.raises(InputError, match=said):
        check(testbench=testbench)


def test_no_file_of_the_user_s_is_overwritten(check, write, tmp_path):
    write("out/evidence.json", "mine")
    check(out="out")
    assert (tmp_path / "out/evidence.json").read_text() == "mine"
    assert (tmp_path / "out/evidence-2.json").is_file()
