"""What a head may know of a testbench. It is all structure: no name, comment, message, log or time is read."""

import math
from collections import Counter, defaultdict

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from gatewright.core.evidence import Cause, Evidence, Status
from gatewright.hdl.benches.reports import LOOPS
from gatewright.hdl.elaborate import Elaboration
from gatewright.hdl.interface import interface
from gatewright.hdl.lex import tokens
from gatewright.hdl.syntax import (
    SUBROUTINES,
    Node,
    ancestors,
    find,
    has_syntax_errors,
    outline,
    parse,
    span,
    subroutine_name,
    tokens_of,
)
from gatewright.rewards.stages import Features

_WORDS = {
    "delays": ("#",),
    "waits": ("@", "wait"),
    "rising": ("posedge",),
    "falling": ("negedge",),
    "branches": ("if", "case", "casez", "assert"),
    "loops": ("for", "repeat", "while", "foreach"),
    "routines": ("task", "function"),
    "processes": ("initial", "always", "always_ff", "always_comb", "forever"),
    "strict_tests": ("===", "!=="),
    "loose_tests": ("==", "!="),
    "assignments": ("=", "<="),
    "logic": ("&", "|", "^", "~", "?", "<<", ">>"),
    "randoms": ("$random", "$urandom", "$urandom_range"),
    "endings": ("$finish", "$stop"),
}
_CONSTANTS = (
    SyntaxKind.IntegerLiteralExpression,
    SyntaxKind.IntegerVectorExpression,
    SyntaxKind.UnbasedUnsizedLiteralExpression,
)
_WAITS = (SyntaxKind.DelayControl, SyntaxKind.EventControlWithExpression)
_USUAL_LOOP, _MOST_RUNS = 8, 1_000_000
_TESTS = (
    SyntaxKind.EqualityExpression,
    SyntaxKind.InequalityExpression,
    SyntaxKind.CaseEqualityExpression,
    SyntaxKind.CaseInequalityExpression,
)


def of_text(testbench: str, design: str, top: str) -> Features:
    """E0: the tokens of both, and the design's ports."""
    own, theirs = _words(testbench), _words(design)
    ports = found.ports if (found := interface(design, top)) else ()
    inputs = sum(port.width for port in ports if port.direction == "input")
    counts = {name: sum(own[word] for word in words) for name, words in _WORDS.items()}
    counts |= {"tokens": own.total(), "design_tokens": theirs.total(), "input_bits": inputs}
    counts["distinct_numbers"] = len({each.text for each in tokens(testbench) if each.kind is TokenKind.IntegerLiteral})
    counts["output_bits"] = sum(port.width for port in ports) - inputs
    counts["design_branches"] = sum(theirs[word] for word in (*_WORDS["branches"], "?"))
    clocked = bool(theirs["posedge"] + theirs["negedge"])
    return {name: _size(count) for name, count in counts.items()} | {"design_is_clocked": float(clocked)}


def of_compilation(testbench: str, design: str) -> Features:
    """E1: both, parsed and bound to each other."""
    tree = parse(testbench)
    broken = has_syntax_errors(testbench)
    said = [] if broken else Elaboration(f"{design}\n{testbench}", outline(testbench).roots).diagnostics
    severities = Counter(each.severity for each in said)
    tests = find(tree.root, *_TESTS)
    computed = [each for each in tests if each.left.kind not in _CONSTANTS and each.right.kind not in _CONSTANTS]
    looped = [test for loop in find(tree.root, *LOOPS) for test in find(loop, *_TESTS, SyntaxKind.InvocationExpression)]
    return {
        "does_not_compile": float(broken or bool(severities["error"])),
        "warnings": _size(severities["warning"]),
        "computed_expectations": len(computed) / max(1, len(tests)),
        "tests_in_loops": _size(len(looped)),
        "steps_run": _size(_times_run(testbench, tree.root, *_WAITS)),
        "tests_run": _size(_times_run(testbench, tree.root, *_TESTS)),
    }


def of_smoke(control: Evidence | None) -> Features:
    """E2: the verdict of one run on the clean design, or None if there could be no run."""
    return {
        "passes_clean": float(control is not None and control.status is Status.PASS),
        "fails_clean": float(control is not None and control.cause in (Cause.MISMATCH, Cause.WATCHDOG)),
    }


def _times_run(text: str, root: Node, *kinds: SyntaxKind) -> int:
    """A rough count, from the bounds of loops and the calls of tasks."""

    def times(node: Node) -> int:
        product = 1
        for up in ancestors(node):
            if up.kind in LOOPS:
                header = (each for each in tokens_of(text, up) if each.start < span(up.statement)[0])
                bounds = [int(each.text) for each in header if each.text.isdecimal() and len(each.text) < 7]
                product *= max(bounds, default=_USUAL_LOOP) or 1
            elif up.kind in SUBROUTINES:
                name = subroutine_name(up)
                if name not in runs:
                    runs[name] = 1  # it may call itself
                    runs[name] = sum(map(times, calls[name]))
                product *= runs[name]
        return min(product, _MOST_RUNS)

    calls, runs = defaultdict[str, list[Node]](list), dict[str, int]()
    for node in find(root, SyntaxKind.IdentifierName):
        if node.parent.kind in (SyntaxKind.InvocationExpression, SyntaxKind.ExpressionStatement):
            calls[node.identifier.valueText].append(node)
    return sum(map(times, find(root, *kinds)))


def _words(text: str) -> Counter[str]:
    unnamed = (TokenKind.Identifier, TokenKind.StringLiteral)
    return Counter("" if token.kind in unnamed else token.text for token in tokens(text))


def _size(count: int) -> float:
    return round(math.log1p(count), 4)
