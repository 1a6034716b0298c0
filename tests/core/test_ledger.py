import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from msgspec import json

import gatewright
from gatewright.core.errors import InputError
from gatewright.core.evidence import Evidence, Limits, Result, Status
from gatewright.core.ledger import Ledger
from gatewright.core.run import start_run
from gatewright.core.settings import load_settings


@pytest.mark.parametrize(
    ("status", "seconds", "reused"),
    [
        (Status.PASS, 99, True),
        (Status.FAIL, 99, True),
        (Status.UNKNOWN, 10, True),
        (Status.UNKNOWN, 5, True),
        (Status.UNKNOWN, 11, False),
        (Status.INFRASTRUCTURE_ERROR, 5, False),
    ],
)
def test_evidence_is_reused_only_if_a_new_run_could_not_do_better(run, status, seconds, reused):
    found = Evidence("simulate", status, "")
    run.ledger.add_evidence([("key", Limits(seconds=10), found)])
    assert run.ledger.evidence("key", Limits(seconds=seconds)) == (found if reused else None)


def test_the_home_folder_ignores_itself_in_git(run, tmp_path):
    assert (tmp_path / ".gatewright/.gitignore").read_text() == "*\n"


def test_a_ledger_that_came_with_a_project_supplies_no_evidence(monkeypatch):
    def stored(home, user):
        monkeypatch.setenv("GATEWRIGHT_CACHE", user)
        with closing(Ledger(Path(home))) as ledger:
            found = ledger.evidence("key", Limits())
            ledger.add_evidence([("key", Limits(), Evidence("simulate", Status.PASS, user))])
        return found and found.summary

    assert [stored(".gatewright", user) for user in ("stranger", "me", "me")] == [None, None, "me"]
    assert [stored("chosen", user) for user in ("colleague", "me")] == [None, "colleague"]


def test_a_link_that_came_with_a_project_is_not_followed(tmp_path):
    Path(".gatewright").mkdir()
    Path(".gatewright/runs").symlink_to(tmp_path)
    with pytest.raises(InputError, match="runs is a link"):
        Ledger(Path(".gatewright"))


def test_a_stored_ledger_of_the_first_format_opens_whole():
    """The file holds one run of each command. It must never be made again: users have ledgers like it."""
    Path(".gatewright").mkdir()
    with closing(sqlite3.connect(".gatewright/ledger.sqlite")) as db:
        db.executescript(Path(__file__).with_name("ledger-v1.sql").read_text())
        stored = db.execute("SELECT key, limits FROM evidence").fetchall()
    past = {each.command: each for each in gatewright.runs().runs}
    assert {command: each.status for command, each in past.items()} == {
        **dict.fromkeys(("build", "grade", "pick", "optimize"), "pass"),
        **dict.fromkeys(("check", "equiv", "trace", "fix"), "fail"),
    }
    built = gatewright.runs(past["build"].id).details
    assert built.usage.requests == 1 and [step.status for step in built.steps] == ["pass"]
    assert all(each.id in Path(gatewright.report(each.id).report).read_text() for each in past.values())
    with closing(Ledger(Path(".gatewright").absolute())) as ledger:
        assert len(stored) == 24 and all(ledger.evidence(key, json.decode(each, type=Limits)) for key, each in stored)
    assert len(gatewright.prune(keep=1).removed) == 7


def test_a_ledger_from_a_newer_release_is_left_alone(tmp_path):
    Ledger(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / "ledger.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer Gatewright"):
        Ledger(tmp_path)


def test_only_a_run_that_was_cut_off_is_resumed():
    def start():
        return start_run("build", load_settings({}), resume_key="same")

    with start() as live, start() as beside:
        assert beside.id != live.id
    with start() as resumed:
        assert (resumed.id, resumed.resumed) == (beside.id, True)
        resumed.finish(Result(status=Status.PASS, summary=""))
    with start() as fresh:
        assert not fresh.resumed
