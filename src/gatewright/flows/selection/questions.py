"""Where leading designs differ: the shortest trace as a question, and its answer as a test."""

from collections.abc import Sequence
from itertools import groupby

from msgspec import DecodeError, json

from gatewright.checks.compare.bench import STEP_NS, starts
from gatewright.core.errors import InputError
from gatewright.core.example import Example, Vector, bits_of, literal
from gatewright.core.record import Record, replace
from gatewright.core.source import StrPath, read_source
from gatewright.core.templates import render
from gatewright.flows.selection.field import Field, witness_between
from gatewright.hdl.lex import tokens

FILE_NAME = "questions.json"
OPEN = "open"  # the answer that any value will do

_MOST_STEPS = 500  # more than anyone would follow
_MOST_REPEATED = 8


class Question(Record, frozen=True, kw_only=True):
    text: str = ""
    answer: str | int | None = None  # the engineer's: a number, or "open"
    output: str
    width: int
    options: dict[str, tuple[str, ...]] = {}  # the candidates that give each value
    model_answer: str | None = None
    steps: tuple[dict[str, str], ...]  # the inputs' bits

    def trace(self) -> list[str]:
        return table(self.steps)

    def bits(self, value: str | int) -> str:
        """Raises InputError."""
        if str(value).strip().lower() == OPEN:
            return "x" * self.width
        if (bits := bits_of(str(value), self.width)) is None:
            raise InputError(
                f"{value!r} is no value of '{self.output}': give a number of {self.width} bit(s), or '{OPEN}'"
            )
        return bits

    def example(self, bits: str = "") -> Example:
        *before, last = self.steps
        return Example("an answer", (*map(Vector, before), Vector(last, {self.output: bits} if bits else {})))


def table(steps: Sequence[dict[str, str]], first: int = 0) -> list[str]:
    """A line for each step, under a heading, but one for a long stretch in which only the clock changes."""
    rows = [["step", *steps[0]], *([str(n), *map(literal, each.values())] for n, each in enumerate(steps, first))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    heading, *lines = ("  ".join(map(str.rjust, row, widths)) for row in rows)
    shown, last = [heading], len(steps) - 1
    for repeats, group in groupby(range(last + 1), lambda at: 2 <= at < last and steps[at] == steps[at - 2]):
        stretch = list(group)
        start, end = stretch[0], stretch[-1]
        if repeats and len(stretch) > _MOST_REPEATED:
            shown.append(f"steps {first + start} to {first + end} repeat the two steps above, in turn")
        else:
            shown += lines[start : end + 1]
    return shown


def question_between(field: Field, leader: int, rival: int, names: Sequence[str], seed: int) -> Question | None:
    found = None
    for pair in ((rival, leader), (leader, rival)):
        one, other = (field.designs[index].code for index in pair)
        witness = witness_between(field.checker, one, other, field.top, field.drive, seed)
        if witness:
            found = witness if len(witness.steps) <= _MOST_STEPS else found
            if "x" not in witness.steps[-1].design[witness.outputs[0]]:  # two real values make the better question
                break
    if found is None:
        return None
    output, steps = found.outputs[0], tuple(step.inputs for step in found.steps)
    question = Question(output=output, width=len(found.steps[-1].design[output]), steps=steps)
    values = [literal(seen[-1][output]) for seen in field.observe(question.example())]
    options: dict[str, tuple[str, ...]] = {values[leader]: (), values[rival]: ()}
    for value, each in zip(values, field.designs, strict=True):
        options[value] = (*options.get(value, ()), *(names[member] for member in each.members))
    lead = "After" if len(steps) > 1 else "For"
    text = f"{lead} these inputs, is `{output}` {values[leader]} or {values[rival]}?"
    return replace(question, text=text, options=options) if values[leader] != values[rival] else None


def read_answers(path: StrPath | None) -> tuple[Question, ...]:
    """Those questions of a file that have an answer."""
    if path is None:
        return ()
    try:
        answered = tuple(q for q in json.decode(read_source(path).text, type=list[Question]) if q.answer is not None)
    except DecodeError as error:
        raise InputError(f"{path}: expected a run's {FILE_NAME} with answers filled in ({error})") from None
    if not answered:
        raise InputError(f'{path}: no question has an answer; put a number, or "{OPEN}", in place of a null')
    for question in answered:
        if not (0 < len(question.steps) <= _MOST_STEPS and 0 < question.width <= 1 << 16):
            raise InputError(f"{path}: the question about '{question.output}' was changed; fill in only its answer")
    return answered


def as_examples(answered: Sequence[Question]) -> tuple[Example, ...]:
    return tuple(each.example(each.bits(each.answer)) for each in answered if each.answer is not None)


def require_fit(field: Field, example: Example) -> None:
    inputs, outputs = ({port.name: port.width for port in side} for side in (field.drive.inputs, field.drive.outputs))
    for step in example.steps:
        given = {name: len(bits) for name, bits in step.inputs.items() if not bits.strip("01")}
        if given != inputs or any(outputs.get(name) != len(bits) for name, bits in step.outputs.items()):
            raise InputError(f"--answers: a question does not fit the ports of '{field.top}'; is it another design's?")


def deliver_questions(field: Field, questions: Sequence[Question]) -> str:
    return field.checker.run.deliver(FILE_NAME, json.format(json.encode(questions)).decode() + "\n")


def testbench_for(field: Field, examples: Sequence[Example]) -> str:
    """Self-checking. Each example has an instance of its own, and so starts from power-up."""
    return render(
        "flows/selection/templates/examples.sv.j2",
        top=field.top,
        drive=field.drive,
        examples=examples,
        starts="".join(starts(field.drive).values()),
        step_ns=STEP_NS,
        literal=lambda bits: f"1'b{bits}" if len(bits) == 1 else literal(bits),
        identifier=lambda name: name if [t.kind.name for t in tokens(name)] == ["Identifier"] else f"\\{name} ",
    )
