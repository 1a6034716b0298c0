"""What can be asked of a trace, and what it answers."""

from collections import defaultdict

from gatewright.core.record import Record, replace


class Question(Record, frozen=True):
    """With nothing set: why is the first wrong output wrong?"""

    signal: str | None = None  # a name in the top module, or a path below it such as `fifo.count`
    depth: int | None = None  # how many statements to follow back
    time: float | None = None  # in the answer's `unit`; the default is the time of the failure


class Suspect(Record, frozen=True):
    file: str
    line: int
    score: float  # from 0 to 1


class Term(Record, frozen=True):
    """A signal that a condition may lack: it was one way behind wrong values and the other behind right ones."""

    file: str
    line: int
    signal: str


class Diagnosis(Record, frozen=True, kw_only=True):
    suspects: tuple[Suspect, ...] = ()  # best first
    output: str | None = None  # the first wrong one, if it is known which
    time: float | None = None
    unit: str | None = None  # of time: the testbench's, or "step" for inputs that were generated
    text: str = ""  # about 2,000 tokens at most. It quotes the design, but no reference or testbench.
    # For a search that tries edits itself:
    terms: tuple[Term, ...] = ()
    blame: tuple[Suspect, ...] = ()  # every line that has any


class Lead(Record, frozen=True):
    """A suspect, by its line in the preprocessed design."""

    line: int
    score: float
    remark: str = ""


class Step(Record, frozen=True):
    """A statement that ran behind the value in question."""

    depth: int
    line: int
    time: str  # with its unit
    did: str  # such as `count = 3` or `false`
    read: tuple[str, ...]


class Findings(Record, frozen=True, kw_only=True):
    """All that a trace found, before its lines are given their files."""

    headline: str
    unit: str
    output: str | None = None
    time: float | None = None
    leads: tuple[Lead, ...] = ()  # best first
    is_mended: bool = False  # by an edit that was tried
    birth: Lead | None = None  # of an x
    unfaithful: tuple[int, ...] = ()  # lines whose replay mostly gave other values than the waveform has
    terms: tuple[tuple[int, str], ...] = ()  # lines, and signals that they may lack
    steps: tuple[Step, ...] = ()
    table: tuple[tuple[str, ...], ...] = ()  # a row of times, then one for each signal

    def merged(self, other: "Findings") -> "Findings":
        """With what another run of the same design says of its lines."""
        if not self.leads or not other.leads:
            return self if self.leads else other
        scores, remarks = defaultdict[int, float](float), dict[int, str]()
        for lead in (*other.leads, *self.leads):
            scores[lead.line] += lead.score / 2
            remarks[lead.line] = max(lead.remark, remarks.get(lead.line, ""), key=len)
        best_first = sorted(scores, key=lambda line: -scores[line])
        return replace(self, leads=tuple(Lead(line, round(scores[line], 3), remarks[line]) for line in best_first))
