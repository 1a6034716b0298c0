"""From a recorded run and a question to findings."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import islice, takewhile
from math import inf

from pyslang.syntax import SyntaxKind

from gatewright.checks.trace.answer import Findings, Lead, Question
from gatewright.checks.trace.design import Design
from gatewright.checks.trace.events import Event, Kind, Place, Variable
from gatewright.checks.trace.experiments import MENDS, Tried, experiment
from gatewright.checks.trace.explain import Narrator
from gatewright.checks.trace.history import History
from gatewright.checks.trace.observe import Failure, Run, Sample, wrong_bits
from gatewright.checks.trace.rank import Line, rank, with_oddities
from gatewright.checks.trace.slices import Slice, birth, blamed, cleared
from gatewright.checks.trace.terms import missing_terms
from gatewright.core.errors import InputError
from gatewright.hdl.lex import line_of
from gatewright.hdl.scrutiny.oddities import Oddity, oddities
from gatewright.hdl.syntax import find, parse, span, tokens_of

# In expressions evaluated and events visited. They bound the time that a trace takes, however long the run was.
_SLICE_WORK, _FAILING_WORK, _PASSING_WORK = 25_000, 70_000, 60_000
_PER_SITE = 200  # the fewer the suspects, the less it takes to see how they behave when all is well
_MOST_LEADS, _MOST_TERMS = 1000, 8
_DEPTH = 3  # of the statements that are shown for a question
_TRIED = 0.55  # the share of a score that experiments decide
_NEAR, _NOT_RUN = 3, 0.25  # statements from the failure, and a share of the best score
_OMISSION = 0.85  # as an oddity
_OPERATORS = frozenset({"!", "~", "&", "&&", "|", "||", "^", "==", "!=", "?"})
_STACK = 20_000  # a chain of `else if` is as deep as it is long


@contextmanager
def _room() -> Iterator[None]:
    """Events are many and all stay in use, so looking among them for garbage would take half of the time."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _STACK))
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.freeze()  # with the thaw, this makes them old, or the very next allocation would look through them all
            gc.unfreeze()
            gc.enable()


@_room()
def investigate(run: Run, question: Question, deadline: float = inf, *, try_edits: bool = True) -> Findings:
    """Raises InputError if the question names no signal of the design, or no time of the run."""
    history, asked = History(run.design), question.signal is not None or question.time is not None
    failures = [_asked(run, question)] if asked else run.failures
    if not failures or not failures[0].samples:
        return Findings(headline="No output differs from the reference's in this run.", unit=run.clock.unit)
    first = failures[0]
    # Slices that were cut short would count against whatever lies far back, so fewer are taken instead.
    affordable = takewhile(lambda _: history.work < _FAILING_WORK, failures)
    slices = [(blamed(history, (*e.samples, *e.beside), _SLICE_WORK, question.depth), e.weight) for e in affordable]
    cut_short = history.work > _SLICE_WORK * len(slices)
    sites = {event.site for found, _ in slices for event in found}
    right = cleared(history, run.passes, min(_PASSING_WORK, _PER_SITE * len(sites)))
    lines = rank(slices, right, _connections(run.design.text))
    single = len({each.variable for each in first.samples}) == 1 or bool(run.expected)
    born = birth(history, first.samples[0], _SLICE_WORK) if single else None
    if not asked:
        odd = _omissions(history, slices[0][0], born) | oddities(run.design.whole, run.design.top, run.design.text)
        lines = with_oddities(lines, odd, cut_short=cut_short)
        lines |= {number: line for number, line in _passed_over(history, slices[0][0], lines) if number not in lines}
    lacks = () if asked else missing_terms(history, [each for each, _ in slices], right)
    tried = experiment(run, lines, (each.edit for each in lacks), deadline) if try_edits and not asked else {}
    narrator = Narrator(run, history)
    leads = _leads(lines, tried, born, narrator)
    culprit = next((lead.line for lead in leads), None)
    steps, variables = narrator.steps(slices[0][0], culprit, question.depth or (_DEPTH if asked else 0))
    return Findings(
        headline=narrator.headline(first, asked),
        unit=run.clock.unit,
        output=first.samples[0].variable.name if single else None,
        time=run.clock.shown(first.time),
        leads=tuple(leads),
        is_mended=any(each.gain >= MENDS for each in tried.values()),
        birth=narrator.birth(born) if born else None,
        unfaithful=tuple(line for line, (same, other) in history.agreement.items() if other > same),
        terms=() if try_edits else tuple((each.edit.line, each.signal) for each in islice(lacks, _MOST_TERMS)),
        steps=steps,
        table=narrator.table(first, variables),
    )


def _connections(text: str) -> set[int]:
    """The lines that only join a port to a name."""
    tree = parse(text)
    found = find(tree.root, SyntaxKind.NamedPortConnection, SyntaxKind.OrderedPortConnection)
    plain = (each for each in found if all(token.text not in _OPERATORS for token in tokens_of(text, each)))
    return {line_of(text, span(each)[0]) for each in plain}


def _passed_over(history: History, behind: Slice, lines: dict[int, Line]) -> Iterator[tuple[int, Line]]:
    """The other writes to what lies nearest the failure. They may have run after all, if an input raced the clock."""
    design, best = history.design, max((each.score for each in lines.values()), default=0)
    near = (event.place.variable for event in behind if event.place and behind[event].depth <= _NEAR)
    for variable in dict.fromkeys(near):
        for process in (each for each in design.writers.get(variable, ()) if each.is_clocked):
            sites = filter(None, map(design.site, design.targets(process.body)[variable]))
            yield from ((site.line, Line(best * _NOT_RUN, None)) for site in sites)


def _omissions(history: History, behind: Slice, born: Event | None) -> dict[int, Oddity]:
    """The decisions under which an assignment may be missing: of a latch, and of a register that was never set."""
    said = {
        each.site.line: f"nothing was assigned to '{variable.name}', so it kept its old value"
        for each, variable in history.latches.items()
        if each.site and each in behind
    }
    if unset := born and born.place and born.place.variable:
        states = {each for each in behind if each.kind is Kind.STATE and each.place and each.place.variable is unset}
        decisions = (each for each in behind if each.kind is Kind.BRANCH and behind[each].via in states)
        if (first := min(decisions, key=lambda each: each.time, default=None)) and first.site:
            said[first.site.line] = f"the branch that was first taken gives '{unset.name}' no value"
    return {line: Oddity(_OMISSION / len(said), remark) for line, remark in said.items()}


def _leads(lines: dict[int, Line], tried: dict[int, Tried], born: Event | None, narrator: Narrator) -> list[Lead]:
    found = []
    unsuspected = {number: Line(0, None) for number, each in tried.items() if each.gain and number not in lines}
    for number, line in (lines | unsuspected).items():
        score, remark = line.score, line.remark or (narrator.remark(line.event) if line.event else "")
        if born and born.site and born.site.line == number:
            score = (1 + score) / 2
        if any(each.gain for each in tried.values()):
            gain = tried[number].gain if number in tried else 0
            score = (1 - _TRIED) * score + _TRIED * gain
            remark = "; ".join(filter(None, (remark, narrator.edit(tried[number])))) if gain >= MENDS else remark
        found.append(Lead(number, round(score, 3), remark))
    return sorted(found, key=lambda lead: -lead.score)[:_MOST_LEADS]


def _asked(run: Run, question: Question) -> Failure:
    first = run.failures[0] if run.failures and run.failures[0].samples else None
    if question.time is None:
        shown, time = (first.time, first.samples[0].time) if first else (run.end, run.end)
    else:
        shown = time = run.clock.tick(question.time)
        if not 0 <= time <= run.end:
            raise InputError(
                f"--time {question.time:g}: the run lasts from 0 to {run.clock.shown(run.end)} {run.clock.unit}"
            )
    if question.signal:
        variables = [_named(run.design, question.signal)]
    else:
        places = [each.variable for each in first.samples] if first else run.design.outputs
        variables = [Place(each, 0, each.width) for each in dict.fromkeys(places)]
    samples = []
    for variable, offset, width in variables:
        mask = (1 << width) - 1 << offset
        wrong = wrong_bits(variable, run.expected[variable], time) if variable in run.expected else 0
        samples.append(Sample(variable, mask & wrong or mask, time))
    return Failure(samples, shown)


def _named(design: Design, name: str) -> Place:
    """A path from the top module, or the end of just one such path. It may end in the index of a word or a bit."""
    known = {each.name: each for each in (*design.inputs, *design.writers)}
    stem, _, index = name.removesuffix("]").rpartition("[")
    for wanted in (name, stem) if name.endswith("]") and index.isdecimal() else (name,):
        found = [known[wanted]] if wanted in known else [known[each] for each in known if each.endswith(f".{wanted}")]
        if len(found) > 1:
            raise InputError(f"--signal {name}: say which, such as {', '.join(each.name for each in found[:4])}")
        if found:
            return _element(found[0], int(index)) if wanted != name else Place(found[0], 0, found[0].width)
    near = get_close_matches(name, known, 4) or [each.name for each in design.outputs[:4]]
    raise InputError(f"--signal {name}: the design has no such signal that is driven; it has {', '.join(near)}")


def _element(variable: Variable, index: int) -> Place:
    bounds = variable.symbol.type.fixedRange
    if not bounds.lower <= index <= bounds.upper:
        raise InputError(f"--signal: the indexes of '{variable.name}' run from {bounds.left} to {bounds.right}")
    width = variable.width // bounds.width
    return Place(variable, abs(index - bounds.right) * width, width)
