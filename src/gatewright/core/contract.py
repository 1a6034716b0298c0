"""What a design must do, and the untrusted attempts at it."""

from gatewright.core.example import Example
from gatewright.core.record import Record, digest
from gatewright.core.source import Source

# Overridden parameters by name, each as a Verilog expression or type. Empty means the defaults.
Parameters = dict[str, str]


class VerdictRules(Record, frozen=True):
    """How to read a testbench whose wording is not understood by default."""

    passes: str | None = None  # a regular expression that a line of a passing run matches
    fails: str | None = None
    failure_signal: str | None = None  # a Verilog expression that, once true, settles the run as failed


class Reset(Record, frozen=True):
    """Once stated, it is asserted at the start of every legal run. What is left as None is found from the logic."""

    name: str
    active_high: bool | None = None
    asynchronous: bool | None = None


class Handshake(Record, frozen=True):
    """Once `valid` is 1, it and `payload` keep their values until a rising edge of `clock` at which `ready` is 1."""

    valid: str
    ready: str
    payload: tuple[str, ...] = ()
    clock: str | None = None  # needed only if there are several


class InputRules(Record, frozen=True):
    """The role of each input port, and the inputs that are legal. Designs are compared on legal inputs only."""

    clocks: tuple[str, ...] = ()
    resets: tuple[Reset, ...] = ()
    held: dict[str, int] = {}
    one_hot: tuple[tuple[str, ...], ...] = ()  # exactly one bit is 1 in each group of ports
    handshakes: tuple[Handshake, ...] = ()
    assumptions: tuple[str, ...] = ()  # Verilog expressions over the ports, always true


class Libraries(Record, frozen=True):
    """Files, and folders of files named for their modules. They supply what is instantiated and not declared."""

    paths: tuple[str, ...] = ()
    extensions: tuple[str, ...] = (".v", ".sv")
    first: tuple[Source, ...] = ()  # packages and macros, which are read whole, before any other file


class Test(Record, frozen=True):
    """One run of the testbench."""

    __test__ = False  # pytest would collect it

    name: str | None = None
    plusargs: tuple[str, ...] = ()  # without their +
    seed: int | None = None
    only: str | None = None  # a regular expression that chooses among cocotb tests
    env: dict[str, str] = {}  # for cocotb tests


class Contract(Record, frozen=True):
    """Frozen and identified by its digest. A change makes a new version."""

    spec: Source | None = None
    top: str | None = None
    header: Source | None = None
    testbench: tuple[Source, ...] = ()
    reference: tuple[Source, ...] = ()
    parameters: tuple[Parameters, ...] = ()
    inputs: InputRules = InputRules()
    include_dirs: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()  # NAME or NAME=VALUE
    data: tuple[str, ...] = ()  # files that both the design and the testbench may read
    rules: VerdictRules = VerdictRules()
    goal: str | None = None
    seed: int = 0
    answers: tuple[Example, ...] = ()  # the engineer's, to questions that the specification left open
    libraries: Libraries = Libraries()
    timescale: str | None = None  # of the files that state none
    tests: tuple[Test, ...] = ()
    bounds: tuple[str, ...] = ()  # all that the oracle may read, if a project's file chose it rather than the user

    @property
    def digest(self) -> str:
        return digest(self)


class Candidate(Record, frozen=True):
    """Source text, its parent, and how it was made. Always untrusted."""

    sources: tuple[Source, ...]
    parent: str | None = None
    strategy: str | None = None
    model: str | None = None
    skills: tuple[str, ...] = ()  # NAME@VERSION of each that its prompts carried

    @property
    def digest(self) -> str:
        return digest([source.text for source in self.sources])
