"""Mark a testbench's checks and tests, to learn which of them ran and to stop a run at its first failure.

A mark is a comment until `activate` is applied, so it cannot change how the testbench is read.
"""

from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from pyslang.syntax import SyntaxKind

from gatewright.hdl.benches.processes import Calls, Pace, find_processes
from gatewright.hdl.benches.reports import LOOPS, Role, callee, find_reports, is_print, tests_a_counter
from gatewright.hdl.editing.scope import is_reset
from gatewright.hdl.lex import tokens
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.hdl.syntax import Node, ancestors, find, has_syntax_errors, names_in, parse, span

_OPEN, _CLOSE = "/*gatewright<", ">gatewright*/"
_CLOSED = (SyntaxKind.PackageDeclaration, SyntaxKind.ClassDeclaration, SyntaxKind.ImmediateAssertionMember)
_TESTS = (*LOOPS, SyntaxKind.SequentialBlockStatement, SyntaxKind.ParallelBlockStatement)


class Mark(NamedTuple):
    """A `check` can fail, a `failure` says that one did, and a `test` lasts until the `step` numbered next."""

    kind: Literal["check", "failure", "test", "step"]
    start: int
    file: str
    line: int


@lru_cache(maxsize=16)
def find_marks(text: str) -> tuple[Mark, ...]:
    if has_syntax_errors(text):
        return ()
    tree = parse(text)
    marks: list[Mark] = []

    def mark(kind: Literal["check", "failure", "test", "step"], node: Node) -> None:
        if not any(up.kind in _CLOSED for up in ancestors(node)) and node.kind.name.endswith("Statement"):
            lines, at = tree.sourceManager, node.sourceRange.start
            marks.append(Mark(kind, span(node)[0], Path(lines.getFileName(at)).name, lines.getLineNumber(at)))

    timers = [span(each.node) for each in find_processes(text, tree.root) if each.pace is Pace.TIMER]
    printing = Calls(text, tree.root, lambda _, name: is_print(name)).tasks
    for report in find_reports(text, tree.root, frozenset(), printing):
        if report.role in (Role.ALARM, Role.COMPLAINT):
            if report.statement.kind == SyntaxKind.ExpressionStatement:
                mark("failure", report.statement)
            timed = any(low <= span(report.statement)[0] < high for low, high in timers)
            if report.check is not None and not timed and not tests_a_counter(text, report):
                mark("check", report.check)
    marks[:] = dict.fromkeys(marks)
    for process in find_processes(text, tree.root):
        if process.pace is Pace.SEQUENCE and process.node.statement.kind == SyntaxKind.SequentialBlockStatement:
            steps = [item for item in process.node.statement.items if item.kind.name.endswith("Statement")]
            for step, following in pairwise(steps):
                if _is_a_test(text, step):
                    mark("test", step)
                    mark("step", following)
    return tuple(marks)


def marked(text: str, prefix: str) -> str:
    """Before each marked statement, a call of the function `PREFIX_KIND`, which is given its number and returns 0."""
    return rewrite(
        text,
        (
            Edit(mark.start, mark.start, f"{_OPEN} if ({prefix}_{mark.kind}({number})) ; else {_CLOSE}")
            for number, mark in enumerate(find_marks(text))
        ),
    )


def activate(text: str) -> str:
    return text.replace(_OPEN, "").replace(_CLOSE, "")


def draws_from_a_seed(text: str) -> bool:
    """Whether another seed could change its run: it has a random number with no seed of its own, or a plusarg."""
    words = [token.text for token in tokens(text)]
    return any(
        word in ("$value$plusargs", "$urandom_range")
        or (word in ("$random", "$urandom") and (words[at + 1 : at + 2] != ["("] or words[at + 2 : at + 3] == [")"]))
        for at, word in enumerate(words)
    )


def _is_a_test(text: str, step: Node) -> bool:
    """A call of a task, or a loop or block that does more than wait. To apply a reset is only preparation."""
    if step.kind != SyntaxKind.ExpressionStatement:
        acts = step.kind in _TESTS and find(step, SyntaxKind.ExpressionStatement)
        return bool(acts) and bool(names_in(text, step))
    name = callee(text, step)
    return bool(name) and not name.startswith("$") and not is_reset(name)
