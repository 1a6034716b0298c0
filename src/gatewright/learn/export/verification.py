"""Examples about testbenches: a critic's findings that their tests bore out, and the evidence of each stage."""

from gatewright.core.record import Record
from gatewright.core.run import Run
from gatewright.core.source import StrPath
from gatewright.flows.staged.critique import Critique
from gatewright.learn.export.examples import Exchange
from gatewright.learn.export.gather import Task, bare_task, runs_with_a_spec
from gatewright.learn.forecasting.labelling import Exam, label_all, labels_file
from gatewright.learn.forecasting.pools import read_pools
from gatewright.rewards.stages import Campaign, Features, Labelled, Stage


class Staged(Record, frozen=True):
    """A model may be given `features`, stage by stage. The rest is what it is to predict."""

    testbench: str  # its digest
    features: dict[Stage, Features]
    campaign: Campaign
    score: float


def critiques(run: Run) -> list[tuple[Task, Exchange]]:
    return [
        (bare_task(contract), Exchange.of(*example))
        for name, contract in runs_with_a_spec(run)
        for critique in run.ledger.events(name, "critique", Critique)
        if (example := critique.example())
    ]


def staged(run: Run, suite: StrPath | None, testbenches: StrPath | None) -> list[tuple[str, Staged]]:
    """A pool is labelled now, unless `learn outcome` has done it. With no suite, the ledger's labels."""
    if suite is None:
        designs = [each for entry in run.ledger.runs() for each in run.ledger.events(entry.id, "labelled", Labelled)]
    else:
        designs = label_all(run, read_pools(suite, testbenches), Exam(), labels_file(run, None)) if testbenches else []
    return [
        (design.task_id, Staged(label.digest, label.features, label.campaign, label.campaign.score))
        for design in designs
        for label in design.labels
    ]
