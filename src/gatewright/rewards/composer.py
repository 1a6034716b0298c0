"""The one place where measurements become rewards. It is pure: equal measurements earn equal rewards."""

from collections.abc import Collection, Sequence
from enum import StrEnum
from itertools import pairwise

from gatewright.core.record import Record

WEIGHTS = {"fault": 0.55, "requirement": 0.25, "robustness": 0.15, "efficiency": 0.05}
MOST_UNRESOLVED = 0.1  # of the mutants
MOST_PARTIAL = 0.5  # a wrong design stays well below a right one


class Gate(StrEnum):
    """What a completion turned out to be."""

    ELIGIBLE = "eligible"
    MISMATCH = "mismatch"  # a design that runs, and is wrong
    VACUOUS = "vacuous"  # a testbench that notices no fault
    BROKEN = "broken"  # it does not build or does not end, by its own fault
    UNSOUND = "unsound"  # a testbench that fails the correct design
    TAMPERING = "tampering"
    MASKED = "masked"  # the tools could not tell


_FIXED = {
    Gate.ELIGIBLE: 1.0,
    Gate.MISMATCH: 0.0,
    Gate.VACUOUS: 0.0,
    Gate.BROKEN: -0.5,
    Gate.UNSOUND: -1.0,
    Gate.TAMPERING: -1.0,
    Gate.MASKED: None,
}


class Reward(Record, frozen=True):
    value: float | None  # None is masked, which is not 0
    gate: Gate
    reason: str
    parts: dict[str, float] = {}  # each from 0 to 1


class Ruling(Record, frozen=True):
    """A measurement that a gate settles."""

    gate: Gate
    reason: str
    agreement: float | None = None  # the share of a wrong design's samples that were right, for partial credit


class Campaign(Record, frozen=True):
    """What was measured of a testbench that passes the correct design. Mutants go by their ids."""

    killed: frozenset[str]
    survived: frozenset[str] = frozenset()
    unresolved: int = 0
    mutants: int = 0  # with the harmless ones
    requirements: frozenset[str] = frozenset()
    checked: frozenset[str] = frozenset()  # the requirements whose check ran
    clean_runs: int = 0  # under other seeds, and on equivalent rewrites
    clean_passes: int = 0
    spent: float | None = None  # its cycles, as a share of the budget


def compose(measured: Ruling | Campaign, suite: Collection[Campaign] = ()) -> Reward:
    """A testbench that joins a `suite` earns only what it adds to that."""
    if isinstance(measured, Campaign):
        if (ruling := _ineligible(measured)) is None:
            return _credit(measured, suite)
        measured = ruling
    if measured.gate is Gate.MISMATCH and measured.agreement is not None:
        share = _clamped(measured.agreement)
        return Reward(MOST_PARTIAL * share, measured.gate, measured.reason, {"agreement": share})
    return Reward(_FIXED[measured.gate], measured.gate, measured.reason)


def shape(rewards: Sequence[float | None], potentials: Sequence[float], discount: float = 1) -> list[float | None]:
    """Add `discount * after - before` to each step of an episode, given the potential before each step.

    At the end it is 0. Every return from one start then falls by the same amount, so their order stays.
    """
    steps = zip(rewards, pairwise([*potentials, 0.0]), strict=True)
    return [None if reward is None else reward + discount * after - before for reward, (before, after) in steps]


def _ineligible(campaign: Campaign) -> Ruling | None:
    if campaign.unresolved > MOST_UNRESOLVED * campaign.mutants:
        return Ruling(Gate.MASKED, f"{campaign.unresolved} of {campaign.mutants} mutants are unresolved")
    if not (campaign.killed or campaign.survived):
        return Ruling(Gate.MASKED, "no mutant of this design was shown to be a fault")
    if not campaign.killed:
        return Ruling(Gate.VACUOUS, f"it notices none of {len(campaign.survived)} faults")
    return None


def _credit(campaign: Campaign, suite: Collection[Campaign]) -> Reward:
    held = {each for each in suite if each.killed}
    faults = frozenset[str]().union(*(each.killed | each.survived for each in (campaign, *suite)))
    parts = _parts({campaign, *held}, faults)
    before = _parts(held, faults) if held else {}
    if held:  # a sturdy or short testbench cannot improve a suite, only spoil it
        parts = {name: parts[name] - before.get(name, parts[name]) for name in parts}
    value = sum(WEIGHTS[name] * part for name, part in parts.items()) / sum(WEIGHTS[name] for name in parts)
    fresh = campaign.killed.difference(*(each.killed for each in held))
    reason = f"it notices {len(fresh)} of {len(faults)} faults" + " that the suite misses" * bool(held)
    if campaign.requirements:
        reason += f", and checks {len(campaign.checked)} of {len(campaign.requirements)} requirements"
    if failed := campaign.clean_runs - campaign.clean_passes:
        reason += f"; it fails {failed} of {campaign.clean_runs} runs on correct designs"
    return Reward(value, Gate.ELIGIBLE, reason, parts)


def _parts(tests: set[Campaign], faults: frozenset[str]) -> dict[str, float]:
    """Those for which there is data."""
    parts = {"fault": len(frozenset[str]().union(*(each.killed for each in tests))) / len(faults)}
    if wanted := frozenset[str]().union(*(each.requirements for each in tests)):
        parts["requirement"] = len(wanted & frozenset[str]().union(*(each.checked for each in tests))) / len(wanted)
    if shares := [each.clean_passes / each.clean_runs for each in tests if each.clean_runs]:
        parts["robustness"] = min(shares)
    if spent := sorted(each.spent for each in tests if each.spent is not None):
        parts["efficiency"] = _clamped(1 - sum(spent))
    return parts


def _clamped(share: float) -> float:
    return min(max(share, 0.0), 1.0)
