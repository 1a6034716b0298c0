"""What `learn outcome` reports. A figure is None where nothing was claimed or there is nothing to count."""

from gatewright.core.evidence import Result
from gatewright.core.record import Record
from gatewright.models.exchange import Usage


class Estimate(Record, frozen=True):
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{100 * self.value:.1f} ({100 * self.low:.1f}-{100 * self.high:.1f})"


class Accuracy(Record, frozen=True):
    """A calibration is the mean gap between claim and frequency, over ten bins."""

    testbenches: int
    brier: Estimate | None  # of `usable`
    usable_calibration: Estimate | None
    false_alarm_calibration: Estimate | None
    complete_calibration: Estimate | None
    score_error: Estimate | None  # mean and absolute, over usable testbenches
    coverage: Estimate | None  # of their 80% intervals
    pairs: Estimate | None  # of one design's testbenches, put in the right order
    usable_pairs: Estimate | None


class Thrift(Record, frozen=True):
    regret: Estimate | None  # the best score less the chosen one's, over designs with a usable testbench
    near_best: Estimate | None  # the share of those within 2 points
    cost: Estimate | None  # in CPU time, as a share of evaluating all
    cost_with_qualifying: Estimate | None  # with both sides also charged for the witnesses of the mutants
    campaigns: Estimate | None  # for each design
    audits: Estimate | None  # as a share of its own cost


class OutcomeResult(Result, frozen=True, kw_only=True):
    heads: str  # the path of those trained on every family
    labels: str
    families: int
    designs: int
    unlabelled: tuple[str, ...]  # designs in which no mutant was shown to be a fault
    testbenches: int
    usable: int
    false_alarms: int
    forecasts: dict[str, Accuracy]
    judged: dict[str, Accuracy]  # on only those testbenches that the generic judge read
    choices: dict[str, Thrift]
    usage: Usage | None = None
