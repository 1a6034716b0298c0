"""What a rule of the edit catalogue knows about the module that it edits."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from gatewright.core.lazy import cached_property
from gatewright.hdl.lex import tokens, without_half_characters
from gatewright.hdl.syntax import Node, ancestors, find, names_in, span, tokens_of
from gatewright.hdl.unit import KEPT_DIRECTIVES

Span = tuple[int, int]

ASSIGNMENTS = (SyntaxKind.AssignmentExpression, SyntaxKind.NonblockingAssignmentExpression)
# What these hold describes no behaviour of the circuit, or is its interface.
_NOT_LOGIC = (
    *(SyntaxKind.InitialBlock, SyntaxKind.FinalBlock, SyntaxKind.ModuleHeader, SyntaxKind.PortDeclaration),
    *(SyntaxKind.ImmediateAssertStatement, SyntaxKind.ImmediateAssumeStatement, SyntaxKind.ImmediateCoverStatement),
    *(SyntaxKind.ConcurrentAssertionMember, SyntaxKind.AssertPropertyStatement, SyntaxKind.PropertyDeclaration),
    *(SyntaxKind.SequenceDeclaration, SyntaxKind.AttributeInstance, SyntaxKind.DelayControl, SyntaxKind.Delay3),
    *(SyntaxKind.SpecifyBlock, SyntaxKind.VariableDimension, SyntaxKind.EventControlWithExpression),
)
_RESET_WORDS = ("rst", "reset")
_TO_END_OF_LINE = frozenset({"`define", "`include", "`undef", "`line", "`pragma"})
_WITH_A_NAME = frozenset({"`ifdef", "`ifndef", "`elsif"})


class Family(StrEnum):
    OPERATOR = "operator"
    CONDITION = "condition"
    CONSTANT = "constant"
    SIGNAL = "signal"
    DROPPED = "dropped"
    RESET = "reset"
    CLOCK = "clock"
    TRANSITION = "transition"
    WIDTH = "width"
    HANDSHAKE = "handshake"


class Proposal(NamedTuple):
    family: Family
    span: Span
    after: str


class Scope:
    """One module. `plain` is `text` as it was parsed: offsets are the same in both."""

    def __init__(self, text: str, plain: str, module: Node) -> None:
        self.text, self.plain, self.module = text, plain, module
        self.name: str = module.header.name.valueText
        reports = [node for node in find(module, SyntaxKind.ExpressionStatement) if self.spelled(node).startswith("$")]
        self._idle = [span(node) for node in (*find(module, *_NOT_LOGIC), *reports)]
        for connection in find(module, SyntaxKind.NamedPortConnection, SyntaxKind.OrderedPortConnection):
            self._idle += map(span, find(connection, SyntaxKind.ElementSelect))  # a slip here leaves two drivers
        for loop in find(module, SyntaxKind.LoopGenerate):
            self._idle.append((span(loop)[0], span(loop.block)[0]))
        for loop in find(module, SyntaxKind.ForLoopStatement):  # a wrong step would never end
            self._idle.append((token_span(loop.semi2)[0], span(loop.statement)[0]))

    def logic(self, *kinds: object) -> Iterator[Node]:
        """The nodes of these kinds that take part in what the circuit does."""
        for node in find(self.module, *kinds):
            start, end = span(node)
            if start < end and not any(low <= start < high for low, high in self._idle):
                yield node

    def spelled(self, node: Node) -> str:
        """A node's text, on one line."""
        written = self.text[slice(*span(node))]
        if "\n" not in written:
            return written
        found, pieces = tokens_of(self.plain, node), []
        for previous, token in zip((None, *found), found, strict=False):
            pieces += [" " * bool(previous and previous.end < token.start), self.text[token.start : token.end]]
        return "".join(pieces)

    def names(self, node: Node) -> frozenset[str]:
        return names_in(self.plain, node)

    @cached_property
    def signals(self) -> dict[str, str]:
        """Each port, net and variable of the module, and a text that is equal for those of one shape."""
        shapes, shape = {}, ""
        for node in find(self.module, SyntaxKind.Declarator):
            owner = node.parent
            if any(up.kind in (SyntaxKind.FunctionDeclaration, SyntaxKind.TaskDeclaration) for up in ancestors(node)):
                continue
            if owner.kind in (SyntaxKind.ImplicitAnsiPort, SyntaxKind.PortDeclaration):
                if str(owner.header).strip():  # otherwise it is like the port before it
                    shape = self._shape(getattr(owner.header, "dataType", owner.header))
            elif owner.kind in (SyntaxKind.DataDeclaration, SyntaxKind.NetDeclaration):
                shape = self._shape(owner.type)
            else:
                continue
            shapes[node.name.valueText] = shape + "".join(f" {self._shape(each)}" for each in node.dimensions)
        return shapes

    def _shape(self, node: Node) -> str:
        words = (token.text for token in tokens_of(self.plain, node))
        return "".join(word for word in words if word not in ("reg", "logic", "signed"))

    @cached_property
    def states(self) -> list[list[str]]:
        """Groups of named constants that stand for one another: an enum's members, or the labels of one `case`."""
        enums = find(self.module, SyntaxKind.EnumType)
        groups = [[each.name.valueText for each in find(node, SyntaxKind.Declarator)] for node in enums]
        groups += map(self.labels, find(self.module, SyntaxKind.CaseStatement))
        return [group for group in groups if len(group) > 1]

    def labels(self, case: Node) -> list[str]:
        """The named constants among the labels of a `case`."""
        items = (item for item in case.items if item.kind == SyntaxKind.StandardCaseItem)
        labels = (each for item in items for each in item.expressions if each.kind == SyntaxKind.IdentifierName)
        return [name for label in labels if (name := self.spelled(label)) not in self.signals]

    def is_machine(self, group: list[str]) -> bool:
        """Whether these are stored, as states are, and not only compared, as addresses are."""
        return not self._stored.isdisjoint(group)

    @cached_property
    def _stored(self) -> frozenset[str]:
        return frozenset(self.spelled(node.right) for node in find(self.module, *ASSIGNMENTS))

    @cached_property
    def resets(self) -> list[Node]:
        """The `if` statements that reset registers."""
        return [
            node
            for node in self.logic(SyntaxKind.ConditionalStatement)
            if len(names := self.names(node.predicate)) == 1
            and is_reset(*names)
            and names <= self.names(self.module.header) | self._edges
        ]

    @cached_property
    def timing(self) -> frozenset[str]:
        """Clocks and resets."""
        return self._edges.union(filter(is_reset, self.signals))

    @cached_property
    def _edges(self) -> frozenset[str]:
        events = find(self.module, SyntaxKind.SignalEventExpression)
        return frozenset().union(*(self.names(node) for node in events if node.edge.rawText))

    def follows_at_once(self, node: Node) -> set[str]:
        """The names whose values depend on `node` with no register between. To read one here would make a loop."""
        start = span(node)[0]
        reached = {name for (low, high), _, written in self._wires if low <= start < high for name in written}
        while more := [written for _, read, written in self._wires if read & reached and not written <= reached]:
            reached.update(*more)
        return reached

    @cached_property
    def _wires(self) -> list[tuple[Span, frozenset[str], frozenset[str]]]:
        """Each piece of combinational logic, with the names that it reads and writes."""
        found = [
            (span(node), self.names(node.initializer), frozenset([node.name.valueText]))
            for node in find(self.module, SyntaxKind.Declarator)
            if node.initializer and node.parent.kind == SyntaxKind.NetDeclaration
        ]
        blocks = (SyntaxKind.AlwaysBlock, SyntaxKind.AlwaysCombBlock, SyntaxKind.AlwaysLatchBlock)
        for node in find(self.module, SyntaxKind.ContinuousAssign, *blocks):
            if not any(event.edge.rawText for event in find(node, SyntaxKind.SignalEventExpression)):
                written = frozenset().union(*(self.names(each.left) for each in find(node, *ASSIGNMENTS)))
                found.append((span(node), self.names(node), written.intersection(self.signals)))
        return found

    def unless_reset(self, node: Node, family: Family) -> Family:
        """Any slip in what a reset does belongs to the reset family."""
        start = span(node)[0]
        inside = any(span(each)[0] <= start < span(each.statement)[1] for each in self.resets)
        return Family.RESET if inside else family


def is_reset(name: str) -> bool:
    parts = name.lower().split("_")
    return any(part.removesuffix("n").lstrip("ansph") in _RESET_WORDS for part in parts)


def token_span(token: Node) -> Span:
    return token.range.start.offset, token.range.end.offset


def without_directives(text: str) -> str:
    """The same offsets with nothing left to preprocess: every branch stays, and a macro becomes a name."""
    if "`" not in text:
        return text
    text = without_half_characters(text)
    found, pieces, done = tokens(text), [], 0
    for index, token in enumerate(found):
        if token.kind is not TokenKind.Directive or token.start < done or token.text in KEPT_DIRECTIVES:
            continue
        end = found[index + 1].end if token.text in _WITH_A_NAME and index + 1 < len(found) else token.end
        if token.text in _TO_END_OF_LINE:
            while (end := text.find("\n", end + 1)) > 0 and text[end - 2 : end].rstrip("\r").endswith("\\"):
                pass
            end = len(text) if end < 0 else end
        is_macro = end == token.end and token.text not in ("`else", "`endif")
        blank = "".join(each if each == "\n" else " " for each in text[token.start : end])
        pieces += [text[done : token.start], f"_{token.text[1:]}" if is_macro else blank]
        done = end
    return "".join([*pieces, text[done:]])
