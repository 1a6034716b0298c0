"""Optional libraries, which the base install leaves out."""

from importlib.util import find_spec

from gatewright.core.errors import InputError


def require_extra(extra: str, *modules: str) -> None:
    """It imports none of them."""
    if missing := [name for name in modules if find_spec(name) is None]:
        raise InputError(f"this needs {', '.join(missing)}; in Gatewright's folder, run: pip install '.[{extra}]'")
