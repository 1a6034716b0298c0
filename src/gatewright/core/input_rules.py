"""Read the options that state parameter sets, clocks, resets and legal inputs."""

import re
from collections.abc import Iterable, Mapping
from typing import TypedDict

from gatewright.core.contract import Handshake, InputRules, Parameters, Reset
from gatewright.core.errors import InputError

Texts = str | Iterable[str]

_NAME = r"[A-Za-z_][\w$]*"
_NAMES = rf"{_NAME}(?:,{_NAME})*"
_BASES = {"b": 2, "o": 8, "d": 10, "h": 16}


class RuleOptions(TypedDict, total=False):
    """Each is written as the option of the same name is. One string may stand for a list of them."""

    parameters: str | Mapping[str, object] | Iterable[str | Mapping[str, object]]
    clock: Texts
    reset: Texts
    hold: Texts
    one_hot: Texts
    handshake: Texts
    assume: Texts


def read_rules(options: RuleOptions) -> InputRules:
    clocks = _matches("--clock", options.get("clock", ()), _NAME, "PORT")
    resets = _matches(
        "--reset", options.get("reset", ()), rf"({_NAME})(?::(high|low))?(?::(a?sync))?", "PORT[:high|low][:sync|async]"
    )
    held = _matches("--hold", options.get("hold", ()), rf"({_NAME})=(?:\d*'([bodh]))?(\w+)", "PORT=NUMBER")
    groups = _matches("--one-hot", options.get("one_hot", ()), _NAMES, "PORT[,PORT...]")
    handshakes = _matches(
        "--handshake",
        options.get("handshake", ()),
        rf"({_NAME}):({_NAME})(?::({_NAMES}))?(?:@({_NAME}))?",
        "VALID:READY[:PAYLOAD,...][@CLOCK]",
    )
    return InputRules(
        clocks=tuple(each[0] for each in clocks),
        resets=tuple(Reset(each[1], _is(each[2], "high"), _is(each[3], "async")) for each in resets),
        held={each[1]: _number(each) for each in held},
        one_hot=tuple(tuple(each[0].split(",")) for each in groups),
        handshakes=tuple(Handshake(e[1], e[2], tuple(e[3].split(",")) if e[3] else (), e[4]) for e in handshakes),
        assumptions=as_texts(options.get("assume", ())),
    )


def read_parameters(options: RuleOptions) -> tuple[Parameters, ...]:
    given = options.get("parameters", ())
    sets = []
    for each in [given] if isinstance(given, str | Mapping) else given:
        pairs = (
            re.split(rf",\s*(?={_NAME}\s*=(?!=))", each)
            if isinstance(each, str)
            else map("{0[0]}={0[1]}".format, each.items())
        )
        found = (_match("-P", pair, rf"\s*({_NAME})\s*=\s*([^;`\n]+)", "NAME=VALUE[,NAME=VALUE...]") for pair in pairs)
        sets.append({pair[1]: pair[2] for pair in found})
    return tuple(sets)


def as_texts(given: Texts) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def _matches(option: str, given: Texts, pattern: str, form: str) -> list[re.Match[str]]:
    return [_match(option, text.replace(" ", ""), pattern, form) for text in as_texts(given)]


def _match(option: str, text: str, pattern: str, form: str) -> re.Match[str]:
    if not (found := re.fullmatch(pattern, text)):
        raise InputError(f"{option} {text!r}: expected {form}")
    return found


def _is(word: str | None, wanted: str) -> bool | None:
    return None if word is None else word == wanted


def _number(held: re.Match[str]) -> int:
    try:
        return int(held[3], _BASES.get(held[2], 0))
    except ValueError:
        raise InputError(f"--hold {held[0]!r}: expected a number such as 12, 0xff or 4'b1010") from None
