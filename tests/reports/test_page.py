import json
import os
import re
import shutil
import subprocess
from html import unescape
from html.parser import HTMLParser
from pathlib import Path

import pytest

import gatewright
from gatewright.core.errors import InputError
from gatewright.core.evidence import Result, Status

ROOT = Path(__file__).parents[2]
HOSTILE = "</style></title></code><script>document.title='x'</script><img src=//example.invalid onerror=\"x()\">{{7*7}}"
NAME = "<img src=x onerror=x()>&amp;.sv"
PORT = "</text><script>x()</script>"
GOOD = f"""module count (input clk, rst, \\{PORT} , output logic [3:0] q); // {HOSTILE}
  always_ff @(posedge clk)
    if (rst) q <= 0;
    else q <= q + 4'd1;
endmodule
"""
BAD = GOOD.replace("4'd1", "4'd2")
TESTBENCH = """module tb; reg clk = 0, rst = 1; wire [3:0] q; count dut (clk, rst, 1'b0, q); // private words
`include "limit.svh"
initial begin #1 clk = 1; #1 clk = 0; rst = 0; #1 clk = 1; #1 if (q !== `WANTED) $error("<script>x()</script>"); end
endmodule"""


class Page(HTMLParser):
    """It refuses any page that could run a script or fetch anything."""

    def __init__(self, html):
        super().__init__()
        self.html, self.sections, self.classes, self._ids, self._links = html, {"top": ""}, set(), {""}, set()
        self.feed(html)
        assert self._links <= self._ids and "url(" not in html and "private words" not in html

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        assert tag not in ("script", "img", "link", "iframe") and not any(each.startswith("on") for each in attrs)
        assert attrs.get("href", "#").startswith("#")
        self._links.add(attrs.get("href", "#")[1:])
        self._ids.add(attrs.get("id"))
        self.classes.update(attrs.get("class", "").split())
        if tag == "section":
            self.sections[attrs["id"]] = ""

    def handle_data(self, data):
        self.sections[next(reversed(self.sections))] += data


def drawn(result):
    return Page(Path(gatewright.report(result.run).report).read_text())


@pytest.fixture(autouse=True)
def files(write):
    for name, text in {NAME: BAD, "good.sv": GOOD, "tb.sv": TESTBENCH, "limit.svh": "`define WANTED 1"}.items():
        write(name, text)
    write("spec.md", f"`q` counts. {HOSTILE}")


def test_a_failed_check_is_traced_and_hostile_text_stays_text():
    page = drawn(gatewright.check(NAME, testbench="tb.sv"))
    assert "fail" in page.sections["top"] and "Rests on testbench" in page.sections["top"]
    assert "<script>x()</script>" in page.sections["evidence"]
    assert "mismatch" in page.classes and f"{NAME}:4" in page.sections["suspects"]
    assert HOSTILE in page.sections["source"] and "suspect 1" in page.sections["source"]
    assert gatewright.report().report.endswith("/report.html")  # the same page again, so no second file


def test_a_named_test_that_fails_is_named_and_traced():
    page = drawn(gatewright.check(NAME, testbench="tb.sv", test=["smoke", "again"]))
    assert "smoke" in page.sections["evidence"] and "mismatch" in page.classes


def test_a_failure_that_no_longer_happens_is_not_traced(write):
    result = gatewright.check(NAME, testbench="tb.sv")
    write("limit.svh", "`define WANTED 2")
    page = drawn(result)
    assert "fail" in page.sections["top"] and not {"waveform", "suspects"} & page.sections.keys()


def test_a_difference_is_drawn_with_the_value_that_it_should_have():
    page = drawn(gatewright.trace(NAME, reference="good.sv"))
    assert PORT in page.sections["waveform"]
    last_values = re.findall(r'<g class="(wrong|expected)">.*?>([^<>]+)</text>\s*</g>', page.html, re.DOTALL)
    assert last_values == [("wrong", "2"), ("expected", "1")] * 2


def test_build_links_to_a_page_with_its_versions_and_cost(cli):
    example = ROOT / "examples/crc16"
    model = f"replay:{example}/replies.jsonl"
    done = cli("build", example / "spec.md", "--testbench", example / "testbench.sv", "--model", model)
    [path] = re.findall(r"^report +(.*)", done.stdout, re.MULTILINE)
    page = Page(Path(path).read_text())
    assert "repair 1.1" in page.sections["versions"] and {"add", "del"} <= page.classes
    assert "16'h8408" in page.sections["source"] and "a recording" in page.sections["cost"]
    assert cli("report").stdout == f"{path}\n"


def test_a_revision_shows_how_the_behaviour_changed(write):
    write("reply.md", f"```verilog\n{GOOD}```")
    result = gatewright.build("spec.md", old=NAME, reference="good.sv", model="command:cat reply.md")
    change = Page(Path(result.report).read_text()).sections["change"]
    assert "q + 4'd2" in change and "q + 4'd1" in change and "was\n" in change


def test_a_repair_shows_its_change():
    page = drawn(gatewright.fix(NAME, reference="good.sv", model="none"))
    assert "Rests on proof" in page.sections["top"] and NAME in page.sections["change"]
    assert "Before the change" in page.sections["waveform"] and "No request" in page.sections["cost"]


def test_survivors_stand_beside_their_lines_with_a_waveform():
    result = gatewright.grade("good.sv", testbench="tb.sv", mutants=12)
    page = drawn(result)
    assert page.sections["source"].count("survived") == len(result.survivors) > 0
    assert page.sections["survivors"].count("should be\n") >= len(result.survivors)


def test_a_choice_shows_its_clusters_and_questions(write):
    result = gatewright.pick([NAME, "good.sv", write("broken.sv", HOSTILE)], "spec.md", model="none")
    page = drawn(result)
    assert f"{result.chosen} · chosen" in page.sections["clusters"] and "broken.sv" in page.sections["results"]
    assert NAME in page.sections["open-questions"] and HOSTILE in page.sections["contract"]


def test_an_optimisation_is_plotted_beside_its_change(write):
    product = "module m (input [2:0] a, b, c, input s, output [5:0] y);\n  assign y = {};\nendmodule\n"
    write("reply.md", f"```verilog\n{product.format('a * (s ? b : c)')}```")
    result = gatewright.optimize(
        write("m.sv", product.format("s ? a * b : a * c")), model="command:cat reply.md", rounds=1
    )
    page = drawn(result)
    assert f"after: area {result.after.area:g}, delay" in page.sections["area-and-delay"]
    assert "after the change" in page.sections["source"] and "a * (s ? b : c)" in page.sections["source"]


class Novel(Result, frozen=True, kw_only=True):
    before: str = "not a point"
    rows: tuple[dict[str, object], ...] = ({HOSTILE: HOSTILE, "share": 0.25},)


def test_any_run_has_a_page_even_one_that_did_not_finish(run):
    assert "unfinished" in Page(Path(gatewright.report().report).read_text()).sections["top"]
    page = drawn(run.finish(Novel(status=Status.UNKNOWN, summary=HOSTILE)))
    assert HOSTILE in page.sections["top"]
    assert all(text in page.sections["results"] for text in (HOSTILE, "0.25", "not a point"))


def test_a_run_that_is_not_there_or_a_place_that_cannot_be_written_is_refused(run):
    with pytest.raises(InputError, match="matches no runs"):
        gatewright.report("absent")
    with pytest.raises(InputError, match=r"good\.sv/page\.html"):
        gatewright.report(out="good.sv/page.html")


class Scored(Result, frozen=True, kw_only=True):
    score: float


@pytest.mark.parametrize(("score", "shown"), [(0.998, "99%"), (1, "100%")])
def test_a_score_is_never_rounded_up_to_all(run, score, shown):
    assert shown in drawn(run.finish(Scored(status=Status.PASS, summary="graded", score=score))).sections["top"]


def test_it_replaces_an_earlier_report_but_no_other_page(run, write):
    gatewright.report(out="page.html")
    run.finish(Novel(status=Status.UNKNOWN, summary="the later verdict"))
    assert "the later verdict" in Path(gatewright.report(out="page.html").report).read_text()
    with pytest.raises(InputError, match="is no report"):
        gatewright.report(out=write("index.html", "<h1>Mine</h1>"))
    assert Path("index.html").read_text() == "<h1>Mine</h1>"


MEASURE = """<script>document.body.dataset.seen = JSON.stringify({
  title: document.title, background: getComputedStyle(document.body).backgroundColor,
  spills: document.documentElement.scrollWidth > innerWidth, scripts: document.scripts.length + document.images.length,
  marks: [...document.querySelectorAll("rect.mismatch")].map(each => each.getBoundingClientRect().width > 10),
  clipped: [...document.querySelectorAll("svg text")].filter(each => each.getBBox().x < 0).length,
})</script>"""


@pytest.mark.parametrize(("scheme", "width", "background"), [(1, 1280, "246, 247, 249"), (0, 500, "14, 17, 22")])
def test_in_a_browser_it_fits_and_follows_the_colour_scheme(tmp_path, write, scheme, width, background):
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium or google-chrome on PATH")
    html = drawn(gatewright.equiv(NAME, "good.sv")).html
    write("page.html", re.sub('<meta http-equiv="Content-Security-Policy".*', "", html) + MEASURE)  # our second line
    quiet = ("gpu", "quic", "background-networking", "component-update", "sync")
    command = [browser, "--headless", "--no-first-run", *(f"--disable-{each}" for each in quiet), "--dump-dom"]
    command += [f"--user-data-dir={tmp_path / 'browser'}", f"--window-size={width},900"]
    command += [f"--blink-settings=preferredColorScheme={scheme}", *["--no-sandbox"] * (os.geteuid() == 0)]
    dom = subprocess.run([*command, (tmp_path / "page.html").as_uri()], capture_output=True, text=True, timeout=120)
    assert json.loads(unescape(re.search('data-seen="(.*?)"', dom.stdout)[1])) == {
        "title": "FAIL · equiv count · Gatewright",
        "background": f"rgb({background})",
        "spills": False,
        "scripts": 1,
        "marks": [True, True],
        "clipped": 0,
    }
