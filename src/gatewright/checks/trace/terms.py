"""Find the term that a condition may lack: a signal that was one way behind wrong values and the other behind right."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from gatewright.checks.trace.events import Event, Kind, Site, Variable, reads
from gatewright.checks.trace.history import History
from gatewright.checks.trace.observe import Sample
from gatewright.checks.trace.slices import Slice, blamed
from gatewright.hdl.editing.catalogue import Family, SmallEdit
from gatewright.hdl.editing.scope import is_reset

_LIKELY = 0.3  # the least weight of an event that is looked at
_MOST_EXAMPLES, _MOST_FLAGS, _PER_LINE = 40, 64, 3
_LOOP_WORK = 300

_Test = tuple[Site, int]  # an expression of one bit, and its value


class Lack(NamedTuple):
    signal: str
    edit: SmallEdit


def missing_terms(history: History, slices: Sequence[Slice], right: Mapping[Event, float]) -> Iterator[Lack]:
    """Edits that would turn the expression's value round in the failures and seldom elsewhere. Best first."""
    design = history.design
    flags: dict[str, list[Variable]] = defaultdict(list)
    clocked = {each: None for processes in design.writers.values() for each in processes if each.is_clocked}
    clocks = {_name(each) for process in clocked for each in design.reads(process.control) if not is_reset(_name(each))}
    for variable in (each for each in dict.fromkeys((*design.inputs, *design.writers)) if _name(each) not in clocks):
        if variable.width == 1 and variable.track and len(own := flags[_scope(variable)]) < _MOST_FLAGS:
            own.append(variable)

    @cache
    def levels(scope: str, time: int) -> dict[str, int]:
        return {_name(each): each.track.at(time)[0] for each in flags[scope] if each.track}

    failing: dict[_Test, list[dict[Event, float]]] = defaultdict(lambda: [{} for _ in slices])
    for index, found in enumerate(slices):
        for event, reached in found.items():
            if reached.weight > _LIKELY and (test := _test(event)) and len(failing[test][index]) < _MOST_EXAMPLES:
                failing[test][index][event] = reached.weight
    passing: dict[_Test, list[Event]] = defaultdict(list)
    for event, trust in right.items():
        if trust > _LIKELY and (test := _test(event)) in failing and test and len(passing[test]) < _MOST_EXAMPLES:
            passing[test].append(event)

    ideas = []
    for test, groups in failing.items():
        wrong = [[levels(*at) for event in group if (at := _moment(event))] for group in groups]
        fine = [levels(*at) for event in passing[test] if (at := _moment(event))]
        for event, weight in list(groups[0].items())[:8]:
            at = _moment(event)
            for name, level in levels(*at).items() if at else ():
                support = sum(any(each.get(name) == level for each in group) for group in wrong) / len(wrong)
                apart = (sum(each.get(name) != level for each in fine) + 0.5) / (len(fine) + 1)
                ideas.append((weight * support * apart**3, test, name, level, at))
    ideas.sort(key=lambda idea: (-idea[0], idea[1][0].start - idea[1][0].end))  # of equals, the whole condition
    offered: dict[int, set[str]] = defaultdict(set)
    for _, (site, value), name, level, at in ideas:
        assert at
        if name in offered[site.line] or len(offered[site.line]) == _PER_LINE:
            continue
        flag = next(each for each in flags[at[0]] if _name(each) == name)
        if any(each.site == site for each in blamed(history, [Sample(flag, 1, at[1])], _LOOP_WORK, since=at[1])):
            continue  # it would close a combinational loop
        offered[site.line].add(name)
        before = design.text[site.start : site.end]
        term = f"{'&&' if value else '||'} {'!' * (level == value)}{name}"
        after = f"({before} {term})" if before.isidentifier() else f"(({' '.join(before.split())}) {term})"
        yield Lack(name, SmallEdit(Family.CONDITION, "", site.start, site.end, site.line, before, after))


def _test(event: Event) -> _Test | None:
    is_test = event.kind is Kind.VALUE and event.width == 1 and not event.unknown and event.operands
    return (event.site, event.bits) if is_test and event.site else None


def _moment(event: Event) -> tuple[str, int] | None:
    """The scope and the tick in which it read its signals."""
    read = next(reads(event), None)
    return (_scope(read.place.variable), read.time) if read and read.place else None


def _scope(variable: Variable) -> str:
    return variable.name.rpartition(".")[0]


def _name(variable: Variable) -> str:
    return variable.name.rpartition(".")[2]
