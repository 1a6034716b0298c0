import io
import zipfile

import pytest
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

import gatewright
from gatewright.core.documents import read_spec
from gatewright.core.errors import InputError

ROWS = [("a", "b", "y"), ("0", "0", "0"), ("0", "1", "1"), ("1", "0", "1"), ("1", "1", "0")]
PICTURE = "q 500 0 0 700 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI Q"


def named(**entries):
    return DictionaryObject(
        {NameObject(f"/{k}"): NameObject(v) if isinstance(v, str) else v for k, v in entries.items()}
    )


def pdf(*pages, password=None):
    writer = PdfWriter()
    for drawing in pages:
        page, stream = writer.add_blank_page(600, 800), DecodedStreamObject()
        stream.set_data(drawing.encode())
        page[NameObject("/Resources")] = named(Font=named(F=named(Type="/Font", Subtype="/Type1", BaseFont="/Courier")))
        page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "owner")
    writer.write(file := io.BytesIO())
    return file.getvalue()


def drawn(rows):
    """Column by column, so that only the layout tells what a row is."""
    cells = ((x, y, row[x]) for x in range(len(rows[0])) for y, row in enumerate(rows))
    return "\n".join(f"BT /F 10 Tf {50 + 80 * x} {700 - 12 * y} Td ({text}) Tj ET" for x, y, text in cells)


def docx(body):
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", f"<w:document {space}><w:body>{body}</w:body></w:document>")
    return file.getvalue()


def cell(text, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:tc>"


def table(rows):
    return "<w:tbl>" + "".join(f"<w:tr>{''.join(row)}</w:tr>" for row in rows) + "</w:tbl>"


def test_a_pdf_keeps_the_rows_of_its_tables_and_its_unread_pictures_are_named(write, caplog):
    text = read_spec(write("spec.PDF", pdf(drawn(ROWS), PICTURE, "", password=""))).text
    assert [tuple(line.split()) for line in text.splitlines()] == ROWS
    assert "not shown its pictures, on page 2" in caplog.text


def test_a_word_file_keeps_powers_and_merged_cells(write):
    power = '<w:r><w:t>a &lt; 2</w:t></w:r><w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>N</w:t></w:r>'
    rows = [
        [cell("op"), cell("a|b", '<w:gridSpan w:val="2"/>')],
        [cell("add", '<w:vMerge w:val="restart"/>'), cell("0"), cell("1")],
        [cell("", "<w:vMerge/>"), cell("2"), cell("3")],
    ]
    assert read_spec(write("spec.docx", docx(f"<w:p>{power}</w:p>{table(rows)}"))).text == (
        "a < 2^(N)\n\n| op | a\\|b | a\\|b |\n| --- | --- | --- |\n| add | 0 | 1 |\n| add | 2 | 3 |\n"
    )


def test_a_word_file_keeps_its_fields_and_late_rows_and_strikes_out_withdrawn_text(write):
    field = '<w:fldSimple w:instr="DOCPROPERTY Depth"><w:r><w:t>16</w:t></w:r></w:fldSimple>'
    withdrawn = "".join(f"<w:p><w:r><w:rPr><w:{x}/></w:rPr><w:t>8</w:t></w:r></w:p>" for x in ("dstrike", "vanish"))
    rows = [map(cell, ("name", "bit 1", "bit 0")), ['<w:trPr><w:gridBefore w:val="2"/></w:trPr>', cell("GO")]]
    assert read_spec(write("spec.docx", docx(f"<w:p>{field}</w:p>{withdrawn}{table(rows)}"))).text == (
        "16\n\n~~8~~\n\n~~8~~\n\n| name | bit 1 | bit 0 |\n| --- | --- | --- |\n|  |  | GO |\n"
    )


@pytest.mark.parametrize(
    "content", [pdf(drawn(ROWS)), docx(table([map(cell, row) for row in ROWS]))], ids=["pdf", "word"]
)
def test_the_table_of_a_document_decides_a_pick(write, content):
    design = "module gate(input a, b, output y); assign y = a {} b; endmodule"
    files = [write(f"{name}.sv", design.format(sign)) for name, sign in (("or1", "|"), ("or2", "||"), ("xor", "^"))]
    assert gatewright.pick(files, spec=write("spec", content), model="none").chosen == "xor.sv"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("scan.pdf", pdf(drawn(ROWS), PICTURE, PICTURE), "as if scanned"),
        ("locked.pdf", pdf(drawn(ROWS), password="secret"), "needs a password"),
        ("long.pdf", pdf(*[""] * 301), "at most 300 pages"),
        ("cut.pdf", pdf(drawn(ROWS))[:300], "not a readable PDF file"),
        ("text.docx", b"Just text.", "not a readable Word file"),
        ("cut.docx", docx("<w:p>"), "not a readable Word file"),
        ("empty.docx", docx(""), "has no text"),
        ("old.doc", bytes.fromhex("d0cf11e0a1b11ae1"), "save it as a plain .docx"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_document_is_refused_with_its_cause(write, name, content, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_spec(write(name, content))
