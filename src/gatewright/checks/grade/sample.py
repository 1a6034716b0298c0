"""Choose the mutants of a design, and name each in a way that outlasts edits to the rest of it."""

from collections import Counter
from collections.abc import Collection
from itertools import chain, zip_longest

from pyslang.syntax import SyntaxKind

from gatewright.core.record import Record, digest
from gatewright.core.walk import reachable
from gatewright.hdl.editing.catalogue import Family, SmallEdit, small_edits
from gatewright.hdl.lex import tokens
from gatewright.hdl.syntax import find, parse


class Name(Record, frozen=True):
    """The `nth` line of `module` that reads `before` becomes `after`. Spacing does not count."""

    module: str
    before: str
    after: str
    nth: int = 1

    @property
    def id(self) -> str:
        return digest(self.module, _spelling(self.before), _spelling(self.after), self.nth)[:8]


class Mutant(Record, frozen=True):
    edit: SmallEdit
    name: Name


def catalogue(design: str, tops: Collection[str], seed: int) -> list[Mutant]:
    """Every mutant of the modules at and below `tops`. Families take turns, so that any first part is stratified."""
    modules, lines = modules_below(design, tops), set()
    repeats: Counter[str] = Counter()
    families: dict[Family, list[Mutant]] = {family: [] for family in Family}
    for edit in small_edits(design):
        name = Name(edit.module, *edit.diff(design))
        if edit.module in modules and (edit.line, first := name.id) not in lines:
            lines.add((edit.line, first))
            repeats[first] += 1
            families[edit.family].append(Mutant(edit, Name(name.module, name.before, name.after, repeats[first])))
    shuffled = (sorted(each, key=lambda mutant: digest(seed, mutant.name.id)) for each in families.values())
    return [mutant for mutant in chain.from_iterable(zip_longest(*shuffled)) if mutant]


def modules_below(design: str, tops: Collection[str]) -> frozenset[str]:
    tree = parse(design)
    children = {
        module.header.name.valueText: {node.type.valueText for node in find(module, SyntaxKind.HierarchyInstantiation)}
        for module in find(tree.root, SyntaxKind.ModuleDeclaration)
    }
    return frozenset(reachable(tops, lambda name: children.get(name, ())))


def _spelling(line: str) -> list[str]:
    return [token.text for token in tokens(line)]
