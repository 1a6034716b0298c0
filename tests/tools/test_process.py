import shutil
import socket
import sys
from pathlib import Path

import pytest

from gatewright.core.errors import InfrastructureError
from gatewright.core.evidence import Limits
from gatewright.tools import cocotb, confine, icarus
from gatewright.tools.process import run, scratch

PYTHON = Path(sys.executable).resolve()


def python(program, limits=Limits(), **options):
    with scratch() as folder:
        return run([PYTHON, "-S", "-c", program], folder, limits, readable=[Path(sys.base_prefix)], **options)


@pytest.fixture(params=["landlock", "bubblewrap"])
def confined(request, monkeypatch):
    if request.param == "bubblewrap" and shutil.which("bwrap"):
        monkeypatch.setattr(confine.landlock, "abi", lambda: 0)
    monkeypatch.setattr(confine, "confinement", confine.confinement.__wrapped__)
    if confine.confinement() != request.param:
        pytest.skip(f"this machine has no {request.param}")


def test_a_program_works_in_its_own_folder(confined):
    assert python("open('f', 'w').write('x'); print(open('f').read())").output == "x\n"


def test_a_program_neither_reads_nor_writes_outside_it(confined, tmp_path):
    (tmp_path / "secret").write_text("x")
    assert not python(f"open({str(tmp_path / 'secret')!r})").ok
    python(f"open({str(tmp_path / 'made')!r}, 'w')")
    assert not (tmp_path / "made").exists()


def test_a_program_opens_no_connection(confined):
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert "Error" in python(f"import socket; socket.create_connection({server.getsockname()}, 5)").output


def test_confinement_spares_the_caller(tmp_path):
    python("pass")
    (tmp_path / "after").write_text("x")
    socket.socket().close()


def test_keys_do_not_reach_a_program(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    done = python("import os; print(os.environ)")
    assert done.ok
    assert "sk-secret" not in done.output


@pytest.mark.parametrize(
    ("program", "limits", "said"),
    [
        ("import time; time.sleep(60)", Limits(seconds=0.3), "did not finish within 0.3 s"),
        ("while True: print('x' * 999)", Limits(output_mb=1), "printed more than 1 MB"),
    ],
)
def test_a_limit_is_named(program, limits, said):
    assert said in python(program, limits).limit


@pytest.mark.skipif(sys.platform != "linux", reason="limits on memory need Linux")
def test_memory_is_limited():
    assert "MemoryError" in python("bytearray(1 << 30)", Limits(memory_mb=256)).output


# It shares one core with three children, so its 0.2 s of work take about 0.8 s.
CROWDED = """import os, time
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
if all(os.fork() for _ in range(3)):
    while time.process_time() < 0.2: pass
    os.killpg(0, 10)
while True: pass"""


@pytest.mark.skipif(not Path("/proc/self/schedstat").exists(), reason="this system does not tell how long a task waits")
def test_with_grace_a_busy_machine_does_not_use_up_a_program_s_time():
    assert "did not finish" in python(CROWDED, Limits(seconds=0.4)).limit
    assert python(CROWDED, Limits(seconds=0.4, grace=100)).limit is None
    assert "did not finish" in python("import time; time.sleep(60)", Limits(seconds=0.2, grace=100)).limit
    with pytest.raises(InfrastructureError, match="too busy"):
        python(CROWDED, Limits(seconds=0.4, grace=0.01))


def simulate(text, limits):
    with scratch() as folder:
        assert icarus.compile_text(folder, f"module t; {text} endmodule", ["t"], Limits()).ok
        return icarus.simulate(folder, limits)


def test_a_zero_delay_loop_is_told_from_a_long_run():
    limits = Limits(seconds=5, stall=0.3)
    assert "stopped advancing at tick 7" in simulate("reg a = 0; initial #7 forever a = ~a;", limits).limit
    long_run = simulate('initial begin $write("half"); forever #1; end', limits)
    assert ("did not finish" in long_run.limit, long_run.output) == (True, "half")


def test_asking_a_long_run_for_its_time_does_not_change_what_it_computes():
    """Paused inside its loop, the process would miss the change of `b`."""
    text = """reg a = 0, b = 0, seen, y; integer n, wrong = 0; event go;
        always @(a, b) begin seen = b; for (n = 0; n < 2000; n++); y = seen ^ a; end
        always @go b = a;
        initial begin #1;
          repeat (2500) begin a = !a; -> go; #1 wrong += y; end
          $display("%0d wrong", wrong);
        end"""
    assert simulate(text, Limits(stall=0.1)).output == "0 wrong\n"


def test_python_tests_never_run_unconfined(monkeypatch, tmp_path):
    monkeypatch.setattr(cocotb, "confinement", lambda: "none")
    with pytest.raises(InfrastructureError, match="confine"):
        cocotb.run_tests(tmp_path, [], {}, 0, Limits())
