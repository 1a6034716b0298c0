import json
from pathlib import Path

import pytest

import gatewright
from gatewright.bench.running import contract_of
from gatewright.bench.suites import GEMM, read_suite

HEADER = "module pick(input s, input [7:0] a, b, c, d, output [7:0] y);\n"
BUILT, SMALLER, WRONG = (
    f"{HEADER}  assign y = {body};\nendmodule\n" for body in ("s ? a + b : c + d", "(s ? a : c) + (s ? b : d)", "a + b")
)
REFERENCE = f"{HEADER}  wire [7:0] secret = a + b;\n  assign y = s ? secret : d + c;\nendmodule\n"


@pytest.fixture
def build(write, replies):
    def build(**options):
        spec, model = write("spec.md", "y is a + b if s, else c + d."), replies(BUILT, WRONG, SMALLER)
        return gatewright.build(spec, reference=write("ref.sv", REFERENCE), model=model, max_requests=3, **options)

    return build


def test_a_built_design_is_then_made_smaller(build):
    result = build(goal="area")
    assert (result.status, result.basis, result.usage.requests) == ("pass", "proof", 3)
    assert (Path(result.design).name, Path(result.design).read_text()) == ("pick.sv", SMALLER)
    assert Path(result.out, "pick.built.sv").read_text() == BUILT
    assert result.after.area < result.before.area
    assert not any("secret" in prompt.read_text() for prompt in Path("prompts").iterdir())


def test_a_limit_that_nothing_meets_fails_the_build(build):
    result = build(max_area=1)
    assert (result.status, result.design, Path(result.attempt).read_text()) == ("fail", None, SMALLER)


def test_the_gemm_suite_scores_on_its_held_out_tests_and_shows_the_others():
    problems = read_suite("gemm").problems
    assert list(problems) == ["dot_product", "mac_element", "requantise"]
    for each in problems.values():
        shown = contract_of(each, 0, shown=True).testbench[0]
        assert (each.judge.testbench.name, shown.name) == ("held_out.sv", "testbench.sv")


@pytest.mark.parametrize(
    ("task", "old", "new"),
    [
        ("mac_element", "weight * activation", "weight * $signed({1'b0, activation})"),
        ("dot_product", "!is_unsigned && ", ""),
        ("requantise", " - $signed({1'b0, product[40]})", ""),
    ],
)
def test_each_gemm_task_passes_its_reference_and_fails_a_slip(write, task, old, new):
    text = (GEMM / task / "reference.sv").read_text()
    rows = [{"task_id": task, "completion": each} for each in (text, text.replace(old, new))]
    samples = write("samples.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows))
    gatewright.bench.score("gemm", samples, out="scores.jsonl")
    assert [json.loads(line)["status"] for line in Path("scores.jsonl").read_text().splitlines()] == ["pass", "fail"]
