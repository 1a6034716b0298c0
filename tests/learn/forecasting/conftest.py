"""A small suite, each design a family of its own, with a pool in which the longest testbench is the weakest."""

import json
from pathlib import Path

import pytest

from gatewright.learn.families import is_held_out

NAMES = ["".join(("fam", a, b)) for a in "abcdef" for b in "abcdef"]
DESIGN = """module {n} (input {n}_a, {n}_b, {n}_c, output {n}_y, {n}_z);
  assign {n}_y = {n}_a & {n}_b & {n}_c;
  assign {n}_z = {n}_a ^ {n}_b ^ {n}_c;
endmodule
"""
BENCH = (
    "module tb; reg [2:0] v; wire y, z; {n} dut (v[0], v[1], v[2], y, z); initial begin {body} $finish; end endmodule"
)
STRONG = "for (int i = 0; i < 8; i++) begin v = i; #1; if ({y, z} !== {&v, ^v}) $fatal; end"
WEAK = "v = 0; #1; if (y !== 0) $fatal; " * 12
WRONG = "v = 7; #1; if (y == 1) $fatal;"


@pytest.fixture(scope="session")
def labels(tmp_path_factory):
    return tmp_path_factory.mktemp("labels") / "labels.jsonl"


@pytest.fixture
def given(write, labels):
    """The arguments of `outcome` and `cycle`. Three of the families are held out."""
    pytest.importorskip("sklearn")
    names = [*[n for n in NAMES if is_held_out(n)][:3], *[n for n in NAMES if not is_held_out(n)][:3]]
    for name in names:
        write(f"suite/{name}/spec.md", name)
        write(f"suite/{name}/reference.sv", DESIGN.format(n=name))
        write(f"suite/{name}/testbench.sv", BENCH.format(n=name, body=STRONG))
    lines = ({"task_id": n, "testbench": BENCH.format(n=n, body=b)} for n in names for b in (WRONG, WEAK, STRONG))
    pool = write("pool.jsonl", "\n".join(map(json.dumps, lines)))
    return {"suite": "suite", "testbenches": pool, "labels": labels, "mutants": 3, "jobs": 1}


@pytest.fixture
def model(write):
    """`model(name, script)` is a scripted model. Its script has the prompt in $p and the design's name in $n."""

    def model(name, script):
        bodies = {"STRONG": STRONG, "WEAK": WEAK, "PEEKING": STRONG.replace("{y, z}", "{dut.${n}_y, z}")}
        texts = "".join(f'{k}="{BENCH.format(n="$n", body=v)}"\n' for k, v in bodies.items()).replace("$f", "\\$f")
        start = """#!/bin/sh\np=$(cat)\nn=$(echo "$p" | sed -n 2p)\n"""
        Path(write(name, f"{start}{texts}{script}\n")).chmod(0o755)
        return f"command:./{name}"

    return model
