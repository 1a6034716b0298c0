"""Real training of a small model. One file, so that the libraries load once."""

import json
import runpy
import sys
from pathlib import Path

import pytest

import gatewright
from gatewright import learn
from gatewright.core.errors import InputError

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EXAMPLE = Path(__file__).parents[2] / "examples" / "grpo" / "train.py"


def lines(*pairs):
    rows = (
        {"prompt": [{"role": "user", "content": asked}], "completion": [{"role": "assistant", "content": said}]}
        for asked, said in pairs
    )
    return "\n".join(map(json.dumps, rows))


def learned(adapter):
    """LoRA's second matrices start at zero."""
    from safetensors.torch import load_file

    return any(
        each.any() for name, each in load_file(Path(adapter, "adapter_model.safetensors")).items() if "_B" in name
    )


def test_a_tuned_judge_learns_and_loads_as_the_judge_model(write):
    write("data/judge.train.jsonl", lines(("Is 1 odd?", "Verdict: Yes"), ("long " * 99, "Verdict: No")))
    write("data/judge.test.jsonl", lines(("Is 3 odd?", "Verdict: Yes"), ("Is 4 odd?", "Verdict: No")))
    found = learn.judge("data", base=SMALL, steps=4, batch=1, learning_rate=3e-3, max_length=64, out="judge")
    assert (found.status, found.trained_on, found.too_long, found.tested_on) == ("pass", 1, 1, 2)
    assert found.after.loss < found.before.loss / 2 and found.after.accuracy == 0.5

    designs = [write(f"{n}.sv", f"module m (input a, output y); assign y = {y}; endmodule") for n, y in enumerate("a0")]
    picked = gatewright.pick(
        designs, spec=write("spec.md", "y is a."), model="none", judge_model=found.adapter, votes=1, reply_tokens=8
    )
    assert picked.status == "pass" and picked.usage.model == found.model and picked.usage.output_tokens > 0
    with pytest.raises(InputError, match="already here"):
        learn.judge("data", base=SMALL, out="judge")


def test_the_grpo_example_trains_on_both_rewards(monkeypatch):
    arguments = ["--out", "policy", "--steps", "2", "--group", "4", "--tokens", "10"]
    monkeypatch.setattr(sys, "argv", ["train.py", *arguments])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    designs, testbenches, _ = json.loads(Path("policy/trainer_state.json").read_text())["log_history"]
    assert designs["rewards/design_reward/std"] > 0 and learned("policy")
    assert testbenches["rewards/testbench_reward/mean"] == -0.5  # ten tokens make no testbench


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [("", {}, "no examples"), ('{"prompt": "text"}', {}, "a.jsonl:1"), (lines(("a", "b")), {"rank": 0}, "--rank")],
)
def test_bad_input_is_refused_before_a_model_is_fetched(write, content, options, words):
    with pytest.raises(InputError, match=words):
        learn.judge(write("a.jsonl", content), **options)


def test_rewards_and_data_sets_load_no_training_library(cli):
    imported = cli("learn", "dataset", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "gatewright.learn.export" in imported
    assert not {"torch", "transformers", "sklearn"} & set(imported.split())
