"""Reword advice that names a command-line option for a caller, who has only arguments and the project's file."""

import re

from gatewright.core.project import CONTRACT_KEYS, FILE_NAME
from gatewright.server.calls import Call

_OPTION = re.compile(r"(?<![^\s(])--([a-z][a-z-]*)(?![^\s,;:)])")
_KEYS = CONTRACT_KEYS | {"simulator", "tool_timeout", "proof_timeout", "tool_memory"}
_RENAMED = {"pass": "passes", "fail": "fails", "plusarg": "plusargs"}
_PHRASES = {
    "files, or a file list with -f": "files, or a file list, in `files`",
    "gatewright equiv DESIGN REFERENCE": "`files` and `reference`",
    "gatewright grade FILES --testbench FILE": "`files` and `testbench`",
    ", or --wave with --signal": "",
    ", and --model is none": "",
}


def for_caller(text: str, call: Call) -> str:
    def reword(option: re.Match[str]) -> str:
        name = _RENAMED.get(option[1], option[1].replace("-", "_"))
        if name in call.__struct_fields__:
            return f"`{name}`"
        return f"{FILE_NAME}'s `{name}`" if name in _KEYS else option[0]

    for phrase, instead in _PHRASES.items():
        text = text.replace(phrase, instead)
    return _OPTION.sub(reword, text)
