"""Files as people save them give the result of clean ones."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import gatewright
from gatewright.core.contract import Contract
from gatewright.core.errors import InputError
from gatewright.core.settings import load_settings
from gatewright.core.source import Source, read_source
from gatewright.flows.attempts import deliver_patch
from gatewright.flows.codebase.terms import read_codebase
from gatewright.flows.request import read_request

SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "cp1252": lambda text: text.encode("cp1252", "replace"),
    "utf-16-le": lambda text: f"\ufeff{text}".replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
}
DESIGN = """\
// Müller's table, ±1
`include "width.vh"
module rom(input a, output [`W-1:0] y);
  reg [`W-1:0] m [0:1];
  initial $readmemh("table.hex", m);
  assign y = m[a] - 1; // 5 µs
endmodule
"""
TESTBENCH = """\
module tb; // Prüfung
  reg a = 0; wire [7:0] y; rom r(a, y);
  initial begin #1 if (y !== 8'h11) $error("ä"); a = 1; #1 if (y !== 8'h23) $error("ö"); end
endmodule
"""


@pytest.mark.parametrize("form", SAVED)
def test_a_project_is_read_and_its_repair_is_saved_in_the_same_form(write, form):
    saved, folder = SAVED[form], "mein Entwurf" if form == "cp1252" else "設計 größe"
    write(f"{folder}/rom.v", saved(DESIGN)), write(f"{folder}/width.vh", saved("`define W 8 // Größe\n"))
    write(f"{folder}/table.hex", saved("10\n22\n")), write("tb.v", saved(TESTBENCH))
    write("all.f", saved(f"// Übersicht\n{folder}/rom.v\n"))
    write("gatewright.toml", saved('# Übersicht\nfile_lists = "all.f"\ntestbench = "tb.v"\nmodel = "none"\n'))
    fixed = gatewright.fix()
    assert Path(fixed.design).read_bytes() == saved(DESIGN.replace("- 1", "+ 1"))


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Count up × 2 when en is 1.\n"),  # noqa: RUF001
        ("cp1252", "It settles within ±5 µs, as “done” shows.\n"),
        ("cp1250", "Licznik zwiększa się, gdy wejście ma wartość 1.\n"),
        ("gbk", "Valid when count ≥ 3 and count ≤ 7.\n"),
        ("gbk", "计数器在时钟上升沿加一。复位 rst 高电平有效。\n"),
        ("cp932", "カウンタはクロックの立ち上がりで増加します。rst は同期リセット。\n"),
        ("cp1251", "Счётчик увеличивается по фронту clk.\n"),
    ],
)
def test_a_specification_keeps_each_character_or_is_refused(write, encoding, text):
    def read(saved, **options):
        return read_request(options, spec=write("spec.txt", f"Title\n{text}".encode(saved))).contract.spec.text

    assert read("utf-16") == read("utf-8-sig") == read(encoding, spec_encoding=encoding) == f"Title\n{text}"
    with pytest.raises(InputError, match=r"spec\.txt:2: this is not UTF-8"):
        read(encoding)
    with pytest.raises(InputError, match="not a known encoding"):
        read(encoding, spec_encoding="hex")


def test_two_characters_that_cannot_be_read_are_not_proved_equal(write):
    def design(name, sign):
        return write(
            name, f'module m(output [7:0] y); initial $display("ä");\nassign y = "{sign}"; endmodule'.encode("cp1252")
        )

    assert gatewright.equiv(design("a.v", "o"), design("b.v", "o")).status == "pass"
    with pytest.raises(InputError, match=r"[ab]\.v:2: this string is not UTF-8"):
        gatewright.equiv(design("a.v", "°"), design("b.v", "µ"))


def test_shift_jis_serves_in_comments_and_is_named_where_it_breaks_a_string(write):
    design = write(
        "m.v", "`define W 8 // 可能\n`define Y 1\nmodule m(output y); // 表\nassign y = `Y; endmodule".encode("cp932")
    )
    testbench = 'module tb; wire y; m m(y); initial #1 if (y !== 1) $error("{}"); initial $display("値"); endmodule'
    assert gatewright.check(design, testbench=write("tb.v", testbench.format("y").encode("cp932"))).status == "pass"
    with pytest.raises(InputError, match=r"tb\.v:1: the file is not UTF-8"):
        gatewright.check(design, testbench=write("tb.v", testbench.format("機能").encode("cp932")))


def test_a_repair_keeps_shift_jis_comments_that_end_in_a_backslash_s_byte(write):
    text = "`define W 8 // 可能\r\nmodule m(input [`W-1:0] a, output [7:0] y);\r\nassign y = a + 1; // 表\r\nendmodule"
    right = write("right.v", text.encode())
    fixed = gatewright.fix(write("m.v", text.replace("a + 1", "a - 1").encode("cp932")), reference=right, model="none")
    assert Path(fixed.design).read_bytes() == text.encode("cp932")


def test_a_code_page_is_not_forced_on_a_file_that_is_unicode(write):
    request = read_request({"spec_encoding": "cp1252"}, spec=write("spec.md", "Within ±5 µs.\n"))
    assert request.contract.spec.text == "Within ±5 µs.\n"


def test_a_style_guide_and_a_skill_are_read_in_the_code_page_or_named(write):
    write("gatewright-skills/de/SKILL.md", "---\nname: de\ndescription: Zähler\n---\nBreite ± 1\n".encode("cp1252"))
    style, settings = write("style.txt", "± 1".encode("cp1252")), load_settings({"spec_encoding": "cp1252"})
    assert read_codebase(Contract(), (), style, None, settings)[1].style == "± 1"
    assert gatewright.skills.show("de", spec_encoding="cp1252").skill.description == "Zähler"
    with pytest.raises(InputError, match=r"de is skipped: gatewright-skills/de/SKILL\.md:3: this is not UTF-8"):
        gatewright.skills.show("de")


def test_a_specification_may_come_through_a_pipe():
    reading, writing = os.pipe()
    os.write(writing, b"Add one."), os.close(writing)
    assert read_request({}, spec=f"/dev/fd/{reading}").contract.spec.text == "Add one."
    os.close(reading)


@pytest.mark.skipif(not shutil.which("patch"), reason="needs patch")
@pytest.mark.parametrize("form", ["crlf", "bom", "cp1252"])
def test_the_diff_turns_the_users_file_into_the_delivered_one(write, run, form):
    text = "module m(input a, output y); // größer\nassign y = a; endmodule"
    old = read_source(write("my rtl/m.v", SAVED[form](text)))
    deliver_patch(run, "m.diff", [old], [Source(old.name, old.text.replace("= a", "= ~a"))])
    subprocess.run(["patch", "-p0", "--batch", "-i", run.out / "m.diff"], check=True)
    assert Path(old.name).read_bytes() == SAVED[form](text.replace("= a", "= ~a"))


def test_a_linked_source_includes_what_is_beside_the_link(write):
    write("store/m.v", '`include "y.vh"\nmodule m(output y); assign y = `Y; endmodule')
    write("store/y.vh", "`define Y 0"), write("work/y.vh", "`define Y 1")
    Path("work/m.v").symlink_to("../store/m.v")
    testbench = write("tb.v", "module tb; wire y; m m(y); initial #1 if (y !== 1) $error; endmodule")
    assert gatewright.check("work/m.v", testbench=testbench).status == "pass"


@pytest.mark.parametrize("where", ["files", "out", "defines"])
def test_a_name_that_is_not_utf_8_is_refused(write, where):
    name, text = os.fsdecode(b"gr\xf6sse"), "module m(output y); assign y = 1; endmodule"
    odd = {"files": write(f"{name}.v", text), "out": name, "defines": [f"A={name}"]}
    with pytest.raises(InputError, match=r"gr\\xf6sse.*must be UTF-8"):
        gatewright.check(**{"files": write("m.v", text), "reference": write("r.v", text), where: odd[where]})


def test_joined_files_and_empty_placeholders_are_read(write):
    write("inc/y.vh", "`define Y 1")
    joined = write("m.v", '\ufeff`include "inc\\y.vh"\r\n\ufeffmodule m(output y); assign y = `Y; endmodule\r\n\x1a')
    testbench = write("tb.v", "module tb; wire y; m m(y); initial #1 if (y !== 1) $error; endmodule")
    assert gatewright.check([write("todo.v", ""), joined], testbench=testbench).status == "pass"


def test_a_folder_of_existing_modules_leaves_out_hidden_files(write):
    write("rtl/m.v", "module m; endmodule"), write("rtl/._m.v", b"\0\5\26\7")
    _, codebase = read_codebase(Contract(), "rtl", None, None, load_settings({}))
    assert [each.name for each in codebase.existing] == ["rtl/m.v"]
