import pytest

from gatewright.checks.base import execute
from gatewright.checks.crossings import Crossings, clocking_of
from gatewright.core.evidence import Limits
from gatewright.core.source import Code

HEAD = """module m (input a, b, rst, input [3:0] d, output logic [3:0] q);
  logic [3:0] x, y, s1, s2; logic [2:0] t; logic flag;
"""
TWO_STAGES = "always @(posedge b) if (rst) begin s1 <= 0; q <= 0; end else begin s1 <= x; q <= s1; end"


def analyse(body):
    evidence = execute(Crossings(Code(f"{HEAD}{body}\nendmodule\n"), "m"), Limits())
    return evidence, clocking_of(evidence)


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        (f"always @(posedge a) begin y <= y + 1; x <= y ^ y >> 1; end {TWO_STAGES}", {"synchroniser"}),
        (f"always @(posedge a) x <= rst ? 0 : x + 1; {TWO_STAGES}", {"binary"}),
        ("always @(posedge a) x <= d; always @(posedge b) q <= x;", {"single"}),
        ("always @(posedge a) x <= d; always @(posedge b) begin s1 <= x; s2 <= s1; q <= s1 & s2; end", {"single"}),
        ("always @(posedge a) x <= d; always @(posedge b) begin s1 <= x & d; q <= s1; end", {"logic"}),
        (
            "always @(posedge a) begin x <= d; flag <= flag ^ rst; end "
            "always @(posedge b) begin t <= {t, flag}; if (t[2] ^ t[1]) q <= x; end",
            {"synchroniser", "guarded"},
        ),
        ("always @(posedge a) begin flag <= !flag; x <= d + 1; end always @(posedge flag) q <= x;", set()),
        ("always @(posedge a) x <= d + 1; always @(negedge a) q <= x;", set()),
    ],
)
def test_each_crossing_is_told_by_its_structure(body, kinds):
    evidence, found = analyse(body)
    assert {each.kind for each in found.crossings} == kinds
    assert bool(evidence.diagnostics) == bool(kinds - {"synchroniser", "guarded"})


def test_a_warning_names_the_registers_the_clocks_and_the_line():
    evidence, _ = analyse("always @(posedge a) x <= d;\nalways @(posedge b) q <= x;")
    assert [each.sentence for each in evidence.diagnostics] == [
        "design.sv:4: 'x' (a) reaches 'q' (b) with no second register to let it settle"
    ]


def test_synchronisers_of_inputs_and_resets_are_listed_with_one_clock():
    _, found = analyse(
        "always @(posedge a) begin s1 <= d; s2 <= s1; end "
        "always @(posedge a, posedge rst) if (rst) t <= 0; else t <= {t, 1'b1}; assign q = s2 & {4{t[2]}};"
    )
    assert [(each.source, each.stages) for each in found.crossings] == [("d", ("s1", "s2")), ("rst", ("t", "t", "t"))]


def test_latches_initial_values_and_gated_clocks_are_counted():
    _, found = analyse("always @* if (b) x = d; initial q = 0; wire g = a & b; always @(posedge g) q <= x;")
    assert (found.latches, found.initialised, found.derived) == (4, 4, 1)


def test_a_dual_clock_fifo_has_only_synchronised_crossings(shared):
    text = (shared / "tasks/async_fifo/reference.sv").read_text()
    found = clocking_of(execute(Crossings(Code(text), "async_fifo"), Limits()))
    assert [(each.source, each.stages, each.bits) for each in found.crossings if each.synchronised] == [
        ("u_head.gray", ("u_head_sync.meta", "u_head_sync.stable"), 5),
        ("u_tail.gray", ("u_tail_sync.meta", "u_tail_sync.stable"), 5),
    ]
