"""Statements added to a testbench, and the bits in which they note what happened."""

from pathlib import Path
from typing import NamedTuple

from pyslang.syntax import SyntaxKind

from gatewright.hdl.syntax import Node, ancestors, parse

# Probes are variables whose names begin with this. Each run swaps it for a prefix that its design cannot guess.
PROBE = "gatewright_probe"


class Probe(NamedTuple):
    statement: Node
    before: str
    after: str = ""


class Notes:
    """Hands out numbered bits, which the harness declares, and prints when the run ends. Number 0 is always set."""

    def __init__(self) -> None:
        self.count = 1
        self.probes: list[Probe] = []

    def new(self) -> int:
        self.count += 1
        return self.count - 1

    def set(self, number: int, statement: Node, like: int = 0) -> None:
        """Just before `statement` runs, give it the value of the note `like`."""
        value = f"{PROBE}_note{like}" if like else "1"
        self.probes.append(Probe(statement, f"{PROBE}_note{number} = {value};"))

    def on(self, statement: Node, *tests: str) -> list[int]:
        """A note for each test, set once it and those before it hold. With the last set, they cost nothing more."""
        if is_closed(statement):
            return [0] * len(tests)
        numbers, code = [self.new() for _ in tests], ""
        for number, test in reversed(list(zip(numbers, tests, strict=True))):
            code = f"{PROBE}_note{number} = 1; {code}"
            code = f"if ({test}) begin {code} end" if test else code
        self.probes.append(Probe(statement, f"if (!{PROBE}_note{numbers[-1]}) begin {code} end"))
        return numbers


def mark(name: str) -> str:
    """For where no variable can be set, or where its place in the output matters."""
    return f'$display("{PROBE} {name}");'


def is_closed(statement: Node) -> bool:
    """Whether it can set no variable of ours: a package sees none, and a function's value may have to be constant."""
    return any(
        up.kind in (SyntaxKind.PackageDeclaration, SyntaxKind.ImmediateAssertionMember)
        or (up.kind == SyntaxKind.FunctionDeclaration and up.prototype.returnType.kind != SyntaxKind.VoidType)
        for up in ancestors(statement)
    )


def place_of(text: str, node: Node) -> str:
    lines, at = parse(text).sourceManager, node.sourceRange.start
    return f"{Path(lines.getFileName(at)).name}:{lines.getLineNumber(at)}"
