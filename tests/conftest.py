"""Fixtures for every test. Programs are real; each test has its own ledger and working folder."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

from gatewright.core.run import start_run
from gatewright.core.settings import load_settings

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
