"""What equal means. A fault hides behind RARE, so that only the proof can meet it and simulation cannot help out."""

import pytest

from gatewright.checks.compare import check
from gatewright.checks.compare.check import AGREEING, witness_of
from gatewright.core.evidence import Cause

RARE = "(k == 32'h5eedc0de)"
LOGIC = "input [31:0] k, input [1:0] s, input a, b, output logic y"
CLOCKED = "input clk, rst, input [31:0] k, input a, b, output logic y"
FLOP = "always @(posedge clk) y <= a;"
FSM = "reg s; always @(posedge clk) s <= rst ? 0 : s ? !b : a; assign y = s;"
SAFE_FSM = (
    "reg [1:0] t; always @(posedge clk) t <= rst ? 1 : t == 2 ? (b ? 1 : 2) : t == 1 && a ? 2 : 1; assign y = t == 2;"
)
MEMORY = "reg {0} [0:3]; always @(posedge clk) if (b) {0}[k[1:0]] <= a; assign y = {0}[k[3:2]];"
TOGGLE = "reg {0}; always @(posedge clk) {0} <= !{0}; assign y = a & {0};"

EQUAL = {
    "delay on a register": (CLOCKED, "always @(posedge clk) y <= #1 a;", FLOP),
    "delay from a parameter": (CLOCKED, "localparam T = 0.5; always @(posedge clk) y <= #T a;", FLOP),
    "ending that the reference has too": (
        CLOCKED,
        f"always @(posedge clk) begin y <= !(!a); if {RARE} $finish; end",
        f"always @(posedge clk) begin y <= a; if {RARE} $finish; end",
    ),
    "ending that is ruled out at time 0": (CLOCKED, f"{FLOP} initial if ($bits(k) != 32) $finish;", FLOP),
    "written x beside a casex": (
        LOGIC,
        "assign y = a;",
        "always @* casex (s) 2'b1x: y = a; default: y = 'x; endcase",
    ),
    "written x in a variable that is named like a digit": (
        LOGIC,
        "assign y = a;",
        "logic f; assign y = f; always @* case (k[3:0]) 4'hf: f = 1'bx; default: f = a; endcase",
    ),
    "written x": (LOGIC, "assign y = a;", "assign y = b ? a : 1'bx;"),
    "written x in a parameter": (LOGIC, "assign y = a;", "localparam DC = 'x; assign y = b ? a : DC;"),
    "written x through a register": (CLOCKED, FLOP, "always @(posedge clk) y <= b ? a : 'x;"),
    "written x that spoils a sum": (
        LOGIC,
        "assign y = a ^ s[0];",
        "wire [1:0] t = b ? s : 'x; assign y = ^(t + a) ^ s[1] ^ a & s[0];",
    ),
    "written x wider than an integer": (LOGIC, "assign y = a;", "wire [39:0] t = b ? {40{a}} : 'bx; assign y = t[39];"),
    "written x nearly everywhere": (LOGIC, "assign y = a;", f"assign y = {RARE} ? a : 'x;"),
    "translate_off around what only watches": (
        CLOCKED,
        f"{FLOP} /* synthesis translate_off */ always @(posedge clk) if (b) $display(a); /* synthesis translate_on */",
        FLOP,
    ),
    "word that is never written or read": (
        CLOCKED,
        "reg m [1:3]; always @(posedge clk) if (k[1:0]) m[k[1:0]] <= a; assign y = k[3:2] ? m[k[3:2]] : 0;",
        "reg m [0:3]; always @(posedge clk) if (k[1:0]) m[k[1:0]] <= a; assign y = k[3:2] ? m[k[3:2]] : 0;",
    ),
    "commuted product": (LOGIC, "assign y = ^(k[31:16] * k[15:0]);", "assign y = ^(k[15:0] * k[31:16]);"),
    "x that cannot be reached": (LOGIC, "assign y = a | !a ? b : 'x;", "assign y = b;"),
    "x on both sides by accident": (LOGIC, "wire [2:0] v = k; assign y = v[s];", "wire [2:0] w = k; assign y = w[s];"),
    "casez and casex": (
        LOGIC,
        "always @* casez (s) 2'b1?: y = a; default: y = b; endcase",
        "always @* casex (s) 2'b0x: y = b; 2'b1x: y = a; endcase",
    ),
    "unique case that keeps its promise": (
        LOGIC,
        "always @* unique case (1'b1) s[0]: y = a; !s[0]: y = b; endcase",
        "assign y = s[0] ? a : b;",
    ),
    "tristate": (LOGIC, "assign y = b ? a : 1'bz;", "assign y = !b ? 1'bz : a;"),
    "chain inside one vector": (LOGIC, "wire [2:0] c = {c[1:0] & s, a}; assign y = c[2];", "assign y = a & &s;"),
    "chain inside one process": (
        LOGIC,
        "reg [2:0] c; always @* begin c[0] = a; for (int i = 0; i < 2; i++) c[i+1] = c[i] & s[i]; y = c[2]; end",
        "assign y = a & &s;",
    ),
    "latch in always_comb": (LOGIC, "always_comb case (s) 1: y = a; endcase", "always_latch if (s == 1) y = a;"),
    "code that Icarus cannot run": (LOGIC, "assign y = s inside {1, 2};", "assign y = ^s;"),
    "initial value where the reference has none": (CLOCKED, f"initial y = 1; {FLOP}", FLOP),
    "two-state register": (CLOCKED, "bit q; always @(posedge clk) q <= a; assign y = q;", f"initial y = 0; {FLOP}"),
    "retimed without a reset": (
        CLOCKED,
        "reg p, q; always @(posedge clk) {p, q} <= {a, b}; assign y = p ^ q;",
        "always @(posedge clk) y <= a ^ b;",
    ),
    "memory": (CLOCKED, MEMORY.format("m"), MEMORY.format("ram")),
    "registers that start equal": (CLOCKED, TOGGLE.format("p"), TOGGLE.format("q")),
    "both edges": (
        CLOCKED,
        "reg p, n; always @(posedge clk) p <= a; always @(negedge clk) n <= a; assign y = clk ? p : n;",
        "reg p, n; always @(posedge clk) p <= !a; always @(negedge clk) n <= !a; assign y = !(clk ? p : n);",
    ),
    "two clocks": (
        CLOCKED,
        "reg m; always @(posedge b) m <= !a; always @(posedge clk) y <= !m;",
        "reg m; always @(posedge b) m <= a; always @(posedge clk) y <= m;",
    ),
    "gated clock": (
        CLOCKED,
        "reg on; always_latch if (!clk) on = b; wire gated = clk & on; always @(posedge gated) y <= a;",
        "always @(posedge clk) if (b) y <= a;",
    ),
    "ripple counter": (
        CLOCKED,
        "reg p = 0, q = 0; always @(posedge clk) p <= !p; always @(negedge p) q <= !q; assign y = q;",
        "reg [1:0] n = 0; always @(posedge clk) n <= n + 1; assign y = n[1];",
    ),
    "itself, with a loop": (LOGIC, "assign y = a ? b : y; /* same */", "assign y=a?b:y;"),
}

DIFFERENT = {
    "written x that a casex matches": (
        LOGIC,
        f"assign y = {RARE} ? !a : b ? a : !a;",
        f"wire t = {RARE} ? 1'bx : b; wire u = t; always @* casex (u) 1'b1: y = a; default: y = !a; endcase",
    ),
    "x in the design": (LOGIC, f"assign y = {RARE} ? 1'bx : a;", "assign y = a;"),
    "beside a written x that spoils a sum": (
        LOGIC,
        f"assign y = ^(s + a) ^ b & {RARE};",
        "wire [1:0] t = b ? s : 'x; assign y = ^(t + a);",
    ),
    "x that would cancel": (LOGIC, f"wire t = {RARE} ? 1'bx : 0; assign y = t ^ t ^ a;", "assign y = a;"),
    "x that spoils a sum": (
        LOGIC,
        f"wire [1:0] t = {{{RARE} ? 1'bx : b, a}} + 2'd2; assign y = t[0];",
        "assign y = a;",
    ),
    "z in the design": (LOGIC, f"assign y = {RARE} ? 1'bz : a;", "assign y = a;"),
    "z is no don't-care": (LOGIC, "assign y = a;", f"assign y = {RARE} ? 1'bz : a;"),
    "x for z": (LOGIC, f"assign y = {RARE} ? 1'bx : a;", f"assign y = {RARE} ? 1'bz : a;"),
    "select out of range": (LOGIC, f"wire [2:0] v = {{3{{a}}}}; assign y = v[{RARE} ? 3 : 0];", "assign y = a;"),
    "word out of range": (
        CLOCKED,
        f"reg m [0:1]; always @(posedge clk) m[0] <= a; assign y = m[{RARE} ? 2 : 0];",
        FLOP,
    ),
    "division by zero": (LOGIC, f"assign y = a / !{RARE};", "assign y = a;"),
    "undriven net": (LOGIC, f"wire open; assign y = {RARE} ? open : a;", "assign y = a;"),
    "x in a casex item is a pattern": (
        LOGIC,
        "assign y = 0;",
        "always @* casex (k) 32'h5eedc0dx: y = 1; default: y = 0; endcase",
    ),
    "x in a parameter that is a pattern": (
        LOGIC,
        "assign y = 0;",
        "localparam P = 32'h5eedc0dx; always @* casex (k) P: y = k[3:0] == 0; default: y = 0; endcase",
    ),
    "x in a case item matches nothing": (
        LOGIC,
        f"assign y = {RARE};",
        "always @* case (k) 32'b0101111011101101110000001101111x: y = 1; default: y = 0; endcase",
    ),
    "unique case that overlaps": (
        LOGIC,
        f"always @* unique case (1'b1) {RARE}: y = !a; 1'b1: y = a; endcase",
        "assign y = a;",
    ),
    "unique item that hides a later one": (
        LOGIC,
        f"always @* unique case (1'b1) {RARE}: y = 0; a: y = 1; default: y = 0; endcase",
        "assign y = a;",
    ),
    "old value on one path": (LOGIC, f"reg t; always @* begin if (!{RARE}) t = a; y = t; t = a; end", "assign y = a;"),
    "old value of a local": (
        LOGIC,
        f"always @* begin : named reg t; if (!{RARE}) t = a; y = t; t = a; end",
        "assign y = a;",
    ),
    "accidental latch": (LOGIC, f"always_comb if (!{RARE}) y = a;", "assign y = a;"),
    "full_case": (LOGIC, f"always @* (* full_case *) case ({RARE}) 0: y = a; endcase", "assign y = a;"),
    "translate_off": (
        LOGIC,
        f"always @* begin y = a; /* synthesis translate_off */ if {RARE} y = b; /* synthesis translate_on */ end",
        "assign y = a;",
    ),
    "initial values": (CLOCKED, f"initial y = 1; {FLOP}", f"initial y = 0; {FLOP}"),
    "init attribute": (
        CLOCKED,
        "(* init = 0 *) reg q; always @(posedge clk) q <= a; assign y = q;",
        f"initial y = 0; {FLOP}",
    ),
    "power-up value that simulation hides": (
        CLOCKED,
        "reg bad; always @(posedge clk) bad <= bad; always @* if (bad) y = b; else y = a;",
        "assign y = a;",
    ),
    "power-up value of a word": (
        CLOCKED,
        "reg [1:0] m [3:5]; always @(posedge clk) m[3] <= m[3]; always @* if (m[3] == 2) y = b; else y = a;",
        "assign y = a;",
    ),
    "clock edge": (CLOCKED, "always @(negedge clk) y <= a;", FLOP),
    "asynchronous reset between edges": (
        CLOCKED,
        "reg q; always @(posedge clk) q <= a & !rst; assign y = q & !rst;",
        "always @(posedge clk, posedge rst) if (rst) y <= 0; else y <= a;",
    ),
    "clock gated without a latch": (
        CLOCKED,
        "wire gated = clk & b; always @(posedge gated) y <= a;",
        "always @(posedge clk) if (b) y <= a;",
    ),
    "wrong clock": (CLOCKED, "always @(posedge b) y <= a;", FLOP),
    "power-up state that the reference leaves by itself": (CLOCKED, SAFE_FSM, FSM),
}

UNPROVED = {
    "side effect in an operand that is skipped": (
        LOGIC,
        "reg g; function f(input v); begin g = v; f = 0; end endfunction "
        f"always @* begin g = 0; y = b ? f({RARE}) : 0; y = y | g; end",
        f"assign y = {RARE};",
        "can skip this operand",
    ),
    "static variable that outlives a call": (
        LOGIC,
        f"function f(input v); bit t; if (v) t = 1; f = t; endfunction assign y = f({RARE});",
        f"assign y = {RARE};",
        "is static",
    ),
    "strength that lets a wire float": (
        LOGIC,
        f"assign (highz1, strong0) y = {RARE};",
        f"assign y = {RARE};",
        "highz1",
    ),
    "reference out of range": (
        LOGIC,
        "assign y = a;",
        f"wire [2:0] v = {{3{{a}}}}; assign y = v[{RARE} ? 3 : 0];",
        "not a written",
    ),
    "reference divides by zero": (LOGIC, "assign y = a;", f"assign y = a / !{RARE};", "not a written"),
    "reference undriven": (LOGIC, "assign y = a;", f"wire open; assign y = a ^ ({RARE} & open);", "not a written"),
    "x as an initial value": (
        CLOCKED,
        "assign y = 0;",
        "initial y = 'x; always @(posedge clk) y <= !y;",
        "nothing initialises",
    ),
    "masked whenever it matters": (CLOCKED, "assign y = 0;", TOGGLE.format("q"), "nothing initialises"),
    "matching registers that drift apart": (
        CLOCKED,
        f"reg q; always @(posedge clk) q <= q ^ !{RARE}; assign y = a & q;",
        TOGGLE.format("q"),
        "nothing initialises",
    ),
    "nothing but a written x": (LOGIC, "assign y = a;", "assign y = 'x;", "never gave 'y' a value"),
    "word that is read but never written": (
        CLOCKED,
        "reg m [1:3]; always @(posedge clk) if (k[1:0]) m[k[1:0]] <= a; assign y = k[3:2] ? m[k[3:2]] : 0;",
        "reg m [0:3]; always @(posedge clk) if (k[1:0]) m[k[1:0]] <= a; assign y = m[k[3:2]];",
        "power-up value",
    ),
    "process that nothing wakes": (
        LOGIC,
        f"reg [1:0] t; always @* for (int i = 0; i < 2; i++) t[i] = 1; assign y = {RARE} ? t[0] : 1;",
        "assign y = 1;",
        "never runs it",
    ),
    "translate_off around half a statement": (
        LOGIC,
        "always @* begin y = a; if (0) /* synthesis translate_off */ $display; /* synthesis translate_on */ y = b; end",
        "assign y = b;",
        "translate_off",
    ),
    "unique case that breaks its promise": (
        LOGIC,
        f"always @* begin y = a; unique case ({RARE}) 0: y = a; endcase end",
        "assign y = a;",
        "unique or priority",
    ),
    "sign that Icarus loses": (
        LOGIC,
        "typedef logic signed [1:0] n; struct packed {n [1:0] f;} t; assign t = {s, s}; assign y = t.f[1] < 0;",
        "assign y = s[1];",
        "read this code differently",
    ),
    "two drivers": (
        LOGIC,
        f"wire w = a; assign w = {RARE} ? b : a; assign y = w;",
        "assign y = a;",
        "more than one driver",
    ),
    "loop": (LOGIC, f"assign y = {RARE} ? y : a;", "assign y = a;", "combinational loop"),
    "sensitivity list": (
        LOGIC,
        f"wire r = {RARE}; always @(a) y = a ^ r;",
        f"assign y = a ^ {RARE};",
        "sensitivity list",
    ),
    "read before it is assigned": (
        LOGIC,
        f"reg r = 0; always @* begin y = a ^ r; r = {RARE}; end",
        f"assign y = a ^ {RARE};",
        "before this block",
    ),
    "case item that matches an x": (
        LOGIC,
        f"always @* case ({{{RARE}, 1'bx}}) 2'b1x: y = b; default: y = a; endcase",
        "assign y = a;",
        "only an x or z matches",
    ),
    "assertion that assigns": (
        LOGIC,
        f"always @* begin y = a; assert (!{RARE}) else y = b; end",
        "assign y = a;",
        "assigns a variable",
    ),
    "long delay on a register": (
        CLOCKED,
        f"reg m = 0; always @(posedge clk) m <= #40 {RARE}; assign y = m;",
        f"initial y = 0; always @(posedge clk) y <= {RARE};",
        "delay",
    ),
    "delay that beats a later assignment": (
        CLOCKED,
        f"always @(posedge clk) begin if {RARE} y <= #1 b; y <= a; end",
        FLOP,
        "delay",
    ),
    "delay that beats an assignment in a task": (
        CLOCKED,
        f"task t; y <= a; endtask always @(posedge clk) begin if {RARE} y <= #1 b; t; end",
        FLOP,
        "delay",
    ),
    "delay that is short in only one copy": (
        CLOCKED,
        f"for (genvar i = 0; i < 2; i++) begin : g reg m = 0; always @(posedge clk) m <= #(1 + 40 * i) {RARE}; end "
        "assign y = g[1].m;",
        f"initial y = 0; always @(posedge clk) y <= {RARE};",
        "delay",
    ),
    "negative delay": (
        CLOCKED,
        f"initial y = 0; always @(posedge clk) y <= #(-1) {RARE};",
        f"initial y = 0; always @(posedge clk) y <= {RARE};",
        "delay",
    ),
    "delay before a latch": (
        CLOCKED,
        f"reg m; always @(posedge clk) m <= #1 {RARE}; always_latch if (b) y = m;",
        f"reg m; always @(posedge clk) m <= {RARE}; always_latch if (b) y = m;",
        "delay",
    ),
    "rare $finish": (CLOCKED, f"{FLOP} always @(posedge clk) if {RARE} $finish;", FLOP, "can end the run"),
    "late $fatal": (CLOCKED, f"{FLOP} initial #1000000000 $fatal;", FLOP, "no proof"),
    "delay": (LOGIC, f"wire #1 r = {RARE}; assign y = r;", f"assign y = {RARE};", "delay"),
    "logic that synthesis leaves out": (
        LOGIC,
        "/* synthesis translate_off */ assign y = a; /* synthesis translate_on */",
        "assign y = a;",
        "translate_off",
    ),
    "call that synthesis leaves out": (
        LOGIC,
        f"""reg [7:0] t; always @* begin t = 0; if {RARE} $sformat(t, "1"); y = t[0]; end""",
        "assign y = 0;",
        "$sformat",
    ),
    "blocking assignments that race": (
        CLOCKED,
        f"reg m = 0; wire w = m; always @(posedge clk) m = {RARE}; always @(posedge clk) y <= w;",
        f"reg m = 0; always @(posedge clk) begin m <= {RARE}; y <= m; end",
        "race",
    ),
    "clock that races with itself": (
        CLOCKED,
        f"wire w = clk & {RARE}; always @(posedge clk) y <= w;",
        f"always @(posedge clk) y <= {RARE};",
        "race",
    ),
    "asynchronous load": (
        CLOCKED,
        f"always @(posedge clk, posedge rst) if (rst) y <= {RARE}; else y <= a;",
        f"always @(posedge clk, posedge rst) if (!(!rst)) y <= {RARE}; else y <= a;",
        "no proof",
    ),
}


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(check, "_LONG_RUN", 600)
    monkeypatch.setattr(check, "_MARATHON", 2000)


@pytest.mark.parametrize("case", EQUAL)
def test_proved(compare, case):
    found = compare(*EQUAL[case])
    assert found.status == "pass", found.summary


@pytest.mark.parametrize("case", DIFFERENT)
def test_refuted_with_a_trace(compare, case):
    found = compare(*DIFFERENT[case])
    assert found.status == "fail", found.summary
    last = witness_of(found).steps[-1]
    assert last.reference["y"] not in ("x", last.design["y"])


@pytest.mark.parametrize("case", UNPROVED)
def test_unknown_with_the_reason(compare, case):
    *pair, reason = UNPROVED[case]
    found = compare(*pair)
    assert found.status == "unknown", found.summary
    assert reason in found.summary


def test_the_only_clock_cannot_be_held(compare):
    found = compare(CLOCKED, "initial y = 0; always @(posedge clk) y <= b;", f"initial y = 0; {FLOP}", hold="clk=0")
    assert found.status == "error" and "leaves no clock" in found.summary


def test_a_reset_cannot_be_held(compare):
    found = compare(CLOCKED, FLOP, FLOP, hold="rst=1", reset="rst")
    assert found.status == "error" and "both held and a reset" in found.summary


def test_simulation_does_not_count_where_nothing_was_compared(compare):
    assert AGREEING not in compare(*UNPROVED["masked whenever it matters"][:3]).figures
    assert AGREEING in compare(*UNPROVED["delay"][:3]).figures


def test_simulation_counts_where_a_memory_is_only_too_large_to_fill(compare):
    ram = "reg m [0:{}]; always @(posedge clk) m[k[7:0]] <= a; assign y = m[k[15:8]];"
    found = compare(CLOCKED, ram.format(256), ram.format(255))
    assert found.status == "unknown" and AGREEING in found.figures


def test_proof_needs_simulation_to_agree(compare):
    """The parity of two registers is right from the first edge on, but a simulator never gets rid of its x."""
    design = "reg p, q; always @(posedge clk) begin p <= a ^ q; q <= q; end assign y = p ^ q;"
    assert "'y' is x" in compare(CLOCKED, design, FLOP).summary


def test_difference_beyond_the_solver_is_found_by_counting(compare):
    counter = "reg [8:0] n; always @(posedge clk) n <= rst ? 0 : n + a; assign y = n == {};"
    found = compare(CLOCKED, counter.format(401), counter.format(400), proof=0.1)
    assert len(witness_of(found).steps) > 800


def test_registers_move_across_a_multiplier(compare):
    ports = "input clk, input [15:0] a, b, output logic [31:0] y"
    before = "reg [15:0] p, q; always @(posedge clk) begin {p, q} <= {a, b}; y <= p * q; end"
    after = "reg [31:0] m; always @(posedge clk) begin m <= a * b; y <= m; end"
    assert compare(ports, before, after).status == "pass"


def test_rules_that_stop_the_clock_prove_nothing(compare):
    assert compare(CLOCKED, "always @(posedge clk) y <= !a;", FLOP, assume="!clk").status == "unknown"


def test_running_out_of_time_is_not_a_proof(compare):
    counter = "reg [31:0] n; always @(posedge clk) n <= rst ? 0 : n + a; assign y = n[31];"
    found = compare(CLOCKED, "assign y = 0;", counter, proof=0.2)
    assert (found.status, found.cause) == ("unknown", Cause.LIMIT)


def test_proof_holds_only_for_its_parameters(compare):
    pair = (LOGIC, "parameter N = 1; assign y = k[1];", "parameter N = 1; assign y = k[N];")
    assert compare(*pair).summary == "proved equivalent with N=1"
    assert compare(*pair, parameters={"N": "2"}).status == "fail"


def test_stated_reset_comes_first(compare):
    assert "before any reset" in compare(CLOCKED, SAFE_FSM, FSM).summary
    assert compare(CLOCKED, SAFE_FSM, FSM, reset="rst").status == "pass"
    assert compare(CLOCKED, SAFE_FSM.replace("rst ? 1", "rst ? 2"), FSM, reset="rst").status == "fail"


STREAM = "input clk, rst, valid, input [3:0] data, output logic ready, output logic [3:0] y"
SLOW = """reg [3:0] early;
always @(posedge clk) begin ready <= !rst && valid && !ready; early <= data; if (ready && !rst) y <= {}; end"""
LEGAL = {
    "hold": (LOGIC, "assign y = a;", f"assign y = {RARE} ? a : b;", {"hold": "k=32'h5eed_c0de"}),
    "one-hot": (LOGIC, "assign y = s[0];", "assign y = !s[1];", {"one_hot": "s"}),
    "expression": (LOGIC, "assign y = a;", f"assign y = {RARE} ? a : b;", {"assume": f"{RARE} || a == b && s == 3"}),
    "expression that Icarus cannot run": (
        LOGIC,
        "assign y = s[0];",
        "assign y = !s[1];",
        {"assume": "s inside {1, 2}"},
    ),
    "$onehot": (LOGIC, "assign y = s[0];", "assign y = !s[1];", {"assume": "$onehot(s) && $onehot0({a, b})"}),
    "constants of the reference": (
        LOGIC,
        "assign y = 0;",
        "localparam N = 3; enum {A, B} e; assign y = s == N || s == B;",
        {"assume": "s < N && s != B"},
    ),
    "word of a port": ("input [1:0][3:0] v, output y", "assign y = 0;", "assign y = v[1][3];", {"assume": "v[1] < 8"}),
    "field of a port": (
        "input struct packed {logic signed [2:0] n; logic [0:1] u;} v, output y",
        "assign y = 0;",
        "assign y = v[4] | v[1];",
        {"assume": "v.n >= 0 && !v.u[0]"},
    ),
    "expression over an output": (
        CLOCKED,
        "always @(posedge clk) y <= !rst && (y ^ a);",
        "always @(posedge clk) y <= !rst && (y | a);",
        {"assume": "!(a && y)", "reset": "rst"},
    ),
    "handshake": (STREAM, SLOW.format("early"), SLOW.format("data"), {"handshake": "valid:ready:data", "reset": "rst"}),
}


@pytest.mark.parametrize("case", LEGAL)
def test_equal_only_on_legal_inputs(compare, case):
    *pair, rules = LEGAL[case]
    assert compare(*pair).status == "fail"
    assert compare(*pair, **rules).summary == "proved equivalent on legal inputs"


@pytest.mark.parametrize("rules", [{"assume": "v[1] == 0"}, {"one_hot": "v"}])
def test_rules_see_all_of_a_port_with_several_dimensions(compare, rules):
    reference = "assign y = v[0][1] && !v[1] && !v[0][0];" if "assume" in rules else "assign y = v[1][2] && !v[0];"
    assert compare("input [1:0][3:0] v, output y", "assign y = 0;", reference, **rules).status == "fail"


def test_trace_is_legal(compare):
    found = compare(LOGIC, "assign y = 0;", "assign y = a;", assume=RARE, one_hot="s", hold="b=1")
    (step,) = witness_of(found).steps
    assert (int(step.inputs["k"], 2), step.inputs["s"].count("1"), step.inputs["b"]) == (0x5EEDC0DE, 1, "1")


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"assume": "a && !a"}, "no inputs obey"),
        ({"assume": "y != a"}, "no inputs obey"),
        ({"one_hot": "s", "hold": "s=3"}, "no inputs obey"),
        ({"assume": "nope"}, "nope"),
        ({"assume": "a); assign y = (b"}, "cannot be used"),
        ({"assume": '$system("ls")'}, "cannot be used"),
        ({"assume": "a +"}, "expected one Verilog expression"),
        ({"hold": "s=4"}, "has 2 bits"),
        ({"hold": "y=1"}, "an output"),
        ({"clock": "nope"}, "the ports are k, s, a, b, y"),
    ],
)
def test_rules_that_cannot_hold_are_an_error(compare, rules, message):
    found = compare(LOGIC, "assign y = !a;", "assign y = a;", **rules)
    assert found.status == "error"
    assert message in found.summary


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("always @(posedge clk, negedge b) if (!b) y <= 0; else y <= a;", "reset b (asynchronous, active low)"),
        ("always @(posedge clk) y <= rst ? a : 0;", "reset rst (synchronous, active low)"),
        (
            "reg [3:0] n; always @(posedge clk) n <= b ? 5 : n + k; assign y = n[3];",
            "reset b (synchronous, active high)",
        ),
        ("always @(posedge k[3]) y <= a;", "clock k[3]"),
    ],
)
def test_clocks_and_resets_come_from_the_logic(compare, body, said):
    assert said in compare(CLOCKED, f"wire unused; {body}", body).excerpt
