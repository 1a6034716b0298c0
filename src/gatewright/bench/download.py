"""Fetch a suite by name into the user's cache. Git checks the content against the pinned commit."""

import logging
import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gatewright.core.errors import InfrastructureError
from gatewright.core.home import cache_dir

log = logging.getLogger(__name__)

_SECONDS = 600


class Pin(NamedTuple):
    repository: str
    commit: str
    path: str


_V1 = ("NVlabs/verilog-eval", "4fa0ac4ed70ff1685114c25cd2e4c17cbba6a0c4")
_V2 = ("NVlabs/verilog-eval", "c498220d0a52248f8e3fdffe279075215bde2da6")
PINNED = {
    "verilog-eval-v1": Pin(*_V1, "data/VerilogEval_Human.jsonl"),
    "verilog-eval-v1-machine": Pin(*_V1, "data/VerilogEval_Machine.jsonl"),
    "verilog-eval-v2": Pin(*_V2, "dataset_spec-to-rtl"),
    "verilog-eval-v2-completion": Pin(*_V2, "dataset_code-complete-iccad2023"),
    "rtllm": Pin("hkust-zhiyao/RTLLM", "41b26896e33b536940116a975626455eed3de65e", ""),
    "resbench": Pin("jultrishyyy/ResBench", "ae1cc41f217ab79504bf84b05790ec4f514da6c0", "problems.json"),
    "cvdp-example": Pin(
        "NVlabs/cvdp_benchmark",
        "d54edc9c6d568f37cc58ae5c7e7cd1a6352405d2",
        "example_dataset/cvdp_v1.1.0_example_nonagentic_code_generation_no_commercial_with_solutions.jsonl",
    ),
}


def download(name: str) -> Path:
    pin = PINNED[name]
    folder, url = cache_dir() / "suites" / pin.commit, f"https://github.com/{pin.repository}"
    if not folder.is_dir():
        log.info("Downloading %s at %s into %s (once)", url, pin.commit[:7], folder)
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
                tree = Path(draft, "tree")
                _git(Path(draft), "init", tree.name)
                _git(tree, "fetch", "--depth=1", url, pin.commit)
                _git(tree, "-c", "core.symlinks=false", "checkout", pin.commit)
                with suppress(OSError):  # another process was faster
                    tree.rename(folder)
        except (OSError, subprocess.SubprocessError) as error:
            cause = " ".join(str(getattr(error, "stderr", None) or error).split())[:300]
            raise InfrastructureError(
                f"could not download {url} with git ({cause}); get commit {pin.commit} yourself and give its path"
            ) from None
    return folder / pin.path


def _git(folder: Path, *words: str) -> None:
    # Inside a git hook these would point at the user's own repository.
    env = {name: os.environ[name] for name in os.environ.keys() - {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}}
    subprocess.run(
        ["git", *words],
        cwd=folder,
        env={**env, "GIT_TERMINAL_PROMPT": "0"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        check=True,
        timeout=_SECONDS,
    )
