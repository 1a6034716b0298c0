import json
from pathlib import Path

import pytest

from gatewright.core.errors import InputError
from gatewright.learn.forecasting.flywheel import cycle
from gatewright.rewards.heads import load_predictor

YES, NO = "echo Verdict: Yes", "echo Verdict: No"
CLEAN = "${n}_y = ${n}_a & ${n}_b & ${n}_c;|${n}_z = ${n}_a \\^ ${n}_b \\^ ${n}_c;"
DISCERNING = f'if [ $(echo "$p" | grep -cE "{CLEAN}") = 2 ]; then {YES}; else {NO}; fi'


def faults(path):
    return {name for line in Path(path).read_text().splitlines() for name in json.loads(line)["faults"]}


def test_heads_are_promoted_on_a_win_and_an_audit_and_then_are_the_champion(given):
    first = cycle(**given, state="wheel")
    assert (first.status, first.turn.champion, first.turn.audit.designs) == ("pass", "the fixed rule", 3)
    assert load_predictor(first.heads).format == 1
    assert faults("wheel/sealed-0001.jsonl").isdisjoint(faults(given["labels"]))

    second = cycle(**given, state="wheel")
    assert (second.status, second.heads, second.turn.audit) == ("fail", first.heads, None)
    assert "no clear win" in second.summary
    with pytest.raises(InputError, match="frozen with other values"):
        cycle(**given | {"mutants": 4}, state="wheel")


def test_the_heads_are_never_trained_on_a_frozen_family(given):
    Path("pool.jsonl").write_text("\n".join(Path("pool.jsonl").read_text().splitlines()[:9]))
    with pytest.raises(InputError, match="nothing to train on"):
        cycle(**given)


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (NO, "more false alarms"),
        (f"echo >> asked; if [ $(wc -l < asked) -gt 9 ]; then {NO}; else {DISCERNING}; fi", "worse on sealed"),
    ],
)
def test_a_judge_that_cries_wolf_or_fails_the_audit_is_not_promoted(given, model, script, said):
    result = cycle(**given, model=model("old", YES), judge=model("new", script))
    assert (result.status, result.turn.frozen.challenger.score, said in result.summary) == ("fail", 1, True)


def test_a_promoted_judge_must_be_the_next_one_challenged(given, model):
    old, new = model("old", YES), model("new", DISCERNING)
    assert cycle(**given, model=old, judge=new).turn.promoted
    with pytest.raises(InputError, match="the champion judge is command:new"):
        cycle(**given, model=old, judge=new)


@pytest.mark.parametrize(("written", "promoted"), [("STRONG", True), ("PEEKING", False)])
def test_a_policy_wins_only_through_the_ports(given, model, written, promoted):
    result = cycle(**given, model=model("old", 'echo "$WEAK"'), policy=model("new", f'echo "${written}"'))
    assert (result.turn.promoted, result.turn.frozen.challenger.score) == (promoted, float(promoted))
