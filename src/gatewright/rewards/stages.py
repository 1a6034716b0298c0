"""The stages of evidence about a testbench, and what its full fault campaign showed."""

from enum import StrEnum

from gatewright.core.record import Record

Features = dict[str, float]


class Stage(StrEnum):
    TEXT = "E0"
    COMPILE = "E1"
    SMOKE = "E2"  # one run on the clean design
    REGRESSION = "E3"  # runs under other seeds, and with probes
    CAMPAIGN = "E4"


CHEAP = (Stage.TEXT, Stage.COMPILE, Stage.SMOKE)  # those that a head predicts from


class Campaign(Record, frozen=True):
    """Faults are named by their ids. A testbench that is not `usable` meets none."""

    usable: bool  # it passes the clean design under every seed
    false_alarm: bool  # it runs, and fails the clean design
    summary: str
    killed: tuple[str, ...] = ()
    survived: tuple[str, ...] = ()
    unresolved: tuple[str, ...] = ()

    @property
    def score(self) -> float:
        """A fault whose run never ended was not noticed."""
        return len(self.killed) / max(1, len(self.killed) + len(self.survived) + len(self.unresolved))


class Label(Record, frozen=True):
    """One testbench. A head is given `features` and nothing else."""

    sample: int  # its place among those of its design
    digest: str
    features: dict[Stage, Features]  # what each stage added
    seconds: dict[Stage, float]  # of CPU
    campaign: Campaign

    @property
    def costly_seconds(self) -> float:
        return self.seconds[Stage.REGRESSION] + self.seconds[Stage.CAMPAIGN]

    def seen_by(self, stage: Stage) -> Features:
        return {name: value for each in CHEAP if each <= stage for name, value in self.features[each].items()}


class Labelled(Record, frozen=True):
    """A design and its testbenches, which all met the same faults."""

    task_id: str
    key: str  # the digest of all that went into these labels
    faults: dict[str, str]  # the family of each mutant that has a witness
    excluded: dict[str, int]  # how many of the others had each fate
    seconds: float  # of CPU, to settle that
    labels: tuple[Label, ...]


Families = dict[str, list[Labelled]]  # designs, by family
