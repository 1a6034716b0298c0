"""Put events into words and values into a table, with the design's own names for them."""

from collections.abc import Sequence
from heapq import merge
from itertools import groupby, islice

from pyslang.ast import ExpressionKind, SymbolKind

from gatewright.checks.compare.witness import spell
from gatewright.checks.trace.answer import Lead, Step
from gatewright.checks.trace.design import NAMES, root_of, width_of
from gatewright.checks.trace.events import Event, Kind, Place, Variable, reads
from gatewright.checks.trace.experiments import Tried
from gatewright.checks.trace.expressions import OPAQUE, OUT_OF_RANGE
from gatewright.checks.trace.history import STALE, History
from gatewright.checks.trace.observe import Failure, Run, Sample
from gatewright.checks.trace.operators import WRAPPED
from gatewright.checks.trace.slices import STATEMENTS, Slice, path_to
from gatewright.checks.trace.wave import Bits, as_text
from gatewright.hdl.syntax import Node, find

_MOST_STEPS, _MOST_READ, _MOST_ROWS, _MOST_COLUMNS, _WIDEST = 14, 6, 12, 8, 64
_BEYOND = 4  # statements that are shown behind the first suspect
_REMARKS = {
    (Kind.DECLARATION, WRAPPED): "a value did not fit in the width that this sets",
    (Kind.WAKING, STALE): "the block did not wake for a signal that it reads",
    (Kind.VALUE, OUT_OF_RANGE): "an index is out of range",
}


class Narrator:
    def __init__(self, run: Run, history: History) -> None:
        self._run, self._history, self._design = run, history, run.design
        self._names: dict[Variable, dict[int, str]] = {}

    def headline(self, failure: Failure, asked: bool) -> str:
        sample, when = failure.samples[0], self._when(failure.time)
        place = _focus(sample)
        said = f"'{self._name(place)}' is {self._value(place, self._history.state(place, sample.time).value)}"
        if wanted := self._run.expected.get(sample.variable):
            right = self._value(place, _part(wanted.at(sample.time), place))
            if said.endswith(f" {right}") or right == "x":
                return f"{said} {when}."
            others = ", ".join(each.variable.name for each in failure.samples[1:5] if not asked)
            return f"{said} {when}, but should be {right}." + f" Also wrong: {others}." * bool(others)
        if asked:
            return f"{said} {when}."
        names = list(dict.fromkeys(each.variable.name for each in failure.samples))
        listed = ", ".join(names[:8]) + ", ..." * (len(names) > 8)
        return f"The testbench fails {when}, " + (f"when {said}." if len(names) == 1 else f"on some of: {listed}.")

    def remark(self, event: Event) -> str:
        return _REMARKS.get((event.kind, event.trait or ""), "")

    def edit(self, tried: Tried) -> str:
        before, after = (" ".join(each.split())[:60] for each in (tried.edit.before, tried.edit.after))
        if not before:
            return f"the failure goes away if `{after}` is added"
        return (
            f"the failure goes away with `{after}` for `{before}`"
            if after.strip(";")
            else f"the failure goes away without `{before}`"
        )

    def birth(self, event: Event) -> Lead | None:
        if event.trait == OPAQUE:
            return None
        if event.kind is not Kind.STATE or event.place is None:
            return (
                Lead(event.site.line, 1, f"{event.trait or 'this statement'}, {self._when(event.time)}")
                if event.site
                else None
            )
        variable, name = event.place.variable, self._name(event.place)
        writers = self._history.writers(event.place)
        why = f"'{name}' has not been given a value since power-up"
        if variable in self._design.inputs:
            why = f"the input '{name}' is unknown {self._when(event.time)}"
        elif not writers:
            why = f"nothing drives '{name}'"
        elif len(writers) > 1 and variable.symbol.kind == SymbolKind.Net:
            why = f"the drivers of '{name}' disagree {self._when(event.time)}"
        site = self._design.site(variable.symbol)
        return Lead(site.line, 1, why) if site else None

    def steps(self, found: Slice, line: int | None, depth: int) -> tuple[tuple[Step, ...], list[Variable]]:
        """Those down to `depth` or, with none, those to `line` and just past it. Then the signals they touched."""
        if depth:
            events = sorted((each for each in found if found[each].depth <= depth), key=lambda each: found[each].depth)
        else:
            goal = next((each for each in found if each.site and each.site.line == line), None)
            events = list(path_to(found, goal))[::-1]
            below = (
                each for each in found if each.kind in STATEMENTS and goal in list(islice(path_to(found, each), 40))
            )
            events += islice(below, _BEYOND)
        shown: dict[tuple[int, str], Event] = {}
        for event in (each for each in events if each.kind in STATEMENTS and each.site):
            assert event.site
            shown.setdefault((event.site.line, self._did(event)), event)
        chosen = list(shown.values())
        chosen = (
            chosen[:_MOST_STEPS] if depth or len(chosen) <= _MOST_STEPS else [*chosen[:4], *chosen[4 - _MOST_STEPS :]]
        )
        steps, touched = [], []
        for event in chosen:
            assert event.site
            read = {each.place: each for each in islice(reads(event), 200) if each.place}
            scope = event.place.variable.name[: event.place.variable.name.rfind(".") + 1] if event.place else ""
            named = {self._name(place).removeprefix(scope): self._value(place, e.value) for place, e in read.items()}
            values = tuple(f"{name}={value}" for name, value in named.items())
            signals = [*self._design.inputs, *(place.variable for place in read)]
            began = max((next(each.track.before(event.time), 0) for each in signals if each.track), default=0)
            time = self._time(began if self._is_sampled(event) else event.time)
            steps.append(Step(found[event].depth, event.site.line, time, self._did(event), values[:_MOST_READ]))
            touched.append([place.variable for place in (event.place, *read) if place])
        return tuple(steps), [variable for group in (touched if depth else touched[::-1]) for variable in group]

    def table(self, failure: Failure, variables: Sequence[Variable]) -> tuple[tuple[str, ...], ...]:
        """A column for each of the last times at which one of its signals changed."""
        places = {each.variable: _focus(each) for each in failure.samples[:4]}
        places |= {
            each: Place(each, 0, each.width) for each in variables if each not in places and each.width <= _WIDEST
        }
        rows = [(self._name(place), place, place.variable.track) for place in places.values()]
        wanted = [(f"{name} (right)", place, self._run.expected.get(place.variable)) for name, place, _ in rows[:1]]
        tracks = [(name, place, track) for name, place, track in (*rows[:1], *wanted, *rows[1:]) if track][:_MOST_ROWS]
        last = failure.samples[0].time  # later in its tick, the testbench may have moved on
        changes = merge(*(track.before(last) for _, _, track in tracks), reverse=True)
        times = [next(same) for _, same in islice(groupby(changes, self._run.clock.shown), _MOST_COLUMNS)][::-1]
        head = (self._run.clock.unit, *(str(self._run.clock.shown(time)) for time in times))
        body = [
            (name, *(self._value(place, _part(track.at(time), place)) for time in times))
            for name, place, track in tracks
        ]
        return (head, *body) if body else ()

    def _is_sampled(self, event: Event) -> bool:
        """Whether it was worked out for the moment at which something read it, rather than at a clock's edge."""
        return all(each.time == event.time for each in islice(reads(event), 200)) and any(reads(event))

    def _time(self, time: int) -> str:
        shown, unit = self._run.clock.shown(time), self._run.clock.unit
        return f"step {shown}" if unit == "step" else f"{shown} {unit}"

    def _when(self, time: int) -> str:
        return f"{'in' if self._run.clock.unit == 'step' else 'at'} {self._time(time)}"

    def _did(self, event: Event) -> str:
        if event.place:
            return f"{self._name(event.place)} = {self._value(event.place, event.value)}"
        return event.trait or {True: "taken", False: "not taken", None: "unknown, so not taken"}[event.truth]

    def _name(self, place: Place) -> str:
        name, kind, offset = place.variable.name, place.variable.symbol.type.canonicalType, place.offset
        while place.width < width_of(kind) and (kind.isArray or kind.isIntegral):
            bounds = kind.fixedRange
            step, sign = width_of(kind) // bounds.width, 1 if bounds.left >= bounds.right else -1
            low, high = (bounds.right + sign * (each // step) for each in (offset, offset + place.width - 1))
            name += f"[{low}]" if low == high else f"[{high}:{low}]"
            if low != high or step == 1:
                break
            kind, offset = kind.elementType.canonicalType, offset % step
        return name

    def _value(self, place: Place, value: Bits) -> str:
        named = place.width == place.variable.width and not value[1] and self._states(place.variable).get(value[0])
        return named or spell(as_text(value, place.width))

    def _states(self, variable: Variable) -> dict[int, str]:
        """An enumeration's names, or those of the parameters that are assigned to it."""
        if variable not in self._names:
            kind = variable.symbol.type.canonicalType
            symbols = list(kind) if kind.isEnum else self._assigned(variable, set())
            numbers = {each.name: each.value.value for each in symbols}
            usable = {int(v): name for name, v in numbers.items() if not getattr(v, "hasUnknown", True)}
            self._names[variable] = usable if len(usable) > 1 else {}
        return self._names[variable]

    def _assigned(self, variable: Variable, seen: set[Variable]) -> list[Node]:
        found, seen = [], seen | {variable}
        for process in self._design.writers.get(variable, ()):
            nodes = find(process.body, ExpressionKind.Assignment)
            values = [node.right for node in nodes if root_of(node.left) is variable.symbol]
            values += [process.body] if process.target else []
            for value in values:  # grows
                if value.kind == ExpressionKind.Conversion:
                    values.append(value.operand)
                elif value.kind == ExpressionKind.ConditionalOp:
                    values += [value.left, value.right]
                elif value.kind not in NAMES:
                    return []
                elif value.symbol.kind in (SymbolKind.Parameter, SymbolKind.EnumValue):
                    found.append(value.symbol)
                elif len(seen) == 1 and (other := self._design.variable(value.symbol)) not in seen:
                    found += self._assigned(other, seen)
        return found


def _focus(sample: Sample) -> Place:
    """The whole signal if it can be shown, or else some bits from the lowest that matters."""
    variable, low = sample.variable, (sample.mask & -sample.mask).bit_length() - 1
    if variable.width <= _WIDEST and variable.track:
        return Place(variable, 0, variable.width)
    return Place(variable, low, min(sample.mask.bit_length() - low, _WIDEST))


def _part(value: Bits, place: Place) -> Bits:
    ones = (1 << place.width) - 1
    return value[0] >> place.offset & ones, value[1] >> place.offset & ones
