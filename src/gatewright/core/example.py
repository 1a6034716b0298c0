"""Behaviour stated as values at the ports: a table in a specification, or an engineer's answer."""

import re

from gatewright.core.record import Record

_NUMBER = re.compile(r"(?:\d*'s?([bodh])|0([xb]))?([\da-f_]{1,4000})")
_RADIX = {"b": 2, "o": 8, "d": 10, "h": 16, "x": 16}


class Vector(Record, frozen=True):
    """Bits by port, once a step has settled. A clock's edge sees the inputs of the step before."""

    inputs: dict[str, str]
    outputs: dict[str, str] = {}  # x asks for nothing


class Example(Record, frozen=True):
    """Steps from power-up."""

    name: str
    steps: tuple[Vector, ...]


def bits_of(text: str, width: int, radix: int = 10) -> str | None:
    """None unless `text` is a number that fits. `radix` is for one that does not state its own."""
    found = _NUMBER.fullmatch(text.strip().lower())
    if not found:
        return None
    try:
        value = (
            int(found[0], 16)
            if radix == 16 and found[2] == "b"
            else int(found[3], _RADIX.get(found[1] or found[2], radix))
        )
    except ValueError:
        return None
    return None if value >> width else f"{value:0{width}b}"


def literal(bits: str) -> str:
    """As Verilog would write it."""
    if len(bits) == 1:
        return bits
    return f"{len(bits)}'b{bits}" if bits.strip("01") else f"{len(bits)}'h{int(bits, 2):x}"
