"""What can be asked of a trace, and what it answers."""

from gatewright.core.record import Record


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
    birth: Lead | None = None  # of an x
    unfaithful: tuple[int, ...] = ()  # lines whose replay mostly gave other values than the waveform has
    terms: tuple[tuple[int, str], ...] = ()  # lines, and signals that they may lack
    steps: tuple[Step, ...] = ()
    table: tuple[tuple[str, ...], ...] = ()  # a row of times, then one for each signal
