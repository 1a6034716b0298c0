"""Show a search's rounds on stderr as they happen, and what its requests cost."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

import click

from gatewright.cli.show import plain, styled
from gatewright.flows.step import Step
from gatewright.models.exchange import Usage

if TYPE_CHECKING:
    from rich.console import RenderableType

_LONGEST_SUMMARY = 160


def step_line(step: Step) -> str:
    status = styled(step.status, f"{step.status:<8}") if step.status else f"{'':<8}"
    summary = plain(step.summary)
    summary = summary if len(summary) <= _LONGEST_SUMMARY else f"{summary[: _LONGEST_SUMMARY - 3]}..."
    return f"{step.position:<5}{step.strategy:<12}{status} {summary}"


def usage_line(usage: Usage) -> str:
    asked = f"{usage.requests} request{'s' * (usage.requests != 1)}"
    tokens = f"{'about ' * usage.estimated}{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
    cost = "" if usage.cost is None else f", ${usage.cost:.4f}"
    cut_off = f", {usage.cut_off} cut off" * bool(usage.cut_off)
    source = "answered from a recording, with no model asked" if usage.recorded else f"to {plain(usage.model)}"
    return f"{asked} {source}: {tokens}{cost}{cut_off}"


@contextmanager
def watching() -> Iterator[Callable[[Step], None]]:
    """Each finished version gets a line. On a terminal, those under way are shown live below."""
    with _live() if sys.stderr.isatty() else nullcontext(_plain_lines()) as watch:
        yield watch


def _plain_lines() -> Callable[[Step], None]:
    begun: set[str] = set()

    def watch(step: Step) -> None:
        if step.status or step.position not in begun:
            click.echo(step_line(step), err=True)
        begun.add(step.position)

    return watch


@contextmanager
def _live() -> Iterator[Callable[[Step], None]]:
    from rich.console import Console, Group
    from rich.live import Live
    from rich.text import Text

    lock = threading.Lock()
    under_way: dict[str, tuple[Step, float]] = {}

    def draw() -> "RenderableType":
        with lock:
            rows = sorted(under_way.values(), key=lambda row: row[0].order())
        lines = (f"{step_line(step)}, {time.monotonic() - since:.0f} s" for step, since in rows)
        return Group(*(Text(line, "dim", no_wrap=True) for line in lines))

    def watch(step: Step) -> None:
        with lock:
            under_way.pop(step.position, None)
            if not step.status:
                under_way[step.position] = step, time.monotonic()
        if step.status:
            live.console.print(Text.from_ansi(step_line(step)), soft_wrap=True)

    handlers = [each for each in logging.getLogger("gatewright").handlers if type(each) is logging.StreamHandler]
    live = Live(console=Console(stderr=True), get_renderable=draw, transient=True, redirect_stdout=False)
    try:
        with live:
            for handler in handlers:
                handler.setStream(sys.stderr)  # which now prints above the live lines
            yield watch
    finally:
        for handler in handlers:
            handler.setStream(sys.stderr)
