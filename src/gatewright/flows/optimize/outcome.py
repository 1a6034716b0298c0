"""What a search for a better version ends with: the figures, the Pareto front and the files."""

from collections.abc import Iterator, Sequence

from gatewright.checks.measure.check import profile_of
from gatewright.checks.measure.timing import Place
from gatewright.core.evidence import Evidence, Result, Status
from gatewright.core.record import Record, replace
from gatewright.core.run import Run
from gatewright.core.source import Source
from gatewright.flows.attempts import deliver_patch, deliver_source
from gatewright.flows.check import deliver_evidence
from gatewright.flows.debugging import diff
from gatewright.flows.optimize.evaluators import Measured
from gatewright.flows.optimize.external import EVALUATOR
from gatewright.flows.optimize.goal import Goal, pareto_front
from gatewright.flows.optimize.job import Attempt, Optimiser
from gatewright.flows.optimize.trial import Trial
from gatewright.flows.search import Outcome
from gatewright.hdl.editing.modules import is_plain_verilog, modules_in
from gatewright.hdl.unit import Unit
from gatewright.models.exchange import Usage


class Size(Record, frozen=True):
    area: float
    delay: float
    area_unit: str
    delay_unit: str
    critical_path: str | None
    figures: dict[str, float]  # from every evaluator

    @classmethod
    def of(cls, measured: Measured, unit: Unit) -> "Size":
        def named(place: Place) -> str:
            return place.name + (" ({}:{})".format(*unit.place(place.line)) if place.line else "")

        paths = (f"{named(each.start)} to {named(each.end)}" for each in profile_of(measured.evidence[0]).paths)
        area, delay = measured.figures["area"], measured.figures["delay"]
        return cls(area.value, delay.value, area.unit, delay.unit, next(paths, None), measured.values)


class Point(Record, frozen=True):
    """An accepted version, or the input under another recipe."""

    name: str
    area: float
    delay: float
    cost: float  # by the goal; the input's is 1
    file: str | None = None  # of a version on the front, or the script of the best recipe


class OptimizeResult(Result, frozen=True, kw_only=True):
    design: str | None = None  # the path of the delivered file; of the first, if several were changed
    files: tuple[str, ...] = ()  # the whole design: new files, and the user's own that were left alone
    attempt: str | None = None  # if no version is within the limits, the nearest
    unproved: str | None = None  # a version that measures better still, and lacks only a proof
    top: str | None = None
    goal: Goal
    before: Size | None = None
    after: Size | None = None
    gain: float = 0  # the fall in the goal's cost, from 0 to 1, under the fixed recipe
    points: tuple[Point, ...] = ()
    front: tuple[Point, ...] = ()
    recipe: Point | None = None  # the best for the delivered design; its cost is against the fixed recipe
    recipes: tuple[Point, ...] = ()
    diff: str | None = None
    evidence: tuple[Evidence, ...] = ()
    usage: Usage = Usage.of("none", [])
    replies: str | None = None
    report: str | None = None  # the path of the run's HTML page


def deliver(run: Run, optimiser: Optimiser, outcome: Outcome[Trial], *, recipes: bool) -> OptimizeResult:
    trials, goal, start = optimiser.trials, optimiser.terms.goal, optimiser.start
    best = outcome.major or start
    measured, unit = best.found.measured, trials.gate.load(best.candidate)
    assert measured
    broken = goal.broken(measured.values)
    paths = _write(run, optimiser, best, "attempt" if broken else "")
    first = next(iter(paths.values()))
    accepted = [start, *(each for each in outcome.ranked if each.found.accepted and each.position != start.position)]
    points = {_point(optimiser, each): each for each in accepted}
    front = [
        replace(point, file=next(iter(_write(run, optimiser, points[point], point.name).values())))
        if points[point] not in (best, start)
        else point
        for point in pareto_front(list(points))
    ]
    offers = (each for each in outcome.ranked if each.found.unproved and each.score[2:] > best.score[2:])
    offer = next(offers, None)
    change = diff(start.candidate.sources, best.candidate.sources)
    deliver_patch(run, "optimize.diff", start.candidate.sources, best.candidate.sources)
    run.record("design", best.candidate)
    result = OptimizeResult(
        status=Status.FAIL if broken else Status.PASS,
        basis=None if broken else best.found.found.basis,
        summary="",
        design=None if broken else first,
        files=() if broken else tuple(paths.get(at, each.name) for at, each in enumerate(start.candidate.sources)),
        attempt=first if broken else None,
        unproved=next(iter(_write(run, optimiser, offer, "unproved").values())) if offer else None,
        top=trials.top,
        goal=goal,
        before=Size.of(trials.before, trials.gate.unit),
        after=Size.of(measured, unit),
        gain=round(1 - optimiser.cost(best.found), 4),
        points=tuple(points),
        front=tuple(front),
        diff=change or None,
        evidence=deliver_evidence(run, best.found.found.evidence),
    )
    result = _with_recipes(run, optimiser, unit, result) if recipes else result
    return replace(result, summary=_summary(optimiser, outcome, best, offer, result))


def _summary(
    optimiser: Optimiser, outcome: Outcome[Trial], best: Attempt, offer: Attempt | None, result: OptimizeResult
) -> str:
    goal, measured = result.goal, best.found.measured
    assert measured
    if over := goal.overrun(measured.values):
        said = [f"nothing was delivered: no accepted version meets {over}; the nearest has {measured}"]
    elif best is optimiser.start:
        said = ["the design is unchanged" + ": no rewrite was both better and accepted" * (len(outcome.ranked) > 1)]
    else:
        cost = goal if len(goal.weights) <= 2 else "the goal's cost"
        how = "is proved equivalent" if best.found.found.basis == "proof" else "passes the held-out tests"
        how += " by the evaluator" * (best.found.found.evidence[-1].engine == EVALUATOR)
        said = [
            f"{cost} {'falls' if result.gain >= 0 else 'rises'} by {abs(result.gain):.1%}, and the new design {how}"
        ]
    said += _caveats(optimiser, best)
    if offer:
        said.append(f"a version with a gain of {1 - optimiser.cost(offer.found):.1%} is offered as unproved")
    if result.recipe:
        gain = f"another synthesis recipe gains {1 - result.recipe.cost:.1%}"
        said.append(gain if result.recipe.file else "no other synthesis recipe is better")
    return "; ".join([*said, *[f"stopped because {outcome.stopped}"] * bool(outcome.stopped)])


def _caveats(optimiser: Optimiser, best: Attempt) -> Iterator[str]:
    """What to know before putting the new files in place of the old."""
    top, below = optimiser.trials.gate.target, list[str]()
    for old, new in zip(optimiser.start.candidate.sources, best.candidate.sources, strict=True):
        before, after = modules_in(old.text), modules_in(new.text)
        below += (name for name, text in before.items() if name != top and after.get(name) != text)
        if is_plain_verilog(old) and not is_plain_verilog(new):
            yield f"{old.name} now needs SystemVerilog"
    if below:
        yield f"the change to {', '.join(below)} holds only for its use in {top}"


def _point(optimiser: Optimiser, version: Attempt) -> Point:
    assert version.found.measured
    values, name = version.found.measured.values, "input" if version is optimiser.start else version.position
    return Point(name, values["area"], values["delay"], round(optimiser.cost(version.found), 4))


def _with_recipes(run: Run, optimiser: Optimiser, unit: Unit, result: OptimizeResult) -> OptimizeResult:
    evaluators = optimiser.trials.evaluators
    found = evaluators.recipes(unit.code)
    if not found:
        return result
    points = {
        recipe: Point(str(recipe), each.values["area"], each.values["delay"], round(cost, 4))
        for recipe, (each, cost) in found.items()
    }
    best, script = next(iter(found)), None
    if points[best].cost != 1:
        files = evaluators.files(unit.code, best)
        script = run.deliver_together("recipe", files)["recipe.ys"]
    return replace(result, recipe=replace(points[best], file=script), recipes=tuple(points.values()))


def _write(run: Run, optimiser: Optimiser, version: Attempt, mark: str) -> dict[int, str]:
    """The path of each file that was changed, by its place; or else of a copy of the top's."""
    old: Sequence[Source] = optimiser.start.candidate.sources
    new = version.candidate.sources
    changed = [at for at in range(len(old)) if old[at].text != new[at].text]
    home = next((at for at, each in enumerate(old) if optimiser.trials.gate.target in modules_in(each.text)), 0)
    return {at: deliver_source(run, old[at], new[at], mark and f".{mark}") for at in changed or [home]}
