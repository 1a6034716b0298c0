import os
import subprocess
import sys

import pytest

PROGRAM = """
import atexit, sys, threading
from gatewright.core.lifetime import whole_process
with whole_process():
    atexit.register(print, "handler")
    threading.Timer(0.05, print, ["thread"]).start()
    {}
"""


@pytest.mark.parametrize(("ending", "status"), [("sys.exit(3)", 3), ("sys.exit('why')", 1), ("1 / 0", 1), ("pass", 0)])
def test_threads_handlers_buffered_output_and_the_status_all_survive(ending, status):
    env = os.environ | {"PYTHONUNBUFFERED": ""}
    done = subprocess.run([sys.executable, "-c", PROGRAM.format(ending)], capture_output=True, text=True, env=env)
    assert (done.returncode, done.stdout) == (status, "thread\nhandler\n")
