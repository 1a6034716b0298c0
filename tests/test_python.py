import asyncio
import re
import subprocess
import sys
from pathlib import Path

import gatewright
from gatewright.core.evidence import Result, Status

PAGE = Path(__file__).parent.parent / "docs/python.md"


def test_the_manuals_example_runs_inside_an_event_loop_and_prints_nothing(write):
    cell = re.search(r"```python\n(.*?)```", PAGE.read_text(), re.S)[1]
    write("notebook.py", f"import asyncio\nasync def main():\n    exec({cell!r}, {{}})\nasyncio.run(main())\n")
    done = subprocess.run([sys.executable, "notebook.py"], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_calls_from_several_threads_keep_their_own_verdicts(write):
    text = "module m (input a, b, output y); assign y = {}; endmodule"
    reference = write("reference.sv", text.format("a & b"))
    designs = [write(f"d{n}.sv", text.format(each)) for n, each in enumerate(["b & a", "a | b", "!(!a | !b)", "a"])]

    async def compare():
        return await asyncio.gather(*(asyncio.to_thread(gatewright.equiv, each, reference) for each in designs))

    assert [each.status for each in asyncio.run(compare())] == ["pass", "fail", "pass", "fail"]


def test_only_a_pass_is_true():
    assert [status for status in Status if Result(status=status, summary="")] == ["pass"]


def test_every_name_loads_and_is_documented():
    assert all(getattr(gatewright, name).__doc__ for name in dir(gatewright))


def test_with_no_confinement_the_command_says_so_once(write):
    write("m.sv", "module m (input a, output y); assign y = a; endmodule")
    script = """if True:
        from gatewright.cli.main import main
        from gatewright.tools import confine
        confine.landlock.abi, confine._bubblewrap = lambda: 0, lambda readable: ["false"]
        main()
    """
    command = [sys.executable, "-c", script, "check", "m.sv", "--reference", "m.sv"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and done.stderr.count("No confinement here") == 1


def test_a_dictionary_of_macros_keeps_their_values(write):
    design = write("m.sv", "module m (output [3:0] y); `ifdef ON assign y = `N; `endif endmodule")
    reference = write("reference.sv", "module m (output [3:0] y); assign y = 5; endmodule")
    assert [gatewright.equiv(design, reference, defines={"N": n, "ON": None}).status for n in (5, 1)] == [
        "pass",
        "fail",
    ]
