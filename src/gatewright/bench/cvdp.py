"""Read CVDP's problems, in both the plain and the agentic form."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from gatewright.bench.problem import Problem
from gatewright.bench.reading import json_lines
from gatewright.checks.python_tests.with_runner import Harness
from gatewright.core.record import Record


class _Part(Record, frozen=True):
    prompt: str = ""
    context: dict[str, str] = {}


class _Entry(_Part, frozen=True, kw_only=True):
    id: str
    harness: dict[str, str | dict[str, str]]
    input: _Part | None = None
    output: _Part = _Part()
    patch: dict[str, str] = {}


def read_cvdp(path: Path) -> Iterator[Problem]:
    for _, entry in json_lines(path, _Entry):
        given = entry.input or entry
        shown = "".join(f"\n\n{name}:\n\n```\n{text}\n```" for name, text in given.context.items())
        yield Problem(entry.id, given.prompt + shown, _harness(entry, given.context))


def _harness(entry: _Entry, context: dict[str, str]) -> Harness | str:
    nested = entry.harness.get("files")
    files = nested if isinstance(nested, dict) else {n: t for n, t in entry.harness.items() if isinstance(t, str)}
    lines = (line.partition("=") for line in files.get("src/.env", "").splitlines())
    env = {name.strip(): value.strip().strip("\"'") for name, _, value in lines if name.strip().isidentifier()}
    solution = entry.output.context or {name: _created(patch) for name, patch in entry.patch.items()}
    wanted = {name: text for name, text in solution.items() if name.endswith((".sv", ".v"))}
    command = files.get("docker-compose.yml", "")
    runners = [name for name in files if name.endswith(".py") and f"/{name}" in command]
    if env.get("SIM", "icarus") != "icarus" or not any("cocotb" in files[name] for name in runners) or not wanted:
        return "it is not a cocotb test of a design on Icarus Verilog"
    if not all("cocotb" in files[name] for name in runners):
        return "its harness also runs a program other than cocotb, such as a linter"
    placed = {f"code/{name}": text for name, text in context.items() if name not in wanted} | files
    if any(PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts for name in (*placed, *wanted)):
        return "it names a file outside its own folder"
    return Harness(
        files=placed,
        env=env,
        runners=tuple(runners),
        design_files=tuple(f"code/{name}" for name in wanted),
        reference="\n".join(wanted.values()) if all(wanted.values()) else None,
    )


def _created(patch: str) -> str:
    """The text of a file that the patch creates; nothing if it edits one."""
    _, creates, hunk = patch.partition("@@ -0,0 ")
    return "".join(f"{line[1:]}\n" for line in hunk.splitlines()[1:] if creates and line.startswith("+"))
