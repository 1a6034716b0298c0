"""Write a design from a plan, as VerilogCoder does: plan, extract, then retrieve, code and review for each task."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from gatewright.agents.asking import Brief
from gatewright.agents.coder import write_design
from gatewright.agents.extractor import extract_facts
from gatewright.agents.graph import TaskGraph
from gatewright.agents.plan_checker import check_plan
from gatewright.agents.planner import Task, write_plan
from gatewright.agents.retriever import retrieve
from gatewright.agents.reviewer import review
from gatewright.agents.task_coder import Assignment, write_task
from gatewright.models.model import Model

PARTS = ("planner", "plan-checker", "extractor", "graph", "task-coder", "reviewer")
NEEDS = dict.fromkeys(PARTS[1:], ("planner",)) | {"graph": ("planner", "extractor", "task-coder")}

_MOST_REVISIONS = 2


@dataclass(frozen=True)
class Planning:
    brief: Brief
    compile_errors: Callable[[str], Sequence[str]]
    without: Collection[str] = ()  # some of PARTS

    def write(self, model: Model) -> str | None:
        """With no plan it falls back on direct generation, and a task whose reply holds no code joins the rest."""
        if not (tasks := self._agreed_plan(model)):
            return write_design(model, self.brief)
        facts = None if "extractor" in self.without else extract_facts(model, self.brief, tasks)
        graph = facts and TaskGraph(tasks, facts)
        every = graph.facts if graph else []
        design = None
        for number, task in enumerate(() if "task-coder" in self.without else tasks, 1):
            step = model.at(f"task{number}")
            near = retrieve(step, graph, task) if graph and "graph" not in self.without else every
            if (written := self._carry_out(step, Assignment(tasks, number, near), design)) is None:
                break
            design = written
            if number == len(tasks):
                return design
        return self._carry_out(model, Assignment(tasks, None, every), design)

    def _agreed_plan(self, model: Model) -> list[Task]:
        tasks = write_plan(model, self.brief)
        for revision in range(1, _MOST_REVISIONS + 1) if tasks and "plan-checker" not in self.without else ():
            step = model.at(f"revision{revision}")
            faults = check_plan(step, self.brief, tasks)
            if not faults or (revised := write_plan(step, self.brief, tasks, faults)) in ([], tasks):
                break
            tasks = revised
        return tasks

    def _carry_out(self, model: Model, assignment: Assignment, design: str | None) -> str | None:
        """The compiler reviews first, since it costs no request."""
        design = write_task(model, self.brief, assignment, design)
        if design is None or "reviewer" in self.without:
            return design
        if faults := self.compile_errors(design) or review(model, self.brief, assignment, design):
            return write_task(model.at("reviewed"), self.brief, assignment, design, faults) or design
        return design
