import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatewright.hdl.editing.splice import as_saved, tidily
from gatewright.hdl.rewrite import Edit


def edited(text, old, new):
    start = text.index(old)
    return tidily(text, Edit(start, start + len(old), new))


@pytest.mark.parametrize(
    ("text", "old", "new", "wanted"),
    [
        ("y = a /* why */ & b;", "a /* why */ & b", "b", "y = /* why */ b;"),
        ("y = a // first\n  & b;", "a // first\n  & b", "c | d", "y = c | d // first\n  ;"),
        ("y = a\n  & b\n  & c;", "a\n  & b\n  & c", "a & b", "y = a\n  & b;"),
        ("begin\n  a = 1;\n  b = 2;\nend", "a = 1;", ";", "begin\n  b = 2;\nend"),
        ("begin\n  a = 1; // note\nend", "a = 1;", ";", "begin\n   // note\nend"),
        ("if (c)\n  a = 1;\nb = 2;", "a = 1;", ";", "if (c)\n  ;\nb = 2;"),
    ],
)
def test_an_edit_keeps_comments_and_layout(text, old, new, wanted):
    assert edited(text, old, new) == wanted


LINES = st.lists(
    st.sampled_from([b"a = 1;", b"", b"\tb // caf\xe9", "c // \u00b5s".encode(), b"d \xf0\x9f"]), max_size=6
)


@given(LINES, LINES, st.sampled_from([b"\n", b"\r\n", b"\r"]), st.sampled_from([b"", b"\xef\xbb\xbf"]), st.booleans())
def test_a_file_is_saved_as_its_author_saved_it(above, below, ending, mark, adds):
    def read(content):
        return content.decode("utf-8-sig", errors="replace").replace(ending.decode(), "\n")

    original = mark + ending.join([b"module", *above, b"x = 0; // \xb5 and \xe9", *below])
    wanted = original.replace(b"x = 0;", b"w = 0;" + ending + b"x = 1;" if adds else b"x = 1;")
    assert as_saved(original, read(original), read(wanted)) == wanted


@pytest.mark.parametrize(
    ("encoding", "first", "second"), [("cp1252", "Größe ±1", "wähle"), ("cp932", "加算する", "リセット時の値")]
)
def test_a_comment_in_a_code_page_keeps_its_own_letters_when_lines_move_or_go(encoding, first, second):
    original = f"a = 1; // {first}\nb = 2; // {second}\n".encode(encoding)
    old = original.decode(errors="replace")
    one, two, _ = old.split("\n")
    moved = as_saved(original, old, f"  {two}\n  {one}\n// a → b\n")
    assert moved.decode(encoding) == f"  b = 2; // {second}\n  a = 1; // {first}\n// a ? b\n"
    assert as_saved(original, old, two.replace("2;", "3;")).decode(encoding) == f"b = 3; // {second}"
