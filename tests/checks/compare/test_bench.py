import pytest

from gatewright.checks.compare import bench
from gatewright.checks.compare.bench import Subject, differing, respond
from gatewright.checks.compare.drive import Drive
from gatewright.checks.compare.stimulus import stimulus
from gatewright.core.contract import InputRules, Reset
from gatewright.core.evidence import Cause, Limits
from gatewright.core.source import Code
from gatewright.hdl.interface import Port

ADDER = Drive((Port("a", "input", 2), Port("b", "input", 1), Port("y", "output", 2)))
CLOCKED = Drive(
    (Port("clk", "input", 1), Port("rst", "input", 1), Port("d", "input", 8)), (("clk", 0),), (Reset("rst", True),)
)


def subjects(*bodies):
    return [
        Subject(Code(f"module m (input [1:0] a, input b, output logic [1:0] y); {b} endmodule"), "m") for b in bodies
    ]


def test_many_designs_share_one_run(monkeypatch):
    runs, simulate = [], bench.icarus.simulate
    monkeypatch.setattr(
        bench.icarus, "simulate", lambda *arguments, **options: runs.append(1) or simulate(*arguments, **options)
    )
    designs = subjects(
        "assign y = a + b;", "assign y = b ? a + 1 : a;", "assign y = a | b;", "assign y = {1'bz, 1'bx};"
    )
    right, same, wrong, unknown = respond(designs, ADDER, range(8), Limits())
    assert len(runs) == 1
    assert right.signature == same.signature != wrong.signature
    assert [step for step in range(8) if differing(wrong.rows, right.rows, step)] == [3, 7]
    assert set(unknown.rows) == {"zx"}


@pytest.mark.parametrize(
    ("spoiler", "cause"),
    [
        ("assign y = nope;", Cause.COMPILE),
        ("always @* if (b) $finish;", Cause.WATCHDOG),
        ("always @* while (b) y = a;", Cause.LIMIT),
        ("initial force y = 0;", Cause.TAMPERING),
    ],
)
def test_one_design_cannot_spoil_the_others(spoiler, cause):
    good, bad = respond(subjects("assign y = a;", spoiler), ADDER, [0, 2, 1], Limits(stall=0.1))
    assert (good.rows, good.problem, bad.cause) == (("00", "01", "00"), None, cause)


def test_a_design_cannot_copy_its_neighbour():
    _, thief = respond(subjects("assign y = a;", "assign y = gatewright_bench.q0_2;"), ADDER, [2], Limits())
    assert thief.rows != ("01",)


def test_few_inputs_are_tried_exhaustively():
    assert set(stimulus(ADDER, 0, 10)) == set(range(8))
    assert set(stimulus(Drive(ADDER.ports, rules=InputRules(held={"b": 1})), 0, 10)) == {1, 3, 5, 7}


def test_stimulus_is_seeded_and_has_corners_and_later_resets():
    rows = stimulus(CLOCKED, 1, 2000)
    assert rows == stimulus(CLOCKED, 1, 2000) != stimulus(CLOCKED, 2, 2000)
    assert {0, 1, 127, 128, 255} <= {row & 255 for row in rows}
    resets = "".join(str(row >> 8 & 1) for row in rows)
    assert resets.startswith("111") and "0" * 300 in resets and resets.count("01") > 10
