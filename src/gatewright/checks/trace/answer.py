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


class Diagnosis(Record, frozen=True, kw_only=True):
    suspects: tuple[Suspect, ...] = ()  # best first
    output: str | None = None  # the first wrong one, if it is known which
    time: float | None = None
    unit: str | None = None  # of time: the testbench's, or "step" for inputs that were generated
    text: str = ""  # about 2,000 tokens at most. It quotes the design, but no reference or testbench.
