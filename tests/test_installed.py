"""The package works away from this checkout, with only the dependencies that it declares."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def call(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_builds_its_example(tmp_path, origin):
    pytest.importorskip("uv")
    uv = (sys.executable, "-m", "uv", "--quiet")
    if origin == "wheel":
        call(*uv, "build", ROOT, "--out-dir", "dist")  # by way of the source archive
        (package,) = Path("dist").glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this copy is not a git checkout")
    call(*uv, "venv", "--python", sys.executable, "env")
    call(*uv, "pip", "install", "--python", "env", "--constraint", ROOT / "requirements.lock", package)
    program = tmp_path / "env/bin/gatewright"
    call(program, "example")
    arguments = ("spec.md", "--testbench", "testbench.sv", "--model", "replay:replies.jsonl", "--json")
    result = json.loads(call(program, "build", *arguments, cwd="crc16"))
    assert result["status"] == "pass" and "endmodule" in Path("crc16", result["design"]).read_text()
    assert list(tmp_path.glob("env/lib/*/site-packages/gatewright/py.typed"))
