import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatewright.hdl.reply import extract_design

HEADER = "module top(input a, output y);"
GOOD = f"{HEADER}\n  assign y = ~a;\nendmodule\n"
DRAFT = GOOD.replace("~a", "a")
HELPER = "module inverter(input a, output y);\n  assign y = ~a;\nendmodule\n"
USER = f"{HEADER}\n  inverter u(a, y);\nendmodule\n"
TESTBENCH = "module tb;\n  reg a; wire y;\n  top dut(a, y);\n  initial $finish;\nendmodule\n"


def fence(code, language="verilog"):
    return f"```{language}\n{code}```\n"


def extract(reply):
    return extract_design(reply, "top", HEADER)


@pytest.mark.parametrize(
    "reply",
    [
        GOOD,
        f"Here's the module you asked for:\n\n{fence(GOOD)}\n* `module top (a, y);` opens it and `endmodule` ends it.",
        f"Sure! This module inverts.\n{GOOD}The module is “combinational”, isn't it?",
        f"[BEGIN]\n{GOOD}[DONE]",
        f"<think>\n{fence(DRAFT)}no, that's wrong\n</think>\n{fence(GOOD, '')}",
        f"{fence(DRAFT)}</think>{GOOD}",
        f"First try:\n{fence(DRAFT)}Corrected:\n{fence(GOOD, 'systemverilog')}",
        f"{fence(GOOD)}Test it with:\n{fence(TESTBENCH)}{fence('iverilog *.sv', 'bash')}",
        fence(GOOD + TESTBENCH),
        GOOD + TESTBENCH,
        f"{fence(GOOD)}Or, with gates:\n```verilog\n{HEADER}\n  not n(y,",
        f"```verilog\n{GOOD}",
        f"{GOOD}```",
        f"~~~verilog\n{GOOD}~~~",
        fence(GOOD).replace("\n", "\r\n"),
        fence(GOOD.removesuffix("endmodule\n")),
        "  assign y = ~a;\nendmodule",
        "  assign y = ~a;",
        fence("  assign y = ~a;\nendmodule\n") + "and not\n" + fence("  assign y = a;\n"),
        "The body is:\n  assign y = ~a;\nendmodule\nHope that helps.",
    ],
)
def test_the_design_is_found_in_a_reply(reply):
    assert extract(reply).split() == GOOD.split()


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot write that module.",
        f"<think>\n{fence(DRAFT)}hmm, but",
        f"```verilog\n{HEADER}\n  assign y = ~a;",
        "always @* begin\n  y = ~a;",
        f"{fence(USER)}```verilog\nmodule inverter(input a, output y);\n  assign y =",
        fence("def module(a):\n    return ~a;\n", "python"),
        fence(TESTBENCH),
    ],
)
def test_a_reply_with_no_finished_design_gives_none(reply):
    assert extract(reply) is None


def test_helpers_come_from_other_fences_and_packages_go_first():
    package = "package p;\n  localparam int N = 1;\nendpackage\n"
    helper = HELPER.replace("~a", "a ^ p::N")
    unused = HELPER.replace("inverter", "unused")
    design = extract(fence(USER) + fence(helper) + fence(unused) + fence(package))
    assert design.split() == (package + helper + USER).split()


def test_a_body_keeps_the_helpers_after_it():
    assert extract(f"  inverter u(a, y);\nendmodule\n{HELPER}").split() == (USER + HELPER).split()


def test_comments_directives_and_outer_declarations_are_kept():
    code = (
        "// Größe: module x(); endmodule\n`timescale 1ns/1ps\n`define NOT(x) \\\n  (~x)\ntypedef logic t;\n"
        f"`ifdef FAST\n{GOOD}`else\n{DRAFT}`endif\n"
    )
    assert extract(f"Here:\n{fence(code)}").split() == code.split()


def test_a_misnamed_or_unnamed_top_is_the_module_that_uses_the_others():
    for top in ("other", None):
        assert extract_design(fence(USER + HELPER + TESTBENCH), top, None).split() == (USER + HELPER).split()


def test_a_line_quoted_in_passing_is_not_taken_for_the_design():
    for top in ("top", "other", None):
        assert extract_design(fence(GOOD) + "Not:\n" + fence("assign y = a;\n"), top, HEADER) == GOOD


def test_a_header_may_end_its_module():
    assert extract_design("assign y = ~a;", None, f"{HEADER}\nendmodule // top\n").split() == GOOD.split()


@given(st.lists(st.sampled_from([*GOOD.split(), "```", "\n", "é", "/*", '"', "\\", "`define", "<think>", "\0"])))
def test_any_text_gives_a_design_or_none(words):
    design = extract(" ".join(words))
    assert design is None or "module" in design


@given(st.text(st.characters(exclude_characters="`~<", exclude_categories=["Cs"])))
def test_prose_around_a_fence_changes_nothing(prose):
    assert extract(f"{prose}\n{fence(GOOD)}{prose}") == GOOD
