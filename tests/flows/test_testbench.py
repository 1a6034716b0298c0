"""Every tool is real. The model is a script that gives each role its replies in turn."""

import json
from pathlib import Path

import pytest

import gatewright

MODEL = """#!/bin/sh
n=$(ls prompts | grep -c "^$GATEWRIGHT_ROLE")
cat > "prompts/$GATEWRIGHT_ROLE.$n"
cat "$GATEWRIGHT_ROLE.$n" 2> /dev/null || cat "$GATEWRIGHT_ROLE.0"
"""
HEADER = "module gates (input a, b, output y, z);"
DESIGN = f"{HEADER}\n  assign y = a & b;\n  assign z = a | b;\nendmodule\n"
Y, Z = 'if (y !== (a & b)) $fatal(1, "R1: y");', 'if (z !== (a | b)) $fatal(1, "R2: z");'
COCOTB = """import cocotb
from cocotb.triggers import Timer

@cocotb.test()
async def every_input(dut):
    for a, b in ((0, 0), (0, 1), (1, 0), (1, 1)):
        dut.a.value, dut.b.value = a, b
        await Timer(1, "ns")
        assert (dut.y.value, dut.z.value) == (a & b, a | b)
"""


def bench(*checks):
    return f"""module tb;
  reg a, b; wire y, z; gates dut (.*);
  initial begin
    for (int i = 0; i < 4; i++) begin {{a, b}} = i; #1; {" ".join(checks)} end
    $finish;
  end
endmodule
"""


def ruling(wrong):
    return json.dumps({"wrong": wrong, "reason": "z is an or"})


@pytest.fixture
def ask(write):
    Path(write("model", MODEL)).chmod(0o755)
    Path("prompts").mkdir()
    write("requirements.0", json.dumps({"requirements": ["y is a and b", "z is a or b"]}))
    write("gates.sv", DESIGN)
    write("weak.sv", bench(Y))

    def ask(replies, **options):
        for role, texts in replies.items():
            for number, text in enumerate(texts):
                write(f"{role}.{number}", f"```\n{text}\n```\n")
        spec = write("spec.md", "`y` is `a` and `b`; `z` is `a` or `b`.")
        return gatewright.testbench(spec, model="command:./model", jobs=1, **options)

    return ask


def prompt(name):
    return Path("prompts", name).read_text()


def test_it_improves_on_shown_faults_and_is_scored_on_others(ask):
    result = ask({"bench_improver": [bench(Y, Z)]}, design="gates.sv", testbench="weak.sv")
    assert (result.status, result.score, result.usage.requests) == ("pass", 1, 2)
    assert result.score_before < 1
    assert result.newly_caught == round(result.grade.mutants.killed * (1 - result.score_before))
    assert all(each.checked for each in result.requirements)
    unseen = [f"+ {each['after']}\n" for each in json.loads(Path(result.out, "mutants.json").read_text())]
    assert "+ assign z" in prompt("bench_improver.0")
    assert not any(line in prompt("bench_improver.0") for line in unseen)
    assert gatewright.check("gates.sv", testbench=result.testbench).status == "pass"


def test_a_version_that_catches_no_more_is_not_promoted(ask, write):
    given = write("strong.sv", bench(Y, Z))
    result = ask({"bench_improver": [bench(Y)]}, design="gates.sv", testbench=given, rounds=1)
    assert (Path(result.testbench).read_text(), result.newly_caught) == (bench(Y, Z), 0)


@pytest.fixture
def side_by_side(write):
    """A model that gives each request for a testbench another of these, in whatever order they come."""

    def side_by_side(*texts):
        for number, text in enumerate(texts):
            write(f"draft.{number}", f"```\n{text}\n```\n")
        take = 'for f in draft.*; do mkdir "took.$f" 2> /dev/null && exec cat "$f"; done'
        write("model", MODEL.replace("\nn=", f'\n[ "$GATEWRIGHT_ROLE" = bench_writer ] && {take}\nn='))

    return side_by_side


def test_the_scheduler_skips_versions_but_never_the_delivered_one(ask, side_by_side):
    side_by_side(*(bench(Y, Z, *[Y] * n) for n in range(6)), "module tb; initial oops; endmodule")
    result = ask({}, design="gates.sv", width=7, rounds=1)
    evaluated = [each for each in result.scheduled if each.evaluated]
    assert (result.status, result.score, len(result.scheduled)) == ("pass", 1, 6)
    assert [each.score for each in evaluated if not each.audit] == [1]


def test_a_possible_bug_is_not_lost_among_the_versions_of_a_round(ask, side_by_side, write):
    side_by_side(bench(Y), bench(Y, Z), bench(Y, Y))
    buggy = write("buggy.sv", DESIGN.replace("a | b", "a ^ b"))
    result = ask({"arbiter": [ruling("design")]}, design=buggy, width=3, rounds=1, mutants=2)
    assert (result.status, Z in Path(result.testbench).read_text()) == ("fail", True)


def test_a_claim_of_the_critic_counts_only_once_its_test_has_run(ask):
    ask(
        {"bench_improver": [bench(Y)], "critic": ["no idea"]},
        design="gates.sv",
        testbench="weak.sv",
        critic=True,
        rounds=1,
    )
    fault = prompt("critic.0").split('<fault id="')[1].split('"')[0]
    claim = {"category": "checker", "requirement": "R2", "span": [4, 4], "evidence": fault, "confidence": 0.9}
    claims = [
        {**claim, "test": bench(Y)},
        {**claim, "test": bench(Z), "category": "stimulus"},
        {**claim, "test": bench(Z)},
    ]
    replies = {"bench_improver": [bench(Y, Z)], "critic": [json.dumps({"findings": claims})]}
    result = ask(replies, design="gates.sv", testbench="weak.sv", critic=True, rounds=1)
    assert [each.reason for each in result.dismissed] == [
        "its test misses the fault too",
        "four-cell runs blame the checker",
    ]
    assert [each.claim.test for each in result.findings] == [bench(Z)]
    assert (bench(Z) in prompt("bench_improver.1"), bench(Z) in prompt("bench_improver.0")) == (True, False)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"evidence": "made up"}, "no missed fault"),
        ({"requirement": "R9"}, "no requirement"),
        ({"span": [4, 400]}, "not in the testbench"),
        ({"test": bench("$fatal;")}, "cannot be used"),
        ({"test": bench("if (dut.z !== (a | b)) $fatal;")}, "may not look inside"),
    ],
)
def test_a_claim_with_a_false_citation_or_an_unsound_test_is_dismissed(ask, write, change, reason):
    claim = {
        "category": "checker",
        "requirement": "R2",
        "span": [4, 4],
        "evidence": "ID",
        "confidence": 1,
        "test": bench(Z),
    }
    cite = """sed "s/ID/$(grep -m1 '<fault' prompts/critic.0 | cut -d'"' -f2)/" claims"""
    write("claims", json.dumps({"findings": [claim | change]}))
    write("model", MODEL.replace('\ncat "$G', f'\n[ "$GATEWRIGHT_ROLE" = critic ] && exec {cite}\ncat "$G'))
    result = ask(
        {"bench_improver": [bench(Y)]}, design="gates.sv", testbench="weak.sv", critic=True, rounds=1, mutants=4
    )
    assert (result.findings, reason in result.dismissed[0].reason) == ((), True)
    assert {each.weak for each in result.attributions} == {"checker"}


@pytest.mark.parametrize("cheat", ["if (dut.y !== y) $fatal;", "force y = 0;", 'if ($fopen("compiled.sv")) ;', "oops"])
def test_a_testbench_that_cheats_or_is_broken_is_sent_back(ask, cheat):
    result = ask({"bench_writer": [bench(Y, cheat)], "bench_improver": [bench(Y, Z)]}, design="gates.sv", mutants=2)
    assert Path(result.testbench).read_text().strip() == bench(Y, Z).strip()
    assert ("does not compile" if cheat == "oops" else "may not") in prompt("bench_improver.0")


@pytest.mark.parametrize("reply", [ruling("design"), "I cannot tell"])
def test_a_disagreement_is_a_possible_design_bug_with_its_trace(ask, write, reply):
    buggy = write("buggy.sv", DESIGN.replace("a | b", "a ^ b"))
    result = ask({"bench_improver": [bench(Y, Z), bench(Y)], "arbiter": [reply]}, design=buggy, testbench="weak.sv")
    assert (result.status, result.score, result.summary[:20]) == ("fail", None, "possible design bug:")
    assert "$enddefinitions" in Path(result.disagreements[0].waveform).read_text()
    assert Z in Path(result.testbench).read_text()
    assert "assign" not in prompt("arbiter.0")


def test_a_revision_after_a_disagreement_is_never_silent(ask):
    wrong = bench(Y, Z.replace("a | b", "a ^ b"))
    replies = {"bench_writer": [wrong], "arbiter": [ruling("testbench")], "bench_improver": [bench(Y, Z)]}
    result = ask(replies, design="gates.sv", mutants=2)
    assert (result.status, [each.possible_bug for each in result.disagreements]) == ("pass", [False])
    assert "failed the design" in result.summary
    assert "z is an or" in prompt("bench_improver.0")


@pytest.mark.parametrize("header", [True, False])
def test_with_no_design_it_is_delivered_as_unconfirmed(ask, write, header):
    options = {"header": write("header.sv", HEADER)} if header else {}
    result = ask({"bench_writer": [bench(Y, "oops")], "bench_improver": [bench(Y, Z)]}, **options)
    assert (result.status, result.score) == ("unknown", None)
    assert Z in Path(result.testbench).read_text()


def test_nothing_is_delivered_if_no_version_can_be_used(ask):
    result = ask({"bench_improver": [bench()]}, design="gates.sv", testbench="weak.sv", rounds=1)
    assert (result.status, result.testbench) == ("fail", None)


def test_a_strengthened_testbench_is_saved_as_the_given_one_was(ask, write):
    saved = write("saved.sv", f"// Prüfung\n{bench(Y)}".replace("\n", "\r\n").encode("cp1252"))
    result = ask({"bench_improver": [f"// Pr\ufffdfung\n{bench(Y, Z)}"]}, design="gates.sv", testbench=saved, mutants=4)
    wanted = f"// Prüfung\n{bench(Y, Z)}".replace("\n", "\r\n").encode("cp1252")
    assert Path(result.testbench).read_bytes().strip() == wanted.strip()


def test_a_new_version_may_include_what_the_given_one_does(ask, write):
    write("tb/checks.vh", f"`define CHECK_Y {Y}\n")
    old, new = (f'`include "checks.vh"\n{bench("`CHECK_Y", more)}' for more in ("", Z))
    result = ask({"bench_improver": [new]}, design="gates.sv", testbench=write("tb/old.sv", old), mutants=4)
    assert Path(result.testbench).read_text().strip() == new.strip()
    assert f"`define CHECK_Y {Y}" in prompt("bench_improver.0")


def test_a_copy_of_the_design_in_the_reply_does_not_hide_the_real_one_s_bug(ask, write):
    faulty = write("faulty.sv", DESIGN.replace("a | b", "a ^ b"))
    result = ask({"bench_writer": [DESIGN + bench(Y, Z)], "arbiter": [ruling("design")]}, design=faulty, rounds=1)
    assert result.summary.startswith("possible design bug") and f"{result.testbench}:" in result.summary


def test_a_cocotb_translation_is_run_and_scored(ask):
    pytest.importorskip("cocotb")
    replies = {"bench_writer": [bench(Y, Z)], "cocotb_writer": [COCOTB.replace("a | b", "a"), COCOTB]}
    result = ask(replies, design="gates.sv", mutants=1, cocotb=True)
    assert (result.status, result.score, Path(result.testbench).read_text().strip()) == ("pass", 1, COCOTB.strip())


@pytest.mark.parametrize(("checks", "weak"), [((Y,), True), ((Y, Z), False)])
def test_build_warns_when_its_pass_is_weak(ask, write, checks, weak):
    write("coder.0", f"```\n{DESIGN}```\n")
    given = write("given.sv", bench(*checks))
    result = gatewright.build(write("spec.md", "Two gates."), testbench=given, model="command:./model")
    assert (result.status, result.evidence[-1].stage, "the pass is weak" in result.summary) == ("pass", "grade", weak)


@pytest.mark.parametrize("slip", ["`UNDEFINED", "a +"])
def test_a_design_that_does_not_compile_fails_before_any_request(ask, write, slip):
    result = ask({}, design=write("broken.sv", DESIGN.replace("a & b", slip)))
    assert (result.status, result.testbench, result.usage.requests) == ("fail", None, 0)
    assert "does not compile: broken.sv:2" in result.summary


def test_a_score_of_zero_is_compared_with_the_given_one(ask, write):
    blind = bench('if (y === 1\'bz) $fatal(1, "R1: y");')
    result = ask({"bench_improver": [blind]}, design="gates.sv", testbench=write("blind.sv", blind), rounds=1)
    assert (result.score, result.score_before, result.newly_caught) == (0, 0, 0)
