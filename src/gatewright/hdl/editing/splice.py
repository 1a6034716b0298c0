"""Edit a file that will go back to its author: comments, layout, encoding and line ends stay."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from json import detect_encoding
from os.path import commonprefix

from gatewright.hdl.lex import tokens
from gatewright.hdl.rewrite import Edit

_FOREIGN_WORD = re.compile(r"(?a)(?<!\w)\w*[^\0-\x7f][\w\x80-\U0010ffff]*")
_BYTE_ORDERS = {b"\xff\xfe": "-le", b"\xfe\xff": "-be", b"\0\0": "-be"}
_BYTE_ORDER_MARK = "\ufeff".encode()


def splice(text: str, edits: Iterable[Edit]) -> str:
    """Unlike `rewrite`, this lets lines come and go. The edits must not overlap."""
    pieces, done = [], 0
    for start, end, new in sorted(edits):
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])


def difference(old: str, new: str) -> Edit:
    """The one shortest edit that turns `old` into `new`."""
    start = len(commonprefix([old, new]))  # noqa: RUF071 (these are no paths)
    tail = len(commonprefix([old[start:][::-1], new[start:][::-1]]))  # noqa: RUF071
    return Edit(start, len(old) - tail, new[start : len(new) - tail])


def indent_at(text: str, offset: int) -> str | None:
    """None unless `offset` opens its line."""
    head = text[text.rfind("\n", 0, offset) + 1 : offset]
    return None if head.strip() else head


def tidily(text: str, edit: Edit) -> str:
    """Make the edit, keeping the comments in the span that it replaces, and the layout of what it leaves there."""
    start, end, new = edit
    earlier = [token.text for token in tokens(text[:start])[-1:]]
    if new == ";" and earlier in ([";"], ["begin"], ["end"]):  # a statement of a block needs no stand-in
        new = ""
    old, before = text[start:end], tokens(text[start:end])
    if "\n" not in new and before:
        spelling, wanted = [each.text for each in before], [each.text for each in tokens(new)]
        first = next((at for at in range(len(before)) if wanted and spelling[at : at + len(wanted)] == wanted), None)
        kept = range(0) if first is None else range(first, first + len(wanted))
        gaps = [old[a.end : b.start] for a, b in pairwise(before)]
        comments = [(at, gap) for at, gap in enumerate(gaps) if gap.strip() and at not in kept[:-1]]
        new = old[before[kept[0]].start : before[kept[-1]].end] if kept else new
        if ("//" not in new and "/*" not in new) or kept:
            new = "".join([*(gap.lstrip() for at, gap in comments if at < kept.start), new])
            new += "".join(gap for at, gap in comments if at >= kept.start)
    return splice(text, [Edit(start, end, new) if new else removal(text, start, end)])


def removal(text: str, start: int, end: int) -> Edit:
    """It takes the line too, if nothing else is on it."""
    indent, rest = indent_at(text, start), text[end:].partition("\n")[0]
    return (
        Edit(start, end, "") if indent is None or rest.strip() else Edit(start - len(indent), end + len(rest) + 1, "")
    )


def as_saved(original: bytes, old: str, new: str) -> bytes:
    """`new` as the author's editor would have saved it, where `old` is how `original` was read."""
    if not (kind := detect_encoding(original)).startswith("utf-8"):
        wide = kind + _BYTE_ORDERS.get(original[:2], "") * (not kind.endswith("e"))
        return as_saved(original.decode(wide, "replace").encode(), old, new).decode().encode(wide)
    mark = _BYTE_ORDER_MARK if original.startswith(_BYTE_ORDER_MARK) else b""
    saved, lines = original.removeprefix(mark).splitlines(keepends=True), new.split("\n")
    saved += [b""] * (old.count("\n") + 1 - len(saved))
    endings = [line[len(line.rstrip(b"\r\n")) :] for line in saved]
    foreign = [each for each in saved if not each.isascii()]
    is_legacy = any(each.decode(errors="replace").encode() != each for each in foreign)
    bodies, ends = list[bytes](), list[bytes]()
    for tag, i, j, k, m in SequenceMatcher(None, old.split("\n"), lines, autojunk=False).get_opcodes():
        if tag == "equal":
            bodies += [line.rstrip(b"\r\n") for line in saved[i:j]]
            ends += endings[i:j]
            continue
        bodies += (_respelt(line, foreign) if is_legacy else line.encode() for line in lines[k:m])
        ends += [endings[min(i, len(saved) - 1)]] * (m - k)
    ends = [*(end or endings[0] or b"\n" for end in ends[:-1]), b""]
    return mark + b"".join(body + end for body, end in zip(bodies, ends, strict=True))


def _respelt(line: str, saved: Sequence[bytes]) -> bytes:
    """For a file in an unknown code page: each word gets its bytes from the most alike of the `saved` lines.

    A letter that is new has no known bytes. In a string it is a value, and stays as it was checked.
    """
    wanted = set(_FOREIGN_WORD.findall(line))
    known = []
    for each in saved if wanted else ():
        read, exact = (each.decode(errors=errors) for errors in ("replace", "surrogateescape"))
        words = list(zip(_FOREIGN_WORD.findall(read), _FOREIGN_WORD.findall(exact), strict=True))
        if shared := wanted.intersection(word for word, _ in words):
            known.append((len(shared), SequenceMatcher(None, line, read).quick_ratio(), words))
    left = [pair for *_, words in sorted(known, key=lambda each: each[:2], reverse=True) for pair in words]

    def spelt(word: re.Match[str]) -> str:
        if pair := next((each for each in left if each[0] == word[0]), None):
            left.append(left.pop(left.index(pair)))  # two words of a line may have been read alike
            return str(pair[1])
        return word[0] if '"' in line else word[0].encode("ascii", "replace").decode()

    return _FOREIGN_WORD.sub(spelt, line).encode(errors="surrogateescape")
