"""Find a GGUF model on Hugging Face, and fetch it once."""

import io
import logging
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gatewright.core.errors import InfrastructureError, InputError
from gatewright.core.home import cache_dir
from gatewright.core.record import digest

log = logging.getLogger(__name__)

_PREFERRED = ("q4_k_m", "mxfp4", "q8_0")
_PART = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")


def downloaded(name: str) -> Path | None:
    """The weights that `fetch` brought. They serve from then on: the model neither changes nor needs a network."""
    note = _note(name)
    return path if note.is_file() and (path := Path(note.read_text())).is_file() else None


def fetch(name: str) -> Path:
    """`name` is OWNER/REPO or OWNER/REPO:QUANTISATION."""
    if path := downloaded(name):
        return path
    import huggingface_hub as hub
    from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError
    from huggingface_hub.utils.tqdm import tqdm

    class Progress(tqdm):
        """A line now and then, which suits a log and the live view alike."""

        def __init__(self, **options: Any) -> None:
            quiet = {"disable": False, "delay": 15, "mininterval": 15, "maxinterval": 60, "file": io.StringIO()}
            super().__init__(**options | quiet)  # type: ignore[no-untyped-call]

        def display(self, *_: object, **__: object) -> None:
            log.info("Downloaded %.1f of %.1f GB", self.n / 1e9, (self.total or 0) / 1e9)

    repo, _, quantisation = name.partition(":")
    try:
        sizes = {entry.path: getattr(entry, "size", 0) for entry in hub.list_repo_tree(repo, recursive=True)}
        files = pick_files(sizes, repo, quantisation)
        log.info("Downloading %s from %s, %.1f GB (once)", files[0], repo, sum(sizes[file] for file in files) / 1e9)
        first, *_ = [Path(hub.hf_hub_download(repo, file, tqdm_class=Progress)).absolute() for file in files]
    except InputError:
        raise
    except (HFValidationError, RepositoryNotFoundError):
        raise InputError(f"--model: Hugging Face has no repository '{repo}' that you may read") from None
    except Exception as error:  # the hub lets through the errors of several transports
        cause = " ".join(str(error).split())[:120]
        raise InfrastructureError(
            f"could not download {repo} from Hugging Face ({cause}); "
            "check the network, or choose another --model, such as local:FILE.gguf or openai:NAME"
        ) from None
    _note(name).parent.mkdir(parents=True, exist_ok=True)
    _note(name).write_text(str(first))
    return first


def pick_files(files: Iterable[str], repo: str, quantisation: str = "") -> list[str]:
    """One model's file, or all its parts in order."""
    models: dict[str, list[str]] = {}
    for file in sorted(files):
        if file.endswith(".gguf") and "mmproj" not in file.lower():
            models.setdefault(_PART.sub("", file), []).append(file)
    if not models:
        raise InputError(f"--model: {repo} holds no GGUF file; such repositories usually have names ending in -GGUF")
    for wanted in [quantisation.lower()] if quantisation else _PREFERRED:
        if matching := [name for name in models if wanted in name.lower()]:
            whole = min(matching, key=len)
            return [whole] if whole in models[whole] else models[whole]
    if len(models) == 1 and not quantisation:
        return next(iter(models.values()))
    raise InputError(f"--model: write local:{repo}:QUANTISATION to choose among {', '.join(models)}")


def _note(name: str) -> Path:
    return cache_dir() / "models" / digest(name)
