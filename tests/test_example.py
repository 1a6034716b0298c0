import json
from pathlib import Path

EXAMPLE = Path(__file__).parent.parent / "examples/crc16"


def test_the_example_is_repaired_by_real_tools_and_says_that_its_replies_are_recorded(cli):
    replay = f"replay:{EXAMPLE / 'replies.jsonl'}"
    done = cli("build", EXAMPLE / "spec.md", "--testbench", EXAMPLE / "testbench.sv", "--model", replay, "--json")
    result = json.loads(done.stdout)
    assert (result["status"], result["basis"]) == ("pass", "testbench")
    assert "recorded" in result["summary"]
    assert "is 29b1, expected 2189" in done.stderr
    assert cli("check", result["design"], "--testbench", EXAMPLE / "testbench.sv").returncode == 0


def test_a_copy_of_an_example_overwrites_nothing(cli, write):
    write("crc16/spec.md", "mine")
    done = cli("example")
    assert done.returncode == 2 and "crc16/spec.md exists already" in done.stderr
    assert [(file.name, file.read_text()) for file in Path("crc16").iterdir()] == [("spec.md", "mine")]
    assert cli("example", "fifo_wrap", "--out", "a/b").returncode == 0
    assert Path("a/b/fifo.sv").read_text() == (EXAMPLE.parent / "fifo_wrap/fifo.sv").read_text()
    assert "choose from crc16, fifo_wrap" in cli("example", "../core").stderr
