from hypothesis import given
from hypothesis import strategies as st

from gatewright.hdl.editing.learn_logic import Column, sum_of_products

ALL = 0xFFFF
INPUTS = {name: Column(ones, ones ^ ALL) for name, ones in zip("abcd", (0xFF00, 0xF0F0, 0xCCCC, 0xAAAA), strict=True)}


@given(st.integers(0, ALL), st.integers(0, ALL))
def test_the_expression_fits_every_step_that_asks_for_a_value(ones, free):
    wanted = Column(ones & ~free, ALL & ~ones & ~free)
    written = sum_of_products(INPUTS, wanted).replace("1'b1", "-1").replace("1'b0", "0")
    value = eval(written, {name: column.ones for name, column in INPUTS.items()})
    assert (value & wanted.ones, value & wanted.zeros) == (wanted.ones, 0)


def test_the_shorter_form_is_chosen():
    ones = (0xFF00 | 0xF0F0) & (0xCCCC | 0xAAAA)
    assert sorted(sum_of_products(INPUTS, Column(ones, ones ^ ALL)).split(" & ")) == ["(a | b)", "(c | d)"]


def test_an_output_that_the_inputs_do_not_settle_gets_none():
    assert sum_of_products({"a": INPUTS["a"]}, INPUTS["b"]) is None
