import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatewright.checks.checker import Checker
from gatewright.core.contract import Contract
from gatewright.core.evidence import Evidence, Status
from gatewright.core.source import Source
from gatewright.flows.staged.features import of_compilation, of_smoke, of_text
from gatewright.flows.staged.ladder import Ladder
from gatewright.rewards.stages import CHEAP, Campaign, Label, Stage

DESIGN = "module {top} (input a, b, output y); /* {word} */ assign y = a & b; endmodule"
BENCH = """module {name}_tb;  // {word}
  reg a, b; wire {name}_y; {top} {name}_dut (a, b, {name}_y);
  task {name}_try(input [1:0] v); {{a, b}} = v; #1; if ({name}_y !== (a & b)) $fatal(1, "{word}"); endtask
  initial begin for (int i = 0; i < 4; i++) {name}_try(i); {name}_try(0); $display("{word}"); $finish; end
endmodule
"""


def static(name, word):
    bench, design = (each.format(name=name, word=word, top=f"{name}_top") for each in (BENCH, DESIGN))
    return of_text(bench, design, f"{name}_top") | of_compilation(bench, design)


@settings(max_examples=20)
@given(
    st.sampled_from(["perfect", "kills_all_40", "weak", "score_100", "golden"]),
    st.lists(st.sampled_from(["score 1.0", "if", "!==", "#5", "posedge", "killed 40 of 40", "$random"])).map(" ".join),
)
def test_no_name_comment_or_message_changes_a_feature(name, word):
    assert static(name, word) == static("x", "")


def test_no_file_name_or_output_of_a_real_run_changes_a_feature(run):
    def features(file, name, word):
        bench, design = (each.format(name=name, word=word, top="gate") for each in (BENCH, DESIGN))
        ladder = Ladder(Checker(run), Contract(top="gate", testbench=(Source(file, bench),)), [Source(file, design)])
        return [ladder.features(stage) for stage in CHEAP]

    plain = features("a.sv", "x", "done")
    assert plain[-1]["passes_clean"] == 1
    assert features("score_100.sv", "perfect", "noticed 40 of 40") == plain


def test_no_log_summary_or_time_of_the_smoke_run_changes_a_feature():
    noisy = Evidence("simulate", Status.PASS, "score 1", excerpt=("40",), artifacts={"log": "40"}, seed=3, seconds=9)
    assert of_smoke(noisy) == of_smoke(Evidence("", Status.PASS, ""))


def test_a_head_sees_no_later_stage():
    label = Label(0, "", {stage: {stage.value: 1} for stage in Stage}, {}, Campaign(True, False, ""))
    assert [list(label.seen_by(stage)) for stage in CHEAP] == [["E0"], ["E0", "E1"], ["E0", "E1", "E2"]]
    assert list(label.seen_by(Stage.CAMPAIGN)) == ["E0", "E1", "E2"]


def test_steps_are_counted_through_loops_and_calls():
    assert math.expm1(static("x", "")["steps_run"]) == pytest.approx(5, abs=0.01)


@pytest.mark.parametrize("text", ["", "module tb; oops", '`include "absent.svh"\nmodule tb; endmodule', "(" * 9000])
def test_a_broken_testbench_is_evidence_and_no_error(run, text):
    design = [Source("gate.sv", DESIGN.format(top="gate", word=""))]
    ladder = Ladder(Checker(run), Contract(top="gate", testbench=(Source("tb.sv", text),)), design)
    assert [ladder.features(stage) for stage in CHEAP][-1] == {"passes_clean": 0, "fails_clean": 0}
    assert (ladder.regress([], 1).usable, ladder.regress([], 1).false_alarm) == (False, False)
