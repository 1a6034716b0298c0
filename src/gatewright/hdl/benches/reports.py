"""The statements through which a testbench reports, and what it means when each of them runs."""

import re
from enum import Enum, auto

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from gatewright.core.record import Record
from gatewright.hdl.benches.wording import Meaning, meaning
from gatewright.hdl.syntax import Node, ancestors, find, names_in, span, tokens_of

ENDINGS = frozenset({"$finish", "$stop", "$exit", "$finish_and_return"})
LOOPS = (
    *(SyntaxKind.ForLoopStatement, SyntaxKind.ForeachLoopStatement, SyntaxKind.LoopStatement),
    *(SyntaxKind.ForeverStatement, SyntaxKind.DoWhileStatement),
)

_PRINT = re.compile(r"\$(f?(display|write|strobe)[bho]?|info|warning)")
_NO_WORDS = re.compile(r"\\(033|x1[bB])\[[\d;]*m|%[01]?b")  # colours, and bits, which are no count
_PLACEHOLDER = re.compile(r"%-?\d*(\.\d+)?[a-zA-Z]")
_ASSERTIONS = (SyntaxKind.ImmediateAssertStatement, SyntaxKind.ImmediateAssumeStatement)
_ALARMING = (Meaning.FAILURE, Meaning.WORRY)
_OPPOSITES = (
    *((Meaning.NEUTRAL, Meaning.SUCCESS), (Meaning.WORRY, Meaning.SUCCESS)),
    *((Meaning.WORRY, Meaning.NEUTRAL), (Meaning.FAILURE, Meaning.NEUTRAL)),
)
_ANY_FAULT = re.compile(r"(\w*(err|fail|mismatch)\w*)( > 0)?", re.IGNORECASE)
_COUNTER = re.compile(r"err|fail|pass|match|success|correct|wrong|bad|problem|ok\b", re.IGNORECASE)
_COMPARES_VALUES = re.compile(r"\b(exp(ected)?|want(ed)?|got)\b", re.IGNORECASE)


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
    said = {span(node): _meanings(text, node) for node, name in calls if _PRINT.fullmatch(name)}
    praised = {
        span(branch) for node, _ in calls if Meaning.SUCCESS in said.get(span(node), ()) if (branch := _guard(node)[1])
    }
    reports = [Report(Role.ALARM, node, node, None) for node in find(root, *_ASSERTIONS) if not node.action.elseClause]
    reports += [Report(Role.ALARM, node, None, None) for node in find(root, SyntaxKind.AssertPropertyStatement)]
    for node, name in calls:
        check, branch = _guard(node)
        meanings = said.get(span(node), set())
        role: Role | None
        if name in ("$error", "$fatal", "$finish_and_return"):
            role = Role.ALARM
        elif Meaning.SUCCESS in meanings:
            plain = meanings.isdisjoint(_ALARMING)
            role = (Role.SUMMARY if _sums_up(text, check, wired) else Role.PRAISE) if plain else Role.TALLY
        elif check is not None and span(branch) not in praised and (meanings or name in ENDINGS | printing_tasks):
            opposes_praise = any(span(other) in praised for other in _branches(check))
            role = Role.COMPLAINT if meanings and opposes_praise else _guarded_role(text, node, meanings)
        else:
            role = _worded_role(text, node, meanings)
        if role:
            reports.append(Report(role, node, check, branch))
    return reports


def _guarded_role(text: str, node: Node, meanings: set[Meaning]) -> Role | None:
    check, branch = _guard(node)
    assert check is not None
    worded = _worded_role(text, node, meanings)
    if not _runs_on_difference(text, check, branch):
        return worded
    if not meanings.isdisjoint(_ALARMING) or check.kind in _ASSERTIONS or _compares_values(text, node):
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
    return bool(_COMPARES_VALUES.search(" ".join(_strings(text, node))))


def find_checks(text: str, root: Node, reports: list[Report]) -> list[Node]:
    """The statements that compare values, rather than look at a count of failures."""
    failing = (Role.ALARM, Role.COMPLAINT, Role.WARNING, Role.SUSPECT)
    found = [report.check for report in reports if report.role in failing and report.check is not None]
    for node in find(root, SyntaxKind.ConditionalStatement):
        counting = [each for each in _branches(node) if _runs_on_difference(text, node, each)]
        found += [node for each in counting[:1] if any(map(_COUNTER.search, names_in(text, each)))]
    return list({span(node): node for node in found if not _tests_a_counter(text, node)}.values())


def other_verdicts(text: str, root: Node) -> frozenset[str]:
    """The words that stand opposite a success in a choice such as `good ? "OK" : "NG"`."""
    found = set()
    for node in find(root, SyntaxKind.ConditionalExpression):
        arms = [" ".join(_strings(text, arm)).strip() for arm in (node.left, node.right)]
        for arm, other in (arms, reversed(arms)):
            opposed = (meaning(arm), meaning(other))
            if opposed in _OPPOSITES and any(map(str.isalpha, arm)):
                found.add(arm)
    return frozenset(found)


def is_print(name: str) -> bool:
    return bool(_PRINT.fullmatch(name))


def _strings(text: str, node: Node) -> list[str]:
    literals = (token.text[1:-1] for token in tokens_of(text, node) if token.kind is TokenKind.StringLiteral)
    return [line for literal in literals for line in _NO_WORDS.sub("?", literal.replace("\\t", " ")).split("\\n")]


def _meanings(text: str, node: Node) -> set[Meaning]:
    """What the statement's wording would mean with various numbers in it."""
    lines = _strings(text, node) or [""]
    if lines[-1].rstrip().endswith((":", "=")):  # as in $display("Errors: ", errors)
        lines[-1] += "%d"
    with_zero, with_one = ({meaning(_PLACEHOLDER.sub(digit, line)) for line in lines} for digit in "01")
    if Meaning.CLEAN_TALLY in with_one or (Meaning.FAILURE in with_one and Meaning.FAILURE not in with_zero):
        counts = any(_PLACEHOLDER.search(line) for line in lines)
        return {Meaning.CLEAN_TALLY, Meaning.WORRY} if counts else {Meaning.SUCCESS}
    return with_one


def _guard(node: Node) -> tuple[Node | None, Node | None]:
    below = node
    for above in ancestors(node):
        if above.kind in (SyntaxKind.ConditionalStatement, *_ASSERTIONS):
            return above, next((b for b in _branches(above) if span(b)[0] <= span(node)[0] < span(b)[1]), below)
        below = above
    return None, None


def _branches(check: Node) -> list[Node]:
    holder = check.action if check.kind in _ASSERTIONS else check
    return [branch for branch in (holder.statement, holder.elseClause) if branch is not None]


def _runs_on_difference(text: str, check: Node, branch: Node) -> bool:
    in_else = branch.kind == SyntaxKind.ElseClause
    if check.kind in _ASSERTIONS:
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
    return _tests_a_counter(text, report.check)


def _tests_a_counter(text: str, check: Node) -> bool:
    return all(_COUNTER.search(name) for name in names_in(text, condition_of(check)))


def has_alternative(report: Report) -> bool:
    """Whether its check does something else when it does not run."""
    return report.check is not None and (len(_branches(report.check)) > 1 or report.check.kind in _ASSERTIONS)


def condition_of(check: Node) -> Node:
    return check.expr if check.kind in _ASSERTIONS else check.predicate
