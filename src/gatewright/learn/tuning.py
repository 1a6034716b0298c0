"""`learn judge`: fine-tune a model for one role with LoRA, and measure it on held-out families."""

import logging
import math
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, Unpack, get_args

from msgspec import to_builtins

from gatewright.agents.judge import verdict_in
from gatewright.bench.reading import json_lines
from gatewright.core.errors import InfrastructureError, InputError
from gatewright.core.evidence import Result, Status
from gatewright.core.extra import require_extra
from gatewright.core.record import Record, replace
from gatewright.core.run import Run, start_run
from gatewright.core.settings import Options, load_settings
from gatewright.core.source import StrPath
from gatewright.learn.export.examples import Exchange
from gatewright.models.exchange import Reply, Request
from gatewright.models.tuned import generate, load, quietly

log = logging.getLogger(__name__)

Role = Literal["judge", "critic", "repair"]

BASE = "Qwen/Qwen3-4B-Instruct-2507"


class Recipe(Record, frozen=True):
    base: str
    epochs: float
    steps: int | None
    batch: int
    rank: int
    learning_rate: float
    max_length: int
    trials: int


class Marks(Record, frozen=True):
    """On held-out examples."""

    loss: float  # for each token of a reply
    accuracy: float | None = None  # a judge's: the mean of that on right and on wrong designs, so a guess gets 0.5


class TuneResult(Result, frozen=True, kw_only=True):
    adapter: str | None = None  # its folder
    model: str | None = None  # what to give to --model or --judge-model
    trained_on: int = 0
    tested_on: int = 0
    too_long: int = 0
    steps: int = 0
    before: Marks | None = None
    after: Marks | None = None


def judge(
    data: StrPath,
    *,
    role: Role = "judge",
    base: str | None = None,
    epochs: float = 2,
    steps: int | None = None,
    batch: int = 8,
    rank: int = 16,
    learning_rate: float = 2e-4,
    max_length: int = 4096,
    trials: int = 100,
    **options: Unpack[Options],
) -> TuneResult:
    """Train on `data`: a folder that `learn dataset` wrote, or one file of examples, which leaves none to test on.

    `steps` takes the place of `epochs`. At most `trials` held-out examples are tried, before and after.
    """
    settings = load_settings(options)
    base = (base or ("" if options.get("model") == "none" else options.get("model")) or BASE).removeprefix("hf:")
    if Path(base, "adapter_config.json").is_file():
        raise InputError(f"{base}: this is an adapter; --base needs a whole model")
    recipe = Recipe(base, epochs, steps, batch, rank, learning_rate, max_length, trials)
    for name in ("epochs", "steps", "batch", "rank", "learning_rate", "max_length"):
        if (value := getattr(recipe, name)) is not None and not 0 < value < math.inf:
            raise InputError(f"--{name.replace('_', '-')} must be above 0")
    if role not in get_args(Role) or trials < 0:
        raise InputError(f"--role must be one of {', '.join(get_args(Role))}, and --trials at least 0")
    train, test = _read(Path(data), role)
    require_extra("learn", "torch", "transformers", "peft", "trl", "datasets")
    with start_run("learn judge", settings) as run:
        if (run.out / "adapter").exists():
            raise InputError(f"{run.out / 'adapter'}: an adapter is already here; choose another folder with --out")
        run.record("recipe", recipe)
        return run.finish(_tune(run, recipe, train, test, judging=role == "judge"))


def _read(data: Path, role: Role) -> tuple[list[Exchange], list[Exchange]]:
    files = [data / f"{role}.{part}.jsonl" for part in ("train", "test")] if data.is_dir() else [data]
    train = [each for _, each in json_lines(files[0], Exchange)]
    if not train:
        raise InputError(f"{files[0]}: there are no examples here; `gatewright learn dataset {role}` makes them")
    return train, [each for file in files[1:] if file.exists() for _, each in json_lines(file, Exchange)]


def _tune(run: Run, recipe: Recipe, train: list[Exchange], test: list[Exchange], *, judging: bool) -> TuneResult:
    model, tokenizer = load(recipe.base)

    def fits(example: Exchange) -> bool:
        """To cut an example short would cut off its verdict."""
        messages = to_builtins([*example.prompt, *example.completion])
        return len(tokenizer.apply_chat_template(messages, return_dict=True)["input_ids"]) <= recipe.max_length

    given = len(train) + len(test)
    train, test = (list(filter(fits, part)) for part in (train, test))
    if not train:
        raise InputError(f"every example is longer than --max-length {recipe.max_length}")
    too_long, test = given - len(train) - len(test), _spread(test, recipe.trials)
    with quietly():
        trainer = _trainer(run, recipe, model, tokenizer, train, test)

        def marks() -> Marks:
            loss = trainer.evaluate()["eval_loss"]
            return Marks(loss, _accuracy(trainer.model, tokenizer, test) if judging else None)

        before = marks() if test else None
        log.info("Training on %d examples", len(train))
        if not math.isfinite(trainer.train().training_loss):
            raise InfrastructureError("the training diverged; lower --learning-rate")
        adapter = run.out / "adapter"
        trainer.model.save_pretrained(adapter)
        tokenizer.save_pretrained(adapter)
        found = TuneResult(
            status=Status.PASS,
            summary=f"trained for {trainer.state.global_step} steps; no example was held out, so nothing was measured",
            adapter=str(adapter),
            model=f"hf:{adapter}",
            trained_on=len(train),
            too_long=too_long,
            steps=trainer.state.global_step,
        )
        if time.time() >= run.deadline:
            return replace(found, status=Status.UNKNOWN, summary=f"the time ran out after {found.steps} steps")
        if before is None:
            return found
        after = marks()
    summary = f"on {len(test)} held-out examples, the loss went from {before.loss:.2f} to {after.loss:.2f}"
    if before.accuracy is not None and after.accuracy is not None:
        summary += f", and the balanced accuracy from {before.accuracy:.0%} to {after.accuracy:.0%}"
    return replace(found, summary=summary, tested_on=len(test), before=before, after=after)


def _trainer(
    run: Run, recipe: Recipe, model: Any, tokenizer: Any, train: Sequence[Exchange], test: Sequence[Exchange]
) -> Any:
    import datasets
    import torch
    from peft import LoraConfig
    from transformers import PrinterCallback, TrainerCallback, set_seed
    from trl import SFTConfig, SFTTrainer

    class Watcher(TrainerCallback):  # type: ignore[misc]
        def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: object) -> None:
            if "loss" in logs:
                log.info("Step %d of %d: loss %.3f", state.global_step, state.max_steps, logs["loss"])

        def on_step_end(self, args: Any, state: Any, control: Any, **_: object) -> None:
            control.should_training_stop |= time.time() >= run.deadline

    on_gpu = torch.cuda.is_available()
    config = SFTConfig(
        output_dir=str(run.out),
        num_train_epochs=recipe.epochs,
        max_steps=recipe.steps or -1,
        per_device_train_batch_size=1,
        per_device_eval_batch_size=1,
        gradient_accumulation_steps=recipe.batch,
        learning_rate=recipe.learning_rate,
        max_length=recipe.max_length,
        bf16=on_gpu and torch.cuda.is_bf16_supported(),
        activation_checkpointing=on_gpu,
        use_cpu=not on_gpu,
        seed=run.settings.seed,
        logging_steps=0.1,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    datasets.disable_progress_bars()
    set_seed(run.settings.seed)  # before the adapter draws its first weights
    tables = [datasets.Dataset.from_list(to_builtins(part)) if part else None for part in (train, test)]
    lora = LoraConfig(r=recipe.rank, lora_alpha=2 * recipe.rank, target_modules="all-linear", task_type="CAUSAL_LM")
    trainer = SFTTrainer(
        model, config, train_dataset=tables[0], eval_dataset=tables[1], processing_class=tokenizer, peft_config=lora
    )
    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(Watcher())
    return trainer


def _spread(examples: list[Exchange], most: int) -> list[Exchange]:
    return examples if len(examples) <= most else [examples[at * len(examples) // most] for at in range(most)]


def _accuracy(model: Any, tokenizer: Any, examples: Sequence[Exchange]) -> float | None:
    """A reply with no verdict is wrong. It may be twice as long as the longest that was taught."""
    replies = [each.completion[-1].content for each in examples]
    room = 2 * max(len(tokenizer.encode(text)) for text in replies) + 2
    right: dict[bool | None, list[bool]] = {True: [], False: [], None: []}
    model.eval()
    for example, text in zip(examples, replies, strict=True):
        given = generate(model, tokenizer, Request("judge", "", example.prompt[-1].content), room)
        wanted = verdict_in(Reply("judge", "", text))
        right[wanted].append(verdict_in(given) is wanted)
    return fmean([fmean(right[True]), fmean(right[False])]) if right[True] and right[False] else None
