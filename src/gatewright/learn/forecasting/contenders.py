"""How heads, a judge and a policy each sit an exam, so that the flywheel can compare any of them in one way."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

from gatewright.agents.bench_writer import write_testbench
from gatewright.agents.judge import vote
from gatewright.checks.checker import Checker, threads
from gatewright.checks.preprocess import load_oracle
from gatewright.core.contract import Contract, VerdictRules
from gatewright.core.errors import InputError
from gatewright.core.record import Record, replace
from gatewright.core.run import Run
from gatewright.core.source import Code, Source
from gatewright.flows.grading.mutants import Fate
from gatewright.hdl.benches.black_box import trespass
from gatewright.hdl.unit import SourceError
from gatewright.learn.forecasting.baselines import rule_rank
from gatewright.learn.forecasting.labelling import Exam, faults_of, label_all
from gatewright.learn.forecasting.pools import Pool
from gatewright.models.model import Model
from gatewright.rewards.heads import Predictor
from gatewright.rewards.stages import CHEAP, Label, Labelled, Stage

JUDGED_FAULTS = 2  # of each design

_AT_ONCE = 8


class Mark(Record, frozen=True):
    score: float
    false_alarms: int


# It gives a mark for each design that has a fault in this exam, and keeps any labels in the file.
Contender = Callable[[Run, Sequence[Pool], Exam, Path], dict[str, Mark]]


def heads(predictor: Predictor | None) -> Contender:
    """At each cheap stage they pick one testbench, with no campaign to help them. None is the fixed rule."""

    def rank(stage: Stage, label: Label) -> float:
        seen = label.seen_by(stage)
        return predictor.heads[stage].forecast(seen).rank if predictor else rule_rank(seen)

    def picks(design: Labelled) -> list[Label]:
        return [max(design.labels, key=partial(rank, stage)) for stage in CHEAP]

    return lambda run, pools, exam, store: {
        each.task_id: _mark(picks(each)) for each in label_all(run, pools, exam, store) if each.labels
    }


def policy(model: Model) -> Contender:
    """It writes one testbench for each design. A reply is never asked for twice, so the audit meets the same one."""

    def written(run: Run, pool: Pool) -> Pool:
        text = write_testbench(model.at(pool.task_id), pool.brief, {}) or ""
        return replace(pool, testbenches=(text if _keeps_to_the_ports(run, text) else "",))

    def sit(run: Run, pools: Sequence[Pool], exam: Exam, store: Path) -> dict[str, Mark]:
        with threads(_AT_ONCE) as each, model.interruptible():
            own = each(partial(written, run), pools)
        found = label_all(run, own, replace(exam, rules=VerdictRules()), store)
        return {design.task_id: _mark(design.labels) for design in found if design.labels}

    return sit


def judge(model: Model) -> Contender:
    """It reads each clean design and a few faults. To give no verdict on a clean design is a false alarm."""

    def sit(run: Run, pools: Sequence[Pool], exam: Exam, store: Path) -> dict[str, Mark]:
        def mark(pool: Pool) -> Mark | None:
            clean, qualified = faults_of(Checker(run), pool, exam)
            faults = [each.mutant.edit for each in qualified if each.fate is Fate.SURVIVED][:JUDGED_FAULTS]
            texts = [clean.text, *(each.apply(clean.text) for each in faults)] if faults else []
            asked = model.at(f"{pool.task_id}/{exam.skipped}")
            votes = [vote(asked.at(str(n)), pool.brief, Code(text)) for n, text in enumerate(texts)]
            return Mark(fmean(each is False for each in votes[1:]), not votes[0]) if votes else None

        with threads(run.settings.workers) as each, model.interruptible():
            return {pool.task_id: found for pool, found in zip(pools, each(mark, pools), strict=True) if found}

    return sit


def _keeps_to_the_ports(run: Run, testbench: str) -> bool:
    try:
        return not trespass(load_oracle(Checker(run), Contract(), [Source("testbench.sv", testbench)]).unit.code.text)
    except (InputError, SourceError):
        return False


def _mark(labels: Sequence[Label]) -> Mark:
    return Mark(fmean(x.campaign.score for x in labels), sum(x.campaign.false_alarm for x in labels))
