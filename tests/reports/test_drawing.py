from hypothesis import given
from hypothesis import strategies as st

from gatewright.checks.compare.witness import Step, Witness
from gatewright.core.source import Source
from gatewright.reports import listing, plot, waves
from gatewright.reports.parts import Point

PIECES = [
    "module",
    " ",
    "\n",
    "a",
    "8'hf",
    "'0",
    "1.5e3",
    '"',
    "/*",
    "*/",
    "//",
    "`define",
    "\\",
    "é",
    "$x",
    "-- ",
    "++ ",
]
texts = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
bits = st.text("01x", min_size=90, max_size=90)


def text_of(spans):
    return "".join(text for _, text in spans)


@given(texts)
def test_colouring_keeps_every_character_on_its_line(text):
    assert list(map(text_of, listing.coloured(text))) == text.split("\n")


@given(texts, texts)
def test_each_row_of_a_diff_is_the_line_that_it_names(old, new):
    for row in listing.changes(listing.diff_between([Source("a", old)], [Source("a", new)])):
        if row.number:
            assert text_of(row.spans) == (old if row.kind == "del" else new).split("\n")[row.number - 1]


@given(st.lists(st.tuples(bits, bits), min_size=1, max_size=50), st.integers(1, 90))
def test_a_diagram_fits_and_ends_on_the_difference_also_from_a_table(values, width):
    steps = [Step({"a": a[:width]}, {"y": y[:width]}, {"y": y[:width]}) for a, y in values]
    witness = Witness((*steps, Step(steps[0].inputs, {"y": "1".zfill(width)}, {"y": "0" * width})), ("y",))
    for diagram in (waves.of_witness(witness), waves.of_table(witness.table())):
        assert diagram.width <= 922 and diagram.ticks[-1][1] == str(len(steps))
        assert [(row.role, row.pieces[-1].value) for row in diagram.rows[1:]] == [("wrong", "1"), ("expected", "0")]
        assert diagram.rows[1].pieces[-1].middle == diagram.ticks[-1][0] + diagram.column / 2


@given(st.lists(st.builds(Point, *[st.floats(0, 1e9).map(lambda value: round(value, 3))] * 2), min_size=2, max_size=9))
def test_every_point_is_inside_the_plot_and_none_beats_the_front(points):
    drawn = plot.plot(*points[:2], points[2:])
    dots = [drawn.before, drawn.after, *drawn.others]
    assert all(plot.LEFT <= dot.x <= plot.RIGHT and plot.TOP <= dot.y <= plot.BOTTOM for dot in dots)
    assert 2 <= len(drawn.areas) <= 8
    unbeaten = {p for p in points if not any(q != p and q.area <= p.area and q.delay <= p.delay for q in points)}
    assert {dot.point for dot in drawn.front} == unbeaten
