"""Whether the configured model can be asked, judged without contacting anything."""

from gatewright.core.errors import InputError
from gatewright.core.settings import Settings
from gatewright.models.choice import DEFAULT_LOCAL, DEFAULT_LOCAL_NEEDS, Choice, choose
from gatewright.models.recording import read_recording
from gatewright.models.weights import downloaded


def readiness(settings: Settings) -> tuple[bool, str]:
    """Whether the user need do nothing more, and one line on the model's state or on how to mend it."""
    try:
        return True, _state(choose(settings), settings)
    except InputError as error:
        return False, str(error)


def _state(choice: Choice, settings: Settings) -> str:
    match choice.kind:
        case "none":
            return "none: tools only"
        case "command":
            return f"{choice.name}: the program was found"
        case "replay":
            assert choice.file
            return f"{choice.name}: {len(read_recording(choice.file))} recorded replies"
        case "hf":
            return f"{choice.name}: its libraries are installed; it is loaded on first use"
        case "local" if choice.file or downloaded(choice.argument):
            return f"{choice.name}: the weights are on this machine"
        case "local":
            needs = f" ({DEFAULT_LOCAL_NEEDS})" if choice.argument == DEFAULT_LOCAL else ""
            return f"{choice.name}: fetched from Hugging Face on first use{needs}; --model chooses another"
    where = " at --base-url" if settings.base_url else ""
    return f"{choice.name}{where}: {'a' if choice.key else 'no'} key is set; nothing was contacted"
