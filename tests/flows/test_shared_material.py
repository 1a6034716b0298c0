"""The cases and tasks in ../shared, through the command line."""

import json
from pathlib import Path

import pytest

import gatewright

SHARED = Path(__file__).parents[3] / "shared"
LISTED = SHARED / "cases/cases.jsonl"
CASES = [json.loads(line) for line in LISTED.read_text().splitlines()] if LISTED.is_file() else []
TASKS = sorted(task.name for task in SHARED.glob("tasks/*"))


@pytest.mark.parametrize("case", [case for case in CASES if case["group"] != "equiv"], ids=lambda case: case["name"])
def test_a_case_gives_a_listed_status(shared, cli, tmp_path, case):
    done = cli(*case["args"], "--json", cwd=shared / "cases", env={"GATEWRIGHT_HOME": str(tmp_path)})
    assert json.loads(done.stdout)["status"] in case["status"], case["why"]


@pytest.mark.parametrize("name", TASKS)
def test_a_reference_passes_and_its_bugs_fail(shared, name):
    task = shared / "tasks" / name
    designs = ("reference", "bug1", "bug2", "bug3")
    results = [gatewright.check(task / f"{each}.sv", testbench=task / "testbench.sv") for each in designs]
    assert [result.status for result in results] == ["pass", "fail", "fail", "fail"]
    assert results[0].evidence[-1].status == "pass"
