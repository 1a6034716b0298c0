"""Whole modules in an author's files: find them, exchange them, and see what a rewrite does beyond logic.

It goes by tokens, since the files are not preprocessed.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, takewhile

from pyslang.parsing import TokenKind

from gatewright.core.record import replace
from gatewright.core.source import Source
from gatewright.hdl.editing.splice import splice
from gatewright.hdl.lex import argument_ends, tokens, words
from gatewright.hdl.rewrite import Edit

_TESTS = ("`ifdef", "`ifndef", "`elsif")
_LASTING = ("`define", "`undef", "`include", "`pragma", "`line", "`timescale", "`default_nettype")  # past `endmodule`
_ASSERTIONS = ("assert", "assume", "cover")
_CHECKS = (*_ASSERTIONS, "$error", "$fatal", "$finish", "$stop", "$warning", "$info", "$display", "$write")
_SYSTEM_VERILOG = frozenset("logic bit int always_comb always_ff typedef enum unique '0 '1 ++ +=".split())  # noqa: SIM905
_HINTS = ("unique", "unique0", "priority")
_LINE = re.compile(r"(?:.*\\\r?\n)*.*")  # with its continuations
_PURE = frozenset(
    "$bits $clog2 $countones $high $left $low $onehot $onehot0 $right $signed $size $unsigned".split()  # noqa: SIM905
)
_PRAGMA = re.compile(
    r"(?://|/\*)\s*((?:synopsys|synthesis|pragma|cadence|xilinx|altera)\s+"
    r"(?:\w+_\w+|keep|preserve|noprune|maxfan|\w+style|attribute))\b"
)


def modules_in(text: str) -> dict[str, str]:
    """The text of each module that is declared just once."""
    return {name: text[start:end] for name, (start, end) in _spans(text).items()}


def with_modules(sources: Sequence[Source], modules: Mapping[str, str], home: str) -> tuple[Source, ...]:
    """Each of `modules` takes its namesake's place or, if it has none, follows the module `home`.

    A module that this leaves unused is taken out of a file that changed: tools would take it for another top.
    """
    old = {name: text for source in sources for name, text in modules_in(source.text).items()}
    new = old | dict(modules)
    unused = (used_by(old, home) | modules.keys()) - used_by(new, home) - used_by(new, *old.keys() - used_by(old, home))
    added = "".join(f"\n\n{text}" for name, text in modules.items() if name not in old and name not in unused)

    def edited(source: Source) -> Source:
        spans = _spans(source.text)
        if all(new[name] == old[name] for name in spans) and not (added and home in spans):
            return source
        edits = (
            Edit(_with_heading(source.text, start, spans), end, "")
            if name in unused
            else Edit(start, end, new[name] + added * (name == home))
            for name, (start, end) in spans.items()
        )
        return replace(source, text=splice(source.text, edits))

    return tuple(map(edited, sources))


def tested_macros(text: str) -> list[str]:
    return list(dict.fromkeys(macro.text for test, macro in pairwise(tokens(text)) if test.text in _TESTS))


def is_plain_verilog(source: Source) -> bool:
    """Whether tools that go by its name can read it with SystemVerilog off, as far as its words show."""
    return source.name.endswith(".v") and _SYSTEM_VERILOG.isdisjoint(words(source.text))


def constants_in(text: str) -> set[str]:
    """The names of its parameters."""
    found, declaring = set(), False
    for token, then in pairwise(tokens(text)):
        declaring = token.text in ("parameter", "localparam") or (declaring and token.text != ";")
        if declaring and then.text == "=":
            found.add(token.name)
    return found


def beyond_logic(old: str, new: str) -> Iterator[str]:
    """What a rewrite says to other tools, or no longer says, that no proof of its logic would cover."""
    for find in (_tests, _directives, _calls, _attributes, _pragmas, _promises):
        yield from (f"it adds {each}" for each in find(new) - find(old))
    for find in (_directives, _checks, _loads, _attributes, _pragmas, _outside_macros):
        yield from (f"it drops {each}" for each in find(old) - find(new) if not each.endswith("_case"))


def _spans(text: str) -> dict[str, tuple[int, int]]:
    found: list[tuple[str, int, int]] = []
    every, opened = tokens(text), None
    for index, token in enumerate(every):
        after = [each for each in every[index + 1 : index + 3] if each.text not in ("automatic", "static")]
        if token.text in ("module", "macromodule") and after:
            opened = opened or (after[0].name, token.start)
        elif token.text == "endmodule" and opened:
            labelled = [each.name for each in after] == [":", opened[0]]
            found.append((*opened, after[1].end if labelled else token.end))
            opened = None
    counts = Counter(name for name, *_ in found)
    return {name: (start, end) for name, start, end in found if counts[name] == 1}


def used_by(modules: Mapping[str, str], *tops: str) -> set[str]:
    """`tops`, and the modules below them."""
    found = [top for top in tops if top in modules]
    for name in found:  # grows as it goes down
        found += [each for each in modules if each not in found and each in words(modules[name])]
    return set(found)


def _with_heading(text: str, start: int, spans: Mapping[str, tuple[int, int]]) -> int:
    """Where the comments above a module begin, if nothing else parts it from the module before."""
    before = max((token.end for token in tokens(text) if token.end <= start), default=start)
    return before if any(before == end for _, end in spans.values()) else start


def _tests(text: str) -> Counter[str]:
    return Counter(f"{first.text} {then.text}" for first, then in pairwise(tokens(text)) if first.text in _TESTS)


def _directives(text: str) -> Counter[str]:
    lines = (line[0] for each in tokens(text) if each.text in _LASTING and (line := _LINE.match(text, each.start)))
    return Counter(" ".join(each.text for each in tokens(line)) for line in lines)


def _outside_macros(text: str) -> Counter[str]:
    """Those that get their values from a header or the command line, where another build may give others."""
    own = {f"`{name.text}" for first, name in pairwise(tokens(text)) if first.text == "`define"}
    used = (each.text for each in tokens(text) if each.text.startswith("`"))
    directives = (*_TESTS, *_LASTING, "`else", "`endif")
    return Counter({f"every use of {each}": 1 for each in used if each not in own and each not in directives})


def _promises(text: str) -> Counter[str]:
    """Other synthesisers build on these, but Yosys reads them only before a `case`, so no proof would test them."""
    return Counter(
        f"'{hint.text} if'" for hint, then in pairwise(tokens(text)) if hint.text in _HINTS and then.text == "if"
    )


def _checks(text: str) -> Counter[str]:
    """An assertion counts with its condition, since a weaker one would pass every proof."""
    every, found = tokens(text), Counter[str]()
    for at in (at for at, each in enumerate(every) if each.text in _CHECKS):
        call = at + any(each.text in ("property", "final") for each in every[at + 1 : at + 2])
        ends = argument_ends(every, call) if every[at].text in _ASSERTIONS else []
        condition = takewhile(ends[-1].__ne__, every[call + 2 :]) if ends else ()
        found[f"a check ({' '.join(each.text for each in (every[at], *condition))})"] += 1
    return found


def _loads(text: str) -> Counter[str]:
    """The file may hold other data tomorrow."""
    return Counter(f"a call of {each.text}" for each in tokens(text) if each.text.startswith("$readmem"))


def _calls(text: str) -> Counter[str]:
    calls = (each for each in tokens(text) if each.kind is TokenKind.SystemIdentifier)
    return Counter(f"a call of {each.text}" for each in calls if each.text not in _PURE)


def _pragmas(text: str) -> Counter[str]:
    return Counter(f"the pragma {' '.join(each.split())}" for each in _PRAGMA.findall(text))


def _attributes(text: str) -> Counter[str]:
    every = [each.text for each in tokens(text)]
    starts = (at for at in range(len(every) - 2) if every[at : at + 2] == ["(", "*"] and every[at + 2] != ")")
    return Counter(f"the attribute {''.join(every[at + 2 :]).partition('*)')[0]}" for at in starts)
