"""What `--model` names, and the keys that go with it."""

import os
import shlex
import shutil
from pathlib import Path
from urllib.parse import urlsplit

from gatewright.core.errors import InputError
from gatewright.core.extra import require_extra
from gatewright.core.record import Record
from gatewright.core.settings import Settings

KEY_VARIABLES = {
    "openai": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY",),
    "google": ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
}
FORMS = "local[:REPO], hf:FOLDER, openai:NAME, anthropic:NAME, google:NAME, 'command:PROGRAM ARGS', replay:FILE or none"
DEFAULT_LOCAL = "ggml-org/gpt-oss-20b-GGUF"
DEFAULT_LOCAL_NEEDS = "a 12 GB download and 16 GB of memory"

_KINDS = ("local", "hf", "command", "replay", *KEY_VARIABLES)


class Choice(Record, frozen=True):
    kind: str
    argument: str = ""

    @property
    def name(self) -> str:
        """Safe to show and to store: a command's arguments may hold a key."""
        return f"{self.kind}:{Path(self.argv[0]).name if self.kind == 'command' else self.argument}"

    @property
    def argv(self) -> list[str]:
        try:
            program, *arguments = shlex.split(self.argument)
        except ValueError as error:
            raise InputError(f"--model command: {str(error).lower()}") from None
        return [os.path.expanduser(program), *arguments]  # noqa: PTH111  (Path would drop a leading ./)

    @property
    def key(self) -> str | None:
        return next(filter(None, (os.getenv(name, "").strip() for name in KEY_VARIABLES[self.kind])), None)

    @property
    def file(self) -> Path | None:
        """The recording or the weights, if a file was named."""
        named = self.kind == "replay" or (self.kind == "local" and self.argument.lower().endswith(".gguf"))
        return Path(self.argument).expanduser() if named else None


def choose(settings: Settings) -> Choice:
    """Raises `InputError` for all that can be seen to be wrong without contacting anything."""
    kind, _, argument = (part.strip() for part in settings.model.partition(":"))
    if kind == "none" and not argument:
        return Choice(kind)
    if kind not in _KINDS and os.path.isfile(Path(settings.model, "adapter_config.json")):  # noqa: PTH113  (it never raises)
        kind, argument = "hf", settings.model
    if kind == "local":
        argument = argument or DEFAULT_LOCAL
    if kind not in _KINDS or not argument:
        raise InputError(f"--model '{kind}' is not one of {FORMS}")
    choice = Choice(kind, argument)
    if kind == "command" and not shutil.which(choice.argv[0]):
        raise InputError(f"--model: there is no program '{choice.argv[0]}', or it is not executable")
    if choice.file and not choice.file.is_file():
        raise InputError(f"{argument}: no such file, named by --model")
    if kind == "hf":
        require_extra("learn", "torch", "transformers", "peft")
    if kind in ("local", "hf") and settings.base_url:
        raise InputError("--base-url needs the name of the model that is served there: add --model openai:NAME")
    if kind in KEY_VARIABLES:
        if settings.base_url:
            _check_url(settings.base_url)
        elif not choice.key:
            raise InputError(f"{choice.name} needs a key: set {KEY_VARIABLES[kind][0]}")
    return choice


def require_model(settings: Settings) -> Choice:
    if (choice := choose(settings)).kind == "none":
        raise InputError("this command needs a model, but --model is none; choose one, such as local or openai:NAME")
    return choice


def redact(text: str) -> str:
    """Servers and programs echo keys, above all in their errors."""
    for name, value in os.environ.items():
        if name.upper().endswith(("_KEY", "_TOKEN", "_SECRET", "PASSWORD")) and len(value.strip()) >= 8:
            text = text.replace(value.strip(), "REDACTED")
    return text


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError("--base-url must be an address such as http://localhost:11434/v1")
