"""Test a suspicion by changing the line: a fault is likelier where a small edit mends failures and breaks nothing."""

import time
from collections.abc import Iterable, Mapping
from itertools import chain, islice
from typing import NamedTuple

from gatewright.checks.trace.observe import Run
from gatewright.checks.trace.rank import Line
from gatewright.hdl.editing.catalogue import SmallEdit
from gatewright.hdl.editing.repair_order import by_line, is_blunt, likeliest, narrowed
from gatewright.hdl.editing.splice import splice

MENDS = 0.9  # the least gain of an edit with which the failure goes away

_MOST_TRIES, _FEWEST_TRIES, _BATCH = 400, 32, 16
_RIVAL_TRIES = 32  # after one has mended it, since a slip can often be made up for on another line
_MOST_TERMS = 32
_BUDGET = 9_000_000  # changes of value that all the tries may cost
_PER_CHARACTER = 4  # of the design, for compiling it
_BLUNT = 0.6  # of its gain


class Tried(NamedTuple):
    gain: float
    edit: SmallEdit


def experiment(run: Run, lines: Mapping[int, Line], terms: Iterable[SmallEdit], deadline: float) -> dict[int, Tried]:
    """The best edit that was tried on each line. The longer the run, the fewer are tried."""
    text = run.design.text
    left = min(_MOST_TRIES, _BUDGET // (run.cost + _PER_CHARACTER * len(text)))
    best: dict[int, Tried] = {}
    if run.retry is None or left < _FEWEST_TRIES:
        return best
    highest = max((each.score for each in lines.values()), default=0) or 1
    suspicion = by_line(text, {number: each.score / highest for number, each in lines.items()})
    edits = (narrowed(edit) for _, edit in likeliest({0: text}, lambda _, edit: suspicion(edit)))
    terms = islice(terms, _MOST_TERMS)
    turns = chain.from_iterable(iter(lambda: [*islice(edits, 3), *islice(terms, 1)], []))
    waiting = (each for each in turns if each.line not in best or best[each.line].gain < MENDS)
    while (batch := list(islice(waiting, min(left, _BATCH)))) and time.monotonic() < deadline:
        left -= len(batch)
        for edit, gain in zip(batch, run.retry([splice(text, [each.edit]) for each in batch]), strict=True):
            tried = Tried(gain * (_BLUNT if is_blunt(edit) else 1), edit)
            if edit.line not in best or tried.gain > best[edit.line].gain:
                best[edit.line] = tried
            left = min(left, _RIVAL_TRIES) if tried.gain >= MENDS else left
    return best
