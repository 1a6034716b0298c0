import json
import subprocess
from pathlib import Path

import pytest

from gatewright.bench import download
from gatewright.bench.suites import read_suite
from gatewright.core.errors import InfrastructureError, InputError

RIGHT, WRONG = "assign y = a & b;", "assign y = a ^ b;"

RUNNER = """import os
from cocotb_tools.runner import get_runner

def test_runner():
    runner, top = get_runner(os.environ["SIM"]), os.environ["TOPLEVEL"]
    runner.build(sources=os.environ["VERILOG_SOURCES"].split(), hdl_toplevel=top, timescale=("1ns", "1ns"))
    runner.test(hdl_toplevel=top, test_module=os.environ["MODULE"])
"""
COCOTB = """import cocotb, pytest
from cocotb.triggers import Timer

@cocotb.test()
async def truth_table(dut):
    with pytest.raises(PermissionError):
        open("OUTSIDE")
    for value in range(4):
        dut.a.value, dut.b.value = divmod(value, 2)
        await Timer(1, unit="ns")
        assert dut.y.value == dut.a.value & dut.b.value
"""
ENV = "SIM = icarus\nVERILOG_SOURCES = /code/rtl/gate.sv\nTOPLEVEL = gate\nMODULE = test_gate\nPYTHONPATH = /src\n"


def test_verilog_eval_result_folder_is_read_in_the_order_of_its_numbers(suites, write):
    for number, body in ((2, RIGHT), (10, WRONG)):
        write(f"build/Prob001_and/Prob001_and_sample{number}.sv", suites.module(body, "TopModule"))
    write("build/Prob001_and/Prob001_and_sample2-sv-generate.log", "not a sample")
    assert suites.outcomes(suites.v2(), "build") == ["pass", "mismatch"]


def test_rtllm_with_a_data_file_and_a_reference_of_another_name(suites, write):
    testbench = suites.testbench("===Your Design Passed===", "===Error===", '$readmemb("table.txt", expected);')
    for name, text in {
        "testbench.v": testbench,
        "table.txt": "0\n0\n0\n1\n",
        "verified_gate.v": suites.module(RIGHT, "verified_gate"),
        "design_description.txt": "An AND gate.",
    }.items():
        write(f"rtllm/Logic Gates/gate/{name}", text)
    peek = 'reg t [0:3]; initial $readmemb("table.txt", t); assign y = t[{a, b}];'
    for trial, body in enumerate([RIGHT, WRONG, peek], 1):
        write(f"trials/t{trial}/gate.v", suites.module(body, "gate"))
    result, rows = suites.score("rtllm", "trials")
    assert ([row["status"] for row in rows], result.broken) == (["pass", "fail", "fail"], {})


def test_resbench_with_its_own_solutions_file(suites, write):
    header = "module gate(input a, input b, output y);"
    testbench = suites.testbench("All tests passed", "Some tests failed")
    problem = {"module": "gate", "Problem": "An AND gate.", "Module Header": header, "Testbench": testbench}
    write("problems.json", json.dumps({"Logic": [problem]}))
    solutions = {
        model: {"Logic": [{"module": "gate", "solutions": [{"solution": f"{body} endmodule", "pass": ""}]}]}
        for model, body in (("good", RIGHT), ("bad", WRONG))
    }
    result, _ = suites.score("problems.json", write("solutions.json", json.dumps(solutions)))
    assert {model: totals.pass_at["1"] for model, totals in result.by_model.items()} == {"good": 1, "bad": 0}
    assert (result.unchecked, result.broken) == (1, {})

    write("problems.json", json.dumps({"Logic": [{**problem, "Testbench": testbench.replace("!==", "!=")}]}))
    assert "drives nothing" in suites.score("problems.json", "solutions.json")[0].broken["gate"]


def test_a_folder_of_tasks(suites, write):
    write("tasks/gate/spec.md", "An AND gate.")
    write("tasks/gate/testbench.sv", suites.testbench("PASS", "FAIL"))
    write("tasks/gate/reference.sv", suites.module(RIGHT, "gate"))
    samples = suites.samples(suites.module(RIGHT, "gate"), suites.module(WRONG, "gate"), task="gate")
    assert suites.outcomes("tasks", samples) == ["pass", "mismatch"]


def test_cvdp_runs_cocotb_confined_and_guarded(suites, write):
    files = {
        "docker-compose.yml": "services:\n  direct:\n    command: pytest -s /src/test_runner.py\n",
        "src/.env": ENV,
        "src/test_runner.py": RUNNER,
        "src/test_gate.py": COCOTB.replace("OUTSIDE", str(Path(write("private.txt", "x")).resolve())),
    }
    problem = {"input": {"prompt": "An AND gate.", "context": {}}, "output": {"context": {"rtl/gate.sv": ""}}}
    licensed = {**files, "src/.env": "SIM = xcelium"}
    suite = suites.lines(
        "cvdp.jsonl",
        [{"id": "gate", **problem, "harness": {"files": files}}, {"id": "closed", **problem, "harness": licensed}],
    )
    cases = {
        json.dumps({"code": [{"rtl/gate.sv": suites.module(RIGHT, "gate")}]}): "pass",
        suites.module(WRONG, "gate"): "mismatch",
        suites.module("assign y = 0; initial force a = 0;", "gate"): "tampering",
    }
    entries = [*({"id": "gate", "completion": text} for text in cases), {"id": "closed", "completion": ""}]
    assert suites.outcomes(suite, suites.lines("s.jsonl", entries)) == [*cases.values(), "unsupported_problem"]


def test_a_folder_with_several_suites_or_none_is_refused(write):
    for name in ("both/dataset_a/x", "both/dataset_b/x", "neither/x"):
        write(name, "")
    for path, said in (("both", "dataset_a, both/dataset_b"), ("neither", "not VerilogEval"), ("rtlm", "rtllm")):
        with pytest.raises(InputError, match=said):
            read_suite(path)


def test_a_name_is_downloaded_once_at_its_pinned_commit(suites, tmp_path, monkeypatch):
    def git(*words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(["git", "-C", "v1", *identity, *words], text=True).strip()

    commits = []
    for operators in ({"pinned": "&"}, {"later": "|"}):
        suites.v1(**operators)
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Change the suite"]):
            git(*words)
        commits.append(git("rev-parse", "HEAD"))
    redirect = {"COUNT": "1", "KEY_0": f"url.{tmp_path.as_uri()}/.insteadOf", "VALUE_0": "https://github.com/owner/"}
    for name, value in redirect.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.setenv("GATEWRIGHT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setitem(download.PINNED, "tiny", download.Pin("owner/v1", commits[0], "VerilogEval_Tiny.jsonl"))
    monkeypatch.setitem(download.PINNED, "lost", download.Pin("owner/v1", "1" * 40, ""))
    assert list(read_suite("tiny").problems) == ["pinned"]
    with pytest.raises(InfrastructureError, match="could not download"):
        read_suite("lost")
    Path("v1").rename("gone")
    assert list(read_suite("tiny").problems) == ["pinned"]
