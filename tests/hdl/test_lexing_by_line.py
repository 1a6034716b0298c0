from hypothesis import example, given, settings
from hypothesis import strategies as st

from gatewright.hdl import lex
from gatewright.hdl.spelling import spelling

PIECES = [*"\n\n\n\r \t\\\"/*`'$;(?é\0", "//", "*/", "8'h", "1", "F", "a", "force", "`define", "1.5e", "'{"]


@settings(max_examples=500)
@example("a \\")
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_lexing_line_by_line_gives_the_tokens_of_the_whole_text(text):
    assert lex.tokens(text) == lex._lex(text)


def test_comments_and_layout_do_not_change_the_spelling():
    assert spelling("always @ (a)\n  y <= a&b; // and") == spelling("always@( a ) /* both */ y<=a & b ;")


def test_a_space_that_a_tool_heeds_changes_the_spelling():
    for one, other in [("8'h1F", "8'h1 F"), ("4'b1?a", "4'b1 ?a"), ("a<+b", "a< +b"), ('"a b"', '"a  b"')]:
        assert spelling(one) != spelling(other)
    assert spelling("`define A 1\nwire a;") != spelling("`define A 1 wire a;")
