"""`hf:`: a model or a LoRA adapter in Hugging Face's format, run in this process."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import anyio

from gatewright.core.errors import BudgetError, InputError
from gatewright.core.record import digest
from gatewright.models.exchange import Backend, Reply, Request

log = logging.getLogger(__name__)


class Tuned(Backend):
    def __init__(self, name: str) -> None:
        self._name = name
        self._turn = anyio.Lock()
        self._loaded: tuple[Any, Any] | None = None

    async def answer(self, request: Request, most_tokens: int) -> Reply:
        abandoned = threading.Event()
        async with self._turn:
            try:
                return await anyio.to_thread.run_sync(
                    self._generate, request, most_tokens, abandoned, abandon_on_cancel=True
                )
            finally:
                abandoned.set()

    def _generate(self, request: Request, most_tokens: int, abandoned: threading.Event) -> Reply:
        self._loaded = self._loaded or load(self._name)
        return generate(*self._loaded, request, most_tokens, abandoned)


def load(name: str) -> tuple[Any, Any]:
    """The model and its tokenizer. Only safetensors are read, and none of a repository's own code is run."""
    log.info("Loading %s", name)
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    place = str(folder.resolve()) if (folder := Path(name).expanduser()).is_dir() else name
    on_gpu = torch.cuda.is_available()
    try:
        with quietly():
            tokenizer = AutoTokenizer.from_pretrained(place, trust_remote_code=False)
            model = AutoModelForCausalLM.from_pretrained(
                place, dtype="auto" if on_gpu else torch.float32, use_safetensors=True, trust_remote_code=False
            )
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load the model {name}: {str(error).strip().splitlines()[0]}") from None
    if not tokenizer.chat_template:
        raise InputError(f"{name} has no chat template; choose a model that is tuned for instructions")
    return model.to("cuda" if on_gpu else "cpu"), tokenizer


def generate(
    model: Any, tokenizer: Any, request: Request, most_tokens: int, abandoned: threading.Event | None = None
) -> Reply:
    """With no temperature, the likeliest reply. A sampled one is the same for the same request."""
    import torch

    messages = [{"role": "user", "content": request.prompt}]
    given = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt", return_dict=True)
    length = given["input_ids"].shape[1]
    room = min(most_tokens, getattr(model.config, "max_position_embeddings", length + most_tokens) - length)
    if room < 1:
        raise BudgetError(f"the prompt's {length} tokens do not fit the model's context")
    torch.manual_seed(int(digest(request)[:8], 16))
    sampling = {"do_sample": True, "temperature": request.temperature} if request.temperature else {"do_sample": False}
    stop = [lambda *_, **__: abandoned.is_set()] if abandoned else []
    with quietly():
        output = model.generate(**given.to(model.device), max_new_tokens=room, stopping_criteria=stop, **sampling)
    written = output[0, length:]
    text, cut_off = tokenizer.decode(written, skip_special_tokens=True), len(written) >= room
    return Reply(request.role, request.position, text, "", cut_off, length, len(written))


@contextmanager
def quietly() -> Iterator[None]:
    """Without the library's progress bars and advice, which would break into ours."""
    from transformers.utils import logging as theirs

    level, bars = theirs.get_verbosity(), theirs.is_progress_bar_enabled()
    theirs.set_verbosity_error()
    theirs.disable_progress_bar()
    try:
        yield
    finally:
        theirs.set_verbosity(level)
        if bars:
            theirs.enable_progress_bar()
