"""A short GRPO run with TRL, rewarded by Gatewright: python examples/grpo/train.py --out policy"""

import argparse
import json
from pathlib import Path

from datasets import Dataset
from peft import LoraConfig
from trl import GRPOConfig, GRPOTrainer

from gatewright.learn import design_reward, testbench_reward

HERE = Path(__file__).parent
COLUMNS = dict.fromkeys(["testbench", "reference", "header", "design"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", required=True, help="the folder for the adapter")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--tasks", type=Path, default=HERE / "tasks.jsonl", help="as from `learn dataset tasks`")
    parser.add_argument("--steps", type=int, default=12)
    parser.add_argument("--prompts", type=int, default=1, help="in a step")
    parser.add_argument("--group", type=int, default=8, help="completions for each prompt")
    parser.add_argument("--tokens", type=int, default=16, help="in a completion")
    given = parser.parse_args()

    config = GRPOConfig(
        output_dir=given.out,
        max_steps=given.steps,
        num_generations=given.group,
        per_device_train_batch_size=given.group * given.prompts,
        max_completion_length=given.tokens,
        temperature=0.7,
        learning_rate=5e-4,
        shuffle_dataset=False,
        bf16=False,
        dataloader_pin_memory=False,
        activation_checkpointing=False,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    trainer = GRPOTrainer(
        given.model,
        # Every column reaches both functions. Each gives None for a row that lacks its own.
        reward_funcs=[design_reward, testbench_reward],
        args=config,
        train_dataset=Dataset.from_list([COLUMNS | json.loads(line) for line in given.tasks.read_text().splitlines()]),
        peft_config=LoraConfig(r=8, target_modules="all-linear", task_type="CAUSAL_LM"),
    )
    trainer.train()
    trainer.save_model()
    trainer.save_state()


if __name__ == "__main__":
    main()
