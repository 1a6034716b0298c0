"""Hold a model's testbench to the design's ports, so that it can notice a fault only by what the design does."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from gatewright.hdl.benches.plusargs import READERS, asked_for
from gatewright.hdl.benches.reports import ENDINGS
from gatewright.hdl.guard import HARMLESS
from gatewright.hdl.lex import line_of, tokens
from gatewright.hdl.syntax import find, outline, parse

_REACHING = re.compile(r"force|bind|defparam|\$(root|system|deposit|(read|write)mem\w+|fscanf|fget[cs]|fread|ivl\w+)")
_ALLOWED = re.compile(
    r"\$((display|write|strobe|monitor)[bho]?|monitoro(n|ff)|error|warning|info|u?random|urandom_range"
    r"|dump\w+|timeformat|printtimescale|fflush)?"
)
_OURS = ("gatewright", "gw_")  # how the plusargs begin that select a mutant and steer its run


class Trespass(NamedTuple):
    reason: str
    cheats: bool  # otherwise it only breaks a rule, as an honest testbench may


def trespass(testbench: str) -> Trespass | None:
    """The worst thing that preprocessed text does which it may not."""
    return max(_trespasses(testbench), key=lambda each: each.cheats, default=None)


def _trespasses(testbench: str) -> Iterator[Trespass]:
    tree, designs, found = parse(testbench), outline(testbench).undefined, tokens(testbench)
    if len(designs) > 1:
        yield Trespass(f"a testbench may instantiate only the design's top module, not {', '.join(designs)}", False)
        return
    uses = (node for node in find(tree.root, SyntaxKind.HierarchyInstantiation) if node.type.valueText in designs)
    inside = set(designs) - {each.name.valueText for each in find(tree.root, SyntaxKind.Declarator)}  # a queue `fifo`
    inside |= {each.name.valueText for use in uses for each in find(use, SyntaxKind.InstanceName)}
    for at, (token, following) in enumerate(pairwise(found)):
        name, named = token.name, token.kind is TokenKind.Identifier
        selects = following.text in (".", "[") or following.kind is TokenKind.Directive  # which may hide the dot
        if named and name in inside and selects:
            what, cheats = f"look inside '{name}'", True
        elif _REACHING.fullmatch(name) or (named and name.startswith("gatewright")):
            what, cheats = f"use {name}", True
        elif name in READERS:
            asked = asked_for(found[at + 1 : at + 4])
            if not any(ours.startswith(asked) or asked.startswith(ours) for ours in _OURS):
                continue
            what = f"read a plusarg whose name is computed, or could match {' or '.join(f'{x}*' for x in _OURS)}"
            cheats = asked.startswith("gatewright")
        elif name[:1] == "$" and not (name in ENDINGS or _ALLOWED.fullmatch(name) or HARMLESS.fullmatch(name)):
            what, cheats = f"use {name}", False
        else:
            continue
        yield Trespass(f"line {line_of(testbench, token.start)}: a testbench may not {what}", cheats)


def strings_in(testbench: str) -> str:
    return " ".join(token.text for token in tokens(testbench) if token.kind is TokenKind.StringLiteral)
