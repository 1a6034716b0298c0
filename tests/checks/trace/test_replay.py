"""A replay must compute what the simulator did, and blame only the bits that mattered."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyslang.ast import BinaryOperator

from gatewright.checks.trace import operators
from gatewright.checks.trace.design import Design
from gatewright.checks.trace.events import Event, Place, joined
from gatewright.checks.trace.history import History
from gatewright.checks.trace.wave import Wave
from gatewright.core.evidence import Limits
from gatewright.hdl.elaborate import Elaboration
from gatewright.tools import icarus

BINARY = "+ - * / % & | ^ ~^ && || == != === < >= << >> >>>".split()  # noqa: SIM905
LEAVES = ["a", "b", "c", "s", "$signed(a)", "a[c]", "b[2:5]", "b[c +: 2]", "a[c -: 2]", "4'b10x1", "-3'sd2", "P[c]"]


def expression(draw, depth):
    if not depth:
        return draw.choice(LEAVES)
    x, y, z = (expression(draw, draw.randrange(depth)) for _ in range(3))
    forms = [f"({x} {draw.choice(BINARY)} {y})"] * 4
    return draw.choice([*forms, f"({draw.choice('~!-&|^')}({x}))", f"({x} ? {y} : {z})", f"{{{x}, {{2{{{y}}}}}}}"])


@pytest.mark.parametrize("seed", range(3))
def test_replayed_expressions_agree_with_the_simulator(tmp_path, seed):
    draw = random.Random(seed)
    drawn = [expression(draw, 3) for _ in range(80)]
    text = "module m; reg [5:0] a; reg [0:7] b; reg [2:0] c; reg signed [4:0] s; localparam [7:0] P = 8'h96;\n"
    text += "".join(f"reg [9:0] y{n}; always @(a, b, c, s) y{n} = {each};\n" for n, each in enumerate(drawn))
    stimulus = "initial begin $dumpvars; repeat (12) #1 {a, b, c, s} = $random; end\n"
    assert icarus.compile_text(tmp_path, f"{text}{stimulus}endmodule\n", ["m"], Limits()).ok
    assert icarus.simulate(tmp_path, Limits(), waveform=True).ok
    whole = Elaboration(f"{text}endmodule\n", ["m"])
    history = History(Design(whole, whole.instances[0], text, Wave(tmp_path / "dump.vcd"), "m"))
    assert len(history.design.writers) == len(drawn)
    for variable in history.design.writers:
        for time in range(1, 13):
            replayed = joined(history.last_writes(Place(variable, 0, 10), time, 1023)[0])
            assert replayed == variable.track.at(time), drawn[int(variable.name[1:])]


@given(
    st.sampled_from(["BinaryAnd", "BinaryOr", "BinaryXor", "Add", "Equality", "LogicalOr", "LogicalShiftLeft"]),
    *[st.integers(0, 15)] * 3,
    st.integers(0, 3),
)
def test_bits_that_are_not_blamed_cannot_change_the_result(name, x, y, noise, bit):
    def apply(x):
        a = Event((x, 0), 4)
        return a, operators.binary(getattr(BinaryOperator, name), a, Event((y, 0), 4), False)

    def blamed(event, mask):
        found = mask if event is a else 0
        for cause, bits, _ in event.causes(mask):
            found |= blamed(cause, bits)
        return found

    a, result = apply(x)
    mask = 1 << bit % result.width
    assert apply(x ^ noise & ~blamed(result, mask))[1].bits & mask == result.bits & mask


def test_an_operand_that_the_other_overrules_is_not_blamed():
    off, on = Event((0, 0), 1), Event((1, 0), 1)
    assert [each[0] for each in operators.binary(BinaryOperator.LogicalAnd, on, off, False).causes(1)] == [off]
