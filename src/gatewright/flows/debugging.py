"""VerilogCoder's debugger: a model alternates questions to the tracer with edits, and the tools answer both."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import unified_diff

from pyslang.parsing import TokenKind

from gatewright.agents.asking import Brief
from gatewright.agents.debugger import Case, Question, Turn, debug_step, modules_in
from gatewright.core.contract import Candidate
from gatewright.core.record import replace
from gatewright.core.source import Source
from gatewright.flows import trace
from gatewright.flows.assess import Assessment, Assessor
from gatewright.flows.attempts import assess, progress
from gatewright.flows.feedback import feedback
from gatewright.flows.search import Version
from gatewright.hdl.lex import line_of, tokens
from gatewright.models.model import Model

_MOST_STEPS = 4
_MOST_TEXT = 20_000  # characters; of a larger design, a prompt holds the parts around the suspects
_AROUND, _MOST_PLACES = 25, 12


@dataclass(frozen=True)
class Debugging:
    assessor: Assessor
    brief: Brief
    is_done: Callable[[Assessment], bool]

    def debug(self, model: Model, parent: Version[Assessment] | None, focus: str | None) -> Candidate | None:
        """The last edit that did not make things worse, or None if there was none."""
        assert parent
        candidate, found, turns = parent.candidate, parent.found, list[Turn]()
        case = self._case(candidate, found)
        for number in range(1, _MOST_STEPS + 1):
            step, may_ask = model.at(f"step{number}"), number < _MOST_STEPS and case.trace is not None
            action = debug_step(step, self.brief, replace(case, turns=turns), focus, may_ask=may_ask)
            if action is None:
                break
            if isinstance(action, Question):
                asked = trace.Question(action.signal, action.depth, action.time)
                turns.append(Turn(f"trace {action.signal}", trace.diagnose(self.assessor, candidate, asked).text))
                continue
            new = {source.name: source for source in action}
            edited = Candidate(tuple(new.get(source.name, source) for source in candidate.sources))
            after, change = assess(self.assessor, edited), diff(candidate.sources, edited.sources, context=0)
            if self.is_done(after):
                return edited
            if progress(after) < progress(found):
                turns.append(Turn(change, "\n".join(["This was taken back:", *self.told(edited, after)])))
                continue
            # Answers about the old design would mislead.
            turns = [turn for turn in turns if not turn.action.startswith("trace ")]
            turns.append(Turn(change, "This is now part of the design above, which still fails as shown."))
            candidate, found, case = edited, after, self._case(edited, after)
        return None if candidate is parent.candidate else candidate

    def _case(self, candidate: Candidate, found: Assessment) -> Case:
        diagnosis = trace.diagnose(self.assessor, candidate)
        places = [(each.file, each.line) for each in diagnosis.suspects]
        places += [(each.file, each.line) for e in found.evidence for each in e.diagnostics if each.file and each.line]
        own = shown = self.own(candidate)
        if sum(len(each.text) for each in shown) > _MOST_TEXT:
            shown = _excerpts(own, places[:_MOST_PLACES] or [(each.name, 1) for each in own])
        told = self.told(candidate, found)
        return Case(own, shown, told, diagnosis.text if diagnosis.suspects else None)

    def own(self, candidate: Candidate) -> tuple[Source, ...]:
        """`*.v` names the testbench and the reference among the design's files. A model is not shown those."""
        contract = self.assessor.contract
        hidden = {each.path for each in (*contract.testbench, *contract.reference) if each.path}
        return tuple(each for each in candidate.sources if each.path not in hidden) or candidate.sources

    def told(self, candidate: Candidate, found: Assessment) -> list[str]:
        own = {source.name for source in self.own(candidate)}
        return feedback(found, own, oracle_files(self.assessor) - own)


def oracle_files(assessor: Assessor) -> set[str]:
    return {origin.file for unit in assessor.oracle.units.values() for origin in unit.origins}


def diff(old: Sequence[Source], new: Sequence[Source], context: int = 3) -> str:
    pairs = zip(old, new, strict=True)
    files = (unified_diff(_lines(a), _lines(b), a.name, b.name, n=context, lineterm="") for a, b in pairs)
    return "".join(f"{line}\n" for file in files for line in file)


def _lines(source: Source) -> list[str]:
    return source.text.removesuffix("\n").split("\n")


def _excerpts(sources: Sequence[Source], places: Iterable[tuple[str, int]]) -> tuple[Source, ...]:
    """For each place in turn, its whole module if there is room, or else the lines around it."""
    lines = {source.name: _lines(source) for source in sources}
    named, chosen = {source.name: source for source in sources}, set[tuple[str, int]]()
    for file, line in (each for each in places if each[0] in named):
        for numbers in _surroundings(named[file].text, line):
            more = chosen.union((file, number) for number in numbers if 0 < number <= len(lines[file]))
            if sum(len(lines[name][number - 1]) + 1 for name, number in more) <= _MOST_TEXT:
                chosen = more
                break
    shown = []
    for file, source in named.items():
        kept = [(number, line) for number, line in enumerate(lines[file], 1) if (file, number) in chosen]
        marked = (line if (file, number - 1) in chosen else f"// ... line {number}:\n{line}" for number, line in kept)
        shown += [replace(source, text="\n".join(marked))] * bool(kept)
    return tuple(shown)


def _surroundings(text: str, line: int) -> Iterator[Iterable[int]]:
    """The widest first. Near lines come with those on which their names first appear, which declare them."""
    extents = (range(line_of(text, each.start), line_of(text, each.stop) + 1) for each in modules_in(text).values())
    module = next((each for each in extents if line in each), range(line - _AROUND, line + _AROUND))
    yield module
    near = {number for number in module if abs(number - line) <= _AROUND}
    names = [(each.name, line_of(text, each.start)) for each in tokens(text) if each.kind is TokenKind.Identifier]
    first = {name: number for name, number in reversed(names) if number in module}
    yield near.union(first[name] for name, number in names if number in near)
