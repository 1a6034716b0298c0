"""Specifications with a testbench each, which show the test writer what a good test looks like."""

import re
from collections.abc import Sequence
from pathlib import Path

from gatewright.core.errors import InputError
from gatewright.core.record import Record
from gatewright.core.source import Paths, as_paths, read_source
from gatewright.guidance.retrieval import most_relevant

_OWN = Path(__file__).with_name("testbenches")
_LAYOUT = re.compile(r"(.*\S)\s*^```\w*\n(.*?)^```\s*", re.DOTALL | re.MULTILINE)


class Exemplar(Record, frozen=True):
    name: str
    spec: str
    testbench: str


def read_exemplars(folders: Paths = ()) -> list[Exemplar]:
    """The user's, then our own. Each is a Markdown file: a specification, and last its testbench in a fenced block."""
    found = []
    for folder in (*as_paths(folders), _OWN):
        if not (files := sorted(folder.glob("*.md"))):
            raise InputError(f"{folder}: expected a folder of .md files, each a specification and then its testbench")
        for file in files:
            if not (parts := _LAYOUT.fullmatch(read_source(file).text)):
                raise InputError(f"{file}: expected a specification, and at the end its testbench in a fenced block")
            found.append(Exemplar(str(file), parts[1], parts[2]))
    return found


def closest(spec: str, exemplars: Sequence[Exemplar], count: int) -> list[Exemplar]:
    return [exemplars[at] for at in most_relevant(spec, [each.spec for each in exemplars], count)]
