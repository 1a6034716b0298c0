"""What the MCP server costs an agent, in characters, beside `--json`. Usage: python benchmarks/agents.py"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

EXAMPLE = Path(__file__).parent.parent / "examples/fifo_wrap"
GATEWRIGHT = str(Path(sys.executable).with_name("gatewright"))
CALLS = {
    "check": {"files": ["wrong.sv"], "testbench": "queue_tb.sv"},
    "trace": {"files": ["wrong.sv"], "testbench": "queue_tb.sv"},
    "fix": {"files": ["wrong.sv"], "testbench": "queue_tb.sv"},
    "equiv": {"files": ["wrong.sv"], "reference": "fifo.sv"},
    "grade": {"files": ["fifo.sv"], "testbench": "counting_tb.sv", "mutants": 60},
    "pick": {"candidates": ["fifo.sv", "wrong.sv"], "spec": "spec.md"},
}


async def measure(folder: Path) -> None:
    async with Client(StdioServerParameters(command=GATEWRIGHT, args=["mcp"], cwd=folder)) as client:
        tools = (await client.list_tools()).tools
        asked = [[each.name, each.description, each.input_schema] for each in tools]
        answered = [each.output_schema for each in tools]
        sizes = [len(json.dumps(each, separators=(",", ":"))) for each in (asked, answered)]
        print(f"{len(tools)} tools: {sizes[0]:,} characters, and {sizes[1]:,} for the types of their answers\n")
        print("| tool | answer | `--json` |\n|---|---|---|")
        for tool, arguments in CALLS.items():
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.content
            (_, files), *options = arguments.items()
            command = [GATEWRIGHT, tool, *files, *(f"--{name}={value}" for name, value in options)]
            whole = subprocess.run([*command, "--model=none", "--json"], cwd=folder, capture_output=True).stdout
            print(f"| `{tool}` | {len(result.content[0].text):,} | {len(whole):,} |")


with tempfile.TemporaryDirectory() as name:
    project = shutil.copytree(EXAMPLE, Path(name, "fifo"))
    (project / "wrong.sv").write_text((project / "fifo.sv").read_text().replace("count == 3'd4", "count == 3'd3"))
    anyio.run(measure, project)
