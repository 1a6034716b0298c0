"""A testbench's processes, sorted by what it means when one of them ends the run or is left waiting."""

from collections.abc import Callable
from enum import Enum, auto

from pyslang.syntax import SyntaxKind

from gatewright.core.record import Record
from gatewright.hdl.benches.reports import LOOPS, callee
from gatewright.hdl.editing.scope import is_reset
from gatewright.hdl.syntax import SUBROUTINES, Node, ancestors, find, names_in, subroutine_name, tokens_of

_ALWAYS = (SyntaxKind.AlwaysBlock, SyntaxKind.AlwaysFFBlock, SyntaxKind.AlwaysCombBlock, SyntaxKind.AlwaysLatchBlock)
_WAITS = frozenset({"#", "@", "wait"})


class Pace(Enum):
    SEQUENCE = auto()  # it is meant to reach its end
    TIMER = auto()  # it waits a fixed time and then acts, as a watchdog does
    ENDLESS = auto()


class Process(Record, frozen=True):
    pace: Pace
    node: Node


def find_processes(text: str, root: Node) -> list[Process]:
    initials = [Process(_pace(text, node.statement), node) for node in find(root, SyntaxKind.InitialBlock)]
    return initials + [Process(Pace.ENDLESS, node) for node in find(root, *_ALWAYS)]


def forked_deadlines(text: str, root: Node, exits: "Calls", is_alarm: Callable[[Node], bool]) -> list[Node]:
    """The statements that a `fork` reaches only when a timer in it gives up on the work beside it."""
    found = []
    for fork in find(root, SyntaxKind.ParallelBlockStatement):
        branches = [Process(_pace(text, item), item) for item in fork.items if item.kind.name.endswith("Statement")]
        has_work = any(each.pace is Pace.SEQUENCE and not is_alarm(each.node) for each in branches)
        for branch in branches if has_work or fork.end.rawText == "join_none" else ():
            if branch.pace is Pace.TIMER:
                found += [*exits.within(branch.node), *find(branch.node, SyntaxKind.DisableStatement)]
            if branch.pace is Pace.TIMER and fork.end.rawText == "join_any":
                found.append(_last_step(branch.node))
    return found


class Calls:
    """Which statements lead, directly or through tasks, to the ones that `wanted` picks out."""

    def __init__(self, text: str, root: Node, wanted: Callable[[Node, str], bool]) -> None:
        self._text, self._wanted = text, wanted
        self.tasks: set[str] = set()
        bodies = [(subroutine_name(node), node) for node in find(root, *SUBROUTINES)]
        while more := {name for name, body in bodies if name not in self.tasks and self.within(body)}:
            self.tasks |= more

    def within(self, node: Node) -> list[Node]:
        calls = ((each, callee(self._text, each)) for each in find(node, SyntaxKind.ExpressionStatement))
        return [each for each, name in calls if name in self.tasks or self._wanted(each, name)]


def _last_step(node: Node) -> Node:
    """What runs after the last wait of a timer."""
    if node.kind == SyntaxKind.SequentialBlockStatement:
        return _last_step(list(node.items)[-1])
    return _last_step(node.statement) if node.kind == SyntaxKind.TimingControlStatement else node


def _pace(text: str, body: Node) -> Pace:
    for loop in find(body, SyntaxKind.ForeverStatement, SyntaxKind.LoopStatement):
        head = [token.text for token in tokens_of(text, loop)[:4]]
        in_fork = any(
            up.kind == SyntaxKind.ParallelBlockStatement and up.end.rawText != "join" for up in ancestors(loop)
        )
        if (head[0] == "forever" or head == ["while", "(", "1", ")"]) and not in_fork:
            return Pace.ENDLESS
    steps = "".join(_steps(text, body))
    return Pace.TIMER if "w" in steps and "!" not in steps and "a" not in steps[: steps.rindex("w")] else Pace.SEQUENCE


def _steps(text: str, node: Node) -> list[str]:
    """A letter for each step: (w)aits a fixed time, (a)cts, or (!) waits for something."""
    kind = node.kind
    if kind == SyntaxKind.SequentialBlockStatement:
        return [step for item in node.items for step in _steps(text, item)]
    if kind == SyntaxKind.TimingControlStatement and node.timingControl.kind == SyntaxKind.DelayControl:
        return ["w", *_steps(text, node.statement)]
    found = [token.text for token in tokens_of(text, node)]
    if kind == SyntaxKind.EmptyStatement or not found or found[0].startswith("$"):
        return []
    if kind == SyntaxKind.ConditionalStatement and "$value$plusargs" in found and _WAITS.isdisjoint(found):
        return []
    counted = found[0] == "repeat" or (found[0] == "for" and {"&&", "||"}.isdisjoint(found))
    of_reset = found[0] in ("@", "wait") and all(map(is_reset, names_in(text, node)))
    if (counted or of_reset) and not find(node, SyntaxKind.ExpressionStatement):
        return ["w"]
    return ["a" if _WAITS.isdisjoint(found) and kind not in LOOPS else "!"]
