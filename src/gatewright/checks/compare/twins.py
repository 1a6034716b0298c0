"""A proof for a design whose control was built another way, while most of its registers mean what they did.

Before a reset the two controls part, and so do the data registers, which are then x in the reference. A solver would
have to learn of each bit that it is "x or equal". But any value may stand under an x, so the reference's is made to
follow the design's. Twins are then always equal, and are made one: only the control is left to reason about.
"""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from itertools import islice

from gatewright.checks.compare.aig import Aig, Cone, Literal
from gatewright.checks.compare.miter import Frame, Miter

# True if the literal is never 1, False if the time ran out, and else a run in which it is 1.
Solver = Callable[[Aig, Literal], bool | Sequence[Frame]]

_LANES, _STEPS, _WORK = (1 << 512) - 1, 100, 1_000_000


def equal_as_twins(miter: Miter, solve: Solver) -> bool:
    """False only says that this found no proof."""
    aig = copy(miter.aig)
    aig.next = dict(aig.next)
    for own, (twin, unknown) in miter.twins.items():
        aig.next[own] = aig.choose(unknown, aig.next[own], aig.next[twin])
    used = set(miter.aig.cone([miter.differs]).latches)
    leaders = {own: twin for own, (twin, _) in miter.twins.items() if own in used}
    whole = aig.cone([miter.differs, *leaders, *leaders.values()])
    leaders = _never_parted(whole, leaders, islice(whole.random_run(_LANES), whole.steps_within(_WORK, _STEPS)), _LANES)
    while leaders:
        merged = Aig()
        differs, parting = merged.merge(whole, leaders)
        found = solve(merged, merged.any([differs, *parting.values()]))
        if isinstance(found, bool):
            return found
        first = 2 * (1 + len(merged.next))  # `merge` makes its latches, and then its inputs in their order
        inputs = range(first, first + 2 * len(whole.inputs), 2)
        kept = _never_parted(whole, leaders, [[frame.get(each, 0) for each in inputs] for frame in found], 1)
        if kept == leaders:
            break
        leaders = kept
    return False


def _never_parted(
    cone: Cone, leaders: dict[Literal, Literal], run: Iterable[Sequence[int]], lanes: int
) -> dict[Literal, Literal]:
    state = [0] * len(cone.next)
    for inputs in run:
        state = cone.step(inputs, state, lanes)[1]
        values = dict(zip(cone.latches, state, strict=True))
        leaders = {own: twin for own, twin in leaders.items() if values[own] == values[twin]}
    return leaders
