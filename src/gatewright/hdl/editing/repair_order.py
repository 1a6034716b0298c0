"""Which small edit is likeliest to be the repair, given how suspect each line is."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice

from pyslang.parsing import TokenKind

from gatewright.core.record import replace
from gatewright.hdl.editing import mistakes, repair_blocks, repair_rules
from gatewright.hdl.editing.catalogue import Family, Rule, SmallEdit, small_edits
from gatewright.hdl.editing.splice import difference
from gatewright.hdl.lex import tokens

# A guess at the share of people's slips that each rule undoes. All the edits that it offers in a module divide that.
_Shares = tuple[tuple[Rule, float], ...]
_NARROW: _Shares = (
    (mistakes.operators, 0.25),
    (mistakes.constants, 0.12),
    (mistakes.wrong_names, 0.08),
    (mistakes.conditions, 0.08),
    (mistakes.terms, 0.04),
    (mistakes.edges, 0.03),
    (mistakes.dropped, 0.03),
    (mistakes.widths, 0.01),
    (repair_rules.offsets, 0.1),
    (repair_rules.confusions, 0.05),
    (repair_rules.negations, 0.04),
    (repair_rules.states, 0.04),
    (repair_rules.literals, 0.04),
    (repair_blocks.timing, 0.04),
    (repair_blocks.branches, 0.03),
    (repair_blocks.declared_widths, 0.02),
    (repair_blocks.initial_values, 0.02),
)
_WIDE: _Shares = (  # these take long to list
    (repair_rules.missing_terms, 0.15),
    (repair_rules.signals, 0.12),
    (repair_blocks.missing_assignments, 0.08),
    (repair_rules.repeated, 0.01),
)
_CHARACTERS_PER_TRY = 150  # the wide rules wait for one try of the others for this much text
_DIVIDED = 0.6  # a power below 1, since more code of a kind also means more slips of that kind
_RIVALS = 4  # a rule offers its best first at each place, and the one after this many is half as likely
_SUSPECTED, _UNSUSPECTED = 0.08, 0.005  # the least weight of a line behind the failure, and of any other
_BLUNT, _NEXT_LINE, _DECLARED = 0.1, 0.2, 0.3

Suspicion = Callable[[int, SmallEdit], float]  # of an edit to the text with that number


def likeliest(
    texts: Mapping[int, str], suspicion: Suspicion, first: Sequence[Rule] = ()
) -> Iterator[tuple[int, SmallEdit]]:
    """Each text's number and an edit, beginning with those of the rules in `first`. No suspicion rules an edit out."""

    def odds(shares: _Shares) -> dict[tuple[int, SmallEdit], float]:
        priors = (((file, edit), prior) for file, text in texts.items() for edit, prior in _priors(text, shares))
        return {each: prior * weight for each, prior in priors if (weight := suspicion(*each))}

    def best_first(found: Mapping[tuple[int, SmallEdit], float]) -> Iterator[tuple[int, SmallEdit]]:
        return iter(sorted(found, key=found.__getitem__, reverse=True))

    yield from best_first(odds(tuple((rule, 1) for rule in first))) if first else ()
    narrow = odds(_NARROW)
    opening = dict.fromkeys(islice(best_first(narrow), sum(map(len, texts.values())) // _CHARACTERS_PER_TRY))
    yield from opening
    rest = Counter[tuple[int, SmallEdit]](narrow)
    rest.update(odds(_WIDE))
    yield from (each for each in best_first(rest) if each not in opening)


def by_line(text: str, scores: Mapping[int, float]) -> Callable[[SmallEdit], float]:
    """From lines' scores, of which the best is 1. A declaration never runs, so it follows the lines that use it."""
    weights = defaultdict[int, float](float)
    for line, score in scores.items():
        for near in range(line - 2, line + 3):
            weights[near] = max(weights[near], (_SUSPECTED + score**2) * _NEXT_LINE ** abs(near - line))
    declared: dict[str, int] = {}
    line, counted = 1, 0
    for token in (each for each in tokens(text) if each.kind is TokenKind.Identifier):
        line, counted = line + text.count("\n", counted, token.start), token.start
        home = declared.setdefault(token.name, line)
        weights[home] = max(weights[home], scores.get(line, 0) ** 2 * _DECLARED)

    def suspicion(edit: SmallEdit) -> float:
        touched = range(edit.line, edit.line + edit.before.count("\n") + 1)
        return max(_UNSUSPECTED, *(weights.get(each, 0) for each in touched))

    return suspicion


def is_blunt(edit: SmallEdit) -> bool:
    """It takes behaviour away, or does at power-up what a reset should. A weak testbench is often content with that."""
    after = edit.after.strip()
    stuck = after in ("1'b0", "1'b1") and edit.family is not Family.CONSTANT and not edit.before[:1].isdigit()
    at_power_up = edit.family is Family.RESET and after.endswith(" = 0")
    return stuck or at_power_up or after == ";" or (edit.before.endswith(";") and not after)


def narrowed(edit: SmallEdit) -> SmallEdit:
    """One that spans lines, without the tokens at either end that it leaves as they are."""
    if "\n" not in edit.before:
        return edit
    old, new = tokens(edit.before), tokens(edit.after)
    same = [a.text == b.text for a, b in zip(old, new, strict=False)]
    head = (*same, False).index(False)
    ends = [a.text == b.text for a, b in zip(reversed(old[head:]), reversed(new[head:]), strict=False)]
    tail = (*ends, False).index(False)
    removed, added = old[head : len(old) - tail], new[head : len(new) - tail]
    if removed:
        start, end = removed[0].start, removed[-1].end
    else:
        start = end = old[head].start if head < len(old) else old[-1].end
    after = f" {edit.after[added[0].start : added[-1].end]} " if added else " "
    line = edit.line + edit.before.count("\n", 0, start)
    return replace(
        edit, start=edit.start + start, end=edit.start + end, line=line, before=edit.before[start:end], after=after
    )


def supplies(edit: SmallEdit, signals: Container[str]) -> bool:
    """Whether it keeps what was there, and adds one of `signals`."""
    added = {each.name for each in tokens(edit.after)} - {each.name for each in tokens(edit.before)}
    return edit.before in edit.after and any(name in signals for name in added)


def slip_of(before: str, after: str) -> tuple[str, str]:
    """The characters that an edit removes and adds."""
    start, end, added = difference(before, after)
    return before[start:end], added


@lru_cache(maxsize=24)
def _priors(text: str, shares: _Shares) -> list[tuple[SmallEdit, float]]:
    found: dict[tuple[int, int, str], tuple[SmallEdit, float]] = {}
    for rule, share in shares:
        rivals, totals, weights = Counter[tuple[int, int]](), defaultdict[str, float](float), []
        for edit in small_edits(text, rules=[rule]):
            weights.append((edit, weight := 1 / (1 + rivals[edit.start, edit.end] / _RIVALS)))
            rivals[edit.start, edit.end] += 1
            totals[edit.module] += weight
        for edit, weight in weights:
            prior = share * weight / totals[edit.module] ** _DIVIDED * (_BLUNT if is_blunt(edit) else 1)
            same, earlier = found.get(key := (edit.start, edit.end, edit.after), (edit, 0))
            found[key] = same, earlier + prior
    return list(found.values())
