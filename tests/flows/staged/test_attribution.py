import pytest

from gatewright.checks.checker import Checker
from gatewright.checks.grade.sample import catalogue
from gatewright.checks.preprocess import load_design
from gatewright.core.contract import Contract, InputRules
from gatewright.core.source import Source
from gatewright.flows.staged.attribution import Cells, attribute

DESIGN = """module gates (input clk, a, b, output logic y, z);
  always_ff @(posedge clk) y <= a & b;
  always_ff @(posedge clk) z <= a | b;
endmodule
"""
Y, Z = "if (y !== (a & b)) $fatal;", "if (z !== (a | b)) $fatal;"
EVERY, ALIKE = "{a, b} = i;", "a = i; b <= i;"


def blame(run, stimulus, checks, rules=InputRules()):  # noqa: B008
    """For the fault `z <= a & b`, which shows only when the inputs differ."""
    text = f"""module tb; reg clk = 0, a, b; wire y, z; gates dut (.*);
      initial begin for (int i = 0; i < 20; i++) begin {stimulus} #1 clk = 1; #1 clk = 0; {checks} end $finish; end
    endmodule"""
    checker, design = Checker(run), [Source("gates.sv", DESIGN)]
    contract = Contract(top="gates", testbench=(Source("tb.sv", text),), inputs=rules)
    mutants = catalogue(load_design(checker, contract, design).code.text, ["gates"], 0)
    return attribute(checker, contract, design, [each for each in mutants if "z <= a & b" in each.name.after])[0]


@pytest.mark.parametrize(
    ("stimulus", "checks", "weak", "swapped"),
    [
        (EVERY, Y, "checker", Cells()),
        (ALIKE, Y + Z, "stimulus", Cells(own_checker=True, ideal_checker=True)),
        (ALIKE, Y, "both", Cells(own_checker=False, ideal_checker=True)),
        (ALIKE, "if (z !== i[0]) $fatal;", "stimulus", Cells()),  # this checker fits no other stimulus
        (EVERY, Y + Z, None, Cells()),  # it is no miss
    ],
)
def test_a_miss_is_blamed_on_the_part_whose_swap_shows_the_fault(run, stimulus, checks, weak, swapped):
    found = blame(run, stimulus, checks)
    assert (found.weak, found.random_stimulus) == (weak, swapped)


def test_no_random_stimulus_is_tried_where_some_inputs_are_illegal(run):
    found = blame(run, ALIKE, Y, InputRules(assumptions=("a || !b",)))
    assert (found.weak, found.random_stimulus) == ("stimulus", Cells())
