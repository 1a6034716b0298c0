"""A recorded run, in which any value can be asked for its causes. Processes are replayed only as that needs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from heapq import merge
from itertools import islice
from typing import NamedTuple

from pyslang.ast import EdgeKind

from gatewright.checks.trace.activation import UNMATCHED, Activation
from gatewright.checks.trace.design import Design, Process, Timing
from gatewright.checks.trace.events import UNKNOWN, Cause, Event, Kind, Piece, Place, Variable, joined, through
from gatewright.checks.trace.expressions import Evaluator
from gatewright.checks.trace.wave import Bits
from gatewright.hdl.syntax import EDGES, Node

STALE = "stale"

_LOOK_BACK = 4000  # runs of a process in which to look for the last write to a word of a memory
_NEAR_BACK, _SEARCH_WORK = 200, 20_000  # and how many, once so much work has gone into such searches
_MOST_NESTING = 100  # values that the waveform lacks, each needed for the one before
_LONG_HOLD = 48  # cycles
_HELD, _WAKING = 0.98, 0.5
_RISING = {("0", "1"), ("0", "x"), ("x", "1")}


class _Hold(NamedTuple):
    """A value that the waveform lacks, and the ticks through which it stood."""

    since: int
    until: int
    value: Bits


class History:
    def __init__(self, design: Design) -> None:
        self.design = design
        self.work = 0
        # For each line, how often its replay gave the recorded value, and how often another.
        self.agreement: dict[int, list[int]] = defaultdict(lambda: [0, 0])
        self.latches: dict[Event, Variable] = {}  # decisions by which logic with no clock left an old value standing
        self._constants: dict[Node, Bits | None] = {}
        self._states: dict[tuple[Place, int], Event] = {}
        self._runs: dict[tuple[Process, int], Activation] = {}
        self._wakings: dict[tuple[Process, int], int | None] = {}
        self._spans: dict[Variable, list[tuple[Process, int, int]]] = {}
        self._triggers: dict[Process, list[Variable]] = {}
        self._holds: dict[Place, list[_Hold]] = defaultdict(list)
        self._nesting = self._searched = 0

    def state(self, place: Place, time: int, value: Bits | None = None) -> Event:
        """What `place` held at the end of a tick."""
        if (found := self._states.get((place, time))) is None:
            found = self._states[place, time] = Event(UNKNOWN, place.width, (), self._causes)
            found.kind, found.place, found.time = Kind.STATE, place, time
            if track := place.variable.track:
                value = track.at(time)
                value = value[0] >> place.offset, value[1] >> place.offset
            found.bits, found.unknown = (each & found.ones for each in value or self._recompute(place, time))
        return found

    def whole(self, variable: Variable, time: int) -> Event:
        return self.state(Place(variable, 0, variable.width), time)

    def writers(self, place: Place) -> list[Process]:
        variable = place.variable
        if variable not in self._spans:
            processes = self.design.writers.get(variable, [])
            self._spans[variable] = [(each, *span) for each in processes for span in self._reach(each, variable)]
        low, high = place.offset, place.offset + place.width
        return list(dict.fromkeys(each for each, start, end in self._spans[variable] if start < high and low < end))

    def _reach(self, process: Process, variable: Variable) -> Iterator[tuple[int, int]]:
        """The bits that it may write, as far as constants tell."""
        if process.target or len(self.design.writers[variable]) == 1:
            yield 0, variable.width
            return
        constant = Evaluator(self.design, self._constants)
        for target in self.design.targets(process.body)[variable]:
            while not (found := constant.select(target)).valid:
                target = target.value
            yield found.offset, found.offset + found.width

    def _causes(self, state: Event, wanted: int) -> Iterable[Cause]:
        assert state.place
        place, time = state.place, state.time
        self.work += 1
        pieces, causes, rest, earlier = self.last_writes(place, time, wanted)
        causes = [*through(pieces, wanted), *causes]
        if place.variable.track and len(pieces) == 1 and (site := pieces[0].event.site):
            bits, unknown = joined(pieces, state.value)
            self.agreement[site.line][bool((bits ^ state.bits) & ~unknown & ~state.unknown)] += 1
        if rest and earlier is not None:
            causes.append((self.state(place, earlier, state.value), rest, _HELD))
            if (changed := self._long_ago(state, rest, earlier)) is not None:
                causes.append((self.state(place, changed), rest, _HELD))
        return causes

    def _long_ago(self, state: Event, wanted: int, earlier: int) -> int | None:
        """When these bits last changed, if it would take long to walk there cycle by cycle."""
        assert state.place
        if (track := state.place.variable.track) is None or state.time - earlier < 2:
            return None
        mask, now = wanted << state.place.offset, track.at(earlier)
        for time in islice(track.before(earlier), _LONG_HOLD):
            then = track.at(time - 1)
            if ((now[0] ^ then[0]) | (now[1] ^ then[1])) & mask:
                return time if earlier - time > _LONG_HOLD * (state.time - earlier) else None
        return None

    def last_writes(self, place: Place, time: int, wanted: int) -> tuple[list[Piece], list[Cause], int, int | None]:
        """What each writer did when it last ran, the bits that none wrote, and the time to look at next for those."""
        pieces: list[Piece] = []
        causes: list[Cause] = []
        rest, earlier = wanted, None
        writers = self.writers(place)
        for process in (each for each in writers if each.timing is not Timing.ONCE):
            if run := self._last_run(process, time):
                written = run.written(place, wanted)
                pieces += written.pieces
                causes += [(event, event.ones, weight) for event, weight in written.missed]
                rest &= written.rest
                if written.rest and not process.is_clocked and not written.pieces and written.missed:
                    self.latches[max(written.missed, key=_is_unmatched)[0]] = place.variable
                if written.rest and (before := self._before(process, run)) is not None:
                    earlier = max(before, earlier or 0)
            if process.control:
                waking = self._waking(process, run, place, time)
                causes.append((waking, 1, 1 if waking.trait else _WAKING))
        for process in writers if earlier is None else ():
            if process.timing is Timing.ONCE and rest:
                found, _, rest = self._run(process, 0).written(place, rest)
                pieces += found
        return pieces, causes, rest, earlier

    def _waking(self, process: Process, run: Activation | None, place: Place, time: int) -> Event:
        """Its list of events is suspect above all if, woken now, the process would give another value."""
        found = Event((1, 0), 1)
        found.kind, found.site, found.time = Kind.WAKING, self.design.site(process.control), run.time if run else time
        if not process.is_clocked and found.time != time:
            ones = (1 << place.width) - 1
            now, then = (each.written(place, ones).pieces for each in (self._run(process, time), run) if each)
            found.trait = STALE if joined(now) != joined(then) else None
        return found

    def _recompute(self, place: Place, time: int) -> Bits:
        if self._nesting >= _MOST_NESTING:
            return UNKNOWN
        self._nesting += 1
        found: list[Piece] = []
        rest, cursor, since = (1 << place.width) - 1, time, time
        older = UNKNOWN if place.variable.symbol.type.isFourState else (0, 0)
        for runs in range(_LOOK_BACK):
            if known := next((each for each in self._holds[place] if each.since <= cursor <= each.until), None):
                older = known.value
                break
            if runs > _NEAR_BACK and self._searched > _SEARCH_WORK:
                break
            work = self.work
            pieces, _, rest, earlier = self.last_writes(place, cursor, rest)
            if runs:  # a search for one old word must not use up the work of a whole slice
                self._searched, self.work = self._searched + self.work - work, work
            since = since if found else cursor
            found += pieces
            if not rest or earlier is None:
                break
            cursor = earlier
        self._nesting -= 1
        if since < time:
            self._holds[place].append(_Hold(since, time, joined(found, older)))
        return joined(found, older)

    def _last_run(self, process: Process, time: int) -> Activation | None:
        if process.timing is Timing.ALWAYS:
            return self._run(process, time)
        woken = self._woken(process, time)
        if woken == time and self._run(process, time).delayed:
            woken = self._woken(process, time - 1)
        return None if woken is None else self._run(process, woken)

    def _before(self, process: Process, run: Activation) -> int | None:
        """The last tick before this run could have had any effect."""
        if process.timing is Timing.LISTED:
            return run.time - 1 if run.time > 0 else None
        changed = next(self._changes(process, run.time), 0)
        return changed - 1 if changed > 0 else None

    def _run(self, process: Process, time: int) -> Activation:
        if (found := self._runs.get((process, time))) is None:
            edges = (each for each in process.events if self._happened(each, time))
            fresh = [name for each in edges for name in self.design.reads(each.expr)] if process.is_clocked else None
            outside = partial(self._read, fresh, time)
            found = self._runs[process, time] = Activation(self.design, self._constants, time, outside)
            found.run(process)
            self.work += found.work
        return found

    def _read(self, fresh: list[Variable] | None, time: int, place: Place) -> Event:
        """At an edge, all but the `fresh` signals that made it still have their old values."""
        return self.state(place, time if fresh is None or place.variable in fresh else time - 1)

    def _watched(self, process: Process) -> list[Variable]:
        if process not in self._triggers:
            self._triggers[process] = list(dict.fromkeys(self.design.reads(process.control or process.body)))
        return self._triggers[process]

    def _changes(self, process: Process, time: int) -> Iterator[int]:
        """Latest first. If the waveform lacks a signal that wakes it, any change of an input may have."""
        watched = self._watched(process)
        extra = self.design.inputs if any(each.track is None for each in watched) else []
        return merge(*(each.track.before(time) for each in (*watched, *extra) if each.track), reverse=True)

    def _woken(self, process: Process, time: int) -> int | None:
        if (process, time) not in self._wakings:
            moments = islice(self._changes(process, time), _LOOK_BACK)
            found = (each for each in moments if any(self._happened(event, each) for event in process.events))
            self._wakings[process, time] = next(found, None)
        return self._wakings[process, time]

    def _happened(self, event: Node, time: int) -> bool:
        before, after = (self._sample(event.expr, each) for each in (time - 1, time))
        if event.edge not in EDGES:
            return before != after
        change = (_level(before), _level(after))
        rising, falling = change in _RISING, change[::-1] in _RISING
        return rising if event.edge == EdgeKind.PosEdge else falling or (rising and event.edge != EdgeKind.NegEdge)

    def _sample(self, node: Node, time: int) -> Bits:
        self.work += 1
        if (symbol := getattr(node, "symbol", None)) and (track := self.design.variable(symbol).track):
            return track.at(time)
        return Activation(self.design, self._constants, time, partial(self._read, None, time)).evaluate(node).value


def _is_unmatched(missed: tuple[Event, float]) -> bool:
    return missed[0].trait == UNMATCHED


def _level(value: Bits) -> str:
    return "x" if value[1] & 1 else str(value[0] & 1)
