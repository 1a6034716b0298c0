"""VerilogCoder's debugger: a model alternates questions to the tracer with edits, and the tools answer both."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from difflib import unified_diff

from gatewright.agents.asking import Brief
from gatewright.agents.debugger import Case, Question, Turn, debug_step
from gatewright.core.contract import Candidate
from gatewright.core.record import replace
from gatewright.core.source import Source
from gatewright.flows import trace
from gatewright.flows.assess import Assessment, Assessor
from gatewright.flows.attempts import assess, progress
from gatewright.flows.feedback import feedback
from gatewright.flows.search import Version
from gatewright.models.model import Model

_MOST_STEPS = 4
_WHOLE_DESIGN = 40_000  # characters; of a larger design, a prompt holds the lines around the suspects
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
        if sum(len(each.text) for each in shown) > _WHOLE_DESIGN:
            shown = tuple(part for each in shown if (part := _excerpt(each, places[:_MOST_PLACES])).text)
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


def _excerpt(source: Source, places: Collection[tuple[str, int]]) -> Source:
    wanted = {near for file, line in places if file == source.name for near in range(line - _AROUND, line + _AROUND)}
    lines = [(number, line) for number, line in enumerate(_lines(source), 1) if number in wanted]
    marked = (line if number - 1 in wanted else f"// ... line {number}:\n{line}" for number, line in lines)
    return replace(source, text="\n".join(marked))
