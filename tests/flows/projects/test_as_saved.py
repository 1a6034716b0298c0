"""Files as people save them give the result of clean ones."""

from pathlib import Path

import pytest

import gatewright
from gatewright.core.documents import read_spec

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
        ("utf-16", "Zähler ≥ 3\n"),
        ("gbk", "计数器在时钟上升沿加一。复位 rst 高电平有效。\n"),
        ("cp932", "カウンタはクロックの立ち上がりで増加します。rst は同期リセット。\n"),
        ("cp1251", "Счётчик увеличивается по фронту clk.\n"),
    ],
)
def test_a_specification_keeps_each_character(write, encoding, text):
    assert read_spec(write("spec.txt", text.encode(encoding))).text == text
