"""Test a suspicion by changing the line: a fault is likelier where a small edit mends failures and breaks nothing."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import NamedTuple

from gatewright.checks.trace.observe import Run
from gatewright.checks.trace.rank import Line
from gatewright.hdl.editing.catalogue import SmallEdit, small_edits
from gatewright.hdl.editing.mistakes import RULES
from gatewright.hdl.editing.repair_blocks import branches, timing
from gatewright.hdl.editing.repair_rules import offsets

_RULES = (*RULES, offsets, timing, branches)
_MOST_TRIES, _MOST_LINES, _BATCH = 96, 24, 16
_BUDGET = 1_500_000  # changes of value that all the tries may cost
_PER_CHARACTER = 2  # of the design, for compiling it
_NEXT_EDIT = 0.88  # the worth of each further edit to one line


class Tried(NamedTuple):
    gain: float
    edit: SmallEdit


def experiment(run: Run, lines: Mapping[int, Line], terms: Iterable[SmallEdit], deadline: float) -> dict[int, Tried]:
    """The best edit that was tried on each line. The longer the run, the fewer are tried."""
    text = run.design.text
    tries = min(_MOST_TRIES, _BUDGET // (run.cost + _PER_CHARACTER * len(text)))
    best: dict[int, Tried] = {}
    if run.retry is None or tries < _BATCH // 2:
        return best
    edits, terms = _promising(text, lines), iter(terms)
    turns = iter(lambda: [*islice(edits, 3), *islice(terms, 1)], [])
    waiting = islice(chain.from_iterable(turns), tries)
    while (batch := list(islice(waiting, _BATCH))) and time.monotonic() < deadline:
        for edit, gain in zip(batch, run.retry([each.apply(text) for each in batch]), strict=True):
            if edit.line not in best or gain > best[edit.line].gain:
                best[edit.line] = Tried(gain, edit)
        if any(each.gain == 1 for each in best.values()):
            break
    return best


def _promising(text: str, lines: Mapping[int, Line]) -> Iterator[SmallEdit]:
    leading = dict(islice(lines.items(), _MOST_LINES))
    edits = [each for each in small_edits(text, leading, _RULES) if each.line in leading]
    worth, counts = {}, Counter[int]()
    for edit in sorted(edits, key=lambda each: -_suspicion(each, leading[each.line])):
        worth[edit] = leading[edit.line].score * _NEXT_EDIT ** counts[edit.line]
        counts[edit.line] += 1
    return iter(sorted(worth, key=lambda edit: -worth[edit]))


def _suspicion(edit: SmallEdit, line: Line) -> float:
    """That of the smallest expression around it."""
    around = [span for span in line.sites if span[0] <= edit.start and edit.end <= span[1] + 1]
    return line.sites[min(around, key=lambda span: span[1] - span[0])] if around else 0
