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
