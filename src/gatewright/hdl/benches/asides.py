"""Prints that speak of errors without reporting one: a heading, a tally, or praise for a test of errors."""

from collections.abc import Iterator
from typing import NamedTuple

from pyslang.syntax import SyntaxKind

from gatewright.core.record import Record
from gatewright.hdl.benches.conditions import WAITS, awaited, target
from gatewright.hdl.benches.processes import Calls
from gatewright.hdl.benches.reports import (
    ENDINGS,
    FAULT,
    LOOPS,
    callee,
    guard_of,
    is_excused_praise,
    meanings_of,
    strings_of,
)
from gatewright.hdl.benches.study import Study, routine_of
from gatewright.hdl.benches.wording import Meaning, labels_a_number, tells_bad_news
from gatewright.hdl.influence import Names, conditions, reached
from gatewright.hdl.syntax import SUBROUTINES, Node, ancestors, find, names_in, span, subroutine_name, tokens_of

_GRAVE = frozenset({Meaning.FAILURE, Meaning.WORRY, Meaning.TIMEOUT})
_JUMPS = (SyntaxKind.DisableStatement, SyntaxKind.ReturnStatement, SyntaxKind.JumpStatement)
_STORES = frozenset({"$sformat", "$swrite", "push_back", "push_front"})
_STRAIGHT = (SyntaxKind.SequentialBlockStatement, SyntaxKind.TimingControlStatement, SyntaxKind.ForLoopStatement)


class Aside(Record, frozen=True):
    """It is one if the design has no say in `reads`, and, for a heading, if `drives` has one of the design's inputs."""

    reads: Names = frozenset()  # what it prints, and what decides whether it does
    drives: Names | None = None  # what is assigned after it
    tally: bool = False  # then only a line that labels a 0 is set aside


def find_asides(study: Study, counts: Names) -> Iterator[tuple[Node, Aside]]:
    """The `counts` are followed by probes, so the words in which they are printed need not be understood."""
    text, setting, verdicts = study.text, _Setting(study), _holding_bad_news(study)
    banners = [name for name, body in study.routines.items() if _only_prints(text, body)]
    for node in (each for name in ("$display", *banners) for each in study.calls[name]):
        if names_in(text, node) & verdicts:
            continue
        if is_excused_praise(text, node):
            yield node, Aside()
        elif _only_tallies(text, node, counts):
            yield node, Aside(frozenset(name for test in conditions(node) for name in names_in(text, test)), tally=True)
        elif _may_be_a_heading(text, node) and _is_straight(node):
            reads, drives = setting.deciding(node), setting.around(node).drives
            if drives and reads is not None and not reads & verdicts:
                yield node, Aside(reads | names_in(text, node), drives)


def _holding_bad_news(study: Study) -> Names:
    """The variables and functions that may hold a word such as "FAIL", which a print of theirs would pass on."""
    text, found = study.text, set[str]()
    for literal in find(study.root, SyntaxKind.StringLiteralExpression):
        owners = (up for up in ancestors(literal) if up.kind.name.endswith(("Statement", "Declarator")))
        if (owner := next(owners, None)) is None:
            continue
        if owner.kind == SyntaxKind.Declarator:
            names = {owner.name.valueText}
        elif owner.kind == SyntaxKind.ReturnStatement:
            names = {subroutine_name(routine_of(owner))}
        elif owner.kind != SyntaxKind.ExpressionStatement:
            continue
        elif name := target(text, owner):
            names = {name}
        else:
            names = set(names_in(text, owner)) if callee(text, owner) in _STORES else set()
        chosen = not _is_straight(owner) or literal.parent.kind == SyntaxKind.ConditionalExpression
        if names and meanings_of(text, literal) & _GRAVE and (chosen or tells_bad_news(strings_of(text, literal)[0])):
            found |= names
    return reached(study.copies, frozenset(found))


def _only_prints(text: str, routine: Node) -> bool:
    statements = find(routine, SyntaxKind.ExpressionStatement)
    return bool(statements) and all(
        callee(text, each) == "$display" and _is_straight(each) and not meanings_of(text, each) & _GRAVE
        for each in statements
    )


def _only_tallies(text: str, node: Node, counts: Names) -> bool:
    shown = set(filter(FAULT.search, names_in(text, node)))
    understood = Meaning.CLEAN_TALLY in meanings_of(text, node)
    plain = bool(shown) and shown <= counts and not understood and _is_straight(node)
    return plain and labels_a_number(" ".join(strings_of(text, node)))


def _may_be_a_heading(text: str, node: Node) -> bool:
    meanings, said = meanings_of(text, node), " ".join(strings_of(text, node))
    computed = find(node, SyntaxKind.ConditionalExpression) or any(map(FAULT.search, names_in(text, node)))
    grave = Meaning.CLEAN_TALLY not in meanings and (meanings & _GRAVE or "%s" in said or "%0s" in said)
    return bool(grave) and not computed and not tells_bad_news(said)


def _is_straight(node: Node) -> bool:
    return all(up.kind in _STRAIGHT for up in ancestors(node) if up.kind.name.endswith("Statement"))


class _Around(NamedTuple):
    awaited: Names = frozenset()  # by the statement before
    drives: Names = frozenset()  # assigned later in the block


class _Routine(NamedTuple):
    jumps: list[Node]
    gates: list[tuple[int, Names]]  # where a good run may stop for good, and the names that decide whether it does
    idle: range  # the offsets at which it has waited and done nothing else, as a watchdog has when it speaks


class _Setting:
    """What surrounds a statement. Each block and routine is read once, since one may hold thousands of headings."""

    def __init__(self, study: Study) -> None:
        self._study, self._text = study, study.text
        self._around: dict[tuple[int, int], _Around] = {}
        self._routines: dict[tuple[int, int], _Routine] = {}
        self._assigns: dict[str, Names] = {}
        self._ending = Calls(study.text, study.root, lambda _, name: name in ENDINGS)

    def deciding(self, node: Node, inside: Names = frozenset()) -> Names | None:
        """The names that decide whether it runs, through all the calls that lead to it. None if that is not plain."""
        text, routine, tests = self._text, routine_of(node), conditions(node)
        jumps, gates, idle = self._read(routine)
        forked = any(up.kind == SyntaxKind.ParallelBlockStatement for up in ancestors(node))
        by_name = any(find(test, SyntaxKind.StringLiteralExpression) for test in tests)  # as a named test is chosen
        varying = not by_name and any(name in self._study.writes for test in tests for name in names_in(text, test))
        if (
            forked
            or varying
            or not (by_name or _is_straight(node))
            or any(_may_skip(text, jump, node) for jump in jumps)
        ):
            return None
        names = self.around(node).awaited.union(*(names_in(text, test) for test in tests))
        names = names.union(*(deciding for at, deciding in gates if at <= span(node)[0]))
        if routine.kind not in SUBROUTINES:
            return names if routine.kind == SyntaxKind.InitialBlock and span(node)[0] not in idle else None
        own = subroutine_name(routine)
        for call in self._study.calls[own]:
            if own in inside or (more := self.deciding(call, inside | {own})) is None:
                return None
            names |= more | (names_in(text, call) - {own} if names_in(text, node) else set())
        return names

    def around(self, node: Node) -> _Around:
        while node.parent.kind == SyntaxKind.TimingControlStatement:
            node = node.parent
        if span(node) not in self._around and node.parent.kind in (SyntaxKind.SequentialBlockStatement, *SUBROUTINES):
            items, later = list(node.parent.items), frozenset[str]()
            for at in reversed(range(len(items))):
                waits = awaited(self._text, items[at - 1]) if at else frozenset()
                self._around[span(items[at])] = _Around(waits, later)
                later |= self._assigned(items[at])
        return self._around.get(span(node), _Around())

    def _assigned(self, node: Node) -> Names:
        names = set()
        for statement in find(node, SyntaxKind.ExpressionStatement):
            if name := target(self._text, statement):
                names.add(name)
            elif (task := callee(self._text, statement)) in self._study.routines:
                if task not in self._assigns:
                    self._assigns[task] = frozenset()  # for a task that calls itself
                    self._assigns[task] = self._assigned(self._study.routines[task])
                names |= self._assigns[task]
        return frozenset(names)

    def _read(self, routine: Node) -> _Routine:
        if span(routine) not in self._routines:
            text, end = self._text, span(routine)[1]
            statements = find(routine, SyntaxKind.ExpressionStatement)
            acts = (span(each)[0] + 1 for each in statements if not callee(text, each).startswith("$"))
            waits = (token.start for token in tokens_of(text, routine) if token.text in ("#", "@", "wait"))
            gates = [gate for gate in self._gates(routine) if gate[1]]
            idle = range(next(waits, end), next(acts, end))
            self._routines[span(routine)] = _Routine(find(routine, *_JUMPS), gates, idle)
        return self._routines[span(routine)]

    def _gates(self, routine: Node) -> Iterator[tuple[int, Names]]:
        """A quiet `$finish`, and each wait of a process that has none, as the run may end while it waits."""
        text, kinds = self._text, (SyntaxKind.ExpressionStatement, *WAITS)
        is_beside = routine.kind == SyntaxKind.InitialBlock and not self._ending.within(routine)
        for node in find(routine, *kinds) if is_beside else self._ending.within(routine):
            parts = self._study.with_tasks(node)
            if is_beside:
                yield span(node)[0], frozenset(name for part in parts for name in awaited(text, part))
            elif (branch := guard_of(node)[1]) is None or not meanings_of(text, branch) & _GRAVE:
                tests = (test for part in parts for each in self._ending.within(part) for test in conditions(each))
                yield span(node)[0], frozenset(name for test in tests for name in names_in(text, test))


def _may_skip(text: str, jump: Node, node: Node) -> bool:
    around = list(ancestors(node))
    if span(jump)[0] > span(node)[0] or jump.kind == SyntaxKind.ReturnStatement:
        return span(jump)[0] < span(node)[0]
    if jump.kind == SyntaxKind.JumpStatement:
        return any(up.kind in LOOPS for up in around)
    heads = (token.name for up in around for token in tokens_of(text, up)[:4])  # where a block's name stands
    return not names_in(text, jump).isdisjoint(heads)
