import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import gatewright
from gatewright.core.evidence import Evidence, Limits, Result, Status
from gatewright.core.run import start_run
from gatewright.core.settings import load_settings


def finished(key, **options):
    with start_run("check", load_settings(options)) as run:
        run.ledger.add_evidence([(key, Limits(), Evidence("simulate", Status.PASS, key * 200_000))])
        run.deliver("design.sv", key)
        return run.finish(Result(status=Status.PASS, summary=key))


def stored_keys():
    with closing(sqlite3.connect(".gatewright/ledger.sqlite")) as db:
        return [json.loads(body)["summary"][0] for (body,) in db.execute("SELECT body FROM evidence")]


def test_old_runs_go_with_their_files_and_evidence_and_the_file_shrinks(cli):
    old, new = finished("a"), finished("b")
    before = Path(".gatewright/ledger.sqlite").stat().st_size
    result = json.loads(cli("runs", "prune", "--keep", 1, "--json").stdout)
    assert result["removed"] == [old.run] and result["freed"] > 190_000
    assert [each.id for each in gatewright.runs().runs] == [new.run] and stored_keys() == ["b"]
    assert not Path(old.out).exists() and Path(new.out, "design.sv").read_text() == "b"
    assert Path(".gatewright/ledger.sqlite").stat().st_size < before - 190_000


def test_a_delivered_design_stays(write):
    text = "module m (input a, output y); assign y = a; endmodule"
    fixed = gatewright.fix(write("m.sv", text), reference="m.sv", model="none")
    assert gatewright.prune(keep=0).removed == (fixed.run,) and Path(fixed.design).read_text() == text


def test_a_folder_that_the_user_chose_stays():
    finished("a", out="mine")
    assert len(gatewright.prune(keep=0).removed) == 1
    assert Path("mine/design.sv").read_text() == "a" and stored_keys() == []


@pytest.mark.parametrize("options", [{}, {"keep": 0, "older_than": 1}, {"keep": 0, "dry_run": True}])
def test_spared(options):
    done = finished("a")
    gatewright.prune(**options)
    assert gatewright.runs(done.run).summary == "a" and stored_keys() == ["a"] and Path(done.out).exists()


def test_a_run_under_way_is_spared(run):
    later = finished("a")
    assert gatewright.prune(keep=0).removed == (later.run,)
    assert [each.id for each in gatewright.runs().runs] == [run.id]


def test_its_options_do_not_go_with_a_listing(cli):
    assert cli("runs", "--keep", 1).returncode == 2


def test_a_file_that_another_process_removes_meanwhile_is_no_error(monkeypatch):
    old, listed = finished("a"), Path.rglob
    monkeypatch.setattr(Path, "rglob", lambda home, pattern: [*listed(home, pattern), home / "ledger.sqlite-journal"])
    assert gatewright.prune(keep=0).removed == (old.run,)
