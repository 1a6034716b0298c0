"""The file in which a team accepts survivors, each with its reason."""

from collections.abc import Iterable

import msgspec

from gatewright.checks.grade.sample import Name
from gatewright.core.errors import InputError
from gatewright.core.record import Record
from gatewright.core.source import StrPath, read_source


class Waiver(Name, frozen=True, kw_only=True, forbid_unknown_fields=True):
    reason: str


class _File(Record, frozen=True, forbid_unknown_fields=True):
    waive: tuple[Waiver, ...] = ()


def read_waivers(path: StrPath) -> dict[str, Waiver]:
    """By the id of the mutant that each names."""
    try:
        waivers = msgspec.toml.decode(read_source(path, may_be_empty=True).text, type=_File).waive
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: {str(error).replace('`$.', '`')}") from None
    if bare := next((each for each in waivers if not each.reason.strip()), None):
        raise InputError(f"{path}: the waiver of `{bare.after}` needs a reason")
    return {each.id: each for each in waivers}


def draft_waivers(names: Iterable[Name]) -> str:
    """Entries to copy into a waiver file. A JSON value is a TOML value."""
    entries = ({**msgspec.structs.asdict(name), "reason": ""} for name in names)
    return "\n".join(
        "[[waive]]\n" + "".join(f"{key} = {msgspec.json.encode(value).decode()}\n" for key, value in entry.items())
        for entry in entries
    )
