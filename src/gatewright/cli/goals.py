"""The options and the output that `optimize` and `build --goal` share."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gatewright.cli import options
from gatewright.cli.show import plain

if TYPE_CHECKING:
    from gatewright.flows.optimize.outcome import OptimizeResult

_ALWAYS = ("area", "delay", "registers")

goal_options = options.group(
    click.option(
        "--goal",
        type=click.Choice(["area", "delay", "balanced", "gemm"]),
        help="What to lower; balanced, the default of optimize, is area times delay.",
    ),
    click.option("--weights", metavar="FIGURE=N,...", help="Change the goal's weights, as in delay=2,luts=1."),
    click.option("--max-area", type=float, metavar="A", help="Deliver nothing larger, in the library's unit."),
    click.option("--max-delay", type=float, metavar="D", help="Deliver nothing slower, in the library's unit."),
    click.option("--liberty", metavar="FILE", help="The cells to map to (default: generic ones, in NAND2s and FO4s)."),
    click.option("--fpga", type=click.Choice(["ice40", "xilinx"]), help="Also count LUTs, registers and DSP blocks."),
    click.option("--evaluator", metavar="COMMAND", help="Your own flow: given DESIGN TOP ORIGINAL, it prints JSON."),
    click.option(
        "--held-out",
        multiple=True,
        metavar="FILE",
        help="A testbench that no prompt sees. It allows other behaviour: passing it stands in for a proof.",
    ),
)


def figure_lines(result: "OptimizeResult") -> Iterator[str]:
    if not (result.before and result.after):
        return
    before, after = result.before, result.after
    units = {"area": after.area_unit, "delay": after.delay_unit}
    yield f"\n{'':<16}{'before':>10}{'after':>10}"
    for name, old in before.figures.items():
        if (new := after.figures[name]) or old or name in _ALWAYS:
            change = f"{new / old - 1:+.1%}" if old and new != old else ""
            yield f"{plain(name):<16}{old:>10.6g}{new:>10.6g}  {change:>7}  {plain(units.get(name, ''))}".rstrip()
    if after.critical_path:
        yield f"{'slowest path':<16}{plain(after.critical_path)}"
    for title, points in (("Pareto front", result.front if len(result.front) > 1 else ()), ("recipes", result.recipes)):
        if points:
            yield f"\n{title:<42}{'area':>10}{'delay':>10}{'cost':>8}"
        for each in points:
            row = f"  {each.name:<40}{each.area:>10.6g}{each.delay:>10.4g}{each.cost:>8.3f}"
            yield f"{row}  {plain(each.file)}" if each.file else row
    yield ""
