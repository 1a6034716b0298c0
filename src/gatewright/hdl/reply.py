"""Take the design out of a reply, as models really write them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from gatewright.hdl.lex import tokens

_FENCE = re.compile(r"(?:```+|^~~~+)(?:[ \t]*([\w+#-]*)[^\n`;]*\n)?(.*?)(```+|^~~~+|\Z)", re.DOTALL | re.MULTILINE)
_THOUGHTS = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*", re.DOTALL)
_OTHER_LANGUAGES = frozenset(["c", "cpp", "c++", "python", "bash", "sh", "shell", "tcl", "json", "diff", "vhdl"])

_UNIT_ENDS = {"module": "endmodule", "package": "endpackage", "interface": "endinterface", "primitive": "endprimitive"}
_CONDITIONALS = frozenset(["`ifdef", "`ifndef", "`elsif", "`else", "`endif"])
_DIRECTIVES = _CONDITIONALS | {"`define", "`undef", "`include", "`timescale", "`default_nettype", "`resetall"}
_OUTER_ITEMS = _DIRECTIVES | {"typedef", "import", "parameter", "localparam", "function", "task"}
_INNER_ITEMS = _OUTER_ITEMS | {
    *("assign", "always", "always_comb", "always_ff", "always_latch", "initial", "generate", "genvar"),
    *("wire", "reg", "logic", "bit", "int", "integer", "enum", "struct"),
}
_ITEM_ENDS = frozenset([";", "end", "endcase", "endgenerate", "endfunction", "endtask"])


class _Word(NamedTuple):
    text: str
    start: int
    end: int
    opens_line: bool


@dataclass
class _Piece:
    """A module or package or, if it has no name, the declarations, directives and comments between two."""

    text: str
    name: str | None = None
    kind: str = ""
    whole: bool = True
    words: set[str] = field(default_factory=set)


def extract_design(reply: str, top: str | None, header: str | None) -> str | None:
    """The module `top` with all that it needs, or None if the reply holds no finished design.

    A body alone is put under `header`. Of several versions the last is taken; a testbench is left out.
    Nothing is preprocessed, so a reply cannot make this read a file.
    """
    if _is_plain_module(reply, top):
        return reply
    top = top or next((piece.name for piece in _pieces(header or "", closed=True) if piece.kind == "module"), None)
    answer = _answer(reply)
    fences = [fence for fence in _FENCE.finditer(answer) if (fence[1] or "").lower() not in _OTHER_LANGUAGES]
    fenced = [(fence[2], bool(fence[3])) for fence in fences]
    for texts in (fenced, [(_FENCE.sub("\n", answer), False)]):
        blocks = [list(_pieces(text, closed)) for text, closed in texts]
        names = {piece.name for block in blocks for piece in block if piece.name}
        if header and top not in names:
            bodies = [body for text, _ in texts if (body := _under_header(text, header))]
            # A body that does not end its module may be an aside, so it counts only if there is nothing else.
            modules = [module for module, ended in bodies if ended] or [module for module, _ in bodies if not names]
            blocks += [list(_pieces(module, closed=False)) for module in modules[-1:]]
        if any(piece.name for block in blocks for piece in block):
            return _assemble(blocks, top)
    return None


def fenced_code(reply: str) -> list[str]:
    """The finished blocks of a reply, in any language."""
    return [fence[2] for fence in _FENCE.finditer(_answer(reply)) if fence[3]]


def _answer(reply: str) -> str:
    return _THOUGHTS.sub("", reply.replace("\r\n", "\n").replace("\0", " "))


def _is_plain_module(reply: str, top: str | None) -> bool:
    text = reply.strip()
    return (
        text.startswith((f"module {top} ", f"module {top}(") if top else "module ")
        and text.endswith("endmodule")
        and text.count("endmodule") == 1
        and "```" not in text
    )


def _assemble(blocks: list[list[_Piece]], top: str | None) -> str | None:
    pieces = [piece for block in blocks for piece in block]
    latest = {piece.name: piece for piece in sorted(pieces, key=lambda piece: piece.whole) if piece.name}
    root = latest.get(top or "") or _root(list(latest.values()))
    if root is None or not root.whole:
        return None
    home = next(block for block in blocks if any(piece is root for piece in block))
    latest |= {piece.name: piece for piece in home if piece.name and piece.whole}
    conditional = any(piece.words & _CONDITIONALS for piece in home if not piece.name)

    def belongs(piece: _Piece) -> bool:
        if not piece.name:
            return True
        uses_root = piece.name != root.name and root.name in piece.words and piece.name not in root.words
        return piece.whole and not uses_root and (conditional or latest[piece.name] is piece)

    kept = [piece for piece in home if belongs(piece)]
    own = len(kept)
    for piece in kept:  # grows as helpers from other blocks are met
        kept += [latest[name] for name in sorted(piece.words & latest.keys() - {other.name for other in kept})]
    borrowed = [piece for piece in kept[own:] if piece.whole and root.name not in piece.words]
    if not all(piece.whole for piece in kept[own:]):
        return None
    borrowed.sort(key=lambda piece: piece.kind != "package")
    return "".join([*(f"{piece.text}\n\n" for piece in borrowed), *(piece.text for piece in kept[:own])]).strip() + "\n"


def _root(units: list[_Piece]) -> _Piece | None:
    """The last module with ports that no other such module uses."""
    modules = [unit for unit in units if unit.kind == "module" and unit.words & {"input", "output", "inout"}]
    roots = [unit for unit in modules if not any(unit.name in other.words for other in modules if other is not unit)]
    return roots[-1] if roots else None


def _pieces(text: str, closed: bool) -> Iterator[_Piece]:
    """`closed` says that the writer ended this text on purpose, so a missing `endmodule` was only forgotten."""
    words = _words(text)
    starts = [index for index in range(len(words)) if _opens_unit(words, index)]
    done = 0
    for start, limit in zip(starts, [*starts[1:], len(words)], strict=False):
        yield _between(text, words, done, start)
        kind, name = words[start].text, words[start + 1].text
        end = next((index for index in range(start, limit) if words[index].text == _UNIT_ENDS[kind]), None)
        done = limit if end is None else end + 1
        if [word.text for word in words[done : done + 2]] == [":", name]:
            done += 2
        unit = text[words[start].start : words[done - 1].end]
        forgotten = end is None and closed and limit == len(words) and _is_finished(words[start:done])
        unit += f"\n{_UNIT_ENDS[kind]}" if forgotten else ""
        yield _Piece(unit, name, kind, end is not None or forgotten, {word.text for word in words[start:done]})
    if starts:
        yield _between(text, words, done, len(words))


def _opens_unit(words: list[_Word], index: int) -> bool:
    """Prose says "module" too, but not at the start of a line and before a name and a bracket."""
    word = words[index]
    return (
        word.text in _UNIT_ENDS
        and index + 2 < len(words)
        and (word.opens_line or words[index - 1].text in (";", ":", ")", "]", ">", *_UNIT_ENDS.values()))
        and words[index + 1].text.replace("$", "_").isidentifier()
        and words[index + 2].text in ("(", "#", ";", "import")
    )


def _between(text: str, words: list[_Word], start: int, stop: int) -> _Piece:
    """The code among `words[start:stop]`, without the prose around it."""
    left = words[start - 1].end if start else 0
    right = words[stop].start if stop < len(words) else len(text)
    inside = words[start:stop]
    if not inside:
        return _Piece(text[left:right])
    first = next((word for word in inside if word.opens_line and word.text in _OUTER_ITEMS), None)
    last = next((word for word in reversed(inside) if word.text in _ITEM_ENDS | _DIRECTIVES), None)
    if first is None or last is None or last.start < first.start:
        return _Piece("\n\n")
    after = next((word.start for word in inside if word.start > last.start and _ends_code(text, word)), right)
    code = text[left if first is inside[0] else first.start : after]
    return _Piece(f"\n{code}\n", words={word.text for word in inside if first.start <= word.start < after})


def _ends_code(text: str, word: _Word) -> bool:
    return word.opens_line and not text[: word.start].rstrip().endswith("\\")


def _under_header(text: str, header: str) -> tuple[str, bool] | None:
    """If `text` is a module's body: the whole module, and whether the text ended it itself."""
    words = _words(text)
    stop = next((i for i, word in enumerate(words) if word.text == "endmodule" or _opens_unit(words, i)), len(words))
    ended = stop < len(words) and words[stop].text == "endmodule" and words[stop - 1].text in _ITEM_ENDS | {"`endif"}
    body = words[:stop]
    start = _first_code_line(body)
    if start is None or not (ended or (start == 0 and stop == len(words) and _is_finished(body))):
        return None
    code = text[body[start].start if start else 0 :].strip("\n")
    last = tokens(header)[-1:]
    opening = (header[: last[0].start] if last and last[0].text == "endmodule" else header).rstrip()
    return f"{opening}\n{code}\n" + ("" if ended else "endmodule\n"), ended


def _first_code_line(words: list[_Word]) -> int | None:
    """The first line that opens or ends as no sentence does."""
    starts = [index for index, word in enumerate(words) if word.opens_line]
    for start, stop in zip(starts, [*starts[1:], len(words)], strict=False):
        if words[start].text in _INNER_ITEMS or words[stop - 1].text in (";", "(", "begin"):
            return start
    return None


def _is_finished(words: list[_Word]) -> bool:
    texts = [word.text for word in words]
    return texts[-1] in _ITEM_ENDS and texts.count("begin") == texts.count("end")


def _words(text: str) -> list[_Word]:
    words, end = [], -1
    for token in tokens(text):
        words.append(_Word(token.text, token.start, token.end, end < 0 or "\n" in text[end : token.start]))
        end = token.end
    return words
