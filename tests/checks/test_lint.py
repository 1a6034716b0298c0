import pytest

from gatewright.checks.lint import Lint
from gatewright.checks.synthesise import Synthesise
from gatewright.core.evidence import Limits
from gatewright.core.source import Code


def module(body):
    return Code(f"module m (input clk, e, input [3:0] a, output logic [3:0] y);\n{body}\nendmodule\n")


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ("always @* if (e) y = a;", "latch"),
        ("always_comb case (a) 0: y = 1; 1: y = 2; endcase", "latch"),
        ("wire [3:0] w; assign y = w;", "undriven"),
        ("wire [3:0] w; assign w = a; assign w = ~a; assign y = w;", "multiple-drivers"),
        ("reg [3:0] r; always @(posedge clk) r <= a; always @(posedge e) r <= 0; assign y = r;", "multiple-drivers"),
        ("assign y = {a, a};", "width"),
        ("wire p, q; assign p = ~(q & e); assign q = ~(p & clk); assign y = {4{p}};", "loop"),
        ("always @(a) y = a & {4{e}};", "sensitivity"),
        ("logic [3:0] t; always @* begin y = t; t = a; end", "sensitivity"),
        ("assign y = {4{a[4]}};", "range"),
    ],
)
def test_a_mistake_is_one_warning_on_its_line(body, rule):
    found = Lint(module(body), "m").run(Limits())
    assert found.status == "pass"
    assert [(each.rule, each.line) for each in found.diagnostics] == [(rule, 2)]


def test_an_output_that_is_partly_driven_is_named():
    (found,) = Lint(module("assign y[1:0] = a[1:0];"), "m").run(Limits()).diagnostics
    assert (found.rule, found.message) == ("undriven-output", "nothing drives 2 of the bits of output 'y'")


@pytest.mark.parametrize(
    "body",
    [
        "always @(posedge clk) y <= y + 1;",
        "assign y = {y[2:0] & a[2:0], e};",
        "wire [3:0] w; assign w = e ? a : 'z; assign w = !e ? ~a : 'z; assign y = w;",
        "always_comb begin {y[3:2], y[1:0]} = 0; for (int i = 0; i < $bits(y); i++) y[i] = a[3 - i]; end",
        "function [3:0] f(input [3:0] v); f = ~v; endfunction assign y = f(a);",
        "n i0 (a[1:0], y[1:0]), i1 (a[3:2], y[3:2]); endmodule module n (input [1:0] p, output [1:0] q); assign q = p;",
    ],
)
def test_ordinary_code_gets_no_warning(body):
    assert Lint(module(body), "m").run(Limits()).diagnostics == ()


def test_a_port_that_the_testbench_sees_differently_is_a_warning():
    testbench = "module tb; reg clk, e; reg [3:0] a; wire [1:0] y; m dut (clk, e, a, y); endmodule"
    found = Lint(module("assign y = a;"), "m", testbench=testbench).run(Limits())
    assert [(each.rule, each.file) for each in found.diagnostics] == [("interface", "testbench.sv")]


@pytest.mark.parametrize(
    "body",
    [
        "always #5 y = ~y;",
        "always begin @(posedge clk) y = a; @(posedge e) y = 0; end",
        "always @(posedge clk) y <= a; always @(posedge e) y <= 0;",
        "always @(posedge clk) begin y = a; while (y[0]) y = y + a; end",
    ],
)
def test_what_cannot_be_a_circuit_is_said_plainly(body):
    found = Synthesise(module(body), "m").run(Limits())
    assert found.status == "fail"
    assert found.summary.startswith("the design cannot be synthesised: ")


def test_delays_and_printing_do_not_stop_synthesis():
    found = Synthesise(module('always @(posedge clk) begin y <= #1 a; $display("%t", $time); end'), "m").run(Limits())
    assert found.figures["flip_flops"].value == 4
