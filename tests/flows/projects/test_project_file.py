import gzip

import pytest

import gatewright
from gatewright.checks.measure.liberty import built_in
from gatewright.core.errors import InputError
from gatewright.core.settings import load_settings
from gatewright.flows.optimize.evaluators import read_terms
from gatewright.flows.request import read_request

PROJECT = """\
files = "*.sv"
testbench = "tb.sv"
model = "none"

[[test]]
name = "small"

[[test]]
name = "large"
plusargs = ["+steps=20", "+most=255"]
seeds = [7]
"""


def names(result):
    return [each.name for each in result.evidence if each.stage == "simulate"]


def test_a_bare_command_takes_the_project_s_contract(acc, write, cli):
    write("gatewright.toml", PROJECT)
    assert "large.seed7: the testbench passes" in cli("check").stdout
    assert names(gatewright.check(test="large")) == ["large.seed7"]
    acc("sum + d", "sum - d")
    assert gatewright.trace().status == "fail"
    assert "+    else sum <= sum + d;" in gatewright.fix().diff


def test_a_command_replaces_the_design_or_the_oracle_or_leaves_the_project_alone(acc, write):
    write("gatewright.toml", PROJECT)
    other = acc("sum + d", "sum - d", "other/acc.sv")
    assert sorted(names(gatewright.check(other))) == ["large.seed7", "small"]
    write("gatewright.toml", 'top = "elsewhere"\n' + PROJECT)
    assert names(gatewright.check("acc.sv", testbench="tb.sv")) == [None]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('simulator = "command:sh"', "may not set 'simulator'"),
        ('spec = "../secret.md"', "inside the project's folder"),
        ('files = "rtl/*.v"', "matches nothing"),
        ("files = 3", "files"),
        ('testbenches = "tb.sv"', "unknown field `testbenches`"),
    ],
)
def test_a_bad_project_names_its_fault(write, line, said):
    write("gatewright.toml", line)
    with pytest.raises(InputError, match=f"^gatewright.toml: .*{said}"):
        gatewright.check()


def test_an_unknown_test_is_not_run_as_an_empty_one(acc, write):
    write("gatewright.toml", PROJECT)
    with pytest.raises(InputError, match="the project's tests are small, large"):
        gatewright.check(test="lagre")


@pytest.mark.parametrize(
    ("test", "status"),
    [
        ("large seeds=2", "fail"),
        ("large.seed2", "fail"),
        ("large +quiet seeds=2", "fail"),
        ("large.seed2 +most=3", "pass"),
    ],
)
def test_a_project_s_test_keeps_what_the_command_does_not_change(acc, write, test, status):
    write("gatewright.toml", PROJECT), acc("sum + d;", "sum + d[6:0];")
    result = gatewright.check(test=test)
    assert (result.status, names(result)) == (status, ["large.seed2"])


@pytest.mark.parametrize(
    ("line", "listed", "statement"),
    [
        ('data = "../secret.txt"', "", ""),
        ('include_dirs = "/"', "", ""),
        ('libraries = "link*"', "", ""),
        ("", "-f ../secret.txt", ""),
        ("", "+incdir+..", ""),
        ("", "$TOKEN", ""),
        ("", "+define+KEY=$TOKEN", '$display("`KEY");'),
        ("", "", '\n`include "../secret.txt"\n'),
        ("", "", 'f = $fopen("../secret.txt", "r"); f = $fgets(s, f); $error("%s", s);'),
        ('plusargs = "+f=../secret.txt"', "", 'f = $value$plusargs("f=%s", s); $readmemh(s, m); $error("%h", m[0]);'),
    ],
)
def test_a_project_reads_nothing_outside_itself(write, monkeypatch, tmp_path, line, listed, statement):
    write("secret.txt", "c0ffee\n"), write("p/m.v", "module m; endmodule"), write("p/all.f", f"m.v\n{listed}")
    write("p/gatewright.toml", f'file_lists = "all.f"\ntestbench = "tb.sv"\n{line}')
    write("p/tb.sv", f"module tb; m d(); int f; reg [255:0] s; int m [0:0]; initial begin {statement} end endmodule")
    (tmp_path / "p/link").symlink_to(tmp_path)
    monkeypatch.chdir("p"), monkeypatch.setenv("TOKEN", "c0ffee")
    with pytest.raises(InputError, match=r"GATEWRIGHT_READABLE|cannot (open|include)") as refusal:
        gatewright.check()
    assert "c0ffee" not in str(refusal.value)


def test_a_project_reads_its_repository_and_what_the_user_allows(acc, write, monkeypatch, tmp_path):
    write("ip/gatewright.toml", 'file_lists = "all.f"\ntestbench = "../tb.sv"'), write("ip/all.f", "$ROOT/acc.sv")
    monkeypatch.chdir("ip"), monkeypatch.setenv("ROOT", str(tmp_path))
    with pytest.raises(InputError, match="outside the project"):
        gatewright.check()
    assert gatewright.check(readable=str(tmp_path)).status == "pass"
    (tmp_path / ".git").mkdir()
    assert gatewright.check().status == "pass"


def test_a_project_s_liberty_stays_inside_it_and_may_be_gzipped(write, monkeypatch):
    write("cells.lib.gz", gzip.compress(built_in().encode())), write("p/gatewright.toml", 'liberty = "../cells.lib.gz"')
    monkeypatch.chdir("p")
    with pytest.raises(InputError, match="outside the project"):
        read_terms(load_settings({}))
    for allowed in ({"readable": ".."}, {"liberty": "../cells.lib.gz"}):
        assert read_terms(load_settings(allowed)).liberty == built_in()


def test_a_project_s_macros_may_be_a_table(write):
    write("gatewright.toml", "defines = {WIDTH = 8}")
    assert read_request({}, ()).contract.defines == ("WIDTH=8",)
