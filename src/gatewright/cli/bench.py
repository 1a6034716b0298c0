"""`gatewright bench`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from gatewright.cli import bench_pick, options
from gatewright.cli.build import model_options, part_options
from gatewright.cli.progress import usage_line
from gatewright.cli.show import plain, show

if TYPE_CHECKING:
    from gatewright.bench.running import RunResult
    from gatewright.bench.tally import ScoreResult

_junit = click.option("--junit", metavar="FILE", help="Also write the verdicts as JUnit XML.")


@click.group("bench", epilog="Example: gatewright bench score verilog-eval-v1 samples.jsonl")
def command() -> None:
    """Score samples on a benchmark suite, or run `build` over one.

    SUITE is the path of VerilogEval v1 or v2, RTLLM, ResBench, a CVDP file or a folder of tasks. Or it is a name, and
    is downloaded: verilog-eval-v1, verilog-eval-v1-machine, verilog-eval-v2, verilog-eval-v2-completion, rtllm,
    resbench or cvdp-example.
    """


@command.command("score", epilog="Example: gatewright bench score verilog-eval-v1 samples.jsonl --out scores.jsonl")
@click.argument("suite")
@click.argument("samples")
@click.option("-k", type=int, multiple=True, metavar="K", help="Give pass@K; repeat for each (default: 1, 5, 10, ...).")
@click.option("--thorough", is_flag=True, help="Also try the slowest of the legal designs that Icarus cannot run.")
@_junit
@options.running
def score(as_json: bool, **arguments: Any) -> None:
    """Score SAMPLES, a JSONL file of task_id and completion or an upstream result folder, on SUITE.

    One simulation may take 30 s unless --tool-timeout is given.
    """
    from gatewright.bench import score

    show(score(**options.given(arguments)), _details, as_json=as_json)


for _option in score.params:
    if isinstance(_option, click.Option) and _option.name == "out":
        _option.metavar, _option.help = "FILE", "Write one line of JSON for each sample here."


@command.command("run", epilog="Example: gatewright bench run verilog-eval-v2 --model anthropic:NAME --max-cost 20")
@click.argument("suite")
@click.option("--task", "tasks", multiple=True, metavar="ID", help="Only this problem; repeat for each.")
@click.option("--samples", type=int, metavar="N", help="Builds for each problem (default: 1).")
@click.option("--show-testbench", is_flag=True, help="Let the search use the golden testbench that then scores it.")
@click.option("--rounds", type=int, metavar="R", help="The most rounds of attempts in one build (default: 5).")
@click.option("--width", type=int, metavar="K", help="The most attempts in a round (default: 5).")
@part_options
@_junit
@options.running
@model_options
def run(as_json: bool, **arguments: Any) -> None:
    """Run `build` on each problem of SUITE, and score what it delivers.

    The caps hold for the whole run; those on requests and tokens default to a build's for each build. If a cap is
    reached or the run is cut off, the same command resumes it, also under a higher cap.
    """
    from gatewright.bench import run

    show(run(**options.given(arguments)), _run_details, as_json=as_json)


command.add_command(bench_pick.command)


def _details(result: "ScoreResult") -> Iterator[str]:
    width = max((len(problem.task_id) for problem in result.problems), default=0)
    for problem in result.problems:
        passed = f"{problem.passed}/{problem.samples}"
        yield f"{plain(problem.task_id):<{width}} {passed:>9}  {_counts(problem.reasons)}".rstrip()
    yield ""
    yield from (f"{'broken':<16} {plain(task_id)}: {plain(why)}" for task_id, why in result.broken.items())
    if result.unchecked:
        yield f"{'unchecked':<16} problems that come without a reference: {result.unchecked}"
    if result.reasons:
        yield f"{'failures':<16} {_counts(result.reasons)}"
    yield _figures("all", result.pass_at, result.intervals)
    others = {"without broken": result.without_broken} if result.broken else {}
    for name, totals in (*others.items(), ("with legal code", result.with_legal), *result.by_model.items()):
        yield _figures(plain(name), totals.pass_at, totals.intervals)
    if result.legal_untried:
        yield f"{'':<16} legal samples with nested loops, which only --thorough tries: {result.legal_untried}"
    yield f"{'scores':<16} {plain(result.scores)}"


def _run_details(result: "RunResult") -> Iterator[str]:
    yield from _details(result)
    yield f"{'designs':<16} {plain(result.designs)}"
    yield f"{'model':<16} {usage_line(result.usage)}"


def _figures(name: str, pass_at: dict[str, float], intervals: dict[str, tuple[float, float]]) -> str:
    cells = (f"pass@{k} {value:.1%} ({intervals[k][0]:.1%} to {intervals[k][1]:.1%})" for k, value in pass_at.items())
    return f"{name:<16} {'  '.join(cells)}"


def _counts(reasons: dict[str, int]) -> str:
    return ", ".join(f"{reason} {count}" for reason, count in reasons.items())
