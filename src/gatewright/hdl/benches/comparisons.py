"""Where a testbench compares the design's outputs, and whether a run really made those comparisons."""

from collections.abc import Iterator, Sequence
from functools import cache

from pyslang.syntax import SyntaxKind

from gatewright.core.record import Record
from gatewright.hdl.benches.conditions import COMPARISONS, EQUAL, STRICT, Term, awaited, is_pure, number, ways, written
from gatewright.hdl.benches.counters import counters_of
from gatewright.hdl.benches.notes import Notes, place_of
from gatewright.hdl.benches.processes import Calls
from gatewright.hdl.benches.reports import (
    ASSERTIONS,
    COUNTER,
    FAULT,
    Report,
    Role,
    callee,
    condition_of,
)
from gatewright.hdl.benches.study import Study, failing_values, routine_of
from gatewright.hdl.influence import Flow, Names, conditions, reached
from gatewright.hdl.syntax import SUBROUTINES, Node, ancestors, find, names_in, span, subroutine_name, tokens_of

_CHOICES = (SyntaxKind.ConditionalStatement, SyntaxKind.CaseStatement, *ASSERTIONS)
_ARGUMENTS = (SyntaxKind.OrderedArgument, SyntaxKind.NamedArgument)
_ENDLESS = (SyntaxKind.AlwaysBlock, SyntaxKind.AlwaysFFBlock, SyntaxKind.ForeverStatement)
_LITERALS = (SyntaxKind.IntegerVectorExpression, SyntaxKind.UnbasedUnsizedLiteralExpression)
_TIME = frozenset({"$time", "$realtime", "$stime"})
_ALWAYS = 0


class Comparison(Record, frozen=True):
    """`tried`, `known` and `due` are numbers of notes."""

    place: str
    names: Names  # in what it compares
    sources: Names  # those, and what decides whether it runs; none for a value that is only handed to a check
    idle: bool  # it only asks for 0, as a check of reset does
    tried: int
    known: int  # it was made on values with no x
    due: int | None = None  # if the design decides whether it is made: the run came to where that is decided
    deciding: Names = frozenset()  # and by which names


def neglect(
    found: Sequence[Comparison], noted: str, copies: tuple[Flow, ...], outputs: Names, telling: Names
) -> str | None:
    """Why a run in which no check failed still shows nothing. `telling` is all that depends on the `outputs`."""
    after = cache(lambda names: reached(copies, names))

    def behind(names: Names) -> Names:
        return names & outputs or frozenset(x for x in outputs if names & after(frozenset([x])))

    made = [each for each in found if noted[each.known] == "1"]
    if any(each.sources & telling for each in found) and not any(each.sources & telling for each in made):
        return "none of the testbench's checks of the design ever ran, or they only compared x with `!=`"
    seen = frozenset().union(*(each.names for each in made))
    for each in found:
        for name in sorted(each.names & outputs - seen) if noted[each.tried] == "1" else ():
            if seen.isdisjoint(after(frozenset([name]))):
                return f"{each.place}: '{name}' was x whenever it was checked, and a comparison with x cannot fail"
    weighty = [each for each in made if not each.idle]
    if any(each.due is not None for each in weighty):
        return None
    seen = frozenset().union(*(each.names for each in weighty))
    for each in found:
        starved = each.due is not None and noted[each.due] == "1" and each.deciding & telling
        missed = starved and not each.idle and each.names & after(outputs)
        # It is no loss if other checks saw what it would have seen, or saw that it had no occasion.
        if missed and not any(seen & after(behind(names)) for names in (each.names, each.deciding)):
            return f"{each.place}: this check never ran, as the design never gave it anything to compare"
    return None


class Comparisons:
    """Finds them, and adds their probes to `notes`."""

    def __init__(self, study: Study, reports: list[Report], notes: Notes) -> None:
        self._study, self._text, self._notes = study, study.text, notes
        self._counters, self._failing = counters_of(study), failing_values(reports)
        self._due: dict[tuple[tuple[int, int], str], int] = {}
        self.timed: set[str] = set()  # what the testbench waits for, and then checks how long that took
        sites = {span(site): site for site in self._sites(reports)}
        self.found = [each for site in sites.values() for each in self._at(site)]
        self.found += self._handed_over(list(sites.values()))
        # Nothing is compared in `always @(posedge broken) $error`, or where a probe could see it.
        for report in reports:
            statement = report.statement
            if report.role in (Role.ALARM, Role.COMPLAINT) and _site_of(statement) is None:
                parts = [statement] if statement.kind == SyntaxKind.AssertPropertyStatement else conditions(statement)
                names = frozenset(name for part in parts for name in names_in(self._text, part))
                self.found.append(Comparison(place_of(self._text, statement), names, names, False, _ALWAYS, _ALWAYS))

    def _sites(self, reports: list[Report]) -> Iterator[Node]:
        """The statements whose outcome is reported or counted."""
        study, text = self._study, self._text
        verdicts = [each.statement if each.check is None else condition_of(each.check) for each in reports]
        scores = {name for each in verdicts for name in names_in(text, each)} & self._counters
        acts = [each.statement for each in reports]
        acts += [
            node for name, nodes in study.writes.items() if name in scores or COUNTER.search(name) for node in nodes
        ]
        plain = {span(each) for each in acts if _site_of(each) is None}
        tasks = Calls(text, study.root, lambda node, _: span(node) in plain).tasks
        acts += [node for name in sorted(tasks) for node in study.calls[name]]
        for act in acts:
            if site := _site_of(act):
                yield site
            if act.kind == SyntaxKind.ExpressionStatement and find(act, *COMPARISONS):
                yield act

    def _at(self, site: Node) -> Iterator[Comparison]:
        if site.kind == SyntaxKind.ExpressionStatement:
            for node in find(site, *COMPARISONS):
                yield from self._compared(site, [Term(node, node.kind not in EQUAL)], [], self._known(node))
        elif site.kind == SyntaxKind.CaseStatement:
            labels = [each for item in find(site, SyntaxKind.StandardCaseItem) for each in item.expressions]
            caught = any(item.kind == SyntaxKind.DefaultCaseItem for item in site.items)
            labels = [each for each in labels if hasattr(each, "sourceRange")]
            caught |= any(map(self._is_about_x, labels))
            parts = [site.expr] if number(self._text, site.expr) is None else labels
            yield from self._compared(
                site, [Term(each, True) for each in parts], [], "" if caught else self._known(site.expr)
            )
        else:
            known, bad = self._known(condition_of(site)), self._bad_value(site)
            for way in ways(site, bad):
                guards = self._guards(way)
                parts = [term for term in way if not any(term is each for each in guards)]
                yield from self._compared(site, parts, guards, known)

    def _guards(self, way: list[Term]) -> list[Term]:
        """In `valid && data != expected`, nothing is compared unless `valid` holds."""
        text, telling = self._text, self._study.telling
        differences = [term.node for term in way if term.is_difference and names_in(text, term.node) & telling]
        compared = [node for node in differences if not self._is_idle(node)] or differences
        compared = compared or [term.node for term in way if names_in(text, term.node) & telling]
        names = frozenset(name for node in compared for name in names_in(text, node)) & telling
        others = [term for term in way if compared and not any(term.node is node for node in compared)]
        return [term for term in others if names.isdisjoint(names_in(text, term.node)) or self._is_about_x(term.node)]

    def _compared(self, site: Node, terms: list[Term], guards: list[Term], known: str) -> Iterator[Comparison]:
        text, parts = self._text, [term.node for term in terms]
        names = frozenset(name for part in parts for name in names_in(text, part))
        sides = [side for part in parts if part.kind in COMPARISONS for side in (part.left, part.right)]
        idle = site.kind != SyntaxKind.CaseStatement and all(
            self._is_idle(x.node) or not x.is_difference for x in terms
        )
        variables = names - self._study.constants
        literal = any(number(text, side) not in (None, "0") for side in sides)
        timed = self._timed(site, parts, names)
        if variables <= self._counters and not timed and (not literal or all(map(FAULT.search, variables))):
            return  # it sums up other comparisons
        guarding = frozenset(name for term in guards for name in names_in(text, term.node))
        held = _all_hold(text, guards) if guards and "null" not in written(text, site) else ""
        tried, made = self._notes.on(site, held, known)
        yield Comparison(
            place_of(text, site),
            names,
            names | guarding | timed | _context(text, site),
            idle,
            tried,
            made,
            *self._when_due(site, guards),
        )

    def _handed_over(self, sites: list[Node]) -> Iterator[Comparison]:
        """A task that compares its arguments serves many outputs, so each call is noted too."""
        study, text = self._study, self._text
        sites = [site for site in sites if routine_of(site).kind in SUBROUTINES]
        lenient = self._tasks_with([site for site in sites if not _is_strict(site)])
        for call in (node for name in sorted(self._tasks_with(sites)) for node in study.calls[name]):
            blind = callee(text, call) in lenient and not self._is_about_x(call)
            arguments = [each.expr for each in find(call, *_ARGUMENTS) if each.expr is not None]
            for argument in arguments:
                if (names := names_in(text, argument)) & study.telling:
                    tried, known = self._notes.on(call, "", self._without_x([argument]) if blind else "")
                    idle, due = self._has_zero(arguments), self._when_due(call, [])
                    yield Comparison(place_of(text, call), names, frozenset(), idle, tried, known, *due)

    def _tasks_with(self, sites: list[Node]) -> set[str]:
        own = {subroutine_name(routine_of(site)) for site in sites}
        return own and own | Calls(self._text, self._study.root, lambda _, name: name in own).tasks

    def _known(self, condition: Node) -> str:
        """A test that it does not come out as x, as `!=` does on an undriven output."""
        if is_pure(self._text, condition):
            return f"!({written(self._text, condition)}) !== 1'bx"
        if find(condition, *STRICT):
            return ""
        sides = [side for each in find(condition, *COMPARISONS) for side in (each.left, each.right)]
        return self._without_x(sides or [each.expr for each in find(condition, *_ARGUMENTS) if each.expr is not None])

    def _without_x(self, values: list[Node]) -> str:
        text = self._text
        shown = [written(text, x) for x in values if names_in(text, x) & self._study.outputs and is_pure(text, x)]
        return " && ".join(f"(({each}) == ({each}))" for each in shown)

    def _is_about_x(self, node: Node) -> bool:
        digits = "".join(number(self._text, each) or "" for each in find(node, *_LITERALS))
        return "x" in digits or "z" in digits or "$isunknown" in written(self._text, node)

    def _is_idle(self, node: Node) -> bool:
        return all(self._has_zero([each.left, each.right]) for each in find(node, *COMPARISONS))

    def _has_zero(self, values: list[Node]) -> bool:
        return any(number(self._text, each) in ("0", "x", "z") for each in values)

    def _bad_value(self, check: Node) -> bool:
        if check.kind in ASSERTIONS:
            return False
        by_shape = any(map(FAULT.search, names_in(self._text, check.statement))) or not find(check.predicate, *EQUAL)
        return self._failing.get(span(check), by_shape)

    def _when_due(self, site: Node, guards: list[Term]) -> tuple[int | None, Names]:
        """The note of the outermost statement at which the design decides whether `site` compares anything."""
        text, telling = self._text, self._study.telling
        guarding, needed = frozenset(name for term in guards for name in names_in(text, term.node)), list(guards)
        decides, below = site if guarding & telling else None, site
        for up in ancestors(site):
            if up.kind == SyntaxKind.ConditionalStatement:
                alternatives = ways(up, below.kind != SyntaxKind.ElseClause)
                needed += alternatives[0] if len(alternatives) == 1 else ()
            if up.kind == SyntaxKind.ConditionalStatement and self._failing.get(span(up)) is not None:
                if self._failing[span(up)] == (below.kind != SyntaxKind.ElseClause):
                    return None, guarding  # it only looks into a failure
            elif telling & (
                more := names_in(text, _subject(up)) if up.kind in _CHOICES else _awaited_for_ever(text, up)
            ):
                decides, guarding = up, guarding | more
            below = up
        if decides is None or decides.kind.name.endswith("Block"):
            return None if decides is None else _ALWAYS, guarding
        # A check that a parameter or a plusarg switches off is never due.
        key = span(decides), _all_hold(text, [x for x in needed if names_in(text, x.node) <= self._study.settings])
        if key not in self._due:
            self._due[key] = self._notes.on(decides, key[1])[0]
        return self._due[key], guarding

    def _timed(self, site: Node, parts: list[Node], names: Names) -> Names:
        """If it compares a time or a count of cycles: what its routine has waited for until then."""
        study, text, routine = self._study, self._text, routine_of(site)
        writes = [node for name in names for node in study.writes.get(name, ())]
        steps = (node for name in names & self._counters if not FAULT.search(name) for node in study.writes[name])
        ticks = any(routine_of(node).kind in _ENDLESS for node in steps)
        if not ticks and _TIME.isdisjoint(token.text for each in (*parts, *writes) for token in tokens_of(text, each)):
            return frozenset()
        blocks = (up for up in ancestors(site) if up.kind == SyntaxKind.SequentialBlockStatement)
        earlier = [item for block in blocks for item in block.items if span(item)[1] <= span(site)[0]]
        called = (callee(text, node) for each in earlier for node in find(each, SyntaxKind.ExpressionStatement))
        earlier += [study.routines[name] for name in called if name in study.routines]
        found = frozenset(name for each in earlier for name in awaited(text, each) if routine is not site)
        self.timed |= found
        return found & study.telling


def _all_hold(text: str, terms: list[Term]) -> str:
    return " && ".join(f"{'' if x.value else '!'}({written(text, x.node)})" for x in terms if is_pure(text, x.node))


def _is_strict(site: Node) -> bool:
    """Whether it tells x and z from other values, as `!==` does."""
    found = find(_subject(site) if site.kind in _CHOICES else site, *COMPARISONS)
    return bool(found) and all(each.kind in STRICT for each in found)


def _site_of(statement: Node) -> Node | None:
    return next((each for each in (statement, *ancestors(statement)) if each.kind in _CHOICES), None)


def _subject(choice: Node) -> Node:
    return choice.expr if choice.kind == SyntaxKind.CaseStatement else condition_of(choice)


def _awaited_for_ever(text: str, node: Node) -> Names:
    return awaited(text, node) if node.kind in _ENDLESS else frozenset()


def _context(text: str, site: Node) -> Names:
    """The names in the conditions around it, and that of its subroutine."""
    around = frozenset(name for part in conditions(site) for name in names_in(text, part))
    return around.union(subroutine_name(up) for up in ancestors(site) if up.kind in SUBROUTINES)
