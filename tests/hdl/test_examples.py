import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatewright.core.contract import Reset
from gatewright.core.example import bits_of, literal
from gatewright.hdl.interface import Port
from gatewright.hdl.spec.examples import examples_in, reset_is_asynchronous


def ports(inputs, outputs):
    return [Port(n, way, w) for way, own in (("input", inputs), ("output", outputs)) for n, w in own.items()]


def checks(spec, inputs, outputs, *clocking):
    found = examples_in(spec, ports(inputs, outputs), *(clocking or [[]]))
    return [(step.inputs, step.outputs) for example in found for step in example.steps if step.outputs]


def test_a_table_expands_inputs_that_do_not_matter():
    spec = "| `sel[1:0]` | Y | note |\n|:--|---|---|\n| 1x | 0xA | high |\n| 00 | 3 | low |"
    rows = [("10", "1010"), ("11", "1010"), ("00", "0011")]
    assert checks(spec, {"sel": 2}, {"y": 4}) == [({"sel": sel}, {"y": y}) for sel, y in rows]


def test_a_waveform_with_letters_is_hexadecimal_and_an_unknown_input_checks_nothing():
    spec = "// time a q\n// 0ns x 10\n// 5ns 1 10\n// 10ns 2 fe"
    assert checks(spec, {"a": 2}, {"q": 8}) == [({"a": "01"}, {"q": "00010000"}), ({"a": "10"}, {"q": "11111110"})]


def test_a_table_by_cycle_is_checked_before_each_edge():
    found = checks("cycle | d | q\n0 | 1 | -\n1 | 0 | 1", {"clk": 1, "d": 1}, {"q": 1}, ["clk"])
    assert found[-1] == ({"d": "0", "clk": "0"}, {"q": "1"})


@pytest.mark.parametrize("heading", ["    bc\na   00 01 11 10", "| a\\bc | 00 | 01 | 11 | 10 |"])
def test_a_karnaugh_map_follows_its_labels(heading):
    found = checks(f"{heading}\n1 | d | d | d | 1 |", dict.fromkeys("abc", 1), {"y": 1})
    assert found == [({"a": "1", "b": "1", "c": "0"}, {"y": "1"})]


@pytest.mark.parametrize(
    "spec",
    ["| a | y |\n| 1 | 1 |", "a = 1 gives y = 1.", "a = 1 and b = 2 give y = 1 + c.", "| a | b | y |\n| 1 | 99 | 1 |"],
)
def test_what_is_partial_or_does_not_fit_is_left_alone(spec):
    assert checks(spec, {"a": 2, "b": 2}, {"y": 2}) == []


@pytest.mark.parametrize(
    "machine",
    [
        "OFF (on=0) --go=1--> ON\nOFF (on=0) --go=0--> OFF\nON (on=1) --0--> ON\nON (1) --1--> OFF",
        "| state | next, go=0 | next, go=1 | on |\n|---|---|---|---|\n| OFF | OFF | ON | 0 |\n| ON | ON | OFF | 1 |",
    ],
)
def test_a_state_machine_is_walked_from_its_reset_state(machine):
    spec, inputs = f"Reset leads to ON.\n{machine}", {"clk": 1, "rst": 1, "go": 1}
    found = checks(spec, inputs, {"on": 1}, ["clk"], [Reset("rst", True)])
    state = 1
    for step, wanted in found[:16]:
        assert wanted == {"on": str(state)}
        state ^= int(step["go"])
    assert len(found) > 16


@pytest.mark.parametrize(
    ("spec", "kind"),
    [
        ("an asynchronous\nreset", True),
        ("The reset is not asynchronous", False),
        ("reset asserts asynchronously and is released synchronously", None),
        ("a synchronous counter", None),
    ],
)
def test_the_kind_of_reset_is_taken_only_if_plain(spec, kind):
    assert reset_is_asynchronous(spec) is kind


@given(st.text("01", min_size=1, max_size=70))
def test_a_literal_reads_back(bits):
    assert bits_of(literal(bits), len(bits)) == bits


@given(st.lists(st.sampled_from([*"ay01x|,=()/\\ \n", "clk", "time", "state", "-->", "--", "gives"])).map("".join))
def test_any_text_gives_only_steps_that_fit_the_ports(spec):
    for inputs, clocking in (({"a": 1}, [[]]), ({"a": 1, "clk": 1, "r": 1}, [["clk"], [Reset("r", True)]])):
        for step, wanted in checks(spec, inputs, {"y": 1}, *clocking):
            assert step.keys() == inputs.keys() and set(step.values()) <= {"0", "1"} and list(wanted) == ["y"]
