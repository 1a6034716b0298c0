"""Group designs into families, so that no near copy of a held-out design is trained on."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from gatewright.core.record import Record, digest
from gatewright.hdl.lex import tokens

HELD_OUT = 0.2

_SHINGLE = 5
_KIN, _COPY = 0.5, 0.8  # the share of their shingles that two texts have in common
_FEW_SHINGLES = 8  # a shorter text resembles too much
_GENERIC = frozenset({"top", "module", "topmodule", "dut", "design", "spec", "prob", "problem", "task", "test"})

Shingles = frozenset[tuple[str, ...]]


class Member(Record, frozen=True):
    name: str
    spec: str = ""
    design: str = ""  # a correct one


def families(members: Sequence[Member]) -> dict[str, str]:
    """Each member's family, by name. Kin have the same first word in their names, or much of their text in common."""
    family = {member.name: _stem(member.name) for member in members}
    groups = {stem: {stem} for stem in family.values()}
    for first, second, _ in _alike(members, _KIN):
        merged = groups[family[members[first].name]] | groups[family[members[second].name]]
        groups |= dict.fromkeys(merged, merged)
    return {name: min(groups[stem]) for name, stem in family.items()}


def is_held_out(family: str, share: float = HELD_OUT, seed: int = 0) -> bool:
    """It depends on no other family, so a family keeps its side as the data grows."""
    return int(digest(family, seed)[:8], 16) < share * 16**8


def copies(members: Sequence[Member], others: Sequence[Member] | None = None) -> list[tuple[str, str, float]]:
    """The near copies among `members`, or between them and `others`, with how alike each pair is."""
    every = [*members, *(others or ())]
    pairs = (pair for pair in _alike(every, _COPY) if others is None or pair[0] < len(members) <= pair[1])
    return [(every[first].name, every[second].name, round(share, 2)) for first, second, share in pairs]


def _stem(name: str) -> str:
    words = (word.lower() for word in re.findall(r"[^\W\d_]+", name))
    return next((word for word in words if word not in _GENERIC), name)


def _alike(members: Sequence[Member], least: float) -> list[tuple[int, int, float]]:
    specs = [_shingles(re.findall(r"\w+", each.spec.lower())) for each in members]
    designs = [_shingles(_logic(each.design)) for each in members]
    best: dict[tuple[int, int], float] = {}
    for pair, share in (*_overlaps(specs), *_overlaps(designs)):
        if share >= least:
            best[pair] = max(share, best.get(pair, 0))
    return [(*pair, share) for pair, share in sorted(best.items())]


def _logic(design: str) -> list[str]:
    """Without the first module's header: its name differs between suites, and its ports are like many others."""
    words = [token.text for token in tokens(design)]
    return words[words.index(";") + 1 :] if ";" in words else words


def _shingles(words: Sequence[str]) -> Shingles:
    found = frozenset(zip(*(words[start:] for start in range(_SHINGLE)), strict=False))
    return found if len(found) >= _FEW_SHINGLES else frozenset([tuple(words)] if words else ())


def _overlaps(texts: Sequence[Shingles]) -> Iterator[tuple[tuple[int, int], float]]:
    """Jaccard's index, for the pairs that share anything. What a large part of the texts says is boilerplate."""
    holders: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for index, text in enumerate(texts):
        for shingle in text:
            holders[shingle].append(index)
    most = max(20, min(len(texts) // 5, 200))
    telling = [each for each in holders.values() if len(each) <= most]
    sizes = Counter(index for each in telling for index in each)
    for (first, second), shared in Counter(pair for each in telling for pair in combinations(each, 2)).items():
        yield (first, second), shared / (sizes[first] + sizes[second] - shared)
