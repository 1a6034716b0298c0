import fcntl
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from gatewright.core.errors import BudgetError, InfrastructureError

LOCKS = f"exec 9> lock; {sys.executable} -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX)'; mv lock held"
LINGERS = f"{LOCKS}; sleep 600 & wait"
ASKS = """
import sys
from gatewright.checks.checker import threads
from gatewright.core.run import start_run
from gatewright.core.settings import load_settings
from gatewright.models.model import open_model

with start_run("test", load_settings({"model": sys.argv[1]})) as run, open_model(run) as model:
    with threads(1) as each, model.interruptible():
        each(lambda role: model.ask(role, "hi"), ["coder"])
"""


def shell(script):
    return f"command:sh -c {shlex.quote(script)}"


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def all_gone():
    """The programs hold a lock for as long as any of them lives."""
    with Path("held").open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def test_a_program_gets_the_prompt_and_the_role(opened):
    with opened(shell('echo "$GATEWRIGHT_ROLE"; cat')) as model:
        reply = model.ask("coder", "größe $(date) " * 20000)
    assert reply.text == "coder\n" + "größe $(date) " * 20000
    assert reply.estimated and reply.cost is None


def test_a_program_that_fails_is_reported_with_its_last_words(opened):
    with opened(shell("echo one >&2; echo no licence >&2; exit 4")) as model:
        with pytest.raises(InfrastructureError, match=r"^command:sh: it exited with status 4: no licence$"):
            model.ask("coder", "hi")
        assert model.usage().requests == 0


def test_endless_output_is_cut_off(opened):
    with opened("command:yes") as model:
        assert model.ask("coder", "hi").cut_off


def test_keys_in_arguments_and_replies_stay_out_of_the_ledger(opened, monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "made-up-key-one")
    with opened(shell("echo $ACME_API_KEY # --key made-up-key-two")) as model:
        assert model.ask("coder", "hi").text == "REDACTED\n"
    assert b"made-up-key" not in Path(".gatewright/ledger.sqlite").read_bytes()


def test_a_child_left_behind_neither_delays_the_reply_nor_survives(opened):
    with opened(shell(f"{LOCKS}; sleep 600 & echo done")) as model:
        assert model.ask("coder", "hi").text == "done\n"
    eventually(all_gone)


def test_the_deadline_leaves_no_process(opened):
    with opened(shell(LINGERS), timeout=2) as model, pytest.raises(BudgetError, match="--timeout"):
        model.ask("coder", "hi")
    eventually(all_gone)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_ending_the_command_leaves_no_process(ending):
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n{ASKS}"
    with subprocess.Popen([sys.executable, "-c", script, shell(LINGERS)], stderr=subprocess.DEVNULL) as process:
        try:
            eventually(Path("held").exists)
            process.send_signal(ending)
            process.wait(30)
        finally:
            process.kill()
    eventually(all_gone)
