"""The rewards, as TRL and verl call them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec

from gatewright.bench.samples import MAX_SAMPLE_CHARACTERS
from gatewright.checks.checker import threads
from gatewright.core.errors import InfrastructureError, InputError
from gatewright.core.evidence import Limits
from gatewright.core.ledger import Ledger
from gatewright.core.record import Record, replace
from gatewright.core.run import Run
from gatewright.core.settings import Options, Settings, load_settings
from gatewright.learn.reward.designs import DesignTask, measure_designs
from gatewright.learn.reward.mishap import mishap
from gatewright.learn.reward.testbenches import TestbenchTask, measure_testbench
from gatewright.rewards.composer import Campaign, Gate, Reward, Ruling, compose

Task = TypeVar("Task", bound=Record)
Completion = str | Sequence[Mapping[str, Any]]  # text, or the messages of a conversation

_SETTINGS = ("home", "jobs", "seed", "timeout", "tool_timeout", "proof_timeout", "tool_memory", "scheduler")
_COLUMNS = {*DesignTask.__struct_fields__, *TestbenchTask.__struct_fields__}
_GRACE_SECONDS = 150
_LISTED = ("requirements", "suite")  # each row of these is itself a list


def design_reward(prompts: object, completions: Sequence[Completion], **columns: Any) -> list[float | None]:
    """1 for a design that passes its row's `testbench` or equals its `reference`. See `explain_designs`."""
    return _values("design", explain_designs(completions, **columns), columns)


def testbench_reward(prompts: object, completions: Sequence[Completion], **columns: Any) -> list[float | None]:
    """Up to 1 for a testbench that finds the faults planted in its row's `design`. See `explain_testbenches`."""
    return _values("testbench", explain_testbenches(completions, **columns), columns)


testbench_reward.__test__ = False  # type: ignore[attr-defined]  # pytest would collect it wherever it is imported


def explain_designs(completions: Sequence[Completion], *, partial_credit: bool = False, **columns: Any) -> list[Reward]:
    """Each reward with its reason. A column of `DesignTask` is a list with a row for each completion, or one value."""
    if not columns.keys() & {"testbench", "reference"}:
        raise InputError("a design's reward needs a column `testbench` or `reference`, with Verilog text")
    tasks, replies = _rows(DesignTask, columns, completions), _replies(completions)
    return _rewards(
        columns, len(tasks), lambda run: map(compose, measure_designs(run, tasks, replies, partial=partial_credit))
    )


def explain_testbenches(completions: Sequence[Completion], **columns: Any) -> list[Reward]:
    """Each reward with its reason and parts. The columns are those of `TestbenchTask`."""
    if "design" not in columns:
        raise InputError("a testbench's reward needs a column `design`, with Verilog text")
    rows = list(zip(_rows(TestbenchTask, columns, completions), _replies(completions), strict=True))
    distinct = list({(replace(task, suite=()), text): None for task, reply in rows for text in (reply, *task.suite)})

    def rewards(run: Run) -> Iterator[Reward]:
        with threads(run.settings.workers) as each:
            measured = dict(zip(distinct, each(lambda row: measure_testbench(run, *row), distinct), strict=True))
        for task, reply in rows:
            found, *suite = (measured[replace(task, suite=()), text] for text in (reply, *task.suite))
            unknown = [each for each in suite if isinstance(each, Ruling) and each.gate is Gate.MASKED]
            if unknown and isinstance(found, Campaign):
                found = Ruling(Gate.MASKED, f"a testbench of the suite cannot be measured: {unknown[0].reason}")
            yield compose(found, [each for each in suite if isinstance(each, Campaign)])

    return _rewards(columns, len(rows), rewards)


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: str | Mapping[str, Any],
    extra_info: Mapping[str, Any] | None = None,
    *,
    masked_score: float = 0,
    **options: Any,
) -> dict[str, float | str]:
    """verl's reward. `ground_truth` is a testbench, or a row of columns; one with a `design` asks for a testbench.

    verl cannot mask a reward, so such a one is `masked_score`.
    """
    row: Mapping[str, Any] = {"testbench": ground_truth} if isinstance(ground_truth, str) else ground_truth
    if isinstance(ground_truth, str) and ground_truth.lstrip().startswith("{"):
        with _blaming("ground_truth"):
            row = msgspec.json.decode(ground_truth, type=dict[str, Any])
    given = {name: [value] for each in (extra_info or {}, row) for name, value in each.items() if value is not None}
    explain = explain_testbenches if row.get("design") else explain_designs
    options |= {name: given[name] for name in given.keys() & _COLUMNS}
    (found,) = explain([solution_str], **options)
    return {
        "score": float(masked_score if found.value is None else found.value),
        "acc": float(found.gate is Gate.ELIGIBLE),
        "masked": float(found.value is None),
        "reason": found.reason,
    }


def _values(kind: str, rewards: Sequence[Reward], columns: Mapping[str, Any]) -> list[float | None]:
    if callable(log_extra := columns.get("log_extra")):  # TRL's table of completions
        log_extra(f"{kind}_reason", [each.reason for each in rewards])
    return [each.value for each in rewards]


def _rewards(columns: Mapping[str, Any], count: int, work: Callable[[Run], Iterable[Reward]]) -> list[Reward]:
    try:
        with _unlisted_run(columns) as run:
            return list(work(run))
    except (InfrastructureError, OSError) as error:
        return [compose(mishap(error))] * count


class _Unlisted(Run):
    """It shares the ledger's evidence, but a million calls must not leave a million runs."""

    def record(self, kind: str, *bodies: object) -> None:
        pass


class _Patient(Settings, frozen=True):
    """A run that does not end is penalised, so a busy machine must not make it seem one."""

    @property
    def limits(self) -> Limits:
        return replace(super().limits, grace=_GRACE_SECONDS)


@contextmanager
def _unlisted_run(columns: Mapping[str, Any]) -> Iterator[Run]:
    """A data set may have a column such as `seed`, so only a single value is a setting."""
    options = {name: columns[name] for name in _SETTINGS if isinstance(columns.get(name), str | float | int | Path)}
    settings = _Patient(**msgspec.structs.asdict(load_settings(cast(Options, options))))
    with closing(Ledger(Path(settings.home))) as ledger:
        yield _Unlisted("rewards", settings, ledger, resumed=False)


def _rows(shape: type[Task], columns: Mapping[str, Any], completions: Sequence[Completion]) -> list[Task]:
    if isinstance(completions, str):
        raise InputError("`completions` must be a list, even of one")
    rows: list[dict[str, object]] = [{} for _ in completions]
    for name in columns.keys() & set(shape.__struct_fields__):
        values = _plain(columns[name])
        listed = isinstance(values, list) and not (name in _LISTED and all(isinstance(each, str) for each in values))
        if listed and len(values) != len(rows):
            raise InputError(f"`{name}` has {len(values)} rows, but there are {len(rows)} completions")
        for row, value in zip(rows, values if listed else [values] * len(rows), strict=True):
            row |= {} if value is None else {name: _cell(name, value)}
    with _blaming("the columns"):
        return msgspec.convert(rows, list[shape], strict=False)  # type: ignore[valid-type]


def _cell(name: str, value: object) -> object:
    if name == "requirements" and isinstance(value, Mapping):  # a table of such rows has every row's keys
        return [key for key, text in value.items() if text is not None]
    return _text(value) if isinstance(value, str) else _plain(value)


def _plain(value: Any) -> Any:
    """Tables hand over arrays and their own kinds of number."""
    with suppress(AttributeError):
        value = value.tolist()
    return list(value) if isinstance(value, tuple) else value


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except msgspec.MsgspecError as error:
        raise InputError(f"{place}: {str(error).replace('`$', '`')}") from None


def _replies(completions: Sequence[Completion]) -> list[str]:
    """Of a conversation only the policy's last words count. An endless reply counts as none."""
    texts = (_last_words(each) if isinstance(each, list | tuple) else each or "" for each in completions)
    return [_text(text) if len(text) <= MAX_SAMPLE_CHARACTERS else "" for text in map(str, texts)]


def _last_words(messages: Sequence[Mapping[str, Any]]) -> str:
    said = (each.get("content") for each in reversed(messages) if each.get("role", "assistant") == "assistant")
    content = next(filter(None, said), "")
    return content if isinstance(content, str) else "".join(part.get("text") or "" for part in content)


def _text(text: str) -> str:
    return text.encode(errors="replace").decode().removeprefix("\ufeff").replace("\r\n", "\n")
