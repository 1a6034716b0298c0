"""The models that help to choose, and the one place where they are asked. Past a cap, a choice goes on without them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import dataclass, field
from statistics import fmean
from typing import TYPE_CHECKING, TypeVar

from gatewright.checks.checker import threads
from gatewright.core.errors import BudgetError
from gatewright.core.record import digest, replace
from gatewright.core.run import Run
from gatewright.core.source import Code, Source
from gatewright.guidance.exemplars import Exemplar, read_exemplars
from gatewright.models.choice import choose
from gatewright.models.exchange import Reply, Usage

if TYPE_CHECKING:
    from gatewright.agents.asking import Brief
    from gatewright.models.model import Model

T = TypeVar("T")
U = TypeVar("U")

_AT_ONCE = 16


@dataclass(frozen=True)
class Advisers:
    """The agents load on first use, since a choice by tools alone needs none of them."""

    model: "Model | None" = None  # writes tests and answers questions
    judge: "Model | None" = None
    corpus: Sequence[Exemplar] = ()
    stopped: set[str] = field(default_factory=set)  # the caps that were reached

    def at(self, position: str) -> "Advisers":
        model, judge = (each and each.at(position) for each in (self.model, self.judge))
        return Advisers(model, judge, self.corpus, self.stopped)

    def tests(self, brief: "Callable[[], Brief]", count: int) -> list[Source]:
        if not (model := self.model) or count < 1:
            return []
        from gatewright.agents.test_writer import write_test

        corpus, told = self.corpus or read_exemplars(), brief()
        texts = self._each(model, lambda n: write_test(model.at(str(n + 1)), told, corpus, n), range(count))
        return [Source(f"test{number}.sv", text) for number, text in enumerate(texts, 1) if text]

    def opinions(self, brief: "Callable[[], Brief]", designs: Sequence[Code], votes: int) -> list[float | None]:
        """For each design, the share of its votes that are Yes. All get a first vote before any gets a second."""
        if not (judge := self.judge) or not votes:
            return [None] * len(designs)
        from gatewright.agents.judge import vote

        told, cast = brief(), []
        for n in range(1, votes + 1):
            ballots = [(judge.at(f"{digest(code)[:8]}.{n}"), code) for code in designs]
            cast.append(self._each(judge, lambda ballot: vote(ballot[0], told, ballot[1]), ballots))
        counted = ([each for each in own if each is not None] for own in zip(*cast, strict=True))
        return [fmean(own) if own else None for own in counted]

    def answer(self, brief: "Callable[[], Brief]", trace: Sequence[str], output: str, width: int) -> str | None:
        if not (model := self.model):
            return None
        from gatewright.agents.answerer import answer

        place = model.at(digest(trace, output)[:8])
        return self._each(model, lambda told: answer(place, told, trace, output, width), [brief()])[0]

    def replies(self) -> list[Reply]:
        every = (reply for model in (self.model, self.judge) if model for reply in model.replies())
        return list({(reply.role, reply.position): reply for reply in every}.values())

    def usage(self) -> Usage:
        names = dict.fromkeys(model.name for model in (self.model, self.judge) if model)
        return Usage.of(" and ".join(names) or "none", self.replies())

    def _each(self, model: "Model", ask: Callable[[T], U | None], items: Sequence[T]) -> list[U | None]:
        def within_caps(item: T) -> U | None:
            try:
                return ask(item)
            except BudgetError as error:
                self.stopped.add(str(error))
                return None

        with threads(_AT_ONCE) as each, model.interruptible():
            return each(within_caps, items)


@contextmanager
def open_advisers(
    run: Run, judge_model: str | None, corpus: Sequence[Exemplar] = (), model: "Model | None" = None
) -> Iterator[Advisers]:
    """`model` is the run's own, if that is already open. A judge of its own has caps of its own, as large."""
    kind = choose(run.settings).kind
    with ExitStack() as held:

        def opened(view: Run) -> "Model | None":
            if choose(view.settings).kind == "none":
                return None
            from gatewright.models.model import open_model

            return held.enter_context(open_model(view))

        judge = model = model or opened(run)
        if judge_model and judge_model != run.settings.model:
            view = copy(run)
            same_server = kind in ("none", judge_model.partition(":")[0].strip())  # another's key must not go there
            view.settings = replace(
                run.settings, model=judge_model, base_url=run.settings.base_url if same_server else None
            )
            judge = opened(view)
        yield Advisers(model, judge, corpus)
