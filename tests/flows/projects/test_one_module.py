import pytest

import gatewright
from gatewright.core.errors import InputError

# Either module could lose its inverter.
DESIGN = """\
module inner(input a, output y);
  assign y = ~a;
endmodule
module top(input a, b, output y);
  wire n;
  inner i(a, n);
  assign y = ~n ^ ~b;
endmodule
"""


@pytest.fixture
def fix(write):
    write("reference.v", "module top(input a, b, output y); assign y = a ^ b; endmodule")
    return lambda module, design=DESIGN: gatewright.fix(
        write("d.v", design), reference="reference.v", module=module, model="none"
    )


@pytest.mark.parametrize(("module", "line"), [("inner", "-  assign y = ~a;"), ("top", "-  assign y = ~n ^ ~b;")])
def test_the_repair_is_made_in_the_module_that_is_named(fix, module, line):
    assert [each for each in fix(module).diff.split("\n") if each.startswith("- ")] == [line]


def test_a_fault_elsewhere_is_left_alone(fix):
    result = fix("inner", DESIGN.replace("~n ^ ~b", "~n"))
    assert (result.status, result.design) == ("fail", None)


def test_an_unknown_module_is_refused(fix):
    with pytest.raises(InputError, match="declare inner, top"):
        fix("outer")
