import pytest

from gatewright.core.source import Source
from gatewright.hdl.editing.modules import beyond_logic, modules_in, with_modules

TOP = "module top; old u(); endmodule : top"
FILE = f"// Licence\n{TOP}\n\n// The old helper.\nmodule old; endmodule\n"


def test_a_helper_that_a_rewrite_no_longer_uses_goes_and_a_new_one_follows_its_user():
    new = {
        "top": "module top; fresh u(); endmodule",
        "fresh": "module fresh; endmodule",
        "idle": "module idle; endmodule",
    }
    (source,) = with_modules([Source("a.sv", FILE)], new, "top")
    assert source.text == f"// Licence\n{new['top']}\n\n{new['fresh']}\n"


def test_a_helper_that_another_top_uses_stays():
    other = Source("b.sv", "module other; old u(); endmodule\n")
    first, second = with_modules([Source("a.sv", FILE), other], {"top": "module top; endmodule"}, "top")
    assert (list(modules_in(first.text)), second) == (["top", "old"], other)


def test_what_stands_between_modules_stays_when_a_helper_goes():
    text = FILE.replace("// The old", "`define FAST\n// The old")
    (source,) = with_modules([Source("a.sv", text)], {"top": "module top; endmodule"}, "top")
    assert ("`define FAST" in source.text, list(modules_in(source.text))) == (True, ["top"])


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("`define K 3\n", "`define K 1\n", ["it adds `define K 1", "it drops `define K 3"]),
        ("`define K 3\n", "`define  K 3 // as before\n", []),
        ("`undef K\n", "", ["it drops `undef K"]),
        ("y = a * `K + `K;", "y = a * 4 + 4;", ["it drops every use of `K"]),
        ("y = a * `K + `K;", "y = (a + 1) * `K;", []),
        ("if (a) y = 1;", "unique if (a) y = 1;", ["it adds 'unique if'"]),
        ("assert (!(a && b));", "", ["it drops a check (assert ! ( a && b ))"]),
        ('initial if (N < 2) $error("N");', "", ["it drops a check ($error)"]),
        ("reg r /* synthesis preserve */;", "reg r;", ["it drops the pragma synthesis preserve"]),
    ],
)
def test_what_a_rewrite_changes_for_other_tools_and_files_is_named(old, new, said):
    assert list(beyond_logic(old, new)) == said


def test_a_sensitivity_star_is_no_attribute_and_a_second_call_is_a_new_one():
    assert not list(beyond_logic("always @(a) x = $clog2(a);", "always @(*) x = $bits(a);"))
    assert list(beyond_logic("$finish;", "$finish; $finish;")) == ["it adds a call of $finish"]
