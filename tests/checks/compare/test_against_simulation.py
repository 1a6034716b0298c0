"""On small generated circuits, the answer is the one that trying everything gives."""

from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from gatewright.checks.compare.bench import Subject, respond
from gatewright.checks.compare.check import witness_of
from gatewright.checks.compare.drive import Drive
from gatewright.core.evidence import Limits
from gatewright.core.source import Code
from gatewright.hdl.interface import interface

PORTS = "input [2:0] a, input signed [2:0] b, input c, output [{}:0] y"
BINARY = [*"+-*&|^<>", "~^", "<<", ">>", ">>>", "<<<", "<=", ">=", "==", "!=", "===", "!==", "&&", "||"]
FORMS = [
    *(f"({{0}} {operator} {{1}})" for operator in BINARY),
    *(f"({operator}{{0}})" for operator in ["-", "~", "!", "&", "|", "^", "~^"]),
    *("({0} / ({1} | 3'sd1))", "({0} % ({1} | 3'sd2))", "({0} ** $unsigned(a))", "({0} ? {1} : b)"),
    *("$signed({0})", "{{{0}, {1}}}", "(v[a] ^ {0})", "(v[b + 4 +: 2] + {0})", "(v[a + 1 -: 2] - {0})"),
]
leaves = st.sampled_from(["a", "b", "c", "b", "3'd5", "(-3'sd2)"])
expressions = st.recursive(
    leaves, lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner), max_leaves=5
)


def module(terms):
    assignments = " ".join(f"assign y[{5 * n} +: 5] = {term};" for n, term in enumerate(terms))
    return PORTS.format(5 * len(terms) - 1), f"wire [9:0] v = {{a, c, b, a}}; {assignments}"


def truth_table(ports, body):
    text = f"module top ({ports}); {body} endmodule"
    (response,) = respond([Subject(Code(text), "top")], Drive(interface(text, "top").ports), range(128), Limits())
    return response.rows


def as_case(rows):
    items = " ".join(f"{n}: t = {len(row)}'b{row};" for n, row in enumerate(rows))
    return f"reg [{len(rows[0]) - 1}:0] t; always @* case ({{a, b, c}}) {items} endcase assign y = t;"


def test_every_operator_is_what_the_simulator_computes(compare):
    ports, body = module([form.format(*pair) for form in FORMS for pair in (("a", "b"), ("b", "$signed(a)"))])
    assert compare(ports, body, as_case(truth_table(ports, body))).status == "pass"


@settings(max_examples=20)
@given(st.lists(expressions, min_size=4, max_size=4), expressions, st.booleans())
def test_expressions(compare, terms, other, changed):
    ports, body = module(terms)
    expected = truth_table(*module([other, *terms[1:]] if changed else terms))
    found = compare(ports, body, as_case(expected))
    assert found.status == ("pass" if truth_table(ports, body) == expected else "fail"), found.summary
    assert found.status == "pass" or witness_of(found).shortest  # the solver found it, not simulation


# For each of four states and two values of the input: the next state and the output.
moves = st.tuples(st.integers(0, 3), st.integers(0, 1))
machines = st.lists(moves, min_size=8, max_size=8)


def machine(table, codes):
    items = " ".join(f"{2 * codes[n // 2] + n % 2}: {{t, y}} = {2 * codes[to] + y};" for n, (to, y) in enumerate(table))
    return f"reg [1:0] s = {codes[0]}, t; always @(posedge clk) s <= t; always_comb case ({{s, a}}) {items} endcase"


def cycles_to_a_difference(first, second):
    states = {(0, 0)}
    for cycle in range(16):
        pairs = [(first[2 * p + a], second[2 * q + a]) for (p, q), a in product(states, (0, 1))]
        if any(left[1] != right[1] for left, right in pairs):
            return cycle
        states = {(left[0], right[0]) for left, right in pairs}
    return None


@settings(max_examples=30)
@given(machines, st.integers(0, 7), moves, st.permutations(range(4)))
def test_state_machines(compare, table, place, move, codes):
    changed = [*table[:place], move, *table[place + 1 :]]
    found = compare("input clk, a, output logic y", machine(changed, codes), machine(table, range(4)))
    cycles = cycles_to_a_difference(changed, table)
    assert found.status == ("pass" if cycles is None else "fail"), found.summary
    if cycles is not None:
        assert "".join(step.inputs["clk"] for step in witness_of(found).steps).count("01") == cycles
