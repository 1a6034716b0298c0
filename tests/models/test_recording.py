from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gatewright.core.errors import BudgetError, InputError
from gatewright.models.exchange import Reply
from gatewright.models.recording import read_recording, write_recording

HEADING = '{"format":"gatewright-replies","version":1}\n'


def test_a_recording_in_the_first_format_plays_by_role_and_position(opened, write):
    lines = '{"role":"coder","position":"1.1","text":"a","cost":2}\n{"role":"coder","position":"2.1","text":"b"}\n'
    write("r.jsonl", "\ufeff" + (HEADING + lines).replace("\n", "\r\n"))
    with opened("replay:r.jsonl") as model:
        assert [model.at(position).ask("coder", "").text for position in ("2.1", "1.1")] == ["b", "a"]
        assert model.usage().recorded and model.usage().cost is None
        with pytest.raises(BudgetError, match=r"no reply for the repairer at 1\.1"):
            model.at("1.1").ask("repairer", "")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("module a; endmodule", "not a recording"),
        (HEADING.replace("1", "2"), "newer Gatewright"),
        (HEADING + '\n{"role":"coder"', "r.jsonl:3: not a recorded reply"),
    ],
)
def test_an_unusable_recording_is_named(write, content, message):
    with pytest.raises(InputError, match=message):
        read_recording(Path(write("r.jsonl", content)))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text())
def test_any_reply_survives_the_file(write, text):
    replies = [Reply("coder", "1.1", text)]
    assert read_recording(Path(write("r.jsonl", write_recording(replies)))) == replies


def test_usage_is_by_position_and_the_budget_is_shared(opened):
    with opened("command:cat", max_requests=3) as model:
        for problem, step in [("a", "1.1"), ("a", "2.1"), ("ab", "1.1")]:
            model.at(problem).at(step).ask("coder", "hi")
        assert [part.usage().requests for part in (model.at("a"), model.at("ab"), model)] == [2, 1, 3]
        with pytest.raises(BudgetError):
            model.at("c").ask("coder", "hi")
