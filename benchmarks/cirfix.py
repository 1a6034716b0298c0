"""The 32 bugs of the CirFix paper, laid out for `trace` and `fix` from a checkout of ekiwi/rtl-repair."""

import re
import shutil
import subprocess
import tempfile
import tomllib
from pathlib import Path
from typing import NamedTuple

from gatewright.hdl.elaborate import Elaboration
from gatewright.hdl.interface import interface
from gatewright.hdl.syntax import outline
from gatewright.tools import icarus
from gatewright.tools.install import require

# By the project files and names that RTL-Repair gives them, the quickest first.
BUGS = {
    "decoder_3_to_8/project": "wadden_buggy1 wadden_buggy2",
    "first_counter_overflow/project": "wadden_buggy1 kgoliya_buggy1 wadden_buggy2",
    "flip_flop/project": "wadden_buggy1 wadden_buggy2",
    "fsm_full/project": "wadden_buggy1 ssscrazy_buggy2 wadden_buggy2 ssscrazy_buggy1",
    "lshift_reg/project": "wadden_buggy1 wadden_buggy2 kgoliya_buggy1",
    "mux_4_1/project": "kgoliya_buggy1 wadden_buggy2 wadden_buggy1",
    "sdram_controller/no_tri_state": "wadden_buggy2 kgoliya_buggy2 wadden_buggy1",
    "opencores/sha3/low_throughput_core/padder": "ssscrazy_buggy1",
    "opencores/sha3/low_throughput_core/keccak": "wadden_buggy1 round_ssscrazy_buggy1 wadden_buggy2",
    "opencores/i2c/slave": "wadden_buggy1 wadden_buggy2",
    "opencores/i2c/master_sync_reset": "kgoliya_buggy1",
    "opencores/reed_solomon_decoder/project": "BM_lamda_ssscrazy_buggy1 out_stage_ssscrazy_buggy1",
    "opencores/pairing/project": "wadden_buggy1 kgoliya_buggy1 wadden_buggy2",
}
_SLAVE = "i2c_slave_model"
_RECORDER = """
module recorder;
  integer file, cycle = 0;
  reg [{width}:0] last;
  initial file = $fopen("expected.txt");
  always {wait} begin
    if ({{1'b1, {outputs}}} !== last) $fdisplay(file, "%b%b", cycle, {{{outputs}}});
    last = {{1'b1, {outputs}}};
    cycle = cycle + 1;
  end
endmodule
"""
_CHECK = """    if ({got} !=? want_{name} !== 0) $fatal(1, "{name} is 'h%h, expected 'h%h", {got}, want_{name});"""
_CHECKER = """module checker_;
  integer next = 0, cycle = 0;
  reg [{width} + 31:0] changes [0:{changes} - 1];
{wires}
  initial $readmemb("expected.bin", changes);
  always {wait} begin
    if (changes[next][{width} +: 32] === cycle) begin
      {{{wanted}}} = changes[next][{width} - 1:0];
      next = next + 1;
    end
{checks}
    cycle = cycle + 1;
  end
  final if (next < {changes}) $display("ERROR: the run ended early");
endmodule
"""


class Bug(NamedTuple):
    name: str
    top: str
    design: list[Path]
    faulty: Path  # one of `design`
    reference: list[Path]  # the original, file for file
    testbench: list[Path]  # the project's own, which only prints values
    checker: Path  # with the testbench, it fails when an output is not the original's


def bugs(checkout, work, wanted=""):
    """Each side gets its own folder, since a design may not read an oracle's files. What `work` has is reused."""
    for stem, names in BUGS.items():
        path = checkout / "benchmarks/cirfix" / f"{stem}.toml"
        listed, project = tomllib.loads(path.read_text()), re.sub("/(project|no_tri_state)", "", stem).split("/")[-1]
        top, sources, bench = _roles(listed, path)
        for name in (each for each in names.split() if re.search(wanted, f"{project}/{each}")):
            bug = next(each for each in listed["bugs"] if each["name"] == name)
            own, right, tests = (work / project / each for each in (name, "reference", "testbench"))
            for folder in (each for each in (own, right, tests) if not each.exists()):
                shutil.copytree(path.parent, folder, ignore=shutil.ignore_patterns("*.csv", "*.txt", "*bugg*"))
            faulty = own / bug["original"]
            faulty.write_bytes(
                _without_hints(*((path.parent / bug[each]).read_bytes() for each in ("buggy", "original")))
            )
            design, reference = ([folder / each for each in sources] for folder in (own, right))
            testbench, checker = [tests / each for each in bench], tests / "checker.sv"
            if not checker.exists():
                checker.write_text(_checker(reference, testbench, top))
            yield Bug(f"{project}/{name}", top, design, faulty, reference, testbench, checker)


def logs_the_same(bug, files):
    """Whether the project's own testbench, under plain Icarus, logs each known value that it does with the original."""
    home = bug.checker.parent
    found = _written(_expanded(files, bug.faulty.parent) + _expanded(bug.testbench, home), home)
    log, wanted = found.get("log", ""), (home / "original.log").read_text()
    return len(log) == len(wanted) and all(right in ("x", each) for each, right in zip(log, wanted, strict=True))


def _without_hints(faulty, original):
    """Some faulty files name their fault, or keep the right line, in a comment that the original lacks."""
    return re.sub(rb"//[^\r\n]*", lambda comment: comment[0] * (comment[0].strip() in original), faulty)


def _roles(listed, path):
    """The I2C slave is tested by the master. In Icarus, only the testbench with a synchronous reset ever ends."""
    if top := listed["project"].get("toplevel"):
        return top, listed["project"]["sources"], listed["testbenches"][0]["sources"]
    master = tomllib.loads(path.with_stem("master_sync_reset").read_text())
    others = [*master["project"]["sources"], *master["testbenches"][0]["sources"]]
    return _SLAVE, [f"{_SLAVE}.v"], [each for each in others if each != f"{_SLAVE}.v"]


def _checker(reference, testbench, top):
    """Record the original's outputs in each cycle, as RTL-Repair does, and write a module that expects them."""
    home = testbench[0].parent
    design, bench = _expanded(reference, reference[0].parent), _expanded(testbench, home)
    whole = Elaboration(f"{design}\n{bench}", outline(bench).roots)
    path = next(each.hierarchicalPath for each in whole.instances if each.definition.name == top)
    ports = interface(design, top).ports
    inputs = [f"{path}.{each.name}" for each in ports if each.direction == "input"]
    outputs = [each for each in ports if each.direction != "input"]
    clock = next((name for name in inputs if re.search(r"\.(wb_)?(clk|clock|scl)(_i)?$", name)), None)
    names = {
        "wait": f"@(posedge {clock})" if clock else f"@({', '.join(inputs)}) #1",
        "width": sum(each.width for each in outputs),
        "outputs": ", ".join(f"{path}.{each.name}" for each in outputs),
    }
    found = _written(design + bench + _RECORDER.format(**names), home)
    (home / "original.log").write_text(found["log"])
    (home / "expected.bin").write_text(found["expected"])
    return _CHECKER.format(
        **names,
        changes=found["expected"].count("\n"),
        wires="\n".join(f"  reg [{each.width - 1}:0] want_{each.name};" for each in outputs),
        wanted=", ".join(f"want_{each.name}" for each in outputs),
        checks="\n".join(_CHECK.format(name=each.name, got=f"{path}.{each.name}") for each in outputs),
    )


def _expanded(files, includes):
    done = run_icarus("iverilog", "-E", "-I", includes, "-o", "/dev/stdout", *files)
    return done.stdout.decode(errors="replace") + "\n"


def _written(text, data):
    """The testbench's log, and the recorder's if there is one."""
    with tempfile.TemporaryDirectory() as name:
        work = Path(shutil.copytree(data, name, dirs_exist_ok=True))
        (work / "all.v").write_text(text)
        run_icarus("iverilog", "-g2012", "-o", "run.vvp", "all.v", cwd=work)
        run_icarus("vvp", "-n", "run.vvp", "-none", cwd=work)
        return {"expected" if each.stem == "expected" else "log": each.read_text() for each in work.glob("*.txt")}


def run_icarus(program, *arguments, cwd=None):
    command = [require(icarus.PACKAGE).program(program), *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, check=False)
