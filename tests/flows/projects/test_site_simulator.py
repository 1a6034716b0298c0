import pytest

import gatewright
from gatewright.core.errors import InputError
from gatewright.tools import icarus, install, verilator

# It is as talkative as commercial simulators are.
WRAPPER = """\
file=$1 top=$2; shift 2
echo "Compiling. Errors: 0, Warnings: 2 (no fatal error)"
{bin}/iverilog -g2012 -s "$top" -o run "$file" && {bin}/vvp -n run "$@" | sed 's/^/# /'
echo "All done: PASSED, Errors: 0"
"""


@pytest.fixture
def simulator(write):
    return "command:sh " + write("site.sh", WRAPPER.format(bin=install.require(icarus.PACKAGE).prefix / "bin"))


def test_a_site_s_simulator_gets_the_plusargs_and_decides(acc, simulator):
    wrong = acc("sum + d;", "sum + d[6:0];")
    result = gatewright.check(wrong, testbench="tb.sv", simulator=simulator, test=["a", "b +steps=20 +most=255"])
    assert [(e.name, e.status, e.engine) for e in result.evidence if e.name] == [
        ("b", "fail", "command"),
        ("a", "pass", "command"),
    ]


def test_its_evidence_is_not_reused_and_its_silence_is_no_pass(acc, simulator, write):
    assert gatewright.check("acc.sv", testbench="tb.sv", simulator=simulator).status == "pass"
    write("site.sh", "echo 'No licence. PASSED'")
    result = gatewright.check("acc.sv", testbench="tb.sv", simulator=simulator)
    assert result.status == "infrastructure_error"
    assert "No licence" in result.summary


def test_a_design_that_ends_the_run_does_not_pass(acc, simulator):
    assert (
        gatewright.check(acc("endmodule", "initial $finish; endmodule"), testbench="tb.sv", simulator=simulator).status
        == "fail"
    )


@pytest.mark.parametrize(("name", "status"), [('"own.hex"', "pass"), ('{"/", "tmp/expected.hex"}', "fail")])
def test_a_design_reads_only_its_own_data(acc, simulator, write, name, status):
    write("own.hex", "1")
    design = acc("endmodule", f"reg m [0:0]; localparam F = {name}; initial $readmemh(F, m); endmodule")
    result = gatewright.check(design, testbench="tb.sv", simulator=simulator)
    assert (result.status, "constant name" in result.summary) == (status, status == "fail")


@pytest.mark.parametrize("simulator", ["command:", "command:not-installed", "questa"])
def test_a_simulator_that_cannot_run_is_refused(acc, simulator):
    with pytest.raises(InputError, match="--simulator"):
        gatewright.check("acc.sv", testbench="tb.sv", simulator=simulator)


@pytest.mark.usefixtures("with_verilator")
def test_verilator_serves_as_a_site_s_simulator(acc, write):
    write(
        "site.sh",
        f"""export PATH={install.require(verilator.PACKAGE).prefix}/bin:$PATH
        file=$1 top=$2; shift 2
        verilator --binary -Wno-fatal -MAKEFLAGS 'OPT_FAST=-O0 OPT_GLOBAL=-O0' --top-module $top -o run $file &&
        obj_dir/run "$@"
        """,
    )
    result = gatewright.check("acc.sv", testbench="tb.sv", simulator="command:sh site.sh", plusargs="+steps=7")
    with open(result.evidence[1].artifacts["simulation.log"]) as log:  # noqa: PTH123
        assert (result.status, log.read().count("drew")) == ("pass", 7)


@pytest.mark.parametrize(
    ("old", "new", "status", "said"),
    [
        ('"$@"', "", "infrastructure_error", "not given the plusargs"),
        ('echo "All', 'echo "# ** Error: Assertion error."; echo "All', "unknown", "Assertion error"),
        ('echo "Comp', 'echo "sim: *E,ASRTST a has failed" >&2; echo "Comp', "unknown", "has failed"),
        ('echo "All', 'exit 139; echo "All', "unknown", "crashed"),
    ],
)
def test_a_run_that_went_amiss_decides_nothing(acc, simulator, tmp_path, old, new, status, said):
    (script := tmp_path / "site.sh").write_text(script.read_text().replace(old, new))
    result = gatewright.check("acc.sv", testbench="tb.sv", simulator=simulator, plusargs="+steps=5")
    assert (result.status, said in result.summary) == (status, True)
