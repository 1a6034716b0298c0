import pytest

from gatewright.agents.debugger import edited
from gatewright.core.source import Source

TEXT = "module m;\n\tassign a = b;  // why\n\tassign c  =  d;\n\tassign e = 0;\n\tassign e = 0;\nendmodule\n"
SOURCES = (Source("one.sv", TEXT), Source("two.sv", "module n;\nassign c = d;\nendmodule\n"))


@pytest.mark.parametrize(
    ("search", "replacement", "old", "new"),
    [
        ("assign a = b;\nassign c = d;\n", "assign a = ~b;\nassign c = d;\n", "= b", "= ~b"),
        ("assign a = b; // why\n", "assign a = 1; // now\n", "b;  // why", "1; // now"),
        ("assign a = b;\n", "", "\tassign a = b;", ""),
        ("assign c = d;\n", "", "\tassign c  =  d;\n", ""),
    ],
)
def test_the_users_spacing_and_comments_stay(search, replacement, old, new):
    one, two = edited(SOURCES, [("one.sv", search, replacement)])
    assert (one.text, two) == (TEXT.replace(old, new), SOURCES[1])


@pytest.mark.parametrize("search", ["assign e = 0;\n", "assign c = d;\n", "nowhere\n", "\n"])
def test_lines_must_match_exactly_one_place(search):
    assert edited(SOURCES, [("", search, "assign z = 1;\n")]) is None
