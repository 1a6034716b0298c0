"""`replies.jsonl`: a run's replies as a file, and the back end that plays them again."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import DecodeError, json

from gatewright.core.errors import BudgetError, InputError
from gatewright.core.record import Record, replace
from gatewright.core.source import read_source
from gatewright.models.exchange import Backend, Reply, Request

FILE_NAME = "replies.jsonl"
FORMAT, FORMAT_VERSION = "gatewright-replies", 1


class _Heading(Record, frozen=True):
    format: str
    version: int


def write_recording(replies: Iterable[Reply]) -> str:
    ordered = sorted(replies, key=lambda reply: (reply.position, reply.role))
    return json.Encoder().encode_lines([_Heading(FORMAT, FORMAT_VERSION), *ordered]).decode()


def read_recording(path: Path) -> list[Reply]:
    (_, first), *lines = [entry for entry in enumerate(read_source(path).text.split("\n"), 1) if entry[1].strip()]
    try:
        heading = json.decode(first, type=_Heading)
    except DecodeError:
        heading = None
    if heading is None or heading.format != FORMAT:
        raise InputError(f"{path}: not a recording; name the {FILE_NAME} from a run's folder")
    if heading.version > FORMAT_VERSION:
        raise InputError(f"{path}: recorded by a newer Gatewright (format {heading.version}); upgrade to play it")
    replies = []
    for number, line in lines:
        try:
            replies.append(json.decode(line, type=Reply))
        except DecodeError as error:
            raise InputError(f"{path}:{number}: not a recorded reply ({error})") from None
    return replies


class Replay(Backend):
    def __init__(self, path: Path) -> None:
        self._replies = {(reply.role, reply.position): reply for reply in read_recording(path)}

    async def answer(self, request: Request, most_tokens: int) -> Reply:
        if reply := self._replies.get((request.role, request.position)):
            return replace(reply, cost=None, recorded=True)
        raise BudgetError(f"the recording has no reply for the {request.role} at {request.position}")
