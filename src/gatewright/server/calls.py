"""What an agent may ask for. Each class is a tool: its name, description and arguments. None can name a program."""

from typing import Annotated, ClassVar

from msgspec import Meta

from gatewright.core.record import Record
from gatewright.server import answers

Texts = tuple[str, ...]


class Call(Record, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    answer: ClassVar[type[answers.Answer]]

    top: str = ""
    include_dirs: Texts = ()
    defines: Texts = ()
    timeout: Annotated[float, Meta(gt=0)] = 300


class _OnDesign(Call, frozen=True, kw_only=True):
    files: Annotated[Texts, Meta(description="sources or .f lists")] = ()
    parameters: Annotated[Texts, Meta(description="sets, as W=8,D=4")] = ()


class _Compared(_OnDesign, frozen=True, kw_only=True):
    reset: Annotated[Texts, Meta(description="PORT[:low], asserted first")] = ()
    assume: Annotated[Texts, Meta(description="Verilog true of legal inputs")] = ()


class _Judged(_Compared, frozen=True, kw_only=True):
    testbench: Texts = ()
    reference: Texts = ()


class Check(_Judged, frozen=True, kw_only=True):
    """Lint, test and synthesise a design, given a self-checking testbench or a reference design."""

    answer = answers.Checked


class Trace(_Judged, frozen=True, kw_only=True):
    """Why check fails: suspect lines and the values behind the wrong output, or behind `signal` at `time`."""

    answer = answers.Traced
    signal: str = ""
    time: float | None = None


class Fix(_Judged, frozen=True, kw_only=True):
    """Search small edits for one that makes check pass. Returns a diff; changes no file."""

    answer = answers.Fixed


class Equiv(_Compared, frozen=True, kw_only=True):
    """Prove a design equal to a reference, or give inputs on which they differ. Use after a refactor."""

    answer = answers.Compared
    reference: Texts = ()


class Grade(_Compared, frozen=True, kw_only=True):
    """Plant faults in a passing design, and list those that its testbench misses."""

    answer = answers.Graded
    testbench: Texts = ()
    mutants: int = 60


class Pick(Call, frozen=True, kw_only=True):
    """With no trusted testbench, choose among designs and ask where they differ. `pass` means chosen, not right."""

    answer = answers.Picked
    candidates: Annotated[Texts, Meta(min_length=1)]
    spec: Annotated[str, Meta(description="a file", min_length=1)]
    evidence_testbench: Annotated[Texts, Meta(description="tests that may be wrong")] = ()
    answers: Annotated[str, Meta(description="a questions_file, filled in")] = ""


class Synthesise(_OnDesign, frozen=True, kw_only=True):
    """Area, delay and the critical path. It says nothing of correctness."""

    answer = answers.Synthesised
    parameters: Annotated[Texts, Meta(description="one set, as W=8,D=4", max_length=1)] = ()
    liberty: Annotated[str, Meta(description="a cell library")] = ""


TOOLS: dict[str, type[Call]] = {
    each.__name__.lower(): each for each in (Check, Trace, Fix, Equiv, Grade, Pick, Synthesise)
}
