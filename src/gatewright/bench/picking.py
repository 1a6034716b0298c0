"""`bench pick`: compare selectors on a pool of samples. The suite's testbenches only score what each chose."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Unpack

from msgspec import json

from gatewright.bench.comparison import Comparison, Picked, Ranked, compare
from gatewright.bench.problem import Problem
from gatewright.bench.reading import json_lines
from gatewright.bench.samples import Submission, read_samples
from gatewright.bench.scoring import judge_samples
from gatewright.bench.suites import read_suite
from gatewright.bench.tally import Row
from gatewright.checks.checker import Checker
from gatewright.checks.sample import Judge
from gatewright.core.contract import Contract
from gatewright.core.errors import InfrastructureError, InputError
from gatewright.core.evidence import Status
from gatewright.core.record import Record, digest, replace
from gatewright.core.run import Run, start_run
from gatewright.core.settings import Options, load_settings
from gatewright.core.source import Source, StrPath
from gatewright.flows.selection import account, published
from gatewright.flows.selection.advisers import Advisers, open_advisers
from gatewright.flows.selection.choose import Contest, Effort, Ranking
from gatewright.flows.selection.trials import Mark
from gatewright.hdl.reply import extract_design
from gatewright.models import recording

log = logging.getLogger(__name__)

_PROGRESS_SECONDS = 5


class _Test(Record, frozen=True):
    task_id: str
    testbench: str


class _Scores(Record, frozen=True):
    """What a generator's back end may have recorded beside a sample."""

    logprob: float | None = None  # the mean over its tokens
    reverse_logprob: float | None = None  # that of the specification, given the sample
    similarity: float | None = None  # the cosine of their embeddings


def pick(
    suite: StrPath,
    samples: StrPath,
    *,
    testbenches: StrPath | None = None,
    first: int = 10,
    tests: int = Effort().tests,
    votes: int = Effort().votes,
    questions: int = Effort().questions,
    tasks: Iterable[str] = (),
    judge_model: str | None = None,
    **options: Unpack[Options],
) -> Comparison:
    """Each selector chooses among the `first` samples of each problem, with the first `tests` of `testbenches`.

    A model is used only if one is named. It then judges, answers questions, and writes the tests that are lacking.
    """
    settings, problems = load_settings(options).with_defaults(model="none"), read_suite(suite)
    effort = Effort("consensus", tests, votes, questions * (settings.model != "none"))
    if first < 1:
        raise InputError("--first must be at least 1")
    wanted = {problems.problem(task, "--task").task_id for task in ([tasks] if isinstance(tasks, str) else tasks)}
    submissions, pools = read_samples(samples, problems), defaultdict[str, list[tuple[Submission, _Scores]]](list)
    for each, scores in zip(submissions, _recorded_scores(Path(samples), len(submissions)), strict=True):
        if len(pools[each.task_id]) < first and each.task_id in (wanted or problems.problems):
            pools[each.task_id].append((each, scores))
    chosen = {task: pool for task, pool in pools.items() if pool and isinstance(problems.problems[task].judge, Judge)}
    if not chosen:
        raise InputError(f"{samples}: no sample is for one of these problems, with a Verilog testbench")
    given = defaultdict[str, list[Source]](list)
    for place, line in json_lines(Path(testbenches), _Test) if testbenches else ():
        given[problems.problem(line.task_id, place).task_id].append(Source("test.sv", line.testbench))
    key = digest("bench pick", chosen, given, effort, settings.model, judge_model, settings.seed)
    with start_run("bench pick", settings, resume_key=key) as run, open_advisers(run, judge_model) as advisers:
        rows, _ = judge_samples(run, problems, [each for pool in chosen.values() for each, _ in pool])
        if unscored := next((r for r in rows if r.status in (Status.NOT_RUN, Status.INFRASTRUCTURE_ERROR)), None):
            raise InfrastructureError(f"{unscored.task_id} was not scored: {unscored.summary}; run this again")
        picked, told = list[Picked](), time.monotonic()
        for task, pool in chosen.items():
            verdicts = [row for row in rows if row.task_id == task]
            picked.append(_one(run, problems.problems[task], pool, verdicts, given[task][:tests], advisers, effort))
            if time.monotonic() - told > _PROGRESS_SECONDS:
                log.info("Chose for %d of %d problems", len(picked), len(chosen))
                told = time.monotonic()
        if advisers.replies():
            run.deliver(recording.FILE_NAME, recording.write_recording(advisers.replies()))
        path = run.deliver("picks.jsonl", json.Encoder().encode_lines(picked).decode())
        result = compare(picked, path, advisers.usage(), settings.seed)
        if advisers.stopped:  # left unfinished, so that the same command goes on from here
            summary = f"some advice is missing: {min(advisers.stopped)}; the same command resumes"
            return replace(result, status=Status.UNKNOWN, summary=summary, run=run.id)
        return run.finish(result)


def _recorded_scores(samples: Path, count: int) -> list[_Scores]:
    return [line for _, line in json_lines(samples, _Scores)] if samples.suffix == ".jsonl" else [_Scores()] * count


def _one(
    run: Run,
    problem: Problem,
    pool: Sequence[tuple[Submission, _Scores]],
    verdicts: Sequence[Row],
    tests: Sequence[Source],
    advisers: Advisers,
    effort: Effort,
) -> Picked:
    judge = problem.judge
    assert isinstance(judge, Judge)
    right = [row.status is Status.PASS for row in verdicts]
    header = Source("header.sv", judge.header) if judge.header else None
    contract = Contract(Source("spec.md", problem.spec), judge.top, header, seed=run.settings.seed)
    sources = [Source("design.sv", extract_design(each.reply, judge.top, judge.header) or "") for each, _ in pool]
    if len(set(right)) == 1:  # every choice scores the same, so no request is spent on it
        advisers, effort, asked = Advisers(), replace(effort, questions=0), advisers
    else:
        advisers = asked = advisers.at(problem.task_id)
    contest = Contest(Checker(run), contract, sources, tests, advisers, effort)
    by_tools = contest.by_consensus(judged=False)
    untested = Contest(Checker(run), contract, sources, (), Advisers(), effort).by_consensus()

    def best(keys: Sequence[float] | Sequence[tuple[float, ...]]) -> float:
        """The mean over a tie."""
        tied = [passed for passed, key in zip(right, keys, strict=True) if key == max(keys)]
        return sum(tied) / len(tied)

    def won(ranking: Ranking) -> float:
        return (
            float(right[account.members(contest, ranking.standings)[0]]) if ranking.standings else best([0] * len(pool))
        )

    def labelled(ranking: Ranking) -> tuple[Ranked, ...]:
        firsts = ((each.signs, account.members(contest, [each])[0]) for each in ranking.standings)
        return tuple(Ranked(signs, right[at], right[at] or verdicts[at].legal_pass) for signs, at in firsts if signs)

    owner = {member: index for index, design in enumerate(contest.field.designs) for member in design.members}
    owners = [owner.get(member) for member in range(len(pool))]
    unbuilt = (Mark.UNBUILT,) * len(contest.trials.probes)
    vectors = [unbuilt if index is None else contest.marks[index] for index in owners]
    judged = [-1 if index is None else contest.opinions[index] or 0 for index in owners]
    scores = {
        "random": best([0] * len(pool)),
        "compiles": best([index is not None and contest.field.designs[index].conduct.portable for index in owners]),
        "codet": best(published.codet(vectors)),
        "eahc_tests": best(published.eahc(vectors, [0] * len(pool))),
        **({"eahc_judge": best(judged), "eahc": best(published.eahc(vectors, judged))} if asked.judge else {}),
        **{name: best(keys) for name, keys in _likelihoods([scores for _, scores in pool]).items()},
        "ours_no_tests": won(untested),
        **({"ours_no_advice": won(by_tools)} if asked.judge or asked.model else {}),
        "ours": won(contest.rank()),
        "oracle": float(any(right)),
    }
    marks = [(mark, passed) for vector, passed in zip(vectors, right, strict=True) for mark in vector]
    return Picked(
        problem.task_id,
        scores,
        disputed=len(contest.behaviours) > 1,
        on_right=tuple(sum(each == (mark, True) for each in marks) for mark in (Mark.PASS, Mark.FAIL)),
        on_wrong=tuple(sum(each == (mark, False) for each in marks) for mark in (Mark.PASS, Mark.FAIL)),
        ranked=labelled(by_tools),
        untested=labelled(untested),
    )


def _likelihoods(scores: Sequence[_Scores]) -> dict[str, list[float]]:
    columns = {
        "logprob": [each.logprob for each in scores],
        "code_reviewer": [
            None if each.logprob is None or each.reverse_logprob is None else each.logprob + each.reverse_logprob
            for each in scores
        ],
        "embedding": [each.similarity for each in scores],
    }
    return {name: [each or 0 for each in column] for name, column in columns.items() if None not in column}
