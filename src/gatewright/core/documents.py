"""A specification as text, also from a PDF or a Word file, with its tables."""

import io
import logging
import textwrap
import unicodedata
from json import detect_encoding
from pathlib import Path
from typing import TYPE_CHECKING

from gatewright.core.errors import InputError
from gatewright.core.source import Source, StrPath, read_bytes, source_of

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

log = logging.getLogger(__name__)

MOST_PAGES, MOST_UNPACKED = 300, 128 << 20

_OLD_OFFICE = bytes.fromhex("d0cf11e0")  # also a .docx with a password
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_MOST_SPANNED = 64  # columns
_READ_AS = {"fldSimple": "smartTag", "dstrike": "strike", "vanish": "strike"}  # elements of a Word file
_MARKS = {"sup": "^({})", "sub": "_({})", "s": "~~{}~~", "br": "\n", "img": "[picture]", "p": "{}\n\n"}
_MARKS |= {f"h{level}": f"{'#' * level} {{}}\n\n" for level in range(1, 7)}


def read_spec(path: StrPath, encoding: str | None = None) -> Source:
    """The kind of file is told by its content, and failing that by its name."""
    content, suffix = read_bytes(path), Path(path).suffix.lower()
    if content.startswith(_OLD_OFFICE):
        raise InputError(f"{path}: this is an old Word file, or one with a password; save it as a plain .docx")
    if content.startswith(b"%PDF-") or suffix == ".pdf":
        kind, read = "PDF", _from_pdf
    elif content.startswith(b"PK\3\4") or suffix == ".docx":
        kind, read = "Word", _from_word
    else:
        return prose_of(path, content, encoding)
    try:
        text, unread = read(io.BytesIO(content))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Exception as error:  # on a damaged file these readers raise nearly anything
        raise InputError(f"{path}: this is not a readable {kind} file ({textwrap.shorten(str(error), 120)})") from None
    if unread:
        log.warning("%s: the model is not shown its %s", path, unread)
    return Source(str(path), text.encode(errors="replace").decode().strip("\n") + "\n", str(Path(path).resolve()))


def prose_of(path: StrPath, content: bytes, code_page: str | None) -> Source:
    """Each character matters to a model, and a guess at a code page would change some unseen."""
    unicode = detect_encoding(content)
    # The setting serves many files, of which some are Unicode. ISO 2022 alone looks like ASCII.
    for encoding in [code_page] if code_page and content.isascii() and unicode == "utf-8" else [unicode, code_page]:
        try:
            content.decode(encoding or unicode)
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
        except (LookupError, ValueError):
            raise InputError(f"spec_encoding: {encoding!r} is not a known encoding") from None
        else:
            return source_of(path, content, encoding=encoding)
    advice = "save it as UTF-8, or give its code page, as GATEWRIGHT_SPEC_ENCODING=cp1252 does"
    raise InputError(f"{path}:{line}: this is not {code_page or 'UTF-8'}; {advice}")


def _from_pdf(file: io.BytesIO) -> tuple[str, str]:
    """Layout mode keeps a table's columns."""
    import pypdf

    logging.getLogger("pypdf").addHandler(logging.NullHandler())
    reader = pypdf.PdfReader(file)
    if reader.is_encrypted and not reader.decrypt(""):
        raise InputError("the PDF needs a password; save a copy without one")
    if len(reader.pages) > MOST_PAGES:
        raise InputError(f"a specification may have at most {MOST_PAGES} pages; extract those that matter")
    pages = [
        page.extract_text(extraction_mode="layout", layout_mode_strip_rotated=False).rstrip() or page.extract_text()
        if page.get_contents() is not None
        else ""
        for page in reader.pages
    ]
    pictured = [number for number, page in enumerate(reader.pages, 1) if len(page.images)]
    scans = [number for number in pictured if len(pages[number - 1].split()) < 10]  # a scanner may stamp a few words
    if not "".join(pages).strip() or len(scans) * 2 > len(pages):
        raise InputError("the PDF has no text on most pages, as if scanned; run OCR on it, or give the text")
    lines = (line.rstrip() for page in pages for line in (*textwrap.dedent(page).split("\n"), ""))
    unread = f"pictures, on page {', '.join(map(str, pictured))}" if pictured else ""
    return "\n".join(lines).translate(_LIGATURES), unread


def _from_word(file: io.BytesIO) -> tuple[str, str]:
    from xml.etree.ElementTree import fromstring
    from zipfile import ZipFile

    import mammoth

    with ZipFile(file) as given, ZipFile(plain := io.BytesIO(), "w") as copy:
        if sum(each.file_size for each in given.infolist()) > MOST_UNPACKED:
            raise InputError(f"it unpacks to more than the limit of {MOST_UNPACKED >> 20} MiB")
        for name in dict.fromkeys(given.namelist()):
            is_text = name.startswith("word/") and name.endswith(".xml")
            copy.writestr(name, _for_mammoth(given.read(name)) if is_text else given.read(name))
    converted = mammoth.convert_to_html(plain, convert_image=mammoth.images.img_element(lambda image: {}))
    root = fromstring(f"<body>{converted.value}</body>")
    if not "".join(root.itertext()).strip():
        raise InputError("the Word file has no text; if it holds a scan, run OCR on it")
    unread = ["pictures"] * (root.find(".//img") is not None)
    unread += ["equations"] * any("oMath" in each.message for each in converted.messages)
    return _markdown(root), " and ".join(unread)


def _for_mammoth(part: bytes) -> bytes:
    """It would drop a field's text, show withdrawn text as current, and shift a row that starts late to the left."""
    from xml.etree.ElementTree import Element, fromstring, tostring

    root = fromstring(part)
    for node in list(root.iter()):
        space, brace, tag = node.tag.rpartition("}")
        node.tag = space + brace + _READ_AS.get(tag, tag)
        for late in node.findall("{*}trPr/{*}gridBefore") if tag == "tr" else ():
            node[:0] = [Element(f"{space}}}tc")] * min(int(late.get(f"{space}}}val", 0)), _MOST_SPANNED)
    return bytes(tostring(root, encoding="utf-8"))


def _markdown(node: "Element") -> str:
    if node.tag == "table":
        return _table(node)
    if node.tag in ("ol", "ul"):
        items = (textwrap.indent(_markdown(item).strip(), "   ").lstrip() for item in node)
        return "".join(f"\n{f'{n}.' if node.tag == 'ol' else '-'} {item}" for n, item in enumerate(items, 1)) + "\n\n"
    inner = (node.text or "") + "".join(_markdown(child) + (child.tail or "") for child in node)
    return _MARKS.get(node.tag, "{}").format(inner)


def _table(table: "Element") -> str:
    """A merged cell is repeated in each place that it covers."""
    rows = [row for part in (table, *table.findall("thead"), *table.findall("tbody")) for row in part.findall("tr")]
    grid: list[dict[int, str]] = [{} for _ in rows]
    for number, row in enumerate(rows):
        for cell in row:
            first = next(column for column in range(len(grid[number]) + 1) if column not in grid[number])
            columns = range(first, first + min(int(cell.get("colspan", 1)), _MOST_SPANNED))
            for covered in grid[number : number + int(cell.get("rowspan", 1))]:
                covered |= dict.fromkeys(columns, " ".join(_markdown(cell).split()).replace("|", "\\|"))
    width = max((column + 1 for row in grid for column in row), default=0)
    lines = [[row.get(column, "") for column in range(width)] for row in grid]
    return "".join(f"| {' | '.join(line)} |\n" for line in (*lines[:1], ["---"] * width, *lines[1:])) + "\n"
