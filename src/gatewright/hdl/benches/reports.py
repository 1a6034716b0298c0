"""The statements through which a testbench reports, and what it means when each of them runs."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from gatewright.core.record import Record
from gatewright.hdl.benches.wording import Meaning, meaning, opens_with_praise
from gatewright.hdl.syntax import Node, ancestors, find, names_in, span, tokens_of

ENDINGS = frozenset({"$finish", "$stop", "$exit", "$finish_and_return"})
LOOPS = (
    *(SyntaxKind.ForLoopStatement, SyntaxKind.ForeachLoopStatement, SyntaxKind.LoopStatement),
    *(SyntaxKind.ForeverStatement, SyntaxKind.DoWhileStatement),
)

_PRINT = re.compile(r"\$(f?(display|write|strobe)[bho]?|info|warning)")
_NO_WORDS = re.compile(r"\\(033|x1[bB])\[[\d;]*m|%[01]?b")  # colours, and bits, which are no count
_FOREIGN = re.compile(r"(?:\\[23][0-7][0-7])+")  # as a unit spells what is not ASCII
_PLACEHOLDER = re.compile(r"%-?\d*(\.\d+)?[a-zA-Z]")
ASSERTIONS = (SyntaxKind.ImmediateAssertStatement, SyntaxKind.ImmediateAssumeStatement)
_ALARMING = (Meaning.FAILURE, Meaning.WORRY)
_HINT = {Meaning.WORRY, Meaning.NEUTRAL}  # as in `same ? "" : "wrong"`
_OPPOSITES = (
    *((Meaning.NEUTRAL, Meaning.SUCCESS), (Meaning.WORRY, Meaning.SUCCESS)),
    *((Meaning.WORRY, Meaning.NEUTRAL), (Meaning.FAILURE, Meaning.NEUTRAL)),
)
_ANY_FAULT = re.compile(r"(\w*(err|fail|mismatch)\w*)( > 0)?", re.IGNORECASE)
COUNTER = re.compile(r"err|fail|pass|match|success|correct|wrong|bad|problem|ok\b", re.IGNORECASE)
FAULT = re.compile(
    r"(?<!int)(?<!ov)(?<!xf)(?<!ref)err|fail|mism|miscomp|wrong|incorrect|(?<![a-z])bad(?!d)", re.IGNORECASE
)
_COMPARES_VALUES = re.compile(r"\b(exp(ected)?|want(ed)?|got)\b", re.IGNORECASE)
_meaning = lru_cache(maxsize=1024)(meaning)  # each wording is asked about several times


class Role(Enum):
    ALARM = auto()  # if it runs, its words or its severity say so
    COMPLAINT = auto()  # it runs only when a check has failed, whatever its words
    WARNING = auto()  # it runs on a condition, and its words hint at a failure
    TIMEOUT = auto()  # its words say that the testbench gave up
    SUSPECT = auto()  # it runs when two values differ, and its words do not say whether that is bad
    TALLY = auto()  # it prints a count of failures or a computed verdict
    SUMMARY = auto()  # it prints success once, on a condition that sums up the run
    PRAISE = auto()  # it prints success in some other way


class Report(Record, frozen=True):
    role: Role
    statement: Node
    check: Node | None  # the `if` or assertion that decides whether it runs
    branch: Node | None  # the part of `check` that it is in


def callee(text: str, statement: Node) -> str:
    """The name of the task that an expression statement calls, without its scope; empty for an assignment."""
    expression = statement.expr
    if expression.kind == SyntaxKind.InvocationExpression:
        expression = expression.left
    is_name = expression.kind in (SyntaxKind.IdentifierName, SyntaxKind.SystemName, SyntaxKind.ScopedName)
    found = tokens_of(text, expression) if is_name else ()
    return found[-1].name if found else ""


def find_reports(text: str, root: Node, wired: frozenset[str], printing_tasks: set[str]) -> list[Report]:
    """`wired` names the nets that are connected to the design."""
    calls = [(node, callee(text, node)) for node in find(root, SyntaxKind.ExpressionStatement)]
    said = {
        span(node): {Meaning.SUCCESS} if is_excused_praise(text, node) else meanings_of(text, node)
        for node, name in calls
        if _PRINT.fullmatch(name)
    }
    praised = {
        span(branch)
        for node, _ in calls
        if Meaning.SUCCESS in said.get(span(node), ())
        if (branch := guard_of(node)[1])
    }
    reports = [Report(Role.ALARM, node, node, None) for node in find(root, *ASSERTIONS) if not node.action.elseClause]
    reports += [Report(Role.ALARM, node, None, None) for node in find(root, SyntaxKind.AssertPropertyStatement)]
    for node, name in calls:
        check, branch = guard_of(node)
        meanings = said.get(span(node), set())
        role: Role | None
        if name in ("$error", "$fatal", "$finish_and_return") or (meanings == _HINT and other_verdicts(text, node)):
            role = Role.ALARM
        elif Meaning.SUCCESS in meanings:
            plain = meanings.isdisjoint(_ALARMING)
            role = (Role.SUMMARY if _sums_up(text, check, wired) else Role.PRAISE) if plain else Role.TALLY
        elif check is not None and span(branch) not in praised and (meanings or name in ENDINGS | printing_tasks):
            opposes_praise = any(span(other) in praised for other in branches(check))
            role = Role.COMPLAINT if meanings and opposes_praise else _guarded_role(text, node, meanings)
        else:
            role = _worded_role(text, node, meanings)
        if role:
            reports.append(Report(role, node, check, branch))
    return reports


def _guarded_role(text: str, node: Node, meanings: set[Meaning]) -> Role | None:
    check, branch = guard_of(node)
    assert check is not None
    worded = _worded_role(text, node, meanings)
    if not runs_on_difference(text, check, branch):
        return worded
    if not meanings.isdisjoint(_ALARMING) or check.kind in ASSERTIONS or _compares_values(text, node):
        return Role.COMPLAINT
    return worded or Role.SUSPECT


def _worded_role(text: str, node: Node, meanings: set[Meaning]) -> Role | None:
    """A failure is also noted by a probe where it may be printed to a file, or in the middle of a line."""
    guarded = any(up.kind in (SyntaxKind.ConditionalStatement, SyntaxKind.CaseStatement) for up in ancestors(node))
    if Meaning.CLEAN_TALLY in meanings:
        return Role.TALLY
    if Meaning.FAILURE in meanings:
        return Role.COMPLAINT if guarded or callee(text, node).startswith("$f") else Role.ALARM
    if Meaning.TIMEOUT in meanings:
        return Role.TIMEOUT
    if guarded and Meaning.WORRY in meanings:
        return Role.WARNING
    return Role.SUSPECT if guarded and meanings and _compares_values(text, node) else None


def _compares_values(text: str, node: Node) -> bool:
    return bool(_COMPARES_VALUES.search(" ".join(strings_of(text, node))))


def is_excused_praise(text: str, node: Node) -> bool:
    """Whether it tells of a success and stands opposite a plain failure, so that the rest only names its test."""
    check, branch = guard_of(node)
    if check is None or branch is None or len(branches(check)) < 2:
        return False
    meanings = meanings_of(text, node)
    praises = opens_with_praise(" ".join(strings_of(text, node))) or meanings == {Meaning.SUCCESS}
    if not praises or Meaning.CLEAN_TALLY in meanings:
        return False
    others = [each for each in branches(check) if span(each) != span(branch)]
    opposite = [each for other in others for each in find(other, SyntaxKind.ExpressionStatement)]
    return not find(node, SyntaxKind.ConditionalExpression) and any(
        span(guard_of(each)[0]) == span(check)
        and (callee(text, each) in ("$error", "$fatal") or Meaning.FAILURE in meanings_of(text, each))
        and not opens_with_praise(" ".join(strings_of(text, each)))
        for each in opposite
    )


def other_verdicts(text: str, root: Node) -> frozenset[str]:
    """The words that stand opposite a success in a choice such as `good ? "OK" : "NG"`."""
    opposed = (arm for _, _, arm, other in _choices(text, root) if (meaning(arm), meaning(other)) in _OPPOSITES)
    return frozenset(arm for arm in opposed if any(map(str.isalpha, arm)))


def verdict_choices(text: str, root: Node) -> Iterator[tuple[Node, bool]]:
    """Each choice such as `good ? "PASS" : "FAIL"`, with the value of its condition that picks the failure."""
    for node, value, arm, other in _choices(text, root):
        plain = node.left.kind == node.right.kind == SyntaxKind.StringLiteralExpression
        if plain and (meaning(arm), meaning(other)) == (Meaning.FAILURE, Meaning.SUCCESS):
            yield node, value


def _choices(text: str, root: Node) -> Iterator[tuple[Node, bool, str, str]]:
    for node in find(root, SyntaxKind.ConditionalExpression):
        arms = [" ".join(strings_of(text, arm)).strip() for arm in (node.left, node.right)]
        yield from ((node, True, arms[0], arms[1]), (node, False, arms[1], arms[0]))


def is_print(name: str) -> bool:
    return bool(_PRINT.fullmatch(name))


def strings_of(text: str, node: Node) -> list[str]:
    found = (token.text[1:-1] for token in tokens_of(text, node) if token.kind is TokenKind.StringLiteral)
    literals = (_FOREIGN.sub(_decoded, each) for each in found)
    return [line for literal in literals for line in _NO_WORDS.sub("?", literal.replace("\\t", " ")).split("\\n")]


def _decoded(escapes: re.Match[str]) -> str:
    return bytes(int(each, 8) for each in escapes[0].split("\\")[1:]).decode(errors="replace")


def meanings_of(text: str, node: Node) -> set[Meaning]:
    """What the statement's wording would mean with various numbers in it."""
    lines = strings_of(text, node) or [""]
    if lines[-1].rstrip().endswith((":", "=")):  # as in $display("Errors: ", errors)
        lines[-1] += "%d"
    with_zero, with_one = ({_meaning(_PLACEHOLDER.sub(digit, line)) for line in lines} for digit in "01")
    if Meaning.CLEAN_TALLY in with_one or (Meaning.FAILURE in with_one and Meaning.FAILURE not in with_zero):
        counts = any(_PLACEHOLDER.search(line) for line in lines)
        return {Meaning.CLEAN_TALLY, Meaning.WORRY} if counts else {Meaning.SUCCESS}
    return with_one


def guard_of(node: Node) -> tuple[Node | None, Node | None]:
    below = node
    for above in ancestors(node):
        if above.kind in (SyntaxKind.ConditionalStatement, *ASSERTIONS):
            return above, next((b for b in branches(above) if span(b)[0] <= span(node)[0] < span(b)[1]), below)
        below = above
    return None, None


def branches(check: Node) -> list[Node]:
    holder = check.action if check.kind in ASSERTIONS else check
    return [branch for branch in (holder.statement, holder.elseClause) if branch is not None]


def runs_on_difference(text: str, check: Node, branch: Node) -> bool:
    in_else = branch.kind == SyntaxKind.ElseClause
    if check.kind in ASSERTIONS:
        return bool(in_else)
    condition = [token.text for token in tokens_of(text, check.predicate)]
    if _ANY_FAULT.fullmatch(" ".join(condition)):
        return not in_else
    negated = condition[:2] == ["!", "("] and condition[-1] == ")"
    return not set(condition).isdisjoint(("==", "===") if in_else != negated else ("!=", "!=="))


def _sums_up(text: str, check: Node | None, wired: frozenset[str]) -> bool:
    if check is None or any(up.kind in LOOPS for up in ancestors(check)):
        return False
    names = names_in(text, condition_of(check))
    task = next((up for up in ancestors(check) if up.kind == SyntaxKind.TaskDeclaration), None)
    arguments = find(task, SyntaxKind.FunctionPort, SyntaxKind.PortDeclaration) if task else []
    return names.isdisjoint(wired) and all(names.isdisjoint(names_in(text, each)) for each in arguments)


def tests_a_counter(text: str, report: Report) -> bool:
    """Whether its condition reads like a verdict, as `errors == 0` does and `VERBOSE` does not."""
    return all(COUNTER.search(name) for name in names_in(text, condition_of(report.check)))


def has_alternative(report: Report) -> bool:
    """Whether its check does something else when it does not run."""
    return report.check is not None and (len(branches(report.check)) > 1 or report.check.kind in ASSERTIONS)


def condition_of(check: Node) -> Node:
    return check.expr if check.kind in ASSERTIONS else check.predicate
