"""`gatewright learn dataset`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from gatewright.cli import options
from gatewright.cli.build import asking_options
from gatewright.cli.progress import usage_line
from gatewright.cli.show import plain, show

if TYPE_CHECKING:
    from gatewright.learn.export.command import DatasetResult, Pair

_SHOWN_PAIRS = 3


@click.command(
    "dataset", epilog="Example: gatewright learn dataset tasks --suite rtllm --pool samples.jsonl --out data"
)
@click.argument("kinds", nargs=-1)
@click.option("--suite", metavar="SUITE", help="The problems that the pools answer, as for `bench`.")
@click.option("--pool", "pools", multiple=True, metavar="FILE", help="Designs, as for `bench score`; repeat for each.")
@click.option("--testbenches", metavar="FILE", help="Testbenches, as for `learn outcome`.")
@click.option("--benchmark", "benchmarks", multiple=True, metavar="SUITE", help="Leave out its problems; may repeat.")
@click.option("--teacher", metavar="M", help="A model to ask for a judge's reasoning, where the ledger has none.")
@click.option("--bare-verdicts", is_flag=True, help="With no reasoning to keep, teach a judge the verdict alone.")
@click.option("--per-task", type=int, metavar="N", help="The most examples of one kind from a task (default: 16).")
@click.option("--held-out", type=float, metavar="SHARE", help="Of the design families (default: 0.2).")
@click.option("--pass-rates", type=(float, float), metavar="LOW HIGH", help="Keep tasks between these (default: 0 1).")
@options.common
@asking_options
def command(as_json: bool, **arguments: Any) -> None:
    """Export training data from the ledger or from pools, split by design family.

    KINDS are judge, repair, preference, critic, evidence and tasks (default: all).
    """
    from gatewright.learn import dataset

    show(dataset(**options.given(arguments)), _details, as_json=as_json)


def _details(result: "DatasetResult") -> Iterator[str]:
    yield f"{'':<12}{'train':>7}{'test':>7}"
    yield from (f"{kind:<12}{each.train:>7}{each.test:>7}" for kind, each in result.kinds.items())
    yield ""
    yield f"{'split':<12}{result.tasks} tasks in {result.families} families, {len(result.held_out)} of them held out"
    yield f"{'pass rates':<12}every sample passes on {result.all_pass} tasks, and fails on {result.all_fail}"
    yield f"{'duplicates':<12}{result.duplicates} dropped"
    if result.near_copies:
        yield f"{'near copies':<12}{_pairs(result.near_copies)}"
    for benchmark, pairs in result.overlap.items():
        yield f"{'overlap':<12}{plain(benchmark)}: {_pairs(pairs) if pairs else 'none'}"
    if result.source:
        yield f"{'overlap':<12}these tasks are {result.source}'s own: do not score a model trained on them there"
    elif not result.overlap:
        yield f"{'overlap':<12}not checked; name a --benchmark"
    if result.disagreed:
        yield f"{'teachers':<12}{result.disagreed} votes that simulation refutes were dropped"
    if result.usage:
        yield f"{'model':<12}{usage_line(result.usage)}"
    if result.out:
        yield f"{'files':<12}{plain(result.out)}"


def _pairs(pairs: Sequence["Pair"]) -> str:
    shown = ", ".join(f"{plain(first)} ~ {plain(second)}" for first, second, _ in pairs[:_SHOWN_PAIRS])
    return shown + f" and {len(pairs) - _SHOWN_PAIRS} more" * (len(pairs) > _SHOWN_PAIRS)
