"""The model is a script that keeps its prompts and always answers with an AND gate."""

from pathlib import Path

import pytest

import gatewright
from gatewright.models.recording import FILE_NAME

MODEL = '#!/bin/sh\ncat > "$(mktemp prompts/XXXXXX)"\ncat reply\n'


@pytest.fixture
def bench_run(suites, write):
    Path(write("model", MODEL)).chmod(0o755)
    Path("prompts").mkdir()
    write("reply", suites.module("assign y = a & b;"))
    suite = suites.v1()
    return lambda **options: gatewright.bench.run(suite, model="command:./model", jobs=1, **options)


def prompts():
    return [file.read_text() for file in Path("prompts").iterdir()]


def test_the_golden_testbench_is_hidden_and_only_scores(bench_run, suites):
    result = bench_run(width=1)
    assert (result.status, result.pass_at, result.reasons) == ("pass", {"1": 0.5}, {"mismatch": 1})
    assert not result.testbench_shown
    assert "was hidden" in result.summary
    assert len(prompts()) == 2
    assert not any(word in prompt for prompt in prompts() for word in ("Mismatches", "secret", "reference_module"))
    assert suites.outcomes(suites.v1(), result.designs) == ["pass", "mismatch"]


def test_a_shown_testbench_steers_the_search_and_the_result_says_so(bench_run):
    result = bench_run(show_testbench=True, rounds=2, width=1)
    assert (result.testbench_shown, result.reasons) == (True, {"not_delivered": 1})
    assert "used the golden testbench" in result.summary
    assert any("Mismatches" in prompt for prompt in prompts())


def test_a_capped_run_resumes_without_asking_again(bench_run):
    capped = bench_run(width=2, max_requests=3)
    assert (capped.status, capped.unfinished, capped.missing) == ("unknown", 1, ("or2",))
    resumed = bench_run(width=2, max_requests=4)
    assert (resumed.status, resumed.run, resumed.samples, len(prompts())) == ("pass", capped.run, 2, 4)


def test_with_the_testbench_hidden_later_samples_outvote_the_first(bench_run, suites, write):
    write("first", suites.module("assign y = a ^ b;"))
    write("model", "#!/bin/sh\ncat > /dev/null\nif mkdir asked 2> /dev/null; then cat first; else cat reply; fi\n")
    assert bench_run(tasks="and2", width=3).pass_at == {"1": 1}


def test_a_problem_that_gets_no_reply_costs_only_itself(bench_run, suites):
    recorded = Path(bench_run(tasks="or2", width=1).out, FILE_NAME)
    result = gatewright.bench.run(suites.v1(), model=f"replay:{recorded}", width=1, jobs=1)
    assert (result.unfinished, result.reasons) == (0, {"not_delivered": 1, "mismatch": 1})
