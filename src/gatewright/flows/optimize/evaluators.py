"""Measure a design with each evaluator that the settings ask for, and search the synthesis recipes."""

from collections.abc import Sequence

from gatewright.checks.checker import Checker
from gatewright.checks.measure import fpga
from gatewright.checks.measure.check import FIGURES, Measure
from gatewright.checks.measure.liberty import read_library
from gatewright.checks.measure.recipes import FRONTS, MAPPERS, Recipe
from gatewright.core.contract import Parameters
from gatewright.core.errors import InputError
from gatewright.core.evidence import Evidence, Figure, Status
from gatewright.core.project import FILE_NAME, project_bounds, require_within
from gatewright.core.record import Record, replace
from gatewright.core.settings import Settings
from gatewright.core.source import Code, read_bytes, source_of, unzipped
from gatewright.flows.optimize.external import EQUIVALENT, evaluator_command, run_evaluator
from gatewright.flows.optimize.goal import Goal, read_goal


class Terms(Record, frozen=True):
    """What is sought, and how it is measured."""

    goal: Goal
    liberty: str | None  # its text
    fpga: str | None


class Measured(Record, frozen=True):
    evidence: tuple[Evidence, ...]  # the first is that of `Measure`

    @property
    def fault(self) -> Evidence | None:
        return next((each for each in self.evidence if each.status is not Status.PASS), None)

    @property
    def figures(self) -> dict[str, Figure]:
        """An external evaluator comes last, so its figures take the place of ours."""
        return {name: figure for each in self.evidence for name, figure in each.figures.items() if name != EQUIVALENT}

    @property
    def values(self) -> dict[str, float]:
        return {name: figure.value for name, figure in self.figures.items()}

    def __str__(self) -> str:
        shown = ((name, self.figures[name]) for name in ("area", "delay"))
        return ", ".join(f"{name} {each.value:.5g} {each.unit}".rstrip() for name, each in shown)


def read_terms(settings: Settings) -> Terms:
    """Raises InputError for all that can be seen to be wrong before any work."""
    goal, liberty = read_goal(settings), _read_liberty(settings)
    known = (*FIGURES, *fpga.FIGURES)
    if settings.evaluator:
        evaluator_command(settings.evaluator)
    elif odd := [name for name in goal.weights if name not in known]:
        raise InputError(f"--weights: there is no figure '{odd[0]}'; there are {', '.join(known)}")
    return Terms(goal, liberty, settings.fpga or ("ice40" if goal.weights.keys() & fpga.FIGURES else None))


def _read_liberty(settings: Settings) -> str | None:
    if not (path := settings.liberty):
        return None
    if "liberty" in settings.by_project:  # the file is copied into a recipe, which may be passed on
        require_within(path := path.replace("\\", "/"), project_bounds(settings.readable), FILE_NAME)
    text = source_of(path, unzipped(path, read_bytes(path))).text
    try:
        read_library(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return text


class Evaluators:
    """All measure the same top module and parameters, under one recipe."""

    def __init__(self, checker: Checker, terms: Terms, original: Code, top: str, parameters: Parameters) -> None:
        self._checker, self._terms = checker, terms
        self._fixed = Measure(original, top, parameters, terms.liberty)

    def measure(self, design: Code) -> Measured:
        fixed, family, run = self._fixed, self._terms.fpga, self._checker.run
        mapped = [fpga.MapToFpga(design, fixed.top, fixed.parameters, family)] if family else []
        found = Measured(tuple(self._checker.many([replace(fixed, design=design), *mapped])))
        if found.fault or not run.settings.evaluator:
            return found
        external = run_evaluator(run, design, fixed.design, fixed.top, fixed.parameters)
        missing = self._terms.goal.weights.keys() - found.figures.keys() - external.figures.keys()
        if missing and external.status is Status.PASS:
            external = replace(external, status=Status.UNKNOWN, summary=f"the evaluator gave no '{min(missing)}'")
        return Measured((*found.evidence, external))

    def recipes(self, design: Code) -> dict[Recipe, tuple[Measured, float]]:
        """Each way to build the logic, then each way to map the stock logic and the best. Best first, with costs."""
        found = self._under(design, [Recipe(front) for front in FRONTS])
        if Recipe() not in found:
            return {}
        goal, base = self._terms.goal, found[Recipe()].values
        weights = {name: weight for name, weight in goal.weights.items() if name in ("area", "delay", "depth")}
        goal = replace(goal, weights=weights or {"area": 1, "delay": 1})  # the others do not show a recipe's work

        def ranked() -> list[Recipe]:
            return sorted(found, key=lambda recipe: goal.score(found[recipe].values, base), reverse=True)

        fronts = dict.fromkeys([Recipe().front, ranked()[0].front])
        found |= self._under(design, [Recipe(front, mapper) for front in fronts for mapper in MAPPERS])
        return {recipe: (found[recipe], goal.cost(found[recipe].values, base)) for recipe in ranked()}

    def files(self, design: Code, recipe: Recipe) -> dict[str, str | bytes]:
        return replace(self._fixed, design=design, recipe=recipe).files()

    def _under(self, design: Code, recipes: Sequence[Recipe]) -> dict[Recipe, Measured]:
        found = self._checker.many([replace(self._fixed, design=design, recipe=each) for each in recipes])
        return {recipe: Measured((e,)) for recipe, e in zip(recipes, found, strict=True) if e.status is Status.PASS}
