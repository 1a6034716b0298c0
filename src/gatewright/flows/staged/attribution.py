"""Blame each miss on a testbench's stimulus or its checker, by running the fault with each of them swapped."""

import time
from collections.abc import Sequence
from copy import copy
from enum import StrEnum

from pyslang.syntax import SyntaxKind

from gatewright.checks.checker import Checker
from gatewright.checks.grade.exposure import Exposure, sightings_of
from gatewright.checks.grade.sample import Mutant
from gatewright.core.contract import Contract, InputRules
from gatewright.core.errors import BudgetError
from gatewright.core.record import Record, replace
from gatewright.core.source import Source
from gatewright.flows.grading.grader import Grader
from gatewright.flows.grading.mutants import Fate, edits_of, in_groups, sound
from gatewright.flows.staged.ladder import Ladder
from gatewright.hdl.benches.stimulus_swap import with_random_stimulus
from gatewright.hdl.editing.scope import is_reset
from gatewright.hdl.syntax import find, names_in, parse
from gatewright.hdl.unit import DESIGN, TESTBENCH

_SECONDS = 20  # under other stimulus, a testbench may wait for ever


class Weakness(StrEnum):
    STIMULUS = "stimulus"
    CHECKER = "checker"
    BOTH = "both"


class Cells(Record, frozen=True):
    """Whether one stimulus shows a fault. A cell is a pair of runs, with and without it; None is no verdict."""

    own_checker: bool | None = None
    ideal_checker: bool | None = None  # every output, compared with the clean design's


class Attribution(Record, frozen=True):
    fault: str
    weak: Weakness | None
    own_stimulus: Cells
    random_stimulus: Cells


def attribute(
    checker: Checker, contract: Contract, design: Sequence[Source], missed: Sequence[Mutant]
) -> list[Attribution]:
    """For faults that the contract's testbench misses."""
    grader = Ladder(checker, contract, design).grader if missed else None
    own = _cells(checker, grader, missed)
    hidden = [each for each in missed if own.get(each, Cells()).ideal_checker is False]
    swapped = _swapped(checker, contract, design, grader, hidden) if grader and hidden else {}
    rows = ((each.name.id, own.get(each, Cells()), swapped.get(each, Cells())) for each in missed)
    return [Attribution(name, _weakness(*cells), *cells) for name, *cells in rows]


def _weakness(own: Cells, swapped: Cells) -> Weakness | None:
    if own.ideal_checker is None or own.own_checker is not False:
        return None
    if own.ideal_checker:
        return Weakness.CHECKER
    return Weakness.BOTH if swapped == Cells(own_checker=False, ideal_checker=True) else Weakness.STIMULUS


def _swapped(
    checker: Checker, contract: Contract, design: Sequence[Source], grader: Grader, faults: Sequence[Mutant]
) -> dict[Mutant, Cells]:
    """Random inputs would break a contract's rules, and a fault seen on illegal inputs says nothing."""
    rules = contract.inputs
    if rules != InputRules(rules.clocks, rules.resets):
        return {}
    text = grader.units[DESIGN].code.text
    tree = parse(text)
    edges = [each for each in find(tree.root, SyntaxKind.SignalEventExpression) if each.edge]
    kept = {*rules.clocks, *(each.name for each in rules.resets), *filter(is_reset, names_in(text, tree.root))}
    kept.update(name for each in edges for name in names_in(text, each))
    testbench = Source("random_stimulus.sv", with_random_stimulus(grader.units[TESTBENCH].code.text, text, kept))
    brief = Checker(copy(checker.run))
    brief.run.deadline = min(brief.run.deadline, time.time() + _SECONDS)
    try:
        return _cells(brief, Ladder(brief, replace(contract, testbench=(testbench,)), design).grader, faults)
    except BudgetError:
        return {}


def _cells(checker: Checker, grader: Grader | None, faults: Sequence[Mutant]) -> dict[Mutant, Cells]:
    """A checker that expects fixed values fails the clean design under other stimulus, and gives no verdict."""
    if grader is None or grader.objection(faults, seeds=1) or grader.findings is None:
        return {}
    checks = [Exposure(grader.bench, edits_of(group)) for group in in_groups(faults)]
    sightings = (
        x for check, found in zip(checks, checker.many(checks), strict=True) for x in sightings_of(check, sound(found))
    )
    return {
        each.mutant: Cells(
            {Fate.KILLED: True, Fate.SURVIVED: False}.get(each.fate),
            seen.difference is not None if seen and seen.outcome.ending else None,
        )
        for each, seen in zip(grader.simulate(faults), sightings, strict=True)
    }
