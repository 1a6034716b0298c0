"""Give a testbench's random numbers a seed."""

from pyslang.parsing import TokenKind

from gatewright.core.record import digest
from gatewright.core.templates import render_line
from gatewright.hdl.lex import argument_ends, tokens
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.hdl.syntax import DEFINITIONS, find, parse, span

_SEED = "gatewright_seed"


def seeded(text: str, seed: int) -> str:
    """A call that has a seed of its own keeps it."""
    found, edits = tokens(text), []
    for index, token in enumerate(found):
        if token.kind is TokenKind.SystemIdentifier:
            ends = argument_ends(found, index)
            if token.text == "$urandom_range":
                edits.append(Edit(token.start, token.end, f"{_SEED}_range"))
            elif token.text in ("$random", "$urandom") and (not ends or ends[0] is found[index + 2]):
                edits.append(Edit(token.start, ends[0].end if ends else token.end, f"{token.text}({_SEED})"))
    if not edits:
        return text
    tree = parse(text)
    first = span(find(tree.root, *DEFINITIONS)[0])[0]
    # The generator is linear, so seeds that are near each other would begin alike.
    declarations = render_line("hdl/templates/seeded.sv.j2", seed=_SEED, start=int(digest(seed)[:7], 16))
    return rewrite(text, [Edit(first, first, declarations), *edits])
