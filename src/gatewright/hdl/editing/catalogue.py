"""The catalogue of small edits: the slips that `grade` plants, `trace` tries and `fix` undoes."""

from collections.abc import Callable, Container, Iterable, Sequence

from pyslang.syntax import SyntaxKind

from gatewright.core.record import Record
from gatewright.hdl.editing.mistakes import RULES
from gatewright.hdl.editing.scope import Family, Proposal, Scope, without_directives
from gatewright.hdl.lex import line_of
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.hdl.syntax import find, parse

__all__ = ["Family", "Rule", "SmallEdit", "small_edits"]

Rule = Callable[[Scope], Iterable[Proposal]]


class SmallEdit(Record, frozen=True):
    """`before`, which stands at `start:end` and begins on `line`, becomes `after`, which has no line break."""

    family: Family
    module: str
    start: int
    end: int
    line: int
    before: str
    after: str

    @property
    def edit(self) -> Edit:
        return Edit(self.start, self.end, self.after)

    def apply(self, text: str) -> str:
        return rewrite(text, [self.edit])

    def diff(self, text: str) -> tuple[str, str]:
        """The whole lines that it touches, without and with it, each as one line."""
        head = text[text.rfind("\n", 0, self.start) + 1 : self.start]
        tail = text[self.end :].partition("\n")[0]
        before = " ".join(line.strip() for line in f"{head}{self.before}{tail}".split("\n"))
        return before, f"{head}{self.after}{tail}".strip()


def small_edits(text: str, lines: Container[int] | None = None, rules: Sequence[Rule] = RULES) -> list[SmallEdit]:
    """Every edit that `rules` offer, or those that touch `lines`, in source order. Some may not compile.

    `text` may be a file as its author saved it: comments and layout stay, and a macro counts as a name.
    """
    plain = without_directives(text)
    tree = parse(plain)
    found: dict[tuple[int, int, str], SmallEdit] = {}
    for module in find(tree.root, SyntaxKind.ModuleDeclaration):
        scope = Scope(text, plain, module)
        for family, (start, end), after in (proposal for rule in rules for proposal in rule(scope)):
            line, before = line_of(text, start), text[start:end]
            touched = range(line, line + before.count("\n") + 1)
            if before != after and (lines is None or any(each in lines for each in touched)):
                found.setdefault((start, end, after), SmallEdit(family, scope.name, start, end, line, before, after))
    return sorted(found.values(), key=lambda each: (each.start, each.end))
