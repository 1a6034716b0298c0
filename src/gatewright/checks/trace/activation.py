"""Run one process once more, on the values that it read, to learn what it wrote and what it passed over."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

from pyslang.ast import ArgumentDirection, BinaryOperator, CaseStatementCondition, SymbolKind, VariableLifetime
from pyslang.ast import ExpressionKind as Expression
from pyslang.ast import StatementKind as Statement
from pyslang.syntax import SyntaxKind

from gatewright.checks.trace import operators
from gatewright.checks.trace.design import LOADS, NAMES, STEPS, Design, Process, parts_of, width_of
from gatewright.checks.trace.events import UNKNOWN, Event, Kind, Piece, Place, Variable, moved, shifted, splice
from gatewright.checks.trace.expressions import OPAQUE, Evaluator
from gatewright.checks.trace.wave import Bits
from gatewright.hdl.syntax import Node

UNMATCHED = "no item matches"

_MOST_WORK = 100_000  # expressions in one run of a process
_MOST_CALLS = 32  # one within another
# How likely it is that a value is wrong because a statement was passed over, ran, or wrote another word.
_PASSED_OVER, _OTHER_ITEM, _UNREACHED, _ELSEWHERE, _OUTER = 0.8, 0.4, 0.4, 0.4, 0.9


class Entry(NamedTuple):
    """A write. With no `place`, a decision that kept one from happening."""

    event: Event
    place: Place | None
    blocking: bool = True
    weight: float = 1


class Written(NamedTuple):
    pieces: list[Piece]
    missed: list[tuple[Event, float]]  # since the last of them
    rest: int  # the bits that were not written


class _JumpError(Exception):
    """A `return`, `break`, `continue` or `disable`. With no statement, the process is given up."""

    def __init__(self, statement: Node = None) -> None:
        self.kind = statement and statement.kind
        self.block = statement.target.symbol if self.kind == Statement.Disable else None


class Activation(Evaluator):
    def __init__(
        self, design: Design, constants: dict[Node, Bits | None], time: int, outside: Callable[[Place], Event]
    ) -> None:
        super().__init__(design, constants, time)
        self._outside = outside
        self.log: dict[Variable, list[Entry]] = defaultdict(list)
        self.delayed = False  # whether its writes take effect later than it ran
        self._guard: Event | None = None
        self._calls: list[Node] = []
        self._implied: list[Event] = []  # the left side of `+=`, or the port that is being connected

    def run(self, process: Process) -> None:
        body = process.body
        with suppress(_JumpError):
            if process.target:
                self._set(process.target, self.evaluate(body), body)
            elif body.kind == SymbolKind.PrimitiveInstance:
                self._gate(body)
            elif isinstance(body.kind, Statement):
                self._execute(body)
            else:
                self._implied += [self.read(self._whole(process.source))] if process.source else []
                self.evaluate(body)

    def written(self, place: Place, wanted: int, *, blocking: bool = False) -> Written:
        """What it has left in the `wanted` bits of `place`. A non-blocking write takes effect after all others."""
        entries = self.log.get(place.variable, [])
        ordered = [each for each in entries if each.blocking or not each.place]
        if not blocking and len(ordered) < len(entries):
            ordered = [each for each in ordered if each.place] + [e for e in entries if not (e.place and e.blocking)]
        pieces, missed = [], []
        for event, target, _, weight in reversed(ordered):
            if target is None:
                missed.append((event, weight))
            elif -target.width < (shift := target.offset - place.offset) < place.width:
                mask = shifted(event.ones, shift) & wanted
                pieces += [Piece(event, shift, mask)] if mask else []
                if not (wanted := wanted & ~mask):
                    break
        return Written(pieces, missed, wanted)

    def read(self, place: Place) -> Event:
        if not any(each.place and each.blocking for each in self.log.get(place.variable, ())):
            return self._outside(place)
        pieces, missed, rest = self.written(place, (1 << place.width) - 1, blocking=True)
        found = splice(place.width, [*pieces, Piece(self._outside(place), 0, rest)] if rest else pieces)
        found.controls, found.place, found.kind, found.time = missed, place, Kind.STATE, self.time
        return found

    def effect(self, node: Node) -> Event | None:
        match node.kind:
            case Expression.Assignment:
                self._implied += [self.evaluate(node.left)] if node.isCompound else []
                value = self.evaluate(node.right)
                del self._implied[len(self._implied) - node.isCompound :]
                self.delayed |= node.timingControl is not None
                self._assign(node.left, value, node, blocking=not node.isNonBlocking)
                return value
            case Expression.UnaryOp if node.op in STEPS:
                old = self.evaluate(node.operand)
                new = operators.binary(BinaryOperator.Add, old, Event((STEPS[node.op], 0), old.width), False)
                self._assign(node.operand, new, node)
                return new if node.op.name.startswith("Pre") else old
            case Expression.LValueReference | Expression.EmptyArgument if self._implied:
                return operators.resize(self._implied[-1], width_of(node.type), False)
            case Expression.Call if not node.isSystemCall:
                return self._invoke(node)
            case Expression.Call if node.subroutineName in LOADS:
                loaded = Event(UNKNOWN, width_of(node.arguments[1].type))
                loaded.trait = OPAQUE
                self._assign(getattr(node.arguments[1], "left", node.arguments[1]), loaded, node)
                return loaded
        return None

    def _whole(self, symbol: Node) -> Place:
        variable = self.design.variable(symbol)
        return Place(variable, 0, variable.width)

    def _set(self, symbol: Node, value: Event, node: Node) -> None:
        self._write(self._whole(symbol), value, 0, node, True, ())

    def _assign(self, target: Node, value: Event, node: Node, *, blocking: bool = True) -> None:
        shift = 0
        for found in map(self.select, parts_of(target)):
            if found.base.kind in NAMES:
                entries = self.log[self.design.variable(found.base.symbol)]
                entries += [Entry(index, None, True, _ELSEWHERE) for index in found.indexes if not _is_fixed(index)]
                if found.valid:
                    place, low = self.place(found)
                    self._write(place, value, shift + low, node, blocking, found.indexes)
            shift += found.width

    def _write(self, place: Place, value: Event, low: int, node: Node, blocking: bool, by: Sequence[Event]) -> None:
        found = splice(place.width, [moved(value, -low)])
        found.kind, found.site, found.time, found.place = Kind.WRITE, self.design.site(node), self.time, place
        controls = [(each, 1.0) for each in (*by, self._guard) if each]
        if value.trait == operators.WRAPPED:
            controls.append((declared := self.declaration(place.variable.symbol), 1))
            declared.trait = value.trait
        found.controls = controls
        self.log[place.variable].append(Entry(found, place, blocking))

    def _gate(self, primitive: Node) -> None:
        outputs = [each for each in primitive.portConnections if each.kind == Expression.Assignment]
        inputs = [self.evaluate(each) for each in primitive.portConnections if each.kind != Expression.Assignment]
        value = Event(UNKNOWN, 1, inputs)
        value.trait = OPAQUE
        for output in outputs:
            self._assign(output.left, value, output.left)

    def _invoke(self, call: Node) -> Event:
        routine, guard = call.subroutine, self._guard
        if len(self._calls) > _MOST_CALLS:
            raise _JumpError
        pairs = list(zip(routine.arguments, call.arguments, strict=False))
        passed = [(formal, getattr(given, "left", given) if _is_result(given) else given) for formal, given in pairs]
        for formal, given, value in [
            (f, g, self.evaluate(g)) for f, g in passed if f.direction != ArgumentDirection.Out
        ]:
            self._set(formal, value, given)
        self._calls.append(routine)
        try:
            self._execute(routine.body)
        except _JumpError as jump:
            if jump.kind != Statement.Return and jump.block is not routine:
                raise
        self._calls.pop()
        self._guard = guard
        for formal, given in pairs:
            if _is_result(given):
                self._assign(given.left, self.read(self._whole(formal)), given.left)
        return self.read(self._whole(routine.returnValVar)) if routine.returnValVar else Event((0, 0), 1)

    def _execute(self, statement: Node) -> None:
        self.work += 1
        if self.work > _MOST_WORK:
            raise _JumpError
        match statement.kind:
            case Statement.ExpressionStatement:
                if (node := statement.expr).kind != Expression.Call or self.design.targets(node):
                    self.effect(node)
            case Statement.Conditional:
                test = operators.truth(self.evaluate(statement.conditions[0].expr))
                decision = self._decision(test, statement.conditions[0].expr)
                taken, other = (statement.ifTrue, statement.ifFalse)[:: 1 if test.truth else -1]
                self._under(decision, taken, statement)
                self._pass_over(other, decision, _PASSED_OVER, taken)
            case Statement.List:
                for each in statement.list:
                    self._execute(each)
            case Statement.Block:
                try:
                    self._execute(statement.body)
                except _JumpError as jump:
                    if jump.block is None or jump.block is not statement.blockSymbol:
                        raise
            case Statement.Case:
                self._case(statement)
            case Statement.Timed:
                self.delayed |= statement.timing.kind.name == "Delay"
                self._execute(statement.stmt)
            case Statement.VariableDeclaration if statement.symbol.lifetime == VariableLifetime.Automatic:
                symbol = statement.symbol
                self.log.pop(self.design.variable(symbol), None)
                if symbol.initializer:
                    self._set(symbol, self.evaluate(symbol.initializer), symbol.initializer)
            case Statement.Return | Statement.Break | Statement.Continue | Statement.Disable:
                if statement.kind == Statement.Return and statement.expr and self._calls:
                    self._set(self._calls[-1].returnValVar, self.evaluate(statement.expr), statement)
                raise _JumpError(statement)
            case kind if kind.name.endswith("Loop"):
                self._loop(statement)

    def _decision(self, test: Event, node: Node) -> Event:
        found = Event(test.value, 1, (test,))
        found.kind, found.site, found.time = Kind.BRANCH, self.design.site(node), self.time
        found.controls = [(self._guard, _OUTER)] if self._guard else []
        return found

    def _under(self, decision: Event, body: Node, whole: Node) -> None:
        """What follows a statement that could have jumped depends on its not having done so."""
        outer, self._guard = self._guard, decision
        if body:
            self._execute(body)
        self._guard = decision if self.design.jumps(whole) else outer

    def _pass_over(self, body: Node, decision: Event, weight: float, taken: Node = None) -> None:
        if body and body.kind == Statement.Conditional:  # as after an `else` too many: it had no chance to run
            unreached = self._decision(Event((0, 0), 1), body.conditions[0].expr)
            unreached.trait, unreached.controls = "not reached", []
        else:
            unreached = None
        for variable in self.design.targets(body) if body else ():
            entries = self.log[variable]
            # If the other branch wrote it just now, that write already depends on the decision.
            if not (taken and variable in self.design.targets(taken) and entries and entries[-1].place):
                entries.append(Entry(decision, None, True, weight))
                entries += [Entry(unreached, None, True, _UNREACHED)] if unreached else []

    def _case(self, statement: Node) -> None:
        subject, items = self.evaluate(statement.expr), list(statement.items)
        refused: list[tuple[Node, Event]] = []
        for item in items:
            tests = [self._is_item(statement, subject, label) for label in item.expressions]
            test = reduce(lambda a, b: operators.binary(BinaryOperator.LogicalOr, a, b, False), tests)
            decision, body = self._decision(test, item.expressions[0]), item.stmt
            if test.truth:
                break
            refused.append((body, decision))
        else:
            body = statement.defaultCase
            default = (each for each in statement.syntax.items if each.kind == SyntaxKind.DefaultCaseItem)
            decision = self._decision(Event((1, 0), 1, (subject,)), next(default, statement.expr))
            decision.trait = UNMATCHED
        decision.controls = [*decision.controls, *((each, _OTHER_ITEM) for _, each in refused)]
        self._under(decision, body, statement)
        self._pass_over(statement, decision, _PASSED_OVER, body)

    def _is_item(self, statement: Node, subject: Event, label: Node) -> Event:
        if statement.condition == CaseStatementCondition.Inside:
            return self.matches(subject, statement.expr.type.isSigned, label)
        pattern, ignored = self.evaluate(label), 0
        if statement.condition == CaseStatementCondition.WildcardXOrZ:
            ignored = subject.unknown | pattern.unknown
        elif statement.condition == CaseStatementCondition.WildcardJustZ:
            ignored = subject.unknown & subject.bits | pattern.unknown & pattern.bits
        return operators.equal(subject, pattern, ignored, exact=True)

    def _loop(self, loop: Node) -> None:
        outer = self._guard
        for decision in self._rounds(loop):
            if not decision.truth:
                self._pass_over(loop.body, decision, _PASSED_OVER)
                break
            try:
                self._under(decision, loop.body, loop)
            except _JumpError as jump:
                if jump.kind not in (Statement.Break, Statement.Continue):
                    raise
                if jump.kind == Statement.Break:
                    self._pass_over(loop.body, self._guard or decision, _PASSED_OVER)
                    break
        self._guard = outer

    def _rounds(self, loop: Node) -> Iterable[Event]:
        """Before each round, the decision whether to run it."""
        yes = Event((1, 0), 1)
        if loop.kind == Statement.ForeachLoop:
            yield from self._each(list(loop.loopDims), loop.arrayRef)
        elif loop.kind == Statement.RepeatLoop:
            count = self.evaluate(loop.count)
            yield from (self._decision(Event((1, 0), 1, (count,)), loop.count) for _ in range(count.bits))
        elif loop.kind != Statement.ForeverLoop:
            counted = loop.kind == Statement.ForLoop
            test = loop.stopExpr if counted else loop.cond
            for each in loop.initializers if counted else ():
                self.evaluate(each)
            if loop.kind == Statement.DoWhileLoop:
                yield self._decision(yes, test)
            while True:
                yield self._decision(operators.truth(self.evaluate(test)) if test else yes, test or loop)
                for each in loop.steps if counted else ():
                    self.evaluate(each)
        else:
            yield self._decision(yes, loop)

    def _each(self, dimensions: Sequence[Node], array: Node) -> Iterable[Event]:
        if not dimensions:
            yield self._decision(Event((1, 0), 1), array)
        elif not dimensions[0].loopVar or not dimensions[0].range:
            yield from self._each(dimensions[1:], array)
        else:
            left, right = dimensions[0].range.left, dimensions[0].range.right
            for index in range(left, right + 1) if left <= right else range(left, right - 1, -1):
                self._set(dimensions[0].loopVar, Event((index, 0), 32), array)
                yield from self._each(dimensions[1:], array)


def _is_result(argument: Node) -> bool:
    return bool(argument.kind == Expression.Assignment and argument.isLValueArg)


def _is_fixed(index: Event) -> bool:
    """Whether it was made of constants and of what this process had itself computed, as a loop's counter is."""
    if index.kind is Kind.STATE:
        return bool(index.operands)
    return all(map(_is_fixed, index.operands))
