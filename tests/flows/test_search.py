"""The loop alone, on a toy quest: a candidate is a number, and its own score."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gatewright.core.contract import Candidate
from gatewright.core.errors import BudgetError, InfrastructureError
from gatewright.core.evidence import Status
from gatewright.core.run import start_run
from gatewright.core.settings import Settings
from gatewright.core.source import Source
from gatewright.flows.search import Quest, Schedule, Strategy, Version, search
from gatewright.models.model import open_model


def candidate(number):
    return Candidate((Source("n", str(number)),))


@pytest.fixture
def seek():
    """`seek(answers)` gives the outcome, and for each position its strategy, parent and plan."""

    def seek(answers, gate=lambda version: version.found >= 100, start=None, **schedule):
        steps = {}

        def strategy(name):
            def propose(model, parent, plan):
                steps[model.position] = (name, parent and parent.found, plan)
                answer = answers.get(model.position)
                if isinstance(answer, Exception):
                    raise answer
                return None if answer is None else candidate(answer)

            return Strategy(name, propose, needs_parent=name == "repair")

        strategies = [strategy(name) for name in ("repair", "direct", "c_model", "repair")]
        quest = Quest(
            strategies,
            plans="xyz",
            evaluate=lambda made: int(made.sources[0].text),
            verdict=lambda found: (Status.UNKNOWN, str(found)),
            score=lambda found: (found,),
            gate=gate,
        )
        return search(quest, model, Schedule(**schedule), start), steps

    with start_run("test", Settings(model="command:false")) as run, open_model(run) as model:
        yield seek


def test_a_first_attempt_that_passes_is_the_only_one(seek):
    outcome, steps = seek({"1.1": 100})
    assert (outcome.major.position, steps) == ("1.1", {"1.1": ("direct", None, None)})


def test_rounds_widen_on_failure_and_repair_the_best_versions(seek):
    outcome, steps = seek({"1.1": 1, "2.1": 3, "2.2": 5, "3.4": 100})
    assert [steps[position][:2] for position in sorted(steps)] == [
        *[("direct", None), ("repair", 1), ("direct", None)],
        *[("repair", 5), ("direct", None), ("c_model", None), ("repair", 3)],
    ]
    assert len({steps[f"3.{slot}"][2] for slot in (1, 2, 3, 4)}) == 4
    assert (outcome.major.candidate.strategy, outcome.major.candidate.parent) == ("repair", candidate(3).digest)


def test_the_published_schedule_has_full_rounds(seek):
    _, steps = seek({"1.1": 100}, rounds=3, width=5, widen=False, stop_early=False)
    assert len(steps) == 15


def test_a_version_that_fails_the_gate_is_never_promoted(seek):
    outcome, _ = seek({"2.1": 500, "2.2": 100}, gate=lambda version: version.found == 100)
    assert (outcome.major.found, outcome.ranked[0].found) == (100, 500)


def test_only_a_gain_replaces_the_starting_version(seek):
    start = Version("0", candidate(150), 150, (150,))
    assert seek({"1.1": 120}, start=start)[0].major is start
    assert seek({"1.1": 120, "2.2": 151}, start=start)[0].major.found == 151


def test_a_cap_ends_the_search_with_what_it_has(seek):
    outcome, steps = seek({"1.1": 1, "2.1": BudgetError("spent"), "2.2": 7})
    assert (outcome.major, outcome.ranked[0].found, outcome.stopped, len(steps)) == (None, 7, "spent", 3)


def test_a_fault_is_raised_unless_its_round_found_the_answer(seek):
    assert seek({"2.1": InfrastructureError("down"), "2.2": 100})[0].major.position == "2.2"
    with pytest.raises(InfrastructureError):
        seek({"2.1": InfrastructureError("down"), "2.2": 1})


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(st.sampled_from(["1.1", "2.1", "2.2", "3.1", "3.2", "3.3"]), st.integers(90, 110)))
def test_the_last_major_is_the_best_that_passed_the_gate(seek, answers):
    outcome, _ = seek(answers, gate=lambda version: version.found % 2, rounds=3, stop_early=False)
    assert (outcome.major and outcome.major.found) == max((n for n in answers.values() if n % 2), default=None)
    assert [version.found for version in outcome.ranked] == sorted(set(answers.values()), reverse=True)
