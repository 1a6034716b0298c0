"""Building among existing modules, under conventions and from an old design. Only the model is scripted."""

import json
from pathlib import Path

import pytest

import gatewright
from gatewright.core.errors import InputError

# A role's nth request gets the file ROLE.n.
MODEL = """#!/bin/sh
cat > "$(mktemp prompts/$GATEWRIGHT_ROLE.XXXXXX)"
cat "$GATEWRIGHT_ROLE.$(ls prompts | grep -c "^$GATEWRIGHT_ROLE[.]")"
"""
PACKAGE = "package sizes; localparam int W = 4; endpackage\n"
ADDER = """// Wraps on overflow.
module adder #(parameter W = 1) (input [W-1:0] a, b, output [W-1:0] s);
`ifdef SLOPPY
  assign s = a | b;
`else
  assign s = a + b;
`endif
endmodule
"""
HEADER = "module twice(input [3:0] x, output [3:0] y);"
USING = f"{HEADER}\n  adder #(sizes::W) u(.a(x), .b(x), .s(y));\nendmodule\n"
PLAIN = f"{HEADER}\n  assign y = x << 1;\nendmodule\n"
OLD = f"\ufeff// Gr\udcf6\udcdfe\r\n{HEADER}\r\n\tassign y  =  x; // the result\r\nendmodule\r\n"


def bench_with(ports="", condition="y !== 4'(2 * x)"):
    return f"""module tb; reg [3:0] x; reg on; wire [3:0] y; wire z; twice dut(.x(x), .y(y){ports});
  initial begin
    for (int i = 0; i < 32; i++) begin {{on, x}} = i; #1; if ({condition}) $fatal(1, "%0d gave %0d", x, y); end
    $display("All tests passed"); $finish;
  end
endmodule
"""


def edit(old, new):
    return f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


@pytest.fixture
def build(write):
    Path(write("model", MODEL)).chmod(0o755)
    Path("prompts").mkdir()
    write("spec.md", "y is twice x.")
    write("tb.sv", bench_with())
    write("rtl/adder.sv", ADDER)
    write("rtl/sizes.sv", PACKAGE)
    write("old/twice.v", OLD.encode(errors="surrogateescape"))

    def build(replies, **options):
        for role, texts in replies.items():
            for number, text in enumerate(texts, 1):
                write(f"{role}.{number}", text if role == "reviser" else f"```\n{text}```")
        return gatewright.build("spec.md", **{"testbench": "tb.sv", "model": "command:./model", "width": 1, **options})

    return build


def prompts(role):
    return "\n".join(path.read_text() for path in Path("prompts").glob(f"{role}.*"))


def test_existing_modules_and_packages_are_offered_and_cannot_be_redefined_or_altered(build, write):
    write("style.md", "Instances are named u.")
    altering = USING.replace("endmodule", "  defparam u.W = 4;\nendmodule")
    replies = {"coder": [ADDER + USING], "repairer": ["`define SLOPPY\n" + USING, altering, USING]}
    result = build(replies, existing="rtl", style="style.md", strategies=["repair", "direct"])
    assert (result.status, result.usage.requests, Path(result.design).read_text()) == ("pass", 4, USING)
    assert all(part in prompts("coder") for part in ("Wraps on overflow", "package sizes", "Instances are named u."))
    assert all(part in prompts("repairer") for part in ("declares 'adder'", "uses `define", "uses defparam"))


def test_a_pattern_that_also_names_the_reference_does_not_show_it(build, cli, write):
    write("rtl/golden.sv", USING.replace(" u(", " secret("))
    write("coder.1", f"```\n{USING}```")
    files = sorted(Path("rtl").iterdir())
    done = cli("build", "spec.md", "--with", *files, "--reference", files[1], "--model", "command:./model", "--json")
    assert json.loads(done.stdout)["basis"] == "proof" and "secret" not in prompts("coder")


def test_a_large_codebase_is_offered_as_headers(build, write):
    write(
        "rtl/large.sv",
        "module big(input a, // the input\n output b);\n" + "wire w; // inner\n" + "// x\n" * 3000 + "endmodule",
    )
    assert build({"coder": [USING]}, existing="rtl").status == "pass"
    assert "the input" in prompts("coder") and "inner" not in prompts("coder")


def test_the_lint_command_gives_feedback_and_blocks_delivery(build, write):
    Path(write("no shifts", '#!/bin/sh\n! grep -Hn -e "<<" "$1"\n')).chmod(0o755)
    result = build({"coder": [PLAIN], "repairer": [PLAIN.replace("<< 1", "+ x")]}, lint="'./no shifts' {}")
    assert (result.status, result.usage.requests) == ("pass", 2) and "\ntwice.sv:2:  assign y" in prompts("repairer")
    refused = build({"coder": [PLAIN] * 2}, lint="'./no shifts'", rounds=1, testbench=())
    assert (refused.status, refused.design) == ("fail", None) and "lint command exits with status 1" in refused.summary


def test_a_linter_that_hangs_delivers_nothing_and_is_never_given_an_include(build, write):
    Path(write("hang", "#!/bin/sh\ntouch ran; sleep 60\n")).chmod(0o755)
    including = f'`ifdef LINTER\n`include "tb.sv"\n`endif\n{PLAIN}'
    assert build({"coder": [including, PLAIN]}, lint="./hang", rounds=1).design is None and not Path("ran").exists()
    result = build({}, lint="./hang", rounds=1, tool_timeout=2)
    assert (result.status, result.design, Path("ran").exists()) == ("unknown", None, True)


@pytest.mark.parametrize(
    ("lint", "options", "status"),
    [
        ("sh -c '! grep -qs assign {}'", {}, "fail"),
        ("sh -c 'kill -SEGV $$'", {}, "unknown"),
        ("sh -c 'sleep 30'", {"timeout": 3}, "unknown"),
    ],
)
def test_a_lint_command_gets_the_file_inside_a_word_and_gives_no_verdict_if_cut_off(build, lint, options, status):
    result = build({"coder": [PLAIN]}, lint=lint, rounds=1, strategies="direct", without="planner", **options)
    assert (result.status, result.design) == (status, None)


def test_an_old_design_gets_a_small_diff_as_it_was_saved_and_a_trace_of_the_change(build):
    replies = [edit("assign y = x;", "assign y = x << 2;"), f"```\n{PLAIN}```"]
    result = build({"reviser": replies}, old="old/twice.v")
    wanted = OLD.replace("y  =  x;", "y = x << 1;").encode(errors="surrogateescape")
    assert (Path(result.design).name, Path(result.design).read_bytes()) == ("twice.v", wanted)
    change, last = result.change, result.change.witness.steps[-1]
    assert (change.behaviour, change.tested, change.diff.count("\n+\t")) == ("differs", True, 1)
    assert last.reference["y"] == last.inputs["x"] != last.design["y"] and "where it was" in change.summary
    assert "1 gave 1" in prompts("reviser") and "<edits_so_far>" in prompts("reviser")


@pytest.mark.parametrize(("y", "behaviour"), [("x", "same"), ("on ? x : 4'd0", "differs")])
def test_with_new_ports_the_old_outputs_are_still_compared(build, write, y, behaviour):
    write("tb.sv", bench_with(", .on(on), .z(z)", f"y !== ({y}) || z !== on"))
    new = PLAIN.replace(");", ", input on, output z);\n  assign z = on;").replace("x << 1", y)
    change = build({"reviser": [f"```\n{new}```"]}, old="old/twice.v").change
    assert (change.behaviour, change.ports) == (behaviour, ("port 'on' is new", "port 'z' is new"))


def test_the_trace_of_a_change_starts_from_reset(build, write):
    counter = "module c(input clk, rst_n, output reg [2:0] n);\n"
    counter += "always @(posedge clk) n <= !rst_n || n == {} ? 0 : n + 1;\nendmodule\n"
    old, new = write("c.sv", counter.format(5)), write("golden.sv", counter.format(4))
    change = build({"reviser": [f"```\n{counter.format(4)}```"]}, old=old, reference=new, testbench=()).change
    assert change.witness.steps[0].inputs["rst_n"] == "0" and "'n' is 0 where it was 5" in change.summary


def test_a_design_with_a_package_in_its_ports_is_built_from_a_header_alone(build, write):
    header = "module twice import sizes::*; (input [W-1:0] x, output [W-1:0] y);"
    write("model", f"#!/bin/sh\necho '{USING.replace(HEADER, header)}'\n")
    result = build({}, existing="rtl", testbench=(), header=write("header.sv", header), width=2)
    assert (result.basis, Path(result.design).read_text().count("endmodule")) == ("consensus", 1)


def test_a_change_that_the_testbench_cannot_see_is_called_untested(build, write):
    write("tb.sv", bench_with(condition="x == 0 && y !== 0"))
    result = build({"reviser": [edit("assign y = x;", "assign y = x << 1;"), "NO CHANGE"]}, old="old/twice.v")
    assert "the change is untested" in result.summary
    assert build({}, old="old/twice.v").change.diff == ""


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"gatewright.toml": 'lint = "true"'}, {}, "may not set 'lint'"),
        ({}, {"lint": "no-such-linter"}, "no program 'no-such-linter'"),
        ({}, {"lint": "true | cat"}, "not run by a shell"),
        ({"rtl/bad.sv": "module bad(; endmodule"}, {"existing": "rtl"}, "bad.sv has a syntax error"),
        ({"rtl/twice.sv": PLAIN}, {"existing": "rtl"}, "twice.sv already declares 'twice'"),
        ({}, {"old": "old/twice.v", "reference": "old/twice.v"}, "cannot also be an oracle"),
        ({"using.sv": USING}, {"old": "using.sv"}, "the old design does not compile"),
        ({}, {"old": "old/twice.v", "force": ["planner"]}, "would write a new design"),
        ({}, {"old": "old/twice.v", "goal": "area"}, "would write a new design"),
    ],
)
def test_bad_input_is_refused_before_any_request(build, write, files, options, message):
    for name, text in files.items():
        write(name, text)
    with pytest.raises(InputError, match=message):
        build({}, **options)
    assert not prompts("*")
