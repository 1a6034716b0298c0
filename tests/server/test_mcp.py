"""The official client, talking to the real program."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import anyio
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from gatewright.server.calls import TOOLS

SECRET = "hunter2"
GOOD = "module add (input [3:0] a, b, output [4:0] y);\n  assign y = a + b;\nendmodule\n"
BAD = GOOD.replace("+", "-")
TESTBENCH = """module tb; reg [3:0] a, b; wire [4:0] y; add dut (a, b, y);
initial begin for (int i = 0; i < 256; i++) begin {a, b} = i; #1 if (y !== a + b) $error("wrong"); end $finish; end
endmodule"""
FILES = {
    "good.sv": GOOD,
    "bad.sv": BAD,
    "tb.sv": TESTBENCH,
    "weak_tb.sv": TESTBENCH.replace("i < 256", "i < 1"),
    "endless_tb.sv": TESTBENCH.replace("$finish;", "forever #1 a++;"),
    "spec.md": "`y` is the sum of `a` and `b`.",
    "design.f": "good.sv",
    "outside.f": "../private/secret.sv",
    "variable.f": "$TOKEN",
    "includes.sv": '`include "../private/secret.sv"\n' + GOOD,
    "includes_tb.sv": '`include "../private/secret.sv"\n' + TESTBENCH,
    "reads_tb.sv": TESTBENCH.replace(
        "initial", 'reg [7:0] m[0:0]; initial $readmemh("../private/secret.sv", m); initial'
    ),
    "folder.f": "+incdir+../private\nby_name.sv",
    "absent_folder.f": "+incdir+../private/absent\ngood.sv",
    "library.f": "-y ../private\ngood.sv",
    "by_name.sv": '`include "secret.sv"\n' + GOOD,
    "test_add.py": "import cocotb",
    "msgspec.py": "raise SystemExit('a file of the project was imported')",
}
PROGRAM = str(Path(sys.executable).with_name("gatewright"))


class Agent:
    def __init__(self, portal, client, folder):
        self.portal, self.client, self.folder = portal, client, folder

    def call(self, tool, **arguments):
        return self.portal.call(self.client.call_tool, tool, arguments)

    def answer(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def refusal(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert result.is_error, result.content
        return result.content[0].text


@contextmanager
def serving(base, **client_options):
    folder = base / "project"
    for each in (folder, base / "private", base / "scratch"):
        each.mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    (base / "private/secret.sv").write_text(SECRET)
    (folder / "link.sv").symlink_to(base / "private/secret.sv")
    (folder / "linked").symlink_to(base / "private")
    env = {name: value for name, value in os.environ.items() if name in ("GATEWRIGHT_CACHE", "XDG_CACHE_HOME")}
    env |= {"TOKEN": SECRET, "TMPDIR": str(base / "scratch"), "XDG_CONFIG_HOME": str(base / "config")}
    env |= {"GATEWRIGHT_MODEL": f"command:touch {base}/asked", "GATEWRIGHT_HOME": str(base / "private/home")}
    env |= {"GATEWRIGHT_SIMULATOR": env["GATEWRIGHT_MODEL"], "GATEWRIGHT_EVALUATOR": f"touch {base}/asked"}
    client = Client(StdioServerParameters(command=PROGRAM, args=["mcp"], cwd=folder, env=env), **client_options)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Agent(portal, client, folder)
    assert not (base / "asked").exists()
    assert [each.name for each in (base / "private").iterdir()] == ["secret.sv"]


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("served")) as agent:
        yield agent


def test_the_tools_are_typed_short_and_all_in_the_skill(agent):
    tools = agent.portal.call(agent.client.list_tools).tools
    assert [each.name for each in tools] == list(TOOLS)
    assert all("status" in each.output_schema["required"] for each in tools)
    assert all(len(each.description + json.dumps(each.input_schema)) < 1000 for each in tools)
    skill = subprocess.run([PROGRAM, "mcp", "--skill"], capture_output=True, text=True).stdout
    assert skill.startswith("---\nname: gatewright\n") and all(f"`{name}`" in skill for name in TOOLS)


def test_an_agent_can_check_trace_fix_and_prove(agent):
    wrong = {"files": ["bad.sv"], "testbench": ["tb.sv"]}
    assert agent.answer("check", **wrong)["status"] == "fail"
    assert agent.answer("trace", **wrong)["suspects"][0] == "bad.sv:2"
    fixed = agent.answer("fix", **wrong)
    assert "+  assign y = a + b;" in fixed["diff"] and (agent.folder / "bad.sv").read_text() == BAD
    proved = agent.answer("equiv", files=fixed["files"], reference=["good.sv"])
    assert (proved["status"], proved["basis"]) == ("pass", "proof")
    differs = agent.answer("equiv", files="bad.sv", reference="good.sv", top=None)
    assert differs["trace"][-1].startswith("y (reference)") and (agent.folder / differs["testbench"]).is_file()


def test_synthesise_gives_figures_and_the_critical_path(agent):
    found = agent.answer("synthesise", files=["good.sv"])
    assert found["figures"]["area"] > 0 and " to y" in found["critical_path"]
    assert "outside" in agent.refusal("synthesise", files=["good.sv"], liberty="link.sv")


def test_grade_names_survivors_and_tells_its_progress(agent):
    told = []

    async def listen(progress, total, message):
        told.append((progress, message))

    arguments = {"files": ["design.f"], "testbench": ["weak_tb.sv"], "mutants": 8}
    graded = agent.portal.call(agent.client.call_tool, "grade", arguments, None, listen).structured_content
    assert graded["score"] < 1 and "good.sv:2" in [each["at"] for each in graded["survivors"]]
    assert [number for number, _ in told] == list(range(1, len(told) + 1))
    assert any("mutants" in message for _, message in told)


def test_pick_asks_a_question_and_takes_its_answer(agent):
    field = {"candidates": ["bad.sv", "good.sv"], "spec": "spec.md"}
    picked = agent.answer("pick", **field)
    [question] = json.loads((agent.folder / picked["questions_file"]).read_text())
    question["answer"] = next(value for value, names in question["options"].items() if names == ["good.sv"])
    (agent.folder / "answers.json").write_text(json.dumps([question]))
    assert agent.answer("pick", **field, answers="answers.json")["chosen"] == "good.sv"


@pytest.mark.parametrize(
    "arguments",
    [
        {"files": ["../private/secret.sv"]},
        {"files": ["../private/absent.sv"]},
        {"files": ["link.sv"]},
        {"files": ["linked/secret.sv"]},
        {"files": ["outside.f"]},
        {"files": ["folder.f"]},
        {"files": ["absent_folder.f"]},
        {"files": ["library.f"]},
        {"files": ["variable.f"]},
        {"files": ["includes.sv"]},
        {"files": ["by_name.sv"], "include_dirs": ["linked"]},
        {"testbench": ["includes_tb.sv"]},
        {"testbench": ["reads_tb.sv"]},
    ],
    ids=str,
)
def test_nothing_outside_the_folder_is_read(agent, arguments):
    said = agent.call("check", **{"files": ["good.sv"], "testbench": ["tb.sv"]} | arguments).content[0].text
    assert SECRET not in said
    assert "outside" in said or "TOKEN" in said


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("build", {}, "there is no tool 'build'"),
        ("fix", {"model": "command:true"}, "unknown field `model`"),
        ("check", {"simulator": "command:true"}, "unknown field `simulator`"),
        ("check", {"out": "elsewhere"}, "unknown field `out`"),
        ("check", {"files": ["good.sv"], "testbench": ["test_add.py"]}, "Python is not run"),
        ("synthesise", {"files": ["good.sv"], "parameters": ["W=4", "W=8"]}, "length <= 1"),
        ("check", {"files": 7}, "Expected `array`"),
        ("check", {"files": ["a\0"]}, "null character"),
        ("check", {"files": ["absent.sv"], "testbench": ["tb.sv"]}, "absent.sv: No such file"),
        ("check", {"files": ["--top.sv"], "testbench": ["tb.sv"]}, "--top.sv: No such file"),
        ("check", {}, "or a file list, in `files`"),
        ("check", {"files": ["good.sv"]}, "give `testbench` or `reference`"),
        ("pick", {"candidates": [], "spec": "spec.md"}, "length >= 1"),
        ("equiv", {}, "a reference: `files` and `reference`"),
        ("grade", {}, "its testbench: `files` and `testbench`"),
    ],
)
def test_a_bad_call_is_refused_with_its_cause(agent, tool, arguments, cause):
    assert cause in agent.refusal(tool, **arguments)


def test_advice_names_the_project_s_file_where_the_tool_has_no_argument(agent):
    (agent.folder / "silent_tb.sv").write_text(TESTBENCH.replace('if (y !== a + b) $error("wrong")', ""))
    summary = agent.answer("check", files=["good.sv"], testbench=["silent_tb.sv"])["summary"]
    assert "gatewright.toml's `passes`" in summary and "--" not in summary


def test_a_project_s_file_and_links_cannot_lead_outside_with_an_older_client(tmp_path):
    with serving(tmp_path, mode="legacy") as agent:
        (agent.folder / ".gatewright").mkdir()
        (agent.folder / ".gatewright/runs").symlink_to(tmp_path / "private")
        assert "outside" in agent.refusal("check", files=["good.sv"], testbench=["tb.sv"])
        (agent.folder / ".gatewright/runs").unlink()
        project = agent.folder / "gatewright.toml"
        for text, cause in (
            ('files = "../private/*"\ntestbench = "tb.sv"', "../private/*: this is outside"),
            ('files = "good.sv"\ntestbench = "test_add.py"', "Python is not run"),
            ('simulator = "command:true"', "may not set 'simulator'"),
        ):
            project.write_text(text)
            assert cause in agent.refusal("check")
        project.write_text('liberty = "../private/secret.sv"')
        assert "outside" in agent.refusal("synthesise", files=["good.sv"])
        project.write_text('files = "bad.sv"\ntestbench = "tb.sv"\ntest = ["one", "two"]')
        assert {"simulate one", "simulate two"} <= agent.answer("check")["stages"].keys()


def simulating(scratch):
    def runs_there(link):
        try:
            return link.readlink().is_relative_to(scratch) and (link.parent / "comm").read_text() == "vvp\n"
        except OSError:
            return False

    return any(map(runs_there, Path("/proc").glob("[0-9]*/cwd")))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_cancelled_call_leaves_nothing_running_and_the_server_goes_on(agent):
    scratch, endless = agent.folder.parent / "scratch", {"files": ["good.sv"], "testbench": ["endless_tb.sv"]}

    async def cancel_once_it_simulates():
        with anyio.fail_after(60):
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(agent.client.call_tool, "check", endless)
                while not simulating(scratch):
                    await anyio.sleep(0.05)
                tasks.cancel_scope.cancel()

    agent.portal.call(cancel_once_it_simulates)
    wait_until(lambda: not simulating(scratch) and not any(scratch.iterdir()))
    assert agent.answer("check", **endless, timeout=0.5)["status"] == "unknown"


def workers_in(folder):
    def works_there(process):
        try:
            return (process / "cwd").readlink() == folder and "server.worker" in (process / "cmdline").read_text()
        except OSError:
            return False

    return [int(each.name) for each in Path("/proc").glob("[0-9]*") if works_there(each)]


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_worker_waits_ahead_serves_one_call_and_is_replaced_if_it_dies(agent):
    call = {"files": ["good.sv"], "testbench": ["tb.sv"]}
    agent.answer("check", **call)
    [first] = workers_in(agent.folder)
    agent.answer("check", **call)
    [second] = workers_in(agent.folder)
    assert second != first
    os.kill(second, signal.SIGKILL)
    wait_until(lambda: not Path(f"/proc/{second}").exists())
    agent.portal.call(agent.client.list_tools)  # by then the server has heard of it
    assert agent.answer("check", **call)["status"] == "pass"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_waiting_worker_leaves_when_the_server_is_killed(tmp_path):
    with subprocess.Popen([PROGRAM, "mcp"], cwd=tmp_path, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        wait_until(lambda: workers_in(tmp_path))
        server.kill()
        wait_until(lambda: not workers_in(tmp_path))
        assert server.stderr.read() == b""


@pytest.mark.parametrize("ending", ["input", "signal"])
def test_stdout_holds_only_the_protocol_and_the_server_ends_when_told(write, ending):
    write("d.sv", GOOD.replace("endmodule", 'initial $display("noise"); endmodule'))
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}}
    call = {"name": "check", "arguments": {"files": ["d.sv"], "testbench": [write("tb.sv", TESTBENCH)]}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": call},
    ]
    with subprocess.Popen([PROGRAM, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        print(*(json.dumps({"jsonrpc": "2.0", **each}) for each in messages), sep="\n", file=server.stdin, flush=True)
        assert [json.loads(server.stdout.readline())["id"] for _ in range(2)] == [1, 2]
        server.terminate() if ending == "signal" else server.stdin.close()
        assert (server.wait(30), server.stdout.read()) == (130 if ending == "signal" else 0, "")
    assert not workers_in(Path.cwd())


def test_it_does_not_serve_a_home_folder(cli, tmp_path):
    done = cli("mcp", env={"HOME": str(tmp_path)})
    assert (done.returncode, done.stdout) == (2, "") and "name a project's folder" in done.stderr
