import itertools
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatewright.bench.estimate import interval, pass_at
from gatewright.core.errors import InputError

RIGHT, WRONG = "assign y = a & b;", "assign y = a ^ b;"


def evidence_count():
    with closing(sqlite3.connect(".gatewright/ledger.sqlite")) as db:
        return db.execute("SELECT count(*) FROM evidence").fetchone()[0]


def test_whole_modules_bodies_and_raw_replies_get_a_reason_each(suites):
    cases = {
        suites.module(RIGHT): "pass",
        f"{RIGHT}\nendmodule": "pass",
        f"Sure!\r\n```verilog\r\n{suites.module(RIGHT)}```\r\nIt is an AND gate.": "pass",
        suites.module(WRONG): "mismatch",
        suites.module("assign y = a &;"): "compile_error",
        suites.module("assign y = a[1:0];"): "compile_error",
        "module top_module(input a, output y); assign y = a; endmodule": "interface",
        "I cannot help with that.": "no_design",
        None: "no_design",
    }
    assert suites.outcomes(suites.v1(), suites.samples(*cases)) == list(cases.values())


def test_a_sample_cannot_forge_a_pass(suites):
    forgeries = [
        f'{WRONG} final $display("Mismatches: 0 in 8 samples");',
        f"{WRONG} initial $finish;",
        "assign y = tb.y_ref;",
        "reference_module copy(a, b, y);",
        f"{WRONG} initial force tb.stats1 = 0;",
    ]
    _, rows = suites.score(suites.v1(), suites.samples(*map(suites.module, forgeries)))
    assert [row["status"] for row in rows] == ["fail"] * len(forgeries)


def test_a_hanging_sample_costs_only_itself(suites):
    hang = suites.module("reg t = 0; always @(t or b) if (b) t <= ~t; assign y = a & b;")
    assert suites.outcomes(suites.v1(), suites.samples(hang, suites.module(RIGHT))) == ["limit", "pass"]


def test_legal_code_that_icarus_rejects_fails_but_earns_the_second_figure(suites):
    looped = "always_comb for (int i = 0; i < 2; i++) for (int j = 0; j < 2; j++) y = {a, b} inside {3};"
    bodies = ["assign y = {a, b} inside {3};", "assign y = {a, b} inside {2};", looped, RIGHT]
    suite, samples = suites.v1(), suites.samples(*map(suites.module, bodies))
    result, rows = suites.score(suite, samples)
    assert [row["status"] for row in rows] == ["fail", "fail", "fail", "pass"]
    assert (result.pass_at["1"], result.with_legal.pass_at["1"], result.legal_untried) == (0.25, 0.5, 1)
    result, _ = suites.score(suite, samples, thorough=True)
    assert (result.pass_at["1"], result.with_legal.pass_at["1"], result.legal_untried) == (0.25, 0.75, 0)


def test_samples_that_differ_in_layout_keep_their_own_line_numbers(suites):
    broken = suites.module("assign y = a &;")
    _, rows = suites.score(suites.v1(), suites.samples(broken, broken.replace("assign", "\n\nassign")))
    assert "design.sv:2:" in rows[0]["summary"]
    assert "design.sv:4:" in rows[1]["summary"]


def test_a_repeated_run_simulates_nothing(suites):
    suite, samples = suites.v1(), suites.samples(*map(suites.module, [RIGHT, WRONG, RIGHT]))
    first = suites.score(suite, samples)[1]
    assert evidence_count() == 3  # the reference and two distinct samples
    assert suites.score(suite, samples)[1] == first
    assert evidence_count() == 3


def test_a_broken_problem_is_named_and_totals_come_with_and_without_it(suites):
    suites.v2("Prob002_broken", reference="assign y = a &;")
    right = suites.module(RIGHT, "TopModule")
    samples = suites.lines("s.jsonl", [{"task_id": t, "completion": right} for t in ("Prob001_and", "Prob002_broken")])
    result, _ = suites.score(suites.v2(), samples)
    assert list(result.broken) == ["Prob002_broken"]
    assert (result.pass_at["1"], result.without_broken.pass_at["1"]) == (0.5, 1)


def test_the_time_running_out_is_neither_a_failure_nor_remembered(suites):
    suite, samples = suites.v1(), suites.samples(suites.module(RIGHT))
    result, rows = suites.score(suite, samples, timeout=1e-6)
    assert (result.status, rows[0]["status"], result.broken) == ("unknown", "not_run", {})
    assert suites.outcomes(suite, samples) == ["pass"]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('{"task_id": "and2", "completion": "cut of', "s.jsonl:3: "),
        ('{"task_id": "and2"}', "s.jsonl:3: .*`completion`"),
        ('{"completion": ""}', "s.jsonl:3: .*`task_id`"),
        ('{"task_id": "and3", "completion": ""}', "s.jsonl:3: .*no task 'and3'; did you mean 'and2'"),
    ],
)
def test_a_bad_line_is_named_before_any_work(suites, write, line, said):
    samples = write("s.jsonl", '\ufeff{"task_id": "and2", "completion": ""}\r\n\r\n' + line)
    with pytest.raises(InputError, match=said):
        suites.score(suites.v1(), samples)
    assert not Path(".gatewright").exists()


def test_outputs_and_k_are_checked_before_any_work(suites):
    suite, samples = suites.v1(), suites.samples("")
    for options, said in [({"out": samples}, "already an input"), ({"out": "v1"}, "folder"), ({"k": [2]}, "1 to 1")]:
        with pytest.raises(InputError, match=said):
            suites.score(suite, samples, **options)
    assert not Path(".gatewright").exists()


def test_the_command_writes_json_rows_and_junit(suites):
    suite, samples = suites.v1(), suites.samples(*map(suites.module, [RIGHT, WRONG]))
    command = [sys.executable, "-m", "gatewright", "bench", "score", suite, samples, "--out", "rows.jsonl"]
    answer = json.loads(subprocess.check_output([*command, "--junit", "j.xml", "--json", "-k", "1", "-k", "2"]))
    assert (answer["status"], answer["pass_at"], answer["missing"]) == ("pass", {"1": 0.5, "2": 1}, ["or2"])
    rows = [json.loads(line) for line in Path("rows.jsonl").read_text().splitlines()]
    assert [(r["task_id"], r["sample"], r["status"]) for r in rows] == [("and2", 0, "pass"), ("and2", 1, "fail")]
    report = ElementTree.parse("j.xml").getroot()
    assert (report.get("tests"), report.get("failures"), report.find(".//failure").get("type")) == (
        "2",
        "1",
        "mismatch",
    )
    assert "and2       1/2  mismatch 1" in subprocess.check_output(command, text=True)


@given(st.lists(st.booleans(), min_size=1, max_size=8), st.integers(1, 8))
def test_pass_at_k_is_the_share_of_draws_that_hold_a_pass(passes, k):
    draws = list(itertools.combinations(passes, min(k, len(passes))))
    assert pass_at(len(draws[0]), len(passes), sum(passes)) == pytest.approx(sum(map(any, draws)) / len(draws))


@given(st.lists(st.fractions(0, 1, max_denominator=20).map(float), min_size=1, max_size=30))
def test_the_interval_holds_the_mean_and_is_never_a_point(scores):
    low, high = interval(scores)
    assert 0 <= low < high <= 1
    assert low - 1e-9 <= sum(scores) / len(scores) <= high + 1e-9


def test_verdicts_match_the_plain_loop_on_recorded_samples(suites, shared):
    pools = shared / "data/pools"
    samples, verdicts = (
        [json.loads(line) for line in (pools / name).read_text().splitlines()[7::100]]
        for name in ("gpt-4o.jsonl", "gpt-4o.verdicts.jsonl")
    )
    _, rows = suites.score(shared / "data/verilog-eval-v1", suites.lines("s.jsonl", samples))
    assert [row["status"] == "pass" for row in rows] == [each["verdict"] == "pass" for each in verdicts]


def test_a_watchdog_that_also_ends_the_reference_does_not_fail_a_sample(suites):
    test = Path(suites.v2(), "Prob001_and_test.sv")
    test.write_text(
        test.read_text().replace("  final", '  initial begin #62 $display("TIMEOUT"); $finish; end\n  final')
    )
    bodies = [RIGHT, "assign y = b & a;", WRONG]
    samples = suites.samples(*(suites.module(body, "TopModule") for body in bodies), task="Prob001_and")
    assert suites.outcomes("v2", samples) == ["pass", "pass", "mismatch"]


def test_a_row_number_and_a_pasted_byte_order_mark_change_nothing(suites):
    line = {"id": 7, "task_id": "and2", "completion": "\ufeff" + suites.module("assign y = a & b;")}
    assert suites.outcomes(suites.v1(), suites.lines("s.jsonl", [line])) == ["pass"]


def test_an_ascii_locale_changes_nothing(suites, cli, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    samples = suites.samples(suites.module("assign y = a & b; // a \u2227 b"))
    assert json.loads(cli("bench", "score", suites.v1(), samples, "--json").stdout)["pass_at"] == {"1": 1}
