"""A design that is mostly the same as its reference."""

import pytest

from gatewright.checks.compare import miter
from gatewright.checks.compare.bench import Subject
from gatewright.checks.compare.pair import Pair
from gatewright.checks.compare.stimulus import stimulus
from gatewright.core.contract import InputRules
from gatewright.core.evidence import Limits
from gatewright.core.source import Code
from gatewright.hdl.interface import interface

PORTS = "input clk, rst, input [1:0] s, input [15:0] a, b, output reg [15:0] y"
BODY = """reg [15:0] words [0:3]; reg [5:0] n;
always @(posedge clk) begin
  words[s] <= a;
  n <= n + 1;
  {} case (s) 0: y <= a - b; 1: y <= words[b[1:0]]; 2: y <= 'x; 3: y <= n == 50 && a[7:0] == 77 ? 1 : 0; endcase
  if (rst) n <= 0;
end"""
HINTED = BODY.format("(* full_case, parallel_case *)")


def pair_of(design, reference):
    sides = [Subject(Code(f"module top ({PORTS});\n{body}\nendmodule\n"), "top") for body in (design, reference)]
    return Pair(*sides, interface(sides[1].code.text, "top"), InputRules(), Limits())


def test_promises_to_a_synthesiser_that_both_sides_make_do_not_stop_a_proof(compare):
    found = compare(PORTS, HINTED.replace("a - b", "a + ~b + 16'd1"), HINTED)
    assert found.status == "pass", found.summary


@pytest.mark.parametrize(
    ("attribute", "items"), [("full_case", "0: y = b;"), ("parallel_case", "0: y = b; s & 2: y = a;")]
)
def test_a_promise_that_only_the_design_makes_and_breaks_does(compare, attribute, items):
    body = f"always @* begin y = a; {{}} case (s) {items} endcase end"
    assert compare(PORTS, body.format(f"(* {attribute} *)"), body.format(""), proof=1).status == "unknown"


def test_so_does_an_edit_elsewhere_that_breaks_a_promise_of_both(compare):
    body = "wire [1:0] t = {}; always @* begin y = a; (* full_case *) case (t) 0: y = b; 1: y = a; endcase end"
    assert compare(PORTS, body.format("s"), body.format("|s"), proof=1).status == "unknown"


def test_a_rare_difference_is_hunted_down_in_rows_that_the_simulator_confirms():
    pair = pair_of(HINTED.replace("? 1", "? 2"), HINTED)
    assert not pair.in_lockstep(0.2)
    assert pair.hunt(5).witness.outputs == ("y",)


@pytest.mark.parametrize(("edit", "status"), [("? 1", "pass"), ("? 2", "fail")])
def test_a_large_design_is_decided_without_the_graph_for_a_full_proof(compare, monkeypatch, edit, status):
    monkeypatch.setattr("gatewright.checks.compare.check.LARGE", 0)
    monkeypatch.delattr(Pair, "prover")
    design = BODY.format("").replace("a - b", "a + ~b + 16'd1").replace("? 1", edit)
    assert compare(PORTS, design, BODY.format(""), proof=0.5).status == status


@pytest.mark.parametrize(
    ("design", "reference", "proved"),
    [
        ("if (!t) y = 2; else y = 1;", "if (t) y = 1; else y = 2;", False),
        ("y = t ? 1 : 2;", "if (t) y = 1; else y = 2;", False),
        ("y = t !== 0;", "y = t === 1;", False),
        ("y = !int'(!t);", "y = int'(t) != 0;", False),
        ("y = !t ? 2 : 1;", "y = t ? 1 : 2;", True),
    ],
)
def test_an_x_on_both_sides_is_no_agreement_if_it_can_decide_a_branch(design, reference, proved):
    body = "wire t = b[{{a == 16'h5eed, 2'd0, s}}]; always @* {}"
    assert pair_of(body.format(design), body.format(reference)).in_lockstep(1) == proved


@pytest.mark.parametrize(("value", "proved"), [("1'bx", False), ("open", True)])
def test_an_undriven_net_is_not_met_by_an_x(value, proved):
    body = "wire open; always @* y = a == 16'h5eed ? {} : b[0];"
    assert pair_of(body.format(value), body.format("open")).in_lockstep(1) == proved


def test_one_harmless_x_does_not_excuse_another_that_decides_a_branch(compare):
    body = "wire t = b[{{a == 16'h5eed, 2'd0, s}}]; always @* begin y[1] = b[a]; {} end"
    design, reference = "if (!t) y[0] = 0; else y[0] = 1;", "if (t) y[0] = 1; else y[0] = 0;"
    assert compare(PORTS, body.format(design), body.format(reference), proof=1).status != "pass"


def test_what_is_compared_is_the_same_whether_abc_or_python_works_it_out(monkeypatch):
    pair = pair_of(HINTED, HINTED)
    rows = stimulus(pair.drive, 0, 300)

    def meant(worth_abc):
        monkeypatch.setattr(miter, "_WORTH_ABC", worth_abc)
        return list(pair.meant(rows, ["1" * 16] * len(rows)))

    assert meant(50_000) == meant(10**12)
    assert {"1" * 16, "x" * 16} <= set(meant(50_000))


@pytest.mark.parametrize(("first", "second"), [("posedge", "posedge"), ("negedge", "negedge"), ("posedge", "negedge")])
def test_a_simulated_difference_is_confirmed_without_a_solver(first, second):
    body = f"reg [15:0] n; always @({first} clk) n <= rst ? 0 : n + 1; always @({second} clk) y <= n == {{}} ? a : b;"
    pair = pair_of(body.format(5), body.format(6))
    trial = pair.simulate(stimulus(pair.drive, 0, 600))
    steps = len(trial.witness.steps)
    assert pair.prover().confirms(trial.rows[:steps])
    assert not pair.prover().confirms(trial.rows[: steps - 1])
