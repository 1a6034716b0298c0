"""Training examples, in the conversational forms that TRL reads. Their prompts are those that Gatewright asks with."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import chain, zip_longest
from typing import Annotated, Literal

from msgspec import Meta

from gatewright.bench.suites import rules_for
from gatewright.core.record import Record
from gatewright.core.templates import render
from gatewright.hdl.lex import tokens
from gatewright.hdl.spelling import spelling
from gatewright.learn.export.gather import Attempt, Task


class Message(Record, frozen=True):
    role: Literal["system", "user", "assistant"]
    content: str


Messages = Annotated[list[Message], Meta(min_length=1)]


class Exchange(Record, frozen=True):
    prompt: Messages
    completion: Messages

    @classmethod
    def of(cls, prompt: str, reply: str) -> "Exchange":
        return cls([Message("user", prompt)], [Message("assistant", reply)])


class Preference(Record, frozen=True):
    prompt: Messages
    chosen: Messages
    rejected: Messages


class Exercise(Record, frozen=True):
    """A prompt, with the columns that `design_reward` takes."""

    prompt: Messages
    testbench: str | None
    reference: str | None
    header: str | None
    top: str | None
    passes: str | None
    fails: str | None
    pass_rate: float
    samples: int


def prompt_for(role: str, **values: object) -> str:
    return render(f"agents/prompts/{role}.md.j2", guidance="", focus=None, c_model=None, **values)


def distinct(task: Task) -> list[Attempt]:
    """One of those that differ only in comments and layout. A design with both verdicts is left out."""
    alike: dict[tuple[str, ...], list[Attempt]] = {}
    for each in task.attempts:
        if each.design:
            alike.setdefault(tuple(spelling(each.design)), []).append(each)
    return [own[0] for own in alike.values() if len({each.passed for each in own}) == 1]


def balanced(attempts: Sequence[Attempt]) -> list[Attempt]:
    """Those that ran, right and wrong in turn."""
    right, wrong = ([each for each in attempts if each.ran and each.passed is wanted] for wanted in (True, False))
    return list(filter(None, chain.from_iterable(zip_longest(right, wrong))))


def repairs(task: Task) -> Iterator[Exchange]:
    for wrong, right in _pairs(task):
        prompt = prompt_for("repairer", brief=task.brief, design=wrong.design, feedback=wrong.feedback)
        yield Exchange.of(prompt, _fenced(right))


def preferences(task: Task) -> Iterator[Preference]:
    prompt = [Message("user", prompt_for("coder", brief=task.brief))]
    for wrong, right in _pairs(task):
        yield Preference(prompt, [Message("assistant", _fenced(right))], [Message("assistant", _fenced(wrong))])


def pass_rate(task: Task) -> tuple[float, int]:
    """Over first attempts: a revision has had help."""
    first = [each.passed for each in task.attempts if each.parent is None]
    return sum(first) / max(1, len(first)), len(first)


def exercises(task: Task, rates: tuple[float, float]) -> Iterator[Exercise]:
    """If the pass rate is strictly between the two."""
    rate, samples = pass_rate(task)
    if task.portable and rates[0] < rate < rates[1]:
        known = task.rules == rules_for(task.testbench or "")
        yield Exercise(
            [Message("user", prompt_for("coder", brief=task.brief))],
            *(task.testbench, task.reference, task.brief.header, task.brief.top),
            *((None, None) if known else (task.rules.passes, task.rules.fails)),
            pass_rate=rate,
            samples=samples,
        )


def _pairs(task: Task) -> Iterator[tuple[Attempt, Attempt]]:
    """Each wrong design with its own repair or else the right one most like it, so that only the fault differs."""
    attempts = distinct(task)
    right = {each: [token.text for token in tokens(each.design)] for each in attempts if each.passed}
    for wrong in sorted((each for each in attempts if right and not each.passed), key=lambda each: not each.ran):
        words = [token.text for token in tokens(wrong.design)]
        ranks = {
            each: (each.parent == wrong.design, SequenceMatcher(None, words, theirs).quick_ratio())
            for each, theirs in right.items()
        }
        yield wrong, max(ranks, key=ranks.__getitem__)


def _fenced(attempt: Attempt) -> str:
    return f"```systemverilog\n{attempt.design.strip()}\n```"
