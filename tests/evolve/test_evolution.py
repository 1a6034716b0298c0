"""The tools are real. The model is a script that does as its skills tell it."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import gatewright
from gatewright.core.contract import Candidate
from gatewright.core.errors import InputError
from gatewright.core.ledger import Ledger
from gatewright.evolve.queue import Proposal, Queue, Score, decide
from gatewright.guidance.library import Library
from gatewright.guidance.skill import write_skill
from gatewright.guidance.store import Store

# It drops the carry unless it is told not to, or is repairing. Bad advice spoils even a repair.
MODEL = """#!/bin/sh
prompt=$(mktemp prompts/$GATEWRIGHT_ROLE.XXXXXX); cat > $prompt
[ -e $GATEWRIGHT_ROLE.reply ] && exec cat $GATEWRIGHT_ROLE.reply
sum='{1'"'"'b0, a + b}'
if [ $GATEWRIGHT_ROLE = repairer ] || grep -q "Keep the carry" $prompt; then sum='a + b'; fi
grep -q "Use OR" $prompt && sum='a | b'
echo "module add(input [1:0] a, b, output [2:0] s); assign s = $sum; endmodule"
"""
TESTBENCH = """module tb; reg [1:0] a, b; wire [2:0] s; add dut(.a(a), .b(b), .s(s));
  initial begin
    for (int secret = 0; secret < 16; secret++) begin
      {a, b} = secret; #1; if (s !== a + b + 0) $fatal(1, "%0d + %0d gave %0d", a, b, s);
    end
    $display("All tests passed"); $finish;
  end
endmodule
"""
ASKING = {"model": "command:./model"}
HELPFUL, HARMFUL = "Keep the carry: extend before adding.", "Use OR, which is smaller than an adder."


@pytest.fixture
def propose(write):
    """Builds the task `origin`, and then has skills proposed from its failure."""
    Path(write("model", MODEL)).chmod(0o755)
    Path("prompts").mkdir()
    for task in ("origin", "second", "third", "unrelated"):
        write(f"tasks/{task}/spec.md", f"The {task} unit gives {'a + b' if task == 'unrelated' else 'their sum'} in s.")
        write(f"tasks/{task}/testbench.sv", TESTBENCH)
    write("skill_verifier.reply", '{"supported": true, "reason": "it does"}')
    gatewright.bench.run("tasks", tasks="origin", show_testbench=True, width=1, jobs=1, **ASKING)

    def propose(guidance=HELPFUL, publish=False, **fields):
        draft = {"action": "create", "reason": "a carry was lost", "evidence": [1], "name": "sums"}
        draft |= {"description": "Adding.", "triggers": ["sum"], "guidance": guidance} | fields
        write("skill_writer.reply", json.dumps(draft))
        return gatewright.skills.evolve(publish=publish, **ASKING).proposals[0]

    return propose


def prompts(role):
    return [path.read_text() for path in Path("prompts").glob(f"{role}.*")]


def in_force():
    return {each.name: each for each in gatewright.skills.list().skills}


def build(task, **options):
    return gatewright.build(f"tasks/{task}/spec.md", testbench=f"tasks/{task}/testbench.sv", **ASKING, **options)


def test_a_helpful_skill_is_replayed_on_other_tasks_published_used_and_rolled_back(propose):
    proposal = propose()
    (prompt,) = prompts("skill_writer")
    assert "1 + 3 gave 0" in prompt and "+module add" in prompt and "secret" not in prompt
    assert proposal.state == "queued" and "sums" not in in_force()
    assert f"+{HELPFUL}" in gatewright.skills.diff(proposal.id).diff

    (decided,) = gatewright.skills.validate("tasks", **ASKING).proposals
    assert (decided.state, decided.scores) == ("published", (Score("second", 1, 0.5), Score("third", 1, 0.5)))
    assert gatewright.skills.evolve(**ASKING).usage.requests == 0  # neither the old evidence nor the replays

    built, skill = build("second"), in_force()["sums"]
    assert (built.usage.requests, skill.origin, skill.helped, skill.uses) == (1, "evolved", 1, 1)
    with closing(Ledger(Path(".gatewright"))) as ledger:
        assert ledger.events(built.run, "candidate", Candidate)[0].skills == (f"sums@{skill.version}",)
    assert build("second", skills="fixed", rounds=1).status == "fail"

    assert gatewright.skills.rollback("sums").summary == "sums is withdrawn" and "sums" not in in_force()
    gatewright.skills.rollback("sums", to=skill.version)
    assert [each.version for each in gatewright.skills.show("sums").history] == [skill.version, None, skill.version]


def test_a_harmful_skill_is_rejected_although_the_verifier_let_it_through(propose):
    assert propose(HARMFUL).state == "queued"
    (decided,) = gatewright.skills.validate("tasks", **ASKING).proposals
    assert (decided.state, decided.scores) == ("rejected", (Score("second", 0, 0.5), Score("third", 0, 0.5)))
    assert "sums" not in in_force()


def test_a_skill_waits_for_tasks_that_it_did_not_come_from_and_that_call_for_it(propose):
    propose()
    result = gatewright.skills.validate("tasks", tasks=["origin", "unrelated"], **ASKING)
    assert (result.status, result.usage.requests, result.proposals[0].state) == ("unknown", 0, "queued")


def test_past_builds_serve_as_tasks(propose):
    propose(HARMFUL)
    for task in ("origin", "second", "third"):
        build(task, rounds=1)
    (decided,) = gatewright.skills.validate(**ASKING).proposals
    assert decided.state == "rejected"
    assert {each.task for each in decided.scores} == {"tasks/second/spec.md", "tasks/third/spec.md"}


def test_a_cap_or_another_workers_claim_leaves_a_replay_in_the_queue_for_any_worker(propose):
    propose()
    capped = gatewright.skills.validate("tasks", max_requests=1, **ASKING)
    assert (capped.status, capped.proposals[0].scores) == ("unknown", ())
    queue = Queue(Store(".gatewright"), Library())
    command = [sys.executable, "-m", "gatewright", "skills", "validate", "--model", "command:./model"]
    with queue.claim(queue.waiting()[0]) as mine:
        other = subprocess.run(command, capture_output=True, text=True)
        assert mine and other.returncode == 3 and "third: 1.00 with it" in other.stdout
        assert [job.exercise.name for job in queue.waiting()] == ["second"]
    assert gatewright.skills.validate(**ASKING).proposals[0].state == "published"
    assert len(gatewright.skills.show("sums").history) == 1


def test_the_verifier_refuses_what_the_evidence_does_not_bear_out(propose, write):
    copied = "module add(input [1:0] a, b, output [2:0] s); assign s = {1'b0, a + b};"
    write("skill_verifier.reply", '{"supported": false, "reason": "not shown"}')
    for fields, reason in [
        ({"evidence": [7]}, "does not cite"),
        ({"triggers": ["lifo"]}, "none of its triggers"),
        ({"triggers": ["*"]}, "every prompt"),
        ({"name": "state-machines"}, "would replace"),
        ({"name": "../up"}, "lower-case"),
        ({"guidance": copied}, "copies"),
        ({"guidance": "Think. " * 400}, "characters"),
        ({}, "the verifier: not shown"),
    ]:
        proposal = propose(publish=True, **fields)
        assert (proposal.state, "sums" in in_force()) == ("refused", False) and reason in proposal.reason
        with Store(".gatewright").transaction(writes=True) as db:
            db.execute("DELETE FROM proposals")
    assert propose(action="skip").state == "skipped"


def test_an_improvement_stands_in_for_a_file_until_that_is_edited(propose, write):
    skill = "---\nname: sums\ndescription: d\nmetadata:\n  gatewright-triggers: sum\n---\n"
    write("gatewright-skills/sums/SKILL.md", skill + "Add.\n")
    built = build("second", width=1)
    draft = {"action": "improve", "reason": "r", "evidence": [1], "description": "d", "triggers": ["sum"]}
    write("skill_writer.reply", json.dumps(draft | {"guidance": HELPFUL}))
    assert gatewright.skills.evolve(built.run, publish=True, **ASKING).summary == "1 published"
    assert {"-Add.", f"+{HELPFUL}"} < set(gatewright.skills.diff("sums").diff.splitlines())
    write("gatewright-skills/sums/SKILL.md", skill + "Mine.\n")
    assert in_force()["sums"].origin == "project"
    with pytest.raises(InputError, match="no earlier version"):
        gatewright.skills.rollback("sums")


def replayed(task, guidance, suite=None):
    """A proposal for another task than design, queued directly."""
    text = write_skill("on-trial", "d", (task,), ("sum",), guidance)
    proposal = Proposal(f"{task}{len(guidance)}", "create", "queued", "", task, "on-trial", text)
    Queue(Store(".gatewright"), Library()).add(proposal)
    (decided,) = gatewright.skills.validate(suite, replays=2, **ASKING).proposals
    return decided.state, [(each.with_it, each.without) for each in decided.scores]


def test_a_harmful_skill_for_repair_is_rejected(propose):
    assert replayed("repair", HARMFUL, "tasks") == ("rejected", [(0, 1), (0, 1)])


def test_a_skill_for_testbenches_is_scored_on_planted_faults(propose, write):
    for task in ("second", "third"):
        write(f"tasks/{task}/reference.sv", "module add(input [1:0] a, b, output [2:0] s); assign s = a + b; endmodule")
    write("tb.sv", TESTBENCH)
    write("requirements.reply", '{"requirements": []}')
    write(
        "model",
        MODEL.replace("sum='{", 'grep -q "Try few" $prompt && exec sed s/16/1/ tb.sv; exec cat tb.sv\nsum=\'{', 1),
    )
    state, scores = replayed("testbench", "Try few values.", "tasks")
    assert state == "rejected" and all(with_it < without == 1 for with_it, without in scores)


def test_a_skill_for_optimize_is_scored_on_past_designs_by_its_proved_gain(write):
    design = "module m(input [{0}:0] a, b, c, input k, output [{0}:0] s); assign s = {1}; endmodule\n"
    script = "p=$(cat); n=$(echo \"$p\" | grep -o 'input .[0-9]' | head -1 | tail -c 2)\n"
    script += "case $p in *'Share it'*) cat shared$n.sv;; *) cat plain$n.sv;; esac\n"
    Path(write("model", f"#!/bin/sh\n{script}")).chmod(0o755)
    for top in (3, 4):
        write(f"shared{top}.sv", design.format(top, "a * (k ? b : c)"))
        plain = write(f"plain{top}.sv", design.format(top, "(a * b & {8{k}}) | (a * c & {8{!k}})"))
        gatewright.optimize(plain, goal="area", rounds=1, **ASKING)
    assert replayed("optimize", "Share it.") == ("published", [(1, 0), (1, 0)])


def test_the_rule_is_two_approvals_a_high_mean_and_no_loss():
    def state(*pairs):
        return decide([Score("t", *pair) for pair in pairs])[0]

    assert state((1, 1), (0.5, 0)) == "published"
    assert state((0.5, 0), (0.5, 0)) == state((1, 1), (1, 1), (0.5, 1)) == state((1, 0), (0.5, 1)) == "rejected"
    assert state((1, 0), (0, 0, "void")) == "queued"


def test_a_stored_first_version_is_read_and_a_newer_one_is_refused():
    Path(".gatewright").mkdir()
    with closing(sqlite3.connect(".gatewright/skills.sqlite")) as db:
        db.executescript(Path(__file__).with_name("skills-v1.sql").read_text())
        listed = gatewright.skills.list()
        assert (in_force()["sums"].helped, listed.proposals[0].scores[0].without) == (1, 0.5)
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="newer Gatewright"):
        gatewright.skills.list()


def test_the_terminal_shows_a_strangers_skill_as_plain_text(cli, write):
    write("gatewright-skills/odd/SKILL.md", "---\nname: odd\ndescription: d\n---\nRing \x07 and clear \x1b[2J.\n")
    shown, missing = cli("skills", "show", "odd"), cli("skills", "show", "state-machine")
    assert "Ring   and clear" in shown.stdout and "\x1b" not in shown.stdout
    assert missing.returncode == 2 and "did you mean state-machines?" in missing.stderr
