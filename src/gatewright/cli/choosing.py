"""What the commands that choose by consensus share."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import click

from gatewright.cli.show import plain

if TYPE_CHECKING:
    from gatewright.flows.selection.questions import Question

_SHOWN_STEPS = 24

judge_option = click.option("--judge-model", metavar="M", help="The model that judges designs (default: --model).")
answers_option = click.option("--answers", metavar="FILE", help="An earlier run's questions.json, with your answers.")


def question_lines(questions: Iterable["Question"]) -> Iterator[str]:
    for question in questions:
        heading, *steps = question.trace()
        if len(steps) > _SHOWN_STEPS:
            steps[4 : 5 - _SHOWN_STEPS] = ["..."]
        yield from ("", plain(question.text), *(f"    {plain(line)}" for line in (heading, *steps)))
        yield from (f"  {value}: {plain(' '.join(names))}" for value, names in question.options.items())
        if question.model_answer:
            yield f"  From the specification alone, the model says: {question.model_answer}"
        yield ""
