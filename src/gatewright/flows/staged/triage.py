"""Have the scheduler choose which of a round's testbenches meet the faults."""

from collections.abc import Callable, Sequence

from gatewright.core.contract import Candidate
from gatewright.core.evidence import Status
from gatewright.core.record import Record, digest
from gatewright.flows.appraise import Appraisal
from gatewright.flows.grading.mutants import count
from gatewright.flows.search import Version
from gatewright.flows.staged.features import of_compilation, of_smoke, of_text
from gatewright.hdl.unit import DESIGN, TESTBENCH
from gatewright.rewards.heads import Forecast, Predictor
from gatewright.rewards.scheduler import schedule
from gatewright.rewards.stages import Stage


class Decision(Record, frozen=True):
    position: str
    forecast: float  # of its score
    score: float | None  # on the faults that a model may be shown; None if it was skipped or proved unusable
    evaluated: bool
    audit: bool


def triage(
    drafts: Sequence[Version[Appraisal]],
    appraise: Callable[[Candidate], Appraisal],
    predictor: Predictor,
    top: str,
    seed: int,
) -> tuple[dict[str, Appraisal], list[Decision]]:
    """The full appraisals that were bought, by position. Each draft has passed its smoke test."""
    forecasts = [_forecast(predictor, each.found, top) for each in drafts]
    bought: dict[str, Appraisal] = {}
    scores: dict[int, float | None] = {}

    def evaluate(number: int) -> float | None:
        found = bought[drafts[number].position] = appraise(drafts[number].candidate)
        scores[number] = count(found.judged).score or 0 if found.status is Status.PASS else None
        return scores[number]

    lot = digest(seed, [each.candidate.digest for each in drafts])
    plan = schedule(len(drafts), lambda number, _: forecasts[number], evaluate, predictor.terms, lot, Stage.SMOKE)
    audited = {each.candidate for each in plan.purchases if each.audit}
    return bought, [
        Decision(draft.position, round(forecasts[n].score, 3), scores.get(n), n in scores, n in audited)
        for n, draft in enumerate(drafts)
    ]


def _forecast(predictor: Predictor, found: Appraisal, top: str) -> Forecast:
    assert found.grader
    testbench, design = (found.grader.units[name].code.text for name in (TESTBENCH, DESIGN))
    features = of_text(testbench, design, top) | of_compilation(testbench, design) | of_smoke(found.grader.control)
    return predictor.heads[Stage.SMOKE].forecast(features)
