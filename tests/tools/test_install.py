"""These install Icarus for real, each into an empty cache."""

import os
import subprocess
import sys

import pytest

from gatewright.core.errors import InfrastructureError
from gatewright.core.record import replace
from gatewright.tools import icarus, install

PROGRAM = """import logging; logging.basicConfig(level="INFO")
from gatewright.tools import icarus, process
with process.scratch() as folder:
    print(icarus.compile_text(folder, "module m; endmodule", ["m"], icarus.Limits()).ok)"""


def test_two_processes_install_once_over_the_remains_of_an_interrupted_attempt(write, tmp_path):
    write("cache/programs/iverilog-12/bin/iverilog", "half a file")
    environment = {**os.environ, "GATEWRIGHT_CACHE": str(tmp_path / "cache"), "PATH": str(tmp_path)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    started = [subprocess.Popen([sys.executable, "-c", PROGRAM], env=environment, **pipes) for _ in range(2)]
    outputs, progress = zip(*(each.communicate() for each in started), strict=True)
    assert outputs == ("True\n", "True\n"), progress
    assert "".join(progress).count("Installing Icarus Verilog") == 1


@pytest.mark.parametrize(("version", "accepted"), [("12.0", "12.0"), ("13.0", None)])
def test_a_program_on_path_is_used_only_if_it_suits(write, tmp_path, monkeypatch, version, accepted):
    (tmp_path / write("opt/bin/iverilog", f"#!/bin/sh\necho Icarus Verilog version {version}")).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "opt/bin"))
    monkeypatch.setenv("GATEWRIGHT_CACHE", str(tmp_path / "cache"))
    found = install.find(icarus.PACKAGE)
    assert (found and found.version) == accepted


def test_a_failed_install_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setenv("GATEWRIGHT_CACHE", str(tmp_path / "cache"))
    with pytest.raises(InfrastructureError, match="put a suitable `iverilog` on PATH"):
        install.require(replace(icarus.PACKAGE, spec="iverilog 0.0.*", suitable="never"))
