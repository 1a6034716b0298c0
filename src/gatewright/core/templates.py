"""Render the templates that stand beside a package's code: Verilog, tool scripts, prompts and pages."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment


def render(name: str, /, **values: object) -> str:
    """`name` is the path below the `gatewright` package, such as `hdl/templates/monitor.sv.j2`."""
    return _environment().get_template(name).render(values)


def render_line(name: str, /, **values: object) -> str:
    """For text that goes into a user's file, whose lines must keep their numbers."""
    return " " + render(name, **values).replace("\n", " ")


@cache
def _environment() -> "Environment":
    import jinja2  # slow to import, and a result found in the ledger renders nothing

    return jinja2.Environment(
        loader=jinja2.PackageLoader("gatewright", "."),
        autoescape=jinja2.select_autoescape(["html.j2"], default_for_string=False),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
