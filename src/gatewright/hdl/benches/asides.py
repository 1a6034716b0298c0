"""Prints that speak of errors without reporting one: a heading, a tally, or praise for a test of errors."""

from collections.abc import Iterator

from pyslang.syntax import SyntaxKind

from gatewright.core.record import Record
from gatewright.hdl.benches.conditions import awaited, target
from gatewright.hdl.benches.reports import FAULT, LOOPS, callee, is_excused_praise, meanings_of, strings_of
from gatewright.hdl.benches.study import Study, routine_of
from gatewright.hdl.benches.wording import Meaning, labels_a_number, tells_bad_news
from gatewright.hdl.influence import Names, conditions
from gatewright.hdl.syntax import SUBROUTINES, Node, ancestors, find, names_in, span, subroutine_name, tokens_of

_GRAVE = frozenset({Meaning.FAILURE, Meaning.WORRY, Meaning.TIMEOUT})
_JUMPS = (SyntaxKind.DisableStatement, SyntaxKind.ReturnStatement, SyntaxKind.JumpStatement)
_STRAIGHT = (SyntaxKind.SequentialBlockStatement, SyntaxKind.TimingControlStatement, SyntaxKind.ForLoopStatement)


class Aside(Record, frozen=True):
    """It is one if the design has no say in `reads`, and, for a heading, if `drives` has one of the design's inputs."""

    reads: Names = frozenset()  # what it prints, and what decides whether it does
    drives: Names | None = None  # what is assigned after it


def find_asides(study: Study, counts: Names) -> Iterator[tuple[Node, Aside]]:
    """The `counts` are followed by probes, so the words in which they are printed need not be understood."""
    text = study.text
    banners = [name for name, body in study.routines.items() if _only_prints(text, body)]
    for node in (each for name in ("$display", *banners) for each in study.calls[name]):
        if is_excused_praise(text, node) or _only_tallies(text, node, counts):
            yield node, Aside()
        elif _may_be_a_heading(text, node) and (reads := _deciding(study, node, frozenset())) is not None:
            later = _siblings(node)[1]
            drives = frozenset(name for each in later for name in _assigned(study, each, frozenset()))
            if drives and _is_straight(node):
                yield node, Aside(reads | names_in(text, node), drives)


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


def _deciding(study: Study, node: Node, inside: Names) -> Names | None:
    """The names that decide whether it runs, through all the calls that lead to it. None if that is not plain."""
    text, routine = study.text, routine_of(node)
    forked = any(up.kind == SyntaxKind.ParallelBlockStatement for up in ancestors(node))
    chosen = any(find(part, SyntaxKind.StringLiteralExpression) for part in conditions(node))  # a test, by its name
    if (
        forked
        or not (chosen or _is_straight(node))
        or any(_may_skip(text, jump, node) for jump in find(routine, *_JUMPS))
    ):
        return None
    names = {name for part in conditions(node) for name in names_in(text, part)}
    names.update(name for each in _siblings(node)[0][-1:] for name in awaited(text, each))
    if routine.kind not in SUBROUTINES:
        return (
            frozenset(names)
            if routine.kind == SyntaxKind.InitialBlock and not _only_waited(text, routine, node)
            else None
        )
    if (own := subroutine_name(routine)) in inside:
        return None
    for call in study.calls[own]:
        if (more := _deciding(study, call, inside | {own})) is None:
            return None
        names |= more | (names_in(text, call) - {own} if names_in(text, node) else set())
    return frozenset(names)


def _may_skip(text: str, jump: Node, node: Node) -> bool:
    around = list(ancestors(node))
    if span(jump)[0] > span(node)[0] or jump.kind == SyntaxKind.ReturnStatement:
        return span(jump)[0] < span(node)[0]
    if jump.kind == SyntaxKind.JumpStatement:
        return any(up.kind in LOOPS for up in around)
    heads = (token.name for up in around for token in tokens_of(text, up)[:4])  # where a block's name stands
    return not names_in(text, jump).isdisjoint(heads)


def _only_waited(text: str, process: Node, node: Node) -> bool:
    """As a watchdog has, when it speaks."""
    start = span(node)[0]
    acts = (each for each in find(process, SyntaxKind.ExpressionStatement) if span(each)[0] < start)
    waited = any(token.text in ("#", "@", "wait") and token.start < start for token in tokens_of(text, process))
    return waited and all(callee(text, each).startswith("$") for each in acts)


def _siblings(node: Node) -> tuple[list[Node], list[Node]]:
    """The statements before and after it in its block."""
    while node.parent.kind == SyntaxKind.TimingControlStatement:
        node = node.parent
    in_block = node.parent.kind in (SyntaxKind.SequentialBlockStatement, *SUBROUTINES)
    items, start = list(node.parent.items) if in_block else [], span(node)[0]
    return [each for each in items if span(each)[0] < start], [each for each in items if span(each)[0] > start]


def _assigned(study: Study, node: Node, inside: Names) -> Iterator[str]:
    for statement in find(node, SyntaxKind.ExpressionStatement):
        if name := target(study.text, statement):
            yield name
        elif (task := callee(study.text, statement)) in study.routines and task not in inside:
            yield from _assigned(study, study.routines[task], inside | {task})
