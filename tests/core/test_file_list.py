from pathlib import Path

import pytest

from gatewright.core.errors import InputError
from gatewright.core.file_list import FileList, read_file_lists


def test_a_list_as_sites_write_them(write, monkeypatch):
    for name in ("rtl/a.v", "rtl/b c.v", "rtl/d.v", "ip/e.v", "e.v", "cells/all.v", "inc/x.vh"):
        write(name, "")
    monkeypatch.setenv("ROOT", "rtl")
    write("ip/ip.f", "e.v")
    write(
        "all.f",
        r"""# made by hand
        -sverilog +v2k -Wno-fatal -timescale=1ns/10ps \
        +incdir+inc+gone /* rtl/old.v
        */ +define+W=8'hFF+SAY=$display+NAME=\"x\"+WAIT=#1 -D FPGA
        $(ROOT)//a.v // the top
        rtl/b c.v
        "rtl/b c.v" ${ROOT}\d.v
        -F ip/ip.f -f ip/ip.f
        -v cells/all.v -y cells +libext+.v+.vl --top-module a
        """,
    )
    assert read_file_lists("all.f") == FileList(
        files=list(map(Path, ["rtl/a.v", "rtl/b c.v", "rtl/b c.v", "rtl/d.v", "ip/e.v", "e.v"])),
        include_dirs=[Path("inc")],
        defines=["W=8'hFF", "SAY=$display", 'NAME="x"', "WAIT=#1", "FPGA"],
        libraries=[Path("cells/all.v"), Path("cells")],
        extensions=[".v", ".vl"],
        timescale="1ns/10ps",
        tops=["a"],
    )


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("$NOT_SET/a.v", "the environment variable NOT_SET is not set"),
        ("gone.v", "gone.v: No such file"),
        ("-y", "-y needs a value"),
        ("-coverage", "-coverage is not understood"),
        ("a.vhd", "is VHDL"),
        ("twice.v", "could be twice.v or sim/twice.v"),
    ],
)
def test_a_fault_names_its_line(write, line, said):
    write("twice.v", ""), write("sim/twice.v", "")
    with pytest.raises(InputError, match=f"^sim/all.f:2: .*{said}"):
        read_file_lists(write("sim/all.f", f"// list\n{line}"))
