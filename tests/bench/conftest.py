"""Tiny suites, one in each upstream layout. Each asks for a two-input gate."""

import json
from pathlib import Path

import pytest

import gatewright

VERILOG_EVAL = """`timescale 1 ps/1 ps
`define OK 12
module tb();
  typedef struct packed { int errors; int clocks; } stats;
  stats stats1;
  reg clk = 0;
  initial forever #5 clk = ~clk;
  logic a, b, y_ref, y_dut;
  REFERENCE good1(.a, .b, .y(y_ref));
  DESIGN top_module1(.a, .b, .y(y_dut));
  initial begin
    for (int i = 0; i < 8; i++) begin {a, b} <= i; @(posedge clk); end
    #1 $finish;
  end
  always @(negedge clk) begin
    stats1.clocks++;
    if (y_ref !== y_dut) stats1.errors++;
  end
  final $display("Mismatches: %1d in %1d samples", stats1.errors, stats1.clocks);
endmodule
"""
SELF_CHECKING = """module testbench;
  reg a, b; wire y; integer i, errors = 0; reg expected [0:3];
  gate uut(.a(a), .b(b), .y(y));
  initial begin
    LOAD
    for (i = 0; i < 4; i = i + 1) begin {a, b} = i; #1 if (y !== expected[i]) errors = errors + 1; end
    if (errors == 0) $display("PRAISE"); else $display("BLAME");
  end
endmodule
"""


class Suites:
    TABLE = "for (i = 0; i < 4; i = i + 1) expected[i] = i == 3;"

    def __init__(self, write):
        self.write = write

    @staticmethod
    def module(body, name="top_module"):
        return f"module {name}(input a, input b, output logic y);\n  {body}\nendmodule\n"

    def lines(self, name, entries):
        return self.write(name, "".join(json.dumps(entry) + "\n" for entry in entries))

    def v1(self, **operators):
        """A problem for each name, whose answer is `a OPERATOR b`."""
        operators = operators or {"and2": "&", "or2": "|"}
        test = VERILOG_EVAL.replace("REFERENCE", "reference_module").replace("DESIGN", "top_module")
        described = [{"task_id": task, "detail_description": f"y is a {op} b."} for task, op in operators.items()]
        self.lines("v1/VerilogDescription_Tiny.jsonl", described)
        problems = [
            {
                "task_id": task,
                "prompt": "module top_module(input a, input b, output logic y);\n",
                "canonical_solution": f"assign y = a {op} b;\nendmodule\n",
                "test": test + self.module(f"assign y = a {op} b; // secret", "reference_module"),
            }
            for task, op in operators.items()
        ]
        return self.lines("v1/VerilogEval_Tiny.jsonl", problems)

    def v2(self, task="Prob001_and", reference="assign y = a & b;"):
        self.write(f"v2/{task}_test.sv", VERILOG_EVAL.replace("REFERENCE", "RefModule").replace("DESIGN", "TopModule"))
        self.write(f"v2/{task}_ref.sv", self.module(reference, "RefModule"))
        self.write(f"v2/{task}_prompt.txt", "y is a and b.")
        return "v2"

    @staticmethod
    def testbench(praise, blame, load=TABLE):
        return SELF_CHECKING.replace("LOAD", load).replace("PRAISE", praise).replace("BLAME", blame)

    def samples(self, *completions, task="and2"):
        return self.lines("samples.jsonl", [{"task_id": task, "completion": text} for text in completions])

    @staticmethod
    def score(suite, samples, **options):
        result = gatewright.bench.score(suite, samples, **{"jobs": 2, **options})
        return result, [json.loads(line) for line in Path(result.scores).read_text().splitlines()]

    def outcomes(self, suite, samples, **options):
        return [row.get("reason", row["status"]) for row in self.score(suite, samples, **options)[1]]


@pytest.fixture
def suites(write):
    return Suites(write)
