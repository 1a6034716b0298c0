"""`pick`: choose among candidates when there is no trusted testbench or reference."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Unpack

from gatewright.checks.checker import Checker
from gatewright.core.contract import Candidate, Contract
from gatewright.core.errors import InputError
from gatewright.core.evidence import Basis, Result, Status
from gatewright.core.record import digest, replace
from gatewright.core.run import start_run
from gatewright.core.source import Paths, Source, StrPath, read_source, read_sources
from gatewright.flows.attempts import require_spec
from gatewright.flows.request import Arguments, read_request
from gatewright.flows.selection import account
from gatewright.flows.selection.advisers import Advisers, open_advisers
from gatewright.flows.selection.choose import Contest, Effort, Method, Ranking
from gatewright.flows.selection.questions import Question, as_examples, deliver_questions, read_answers, testbench_for
from gatewright.guidance.exemplars import read_exemplars
from gatewright.models import recording
from gatewright.models.exchange import Usage

MOST_CANDIDATES = 200


class PickResult(Result, frozen=True, kw_only=True):
    chosen: str | None  # its path as given
    confidence: float | None  # the chance that it is right
    clusters: tuple[account.Cluster, ...]  # best first
    rejected: tuple[account.Rejected, ...]
    tests: tuple[account.EvidenceTest, ...]
    questions: tuple[Question, ...]  # those still open
    questions_file: str | None  # they, and those already answered
    testbench: str | None  # the path of the answers as a testbench
    usage: Usage


def pick(
    candidates: Paths,
    spec: StrPath,
    *,
    evidence_testbench: Paths = (),
    answers: StrPath | None = None,
    method: Method = "consensus",
    tests: int = Effort().tests,
    votes: int = Effort().votes,
    questions: int = Effort().questions,
    prove: bool | None = None,
    judge_model: str | None = None,
    corpus: Paths = (),
    ask: Callable[[Question], str | None] = lambda question: None,
    **arguments: Unpack[Arguments],
) -> PickResult:
    """Choose the one of `candidates`, files or folders of them, that most likely meets the specification in `spec`.

    `ask` may answer a question with a number or "open". Each answer is a test in the contract's next version.
    """
    effort, request = Effort(method, tests, votes, questions, prove), read_request(arguments, spec=spec, project=False)
    contract, answered = _require_usable(request.contract), list(read_answers(answers))
    contract = replace(contract, answers=as_examples(answered))
    (sources, unreadable), given = _read_candidates(candidates), read_sources(evidence_testbench)
    exemplars = read_exemplars(corpus) if corpus else ()
    key = digest("pick", contract, sources, given, effort, exemplars, request.settings.model, judge_model)
    with (
        start_run("pick", request.settings, resume_key=key) as run,
        open_advisers(run, judge_model, exemplars) as advisers,
    ):
        run.record("design", Candidate(tuple(sources)))
        contest = Contest(Checker(run), contract, sources, given, advisers, effort)
        while True:
            run.record("contract", contract)
            ranking = contest.rank(contract.answers)
            replies = (replace(each, answer=ask(each)) for each in ranking.questions)
            if not (reply := next((each for each in replies if each.answer is not None), None)):
                return run.finish(_conclude(contest, ranking, answered, unreadable, advisers))
            answered.append(reply)
            contract = replace(contract, answers=as_examples(answered))


def _require_usable(contract: Contract) -> Contract:
    assert contract.spec
    if contract.testbench or contract.reference:
        raise InputError("pick takes no oracle: use `check` with one that you trust, or else --evidence-testbench")
    if contract.parameters or contract.inputs.assumptions or contract.inputs.handshakes:
        raise InputError(
            "pick compares candidates with their default parameters, and without assumptions or handshakes"
        )
    require_spec(contract.spec)
    return contract


def _read_candidates(given: Paths) -> tuple[list[Source], dict[str, str]]:
    """A file that cannot be read stands as an empty one, with the reason under its name."""
    names: list[str] = []
    for name in [os.fspath(given)] if isinstance(given, str | os.PathLike) else [os.fspath(each) for each in given]:
        if not (path := Path(name)).exists():
            raise InputError(f"{name}: No such file or directory")
        inside = (file for file in sorted(path.glob("[!.]*")) if file.suffix in (".v", ".sv") and file.is_file())
        names += map(str, inside) if path.is_dir() else [name]
    if not 0 < len(names) <= MOST_CANDIDATES:
        raise InputError(f"name from 1 to {MOST_CANDIDATES} candidates, as files or as folders of .v and .sv files")
    sources: dict[Path, Source] = {}  # a file that is named twice has one vote
    unreadable = {}
    for name in names:
        try:
            source = read_source(name, may_be_empty=True)
        except InputError as error:
            source, unreadable[name] = Source(name, ""), str(error).removeprefix(f"{name}: ")
        sources.setdefault(Path(name).resolve(), source)
    return list(sources.values()), unreadable


def _conclude(
    contest: Contest, ranking: Ranking, answered: Sequence[Question], unreadable: dict[str, str], advisers: Advisers
) -> PickResult:
    field, run, usage = contest.field, contest.field.checker.run, advisers.usage()
    chosen = contest.names[account.members(contest, [ranking.winner])[0]] if ranking.winner else None
    if chosen:
        summary = f"chose {chosen}: {account.grounds(contest, ranking)}"
    else:
        summary = "every usable candidate contradicts an answer" if field.designs else "no candidate is usable"
    summary += "".join(f"; some advice is missing: {cap}" for cap in sorted(advisers.stopped)[:1])
    for test in contest.written:
        run.deliver(test.name, test.text)
    if usage.requests:
        run.deliver(recording.FILE_NAME, recording.write_recording(advisers.replies()))
    reasons = {contest.names[index]: reason for index, reason in sorted(field.rejected.items())} | unreadable
    every, settled = [*answered, *ranking.questions], as_examples(answered) if field.designs else ()
    return PickResult(
        status=Status.PASS if chosen else Status.FAIL,
        basis=Basis.CONSENSUS if chosen else None,
        summary=summary + " (the replies are recorded)" * usage.recorded,
        chosen=chosen,
        confidence=ranking.confidence,
        clusters=account.clusters(contest, ranking),
        rejected=tuple(account.Rejected(*entry) for entry in reasons.items()),
        tests=account.evidence_tests(contest, ranking),
        questions=ranking.questions,
        questions_file=deliver_questions(field, every) if every else None,
        testbench=run.deliver("answers_tb.sv", testbench_for(field, settled)) if settled else None,
        usage=usage,
    )
