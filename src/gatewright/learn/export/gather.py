"""Tasks and their judged attempts, from the ledger or from pools of samples."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from gatewright.agents.asking import Brief
from gatewright.bench.problem import Suite
from gatewright.bench.samples import read_samples
from gatewright.bench.scoring import judge_samples
from gatewright.bench.tally import Row
from gatewright.checks.sample import Judge
from gatewright.core.contract import Candidate, Contract, VerdictRules
from gatewright.core.errors import InputError
from gatewright.core.evidence import Cause, Status
from gatewright.core.record import Record, digest, replace
from gatewright.core.run import Run
from gatewright.core.source import Source, StrPath
from gatewright.flows.assess import Assessment
from gatewright.flows.feedback import feedback
from gatewright.hdl.lex import words
from gatewright.hdl.reply import extract_design
from gatewright.hdl.unit import DESIGN
from gatewright.learn.families import Member

_READS_FILES = frozenset({"`include", "$readmemh", "$readmemb", "$fopen"})
_WRONG = (Cause.MISMATCH, Cause.WATCHDOG)


class Attempt(Record, frozen=True):
    design: str
    passed: bool
    ran: bool  # it compiled, and was honest
    feedback: tuple[str, ...] = ()  # as a model may be told it
    parent: str | None = None  # the design that it revises


class Task(Record, frozen=True):
    name: str
    brief: Brief
    testbench: str | None = None
    reference: str | None = None
    rules: VerdictRules = VerdictRules()
    portable: bool = False  # these texts are the whole oracle
    attempts: tuple[Attempt, ...] = ()

    @property
    def member(self) -> Member:
        correct = self.reference or next((each.design for each in self.attempts if each.passed), "")
        return Member(self.name, self.brief.spec, correct)


def tasks_of(suite: Suite) -> dict[str, Task]:
    found = {}
    for name, problem in suite.problems.items():
        found[name] = Task(name, Brief(problem.spec))
        if isinstance(judge := problem.judge, Judge):
            brief = Brief(problem.spec, judge.top, judge.header)
            reference = judge.reference.text if judge.reference else None
            found[name] = Task(name, brief, judge.testbench.text, reference, judge.rules, not judge.files)
    return found


def from_pools(run: Run, suite: Suite, pools: Sequence[StrPath]) -> list[Task]:
    """A broken problem is left out, and so is a sample on which the tools gave no verdict."""
    submissions = [each for pool in pools for each in read_samples(pool, suite)]
    if submissions and not any(suite.problems[each.task_id].spec.strip() for each in submissions):
        raise InputError("the suite has no specifications; VerilogEval v1 has them in VerilogDescription_*.jsonl")
    rows, broken = judge_samples(run, suite, submissions)
    tasks, attempts = tasks_of(suite), defaultdict[str, list[Attempt]](list)
    for submission, row in zip(submissions, rows, strict=True):
        brief = tasks[row.task_id].brief
        decided = row.status in (Status.PASS, Status.FAIL) and row.reason not in (Cause.UNSUPPORTED, Cause.LIMIT)
        if decided and row.task_id not in broken and brief.spec.strip():
            design = extract_design(submission.reply, brief.top, brief.header) or ""
            passed = row.status is Status.PASS
            attempts[row.task_id].append(Attempt(design, passed, passed or row.reason in _WRONG, _told(row)))
    return [replace(tasks[name], attempts=tuple(own)) for name, own in attempts.items()]


def _told(row: Row) -> tuple[str, ...]:
    """A compiler's message about anything but the design may quote the oracle."""
    safe = row.reason in _WRONG or f"{DESIGN}:" in row.summary
    return (f"simulate: {row.summary if safe else 'the design does not fit the checks'}",)


def runs_with_a_spec(run: Run) -> Iterator[tuple[str, Contract]]:
    """A run over many contracts is left out: its events do not say which each belongs to."""
    for entry in reversed(run.ledger.runs()):
        contracts = {each.digest: each for each in run.ledger.events(entry.id, "contract", Contract)}
        if len(contracts) == 1 and (contract := contracts.popitem()[1]).spec:
            yield entry.id, contract


def bare_task(contract: Contract, top: str | None = None) -> Task:
    assert contract.spec
    brief = Brief(contract.spec.text, contract.top or top, contract.header.text if contract.header else None)
    testbench, reference = _joined(contract.testbench) or None, _joined(contract.reference) or None
    plain = Contract(contract.spec, contract.top, contract.header, contract.testbench, contract.reference)
    portable = replace(plain, rules=contract.rules, seed=contract.seed, goal=contract.goal) == contract
    portable &= _READS_FILES.isdisjoint(words(f"{testbench or ''}\n{reference or ''}"))
    name = f"{brief.top or 'task'}-{int(digest(brief.spec, testbench, reference)[:6], 16)}"
    return Task(name, brief, testbench, reference, contract.rules, portable)


def from_ledger(run: Run) -> list[Task]:
    """Only verdicts of the user's own testbench or reference count, never those of a consensus."""
    tasks: dict[str, Task] = {}
    for name, contract in runs_with_a_spec(run):
        assessed = [each for each in run.ledger.events(name, "assessment", Assessment) if _is_decided(each)]
        if not assessed or not (contract.testbench or contract.reference):
            continue
        candidates = {each.digest: each for each in run.ledger.events(name, "candidate", Candidate)}
        task = bare_task(contract, next((each.top for each in assessed if each.top), None))
        oracle = {source.name for source in (*contract.testbench, *contract.reference)}
        latest = {each.candidate: each for each in assessed if each.candidate in candidates}
        attempts = [_attempt(found, candidates, oracle) for found in latest.values()]
        earlier = tasks[task.name].attempts if task.name in tasks else ()
        tasks[task.name] = replace(task, attempts=(*earlier, *attempts))
    return list(tasks.values())


def _is_decided(found: Assessment) -> bool:
    return found.status in (Status.PASS, Status.FAIL)


def _attempt(found: Assessment, candidates: dict[str, Candidate], oracle: set[str]) -> Attempt:
    candidate, passed = candidates[found.candidate], found.status is Status.PASS
    parent = candidates.get(candidate.parent or "")
    own = {source.name for source in candidate.sources}
    ran = passed or any(each.cause in _WRONG for each in found.evidence)
    told = tuple(feedback(found, own - oracle, oracle))
    return Attempt(_joined(candidate.sources), passed, ran, told, _joined(parent.sources) if parent else None)


def _joined(sources: Sequence[Source]) -> str:
    return "\n".join(source.text for source in sources)
