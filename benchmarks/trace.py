"""Measure `trace`: how high it ranks a faulty line, what it can read, and what it costs.

python benchmarks/trace.py tasks ../shared/tasks
python benchmarks/trace.py mutants ../shared/data/rtllm
python benchmarks/trace.py cirfix RTL_REPAIR
python benchmarks/trace.py references ../shared/data/verilog-eval-v2/dataset_spec-to-rtl
python benchmarks/trace.py waves ../shared/data/verilog-eval-v2/dataset_spec-to-rtl
python benchmarks/trace.py picorv32 PICORV32
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import cirfix

import gatewright
from gatewright.checks.checker import Checker
from gatewright.checks.trace.design import Design, scopes_of
from gatewright.checks.trace.events import Place, joined
from gatewright.checks.trace.history import History
from gatewright.checks.trace.observe import moments_before
from gatewright.checks.trace.wave import Wave
from gatewright.core.contract import Candidate
from gatewright.core.errors import GatewrightError
from gatewright.core.run import start_run
from gatewright.flows.assess import Assessor
from gatewright.flows.request import read_request
from gatewright.hdl.editing.catalogue import Family, small_edits
from gatewright.hdl.elaborate import Elaboration
from gatewright.hdl.interface import interface
from gatewright.hdl.lex import line_of, tokens
from gatewright.hdl.syntax import outline, rename_modules


class Bug(NamedTuple):
    name: str
    files: list[Path]
    faulty: Path
    lines: set[int]
    oracles: dict[str, dict]  # the arguments for each way to trace it
    one_line: bool = True


def changed_lines(right, wrong):
    """The lines of `wrong` whose tokens differ, and whether that is one line. A deletion is at both its neighbours."""
    good, bad = _logic(right), _logic(wrong)
    matcher = SequenceMatcher(None, [each.text for each in good], [each.text for each in bad], autojunk=False)
    lines, places = set(), set()
    for kind, _, _, start, end in matcher.get_opcodes():
        if kind != "equal":
            found = {line_of(wrong, each.start) for each in bad[start:end] or bad[max(start - 1, 0) : start + 1]}
            lines |= found
            places |= found if end > start else {max(found)}
    return lines, len(places) == 1


def _logic(text):
    """Without the delays, debugging prints and directives, in which some faulty files also differ."""
    found, lines = tokens(text), text.split("\n")
    delays = {place + each for place, token in enumerate(found) if token.text == "#" for each in (0, 1)}
    prints = {number for number, line in enumerate(lines, 1) if re.search(r"\$display|if *\(debug|^`", line)}
    return [each for place, each in enumerate(found) if place not in delays and line_of(text, each.start) not in prints]


def all_ways(testbench, reference, **more):
    ways = {"reference": {"reference": reference}, "testbench": {"testbench": testbench}}
    ways["both"] = ways["reference"] | ways["testbench"]
    return {name: each | more for name, each in ways.items()}


def task_bugs(folder, _, wanted):
    for bug in sorted(each for each in folder.glob("*/bug*.sv") if re.search(wanted, str(each))):
        reference = bug.with_name("reference.sv")
        lines, _ = changed_lines(reference.read_text(), bug.read_text())
        yield Bug(
            f"{bug.parent.name}/{bug.stem}", [bug], bug, lines, all_ways(bug.with_name("testbench.sv"), reference)
        )


def mutant_bugs(folder, work, pattern, seed):
    """One seeded edit of each RTLLM design. A dropped statement leaves no line to find, so there are none of those."""
    for reference in sorted(folder.rglob("verified_*.v")):
        text, testbench = reference.read_text(errors="replace").replace("\r", ""), reference.with_name("testbench.v")
        wanted, roots = outline(testbench.read_text(errors="replace")).undefined, outline(text).roots
        if len(wanted) != 1 or len(roots) != 1 or not re.search(pattern, wanted[0]):
            continue
        text = rename_modules(text, {roots[0]: wanted[0]})
        edits = [each for each in small_edits(text) if each.family is not Family.DROPPED and each.after != ";"]
        right, wrong = work / f"{wanted[0]}.v", work / f"{wanted[0]}_bug.v"
        right.write_text(text)
        if _status(right, testbench) != "pass":
            continue
        for edit in random.Random(f"{seed} {wanted[0]}").sample(edits, min(len(edits), 4)):
            wrong.write_text(edit.apply(text))
            if "\n" not in edit.before and _status(wrong, testbench) == "mismatch":
                yield Bug(f"{wanted[0]}:{edit.line}", [wrong], wrong, {edit.line}, all_ways(testbench, right))
                break


def _status(design, testbench):
    request = read_request({"testbench": testbench, "tool_timeout": 30}, design)
    try:
        with start_run("trace", request.settings) as run:
            found = Assessor(Checker(run), request.contract, request.design).decide(Candidate(request.design))
    except GatewrightError:
        return None
    return found.evidence[0].cause or found.status


def cirfix_bugs(folder, work, wanted):
    for bug in cirfix.bugs(folder, work, wanted):
        right = bug.reference[bug.design.index(bug.faulty)]
        lines, one = changed_lines(right.read_text(errors="replace"), bug.faulty.read_text(errors="replace"))
        ways = all_ways(bug.testbench, bug.reference, top=bug.top)
        ways["testbench"]["testbench"] = [*bug.testbench, bug.checker]
        yield Bug(bug.name, bug.design, bug.faulty, lines, ways, one)


def ranking(bugs, options):
    ranks = defaultdict(list)
    for bug in bugs:
        cells = []
        for way in options.ways.split(","):
            started, note = _cpu(), ""
            try:
                found = gatewright.trace(bug.files, jobs=1, **bug.oracles[way])
                places = [(Path(each.file), each.line) for each in found.suspects]
                note = "" if places else f" [{found.status}: {found.text[:50]} {found.summary[:70]}]"
            except GatewrightError as error:
                places, note = [], f" [{str(error)[:120]}]"
            rank = next((n for n, (file, line) in enumerate(places, 1) if file == bug.faulty and line in bug.lines), 99)
            ranks[way].append((rank, bug.one_line, _cpu() - started))
            cells.append(f"{way} {rank if rank < 99 else '-':>2} ({_cpu() - started:.1f} s){note}")
        print(f"{bug.name:<48}{'' if bug.one_line else '*'} {'  '.join(cells)}", flush=True)
    for way, found in ranks.items():
        for title, part in {"one-line": [e for e in found if e[1]], "all": found}.items():
            first, three = (sum(rank <= most for rank, _, _ in part) for most in (1, 3))
            median = sorted(seconds for _, _, seconds in part)[len(part) // 2] if part else 0
            print(f"{way}, {title}: of {len(part)}, {first} first, {three} in the top three; median {median:.1f} CPU s")


def references(folder, work):
    """Trace each output of each reference, and count the replayed values that differ from the simulator's."""
    traced = compared = differing = 0
    problems = sorted(folder.glob("*_ref.sv"))
    for problem in problems:
        design, text = work / "design.sv", problem.read_text().replace("RefModule", "TopModule")
        design.write_text(text)
        ports = interface(text, "TopModule").ports
        inputs = [each for each in ports if each.direction == "input"]
        lines = ["module tb;", *(f"wire [{e.width - 1}:0] {e.name};" for e in ports if e not in inputs)]
        lines += [f"logic [{each.width - 1}:0] {each.name} = 0;" for each in inputs]
        lines += ["TopModule dut(.*);", "initial begin $dumpvars(0, dut); for (int i = 0; i < 80; i++) begin"]
        for each in inputs:
            drawn = "i < 4 || $random % 16 == 0" if re.fullmatch("a?(reset|rst)", each.name) else None
            drawn = drawn or f"{{{', '.join(['$random'] * (each.width // 32 + 1))}}}"
            lines.append("clk = i;" if each.name == "clk" else f"{each.name} <= {drawn};")
        (work / "tb.sv").write_text("\n".join([*lines, "#5; end end endmodule\n"]))
        _simulate(work, design, work / "tb.sv")
        asked = (each.name for each in ports if each not in inputs)
        answered = all(gatewright.trace(design, wave=work / "dump.vcd", signal=name).suspects for name in asked)
        count, wrong = _disagreements(text, Wave(work / "dump.vcd"))
        traced, compared, differing = traced + answered, compared + count, differing + wrong
        if wrong or not answered:
            print(f"{problem.name}: {'traced' if answered else 'NOT TRACED'}, {wrong} of {count} values differ")
    print(f"{traced} of {len(problems)} traced; {differing} of {compared} replayed values differ")


def _disagreements(text, wave):
    whole = Elaboration(text, ["TopModule"])
    design = Design(whole, whole.instances[0], text, wave, scopes_of(whole.instances[0], wave)[0])
    history, results = History(design), []
    for moment in list(moments_before(design, 399))[:20]:
        for variable in (each for each in design.writers if each.track):
            pieces = history.last_writes(Place(variable, 0, variable.width), moment, -1)[0]
            results += [joined(pieces, variable.track.at(moment)) != variable.track.at(moment)] if pieces else []
    return len(results), sum(results)


def waves(folder, work):
    """A faulty Prob141 with every signal dumped, repeated until the file has the size."""
    reference, testbench = (next(folder.glob(f"Prob141*_{kind}.sv")) for kind in ("ref", "test"))
    design, dumping = work / "design.sv", work / "tb.sv"
    design.write_text(reference.read_text().replace("RefModule", "TopModule").replace("enable[6]) pm", "enable[5]) pm"))
    dumping.write_text(re.sub(r"\$dumpvars\(.*", "$dumpvars(0, tb);", testbench.read_text()))
    _simulate(work, design, dumping, reference)
    for megabytes in (75, 1000):
        _repeat(work / "wave.vcd", work / "long.vcd", megabytes * 10**6)
        size = (work / "long.vcd").stat().st_size // 10**6
        wave = [design, "--wave", work / "long.vcd"]
        print(f"{size} MB, --signal pm:", _measure(*wave, "--scope", "tb.top_module1", "--signal", "pm", "--depth", 4))
        both = [*wave, "--testbench", testbench, "--reference", reference]
        print(f"{size} MB, first wrong output, with the verdict's simulation:", _measure(*both))
        print(f"{size} MB, first wrong output, verdict in the ledger:", _measure(*both))


def _repeat(source, target, size):
    """A line at a time: a child's peak of memory would include this process's."""
    with source.open("rb") as short, target.open("wb") as long:
        for line in short:
            long.write(line)
            if line.startswith(b"$enddefinitions"):
                break
        body, offset, tick = short.tell(), 0, 0
        while True:
            for line in short:
                if line[:1] != b"#":
                    long.write(line)
                elif long.tell() > size:
                    return
                else:
                    long.write(b"#%d\n" % (tick := offset + int(line[1:])))
            short.seek(body)
            offset = tick + 5


PROGRAM = """
module tb;
  reg clk = 1, resetn = 0, mem_ready = 0;
  always #5 clk = ~clk;
  wire trap, mem_valid; wire [31:0] mem_addr, mem_wdata; wire [3:0] mem_wstrb; reg [31:0] mem_rdata, stored = 0;
  picorv32 uut (.clk, .resetn, .trap, .mem_valid, .mem_ready, .mem_addr, .mem_wdata, .mem_wstrb, .mem_rdata);
  reg [31:0] memory [0:255];
  initial begin  // count in memory for ever
    {memory[0], memory[1], memory[2]} = {32'h3fc00093, 32'h0000a023, 32'h0000a103};
    {memory[3], memory[4], memory[5]} = {32'h00110113, 32'h0020a023, 32'hff5ff06f};
    repeat (10) @(posedge clk);
    resetn <= 1;
    wait (stored == 20000) $display("PASS");
    $finish;
  end
  always @(posedge clk) begin
    mem_ready <= mem_valid && !mem_ready;
    mem_rdata <= memory[mem_addr >> 2];
    if (mem_valid && !mem_ready && mem_wstrb) begin
      if (mem_wdata !== stored) $fatal(1, "stored %0d, expected %0d", mem_wdata, stored);
      memory[mem_addr >> 2] <= mem_wdata;
      stored <= stored + 1;
    end
  end
endmodule
"""


def picorv32(folder, work):
    """Its adder loses the carry into one bit, which a counting program meets after 90,000 or 360,000 cycles."""
    right, design, testbench = folder / "picorv32.v", work / "picorv32.v", work / "tb.sv"
    testbench.write_text(f"`timescale 1ns/1ps\n{PROGRAM}")
    for bit in (12, 14):
        faulty = f"{{reg_op1[31:{bit}] + reg_op2[31:{bit}], {bit}'(reg_op1 + reg_op2)}};"
        design.write_text(text := right.read_text().replace("reg_op1 + reg_op2;", faulty))
        started = _cpu()
        _simulate(work, design, testbench)
        print(
            f"bit {bit}, line {line_of(text, text.rindex(faulty))}: compile and simulate: {_cpu() - started:.2f} CPU s"
        )
        print("trace:", _measure(design, "--testbench", testbench), flush=True)
        os.environ["GATEWRIGHT_HOME"] += "-next"
        print("with a reference:", _measure(design, "--testbench", testbench, "--reference", right), flush=True)


def _measure(*arguments):
    started = time.monotonic()
    command = [sys.executable, "-m", "gatewright", "trace", "--json", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    found = json.loads(process.stdout.read())
    _, _, used = os.wait4(process.pid, 0)
    lines = [each["line"] for each in found.get("suspects", [])[:5]] or found
    seconds = f"{used.ru_utime + used.ru_stime:.2f} CPU s, {time.monotonic() - started:.2f} s"
    return f"{seconds}, {used.ru_maxrss // 1024} MB, {len(found.get('text', ''))} characters, lines {lines}"


def _simulate(work, *files):
    cirfix.run_icarus("iverilog", "-g2012", "-s", "tb", "-o", work / "run.vvp", *files)
    cirfix.run_icarus("vvp", "-n", "run.vvp", cwd=work)


def _cpu():
    return sum(os.times()[:4])


def main():
    bugs = {"tasks": task_bugs, "mutants": lambda *given: mutant_bugs(*given, options.seed), "cirfix": cirfix_bugs}
    others = {each.__name__: each for each in (references, waves, picorv32)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=[*bugs, *others])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--ways", default="reference,both,testbench", help="the oracles to trace with")
    parser.add_argument("--only", default="", help="a pattern for the names of the bugs")
    parser.add_argument("--seed", type=int, default=1, help="of the mutants")
    parser.add_argument("--work", type=Path, help="keep the bugs' files here, for a later run to reuse")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        os.environ["GATEWRIGHT_HOME"] = f"{name}/home"
        if options.what in bugs:
            work = (options.work or Path(name)).resolve()
            ranking(bugs[options.what](options.folder.resolve(), work, options.only), options)
        else:
            others[options.what](options.folder.resolve(), Path(name))


if __name__ == "__main__":
    main()
