import subprocess
import sys
from pathlib import Path

PROGRAM = """import os
from gatewright.tools.workers import local_workers
print(local_workers(1).submit(abs, -1).result(), os.getenv("PYTHONSAFEPATH"))"""


def test_no_worker_imports_a_file_of_the_working_folder(write):
    for name in ("loky", "multiprocessing"):
        write(f"{name}.py", "open('imported', 'w')")
    done = subprocess.run([sys.executable, "-P", "-c", PROGRAM], capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr, Path("imported").exists()) == ("1 None\n", "", False)
