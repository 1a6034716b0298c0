"""A judge's examples: teachers' reasoning, kept only where its verdict is the simulator's."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from gatewright.agents.judge import shown, verdict_in
from gatewright.checks.checker import Checker
from gatewright.checks.preprocess import load_design
from gatewright.core.contract import Contract
from gatewright.core.errors import BudgetError
from gatewright.core.run import Run
from gatewright.core.source import Code, Source
from gatewright.flows.selection.advisers import Advisers
from gatewright.hdl.unit import SourceError
from gatewright.learn.export.examples import Exchange, balanced, distinct, prompt_for
from gatewright.learn.export.gather import Task
from gatewright.models.exchange import Reply, Request

_ROLE = "judge"


class Lessons:
    """It reads every vote in the ledger, and asks the `teacher`, if there is one, about designs that have none."""

    def __init__(self, run: Run, teacher: Advisers, most: int, *, bare: bool) -> None:
        """With `bare`, a design with no reasoning to keep gets the simulator's verdict alone."""
        self._run, self._teacher, self._most, self._bare = run, teacher, most, bare
        self._votes = [vote for entry in run.ledger.runs() for vote in self._votes_of(entry.id)]
        self.disagreed = 0

    def of(self, task: Task) -> Iterator[Exchange]:
        designs = list(self._designs(task))
        votes = self._about(task, self._votes)
        if unseen := [code for code, _ in islice(designs, self._most) if not _on(task, code, votes)]:
            self._teacher.at(task.name).opinions(lambda: task.brief, unseen, 1)
            votes += self._about(task, self._votes_of(self._run.id)) if self._teacher.judge else []
        for code, passed in designs:
            replies = [each for each in _on(task, code, votes) if verdict_in(each) is not None]
            agreeing = [each.text.strip() for each in replies if verdict_in(each) is passed]
            self.disagreed += len(replies) - len(agreeing)
            if reply := next(iter(agreeing), f"Verdict: {'Yes' if passed else 'No'}" * self._bare):
                yield Exchange.of(prompt_for(_ROLE, **shown(task.brief, code)), reply)

    def _designs(self, task: Task) -> Iterator[tuple[Code, bool]]:
        for attempt in balanced(distinct(task)):
            with suppress(SourceError, BudgetError):
                unit = load_design(Checker(self._run), Contract(), [Source("design.sv", attempt.design)])
                yield unit.code, attempt.passed

    def _votes_of(self, run: str) -> list[tuple[str, Reply]]:
        ledger = self._run.ledger
        prompts = {each.position: each.prompt for each in ledger.events(run, "request", Request) if each.role == _ROLE}
        replies = ledger.events(run, "reply", Reply) if prompts else []
        return [(prompts[each.position], each) for each in replies if each.role == _ROLE and each.position in prompts]

    @staticmethod
    def _about(task: Task, votes: Sequence[tuple[str, Reply]]) -> list[tuple[str, Reply]]:
        spec = f">\n{task.brief.spec.strip()}\n<"
        return [vote for vote in votes if spec in vote[0]]


def _on(task: Task, design: Code, votes: Sequence[tuple[str, Reply]]) -> list[Reply]:
    quoted = f"systemverilog\n{shown(task.brief, design)['design']}\n```"
    return [reply for prompt, reply in votes if quoted in prompt]
