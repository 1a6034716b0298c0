"""Libraries (`-v`, `-y`): files from which only the modules that something instantiates are taken."""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from pyslang.syntax import SyntaxKind

from gatewright.core.contract import Libraries
from gatewright.core.record import replace
from gatewright.core.source import Source, read_source
from gatewright.hdl.lex import tokens
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.hdl.syntax import DEFINITIONS, find, name_token, names_in, parse, span

_DECLARING = frozenset({"module", "macromodule", "primitive", "interface"})


def files_for(modules: Iterable[str], libraries: Libraries, never: Collection[Path]) -> list[Source]:
    """For each module, the first library file that offers it. In a folder, that is the file with its name."""

    def offering(module: str) -> Source | None:
        for library in map(Path, libraries.paths):
            named = (library / f"{module}{extension}" for extension in libraries.extensions if "/" not in module)
            for path in filter(Path.is_file, named if library.is_dir() else [library]):
                if path.resolve() not in never and module in declared_in((found := read_source(path)).text):
                    return _with_own_globals(found)
        return None

    return list(dict.fromkeys(filter(None, map(offering, modules))))


def _with_own_globals(library: Source) -> Source:
    """Xilinx's cells read `glbl.GSR` from a second top module. A design has only one, so each cell gets a copy."""
    edits, reads = list[Edit](), False
    for token, after in pairwise(tokens(library.text) if "glbl" in library.text else ()):
        reads |= (token.text, after.text) == ("glbl", ".")
        if after.text == "endmodule" and reads:
            edits, reads = [*edits, Edit(after.start, after.start, " glbl glbl (); ")], False
    return replace(library, text=rewrite(library.text, edits))


def without_unused(text: str, first_line: int, elsewhere: Collection[str]) -> str:
    """The libraries begin at `first_line`. What is declared above it, or `elsewhere`, stands in for theirs."""
    tree, start = parse(text), len("\n".join(text.split("\n")[: first_line - 1]))
    definitions = [node for node in find(tree.root, *DEFINITIONS) if node.kind != SyntaxKind.PackageDeclaration]
    first = {name_token(node).valueText: node for node in reversed(definitions)}
    interfaces = {name for name, node in first.items() if node.kind == SyntaxKind.InterfaceDeclaration}
    used = {span(node): node for node in definitions if span(node)[0] < start}
    queue = list(used.values())
    for node in queue:  # grows as modules are met
        named = {each.type.valueText for each in find(node, SyntaxKind.HierarchyInstantiation)}
        for name in (named | (interfaces & names_in(text, node))).intersection(first).difference(elsewhere):
            if span(first[name]) not in used:
                queue.append(used.setdefault(span(first[name]), first[name]))
    return rewrite(text, (Edit(*span(node), "") for node in definitions if span(node) not in used))


def with_packages_first(sources: Sequence[Source]) -> list[Source]:
    """`rtl/*.sv` is in the alphabet's order, but a compiler must meet a package before its first use."""
    if len(sources) < 2 or not any("package" in each.text for each in sources):
        return list(sources)
    homes = {name: each for each in reversed(sources) for name in declared_in(each.text, frozenset({"package"}))}
    ordered: dict[Source, None] = {}

    def place(source: Source, waiting: tuple[Source, ...]) -> None:
        if source not in ordered and source not in waiting:
            for name, after in pairwise(tokens(source.text)):
                if after.text == "::" and name.name in homes:
                    place(homes[name.name], (*waiting, source))
            ordered[source] = None

    for source in sources:
        place(source, ())
    return list(ordered)


@lru_cache(maxsize=256)
def declared_in(text: str, keywords: frozenset[str] = _DECLARING) -> frozenset[str]:
    found = [token for token in tokens(text) if token.text not in ("automatic", "static")]
    return frozenset(name.name for keyword, name in pairwise(found) if keyword.text in keywords)
