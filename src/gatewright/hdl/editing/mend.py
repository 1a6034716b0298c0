"""Mechanical answers to a compiler's complaints. Each is a guess, kept only if the complaint goes away."""

from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from pyslang.ast import ScriptSession
from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from gatewright.hdl.editing.scope import ASSIGNMENTS, token_span, without_directives
from gatewright.hdl.editing.splice import indent_at, removal
from gatewright.hdl.interface import Interface
from gatewright.hdl.lex import Token, line_of, tokens, words
from gatewright.hdl.rewrite import Edit
from gatewright.hdl.syntax import Node, find, parse, span, tokens_of

_PASTED = {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\u00a0": " ", "\u2013": "-", "\u2212": "-"}
_PASTED |= {"\uff1b": ";", "\uff0c": ",", "\uff08": "(", "\uff09": ")", "\u200b": ""}
_KEYWORDS = (
    *("module", "endmodule", "input", "output", "wire", "reg", "logic", "assign", "always", "always_ff", "always_comb"),
    *("posedge", "negedge", "begin", "end", "else", "case", "endcase", "default", "parameter", "localparam", "integer"),
)
_MISTAKEN = {"}": "end", "{": "begin", "<=": "=", ",": ";", ";": ",", "end": "endcase", "elseif": "else if"}
_MISTAKEN |= {"elsif": "else if", "elif": "else if", "genvar": "integer"}
_CLOSERS = {"begin": "end", "case": "endcase", "casez": "endcase", "casex": "endcase", "module": "endmodule"}
_CLOSERS |= {"generate": "endgenerate", "function": "endfunction"}


class Mend(NamedTuple):
    reason: str
    edits: Sequence[Edit]


class _Site(NamedTuple):
    """Where a compiler complains."""

    text: str
    root: Node
    token: Token

    def within(self, *kinds: object) -> Node | None:
        """The innermost node of these kinds around it."""
        around = [node for node in find(self.root, *kinds) if span(node)[0] <= self.token.start < span(node)[1]]
        return around[-1] if around else None

    def spelled(self, node: Node) -> str:
        return self.text[slice(*span(node))]


def syntax_errors(text: str) -> list[int]:
    """Their offsets, in order."""
    stray = [token.start for token in tokens(text) if token.kind is TokenKind.Unknown]
    return sorted(
        {*stray, *(each.location.offset for each in parse(without_directives(text)).diagnostics if each.isError())}
    )


def syntax_mends(text: str) -> Iterator[Mend]:
    """One token more, fewer or other, near the first error. The likeliest come first."""
    found, offset = tokens(text), syntax_errors(text)[0]
    stray = (at for token in found if token.kind is TokenKind.Unknown for at in range(token.start, token.end))
    if pasted := [Edit(at, at + 1, _PASTED[text[at]]) for at in stray if text[at] in _PASTED]:
        yield Mend("typographic characters become ASCII", pasted)
    yield from semantic_mends(text, "DeclarationsAtStart", line_of(text, offset), "")
    at = next((index for index, token in enumerate(found) if token.end > offset), len(found))
    near = [found[index] for index in (at, at - 1, at + 1, at - 2) if 0 <= index < len(found)]
    line = [token for token in found[max(0, at - 30) : at] if "\n" not in text[token.end : found[at - 1].start]]
    for token in (*near, *line):
        misspelt = token.kind is TokenKind.Identifier and get_close_matches(token.text, _KEYWORDS, 1, 0.7)
        if other := _MISTAKEN.get(token.text) or (misspelt and misspelt[0]):
            yield Mend(f"'{token.text}' becomes '{other}'", [Edit(token.start, token.end, other)])
    yield from _closers(text, found, offset)
    for token in found[max(0, at - 1) : at]:
        for word in (";", ")", ",", "]", "}", ":", " begin", " end"):
            yield Mend(f"add a missing '{word.strip()}'", [Edit(token.end, token.end, word)])
    for token in near:
        yield Mend(f"remove a stray '{token.text}'", [Edit(token.start, token.end, "")])
    for token in line:
        for word in ("(", "{"):
            yield Mend(f"add a missing '{word}'", [Edit(token.start, token.start, word)])
        if token.text == ":" and (
            last := [each for each in tokens(text[offset:].partition("\n")[0]) if each.text == ";"]
        ):
            end = offset + last[-1].end
            yield Mend(
                "wrap a case item in begin and end", [Edit(token.end, token.end, " begin"), Edit(end, end, " end")]
            )
    for token in (each for each in near if each.kind is TokenKind.IntegerLiteral or each.kind is TokenKind.Identifier):
        if text[: token.start].endswith("'b"):
            yield Mend("a don't-care is written x", [Edit(token.start, token.end, "x")])


def _closers(text: str, found: Sequence[Token], offset: int) -> Iterator[Mend]:
    """Indentation shows where a block was meant to close, and which `end` has no `begin`."""
    starts = [(token, indent) for token in found if (indent := indent_at(text, token.start)) is not None]
    for index, (first, indent) in reversed(list(enumerate(starts))):
        if first.start > offset:
            continue
        line = tokens(text[first.start :].partition("\n")[0])
        after = next((each for each, depth in starts[index + 1 :] if len(depth) <= len(indent)), None)
        opened = [_CLOSERS[token.text] for token in line if token.text in _CLOSERS]
        if opened == ["endmodule"] and "endmodule" not in words(text[first.start :]):
            yield Mend(
                "add a missing 'endmodule'", [Edit(len(text), len(text), "\n" * (text[-1] != "\n") + "endmodule\n")]
            )
        elif opened and after and (after.text, indent_at(text, after.start)) != (opened[-1], indent):
            at = text.rfind("\n", 0, after.start) + 1
            yield Mend(f"add a missing '{opened[-1]}'", [Edit(at, at, f"{indent}{opened[-1]}\n")])
        elif (
            not opened
            and after
            and after.text == "end"
            and indent_at(text, after.start) == indent
            and line[-1].text != ";"
        ):
            yield Mend(
                "add a missing 'begin'", [Edit(first.start + line[-1].end, first.start + line[-1].end, " begin")]
            )


def semantic_mends(text: str, rule: str, line: int, message: str) -> Iterator[Mend]:
    """For the parser's complaint of the kind `rule` about this line of `text`."""
    plain = without_directives(text)
    tree = parse(plain)
    on_line = [
        token for token in tokens(plain) if token.kind is not TokenKind.Unknown and line_of(text, token.start) == line
    ]
    quoted = message.split("'")[1:2] if rule in ("UndeclaredIdentifier", "TypoIdentifier") else []
    for token in on_line:
        if rule in _MENDS and (not quoted or token.name in quoted):
            yield from _MENDS[rule](_Site(text, tree.root, token))


def _as_variable(site: _Site) -> Iterator[Mend]:
    assignment, module = site.within(*ASSIGNMENTS), site.within(SyntaxKind.ModuleDeclaration)
    if not assignment or not module or site.token.start >= span(assignment.left)[1]:
        return
    keyword = "logic" if "logic" in words(site.text) else "reg"
    owners = [each.parent for each in find(module, SyntaxKind.Declarator) if each.name.valueText == site.token.name]
    for owner in owners[-1:]:
        ports = [each for each in find(module, SyntaxKind.ImplicitAnsiPort) if span(each)[0] <= span(owner)[0]]
        if owner.kind == SyntaxKind.ImplicitAnsiPort:  # it may take its direction from one before it
            owner = next((each for each in reversed(ports) if str(each.header).strip()), owner)
        spelt = tokens_of(without_directives(site.text), owner)
        if net := next((token for token in spelt if token.text == "wire"), None):
            yield Mend(f"declare '{site.token.name}' as {keyword}", [Edit(net.start, net.end, keyword)])
        elif spelt[0].text == "output":
            yield Mend(f"declare '{site.token.name}' as {keyword}", [Edit(spelt[0].end, spelt[0].end, f" {keyword}")])


def _undeclared(site: _Site) -> Iterator[Mend]:
    name, (start, end) = site.token.name, (site.token.start, site.token.end)
    if (module := site.within(SyntaxKind.ModuleDeclaration)) is None:
        return
    if site.within(SyntaxKind.NamedType):  # `asign y = a;` reads as a declaration
        for keyword in get_close_matches(name, _KEYWORDS, 1, 0.7):
            yield Mend(f"'{name}' becomes '{keyword}'", [Edit(start, end, keyword)])
    declarators = find(module, SyntaxKind.Declarator)
    declared = [each.name.valueText for each in declarators]
    assigned = [each for each in find(module, *ASSIGNMENTS) if site.spelled(each.left) == name]
    close = [each for each in declared if each.lower() == name.lower()] + get_close_matches(name, declared, 3)
    renames = [Mend(f"'{name}' becomes '{other}'", [Edit(start, end, other)]) for other in close]
    yield from renames if len(assigned) < 2 else ()
    if assigned and (
        first := next((each for each in module.members if not each.kind.name.endswith("Declaration")), None)
    ):
        read = {token.name for token in tokens(" ".join(site.spelled(each.right) for each in assigned))}
        alike = (each.parent for each in declarators if each.name.valueText in read)
        ranges = [site.spelled(size) for owner in alike for size in find(owner, SyntaxKind.VariableDimension)[:1]]
        counts = any(each.parent.kind == SyntaxKind.ForLoopStatement for each in assigned)
        net = "wire" if assigned[0].parent.kind == SyntaxKind.ContinuousAssign else "reg"
        at = span(first)[0]
        for kind in (
            ["integer"] if counts else dict.fromkeys([*(f"{net} {each}" for each in ranges), net, f"{net} [31:0]"])
        ):
            yield Mend(f"declare '{name}'", [Edit(at, at, f"{kind} {name};\n{indent_at(site.text, at) or ''}")])
    for enum in find(module, SyntaxKind.EnumType) if not assigned else ():
        at = span(find(enum, SyntaxKind.Declarator)[-1])[1]
        yield Mend(f"add '{name}' to its enum", [Edit(at, at, f", {name}")])
    yield from renames


def _wider_enum(site: _Site) -> Iterator[Mend]:
    if (enum := site.within(SyntaxKind.EnumType)) and enum.baseType:
        top = (len(find(enum, SyntaxKind.Declarator)) - 1).bit_length() - 1
        sizes = [Edit(*span(each), f"[{top}:0]") for each in find(enum.baseType, SyntaxKind.VariableDimension)]
        end = span(enum.baseType)[1]
        edits = sizes or [Edit(end, end, f" [{top}:0]")]
        yield Mend("widen the enum", [*edits, *_resized(enum, top + 1)])


def _enum_sizes(site: _Site) -> Iterator[Mend]:
    if (enum := site.within(SyntaxKind.EnumType)) and enum.baseType:
        top = [site.spelled(each.left) for each in find(enum.baseType, SyntaxKind.SimpleRangeSelect)] or ["0"]
        if top[0].isdecimal():
            yield Mend("size the enum's values as its type", _resized(enum, int(top[0]) + 1))


def _resized(enum: Node, width: int) -> list[Edit]:
    sized = (each.size for each in find(enum, SyntaxKind.IntegerVectorExpression) if each.size.rawText)
    return [Edit(*token_span(size), str(width)) for size in sized]


def _cast(site: _Site) -> Iterator[Mend]:
    if (node := site.within(*ASSIGNMENTS)) and span(node)[0] == site.token.start:
        start, end = span(node.right)
        for typedef in find(site.root, SyntaxKind.TypedefDeclaration):
            name = typedef.name.valueText
            yield Mend(f"cast to {name}", [Edit(start, start, f"{name}'("), Edit(end, end, ")")])


def _declare_first(site: _Site) -> Iterator[Mend]:
    node = site.within(SyntaxKind.DataDeclaration)
    if node and span(node)[0] == site.token.start and site.within(SyntaxKind.SequentialBlockStatement):
        at, (start, end) = span(node.parent.items[0])[0], span(node)
        named = find(node, SyntaxKind.Declarator)
        declaration = f"{site.spelled(node.type)} " + ", ".join(
            each.name.valueText + "".join(map(site.spelled, each.dimensions)) for each in named
        )
        kept = " ".join(f"{site.spelled(each)};" for each in named if each.initializer)
        moved = Edit(at, at, f"{declaration};\n{indent_at(site.text, at) or ''}")
        yield Mend(
            "declare at the start of the block",
            [moved, Edit(start, end, kept) if kept else removal(site.text, start, end)],
        )


def _without_select(site: _Site) -> Iterator[Mend]:
    if (node := site.within(SyntaxKind.ElementSelectExpression)) and span(node.select)[0] == site.token.start:
        yield Mend("an expression cannot have a select", [Edit(span(node.left)[1], span(node)[1], "")])


def _indexed_select(site: _Site) -> Iterator[Mend]:
    if (node := site.within(SyntaxKind.SimpleRangeSelect)) and span(node)[0] == site.token.start:
        spelt = tokens(f"({site.spelled(node.left)}) - ({site.spelled(node.right)}) + 1")
        if len({token.name for token in spelt if token.kind is TokenKind.Identifier}) == 1:
            width = ScriptSession().eval(" ".join("0" if t.kind is TokenKind.Identifier else t.text for t in spelt))
            yield Mend("a moving select takes +:", [Edit(*span(node), f"{site.spelled(node.right)} +: {width}")])


_MENDS: dict[str, Callable[[_Site], Iterator[Mend]]] = {
    "AssignToNet": _as_variable,
    "UndeclaredIdentifier": _undeclared,
    "TypoIdentifier": _undeclared,
    "EnumValueOverflow": _wider_enum,
    "EnumValueSizeMismatch": _enum_sizes,
    "NoImplicitConversion": _cast,
    "DeclarationsAtStart": _declare_first,
    "InvalidSelectExpression": _without_select,
    "ConstEvalNonConstVariable": _indexed_select,
}


def interface_mends(text: str, found: Interface, wanted: Interface) -> Iterator[Mend]:
    """A misspelt port, or one of the wrong width."""
    plain = without_directives(text)
    tree = parse(plain)
    have, want = ({port.name: port for port in side.ports} for side in (found, wanted))
    for module in find(tree.root, SyntaxKind.ModuleDeclaration):
        for name, port in have.items() if module.header.name.valueText == found.name else ():
            for other in get_close_matches(name, want.keys() - have.keys(), 1, 0) if name not in want else ():
                uses = (token for token in tokens_of(plain, module) if token.name == name)
                edits = [Edit(each.start, each.end, other) for each in uses if text[each.start - 1] != "."]
                yield Mend(f"port '{name}' becomes '{other}'", edits)
            if name in want and (width := want[name].width) != port.width:
                size, edits = f"[{width - 1}:0]" * (width > 1), []
                for node in (each for each in find(module, SyntaxKind.Declarator) if each.name.valueText == name):
                    old = [each for each in find(node.parent, SyntaxKind.VariableDimension) if span(each) < span(node)]
                    edits += [Edit(*span(old[0]), size) if old else Edit(span(node)[0], span(node)[0], f"{size} ")]
                yield Mend(f"port '{name}' gets width {width}", edits)


def renamed_top(text: str, old: str, new: str) -> Mend:
    return Mend(f"module '{old}' becomes '{new}'", [Edit(t.start, t.end, new) for t in tokens(text) if t.name == old])
