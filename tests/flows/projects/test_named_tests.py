from pathlib import Path

import pytest

import gatewright
from gatewright.core.errors import InputError

LARGE_ONLY = ("sum + d;", "sum + d[6:0];")
TESTS = ["small", "large +steps=20 +most=255"]


def simulated(result):
    return {each.name: each for each in result.evidence if each.stage == "simulate"}


def log(evidence):
    return Path(next(iter(evidence.artifacts.values()))).read_text()


def test_each_test_is_named_evidence_and_one_failure_fails_the_design(acc):
    result = gatewright.check(acc(*LARGE_ONLY), testbench="tb.sv", test=TESTS)
    assert {name: each.status for name, each in simulated(result).items()} == {"large": "fail", "small": "pass"}
    assert result.status == "fail"
    assert result.summary.startswith("large: ")


@pytest.mark.parametrize("options", [{"test": "large +stpes=20"}, {"plusargs": "+steps"}])
def test_a_plusarg_that_nothing_reads_is_refused(acc, options):
    with pytest.raises(InputError, match=r"nothing reads the plusarg \+st.* read \+steps=, \+most="):
        gatewright.check("acc.sv", testbench="tb.sv", **options)


def test_seeds_give_unrelated_and_repeatable_numbers(acc):
    def drawn(home):
        result = gatewright.check("acc.sv", testbench="tb.sv", test="t +steps=30 +most=255 seeds=1-2", home=home)
        assert result.summary == "the testbench passes in all 2 runs"
        return {
            name: [int(line.split()[1]) for line in log(each).splitlines()[:30]]
            for name, each in simulated(result).items()
        }

    first = drawn("one")
    assert first == drawn("another")
    assert len(set(first["t.seed1"]) & set(first["t.seed2"])) < 10 < len(set(first["t.seed1"]))


def test_a_testbench_runs_under_each_parameter_set_that_it_has(acc):
    narrow = acc("sum + d;", "8'(sum + d);")
    result = gatewright.check(narrow, testbench="tb.sv", parameters=["W=8", "W=12"], plusargs="+most=255 +steps=9")
    assert {name: each.status for name, each in simulated(result).items()} == {"(W=8)": "pass", "(W=12)": "fail"}


def test_trace_and_fix_follow_the_test_that_fails(acc):
    wrong = acc("sum + d;", "sum + (d & 8'h7f);")
    assert gatewright.trace(wrong, testbench="tb.sv", test=TESTS).suspects[0].line in (1, 4)
    fixed = gatewright.fix(wrong, testbench="tb.sv", test=TESTS, model="none")
    assert fixed.status == "pass"
    assert len(simulated(fixed)) == 2


@pytest.mark.parametrize(("peek", "status"), [("", "pass"), ('initial if ($value$plusargs("f=%s", name));', "error")])
def test_a_file_named_by_a_plusarg_is_the_testbench_s_alone(write, peek, status):
    write("expected.hex", "2a\n")
    write("d.sv", f"module d(output [7:0] y); string name; assign y = 42; {peek} endmodule")
    write(
        "tb.sv",
        """module tb; wire [7:0] y; reg [7:0] m [0:0]; string name; d d(y);
        initial begin if ($value$plusargs("f=%s", name)) $readmemh(name, m); #1 if (y !== m[0]) $error("y"); end
        endmodule""",
    )
    try:
        found = gatewright.check("d.sv", testbench="tb.sv", plusargs="+f=expected.hex").status
    except InputError as error:
        found = "error" if "--data" in str(error) else error
    assert found == status


@pytest.mark.parametrize(
    "test", ["", "a b", "a seeds=x", "a seeds=5-1", "a seeds=0-99999999", ["a", "a"], "../a", "a only=x"]
)
def test_a_bad_test_is_refused(acc, test):
    with pytest.raises(InputError, match="test"):
        gatewright.check("acc.sv", testbench="tb.sv", test=test or [""])


def test_a_fault_is_noticed_if_any_test_notices_it(acc):
    def killed(*tests):
        return gatewright.grade("acc.sv", testbench="tb.sv", test=tests, mutants=4).mutants.killed

    assert killed("idle +steps=1 +most=0") < killed("idle +steps=1 +most=0", TESTS[1]) == killed(TESTS[1])


@pytest.mark.parametrize(("width", "remark"), [(8, ""), (12, ", but nothing was simulated with W=12")])
def test_a_pass_names_the_parameters_that_the_testbench_could_not_take(acc, tmp_path, width, remark):
    (tb := tmp_path / "tb.sv").write_text(tb.read_text().replace(" #(parameter W = 8);", "; localparam W = 8;"))
    result = gatewright.check("acc.sv", testbench="tb.sv", parameters=f"W={width}")
    assert result.summary.partition(", which")[0] == f"the testbench passes{remark}"
