"""`learn cycle`: one turn of the flywheel. A challenger must win on frozen designs, and hold up on sealed faults."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from pathlib import Path
from statistics import fmean
from typing import Literal, Unpack

from filelock import FileLock, Timeout
from msgspec import json

from gatewright.bench.comparison import bootstrap
from gatewright.bench.reading import json_file
from gatewright.core.contract import VerdictRules
from gatewright.core.errors import InputError
from gatewright.core.evidence import Result, Status
from gatewright.core.extra import require_extra
from gatewright.core.record import Record, digest, replace
from gatewright.core.run import Run, start_run
from gatewright.core.settings import Options
from gatewright.core.source import StrPath
from gatewright.learn.families import is_held_out
from gatewright.learn.forecasting import contenders
from gatewright.learn.forecasting.contenders import Contender, Mark
from gatewright.learn.forecasting.labelling import MUTANTS, Exam, label_all, labels_file, settings_for_labels
from gatewright.learn.forecasting.pools import Pool, by_family, family_of, read_pools
from gatewright.models.choice import require_model
from gatewright.models.model import open_model
from gatewright.rewards.heads import load_predictor

Kind = Literal["heads", "judge", "policy"]

_SEALED = 10  # the most mutants of a design that one audit uses up
_FEWEST_FAMILIES = 3
_RULE = "the fixed rule"


class Frozen(Record, frozen=True):
    exam: Exam
    pools: tuple[Pool, ...]
    family: dict[str, str]


class Match(Record, frozen=True):
    """Each family weighs the same in a score."""

    champion: Mark
    challenger: Mark
    gain: tuple[float, float]  # a 95% interval for the difference of the scores
    designs: int
    families: int


class Turn(Record, frozen=True):
    number: int
    kind: Kind
    champion: str
    challenger: str
    frozen: Match | None = None
    sealed: Exam | None = None  # its mutants and seeds are used up
    audit: Match | None = None
    promoted: bool = False


class CycleResult(Result, frozen=True, kw_only=True):
    turn: Turn
    heads: str | None = None  # the path of the champion heads, if any have been promoted


def cycle(
    suite: StrPath,
    testbenches: StrPath,
    *,
    state: StrPath | None = None,
    judge: str | None = None,
    policy: str | None = None,
    labels: StrPath | None = None,
    mutants: int = MUTANTS,
    passes: str | None = None,
    fails: str | None = None,
    **options: Unpack[Options],
) -> CycleResult:
    """Challenge the champion with heads that are retrained on `testbenches`, or `model` with a `judge` or `policy`."""
    if judge and policy:
        raise InputError("a turn has one challenger: give --judge or --policy, not both")
    settings, exam = settings_for_labels(options), Exam(VerdictRules(passes, fails), mutants)
    kind: Kind = "judge" if judge else "policy" if policy else "heads"
    pools, folder = read_pools(suite, testbenches), Path(state or Path(settings.home, "flywheel"))
    key = digest("learn cycle", str(folder.resolve()), pools, exam, judge, policy, settings.model)
    with start_run("learn cycle", settings, resume_key=key) as run, _locked(folder), ExitStack() as models:
        frozen, store = _freeze(run, folder, pools, exam), labels_file(run, labels)
        turns = [json_file(each, Turn) for each in sorted(folder.glob("turn-*.json"))]
        number = max((each.number for each in turns), default=0) + 1
        reigning = next((each for each in reversed(turns) if each.promoted and each.kind == kind), None)
        if challenger := judge or policy:
            names, pair = _models(run, models, kind, challenger, reigning, len(frozen.pools))
        else:
            names, pair = _heads(run, folder, number, _for_training(pools, frozen), exam, store, reigning)
        turn = Turn(number, kind, *names, frozen=_match(run, pair, frozen, exam, store))
        status, summary = _on_frozen(turn.frozen)
        if status is Status.PASS:
            audits = sum(each.sealed is not None for each in turns)
            size = min(_SEALED, exam.mutants)
            sealed = Exam(exam.rules, size, exam.mutants + audits * size, exam.seeds * (audits + 2))
            audit = _match(run, pair, frozen, sealed, folder / f"sealed-{number:04}.jsonl")
            status, summary = _on_audit(audit, summary)
            turn = replace(turn, sealed=sealed, audit=audit, promoted=status is Status.PASS)
        _write(folder / f"turn-{number:04}.json", turn)
        best = [each.number for each in (*turns, turn) if each.promoted and each.kind == "heads"]
        heads = str(_heads_file(folder, best[-1])) if best else None
        summary = f"{'promoted' if turn.promoted else 'not promoted'}: {summary}"
        return run.finish(CycleResult(status=status, summary=summary, turn=turn, heads=heads))


def _on_frozen(match: Match | None) -> tuple[Status, str]:
    if match is None or match.families < _FEWEST_FAMILIES:
        return Status.UNKNOWN, f"fewer than {_FEWEST_FAMILIES} frozen families have a fault"
    gain = f"{100 * (match.challenger.score - match.champion.score):+.1f} points"
    gain += " (95%: {:+.1f} to {:+.1f})".format(*(100 * each for each in match.gain))
    if match.challenger.false_alarms > match.champion.false_alarms:
        return Status.FAIL, f"it has more false alarms, at {gain}"
    return (Status.PASS, f"it wins by {gain}") if match.gain[0] > 0 else (Status.FAIL, f"{gain} is no clear win")


def _on_audit(match: Match | None, win: str) -> tuple[Status, str]:
    if match is None:
        return Status.UNKNOWN, f"{win}, but no sealed fault is left to audit it on; start a new --state"
    if match.challenger.false_alarms > match.champion.false_alarms or match.challenger.score < match.champion.score:
        return Status.FAIL, f"{win}, but does worse on sealed faults and seeds"
    return Status.PASS, f"{win}, and passes the audit"


def _match(run: Run, pair: Sequence[Contender], frozen: Frozen, exam: Exam, store: Path) -> Match | None:
    old, new = (contender(run, frozen.pools, exam, store) for contender in pair)
    members = defaultdict(list)
    for name in sorted(old.keys() & new.keys()):
        members[frozen.family[name]].append(name)
    if not members:
        return None
    before, after = ([fmean(marks[name].score for name in own) for own in members.values()] for marks in (old, new))
    names = [name for own in members.values() for name in own]
    champion, challenger = (
        Mark(fmean(scores), sum(marks[name].false_alarms for name in names))
        for scores, marks in ((before, old), (after, new))
    )
    gain = bootstrap([b - a for a, b in zip(before, after, strict=True)], 0)
    return Match(champion, challenger, gain, len(names), len(members))


def _heads(
    run: Run, folder: Path, number: int, pools: Sequence[Pool], exam: Exam, store: Path, reigning: Turn | None
) -> tuple[tuple[str, str], Sequence[Contender]]:
    require_extra("learn", "sklearn")
    from gatewright.learn.forecasting.training import train

    if not (families := by_family(label_all(run, pools, exam, store), family_of(pools))):
        raise InputError("there is nothing to train on: outside the frozen families, no design has a fault")
    champion = load_predictor(_heads_file(folder, reigning.number)) if reigning else None
    _write(path := _heads_file(folder, number), challenger := train(families, run.settings.seed))
    names = reigning.challenger if reigning else _RULE, path.name
    return names, (contenders.heads(champion), contenders.heads(challenger))


def _models(
    run: Run, held: ExitStack, kind: Kind, challenger: str, reigning: Turn | None, designs: int
) -> tuple[tuple[str, str], Sequence[Contender]]:
    """The champion is named by the user each time: a folder may be a stranger's, and must not choose what is run."""
    runs = [copy(run), copy(run)]
    runs[1].settings = replace(run.settings, model=challenger)
    old, new = (require_model(each.settings).name for each in runs)
    if reigning and reigning.challenger != old:
        raise InputError(
            f"the champion {kind} is {reigning.challenger}, from turn {reigning.number}; give it as --model"
        )
    if (
        needed := 2 * designs * (2 + 2 * contenders.JUDGED_FAULTS if kind == "judge" else 1)
    ) > run.settings.max_requests:
        raise InputError(f"this turn takes about {needed} requests; allow them with --max-requests")
    sitting = contenders.judge if kind == "judge" else contenders.policy
    sides = zip(runs, ("champion", "challenger"), strict=True)
    return (old, new), [sitting(held.enter_context(open_model(own)).at(side)) for own, side in sides]


def _freeze(run: Run, folder: Path, pools: Sequence[Pool], exam: Exam) -> Frozen:
    """The held-out families are those of `learn dataset`, so an adapter trained on its output has not met them."""
    if (path := folder / "frozen.json").exists():
        if (frozen := json_file(path, Frozen)).exam != exam:
            raise InputError(f"{path}: --mutants, --pass and --fail were frozen with other values; use a new --state")
        return frozen
    family = {name: own for name, own in family_of(pools).items() if is_held_out(own)}
    if (count := len(set(family.values()))) < _FEWEST_FAMILIES:
        raise InputError(f"a fifth of the families are held out, which must be {_FEWEST_FAMILIES} or more, not {count}")
    label_all(run, [], exam)  # a bad pattern must not be frozen
    _write(path, frozen := Frozen(exam, tuple(each for each in pools if each.task_id in family), family))
    return frozen


def _for_training(pools: Sequence[Pool], frozen: Frozen) -> list[Pool]:
    """A design that was added later may be kin to a frozen one."""
    family = family_of([*frozen.pools, *(each for each in pools if each.task_id not in frozen.family)])
    barred = {family[name] for name in frozen.family}
    return [each for each in pools if family[each.task_id] not in barred]


def _heads_file(folder: Path, number: int) -> Path:
    return folder / f"heads-{number:04}.json"


def _write(path: Path, value: Record) -> None:
    """Whole or not at all."""
    draft = path.with_suffix(".part")
    draft.write_bytes(json.encode(value) + b"\n")
    draft.replace(path)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / "lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"{folder}: another turn is under way") from None
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}; --state must be a folder") from None
    with lock:
        yield
