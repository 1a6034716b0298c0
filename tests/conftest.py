"""Fixtures for every test. Programs are real; each test has its own ledger and working folder."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from gatewright.core.run import start_run
from gatewright.core.settings import load_settings
from gatewright.tools import install, verilator

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith("GATEWRIGHT_") and name != "GATEWRIGHT_CACHE":
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "user-config"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write(tmp_path):
    """`write("a.sv", text)` makes a file in the working folder and returns its name."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


@pytest.fixture
def run():
    with start_run("test", load_settings({})) as run:
        yield run


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the public benchmarks and shared cases in ../shared")
    return folder


@pytest.fixture
def cli():
    """Runs the real program."""

    def cli(*arguments, cwd=None, env=()):
        command = [sys.executable, "-m", "gatewright", *map(str, arguments)]
        return subprocess.run(command, cwd=cwd, env={**os.environ, **dict(env)}, capture_output=True, text=True)

    return cli


@pytest.fixture
def with_verilator():
    if install.find(verilator.PACKAGE) is None:
        pytest.skip("Verilator is 1.2 GB; `gatewright doctor --simulator verilator` installs it")


@pytest.fixture
def without_verilator(monkeypatch):
    monkeypatch.setattr("gatewright.flows.oracle.find", lambda package: None)
