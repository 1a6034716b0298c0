"""Make a design compile and fit its ports, with no model."""

from collections.abc import Iterator
from itertools import islice

from gatewright.checks.netlist import elaborate
from gatewright.checks.preprocess import load_design
from gatewright.core.contract import Candidate
from gatewright.core.evidence import Diagnostic
from gatewright.core.record import replace
from gatewright.flows.assess import Assessor
from gatewright.hdl.editing import mend
from gatewright.hdl.editing.splice import splice
from gatewright.hdl.interface import differences, interface, top_of
from gatewright.hdl.syntax import has_syntax_errors, outline
from gatewright.hdl.unit import SourceError

_MOST_MENDS, _MOST_GUESSES = 40, 200
_Faults = tuple[float, ...]  # fewer is better: first the syntax, then the meaning, then the ports


def mended(assessor: Assessor, candidate: Candidate) -> tuple[Candidate, list[str]]:
    """As far as it could be mended, and what was done. Each step takes the guess that leaves the fewest faults."""
    faults, guesses = _examine(assessor, candidate)
    reasons = []
    for _ in range(_MOST_MENDS):
        best = None
        for file, guess in islice(guesses, _MOST_GUESSES):
            sources = list(candidate.sources)
            sources[file] = replace(sources[file], text=splice(sources[file].text, guess.edits))
            edited = Candidate(tuple(sources), candidate.digest, "mend")
            if (found := _examine(assessor, edited))[0] < faults:
                faults, best = found[0], (edited, found[1], guess.reason)
                if not any(faults):
                    break
        if best is None:
            break
        candidate, guesses, reason = best
        reasons.append(reason)
    return candidate, list(dict.fromkeys(reasons))


def _examine(assessor: Assessor, candidate: Candidate) -> tuple[_Faults, Iterator[tuple[int, mend.Mend]]]:
    sources = candidate.sources
    try:
        unit = load_design(assessor.checker, assessor.contract, sources, assessor.oracle.private)
    except SourceError:
        unit = None
    if unit is None or has_syntax_errors(unit.code.text):
        for file, source in enumerate(sources):
            if errors := mend.syntax_errors(source.text):
                # What follows the first error is mostly its echo, so getting further counts before having fewer.
                left = len(source.text[errors[0] :].split())
                return (len(sources) - file, left, len(errors)), ((file, e) for e in mend.syntax_mends(source.text))
        return (0.5,), iter(())
    text, roots = unit.code.text, outline(unit.code.text).roots
    wanted_top = assessor.top or assessor.oracle.golden
    if (top := top_of(text, wanted_top)) is None:
        return (0, 0, 1) if roots else (0.5,), iter(())
    files = {source.name: file for file, source in enumerate(sources)}
    if raised := elaborate(text, top, {}).errors:
        located = ((*unit.place(each.line or 1), each) for each in raised)
        return (0, len(raised)), (each for place in located for each in _semantic(candidate, files, *place))
    if assessor.top and top != assessor.top:
        return (0, 0, 1), ((n, mend.renamed_top(each.text, top, assessor.top)) for n, each in enumerate(sources))
    have, want = interface(text, top), assessor.oracle.interface({})
    if not (have and want and (said := differences(have, want))):
        return (0,), iter(())
    guesses = ((n, guess) for n, each in enumerate(sources) for guess in mend.interface_mends(each.text, have, want))
    return (0, 0, 0, len(said)), guesses


def _semantic(
    candidate: Candidate, files: dict[str, int], name: str, line: int, error: Diagnostic
) -> Iterator[tuple[int, mend.Mend]]:
    if name in files and error.rule:
        for guess in mend.semantic_mends(candidate.sources[files[name]].text, error.rule, line, error.message):
            yield files[name], guess
