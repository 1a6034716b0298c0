import re
from pathlib import Path

import pytest

from gatewright.checks.checker import Checker
from gatewright.checks.simulate import Simulate
from gatewright.core.errors import InputError
from gatewright.core.source import Code
from gatewright.guidance.exemplars import closest, read_exemplars

DESIGNS = {
    "alternator": """(input clk, rst, input [1:0] request, output [1:0] grant); reg turn;
      assign grant = &request ? 1 << turn : request;
      always @(posedge clk) if (rst | |grant) turn <= !rst & grant[0];""",
    "clamp": """(input signed [7:0] value, input [6:0] bound, output [7:0] limited); wire signed [7:0] b = bound;
      assign limited = value > b ? b : value < -b ? -b : value;""",
    "credits": """(input clk, rst, give, take, output reg [1:0] level); always @(posedge clk)
      level <= rst ? 2 : level + (give && !take && level < 3) - (take && !give && level > 0);""",
    "lane_mask": """(input [1:0] size, offset, output [3:0] lanes);
      assign lanes = size == 0 ? 1 << offset : size == 1 ? 3 << (offset & 2) : 15;""",
    "nibble_packer": """(input clk, clear, valid, input [3:0] nibble, output reg [11:0] word);
      always @(posedge clk) word <= clear ? 0 : valid ? {nibble, word[11:4]} : word;""",
    "scratchpad": """(input clk, write, input [1:0] address, input [7:0] data, output reg [7:0] stored); reg [7:0] m[4];
      always @(posedge clk) begin if (write) m[address] <= data; stored <= write ? data : m[address]; end""",
    "stretcher": """(input clk, rst_n, trigger, output long_pulse); reg [2:0] s; assign long_pulse = |s;
      always @(posedge clk, negedge rst_n) s <= rst_n ? {s, trigger} : 0;""",
    "turnstile": """(input clk, rst, coin, push, output reg [1:0] lamp); always @(posedge clk)
      lamp <= rst ? 0 : lamp == 0 ? (coin ? 1 : 2 * push) : lamp == 1 && push ? 0 : lamp;""",
}


@pytest.mark.parametrize("exemplar", read_exemplars(), ids=lambda each: Path(each.name).stem)
def test_our_testbenches_pass_a_right_design_and_fail_an_empty_one(exemplar, run):
    body = DESIGNS[name := Path(exemplar.name).stem]
    texts = (f"module {name} {each} endmodule\n" for each in (body, body[: body.index(";") + 1]))
    found = [Checker(run).one(Simulate(Code(text), Code(exemplar.testbench), top=name)).status for text in texts]
    assert found == ["pass", "fail"]


def test_the_closest_comes_first_and_users_can_add_their_own(write):
    write("mine/uart.md", "A UART with a parity bit.\n\n```verilog\nmodule tb; endmodule\n```\n")
    corpus = read_exemplars("mine")
    assert closest('UART "parity" OR (NEAR*', corpus, 5)[0].testbench == "module tb; endmodule\n"
    assert "turnstile" in closest("a Moore state machine", corpus, 1)[0].name
    write("mine/notes.md", "no code here")
    with pytest.raises(InputError, match=r"notes\.md: expected a specification"):
        read_exemplars("mine")


def test_the_corpus_shares_no_run_of_ten_words_with_a_benchmark(shared):
    def runs(text):
        words = re.findall(r"\w+", text.lower())
        return {tuple(words[at : at + 10]) for at in range(len(words) - 9)}

    ours = set().union(*(runs(each.spec) for each in read_exemplars()))
    specs = [*shared.glob("data/verilog-eval-v2/*/*_prompt.txt"), *shared.glob("data/rtllm/**/design_description.txt")]
    assert specs and all(ours.isdisjoint(runs(file.read_text())) for file in specs)
