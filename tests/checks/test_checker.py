import importlib
from pathlib import Path

import pytest

from gatewright.checks.checker import Checker
from gatewright.core.evidence import Limits
from gatewright.core.run import start_run
from gatewright.core.settings import load_settings
from gatewright.tools.workers import end_workers, local_workers


@pytest.fixture(scope="module")
def probe():
    end_workers(local_workers(2))  # those of other tests do not have this folder on their path
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parent)
        yield importlib.import_module("probe_check").Probe


def answers(checks, **limits):
    with start_run("test", load_settings({"jobs": 2})) as run:
        found = sorted(Checker(run).stream(checks, Limits(**limits)), key=lambda entry: entry[0])
    assert [index for index, _ in found] == list(range(len(checks)))
    return [evidence for _, evidence in found]


def test_alike_checks_run_once_and_others_do_not(probe):
    found = answers([probe("a", "same"), probe("b", "other"), probe("c", "same"), probe("a", "same")])
    assert [each.summary for each in found] == ["a", "b", "a", "a"]


def test_workers_share_one_batch_of_slow_checks(probe):
    assert len({each.engine for each in answers([probe(f"slow{n}") for n in range(12)])}) == 2


@pytest.mark.parametrize("name", ["dies", "raises", "sticks"])
def test_a_check_that_breaks_its_worker_costs_only_itself(probe, name):
    found = answers([probe("a"), probe(name)], seconds=0.03, proof=0.03)
    assert [each.status for each in found] == ["pass", "infrastructure_error"]
